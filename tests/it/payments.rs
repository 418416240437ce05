//! Prepaid orders, with a provider's adapter that signs its callbacks.

use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};
use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::harness::{App, Kitchen, Site, TENANT, User, text, with};

struct Adapter {
    site: Site,
    secret: String,
}

impl Adapter {
    async fn of(site: &Site) -> Adapter {
        Adapter {
            site: site.clone(),
            secret: text(&site.admin().ok("mutation { revealPaymentSecret }", json!({})).await),
        }
    }

    async fn send_at(&self, timestamp: i64, body: &Value) -> u16 {
        let key = BASE64_STANDARD.decode(self.secret.strip_prefix("whsec_").unwrap()).unwrap();
        let signature = hmac::sign(
            &hmac::Key::new(hmac::HMAC_SHA256, &key),
            format!("one.{timestamp}.{body}").as_bytes(),
        );
        let request = self.site.http().post(format!("{}/api/payments/{TENANT}", self.site.url));
        let request = request.header("webhook-id", "one").header("webhook-timestamp", timestamp);
        let request = request.header(
            "webhook-signature",
            format!("v1,old v1,{}", BASE64_STANDARD.encode(signature)),
        );
        request.body(body.to_string()).send().await.unwrap().status().as_u16()
    }

    async fn send(&self, body: &Value) -> u16 {
        self.send_at(Utc::now().timestamp(), body).await
    }
}

fn notice(kind: &str, order: &str) -> Value {
    json!({ "type": kind, "orderId": order, "charge": "ch_1", "amount": "110000", "currency": "VND" })
}

async fn prepaid_order(app: &App, terms: Value) -> (Kitchen, User, String) {
    let (kitchen, customer) =
        (app.kitchen_with(with(terms, json!({ "takesPrepaid": true }))).await, app.customer());
    let order = kitchen.order_with(&customer, json!({ "paymentMethod": "PREPAID" })).await;
    (kitchen, customer, order)
}

#[tokio::test]
async fn a_prepaid_order_is_authorised_made_captured_and_partly_refunded() {
    let app = App::start().await;
    let ((kitchen, customer, order), adapter) =
        (prepaid_order(&app, json!({})).await, Adapter::of(&app).await);
    let mut queue =
        kitchen.staff.subscribe("subscription { orderQueue { orders { id } } }", json!({})).await;
    app.settle().await;
    assert_eq!(queue.next().await["orders"], json!([]));
    assert_eq!(kitchen.staff.read(&order, "id").await, Value::Null);
    assert_eq!(
        kitchen.staff.ok("{ orders { nodes { id } } }", json!({})).await["nodes"],
        json!([])
    );
    assert_eq!(kitchen.staff.act("confirmOrder", &order).await.unwrap_err()["code"], "NOT_FOUND");

    let with_card = with(notice("authorized", &order), json!({ "card": "4242424242424242" }));
    assert_eq!([adapter.send(&with_card).await, adapter.send(&with_card).await], [204, 204]);
    assert_eq!(queue.next().await["orders"], json!([{ "id": order }]));
    kitchen.staff.act("confirmOrder", &order).await.unwrap();
    app.dispatcher().give("assignOrder", &order, &app.shipper().await).await.unwrap();
    app.dispatcher().act("completeOrder", &order).await.unwrap();

    let to_do = async || {
        app.settle().await;
        let query = "{ orders(awaitingProvider: true) { nodes { payment { charges { state } refunds { number } } } } }";
        app.admin().ok(query, json!({})).await["nodes"].take()
    };
    assert_eq!(to_do().await[0]["payment"]["charges"], json!([{ "state": "CAPTURE_REQUESTED" }]));
    assert_eq!(adapter.send(&notice("captured", &order)).await, 204);
    for _ in 0..2 {
        app.dispatcher()
            .act_with("refundOrder", &order, r#"amount: "10000", idempotencyKey: "cold""#)
            .await
            .unwrap();
    }
    assert_eq!(to_do().await[0]["payment"]["refunds"], json!([{ "number": 1 }]));
    assert_eq!(
        adapter.send(&json!({ "type": "refunded", "orderId": order, "refund": 1 })).await,
        204
    );
    assert_eq!(to_do().await, json!([]));

    let payment =
        customer.read(&order, "payment { status paid { amount } refunded { amount } }").await;
    let expected = json!({ "status": "PARTLY_REFUNDED", "paid": { "amount": "110000" }, "refunded": { "amount": "10000" } });
    assert_eq!(payment["payment"], expected);
    let cards = sqlx::query_scalar::<_, i64>(
        "SELECT count(*) FROM events WHERE data::text LIKE '%4242424242%'",
    );
    assert_eq!(cards.fetch_one(app.node.store.pool()).await.unwrap(), 0);
}

#[tokio::test]
async fn a_payment_that_comes_after_closing_time_is_voided() {
    let app = App::start().await;
    let closing_soon =
        json!({ "openingHours": [{ "day": "MONDAY", "opens": "09:00", "closes": "12:05" }] });
    let (_, customer, order) = prepaid_order(&app, closing_soon).await;
    app.pass(TimeDelta::minutes(6)).await;
    assert_eq!(Adapter::of(&app).await.send(&notice("authorized", &order)).await, 204);
    let expected = json!({ "cancelCause": "RESTAURANT_CLOSED", "payment": { "charges": [{ "state": "VOID_REQUESTED" }] } });
    assert_eq!(customer.read(&order, "cancelCause payment { charges { state } }").await, expected);
}

#[tokio::test]
async fn only_a_fresh_callback_with_the_tenants_current_secret_counts() {
    let app = App::start().await;
    let ((_, customer, order), adapter) =
        (prepaid_order(&app, json!({})).await, Adapter::of(&app).await);
    let authorized = notice("authorized", &order);
    assert_eq!(Adapter::of(&app.of_tenant("other")).await.send(&authorized).await, 401);
    assert_eq!(adapter.send_at(Utc::now().timestamp() - 400, &authorized).await, 401);
    assert_eq!(adapter.send(&with(authorized.clone(), json!({ "amount": "-5" }))).await, 400);
    app.admin().ok("mutation { revealPaymentSecret(rotate: true) }", json!({})).await;
    assert_eq!(adapter.send(&authorized).await, 401);
    assert_eq!(customer.read(&order, "version").await["version"], 1);
    assert_eq!(Adapter::of(&app).await.send(&authorized).await, 204);
}
