//! A vehicle: how it is tracked, by which device, and its missions.

use schema::{
    DeviceId, Fingerprint, MissionId, Timestamp,
    events::vehicle::VehicleEvent,
    fleet::{Mission, Profile, SpeedUnit},
};

use crate::{
    Aggregate, Decision, Rejection, Versioned,
    permission::{Action, Owned, Owners},
    repeat_of,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Vehicle {
    request: Fingerprint,
    pub profile: Profile,
    /// Of its tracker's speeds, where the protocol does not say.
    pub speed_unit: SpeedUnit,
    pub device: Option<DeviceId>,
    /// Oldest first, and never overlapping. Past ones stay, for replays of history.
    pub missions: Vec<Mission>,
    /// One for each of `missions`.
    mission_requests: Vec<Fingerprint>,
}

#[derive(Debug, Clone)]
pub enum VehicleCommand {
    Register {
        request: Fingerprint,
        profile: Profile,
    },
    /// The name itself goes beside the event.
    Rename,
    Configure {
        profile: Option<Profile>,
        speed_unit: Option<SpeedUnit>,
    },
    Fit(Option<DeviceId>),
    AssignMission {
        request: Fingerprint,
        mission: Mission,
    },
    EndMission(MissionId),
}

impl Vehicle {
    pub fn mission(&self, id: MissionId) -> Result<&Mission, Rejection> {
        self.missions.iter().rfind(|mission| mission.id == id).ok_or(Rejection::NotFound("mission"))
    }

    pub fn mission_at(&self, time: Timestamp) -> Option<&Mission> {
        let begun = self.missions.iter().rfind(|mission| mission.from <= time);
        begun.filter(|mission| mission.until.is_none_or(|until| time < until))
    }
}

/// Ends a mission no later than `at`. One that has not begun by then never does.
fn end(mission: &mut Mission, at: Timestamp) {
    mission.from = mission.from.min(at);
    mission.until = Some(mission.until.map_or(at, |until| until.min(at)));
}

impl Aggregate for Vehicle {
    const NAME: &'static str = "vehicle";
    type Event = VehicleEvent;
    type Command = VehicleCommand;

    fn start(event: &VehicleEvent, _at: Timestamp) -> Option<Self> {
        let VehicleEvent::VehicleRegistered { request, profile } = *event else { return None };
        Some(Vehicle {
            request,
            profile,
            speed_unit: SpeedUnit::Knots,
            device: None,
            missions: vec![],
            mission_requests: vec![],
        })
    }

    fn apply(&mut self, event: &VehicleEvent, at: Timestamp) {
        use VehicleEvent::*;
        match event {
            VehicleRegistered { .. } | VehicleRenamed {} => {}
            VehicleConfigured { profile, speed_unit } => {
                (self.profile, self.speed_unit) = (*profile, *speed_unit);
            }
            DeviceFitted { device } => self.device = Some(*device),
            DeviceRemoved {} => self.device = None,
            MissionAssigned { request, mission } => {
                self.missions.iter_mut().for_each(|earlier| end(earlier, mission.from));
                self.missions.push(mission.clone());
                self.mission_requests.push(*request);
            }
            MissionEnded { mission } => {
                self.missions.iter_mut().filter(|m| m.id == *mission).for_each(|m| end(m, at));
            }
        }
    }

    fn create(command: VehicleCommand, _now: Timestamp) -> Decision<VehicleEvent> {
        let VehicleCommand::Register { request, profile } = command else {
            return Err(Rejection::NotFound(Self::NAME));
        };
        Ok(vec![VehicleEvent::VehicleRegistered { request, profile }])
    }

    fn decide(&self, command: VehicleCommand, now: Timestamp) -> Decision<VehicleEvent> {
        use VehicleEvent::*;
        let event = match command {
            VehicleCommand::Register { request, .. } => return repeat_of(self.request, request),
            VehicleCommand::Rename => Some(VehicleRenamed {}),
            VehicleCommand::Configure { profile, speed_unit } => {
                let profile = profile.unwrap_or(self.profile);
                let speed_unit = speed_unit.unwrap_or(self.speed_unit);
                let changed = (profile, speed_unit) != (self.profile, self.speed_unit);
                changed.then_some(VehicleConfigured { profile, speed_unit })
            }
            VehicleCommand::Fit(device) if device == self.device => None,
            VehicleCommand::Fit(Some(device)) => Some(DeviceFitted { device }),
            VehicleCommand::Fit(None) => Some(DeviceRemoved {}),
            VehicleCommand::AssignMission { request, mission } => {
                if let Some(first) = self.missions.iter().rposition(|m| m.id == mission.id) {
                    return repeat_of(self.mission_requests[first], request);
                }
                if self
                    .missions
                    .iter()
                    .any(|other| (mission.from < other.from) && other.from <= now)
                {
                    return Err(Rejection::invalid(
                        "startsAt",
                        "is before a mission that has begun",
                    ));
                }
                Some(MissionAssigned { request, mission })
            }
            VehicleCommand::EndMission(mission) => {
                let is_over = self.mission(mission)?.until.is_some_and(|until| until <= now);
                (!is_over).then_some(MissionEnded { mission })
            }
        };
        Ok(event.into_iter().collect())
    }
}

impl Owned for Vehicle {
    fn owners(vehicle: &Versioned<Self>, _action: Action) -> Owners<'_> {
        Owners::of_vehicle(vehicle.id)
    }
}
