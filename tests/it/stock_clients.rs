//! The documentation's examples: other people's clients read what Waybill publishes.

use schema::{Money, Role};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::{
    analytics::corrected_trips,
    harness::{App, in_time, python_example, text},
};

async fn lines_of(command: &mut Command) -> Vec<String> {
    let output = in_time("the program ends", command.output()).await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().map(Into::into).collect()
}

#[tokio::test]
async fn confluent_kafka_reads_every_event_and_each_fits_its_schema() {
    let app = App::with_kafka().await;
    let phone = app.evening().await.shipper.id.parse().unwrap();
    let (trips, reconciled) = corrected_trips(&app, phone);
    app.record(phone, &[trips, vec![reconciled]].concat()).await;
    app.settle().await;

    let lines = lines_of(python_example("read_topics.py").envs(app.sandbox.settings())).await;
    let mut positions: Vec<i64> =
        lines.iter().map(|line| line.split(' ').next().unwrap().parse().unwrap()).collect();
    positions.sort();
    assert_eq!(positions, Vec::from_iter(1..=app.node.store.head().await.unwrap().0));
}

#[tokio::test]
async fn duckdb_reads_the_parquet_export_and_gets_the_totals_of_graphql() {
    let app = App::start().await;
    let evening = app.evening().await;
    for (n, currency) in ["EUR", "KWD", "VND"].into_iter().cycle().take(12).enumerate() {
        let terms =
            json!({ "currency": currency, "taxPercent": format!("{n}.37"), "feePerKm": "7" });
        let kitchen = app.kitchen_with(terms).await;
        let order = app.assigned_order(&kitchen, &app.customer(), &evening.shipper).await;
        app.dispatcher().act("completeOrder", &order).await.unwrap();
        app.dispatcher()
            .act_with("refundOrder", &order, &format!("amount: {}", n + 1))
            .await
            .unwrap();
    }
    app.settle().await;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("orders.parquet");
    lines_of(app.sandbox.waybill(&["export", "orders", "--output"]).arg(&file)).await;

    let query = r#"{ analytics(from: "2026-03-01", to: "2026-03-31") { totals { delivered money {
        currency sales { ...M } tax { ...M } deliveryFees { ...M } tips { ...M } revenue { ...M }
    } } } } fragment M on Money { amount currency }"#;
    let totals = &app.user(Role::Analyst, "ada").ok(query, json!({})).await["totals"];
    let line = |(money, deliveries): (&Value, i32)| {
        let amount =
            |name: &str| serde_json::from_value::<Money>(money[name].clone()).unwrap().amount();
        let amounts = ["sales", "tax", "deliveryFees", "tips", "revenue"]
            .map(|name| format!("{:.4}", amount(name)));
        format!("{} {deliveries} {}", text(&money["currency"]), amounts.join(" "))
    };
    let expected: Vec<_> =
        totals["money"].as_array().unwrap().iter().zip([5, 4, 5]).map(line).collect();
    assert_eq!(lines_of(python_example("revenue.py").arg(&file)).await, expected);
    assert_eq!(totals["delivered"], 14);
}
