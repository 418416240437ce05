//! Arriving at waypoints and leaving them.

use std::{collections::HashMap, slice};

use schema::{
    Point, WaypointId,
    events::track::{Finding, Visit},
    fleet::{Area, Waypoint},
};
use serde::{Deserialize, Serialize};

use super::{
    Ms,
    filter::Sample,
    plane::{Boxes, Plane},
    timestamp,
};

/// One fix inside is an arrival, but leaving takes two in a row this far outside, so that a vehicle
/// parked on the edge does not come and go.
const MARGIN_M: f64 = 30.0;
const FIXES_TO_LEAVE: u8 = 2;

/// A tenant's waypoints, indexed.
#[derive(Debug, Default)]
pub struct Waypoints {
    all: Vec<Waypoint>,
    by_id: HashMap<WaypointId, usize>,
    boxes: Boxes,
}

impl Waypoints {
    pub fn new(mut all: Vec<Waypoint>) -> Waypoints {
        all.sort_by_key(|waypoint| waypoint.id);
        let boxes = Boxes::new(all.iter().map(|waypoint| match &waypoint.area {
            Area::Circle { center, radius } => (slice::from_ref(center), radius.0),
            Area::Polygon { rings } => (rings.first().map_or(&[][..], Vec::as_slice), 0.0),
        }));
        let by_id = all.iter().enumerate().map(|(index, waypoint)| (waypoint.id, index)).collect();
        Waypoints { all, by_id, boxes }
    }
}

/// Metres from the area, or zero inside it.
fn outside(area: &Area, point: Point) -> f64 {
    let rings = match area {
        Area::Circle { center, radius } => return (center.distance_to(point) - *radius).0.max(0.0),
        Area::Polygon { rings } => rings,
    };
    let plane = Plane::around(point);
    let edges = || rings.iter().flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)));
    let crossings = edges().filter(|(from, to)| {
        let ([x, y], [to_x, to_y]) = (plane.project(**from), plane.project(**to));
        (y > 0.0) != (to_y > 0.0) && x - y * (to_x - x) / (to_y - y) > 0.0
    });
    if crossings.count() % 2 == 1 {
        return 0.0;
    }
    edges().map(|(from, to)| plane.distance_to_line(*from, *to).0).fold(f64::INFINITY, f64::min)
}

/// The open visits, by waypoint.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Visits(Vec<Stay>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Stay {
    waypoint: WaypointId,
    since: Ms,
    seen_at: Ms,
    fixes_outside: u8,
}

impl Stay {
    fn finding(&self, ended: bool) -> Finding {
        Finding::Visit(Visit {
            waypoint: self.waypoint,
            started_at: timestamp(self.since),
            ended_at: ended.then(|| timestamp(self.seen_at)),
        })
    }
}

impl Visits {
    pub fn observe(&mut self, waypoints: &Waypoints, sample: &Sample, out: &mut Vec<Finding>) {
        let margin = MARGIN_M.max(sample.accuracy_m.into());
        self.0.retain_mut(|stay| {
            let area = waypoints.by_id.get(&stay.waypoint).map(|&index| &waypoints.all[index].area);
            if area.is_some_and(|area| outside(area, sample.at) <= margin) {
                (stay.seen_at, stay.fixes_outside) = (sample.time, 0);
            } else {
                stay.fixes_outside += 1;
            }
            let left = stay.fixes_outside >= FIXES_TO_LEAVE;
            out.extend(left.then(|| stay.finding(true)));
            !left
        });
        for index in waypoints.boxes.at(sample.at) {
            let Waypoint { id, area } = &waypoints.all[index];
            if let Err(place) = self.0.binary_search_by_key(id, |stay| stay.waypoint)
                && outside(area, sample.at) == 0.0
            {
                let time = sample.time;
                let stay = Stay { waypoint: *id, since: time, seen_at: time, fixes_outside: 0 };
                out.push(stay.finding(false));
                self.0.insert(place, stay);
            }
        }
    }

    /// The waypoints that the vehicle is in, each with when it arrived.
    pub fn inside(&self) -> impl Iterator<Item = (WaypointId, Ms)> {
        let inside = self.0.iter().filter(|stay| stay.fixes_outside == 0);
        inside.map(|stay| (stay.waypoint, stay.since))
    }

    pub fn end(&mut self, out: &mut Vec<Finding>) {
        out.extend(self.0.drain(..).map(|stay| stay.finding(true)));
    }

    pub fn open(&self) -> impl Iterator<Item = Finding> {
        self.0.iter().map(|stay| stay.finding(false))
    }
}
