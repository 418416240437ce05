//! When an order should reach its door.

use chrono::TimeDelta;
use schema::{Point, Timestamp, dispatch::Shift};

const METERS_PER_SECOND: f64 = Shift::USUAL_KMH / 3.6;
/// To park, hand over and leave again, at a kitchen or a door.
const STOP: TimeDelta = TimeDelta::minutes(2);

/// A place that a shipper must visit, and cannot leave before `not_before`.
#[derive(Debug, Clone, Copy)]
pub struct Visit {
    pub place: Point,
    pub not_before: Option<Timestamp>,
}

/// The arrival at the last of the visits. With no known position, the shipper is at the first.
pub fn arrival(position: Option<Point>, visits: &[Visit], now: Timestamp) -> Timestamp {
    let (mut here, mut leaves, mut arrives) = (position, now, now);
    for visit in visits {
        // Orders from one kitchen are collected in one stop.
        if here != Some(visit.place) || leaves == now {
            let meters = here.map_or(0.0, |here| here.distance_to(visit.place).0);
            arrives = leaves + TimeDelta::seconds((meters / METERS_PER_SECOND).ceil() as i64);
            leaves = arrives + STOP;
        }
        leaves = leaves.max(visit.not_before.unwrap_or(leaves));
        here = Some(visit.place);
    }
    arrives
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{KITCHEN, at, north_of_kitchen};

    fn minutes_to_door(position: Option<Point>, ready_in: &[i64]) -> i64 {
        let pickups =
            ready_in.iter().map(|&ready| Visit { place: KITCHEN, not_before: Some(at(ready)) });
        let door = Visit { place: north_of_kitchen(4000.0), not_before: None };
        let visits: Vec<_> = pickups.chain([door]).collect();
        (arrival(position, &visits, at(0)) - at(0)).num_minutes()
    }

    #[test]
    fn the_ride_begins_when_both_food_and_shipper_are_at_the_kitchen() {
        assert_eq!(minutes_to_door(None, &[10]), 10 + 15);
        assert_eq!(minutes_to_door(Some(north_of_kitchen(-4000.0)), &[10]), 15 + 2 + 15);
    }

    #[test]
    fn a_bundle_is_collected_in_one_stop() {
        assert_eq!(minutes_to_door(None, &[0, 0, 0]), 2 + 15);
    }

    #[test]
    fn after_pickup_only_the_way_to_the_door_counts() {
        assert_eq!(minutes_to_door(Some(north_of_kitchen(3200.0)), &[]), 3);
    }
}
