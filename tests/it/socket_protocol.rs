//! `graphql-transport-ws`, message by message.

use futures_util::{SinkExt, StreamExt, future::join_all};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream,
    tungstenite::{
        ClientRequestBuilder, Message,
        protocol::{CloseFrame, frame::coding::CloseCode},
    },
};

use crate::harness::{App, Site, User, in_time};

struct Wire(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Wire {
    async fn open(site: &Site) -> Wire {
        let url = format!("{}/graphql", site.url.replacen("http", "ws", 1));
        let request = ClientRequestBuilder::new(url.parse().unwrap())
            .with_sub_protocol("graphql-transport-ws");
        Wire(tokio_tungstenite::connect_async(request).await.unwrap().0)
    }

    async fn signed_in(site: &Site, user: &User) -> Wire {
        let mut wire = Wire::open(site).await;
        assert_eq!(wire.ask(init(user)).await, json!({ "type": "connection_ack" }));
        wire
    }

    async fn send(&mut self, message: Value) {
        self.0.send(Message::text(message.to_string())).await.unwrap();
    }

    async fn frame(&mut self) -> Message {
        loop {
            match in_time("a frame", self.0.next()).await.unwrap().unwrap() {
                Message::Ping(_) => {}
                frame => return frame,
            }
        }
    }

    async fn next(&mut self) -> Value {
        let frame = self.frame().await;
        serde_json::from_str(frame.to_text().unwrap()).unwrap_or_else(|_| panic!("{frame:?}"))
    }

    async fn ask(&mut self, message: Value) -> Value {
        self.send(message).await;
        self.next().await
    }

    async fn close_code(&mut self) -> u16 {
        loop {
            if let Message::Close(frame) = self.frame().await {
                return frame.unwrap().code.into();
            }
        }
    }
}

fn init(user: &User) -> Value {
    let payload = json!({ "Authorization": format!("Bearer {}", user.token) });
    json!({ "type": "connection_init", "payload": payload })
}

fn subscribe(id: &str, query: &str) -> Value {
    json!({ "type": "subscribe", "id": id, "payload": { "query": query } })
}

fn complete(id: &str) -> Value {
    json!({ "type": "complete", "id": id })
}

#[tokio::test]
async fn a_socket_that_breaks_the_protocol_is_closed_with_its_code() {
    let app = App::start().await;
    let init = init(&app.shipper().await);
    let offers = subscribe("1", "subscription { offers { id } }");
    let cases = [
        (4408, vec![]),
        (4400, vec![json!("junk")]),
        (4400, vec![json!(null)]),
        (4400, vec![json!(["pong"])]),
        (4400, vec![json!({ "type": "ping", "payload": 1 })]),
        (4400, vec![init.clone(), subscribe("", "{ now }")]),
        (4400, vec![init.clone(), subscribe(&"1".repeat(201), "{ now }")]),
        (4400, vec![init.clone(), complete("")]),
        (4401, vec![offers.clone()]),
        (4403, vec![json!({ "type": "connection_init" })]),
        (4403, vec![json!({ "type": "connection_init", "payload": { "authorization": false } })]),
        (4409, vec![init.clone(), offers.clone(), offers]),
        (4429, vec![init.clone(), init]),
    ];
    join_all(cases.map(async |(code, messages)| {
        let mut wire = Wire::open(&app).await;
        for message in &messages {
            wire.send(message.clone()).await;
        }
        assert_eq!(wire.close_code().await, code, "{messages:?}");
    }))
    .await;
}

/// `graphql-ws` takes a close with no answer for a fault, and waits seconds before it reconnects.
#[tokio::test]
async fn a_ping_and_a_close_are_each_answered_in_kind() {
    let app = App::start().await;
    let mut wire = Wire::open(&app).await;
    assert_eq!(wire.ask(json!({ "type": "ping" })).await, json!({ "type": "pong" }));
    wire.ask(init(&app.admin())).await;
    wire.send(json!({ "type": "pong" })).await;
    assert_eq!(
        wire.ask(json!({ "type": "ping", "payload": { "sentAt": 7 } })).await,
        json!({ "type": "pong", "payload": { "sentAt": 7 } })
    );
    wire.0.close(Some(CloseFrame { code: CloseCode::Normal, reason: "".into() })).await.unwrap();
    assert_eq!(wire.close_code().await, 1000);
}

#[tokio::test]
async fn an_id_is_free_again_once_either_side_has_ended_its_operation() {
    let app = App::start().await;
    let mut wire = Wire::signed_in(&app, &app.shipper().await).await;
    wire.send(subscribe("1", "subscription { offers { id } }")).await;
    for id in ["1", "1", "never used"] {
        wire.send(complete(id)).await;
    }
    assert_eq!(wire.ask(subscribe("1", "{ nonsense }")).await["type"], "error");
    // An `error` with no errors in it would make `graphql-ws` give up on the whole socket.
    for (query, data) in [
        ("{ __typename }", json!({ "__typename": "Query" })),
        ("{ __typename @skip(if: true) }", json!({})),
    ] {
        assert_eq!(
            wire.ask(subscribe("1", query)).await,
            json!({ "type": "next", "id": "1", "payload": { "data": data } })
        );
        assert_eq!(wire.next().await, complete("1"));
    }
}

#[tokio::test]
async fn the_end_of_an_operation_does_not_end_the_next_with_its_id() {
    let app = App::start().await;
    let kitchen = app.kitchen().await;
    let order = kitchen.order(&app.customer()).await;
    let status = format!("subscription {{ orderStatus(orderId: {order:?}) {{ status }} }}");
    let mut wire = Wire::signed_in(&app, &app.admin()).await;
    assert_eq!(wire.ask(subscribe("1", &status)).await["type"], "next");
    // In one write, so that the id is taken again before the first has had time to stop.
    wire.0.feed(Message::text(complete("1").to_string())).await.unwrap();
    assert_eq!(wire.ask(subscribe("1", &status)).await["type"], "next");
    kitchen.staff.act("confirmOrder", &order).await.unwrap();
    assert_eq!(wire.next().await["payload"]["data"]["orderStatus"]["status"], "CONFIRMED");
}

#[tokio::test]
async fn a_query_that_fails_is_answered_and_closes_nothing() {
    let app = App::start().await;
    let mislay = sqlx::raw_sql("ALTER TABLE orders RENAME TO mislaid");
    mislay.execute(app.node.store.pool()).await.unwrap();
    let mut wire = Wire::signed_in(&app, &app.admin()).await;
    let answer = wire.ask(subscribe("1", "{ orders { nodes { id } } }")).await;
    assert_eq!(answer["type"], "next");
    assert_eq!(answer["payload"]["errors"][0]["extensions"]["code"], "UNAVAILABLE");
    assert_eq!(wire.next().await, complete("1"));
}

#[tokio::test]
async fn a_subscription_may_be_16_kib_and_any_other_message_1_mib() {
    let app = App::start().await;
    let order = app.kitchen().await.order(&app.customer()).await;
    let status = format!("subscription {{ orderStatus(orderId: {order:?}) {{ status }} }}");
    let padded = |query: &str, bytes| subscribe("1", &(query.to_owned() + &" ".repeat(bytes)));
    for (query, bytes, kind) in
        [(&*status, 16_000, "next"), (&status, 17_000, "error"), ("{ now }", 1_048_000, "next")]
    {
        let mut wire = Wire::signed_in(&app, &app.admin()).await;
        assert_eq!(wire.ask(padded(query, bytes)).await["type"], kind, "{bytes}");
    }
    let mut wire = Wire::signed_in(&app, &app.admin()).await;
    // The node hangs up on seeing the length, perhaps before the rest has been written.
    _ = wire.0.send(Message::text(padded("{ now }", 8 << 20).to_string())).await;
    assert_eq!(wire.close_code().await, 4400);
}
