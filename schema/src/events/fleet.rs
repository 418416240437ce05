//! What a tenant tells the GPS engine about all of its vehicles.

use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use crate::{
    CorridorId, Event, Fingerprint, FleetId, StreamKind, WaypointId,
    fleet::{Corridor, EngineSettings, Waypoint},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::VariantNames)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
pub enum FleetEvent {
    TimeZoneChosen {
        #[cfg_attr(feature = "json-schema", schemars(with = "String"))]
        time_zone: Tz,
    },
    ThresholdsChanged {
        settings: EngineSettings,
    },
    WaypointAdded {
        request: Fingerprint,
        name: String,
        waypoint: Waypoint,
    },
    WaypointEdited {
        name: String,
        waypoint: Waypoint,
    },
    WaypointRemoved {
        waypoint: WaypointId,
    },
    CorridorAdded {
        request: Fingerprint,
        name: String,
        corridor: Corridor,
    },
    CorridorEdited {
        name: String,
        corridor: Corridor,
    },
    CorridorRemoved {
        corridor: CorridorId,
    },
}

impl Event for FleetEvent {
    const STREAM: StreamKind = StreamKind::Fleet;
    type Id = FleetId;
}
