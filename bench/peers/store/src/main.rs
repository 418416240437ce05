//! Runs the `store` benchmark's load on another event store, and prints its commands and seconds.

mod on_disintegrate;
mod on_postgres_es;
mod order;
#[path = "../../../src/store/writers.rs"]
mod writers;

use std::{env, time::Duration};

use anyhow::bail;
use sqlx::postgres::PgPoolOptions;

/// As Waybill's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [peer, connections, writers, seconds] = arguments.as_slice() else {
        bail!("usage: DATABASE_URL=URL waybill-store-peers PEER CONNECTIONS WRITERS SECONDS");
    };
    let (writers, length) = (writers.parse()?, Duration::from_secs_f64(seconds.parse()?));
    // Like Waybill's, the pool spends no round trip on testing a connection before each use.
    let pool = PgPoolOptions::new().max_connections(connections.parse()?);
    let pool = pool.test_before_acquire(false).connect(&env::var("DATABASE_URL")?).await?;
    let (commands, seconds) = match peer.as_str() {
        "postgres-es" => writers::write(on_postgres_es::open(pool).await?, writers, length).await?,
        "disintegrate" => {
            writers::write(on_disintegrate::open(pool).await?, writers, length).await?
        }
        other => bail!("there is no peer called {other}"),
    };
    println!("{commands} {seconds}");
    Ok(())
}
