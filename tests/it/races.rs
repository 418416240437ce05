//! Things that happen at the same instant.

use std::collections::HashSet;

use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{App, PLACE_ORDER, PrivateRedis, Sandbox, text, with};

async fn events_named(app: &App, name: &str) -> i64 {
    let count = sqlx::query_scalar("SELECT count(*) FROM events WHERE name = $1").bind(name);
    count.fetch_one(app.node.store.pool()).await.unwrap()
}

async fn fifty_identical_calls_make_one_order(nodes: &[App]) {
    let (kitchen, customer) = (nodes[0].kitchen().await, nodes[0].customer());
    let basket = json!({ "input": kitchen.basket() });
    let callers: Vec<_> = nodes.iter().map(|node| node.holder_of(&customer.token)).collect();
    let replies = join_all(
        callers.iter().cycle().take(50).map(|caller| caller.ok(PLACE_ORDER, basket.clone())),
    )
    .await;
    assert_eq!(replies.iter().map(|order| text(&order["id"])).collect::<HashSet<_>>().len(), 1);
    assert_eq!(events_named(&nodes[0], "OrderPlaced").await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_identical_calls_to_one_node_make_one_order() {
    fifty_identical_calls_make_one_order(&[App::start().await]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_identical_calls_to_two_kafka_nodes_make_one_order() {
    let first = App::with_kafka().await;
    fifty_identical_calls_make_one_order(&[first.second_node().await, first]).await;
}

#[tokio::test]
async fn a_key_gives_its_first_order_after_the_menu_changes_and_only_to_its_customer() {
    let app = App::start().await;
    let (kitchen, customer) = (app.kitchen().await, app.customer());
    let basket = kitchen.basket();
    let first = customer.ok(PLACE_ORDER, json!({ "input": basket })).await;
    assert_ne!(app.customer().ok(PLACE_ORDER, json!({ "input": basket })).await["id"], first["id"]);

    let remove = "mutation($r: ID!, $d: ID!) { removeDish(restaurantId: $r, dishId: $d) { id } }";
    kitchen.staff.ok(remove, json!({ "r": kitchen.id, "d": kitchen.dish })).await;
    let app = app.restart().await;
    let customer = app.holder_of(&customer.token);
    assert_eq!(customer.ok(PLACE_ORDER, json!({ "input": basket })).await, first);
    let other = with(basket, json!({ "note": "no onions" }));
    assert_eq!(
        customer.refused(PLACE_ORDER, json!({ "input": other })).await["code"],
        "IDEMPOTENCY_MISMATCH"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn cancel_against_start_preparing_has_one_winner() {
    let app = App::start().await;
    let (kitchen, customer) = (app.kitchen().await, app.customer());
    for _ in 0..25 {
        let order = kitchen.confirmed_order(&customer).await;
        let (won, lost) = match tokio::join!(
            customer.act("cancelOrder", &order),
            kitchen.staff.act("startPreparing", &order)
        ) {
            (Ok(won), Err(lost)) | (Err(lost), Ok(won)) => (won, lost),
            both => panic!("{both:?}"),
        };
        assert_eq!(
            (&lost["code"], &lost["httpStatus"], &lost["status"]),
            (&json!("CONFLICT"), &json!(409), &json!(won))
        );
        assert_eq!(customer.read(&order, "status").await["status"], won);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn of_two_shippers_who_accept_one_order_while_redis_is_flushed_one_gets_it() {
    let redis = PrivateRedis::start();
    let app = App::on(Sandbox { redis_url: redis.url().into(), ..Sandbox::new().await }, &[]).await;
    let (kitchen, customer) = (app.kitchen().await, app.customer());
    for _ in 0..10 {
        let (order, ana, ben) =
            (kitchen.confirmed_order(&customer).await, app.shipper().await, app.shipper().await);
        app.offer(&ana, &[&order]).await;
        app.offer(&ben, &[&order]).await;
        let (winner, loser, lost) =
            match tokio::join!(ana.accept(&order), async { redis.flush() }, ben.accept(&order)) {
                (Ok(_), (), Err(lost)) => (ana, ben, lost),
                (Err(lost), (), Ok(_)) => (ben, ana, lost),
                both => panic!("{both:?}"),
            };
        assert_eq!((&lost["code"], &lost["status"]), (&json!("CONFLICT"), &json!("CONFIRMED")));
        assert_eq!(customer.read(&order, "shipper { id }").await["shipper"]["id"], winner.id);
        let me = "{ me { offer { id } orders { id } } }";
        assert_eq!(
            winner.ok(me, json!({})).await,
            json!({ "offer": null, "orders": [{ "id": order }] })
        );
        assert_eq!(loser.ok(me, json!({})).await, json!({ "offer": null, "orders": [] }));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hundred_changes_to_one_menu_at_once_all_land() {
    let app = App::start().await;
    let kitchen = app.kitchen().await;
    let add = r#"mutation($id: ID!, $name: String!) {
        addDish(input: { restaurantId: $id, name: $name, price: "1" }) { id }
    }"#;
    join_all(
        (0..100).map(|n| kitchen.staff.ok(add, json!({ "id": kitchen.id, "name": n.to_string() }))),
    )
    .await;
    assert_eq!(events_named(&app, "DishAdded").await, 101);
}

#[tokio::test]
async fn an_expected_version_refuses_a_change_but_not_its_repeat() {
    let app = App::start().await;
    let (kitchen, customer) = (app.kitchen().await, app.customer());
    let order = kitchen.order(&customer).await;
    for _ in 0..2 {
        assert_eq!(
            kitchen.staff.act_with("confirmOrder", &order, "expectedVersion: 1").await.unwrap(),
            "CONFIRMED"
        );
    }
    let stale = customer.act_with("cancelOrder", &order, "expectedVersion: 1").await.unwrap_err();
    assert_eq!((&stale["code"], &stale["status"]), (&json!("CONFLICT"), &json!("CONFIRMED")));
    assert_eq!(customer.read(&order, "version").await["version"], 2);
}
