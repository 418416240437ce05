//! What the tracker is sent, and its form as bytes.

use schema::Timestamp;
use serde::{Deserialize, Serialize};
use telemetry::engine::{Batch, Origin};

use crate::{
    history::packed::{Cursor, Packed},
    tracks::Key,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Message {
    Fixes(Key, #[serde(with = "packed")] Batch),
    /// Run a vehicle's history again from a time, or from its start.
    Replay(Key, Option<Timestamp>),
    /// A tracker sends itself the time. When that comes back, it has had every fix sent before, so
    /// no backlog or outage is taken for a vehicle's silence.
    Tick(Timestamp),
    /// Has the tracker look at a vehicle, and so notice that it was erased.
    Erased(Key),
}

mod packed {
    use chrono::serde::ts_microseconds;
    use serde::{Deserializer, Serializer};

    use super::*;

    #[derive(Serialize, Deserialize)]
    struct PackedBatch {
        #[serde(with = "ts_microseconds")]
        received_at: Timestamp,
        origin: Origin,
        preceded_by: usize,
        fixes: Vec<Packed>,
    }

    pub fn serialize<S: Serializer>(batch: &Batch, to: S) -> Result<S::Ok, S::Error> {
        let Batch { received_at, origin, preceded_by, ref fixes } = *batch;
        let mut cursor = Cursor::at(received_at);
        let fixes = fixes.iter().map(|fix| cursor.pack(fix)).collect();
        PackedBatch { received_at, origin, preceded_by, fixes }.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Batch, D::Error> {
        let PackedBatch { received_at, origin, preceded_by, fixes } =
            PackedBatch::deserialize(from)?;
        let mut cursor = Cursor::at(received_at);
        let fixes = fixes.into_iter().map(|packed| cursor.unpack(packed)).collect();
        Ok(Batch { received_at, origin, preceded_by, fixes })
    }
}
