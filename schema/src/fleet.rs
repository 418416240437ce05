//! What the GPS engine is told: thresholds, places and missions.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString};

use crate::{CorridorId, Meters, MissionId, Point, Timestamp, WaypointId};

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(Display, EnumIter, EnumString)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Profile {
    /// A tracker fitted to a car, van or lorry.
    #[default]
    Vehicle,
    /// A phone that goes to the door with its owner.
    Courier,
}

/// The thresholds that a tenant may change, for one profile.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
pub struct EngineSettings {
    pub profile: Profile,
    /// The shortest stay that is a stop, and so ends a trip.
    pub stop_seconds: u32,
    /// The silence that is a gap while on a trip.
    pub gap_seconds: u32,
    /// The silence that is a gap while parked, when trackers report rarely.
    pub parked_gap_seconds: u32,
    /// Time above this speed is recorded with the trip.
    pub elevated_speed_kmh: f32,
    pub speed_limit_kmh: f32,
    /// How long a spell over the limit lasts before it is an alert.
    pub speeding_seconds: u32,
    /// The smallest refuel or drop, for a gauge that reads in percent.
    pub fuel_change_percent: f32,
    /// The same, for a gauge that reads in litres.
    pub fuel_change_litres: f32,
    /// More fuel events than this in an hour mean a faulty sensor.
    pub fuel_events_per_hour: u32,
    /// How many fixes in a row outside the corridor open a deviation.
    pub deviation_fixes: u32,
}

impl EngineSettings {
    pub const fn of(profile: Profile) -> EngineSettings {
        EngineSettings {
            profile,
            stop_seconds: match profile {
                Profile::Vehicle => 180,
                Profile::Courier => 45,
            },
            gap_seconds: 300,
            parked_gap_seconds: 2 * 3600,
            elevated_speed_kmh: 90.0,
            speed_limit_kmh: 120.0,
            speeding_seconds: 30,
            fuel_change_percent: 10.0,
            fuel_change_litres: 8.0,
            fuel_events_per_hour: 20,
            deviation_fixes: 3,
        }
    }
}

/// What a speed is measured in, where its sender does not say.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[derive(Display, EnumIter, EnumString)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(ascii_case_insensitive)]
pub enum SpeedUnit {
    #[strum(to_string = "km/h", serialize = "kmh", serialize = "kph", serialize = "kmph")]
    KilometersPerHour,
    #[strum(to_string = "m/s", serialize = "ms", serialize = "mps")]
    MetersPerSecond,
    #[strum(to_string = "mph", serialize = "mih")]
    MilesPerHour,
    #[strum(to_string = "knots", serialize = "kn", serialize = "kt", serialize = "kts")]
    Knots,
}

impl SpeedUnit {
    pub fn to_kmh(self, speed: f32) -> f32 {
        match self {
            Self::KilometersPerHour => speed,
            Self::MetersPerSecond => speed * 3.6,
            Self::MilesPerHour => speed * 1.609_344,
            Self::Knots => speed * 1.852,
        }
    }
}

/// A level in the tank, or a change of it, in the unit that the gauge reads in.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Fuel {
    Percent(f32),
    Litres(f32),
}

impl Fuel {
    pub fn amount(self) -> f32 {
        let (Fuel::Percent(amount) | Fuel::Litres(amount)) = self;
        amount
    }

    /// Another amount in the same unit.
    pub fn with(self, amount: f32) -> Fuel {
        match self {
            Fuel::Percent(_) => Fuel::Percent(amount),
            Fuel::Litres(_) => Fuel::Litres(amount),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Area {
    Circle {
        center: Point,
        radius: Meters,
    },
    /// The outline, then any holes. A ring may repeat its first point at the end, or not.
    Polygon {
        rings: Vec<Vec<Point>>,
    },
}

/// A place whose visits are recorded, for every vehicle of its tenant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
pub struct Waypoint {
    pub id: WaypointId,
    pub area: Area,
}

/// The road that a mission should keep to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
pub struct Corridor {
    pub id: CorridorId,
    pub line: Vec<Point>,
    /// How far to either side of the line is still inside.
    pub half_width: Meters,
}

/// One vehicle's ordered waypoints. It is dated so that a replay of history finds the mission that
/// held at the time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
pub struct Mission {
    pub id: MissionId,
    pub waypoints: Vec<WaypointId>,
    pub corridor: Option<CorridorId>,
    pub from: Timestamp,
    /// When it was cancelled or replaced.
    pub until: Option<Timestamp>,
}
