//! `waybill trace`: what the engine finds in a GPS file, with no server.

mod json;
mod map;
mod table;

use std::{
    collections::BTreeMap,
    io::{self, BufWriter, Write},
    sync::Arc,
};

use chrono_tz::Tz;
use schema::fleet::{EngineSettings, Profile};
use telemetry::{
    Quality,
    engine::{self, Rules, Trace},
};

use super::gps_file::GpsFile;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    file: GpsFile,
    /// vehicle, or courier for a phone that goes to the door
    #[arg(long, default_value_t)]
    profile: Profile,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print the routes and stops as GeoJSON
    #[arg(long, conflicts_with = "json")]
    geojson: bool,
}

/// One vehicle's part of the file.
struct Track {
    vehicle: Option<Arc<str>>,
    trace: Trace,
}

impl Track {
    fn filtered(&self) -> usize {
        self.trace.fixes.iter().filter(|(_, quality)| *quality == Quality::Filtered).count()
    }
}

pub fn run(mut args: Args) -> anyhow::Result<()> {
    // The wrong zone only shifts the times that are printed, and the note says so.
    let zone = *args.file.time_zone.get_or_insert(Tz::UTC);
    let mut vehicles: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let summary = args.file.read(|record| {
        vehicles.entry(record.vehicle).or_default().push(record.fix);
        Ok(())
    })?;
    let rules = Rules::new(EngineSettings::of(args.profile));
    let tracks: Vec<_> = vehicles
        .into_iter()
        .map(|(vehicle, fixes)| Track { vehicle, trace: engine::trace(fixes, &rules) })
        .collect();

    let mut out = BufWriter::new(io::stdout().lock());
    let written = if args.json {
        writeln!(out, "{}", json::report(&tracks, &summary))
    } else if args.geojson {
        writeln!(out, "{}", map::features(&tracks))
    } else {
        table::write(&mut out, &tracks, zone)
    };
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => Ok(other?),
    }
}
