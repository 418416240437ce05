//! Trips and stops, from the changes of motion.

use schema::{
    Meters,
    events::track::{Finding, Stop, Trip},
};
use serde::{Deserialize, Serialize};

use super::{MINUTE, Ms, SECOND, fuel::Burn, motion::Change, odometer::Odometer, timestamp};

/// How often an open trip's figures are published.
const REPORT_EVERY: Ms = 5 * MINUTE;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub enum Trips {
    #[default]
    Unknown,
    Stopped {
        since: Ms,
    },
    Underway(Underway),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Underway {
    since: Ms,
    odometer: Odometer,
    burn: Burn,
    reported_at: Option<Ms>,
}

impl Trips {
    pub fn apply(&mut self, change: Change, out: &mut Vec<Finding>) {
        match (change, &mut *self) {
            (Change::SetOff(since), Trips::Unknown) => {
                let (odometer, burn) = Default::default();
                *self = Trips::Underway(Underway { since, odometer, burn, reported_at: None });
            }
            (Change::Travelled(more), Trips::Underway(trip)) => trip.odometer += more,
            (Change::StopBegan(since), _) => {
                self.end(since, out);
                *self = Trips::Stopped { since };
                out.extend(self.open(since));
            }
            (Change::StopEnded(time), _) => self.end(time, out),
            (Change::SetOff(_) | Change::Travelled(_), _) => {}
        }
    }

    pub fn burn(&mut self, burn: Burn) {
        if let Trips::Underway(trip) = self {
            trip.burn += burn;
        }
    }

    pub fn is_underway(&self) -> bool {
        matches!(self, Trips::Underway(_))
    }

    pub fn is_stopped(&self) -> bool {
        matches!(self, Trips::Stopped { .. })
    }

    /// Publishes a trip that is new, or whose figures are old.
    pub fn report(&mut self, now: Ms, out: &mut Vec<Finding>) {
        if let Trips::Underway(trip) = self
            && trip.reported_at.is_none_or(|reported| now - reported >= REPORT_EVERY)
        {
            trip.reported_at = Some(now);
            out.extend(self.open(now));
        }
    }

    pub fn end(&mut self, time: Ms, out: &mut Vec<Finding>) {
        out.extend(std::mem::take(self).finding(time, true));
    }

    pub fn open(&self, now: Ms) -> Option<Finding> {
        self.finding(now, false)
    }

    fn finding(&self, time: Ms, ended: bool) -> Option<Finding> {
        let ended_at = ended.then(|| timestamp(time));
        let whole_seconds = |span: Ms| u32::try_from((span + SECOND / 2) / SECOND).unwrap_or(0);
        match self {
            Trips::Unknown => None,
            Trips::Stopped { since } => {
                Some(Finding::Stop(Stop { started_at: timestamp(*since), ended_at }))
            }
            Trips::Underway(Underway { since, odometer, burn, .. }) => Some(Finding::Trip(Trip {
                started_at: timestamp(*since),
                ended_at,
                distance: odometer.distance(),
                estimated_distance: Meters(odometer.estimated),
                moving_seconds: whole_seconds(odometer.moving),
                idle_seconds: whole_seconds(time - since - odometer.moving),
                elevated_seconds: whole_seconds(odometer.elevated),
                top_speed_kmh: odometer.top_speed_kmh(),
                fuel_used: burn.total(),
            })),
        }
    }
}
