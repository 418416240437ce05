//! The tracker's end of its inbox.

use std::time::Duration;

use schema::Topic;
use sqlx::PgConnection;
use tokio::time;

use super::{CONSUMER, Inbox, Message, POLL};
use crate::{
    Error, Lease, Result,
    kafka::{self, Feed, WhenLost},
};

const MAX_MESSAGES: usize = 100_000;
const MAX_ROWS: i64 = 2_000;
const MAX_BYTES: i64 = 8 << 20;
/// Nobody waits for what comes by Kafka, so it may gather for this long. One commit then writes more
/// fixes of each vehicle, and each row of history holds more.
const GATHER: Duration = Duration::from_millis(400);

pub struct Reader {
    inbox: Inbox,
    source: Source,
}

enum Source {
    Topic { feed: Feed, next_at: time::Instant },
    Table { lease: Lease, is_new: bool },
}

pub struct Delivery {
    /// In the order of their arrival, each with its partition.
    pub messages: Vec<(i32, Message)>,
    /// The reader now has these partitions. Whatever it knew of any vehicle is stale.
    pub assigned: Option<Vec<i32>>,
    pub receipt: Option<Receipt>,
}

/// Committing it takes a delivery out of the inbox.
pub enum Receipt {
    Offsets(kafka::Batch),
    Rows(Vec<i64>),
}

impl Inbox {
    /// Joins the trackers' group or, without Kafka, waits to be the only one. After any error, or a
    /// delivery that was not committed, drop the reader and open another.
    pub async fn reader(&self) -> Result<Reader> {
        let source = match &self.topic {
            Some(topic) => {
                self.forward_table().await?;
                let (store, kafka) = (&self.store, &topic.kafka);
                let feed =
                    Feed::join(store, kafka, Topic::Positions, CONSUMER, WhenLost::Earliest)?;
                Source::Topic { feed, next_at: time::Instant::now() }
            }
            None => {
                let lease = Lease::lead(&self.store, CONSUMER).await?;
                // The table is one partition, whichever there were with a Kafka.
                let gather = sqlx::query("UPDATE tracks SET partition = 0 WHERE partition <> 0");
                gather.execute(self.store.pool()).await?;
                Source::Table { lease, is_new: true }
            }
        };
        Ok(Reader { inbox: self.clone(), source })
    }

    /// Hands Kafka what was left in the table when it was turned on.
    async fn forward_table(&self) -> Result<()> {
        while let (mut messages, Some(receipt)) = self.read_table().await? {
            messages.retain(|message| !matches!(message, Message::Tick(_)));
            self.send(&messages).await?;
            receipt.commit(&mut *self.store.pool().acquire().await?).await?;
        }
        Ok(())
    }

    async fn read_table(&self) -> Result<(Vec<Message>, Option<Receipt>)> {
        let select = sqlx::query_as(
            "SELECT id, messages FROM (
                 SELECT *, sum(octet_length(messages)) OVER (ORDER BY id) - octet_length(messages) AS before
                 FROM (SELECT * FROM inbox ORDER BY id LIMIT $1) AS oldest
             ) AS summed
             WHERE before < $2 ORDER BY id",
        );
        let rows: Vec<(i64, Vec<u8>)> =
            select.bind(MAX_ROWS).bind(MAX_BYTES).fetch_all(self.store.pool()).await?;
        let messages = rows.iter().filter_map(|(_, bytes)| decode::<Vec<Message>>(bytes));
        let ids: Vec<_> = rows.iter().map(|(id, _)| *id).collect();
        Ok((messages.flatten().collect(), (!ids.is_empty()).then_some(Receipt::Rows(ids))))
    }
}

impl Reader {
    /// What has arrived, which may be nothing. The delivery before must have been committed.
    pub async fn next(&mut self) -> Result<Delivery> {
        match &mut self.source {
            Source::Topic { feed, next_at } => {
                time::sleep_until(*next_at).await;
                *next_at = time::Instant::now() + GATHER;
                let mut batch = feed.next(MAX_MESSAGES).await?;
                let messages = std::mem::take(&mut batch.messages).into_iter();
                let messages = messages.filter_map(|it| Some((it.partition, decode(&it.payload)?)));
                Ok(Delivery {
                    messages: messages.collect(),
                    assigned: batch.rebalanced.then(|| batch.partitions()),
                    receipt: batch.has_offsets().then_some(Receipt::Offsets(batch)),
                })
            }
            Source::Table { lease, is_new } => {
                self.inbox.emptied.notify_waiters();
                let (messages, receipt) = self.inbox.read_table().await?;
                if receipt.is_none() {
                    _ = time::timeout(POLL, self.inbox.filled.notified()).await;
                }
                if lease.is_lost() {
                    return Err(Error::Deposed("the inbox".into()));
                }
                let assigned = std::mem::take(is_new).then(|| vec![0]);
                let messages = messages.into_iter().map(|message| (0, message)).collect();
                Ok(Delivery { messages, assigned, receipt })
            }
        }
    }
}

impl Receipt {
    /// Fails if another tracker has taken over, or has had these messages.
    pub(crate) async fn commit(&self, transaction: &mut PgConnection) -> Result<()> {
        match self {
            Receipt::Offsets(batch) => batch.commit(transaction).await,
            Receipt::Rows(ids) => {
                let delete = sqlx::query("DELETE FROM inbox WHERE id = ANY ($1)").bind(ids);
                let had_all =
                    delete.execute(transaction).await?.rows_affected() == ids.len() as u64;
                if had_all { Ok(()) } else { Err(Error::Deposed("the inbox".into())) }
            }
        }
    }
}

/// What someone else wrote to the topic must not stop every vehicle.
fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let skip = |error| tracing::error!(%error, "the tracker skipped a message that it cannot read");
    postcard::from_bytes(bytes).map_err(skip).ok()
}
