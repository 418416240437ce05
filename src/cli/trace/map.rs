//! The report for maps: a line for each trip and a point for each stop.

use domain::fleet::shape;
use serde_json::{Value, json};
use telemetry::report::{self, Track};

pub fn features(tracks: &[Track]) -> Value {
    let feature = |kind: &str, geometry, mut properties: Value| {
        properties["kind"] = kind.into();
        json!({ "type": "Feature", "geometry": geometry, "properties": properties })
    };
    let mut features = vec![];
    for track in tracks {
        for trip in track.trace.trips() {
            let route = shape::line_geometry(&track.trace.route(trip));
            features.push(feature("trip", Some(route), report::trip(track, trip)));
        }
        for stop in track.trace.stops() {
            let place = track.trace.place(stop).map(shape::point_geometry);
            features.push(feature("stop", place, report::stop(track, stop)));
        }
    }
    json!({ "type": "FeatureCollection", "features": features })
}
