//! The log through GraphQL, for consumers who have no Kafka.

use rdkafka::Message;
use schema::{Id, Topic, VehicleId, events::track::TrackEvent};
use serde_json::{Value, json};

use crate::harness::{App, User, text};

const PAGE: &str = "query($after: String, $first: Int) {
    events(after: $after, first: $first) { nodes cursor hasMore }
}";
const FOLLOW: &str = "subscription($after: String) { events(after: $after) }";

/// Every event that the user may read, and the cursor after them.
async fn read_all(user: &User, first: usize) -> (Vec<Value>, Value) {
    let (mut events, mut after) = (vec![], Value::Null);
    loop {
        let page = user.ok(PAGE, json!({ "after": after, "first": first })).await;
        events.extend(page["nodes"].as_array().unwrap().clone());
        after = page["cursor"].clone();
        if page["hasMore"] == false {
            return (events, after);
        }
    }
}

fn position(event: &Value) -> i64 {
    text(&event["logposition"]).parse().unwrap()
}

/// Adds events to the app's tenant, each of which names so many ids.
async fn fill(app: &App, events: usize, ids: usize) {
    let superseded = vec![Id::nobody(); ids];
    let event =
        TrackEvent::HistoryReconciled { from: None, until: None, superseded, records: vec![] };
    app.record(VehicleId::generate(), &vec![event; events]).await;
}

#[tokio::test]
async fn the_pages_hold_just_what_the_kafka_topics_do() {
    let app = App::with_kafka().await;
    app.evening().await;
    crate::relay::outbox_drains(&app).await;
    let mut published = vec![];
    for topic in [Topic::OrderEvents, Topic::FleetEvents, Topic::CatalogEvents] {
        let messages = app.sandbox.topics.as_ref().unwrap().messages(topic).await;
        published.extend(
            messages
                .iter()
                .map(|it| serde_json::from_slice::<Value>(it.payload().unwrap()).unwrap()),
        );
    }
    published.sort_by_key(position);
    published.iter_mut().for_each(|event| _ = event.as_object_mut().unwrap().remove("logepoch"));
    let (events, cursor) = read_all(&app.admin(), 7).await;
    assert_eq!(events, published);
    let end = app.admin().ok(PAGE, json!({ "after": cursor })).await;
    assert_eq!(end, json!({ "nodes": [], "cursor": cursor, "hasMore": false }));
}

#[tokio::test]
async fn a_subscription_goes_from_old_events_to_new_with_no_hole_and_nothing_of_other_tenants() {
    let app = App::start().await;
    let small = app.of_tenant("small");
    small.kitchen().await;
    fill(&app, 2_500, 0).await;
    small.kitchen().await;
    fill(&app, 1_500, 0).await;

    let mut of_small = small.admin().subscribe(FOLLOW, json!({ "after": "1" })).await;
    let mut of_large = app.admin().subscribe(FOLLOW, json!({ "after": "0" })).await;
    fill(&app, 10, 0).await;
    small.kitchen().await;
    for expected in [2, 2_503, 2_504, 4_015, 4_016] {
        assert_eq!(position(&of_small.next().await), expected);
    }
    for expected in (3..=2_502).chain(2_505..=4_014) {
        assert_eq!(position(&of_large.next().await), expected);
    }
    assert_eq!(read_all(&small.admin(), 500).await.0.len(), 6);
}

#[tokio::test]
async fn a_page_of_large_events_ends_early_and_says_that_more_follow() {
    let app = App::start().await;
    fill(&app, 8, 20_000).await;
    let page = app.admin().ok(PAGE, json!({})).await;
    assert_eq!(
        json!([page["cursor"], page["hasMore"]]),
        json!([format!("6/{}", text(&page["nodes"][5]["id"])), true])
    );
}

#[tokio::test]
async fn a_cursor_that_is_not_of_this_log_is_refused() {
    let app = App::start().await;
    for after in ["1", "-1", "latest", "0/", "1/0195f3a2-7c1e-7a40-9d55-3f2b6c8e1a07"] {
        assert_eq!(app.admin().refused(PAGE, json!({ "after": after })).await["field"], "after");
    }
}
