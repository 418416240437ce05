//! How fast `waybill rebuild orders` runs, and in how much memory, on a short log and a long one.

use anyhow::ensure;
use chrono::TimeDelta;
use serde::Serialize;
use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};

use crate::{
    history,
    rig::{CpuTimes, Servers, is_flat},
};

const TARGET_EVENTS_PER_SECOND: f64 = 150_000.0;
/// A million orders a day, so that some 24,000 are open at any moment.
const BETWEEN_ORDERS: TimeDelta = TimeDelta::microseconds(86_400);

#[derive(clap::Args)]
pub struct Args {
    /// In the long log. The short one has a tenth as many
    #[arg(long, default_value_t = 1_000_000, value_parser = clap::value_parser!(u32).range(10..100_000_000))]
    orders: u32,
}

#[derive(Serialize)]
struct Figures {
    orders: u32,
    events_in_log: u64,
    order_events: u64,
    /// From the command's start to its end: with the indexes and the swap.
    seconds: f64,
    /// The shippers' events, which it must pass over, are not counted.
    order_events_per_second: f64,
    peak_megabytes: Option<f64>,
    cpu_micros_per_order: Value,
}

pub async fn run(args: Args) -> anyhow::Result<Value> {
    let (short, long) = (measure(args.orders / 10).await?, measure(args.orders).await?);
    let is_flat = is_flat(short.peak_megabytes, long.peak_megabytes);
    let met = is_flat && long.order_events_per_second >= TARGET_EVENTS_PER_SECOND;
    Ok(json!({ "short": short, "long": long, "met": met }))
}

async fn measure(orders: u32) -> anyhow::Result<Figures> {
    let servers = Servers::without_kafka().await?;
    servers.run(&["rebuild"]).await?;
    eprintln!("writing {orders} orders");
    let span = BETWEEN_ORDERS * orders as i32;
    let seeded = history::seed(servers.database_url(), orders, span).await?;

    let before = CpuTimes::now();
    let run = servers.run(&["rebuild", "orders"]).await?;
    let cpu_micros_per_order = json!(CpuTimes::now().micros_each(&before, orders.into()));

    let mut db = PgConnection::connect(servers.database_url()).await?;
    let held = sqlx::query_as("SELECT count(*), sum(version) FROM orders WHERE NOT is_open");
    let held: (i64, i64) = held.fetch_one(&mut db).await?;
    ensure!(held == (orders.into(), seeded.order_events as i64), "the view is wrong: {held:?}");
    db.close().await?;
    servers.stop().await?;
    Ok(Figures {
        orders,
        events_in_log: seeded.events,
        order_events: seeded.order_events,
        seconds: (run.seconds * 100.0).round() / 100.0,
        order_events_per_second: (seeded.order_events as f64 / run.seconds).round(),
        peak_megabytes: run.peak_megabytes,
        cpu_micros_per_order,
    })
}
