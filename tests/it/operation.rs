//! What an operator sees: metrics, alert rules, logs and readiness.

use std::fs::{self, File};

use serde_json::{Value, json};
use sqlx::AssertSqlSafe;
use tempfile::NamedTempFile;

use crate::harness::{App, PLACE_ORDER, Process, Sandbox, Site, eventually};

const CORRELATION: &str = "0195f3a2-7c1e-7a40-9d55-3f2b6c8e1a07";

async fn get(site: &Site, url: String) -> (u16, String) {
    let response = site.http().get(url).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| word.starts_with("waybill_"))
}

#[tokio::test]
async fn metrics_are_on_a_listener_of_their_own_and_tell_of_orders_kafka_and_subscribers() {
    let app =
        App::on(Sandbox::with_kafka().await, &[("WAYBILL_METRICS_LISTEN", "127.0.0.1:0")]).await;
    let (kitchen, shipper) = (app.kitchen().await, app.shipper().await);
    app.offer(&shipper, &[&kitchen.confirmed_order(&app.customer()).await]).await;
    let mut queue =
        kitchen.staff.subscribe("subscription { orderQueue { isSnapshot } }", json!({})).await;
    queue.next().await;
    shipper.report(100.0).await;
    app.settle_fixes().await;

    let url = format!("http://{}/metrics", app.node.metrics_address.unwrap());
    let expected = [
        r#"waybill_request_seconds_bucket{route="/graphql",status="ok",le="0.05"}"#,
        "waybill_append_batch_size_bucket",
        "waybill_append_seconds_count",
        "waybill_outbox_depth 0",
        r#"waybill_projection_lag{view="orders"} 0"#,
        r#"waybill_events_total{name="OfferMade"}"#,
        "waybill_subscriptions",
        "waybill_fixes_total{quality=",
        r#"waybill_service_up{service="kafka"} 1"#,
        r#"waybill_service_up{service="redis"} 1"#,
    ];
    eventually("every metric is there", async || {
        let (_, metrics) = get(&app, url.clone()).await;
        let lacking: Vec<_> = expected.iter().filter(|line| !metrics.contains(*line)).collect();
        eprintln!("lacking: {lacking:?}");
        lacking.is_empty().then_some(())
    })
    .await;
    assert!(!get(&app, format!("{}/metrics", app.url)).await.1.contains("waybill_"));
}

#[test]
fn every_alert_has_a_runbook_entry_and_uses_only_documented_metrics() {
    let (rules, manual) =
        (include_str!("../../docs/examples/alerts.yml"), include_str!("../../docs/operations.md"));
    let alerts: Vec<_> =
        rules.lines().filter_map(|line| line.trim().strip_prefix("- alert: ")).collect();
    assert!(!alerts.is_empty());
    for alert in alerts {
        assert!(manual.contains(&format!("| `{alert}` |")), "{alert}");
    }
    for metric in names(rules) {
        let metric = metric.trim_end_matches("_bucket").trim_end_matches("_count");
        assert!(manual.contains(&format!("| `{metric}` |")), "{metric}");
    }
}

#[tokio::test]
async fn one_correlation_id_is_on_a_request_its_events_and_its_log_line() {
    let (sandbox, log) = (Sandbox::new().await, NamedTempFile::new().unwrap());
    let mut serve = sandbox.waybill(&["serve", "--listen", "127.0.0.1:0"]);
    let mut node =
        Process::spawn(serve.env("RUST_LOG", "info").stderr(File::create(log.path()).unwrap()));
    let site = Site::new(&node.listening().await);
    let (kitchen, customer) = (site.kitchen().await, site.customer());
    let order = json!({ "query": PLACE_ORDER, "variables": { "input": kitchen.basket() } });
    let request =
        site.http().post(format!("{}/graphql?key=hunter2", site.url)).bearer_auth(&customer.token);
    let response =
        request.header("x-correlation-id", CORRELATION).json(&order).send().await.unwrap();
    assert_eq!(response.headers()["x-correlation-id"], CORRELATION);
    let events = site.admin().ok("{ events { nodes } }", json!({})).await;
    assert_eq!(events["nodes"][2]["correlationid"], CORRELATION);

    assert!(node.terminate().await.success());
    let log = fs::read_to_string(log.path()).unwrap();
    assert!(
        !log.contains("hunter2") && !log.contains(&customer.token) && !log.contains("Lê Lợi"),
        "{log}"
    );
    let mut lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let line = lines.find(|line| line["correlation"] == CORRELATION).unwrap();
    assert_eq!(json!([line["route"], line["status"]]), json!(["/graphql", 200]));
}

#[tokio::test]
async fn a_node_is_not_ready_while_postgres_cannot_take_an_order() {
    let app = App::start().await;
    let mut db = app.sandbox.database.connect().await;
    let name: String =
        sqlx::query_scalar("SELECT current_database()::text").fetch_one(&mut db).await.unwrap();
    for (read_only, expected) in
        [("on", (503, "Postgres is read-only\n")), ("off", (200, "ready\n"))]
    {
        let change =
            format!("ALTER DATABASE {name} SET default_transaction_read_only = {read_only}");
        let end_sessions = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                            WHERE datname = current_database() AND pid <> pg_backend_pid()";
        for sql in [&change, end_sessions] {
            sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut db).await.unwrap();
        }
        eventually(expected.1, async || {
            let (status, body) = get(&app, format!("{}/readyz", app.url)).await;
            ((status, body.as_str()) == expected).then_some(())
        })
        .await;
    }
}
