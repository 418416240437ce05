//! What customers, kitchens and dispatchers watch.

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::harness::{App, Feed, PrivateRedis, Sandbox, User, eventually, north, text};

const LOCATION: &str = "subscription($id: ID!) { shipperLocation(orderId: $id) { lat lng } }";

async fn rides_to(app: &App, shipper: &User, meters: f64) {
    app.pass(TimeDelta::seconds(30)).await;
    shipper.report(meters).await;
}

async fn next_orders(queue: &mut Feed) -> Value {
    queue.next().await["orders"].take()
}

#[tokio::test]
async fn a_customer_sees_the_shipper_only_while_theirs_is_the_next_door() {
    let app = App::start().await;
    let (kitchen, first, second, shipper) =
        (app.kitchen().await, app.customer(), app.customer(), app.shipper().await);
    let (a, b) = (kitchen.confirmed_order(&first).await, kitchen.confirmed_order(&second).await);
    app.offer(&shipper, &[&a, &b]).await;
    shipper.accept(&a).await.unwrap();
    let mut seen_by_first = first.subscribe(LOCATION, json!({ "id": a })).await;
    let mut seen_by_second = second.subscribe(LOCATION, json!({ "id": b })).await;
    let mut seen_by_dispatcher = app.dispatcher().subscribe(LOCATION, json!({ "id": b })).await;

    for meters in [-200.0, 0.0] {
        rides_to(&app, &shipper, meters).await;
        assert_eq!(seen_by_dispatcher.next().await, north(meters));
    }
    assert_eq!(first.read(&a, "shipperLocation { lat }").await["shipperLocation"], Value::Null);
    shipper.act("pickUpOrder", &a).await.unwrap();
    shipper.act("pickUpOrder", &b).await.unwrap();
    assert_eq!(seen_by_first.next().await, north(0.0));
    rides_to(&app, &shipper, 300.0).await;
    assert_eq!(seen_by_first.next().await, north(300.0));
    assert_eq!(second.read(&b, "shipperLocation { lat }").await["shipperLocation"], Value::Null);

    shipper.act("deliverOrder", &a).await.unwrap();
    assert_eq!(seen_by_first.outcome().await.unwrap(), None);
    assert_eq!(seen_by_second.next().await, north(300.0));
}

#[tokio::test]
async fn while_redis_is_down_orders_go_on_and_then_the_map_does() {
    let mut redis = PrivateRedis::start();
    let app = App::on(Sandbox { redis_url: redis.url().into(), ..Sandbox::new().await }, &[]).await;
    let (kitchen, customer, shipper) = (app.kitchen().await, app.customer(), app.shipper().await);
    redis.stop();
    let order = app.assigned_order(&kitchen, &customer, &shipper).await;
    shipper.act("pickUpOrder", &order).await.unwrap();
    let shown = customer.read(&order, "status restaurant { name } shipperLocation { lat }").await;
    assert_eq!(
        shown,
        json!({ "status": "PICKED_UP", "restaurant": { "name": "Phở Hòa" }, "shipperLocation": null })
    );
    let mut map = customer.subscribe(LOCATION, json!({ "id": order })).await;

    redis.restart();
    eventually("a position is known again", async || {
        app.clock.advance(TimeDelta::seconds(4));
        let report = "mutation($fix: FixInput!) { reportLocation(input: $fix) }";
        shipper.ok(report, json!({ "fix": north(50.0) })).await;
        customer.read(&order, "shipperLocation { lat }").await["shipperLocation"]
            .as_object()
            .cloned()
    })
    .await;
    assert_eq!(map.next().await, north(50.0));
}

#[tokio::test]
async fn a_queue_starts_from_the_open_orders_and_shows_a_kitchen_only_its_own() {
    let app = App::start().await;
    let (kitchen, rival, customer) = (app.kitchen().await, app.kitchen().await, app.customer());
    let (open, ended) = (kitchen.order(&customer).await, kitchen.order(&customer).await);
    customer.act("cancelOrder", &ended).await.unwrap();
    let watch = "subscription { orderQueue { isSnapshot orders { id status } } }";
    let (mut own, mut all) = (
        kitchen.staff.subscribe(watch, json!({})).await,
        app.dispatcher().subscribe(watch, json!({})).await,
    );
    let snapshot = json!({ "isSnapshot": true, "orders": [{ "id": open, "status": "PLACED" }] });
    assert_eq!([own.next().await, all.next().await], [snapshot.clone(), snapshot]);

    app.of_tenant("other").kitchen().await.order(&app.of_tenant("other").customer()).await;
    let rivals = rival.order(&customer).await;
    assert_eq!(next_orders(&mut all).await, json!([{ "id": rivals, "status": "PLACED" }]));
    kitchen.staff.act("rejectOrder", &open).await.unwrap();
    let rejected = json!([{ "id": open, "status": "CANCELLED" }]);
    assert_eq!(
        [next_orders(&mut own).await, next_orders(&mut all).await],
        [rejected.clone(), rejected]
    );
}

#[tokio::test]
async fn the_eta_follows_the_kitchen_and_then_the_shipper() {
    let app = App::start().await;
    let (kitchen, customer, shipper) = (app.kitchen().await, app.customer(), app.shipper().await);
    let order = app.assigned_order(&kitchen, &customer, &shipper).await;
    let minutes_left = async || {
        let eta = customer.read(&order, "eta").await["eta"].take();
        eta.as_str()
            .map(|eta| (eta.parse::<schema::Timestamp>().unwrap() - app.now()).num_minutes())
    };
    // The door is seven and a half minutes from the kitchen.
    assert_eq!(minutes_left().await, Some(15 + 7));
    let late = format!("readyAt: {}", json!(app.now() + TimeDelta::minutes(25)));
    kitchen.staff.act_with("reviseReadyTime", &order, &late).await.unwrap();
    assert_eq!(minutes_left().await, Some(25 + 7));
    shipper.act("pickUpOrder", &order).await.unwrap();
    assert_eq!(minutes_left().await, Some(7));
    rides_to(&app, &shipper, 1400.0).await;
    assert_eq!(minutes_left().await, Some(2));
    shipper.act("deliverOrder", &order).await.unwrap();
    assert_eq!(minutes_left().await, None);
}

#[tokio::test]
async fn the_timeline_says_who_did_what_and_when() {
    let app = App::start().await;
    let (kitchen, customer, shipper) = (app.kitchen().await, app.customer(), app.shipper().await);
    let order = app.assigned_order(&kitchen, &customer, &shipper).await;
    kitchen.staff.act("markReady", &order).await.unwrap();
    app.clock.advance(TimeDelta::minutes(2));
    shipper
        .act_with("pickUpOrder", &order, r#"occurredAt: "2026-03-16T12:01:00+07:00""#)
        .await
        .unwrap();
    app.dispatcher().act_with("failOrder", &order, r#"reason: "spilt""#).await.unwrap();

    let fields = "timeline { at event role actor remark }";
    let timeline = app.dispatcher().read(&order, fields).await["timeline"].take();
    let line = |entry: &Value| {
        format!(
            "{} {} {}",
            &text(&entry["at"])[11..16],
            text(&entry["role"]),
            text(&entry["event"])
        )
    };
    let expected = [
        "05:00 CUSTOMER OrderPlaced",
        "05:00 RESTAURANT OrderConfirmed",
        "05:00 DISPATCHER ShipperAssigned",
        "05:00 RESTAURANT PreparationStarted",
        "05:00 RESTAURANT OrderReady",
        "05:01 SHIPPER OrderPickedUp",
        "05:02 DISPATCHER OrderFailed",
    ];
    assert_eq!(timeline.as_array().unwrap().iter().map(line).collect::<Vec<_>>(), expected);
    assert_eq!(
        (&timeline[6]["actor"], &timeline[6]["remark"]),
        (&json!("dispatcher-1"), &json!("spilt"))
    );
    let for_customer = customer.read(&order, fields).await["timeline"][6].take();
    assert_eq!((&for_customer["actor"], &for_customer["remark"]), (&Value::Null, &json!("spilt")));
}

#[tokio::test]
async fn a_tracking_link_shows_one_order_and_nothing_personal() {
    let app = App::start().await;
    let (kitchen, customer) = (app.kitchen().await, app.customer());
    let (order, other) = (kitchen.order(&customer).await, kitchen.order(&customer).await);
    let link = customer
        .ok(
            "mutation($id: ID!) { createTrackingLink(orderId: $id) { token expiresAt } }",
            json!({ "id": order }),
        )
        .await;
    let lifetime =
        text(&link["expiresAt"]).parse::<schema::Timestamp>().unwrap() - chrono::Utc::now();
    assert!((355..=360).contains(&lifetime.num_minutes()), "{lifetime}");

    let follower = app.holder_of(&text(&link["token"]));
    let fields = "status pin note customerId dropoff { address } contact { name } payment { status } timeline { event }";
    let shown = follower.read(&order, fields).await;
    assert_eq!(
        shown.as_object().unwrap().iter().filter(|(_, value)| !value.is_null()).collect::<Vec<_>>(),
        [(&"status".into(), &json!("PLACED"))]
    );
    assert_eq!(follower.read(&other, "id").await, Value::Null);
}
