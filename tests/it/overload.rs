//! A node with too much in hand refuses the tenant that sent it, serves the rest, and recovers.

use reqwest::{Method, RequestBuilder};
use schema::Role;
use serde_json::{Value, json};
use simulator::client::Socket;
use tokio::{io::AsyncWriteExt, net::TcpStream};

use crate::harness::{App, Site, User, eventually, north};

const PILE: usize = 199;

/// Commands that wait for the log, which the test has locked.
struct Flood<'a> {
    site: &'a Site,
    sockets: Vec<Socket>,
}

impl Flood<'_> {
    /// Returns once the node has taken or refused them all. Says whether it refused any.
    async fn add_pile(&mut self) -> bool {
        let admin = self.site.user(Role::Admin, &format!("admin-{}", self.sockets.len()));
        let mut socket = admin.client.socket().await.unwrap();
        let register = r#"mutation { registerShipper(input: { name: "Lan" }) { id } }"#;
        for id in 0..PILE {
            socket.subscribe(&id.to_string(), register, json!({})).await.unwrap();
        }
        socket.subscribe("last", "{ __typename }", json!({})).await.unwrap();
        let last = loop {
            let update = socket.next::<Value>().await.unwrap();
            if update.id == "last" {
                break update.value;
            }
        };
        self.sockets.push(socket);
        last.map_err(|refusal| assert_eq!(refusal.code(), Some("UNAVAILABLE"))).is_err()
    }

    /// A command gives up on the log in the end, so on a slow machine the pile needs topping up.
    async fn until_refused(&mut self, request: &RequestBuilder) {
        eventually("the request is refused", async || {
            if is_refused(request).await {
                return Some(());
            }
            self.add_pile().await;
            None
        })
        .await
    }
}

async fn is_refused(request: &RequestBuilder) -> bool {
    let response = request.try_clone().unwrap().send().await.unwrap();
    if response.status() != 503 {
        return false;
    }
    assert_eq!(response.headers()["retry-after"], "1");
    assert!(response.text().await.unwrap().contains("too much in hand"));
    true
}

fn request(site: &Site, user: &User, method: Method, path: &str) -> RequestBuilder {
    site.http().request(method, format!("{}{path}", site.url)).bearer_auth(&user.token)
}

fn query(site: &Site, padding: usize) -> RequestBuilder {
    let body = json!({ "query": "{ restaurants { nodes { id } } }" }).to_string();
    request(site, &site.admin(), Method::POST, "/graphql")
        .header("content-type", "application/json")
        .body(body + &" ".repeat(padding))
}

async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn a_flood_is_refused_while_another_tenant_is_served_and_then_all_is_as_before() {
    let app = App::start().await;
    let quiet = app.of_tenant("quiet");
    let (kitchen, quiet_kitchen) = (app.kitchen().await, quiet.kitchen().await);
    let (shipper, customer) = (app.shipper().await, app.customer());
    let order = kitchen.order(&customer).await;
    let report = "mutation($fix: FixInput!) { reportLocation(input: $fix) }";
    let is_located = async || shipper.ok(report, json!({ "fix": north(0.0) })).await == true;
    let mut lock = app.sandbox.database.connect().await;
    sqlx::raw_sql("BEGIN; SELECT FROM log_head FOR UPDATE").execute(&mut lock).await.unwrap();

    let mut flood = Flood { site: &app, sockets: vec![] };
    while is_located().await {
        assert!(!flood.add_pile().await, "requests were refused before locations were shed");
    }
    eventually("a socket is refused", async || flood.add_pile().await.then_some(())).await;
    assert!(flood.sockets.len() * PILE > 1_024);
    for request in [
        query(&app, 0),
        // It would be a 400, had it been parsed.
        query(&app, 0).body("{"),
        request(&app, &customer, Method::GET, &format!("/api/orders/{order}")),
        request(&app, &customer, Method::GET, &format!("/api/orders/{order}/stream")),
        request(&app, &app.admin(), Method::POST, "/api/trace"),
        request(&app, &app.gateway(), Method::POST, "/ingest/owntracks"),
    ] {
        flood.until_refused(&request).await;
    }

    assert_eq!(status(query(&quiet, 0)).await, 200);
    assert_eq!(app.stranger().ok("{ __typename }", json!({})).await, "Query");
    assert_eq!(status(request(&app, &customer, Method::GET, "/healthz")).await, 200);
    assert_eq!(status(request(&app, &customer, Method::GET, "/readyz")).await, 200);

    let (regular, unlock) = (quiet.customer(), sqlx::raw_sql("COMMIT").execute(&mut lock));
    tokio::join!(quiet_kitchen.order(&regular), unlock).1.unwrap();
    // The flood's sockets are still open, and nobody reads their answers.
    let is_served = async || !is_refused(&query(&app, 0)).await && is_located().await;
    eventually("the node recovers", async || is_served().await.then_some(())).await;
    kitchen.order(&customer).await;
}

#[tokio::test]
async fn large_bodies_that_never_end_hold_up_only_their_own_tenants_large_bodies() {
    const LARGE: usize = 1_000_000;
    let app = App::start().await;
    let unfinished = format!(
        "POST /graphql HTTP/1.1\r\nhost: waybill\r\nauthorization: Bearer {}\r\n\
         content-length: {LARGE}\r\n\r\n{}",
        app.customer().token,
        " ".repeat(LARGE - 1)
    );
    let mut stalled = vec![];
    eventually("a large body is refused", async || {
        let mut connection = TcpStream::connect(app.node.address.unwrap()).await.unwrap();
        connection.write_all(unfinished.as_bytes()).await.unwrap();
        stalled.push(connection);
        is_refused(&query(&app, LARGE)).await.then_some(())
    })
    .await;
    assert!(stalled.len() >= 8);
    assert_eq!(status(query(&app, 16_000)).await, 200);
    assert_eq!(status(query(&app.of_tenant("quiet"), LARGE)).await, 200);

    drop(stalled);
    let is_served = async || (status(query(&app, LARGE)).await == 200).then_some(());
    eventually("the node recovers", is_served).await;
}
