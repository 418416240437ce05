//! What the engine finds in a file, and its report for programs.

use std::{collections::BTreeMap, sync::Arc};

use schema::{
    Meters,
    events::track::{Alert, Stop, Trip},
    fleet::Fuel,
};
use serde_json::{Value, json};

use crate::{
    Fix, Quality,
    engine::{self, Rules, Trace},
    files::{Record, Summary},
};

/// One vehicle's part of a file.
pub struct Track {
    pub vehicle: Option<Arc<str>>,
    pub trace: Trace,
}

impl Track {
    pub fn all(records: Vec<Record>, rules: &Rules) -> Vec<Track> {
        let mut vehicles: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for record in records {
            vehicles.entry(record.vehicle).or_default().push(record.fix);
        }
        let track = |(vehicle, fixes)| Track { vehicle, trace: engine::trace(fixes, rules) };
        vehicles.into_iter().map(track).collect()
    }

    pub fn filtered(&self) -> usize {
        self.trace.fixes.iter().filter(|(_, quality)| *quality == Quality::Filtered).count()
    }
}

pub fn report(tracks: &[Track], summary: &Summary) -> Value {
    let all =
        |items: &dyn Fn(&Track) -> Vec<Value>| tracks.iter().flat_map(items).collect::<Value>();
    let times = || tracks.iter().flat_map(|track| &track.trace.fixes).map(|(fix, _)| fix.time);
    json!({
        "fixes": summary.fixes,
        "first_fix_at": times().min(),
        "last_fix_at": times().max(),
        "distance_m": meters(tracks.iter().map(|track| track.trace.distance()).sum()),
        "vehicles": all(&|track| vec![vehicle(track)]),
        "trips": all(&|track| track.trace.trips().map(|found| trip(track, found)).collect()),
        "stops": all(&|track| track.trace.stops().map(|found| stop(track, found)).collect()),
        "alerts": all(&|track| track.trace.alerts().map(|found| alert(track, found)).collect()),
        "gaps": all(&|track| track.trace.gaps().map(|gap| {
            json!({ "vehicle": track.vehicle, "started_at": gap.started_at, "ended_at": gap.ended_at })
        }).collect()),
        "skipped": summary.skipped,
        "ignored": summary.ignored,
        "notes": summary.notes,
    })
}

/// The fixes whose positions the engine believes.
pub fn positions(track: &Track) -> impl Iterator<Item = Value> {
    let believed = |(fix, quality): &(Fix, Quality)| {
        let place = fix
            .position
            .filter(|_| matches!(quality, Quality::Moving | Quality::Jitter | Quality::Buffered))?;
        Some(json!({
            "vehicle": track.vehicle,
            "time": fix.time,
            "place": place,
            "speed_kmh": fix.speed_kmh.map(tenths),
            "fuel": fix.fuel.map(fuel),
        }))
    };
    track.trace.fixes.iter().filter_map(believed)
}

fn vehicle(track: &Track) -> Value {
    json!({
        "vehicle": track.vehicle,
        "distance_m": meters(track.trace.distance()),
        "filtered_fixes": track.filtered(),
    })
}

pub fn trip(track: &Track, trip: &Trip) -> Value {
    json!({
        "vehicle": track.vehicle,
        "started_at": trip.started_at,
        "ended_at": trip.ended_at,
        "distance_m": meters(trip.distance),
        "estimated_distance_m": meters(trip.estimated_distance),
        "moving_s": trip.moving_seconds,
        "idle_s": trip.idle_seconds,
        "top_speed_kmh": tenths(trip.top_speed_kmh),
        "mean_speed_kmh": tenths(trip.mean_speed_kmh()),
        "fuel_used": trip.fuel_used.map(fuel),
    })
}

pub fn stop(track: &Track, stop: &Stop) -> Value {
    json!({
        "vehicle": track.vehicle,
        "started_at": stop.started_at,
        "ended_at": stop.ended_at,
        "place": track.trace.place(stop),
    })
}

fn alert(track: &Track, alert: &Alert) -> Value {
    json!({
        "vehicle": track.vehicle,
        "kind": alert.kind,
        "started_at": alert.started_at,
        "ended_at": alert.ended_at,
        "top_speed_kmh": alert.top_speed_kmh.map(tenths),
        "fuel": alert.fuel.map(fuel),
    })
}

fn fuel(fuel: Fuel) -> Value {
    match fuel {
        Fuel::Percent(percent) => json!({ "percent": tenths(percent) }),
        Fuel::Litres(litres) => json!({ "litres": tenths(litres) }),
    }
}

fn meters(Meters(meters): Meters) -> f64 {
    tenths(meters)
}

fn tenths(value: impl Into<f64>) -> f64 {
    (value.into() * 10.0).round() / 10.0
}
