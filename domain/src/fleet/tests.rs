use schema::{Meters, Point, fleet::Area};
use serde_json::{Value, json};

use super::*;
use crate::testing::{KITCHEN, given};

fn depot(number: u128, request: u128) -> Named<Waypoint> {
    let area = Area::Circle { center: KITCHEN, radius: Meters(50.0) };
    let shape = Waypoint { id: WaypointId::from_u128(number), area };
    Named { request: Fingerprint::from_u128(request), name: "Depot".into(), shape }
}

fn added(Named { request, name, shape }: Named<Waypoint>) -> FleetEvent {
    FleetEvent::WaypointAdded { request, name, waypoint: shape }
}

#[test]
fn a_retry_adds_no_waypoint_and_undoes_no_edit() {
    let add = |request| FleetCommand::AddWaypoints(vec![depot(1, request)]);
    let (name, waypoint) = (String::from("Yard"), depot(1, 1).shape);
    let fleet = given::<Fleet>([]).when(add(1)).then([added(depot(1, 1))]);
    let fleet = fleet.and([FleetEvent::WaypointEdited { name, waypoint }]);
    fleet.when(add(1)).then_nothing();
    fleet.when(add(2)).then_refused(Rejection::IdempotencyMismatch);
}

#[test]
fn waypoints_are_bounded() {
    let full = given::<Fleet>((0..MAX_WAYPOINTS as u128).map(|number| added(depot(number, 1))));
    let one_more = FleetCommand::AddWaypoints(vec![depot(u128::MAX, 1)]);
    full.when(one_more)
        .then_refused(Rejection::LimitReached { what: "waypoints", most: MAX_WAYPOINTS });
}

fn area(kind: &str, coordinates: Value) -> Result<Area, String> {
    let drawn = shape::only(&json!({ "type": kind, "coordinates": coordinates }));
    drawn.and_then(|drawn| drawn.area(None)).map_err(|refusal| refusal.to_string())
}

#[test]
fn a_shape_that_the_engine_cannot_use_is_refused_with_the_reason() {
    let round = (0..10_001).map(|n| [20.0 + f64::from(n).cos(), 50.0 + f64::from(n).sin()]);
    for (kind, coordinates, reason) in [
        ("Point", json!([21, 52]), "radiusMeters is needed for a Point"),
        ("Polygon", json!([]), "encloses nothing"),
        ("Polygon", json!([[[1, 1], [2, 2], [3, 3], [1, 1]]]), "encloses nothing"),
        ("Polygon", json!([[[10, 106], [11, 106], [10, 107]]]), "are lat and lng swapped?"),
        ("Polygon", json!([round.collect::<Vec<_>>()]), "more than 10000 points"),
        ("LineString", json!([[1, 1], [2, 2]]), "not a LineString"),
        ("Circle", json!([1, 1]), "is not GeoJSON"),
    ] {
        let refusal = area(kind, coordinates).unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn an_open_ring_comes_out_closed() {
    let open = area("Polygon", json!([[[1, 1], [2, 1], [1, 2]]])).unwrap();
    let closed = json!([[[1.0, 1.0], [2.0, 1.0], [1.0, 2.0], [1.0, 1.0]]]);
    assert_eq!(json!(shape::area_geometry(&open))["coordinates"], closed);
}

#[test]
fn a_line_in_parts_is_taken_only_if_they_join() {
    let line = |second: [[i32; 2]; 2]| {
        shape::only(
            &json!({ "type": "MultiLineString", "coordinates": [[[1, 1], [2, 1]], second] }),
        )?
        .line()
    };
    let joined = [1.0, 2.0, 3.0].map(|lng| Point { lat: 1.0, lng });
    assert_eq!(line([[2, 1], [3, 1]]), Ok(joined.to_vec()));
    assert!(line([[5, 1], [6, 1]]).is_err());
}
