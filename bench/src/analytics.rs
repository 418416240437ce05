//! How soon the analytics queries answer for a month of a city's orders.

use std::time::Instant;

use anyhow::ensure;
use chrono::TimeDelta;
use schema::Role;
use serde_json::{Map, Value, json};

use crate::{
    history,
    rig::{Connection, Servers},
};

const TARGET_MILLIS: u128 = 100;
const TRIES: usize = 11;
/// Its days are not UTC's, which is the dearer case.
const CHOOSE_ZONE: &str =
    r#"mutation { changeFleetSettings(input: { timeZone: "Asia/Kolkata" }) { timeZone } }"#;
const MONTH: &str = r#"from: "2026-03-01", to: "2026-03-31""#;
const MEASURES: &str = "{
    placed delivered cancellations { cause count } money { revenue { amount currency } }
    clickToDoor { medianSeconds p90Seconds } offers { acceptanceRate } utilisation deliveryKm
}";
const STATEMENT: &str =
    "{ shipper { id } deliveries deliveryKm money { tips { amount } cashCollected { amount } } }";

#[derive(clap::Args)]
pub struct Args {
    /// Spread over 30 days, 2,000 restaurants and 5,000 shippers
    #[arg(long, default_value_t = 1_000_000, value_parser = clap::value_parser!(u32).range(10..100_000_000))]
    orders: u32,
}

pub async fn run(args: Args) -> anyhow::Result<Value> {
    let servers = Servers::without_kafka().await?;
    servers.run(&["rebuild"]).await?;
    eprintln!("writing {} orders", args.orders);
    history::seed(servers.database_url(), args.orders, TimeDelta::days(30)).await?;
    eprintln!("building the views");
    // All of them, or the node would be catching up while it is measured.
    let rebuild = servers.run(&["rebuild"]).await?;

    let ((node, address), token) = (servers.serve().await?, servers.token(Role::Admin, "admin")?);
    let mut connection = Connection::open(&address).await?;
    let mut ask = async |query: &str| {
        let reply =
            connection.post("/graphql", &token, &json!({ "query": query }).to_string()).await?;
        let reply: Value = serde_json::from_slice(reply)?;
        ensure!(reply["errors"].is_null(), "{query}: {}", reply["errors"]);
        Ok(reply)
    };
    ask(CHOOSE_ZONE).await?;
    let totals = format!("{{ analytics({MONTH}) {{ totals {MEASURES} }} }}");
    let placed = ask(&totals).await?["data"]["analytics"]["totals"]["placed"].take();
    ensure!(placed == args.orders, "{placed} orders were counted");

    let series = |by| {
        format!("{{ analytics({MONTH}, by: {by}) {{ periods {{ start measures {MEASURES} }} }} }}")
    };
    let breakdown =
        |by| format!("{{ breakdown({MONTH}, by: {by}) {{ nodes {{ measures {MEASURES} }} }} }}");
    let queries = [
        ("totals", totals),
        ("by day", series("DAY")),
        ("by hour", series("HOUR")),
        ("100 busiest shippers", breakdown("SHIPPER")),
        (
            "100 shippers' statements",
            format!("{{ statements({MONTH}, of: SHIPPER) {{ nodes {STATEMENT} }} }}"),
        ),
    ];
    let (mut medians, mut met) = (Map::new(), true);
    for (name, query) in queries {
        let mut millis = [0; TRIES];
        for millis in &mut millis {
            let began = Instant::now();
            ask(&query).await?;
            *millis = began.elapsed().as_millis();
        }
        millis.sort();
        met &= millis[TRIES / 2] <= TARGET_MILLIS;
        medians.insert(name.into(), json!(millis[TRIES / 2]));
    }
    node.stop().await?;
    servers.stop().await?;
    Ok(json!({
        "orders": args.orders,
        "seconds_to_build_all_views": rebuild.seconds.round(),
        "median_millis": medians,
        "met": met,
    }))
}
