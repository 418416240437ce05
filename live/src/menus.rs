//! Menus, keyed by the id of their last event: what is cached can be missing, but never stale. A
//! version would not do, since a database restored from a backup uses versions again.

use schema::{EventId, TenantId};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Live, Result};

const KEPT_FOR_SECONDS: u64 = 24 * 60 * 60;

impl Live {
    /// One entry for each menu asked for. One that another release wrote differently is a miss.
    pub async fn menus<M: DeserializeOwned>(
        &self,
        tenant: &TenantId,
        wanted: &[EventId],
    ) -> Result<Vec<Option<M>>> {
        if wanted.is_empty() {
            return Ok(vec![]);
        }
        let keys: Vec<_> = wanted.iter().map(|event| self.menu_key(tenant, *event)).collect();
        let found: Vec<Option<Vec<u8>>> =
            redis::cmd("MGET").arg(keys).query_async(&mut self.connection.clone()).await?;
        Ok(found.into_iter().map(|json| serde_json::from_slice(&json?).ok()).collect())
    }

    pub async fn keep_menus<M: Serialize>(
        &self,
        tenant: &TenantId,
        menus: &[(EventId, &M)],
    ) -> Result<()> {
        if menus.is_empty() {
            return Ok(());
        }
        let mut pipeline = redis::pipe();
        for &(event, menu) in menus {
            pipeline.set_ex(
                self.menu_key(tenant, event),
                serde_json::to_vec(menu)?,
                KEPT_FOR_SECONDS,
            );
        }
        Ok(pipeline.exec_async(&mut self.connection.clone()).await?)
    }

    fn menu_key(&self, tenant: &TenantId, event: EventId) -> String {
        self.key(tenant, format_args!("menu:{}:{event}", env!("CARGO_PKG_VERSION")))
    }
}
