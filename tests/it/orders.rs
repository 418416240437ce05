//! An order from menu to doorstep, through GraphQL.

use serde_json::json;

use crate::harness::{App, text};

async fn an_order_reaches_the_door_and_the_views(app: App) {
    let (kitchen, customer, shipper) = (app.kitchen().await, app.customer(), app.shipper().await);
    let order = kitchen.order(&customer).await;
    let follow = "subscription($id: ID!) { orderStatus(orderId: $id) { status shipper { name } } }";
    let mut updates = customer.subscribe(follow, json!({ "id": order })).await;
    assert_eq!(updates.next().await, json!({ "status": "PLACED", "shipper": null }));

    kitchen.staff.act("confirmOrder", &order).await.unwrap();
    app.dispatcher().give("assignOrder", &order, &shipper).await.unwrap();
    shipper.act("pickUpOrder", &order).await.unwrap();
    shipper.act("deliverOrder", &order).await.unwrap();

    let mut seen = vec![];
    while let Some(update) = updates.outcome().await.unwrap() {
        seen.push(format!("{} {}", text(&update["status"]), update["shipper"]["name"]));
    }
    let expected = [
        "CONFIRMED null",
        r#"CONFIRMED "Lan""#,
        r#"PREPARING "Lan""#,
        r#"READY_FOR_PICKUP "Lan""#,
        r#"PICKED_UP "Lan""#,
        r#"DELIVERED "Lan""#,
    ];
    assert_eq!(seen, expected);

    app.settle().await;
    let list = "{ orders(status: [DELIVERED]) { nodes { id total { amount currency } payment { status } } } }";
    let listed = json!([{
        "id": order,
        "total": { "amount": "110000", "currency": "VND" },
        "payment": { "status": "PAID" },
    }]);
    assert_eq!(customer.ok(list, json!({})).await["nodes"], listed);
    let shippers =
        app.dispatcher().ok("{ shippers { nodes { name orders { id } } } }", json!({})).await;
    assert_eq!(shippers["nodes"], json!([{ "name": "Lan", "orders": [] }]));
}

#[tokio::test]
async fn an_order_reaches_the_door_on_one_node() {
    an_order_reaches_the_door_and_the_views(App::start().await).await;
}

#[tokio::test]
async fn an_order_reaches_the_door_through_kafka() {
    an_order_reaches_the_door_and_the_views(App::with_kafka().await).await;
}
