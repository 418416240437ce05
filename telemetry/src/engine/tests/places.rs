//! Waypoints, missions and corridors.

use std::sync::Arc;

use schema::{
    CorridorId, Meters, MissionId, Point, WaypointId,
    events::track::{Finding, FindingKind},
    fleet::{Area, Corridor, Mission, Profile, Waypoint},
};

use super::{rig::Rig, road::*};
use crate::engine::{Assignment, Lane, Rules, Waypoints};

/// A mission through these waypoints, along a corridor that runs due east for 100 km.
pub fn mission(waypoints: Vec<Waypoint>, order: &[u128]) -> Rules {
    let line = (0..=200).map(|step| place(500.0 * f64::from(step), 0.0)).collect();
    let corridor = Corridor { id: CorridorId::from_u128(1), line, half_width: Meters(100.0) };
    let mission = Mission {
        id: MissionId::from_u128(1),
        waypoints: order.iter().copied().map(WaypointId::from_u128).collect(),
        corridor: Some(corridor.id),
        from: at(0),
        until: None,
    };
    let missions = vec![Assignment { mission, lane: Some(Arc::new(Lane::new(corridor))) }];
    Rules { missions, ..with_waypoints(waypoints) }
}

fn with_waypoints(waypoints: Vec<Waypoint>) -> Rules {
    Rules { waypoints: Arc::new(Waypoints::new(waypoints)), ..rules(Profile::Vehicle) }
}

fn follow(rules: Rules, road: Road) -> Rig {
    let mut rig = Rig::with(rules);
    rig.follow(&road.fixes);
    rig
}

#[test]
fn a_vehicle_parked_on_the_edge_of_a_waypoint_visits_it_once() {
    let road = Road::every(10).drive(100).stand(1800).east(100, -10.0).blurred(15.0);
    let rig = follow(with_waypoints(vec![circle(1, 1200.0, 200.0)]), road);
    let [(arrived, Some(left))] = rig.spans(FindingKind::Visit)[..] else {
        panic!("not one visit")
    };
    assert!(arrived < 200 && left == 1900, "{arrived} to {left}");
}

#[test]
fn a_hole_in_a_polygon_is_outside_it_also_across_the_antimeridian() {
    for turn in [0.0, 169.97] {
        let turned = |at: Point| Point { lng: (at.lng + turn + 180.0) % 360.0 - 180.0, ..at };
        let square = |from: f64, to: f64, half: f64| {
            let corners = [(from, -half), (to, -half), (to, half), (from, half)];
            corners.map(|(east, north)| turned(place(east, north))).to_vec()
        };
        let rings = vec![square(950.0, 3050.0, 900.0), square(1550.0, 2450.0, 500.0)];
        let yard = Waypoint { id: WaypointId::from_u128(1), area: Area::Polygon { rings } };
        let road = Road::every(10).drive(400).map(|_, fix| fix.position = fix.position.map(turned));
        let visits = follow(with_waypoints(vec![yard]), road).spans(FindingKind::Visit);
        assert_eq!(visits, [(100, Some(150)), (250, Some(300))], "turned by {turn}");
    }
}

#[test]
fn a_mission_goes_on_past_a_skipped_waypoint_and_records_its_segments() {
    let off_the_road = Waypoint { id: WaypointId::from_u128(2), ..circle(0, -9000.0, 50.0) };
    let waypoints = vec![circle(1, 0.0, 50.0), off_the_road, circle(3, 4000.0, 50.0)];
    let road = Road::every(10).stand(300).drive(200).stand(300).drive(200).stand(60);
    let rig = follow(mission(waypoints, &[1, 2, 3]), road);

    let [_, Finding::Milestone(last)] = &rig.found(FindingKind::Milestone)[..] else { panic!() };
    assert_eq!((last.index, &last.skipped[..]), (2, &[WaypointId::from_u128(2)][..]));
    let [Finding::Segment(segment)] = &rig.found(FindingKind::Segment)[..] else { panic!() };
    assert_eq!((segment.started_at, segment.ended_at, segment.stops), (at(300), at(1000), 1));
    assert_near(segment.distance.0, 4000.0, 1.0);
}

#[test]
fn a_round_trip_does_not_end_by_turning_back_at_the_gate() {
    let rules = mission(vec![circle(1, 0.0, 50.0), circle(2, 2000.0, 50.0)], &[1, 2, 1]);
    let road = Road::every(10).drive(50).east(50, -10.0).drive(200).east(200, -10.0);
    let reached = follow(rules, road).spans(FindingKind::Milestone);
    assert_eq!(reached, [(0, Some(0)), (300, Some(300)), (500, Some(500))]);
}

#[test]
fn a_deviation_takes_several_fixes_outside_and_closes_on_return() {
    let swerve = |road: Road, seconds| road.go(seconds, (0.0, 15.0)).go(seconds, (0.0, -15.0));
    let road = swerve(swerve(Road::every(10).drive(100), 10).drive(100), 40).drive(50);
    let rig = follow(mission(vec![], &[]), road);
    let [Finding::Deviation(strayed)] = &rig.found(FindingKind::Deviation)[..] else { panic!() };
    assert_eq!((strayed.started_at, strayed.ended_at), (at(230), Some(at(300))));
    assert_near(strayed.farthest.0, 600.0, 1.0);
}

#[test]
fn the_way_to_the_corridor_is_no_deviation() {
    let road = Road::every(10).silent(10, -3000.0).drive(600);
    let mut rig = Rig::with(mission(vec![], &[]));
    rig.follow(&road.fixes[1..]);
    assert_eq!(rig.found(FindingKind::Deviation), []);
}
