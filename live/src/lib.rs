//! What is true right now, in Redis. Losing any of it does no harm.

mod dispatch;
mod menus;
mod positions;
mod watch;

use std::{sync::Arc, time::Duration};

use redis::{
    Client,
    aio::{ConnectionManager, ConnectionManagerConfig},
};
use schema::TenantId;

use self::watch::Watches;
pub use self::{
    positions::{Report, Sighting},
    watch::Watch,
};

/// Nothing waits longer than this for Redis.
const TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Redis: {0}")]
    Redis(#[from] redis::RedisError),
    #[error("Redis holds something unreadable: {0}")]
    Json(#[from] serde_json::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone)]
pub struct Live {
    connection: ConnectionManager,
    namespace: Arc<str>,
    watches: Watches,
}

impl Live {
    /// Every key and channel goes under `namespace`, so that several Waybills can share a Redis.
    pub async fn connect(url: &str, namespace: &str) -> Result<Live> {
        let client = Client::open(url)?;
        // With no retries, a call fails at once while Redis is down, and the next one reconnects.
        let config = ConnectionManagerConfig::new()
            .set_number_of_retries(0)
            .set_connection_timeout(Some(TIMEOUT * 4))
            .set_response_timeout(Some(TIMEOUT));
        let connection = ConnectionManager::new_with_config(client.clone(), config).await?;
        Ok(Live {
            connection,
            namespace: format!("waybill:{namespace}").into(),
            watches: Watches::start(client),
        })
    }

    pub async fn ping(&self) -> Result<()> {
        Ok(redis::cmd("PING").exec_async(&mut self.connection.clone()).await?)
    }

    /// The tenant's length comes first, so that no name can reach into another tenant's keys.
    fn key(&self, tenant: &TenantId, rest: std::fmt::Arguments<'_>) -> String {
        format!("{}:{}:{tenant}:{rest}", self.namespace, tenant.as_str().len())
    }
}
