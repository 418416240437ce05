//! The connection to Redis. After one failure every call fails at once, until Redis answers again,
//! so that a Redis that hangs slows down only the calls that were already waiting.

use std::{
    io,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use redis::{
    AsyncConnectionConfig, Client, Cmd, Pipeline, RedisFuture, RedisResult, Value,
    aio::{ConnectionLike, MultiplexedConnection},
};
use tokio::runtime::Handle;

use crate::TIMEOUT;

const RECONNECT_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Link(Arc<Shared>);

struct Shared {
    client: Client,
    /// The connection is always served by these threads, whichever notice that it is lost.
    runtime: Handle,
    /// While there is none, one task is looking for it.
    connection: Mutex<Option<Arc<MultiplexedConnection>>>,
}

impl Link {
    /// The link is of use even if the first try failed, since it keeps trying.
    pub async fn open(client: Client) -> (Link, RedisResult<()>) {
        let first = connect(&client).await;
        let connection = Mutex::new(first.as_ref().ok().cloned().map(Arc::new));
        let link = Link(Arc::new(Shared { client, runtime: Handle::current(), connection }));
        if first.is_err() {
            tokio::spawn(reconnect(Arc::downgrade(&link.0)));
        }
        (link, first.map(drop))
    }

    fn connection(&self) -> RedisResult<Arc<MultiplexedConnection>> {
        let down = || io::Error::new(io::ErrorKind::NotConnected, "it is down").into();
        self.0.connection.lock().clone().ok_or_else(down)
    }

    /// A late failure on an earlier connection says nothing of the present one.
    fn note<T>(
        &self,
        used: &Arc<MultiplexedConnection>,
        outcome: RedisResult<T>,
    ) -> RedisResult<T> {
        if let Err(error) = &outcome
            && (error.is_io_error() || error.is_unrecoverable_error())
            && self.0.connection.lock().take_if(|present| Arc::ptr_eq(present, used)).is_some()
        {
            tracing::warn!(%error, "lost Redis");
            self.0.runtime.spawn(reconnect(Arc::downgrade(&self.0)));
        }
        outcome
    }
}

impl ConnectionLike for Link {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        Box::pin(async move {
            let used = self.connection()?;
            self.note(&used, (*used).clone().req_packed_command(command).await)
        })
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        pipeline: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        Box::pin(async move {
            let used = self.connection()?;
            self.note(&used, (*used).clone().req_packed_commands(pipeline, offset, count).await)
        })
    }

    fn get_db(&self) -> i64 {
        self.0.client.get_connection_info().redis_settings().db()
    }
}

async fn connect(client: &Client) -> RedisResult<MultiplexedConnection> {
    let config = AsyncConnectionConfig::new()
        .set_connection_timeout(Some(TIMEOUT * 4))
        .set_response_timeout(Some(TIMEOUT));
    let mut connection = client.get_multiplexed_async_connection_with_config(&config).await?;
    redis::cmd("PING").exec_async(&mut connection).await?;
    Ok(connection)
}

async fn reconnect(link: Weak<Shared>) {
    while let Some(link) = link.upgrade() {
        match connect(&link.client).await {
            Ok(connection) => return *link.connection.lock() = Some(Arc::new(connection)),
            Err(error) => tracing::debug!(%error, "waiting for Redis"),
        }
        drop(link);
        tokio::time::sleep(RECONNECT_PAUSE).await;
    }
}
