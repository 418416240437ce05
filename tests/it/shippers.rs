//! A shipper's day: offers, flaky phones, flat tyres and proof at the door.

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::harness::{App, User, north, text};

async fn stops(shipper: &User) -> Vec<String> {
    let me = shipper.ok("{ me { stops { kind order { id } } } }", json!({})).await;
    me["stops"]
        .as_array()
        .unwrap()
        .iter()
        .map(|stop| format!("{} {}", text(&stop["kind"]), text(&stop["order"]["id"])))
        .collect()
}

#[tokio::test]
async fn a_restarted_app_finds_its_offer_and_then_its_remaining_stops() {
    let app = App::start().await;
    let (kitchen, customer, shipper) = (app.kitchen().await, app.customer(), app.shipper().await);
    let mut orders = vec![];
    for _ in 0..3 {
        orders.push(kitchen.confirmed_order(&customer).await);
    }
    let [a, b, c] = [&orders[0], &orders[1], &orders[2]].map(String::as_str);
    app.offer(&shipper, &[a, b, c]).await;
    let mut offers = shipper.subscribe("subscription { offers { orderIds } }", json!({})).await;
    assert_eq!(offers.next().await["orderIds"], json!(orders));
    assert_eq!(
        shipper.ok("{ myOffers { orderIds } }", json!({})).await,
        json!([{ "orderIds": orders }])
    );
    assert_eq!(shipper.read(a, "id").await, Value::Null, "an offer shows no address");

    customer.act("cancelOrder", a).await.unwrap();
    for _ in 0..2 {
        assert_eq!(shipper.accept(a).await.unwrap()["id"], b, "the rest of the bundle is taken");
    }
    shipper.act("pickUpOrder", c).await.unwrap();
    let app = app.restart().await;
    assert_eq!(
        stops(&app.holder_of(&shipper.token)).await,
        [format!("PICKUP {b}"), format!("DROPOFF {b}"), format!("DROPOFF {c}")]
    );
}

#[tokio::test]
async fn a_delayed_answer_cannot_hit_a_newer_offer_and_every_outcome_is_listed() {
    let app = App::start().await;
    let (kitchen, shipper) = (app.kitchen().await, app.shipper().await);
    let order = kitchen.confirmed_order(&app.customer()).await;
    let old = app.offer(&shipper, &[&order]).await;
    app.pass(TimeDelta::seconds(20)).await;
    assert_eq!(shipper.accept(&order).await.unwrap_err()["code"], "CONFLICT");

    let new = app.offer(&shipper, &[&order]).await;
    let decline =
        "mutation($order: ID!, $offer: ID) { declineOffer(orderId: $order, offerId: $offer) }";
    let accept = "mutation($order: ID!, $offer: ID) { acceptOffer(orderId: $order, offerId: $offer) { id } }";
    for answer in [decline, accept] {
        assert_eq!(
            shipper.refused(answer, json!({ "order": order, "offer": old })).await["code"],
            "CONFLICT"
        );
    }
    assert_eq!(shipper.ok(decline, json!({ "order": order, "offer": new })).await, true);

    app.settle().await;
    let history = "query($id: ID) { offerHistory(orderId: $id) { nodes { id outcome } } }";
    let expected =
        json!([{ "id": new, "outcome": "DECLINED" }, { "id": old, "outcome": "EXPIRED" }]);
    assert_eq!(app.dispatcher().ok(history, json!({ "id": order })).await["nodes"], expected);
}

#[tokio::test]
async fn an_order_leaves_its_shipper_in_the_same_append_however_it_leaves() {
    let app = App::start().await;
    let (kitchen, customer, dispatcher) = (app.kitchen().await, app.customer(), app.dispatcher());
    let (ana, ben) = (app.shipper().await, app.shipper().await);
    let order = app.assigned_order(&kitchen, &customer, &ana).await;
    let to_do = async || [stops(&ana).await.len(), stops(&ben).await.len()];

    for _ in 0..2 {
        ana.ok("mutation($id: ID!) { handBackOrder(id: $id) }", json!({ "id": order })).await;
    }
    assert_eq!(to_do().await, [0, 0]);
    dispatcher.give("assignOrder", &order, &ana).await.unwrap();
    dispatcher.give("assignOrder", &order, &ben).await.unwrap();
    assert_eq!(to_do().await, [0, 2]);
    assert_eq!(ana.act("pickUpOrder", &order).await.unwrap_err()["code"], "CONFLICT");
    ben.act("pickUpOrder", &order).await.unwrap();
    dispatcher.give("transferOrder", &order, &ana).await.unwrap();
    assert_eq!(to_do().await, [1, 0]);
    dispatcher.act_with("failOrder", &order, r#"reason: "nobody home""#).await.unwrap();
    assert_eq!(to_do().await, [0, 0]);

    let together =
        "SELECT count(*) FROM events AS released JOIN events AS cause USING (correlation)
                    WHERE released.name = 'OrderReleased' AND cause.stream_kind = 'order'";
    assert_eq!(
        sqlx::query_scalar::<_, i64>(together).fetch_one(app.node.store.pool()).await.unwrap(),
        4
    );
}

#[tokio::test]
async fn a_shipper_sees_the_door_only_while_fetching_or_carrying() {
    let app = App::start().await;
    let (kitchen, customer, ana, ben) =
        (app.kitchen().await, app.customer(), app.shipper().await, app.shipper().await);
    let order = app.assigned_order(&kitchen, &customer, &ana).await;
    let door = "dropoff { address location { lat lng } }";
    let shown = json!({ "dropoff": { "address": "12 Lê Lợi", "location": north(2000.0) } });
    let mut updates = ana
        .subscribe(
            &format!("subscription($id: ID!) {{ orderStatus(orderId: $id) {{ {door} }} }}"),
            json!({ "id": order }),
        )
        .await;
    assert_eq!(updates.next().await, shown);

    app.dispatcher().give("assignOrder", &order, &ben).await.unwrap();
    assert_eq!(updates.outcome().await.unwrap_err().code(), Some("NOT_FOUND"));
    assert_eq!((ana.read(&order, door).await, ben.read(&order, door).await), (Value::Null, shown));
    ben.act("pickUpOrder", &order).await.unwrap();
    ben.act("deliverOrder", &order).await.unwrap();
    assert_eq!(ben.read(&order, door).await, json!({ "dropoff": null }));

    let replay = "subscription($id: ID!) { orderStatus(orderId: $id, afterVersion: 3) { eta dropoff { address } } }";
    let mut past = ben.subscribe(replay, json!({ "id": order })).await;
    assert_eq!(
        past.next().await,
        json!({ "eta": null, "dropoff": null }),
        "a replay shows no more"
    );
}

#[tokio::test]
async fn the_door_takes_the_customers_pin_and_wrong_tries_are_remembered() {
    let app = App::start().await;
    app.admin()
        .ok(
            "mutation { updateSettings(input: { proofRequired: true }) { proofRequired } }",
            json!({}),
        )
        .await;
    let (kitchen, customer, shipper) = (app.kitchen().await, app.customer(), app.shipper().await);
    let at_the_door = async || {
        let order = app.assigned_order(&kitchen, &customer, &shipper).await;
        shipper.act("pickUpOrder", &order).await.unwrap();
        let pin = format!("pin: {}", customer.read(&order, "pin").await["pin"]);
        (order, pin)
    };
    let code = async |order: &str, proof: &str| {
        text(&shipper.act_with("deliverOrder", order, proof).await.unwrap_err()["code"])
    };

    let (order, pin) = at_the_door().await;
    assert_eq!(code(&order, "").await, "PROOF_REQUIRED");
    assert_eq!(shipper.act_with("deliverOrder", &order, &pin).await.unwrap(), "DELIVERED");

    let (order, pin) = at_the_door().await;
    for _ in 0..5 {
        assert_eq!(code(&order, r#"pin: "wrong""#).await, "WRONG_PIN");
    }
    assert_eq!(code(&order, &pin).await, "PIN_LOCKED");
    shipper.act_with("deliverOrder", &order, r#"note: "left with the porter""#).await.unwrap();
    assert_eq!(customer.read(&order, "proof").await["proof"], "NOTE");
}
