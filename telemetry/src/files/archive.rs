//! The archive's own format: gzipped JSON, one fix to a line.

use std::io::{self, BufReader, Write};

use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use schema::{Point, Timestamp, VehicleId, fleet::Fuel};
use serde::{Deserialize, Serialize};

use crate::{Fix, Quality};

/// JSON has no NaN or infinity, so such a value is archived as absent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub vehicle_id: VehicleId,
    pub time: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    lat: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lng: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    speed_kmh: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    heading: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    accuracy_m: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ignition: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fuel_percent: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fuel_litres: Option<f32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    buffered: bool,
    pub quality: Quality,
}

impl Line {
    pub fn new(vehicle_id: VehicleId, fix: &Fix, quality: Quality) -> Line {
        let finite = |value: Option<f32>| value.filter(|value| value.is_finite());
        let position = fix.position.filter(|at| at.lat.is_finite() && at.lng.is_finite());
        let (percent, litres) = match fix.fuel {
            Some(Fuel::Percent(level)) => (Some(level), None),
            Some(Fuel::Litres(level)) => (None, Some(level)),
            None => (None, None),
        };
        Line {
            vehicle_id,
            time: fix.time,
            lat: position.map(|at| at.lat),
            lng: position.map(|at| at.lng),
            speed_kmh: finite(fix.speed_kmh),
            heading: finite(fix.heading),
            accuracy_m: finite(fix.accuracy_m),
            ignition: fix.ignition,
            fuel_percent: finite(percent),
            fuel_litres: finite(litres),
            buffered: fix.buffered,
            quality,
        }
    }

    pub fn fix(&self) -> Fix {
        Fix {
            time: self.time,
            position: self.lat.zip(self.lng).map(|(lat, lng)| Point { lat, lng }),
            speed_kmh: self.speed_kmh,
            heading: self.heading,
            accuracy_m: self.accuracy_m,
            ignition: self.ignition,
            fuel: self.fuel_percent.map(Fuel::Percent).or(self.fuel_litres.map(Fuel::Litres)),
            buffered: self.buffered,
        }
    }
}

pub fn encode(lines: &[Line]) -> io::Result<Vec<u8>> {
    let mut file = io::BufWriter::new(GzEncoder::new(Vec::new(), Compression::default()));
    for line in lines {
        serde_json::to_writer(&mut file, line)?;
        file.write_all(b"\n")?;
    }
    file.into_inner()?.finish()
}

/// Every line of a file, or an error: unlike [`read`](super::read), it skips nothing.
pub fn decode(file: &[u8]) -> io::Result<Vec<Line>> {
    let text = BufReader::new(MultiGzDecoder::new(file));
    Ok(serde_json::Deserializer::from_reader(text).into_iter().collect::<Result<_, _>>()?)
}
