//! Places and distances.

use std::{
    iter::Sum,
    ops::{Add, AddAssign, Sub},
};

use serde::{Deserialize, Serialize};

/// The mean radius, which puts great-circle distances within 0.5% of the ellipsoid's.
const EARTH_RADIUS: f64 = 6_371_008.8;

/// A place, in WGS84 degrees.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
pub struct Point {
    pub lat: f64,
    pub lng: f64,
}

impl Point {
    pub const METERS_PER_DEGREE: f64 = EARTH_RADIUS * std::f64::consts::PI / 180.0;

    /// The great-circle distance.
    pub fn distance_to(self, other: Point) -> Meters {
        let half_lat = ((other.lat - self.lat).to_radians() / 2.0).sin();
        let half_lng = ((other.lng - self.lng).to_radians() / 2.0).sin();
        let shrink = self.lat.to_radians().cos() * other.lat.to_radians().cos();
        let haversine = half_lat * half_lat + shrink * half_lng * half_lng;
        Meters(2.0 * EARTH_RADIUS * haversine.sqrt().min(1.0).asin())
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
pub struct Meters(pub f64);

impl Add for Meters {
    type Output = Meters;

    fn add(self, other: Meters) -> Meters {
        Meters(self.0 + other.0)
    }
}

impl AddAssign for Meters {
    fn add_assign(&mut self, other: Meters) {
        self.0 += other.0;
    }
}

impl Sub for Meters {
    type Output = Meters;

    fn sub(self, other: Meters) -> Meters {
        Meters(self.0 - other.0)
    }
}

impl Sum for Meters {
    fn sum<I: Iterator<Item = Meters>>(parts: I) -> Meters {
        parts.fold(Meters(0.0), Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distance_takes_the_short_way_across_the_antimeridian() {
        let on_equator = |lng| Point { lat: 0.0, lng };
        let Meters(across) = on_equator(179.5).distance_to(on_equator(-179.5));
        assert!((across - 111_195.08).abs() < 0.01, "{across}");
    }
}
