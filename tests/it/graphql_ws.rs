//! The public `graphql-ws` client, which knows nothing of Waybill, against two nodes.

use std::{path::Path, time::Duration};

use chrono::Utc;
use serde_json::{Value, json};
use tokio::{process::Command, time::timeout};

use crate::harness::{Process, Sandbox, Site, User, eventually, north, text};

/// Node.js in a folder of `tests/`, with that folder's packages installed.
pub async fn node_in(folder: &str) -> Command {
    let folder = &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder);
    let npm = async |arguments: &[&str]| {
        let output = Command::new("npm").args(arguments).current_dir(folder).output().await;
        output.expect("this test needs Node.js and npm")
    };
    if !npm(&["ls"]).await.status.success() {
        let installed = npm(&["ci", "--no-audit", "--no-fund"]).await;
        assert!(installed.status.success(), "{}", String::from_utf8_lossy(&installed.stderr));
    }
    let mut node = Command::new("node");
    node.current_dir(folder);
    node
}

/// All that the client has printed.
struct Screen {
    client: Process,
    statuses: Vec<String>,
    latitudes: Vec<f64>,
}

impl Screen {
    async fn read_one(&mut self) {
        let line = self.client.line_after("").await;
        let (field, value) = line.split_once(' ').unwrap();
        let value: Value = serde_json::from_str(value).unwrap();
        match field {
            "orderStatus" => self.statuses.push(text(&value["status"])),
            _ => self.latitudes.push(value["lat"].as_f64().unwrap()),
        }
    }

    async fn read_until(&mut self, status: &str) {
        while self.statuses.last().is_none_or(|last| last != status) {
            self.read_one().await;
        }
    }
}

/// Gives the latitude reported.
async fn report(shipper: &User, meters_north: f64) -> f64 {
    let mut fix = north(meters_north);
    fix["time"] = json!(Utc::now());
    let report = "mutation($fix: FixInput!) { reportLocation(input: $fix) }";
    shipper.ok(report, json!({ "fix": fix })).await;
    fix["lat"].as_f64().unwrap()
}

#[tokio::test]
async fn with_kafka_a_client_on_one_node_follows_an_order_handled_by_another() {
    let sandbox = Sandbox::with_kafka().await;
    let (_commanded, commanded_url) = sandbox.serve().await;
    let (_watched, watched_url) = sandbox.serve().await;
    let site = Site::new(&commanded_url);
    let (kitchen, customer, shipper) =
        (site.kitchen().await, site.customer(), site.shipper().await);
    let order = kitchen.order(&customer).await;

    let url = format!("{}/graphql", watched_url.replace("http", "ws"));
    let mut node = node_in("graphql-ws").await;
    node.args(["follow.js", &url, &order]).env("TOKEN", &customer.token);
    let client = Process::spawn(&mut node);
    let mut screen = Screen { client, statuses: vec![], latitudes: vec![] };
    screen.read_until("PLACED").await;

    kitchen.staff.act("confirmOrder", &order).await.unwrap();
    site.dispatcher().give("assignOrder", &order, &shipper).await.unwrap();
    let before_pickup = report(&shipper, 0.0).await;
    kitchen.staff.act("startPreparing", &order).await.unwrap();
    kitchen.staff.act("markReady", &order).await.unwrap();
    screen.read_until("READY_FOR_PICKUP").await;
    assert_eq!(screen.latitudes, [0.0; 0], "the shipper is shown before pickup");

    shipper.act("pickUpOrder", &order).await.unwrap();
    // Locations are best effort, so the shipper rides on until the client has seen three.
    let mut meters = 0.0;
    eventually("the shipper is seen moving", async || {
        meters += 0.5;
        report(&shipper, meters).await;
        _ = timeout(Duration::from_millis(250), screen.read_one()).await;
        (screen.latitudes.iter().filter(|lat| **lat > before_pickup).count() >= 3).then_some(())
    })
    .await;
    shipper.act("deliverOrder", &order).await.unwrap();
    screen.read_until("DELIVERED").await;

    // The second `CONFIRMED` is the order getting its shipper.
    let expected = [
        "PLACED",
        "CONFIRMED",
        "CONFIRMED",
        "PREPARING",
        "READY_FOR_PICKUP",
        "PICKED_UP",
        "DELIVERED",
    ];
    assert_eq!(screen.statuses, expected);
    assert!(screen.latitudes.is_sorted(), "the shipper went back: {:?}", screen.latitudes);
    assert!(screen.client.exit().await.success(), "both subscriptions end with the order");
}
