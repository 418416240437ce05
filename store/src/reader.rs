//! Gathers concurrent loads of single streams into one query.
//!
//! With a query each, a crowd of commands would fill the pool, and hold up everything else for as
//! long as they kept coming.

use std::sync::Arc;

use schema::{StreamId, TenantId, Version};
use sqlx::{FromRow, PgPool, Row};
use tokio::sync::{Mutex, mpsc, oneshot};

use crate::{Error, Record, Result, database::Database, snapshots};

const QUERIES_AT_ONCE: usize = 3;
const MAX_BATCH: usize = 128;
const MAX_WAITING: usize = 4_096;

struct Waiting {
    tenant: TenantId,
    stream: StreamId,
    after: Version,
    reply: oneshot::Sender<Result<Vec<Record>>>,
}

#[derive(Clone)]
pub struct Reader(mpsc::Sender<Waiting>);

impl Reader {
    pub fn start(database: &Database) -> Reader {
        let (sender, queue) = mpsc::channel(MAX_WAITING);
        let queue = Arc::new(Mutex::new(queue));
        for _ in 0..QUERIES_AT_ONCE {
            tokio::spawn(run(database.clone(), queue.clone()));
        }
        Reader(sender)
    }

    /// A stream's events after a version, up to as many as lie between two snapshots.
    pub async fn read(
        &self,
        tenant: TenantId,
        stream: StreamId,
        after: Version,
    ) -> Result<Vec<Record>> {
        let (reply, records) = oneshot::channel();
        // If this fails, the reply's sender is dropped with it.
        _ = self.0.send(Waiting { tenant, stream, after, reply }).await;
        records.await.map_err(|_| Error::Unread("the node is stopping".into()))?
    }
}

async fn run(Database { pool, health, .. }: Database, queue: Arc<Mutex<mpsc::Receiver<Waiting>>>) {
    let mut batch = vec![];
    while queue.lock().await.recv_many(&mut batch, MAX_BATCH).await > 0 {
        let mut found = health.unless_lost(read(&pool, &batch)).await.flatten();
        for (n, Waiting { reply, .. }) in batch.drain(..).enumerate() {
            let own = found.as_mut().map(|found| std::mem::take(&mut found[n]));
            // A caller that has hung up needs no answer.
            _ = reply.send(own.map_err(|error| Error::Unread(error.to_string())));
        }
    }
}

/// The events for each, in its place.
async fn read(pool: &PgPool, batch: &[Waiting]) -> Result<Vec<Vec<Record>>> {
    // The subquery hides the arrays' length, or Postgres would plan each call anew.
    let select = sqlx::query(
        "SELECT later.*, known.n - 1 AS place
         FROM unnest((SELECT $1::uuid[]), (SELECT $2::text[]), (SELECT $3::text[]), (SELECT $4::integer[]))
             WITH ORDINALITY AS known (id, kind, tenant, version, n),
         LATERAL (
             SELECT * FROM events
             WHERE (stream_id, stream_kind, tenant) = (known.id, known.kind, known.tenant)
               AND version > known.version
             ORDER BY version LIMIT $5
         ) AS later
         ORDER BY known.n, later.version",
    )
    .bind(batch.iter().map(|it| it.stream.id).collect::<Vec<_>>())
    .bind(batch.iter().map(|it| <&str>::from(it.stream.kind)).collect::<Vec<_>>())
    .bind(batch.iter().map(|it| it.tenant.as_str()).collect::<Vec<_>>())
    .bind(batch.iter().map(|it| it.after.0).collect::<Vec<_>>())
    .bind(i64::from(snapshots::EVERY));
    let mut found = vec![vec![]; batch.len()];
    for row in select.fetch_all(pool).await? {
        found[row.try_get::<i64, _>("place")? as usize].push(Record::from_row(&row)?);
    }
    Ok(found)
}
