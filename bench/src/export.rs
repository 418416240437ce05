//! How much memory `waybill export` needs, on a short log and on one ten times as long.

use chrono::TimeDelta;
use serde_json::{Map, Value, json};

use crate::{
    history,
    rig::{Run, Servers, is_flat},
};

const EXPORTS: [(&str, &str); 4] =
    [("orders", "parquet"), ("orders", "csv"), ("events", "parquet"), ("events", "ndjson")];

#[derive(clap::Args)]
pub struct Args {
    /// In the long log
    #[arg(long, default_value_t = 1_000_000, value_parser = clap::value_parser!(u32).range(10..100_000_000))]
    orders: u32,
}

pub async fn run(args: Args) -> anyhow::Result<Value> {
    let (short, long) = (measure(args.orders / 10).await?, measure(args.orders).await?);
    let met = short
        .iter()
        .zip(&long)
        .all(|(short, long)| is_flat(short.peak_megabytes, long.peak_megabytes));
    let figures = |orders: u32, runs: &[Run]| {
        let named = EXPORTS.iter().zip(runs).map(|((what, format), run)| {
            let figures =
                json!({ "seconds": run.seconds.round(), "peak_megabytes": run.peak_megabytes });
            (format!("{what} as {format}"), figures)
        });
        json!({ "orders": orders, "exports": Map::from_iter(named) })
    };
    Ok(
        json!({ "short": figures(args.orders / 10, &short), "long": figures(args.orders, &long), "met": met }),
    )
}

async fn measure(orders: u32) -> anyhow::Result<Vec<Run>> {
    let servers = Servers::without_kafka().await?;
    servers.run(&["rebuild"]).await?;
    eprintln!("writing {orders} orders");
    history::seed(servers.database_url(), orders, TimeDelta::days(30)).await?;
    let mut runs = vec![];
    for (what, format) in EXPORTS {
        runs.push(servers.run(&["export", what, "--format", format]).await?);
    }
    servers.stop().await?;
    Ok(runs)
}
