//! Fixes as bytes. Each is written as its difference from the one before, which is a small number.

use schema::{Point, Timestamp, fleet::Fuel};
use serde::{Deserialize, Serialize};
use telemetry::{Fix, STEPS_PER_DEGREE};

/// A normalised fix loses nothing by being packed.
#[derive(Serialize, Deserialize)]
pub struct Packed {
    millis: i64,
    place: Place,
    speed_kmh: Option<f32>,
    heading: Option<f32>,
    accuracy_m: Option<f32>,
    fuel: Option<Fuel>,
    ignition: Option<bool>,
    buffered: bool,
}

#[derive(Serialize, Deserialize)]
enum Place {
    Unknown,
    Steps(i64, i64),
    /// Out of range, or not a number.
    Nowhere(Point),
}

/// The fix before. Packing and unpacking must start from the same time.
pub struct Cursor {
    millis: i64,
    steps: (i64, i64),
}

impl Cursor {
    pub fn at(start: Timestamp) -> Cursor {
        Cursor { millis: start.timestamp_millis(), steps: (0, 0) }
    }

    pub fn pack(&mut self, fix: &Fix) -> Packed {
        let Fix { time, position, speed_kmh, heading, accuracy_m, ignition, fuel, buffered } = *fix;
        let millis = time.timestamp_millis() - self.millis;
        self.millis += millis;
        let place = match position {
            None => Place::Unknown,
            Some(Point { lat, lng }) if lat.abs() <= 90.0 && lng.abs() <= 180.0 => {
                let steps = |degrees: f64| (degrees * STEPS_PER_DEGREE).round() as i64;
                let before = std::mem::replace(&mut self.steps, (steps(lat), steps(lng)));
                Place::Steps(self.steps.0 - before.0, self.steps.1 - before.1)
            }
            Some(point) => Place::Nowhere(point),
        };
        Packed { millis, place, speed_kmh, heading, accuracy_m, fuel, ignition, buffered }
    }

    pub fn unpack(&mut self, packed: Packed) -> Fix {
        let Packed { millis, place, speed_kmh, heading, accuracy_m, fuel, ignition, buffered } =
            packed;
        self.millis = self.millis.saturating_add(millis);
        let position = match place {
            Place::Unknown => None,
            Place::Steps(north, east) => {
                self.steps =
                    (self.steps.0.saturating_add(north), self.steps.1.saturating_add(east));
                let degrees = |steps: i64| steps as f64 / STEPS_PER_DEGREE;
                Some(Point { lat: degrees(self.steps.0), lng: degrees(self.steps.1) })
            }
            Place::Nowhere(point) => Some(point),
        };
        let time = Timestamp::from_timestamp_millis(self.millis).unwrap_or(Timestamp::MAX_UTC);
        Fix { time, position, speed_kmh, heading, accuracy_m, ignition, fuel, buffered }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_fix_comes_back_exactly_however_wild() {
        let start: Timestamp = "2026-03-14T08:15:30.123456Z".parse().unwrap();
        let at = |lat, lng| Fix::at(start, Point { lat, lng });
        let fixes = [
            Fix { speed_kmh: Some(37.3), fuel: Some(Fuel::Litres(41.5)), ..at(52.22512345, 21.01) },
            at(-89.9999999, -179.9999999),
            at(-0.00000001, 180.0),
            at(f64::NAN, 1e300),
            Fix { ignition: Some(false), buffered: true, ..Fix::heartbeat(Timestamp::MIN_UTC) },
            Fix::heartbeat(Timestamp::MAX_UTC),
        ];
        let (mut writer, mut reader) = (Cursor::at(start), Cursor::at(start));
        for fix in fixes.map(Fix::normalised) {
            let bytes = postcard::to_stdvec(&writer.pack(&fix)).unwrap();
            let back = reader.unpack(postcard::from_bytes(&bytes).unwrap());
            assert_eq!(format!("{back:?}"), format!("{fix:?}"));
        }
    }
}
