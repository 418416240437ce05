//! One message from a tracker, and the engine's verdict on it.

use schema::{Point, Timestamp, fleet::Fuel};
use serde::{Deserialize, Serialize};

/// What a tracker said at one instant. Decoders convert units and nothing else: judging a value,
/// even NaN, is the engine's job.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fix {
    /// By the device's clock.
    pub time: Timestamp,
    /// Absent in a heartbeat, and when the receiver says that it has no fix.
    pub position: Option<Point>,
    pub speed_kmh: Option<f32>,
    /// Degrees clockwise from north.
    pub heading: Option<f32>,
    pub accuracy_m: Option<f32>,
    pub ignition: Option<bool>,
    pub fuel: Option<Fuel>,
    /// The tracker says that it replayed this from its memory.
    pub buffered: bool,
}

impl Fix {
    /// A message that says nothing but the time.
    pub fn heartbeat(time: Timestamp) -> Fix {
        Fix {
            time,
            position: None,
            speed_kmh: None,
            heading: None,
            accuracy_m: None,
            ignition: None,
            fuel: None,
            buffered: false,
        }
    }

    pub fn at(time: Timestamp, position: Point) -> Fix {
        Fix { position: Some(position), ..Fix::heartbeat(time) }
    }
}

/// The verdict on a fix when it arrived. It is stored with the fix and never revised.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quality {
    Moving,
    /// The vehicle stood still, however much the position wandered.
    Jitter,
    /// Possible, but too coarse or too far off the track to be believed.
    Spike,
    /// A sign of life, perhaps with a fuel level.
    NoPosition,
    /// Part of a dump from a dead zone.
    Buffered,
    /// No newer than the last accepted fix.
    Late,
    /// Past one device's share of a batch.
    RateLimited,
    /// Impossible.
    Filtered,
}
