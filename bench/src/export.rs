//! How much memory `waybill export` needs, on a short log and on one ten times as long.

use anyhow::ensure;
use serde_json::{Map, Value, json};

use crate::{
    history::{History, Sizes},
    rig::{Run, Servers, is_flat},
};

const EXPORTS: [(&str, &str); 4] =
    [("orders", "parquet"), ("orders", "csv"), ("events", "parquet"), ("events", "ndjson")];

pub async fn run(sizes: Sizes) -> anyhow::Result<Value> {
    let (short, long) = sizes.short_and_long(measure).await?;
    let met = sizes.is_full()
        && (short.1.iter().zip(&long.1))
            .all(|(short, long)| is_flat(short.peak_megabytes, long.peak_megabytes));
    let figures = |(orders, runs): (u32, Vec<Run>)| {
        let named = EXPORTS.iter().zip(runs).map(|((what, format), run)| {
            let seconds = (run.seconds * 10.0).round() / 10.0;
            let figures = json!({ "seconds": seconds, "peak_megabytes": run.peak_megabytes });
            (format!("{what} as {format}"), figures)
        });
        json!({ "orders": orders, "exports": Map::from_iter(named) })
    };
    Ok(json!({ "short": figures(short), "long": figures(long), "met": met }))
}

async fn measure(orders: u32) -> anyhow::Result<(u32, Vec<Run>)> {
    let servers = Servers::without_kafka().await?;
    let events = History::rush(orders).seed(&servers).await?.written.events;
    let mut runs = vec![];
    for (what, format) in EXPORTS {
        let run = servers.run(&["export", what, "--format", format]).await?;
        let rows = if what == "orders" { orders.into() } else { events };
        let lines = rows + i64::from(format == "csv");
        ensure!(format == "parquet" || run.lines == lines, "{what} has {} lines", run.lines);
        eprintln!("Exported {what} as {format} in {:.1} s", run.seconds);
        runs.push(run);
    }
    servers.stop().await?;
    Ok((orders, runs))
}
