//! The file that `trace` and `import` read, and the flags that say what it leaves unsaid.

use std::{fs::File, io, path::PathBuf};

use anyhow::Context;
use chrono_tz::Tz;
use indicatif::{ProgressBar, ProgressStyle};
use schema::fleet::SpeedUnit;
use telemetry::files::{self, DateOrder, Field, Options, Record, Summary, Tally};

#[derive(Debug, Clone, clap::Args)]
pub struct GpsFile {
    /// CSV, GPX, NMEA, GeoJSON or an archive file, gzipped or not
    file: PathBuf,
    /// How to read a date such as 04/05/2026: day-first or month-first
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// The zone of times that name none, such as Europe/Warsaw
    #[arg(long, value_name = "ZONE")]
    pub time_zone: Option<Tz>,
    /// The unit of speeds that name none: km/h, m/s, mph or knots [default: what fits the positions]
    #[arg(long, value_name = "UNIT")]
    speed_unit: Option<SpeedUnit>,
    /// Which column holds a field, such as latitude=Breite
    #[arg(long, value_name = "FIELD=NAME", value_parser = column)]
    column: Vec<(Field, String)>,
}

fn column(text: &str) -> anyhow::Result<(Field, String)> {
    let (field, name) = text.split_once('=').context("expected FIELD=NAME")?;
    let unknown = || format!("the fields are {}", Field::listed());
    Ok((field.parse().with_context(unknown)?, name.into()))
}

impl GpsFile {
    /// Reads the file, with progress and then its faults on standard error.
    pub fn read(&self, sink: impl FnMut(Record) -> io::Result<()>) -> anyhow::Result<Summary> {
        let summary = self.scan(sink)?;
        summary.notes.iter().for_each(|note| eprintln!("note: {note}"));
        warn("rows skipped", &summary.skipped);
        warn("values ignored", &summary.ignored);
        Ok(summary)
    }

    pub fn can_be_read_twice(&self) -> bool {
        self.file.is_file()
    }

    /// As [`GpsFile::read`], but says nothing of the faults.
    pub fn scan(&self, sink: impl FnMut(Record) -> io::Result<()>) -> anyhow::Result<Summary> {
        let name = || self.file.display().to_string();
        let file = File::open(&self.file).with_context(name)?;
        let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")?;
        let progress = ProgressBar::new(file.metadata()?.len()).with_style(style);
        let options = Options {
            date_order: self.date_order,
            time_zone: self.time_zone,
            speed_unit: self.speed_unit,
            columns: self.column.clone(),
            max_bytes: None,
        };
        let summary = files::read(progress.wrap_read(file), &options, sink);
        progress.finish_and_clear();
        summary.with_context(name)
    }
}

fn warn(what: &str, tally: &Tally) {
    if tally.count > 0 {
        eprintln!("{what}: {}", tally.count);
        tally.first.iter().for_each(|fault| eprintln!("  {fault}"));
    }
}
