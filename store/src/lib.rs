//! The event log, its relay to Kafka, its feeds, and position history.

mod aggregates;
mod append;
mod appender;
pub mod archive;
mod clock;
mod database;
pub mod deliveries;
mod erasure;
mod fleet;
pub mod history;
pub mod inbox;
pub mod kafka;
mod lease;
mod log;
mod record;
pub mod refusals;
mod scan;
mod snapshots;
mod tail;
mod tenant_log;
pub mod tracks;

use std::sync::Arc;

use schema::{CodecError, Position, StreamId, Version};
use sqlx::PgPool;
use uuid::Uuid;

use self::{aggregates::Cache, appender::Appender, tail::Tail};
pub use self::{
    aggregates::{Loaded, RECENT, fold_record},
    append::{Append, NewEvent, Outcome, StreamChange, append_in},
    clock::Clock,
    erasure::Holder,
    fleet::Labels,
    history::History,
    inbox::Inbox,
    lease::Lease,
    log::Personal,
    record::Record,
    scan::Scan,
    tail::let_batch_grow,
    tenant_log::TenantPage,
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Postgres: {0}")]
    Postgres(#[from] sqlx::Error),
    #[error("Postgres: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("Kafka: {0}")]
    Kafka(#[from] rdkafka::error::KafkaError),
    #[error("the archive: {0}")]
    Archive(#[from] object_store::Error),
    #[error("the archive: {0}")]
    ArchiveFile(#[from] std::io::Error),
    #[error("some history is in an archive, and WAYBILL_ARCHIVE is not set")]
    NoArchive,
    #[error("{0} did not answer in time")]
    Timeout(&'static str),
    #[error("too many appends are waiting")]
    Overloaded,
    /// It may still land. Its retry will then find that it has nothing to add.
    #[error("an append was not confirmed: {0}")]
    Unconfirmed(String),
    #[error("an event has more than {most} bytes")]
    TooLarge { most: usize },
    #[error("another node has taken over {0}")]
    Deposed(String),
    #[error("the topic {0} has lost what it held, and will be filled again")]
    TopicRecreated(String),
    #[error("version {} of {stream} cannot be read: {source}", .version.0)]
    Unreadable { stream: StreamId, version: Version, source: CodecError },
    #[error("{0} does not begin with its first event")]
    Headless(StreamId),
    #[error(transparent)]
    Codec(#[from] CodecError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("stored positions cannot be read: {0}")]
    Packing(#[from] postcard::Error),
    #[error(transparent)]
    Task(#[from] tokio::task::JoinError),
}

pub type Result<T> = std::result::Result<T, Error>;

/// A node's handle on the log. Clones share one pool, one appender, one tail and one cache.
#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    log_id: Uuid,
    appender: Appender,
    tail: Arc<Tail>,
    cache: Arc<Cache>,
    archive: Option<archive::Archive>,
}

impl Store {
    /// Connects, and brings the database's tables up to date.
    pub async fn open(url: &str) -> Result<Store> {
        let pool = database::open(url).await?;
        let (log_id, head) =
            sqlx::query_as("SELECT log_id, position FROM log_head").fetch_one(&pool).await?;
        let tail = Tail::start(pool.clone(), Position(head));
        let appender = Appender::start(pool.clone(), tail.clone());
        Ok(Store { pool, log_id, appender, tail, cache: Arc::default(), archive: None })
    }

    pub fn pool(&self) -> &PgPool {
        &self.pool
    }

    /// A connection outside the pool, for work that changes its session or holds it for long.
    pub async fn own_connection(&self) -> Result<sqlx::PgConnection> {
        Ok(database::connect(&self.pool.connect_options()).await?)
    }

    /// Tells this log from every other, for example in a Redis that two of them share.
    pub fn log_id(&self) -> Uuid {
        self.log_id
    }
}
