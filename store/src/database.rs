//! Connections to Postgres, and their settings.

use std::time::Duration;

use sqlx::{
    ConnectOptions, Connection, PgConnection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use crate::{Error, Result};

const POOL_SIZE: u32 = 16;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection used more recently than this is trusted without a round trip.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

const SESSION: &str = "
    -- Every query here has its index. A plan cached while a table was empty must not ignore it.
    SET enable_seqscan = off;
    SET jit = off;
    -- A frozen node must not keep its locks from the node that takes over.
    SET idle_in_transaction_session_timeout = '10s';
    SET client_min_messages = warning;
    -- A reply means synced, whatever the server's default. Stricter settings stay.
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off';
";

pub async fn open(url: &str) -> Result<PgPool> {
    let options = url.parse::<PgConnectOptions>()?.disable_statement_logging();
    // A pool would retry until its time is up, and then not say why.
    let first = tokio::time::timeout(CONNECT_TIMEOUT, options.connect());
    let mut first = first.await.map_err(|_| Error::Timeout("Postgres"))??;
    sqlx::raw_sql("SET client_min_messages = warning").execute(&mut first).await?;
    sqlx::migrate!("../migrations").run_direct(None, &mut first, false).await?;
    first.close().await?;

    Ok(PgPoolOptions::new()
        .max_connections(POOL_SIZE)
        .acquire_timeout(CONNECT_TIMEOUT)
        .test_before_acquire(false)
        .after_connect(|connection, _| Box::pin(set_up(connection)))
        .before_acquire(|connection, meta| {
            Box::pin(async move {
                if meta.idle_for > TRUSTED_FOR {
                    connection.ping().await?;
                }
                Ok(true)
            })
        })
        .connect_lazy_with(options))
}

pub async fn connect(options: &PgConnectOptions) -> sqlx::Result<PgConnection> {
    let mut connection = options.connect().await?;
    set_up(&mut connection).await?;
    Ok(connection)
}

async fn set_up(connection: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::raw_sql(SESSION).execute(connection).await.map(drop)
}
