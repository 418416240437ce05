//! An event as the log holds it.

use std::str::FromStr;

use schema::{
    Actor, CorrelationId, Event, EventId, Payload, Position, StreamId, TenantId, Timestamp, Version,
};
use serde_json::value::RawValue;
use sqlx::{FromRow, Row, postgres::PgRow, types::Json};
use uuid::Uuid;

use crate::{Error, Result};

/// The payload stays undecoded, so that one event that cannot be read stops only its own stream.
#[derive(Debug, Clone)]
pub struct Record {
    pub position: Position,
    pub id: EventId,
    pub tenant: TenantId,
    pub stream: StreamId,
    pub version: Version,
    pub at: Timestamp,
    pub actor: Actor,
    pub correlation: CorrelationId,
    pub payload: Payload,
}

impl Record {
    pub fn decode<E: Event>(&self) -> Result<E> {
        let (stream, version) = (self.stream, self.version);
        self.payload.decode().map_err(|source| Error::Unreadable { stream, version, source })
    }
}

/// From the columns of `events`, in their order.
impl FromRow<'_, PgRow> for Record {
    fn from_row(row: &PgRow) -> sqlx::Result<Record> {
        let Json::<Box<RawValue>>(data) = row.try_get(12)?;
        Ok(Record {
            position: Position(row.try_get(0)?),
            id: row.try_get::<Uuid, _>(1)?.into(),
            stream: StreamId { id: row.try_get(2)?, kind: parsed(row, 7)? },
            correlation: row.try_get::<Uuid, _>(3)?.into(),
            at: row.try_get(4)?,
            version: Version(row.try_get(5)?),
            tenant: row.try_get::<&str, _>(8)?.into(),
            actor: Actor { role: parsed(row, 10)?, subject: row.try_get::<&str, _>(11)?.into() },
            payload: Payload { name: row.try_get(9)?, revision: row.try_get(6)?, data },
        })
    }
}

fn parsed<T>(row: &PgRow, column: usize) -> sqlx::Result<T>
where
    T: FromStr<Err: std::error::Error + Send + Sync + 'static>,
{
    row.try_get::<&str, _>(column)?.parse().map_err(sqlx::Error::decode)
}
