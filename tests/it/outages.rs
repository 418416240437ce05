//! What goes on while a service, or another node, does not answer.

use std::sync::Arc;

use chrono::TimeDelta;
use futures_util::future::try_join_all;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use store::Clock;
use tokio::net::TcpSocket;
use waybill::node::Role;

use crate::harness::{App, PrivateRedis, Proxy, START, Sandbox, eventually, in_time};

async fn listed(app: &App, order: &str) {
    let has_it = async || {
        let orders = app.admin().ok("{ orders(first: 1) { nodes { id } } }", json!({})).await;
        (orders["nodes"] == json!([{ "id": order }])).then_some(())
    };
    eventually("the order is listed", has_it).await;
}

#[tokio::test]
async fn a_node_starts_and_keeps_its_lists_current_while_kafka_and_redis_are_down() {
    let app = App::with_kafka().await;
    let kitchen = app.kitchen().await;
    crate::relay::outbox_drains(&app).await;
    // Bound but not listening, so connections are refused and no other program can take the port.
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let nowhere = closed.local_addr().unwrap().to_string();
    let redis = format!("redis://{nowhere}");

    let app = app.restart_with(&[("KAFKA_BROKERS", &nowhere), ("REDIS_URL", &redis)]).await;
    listed(&app, &kitchen.order(&app.customer()).await).await;
    assert!(app.node.store.relayed().await.unwrap() < app.node.store.head().await.unwrap());
}

#[tokio::test]
async fn a_node_frozen_in_the_middle_of_a_copy_loses_its_locks() {
    let app = App::start().await;
    let (kitchen, mut frozen) = (app.kitchen().await, app.sandbox.database.connect().await);
    let hold = "BEGIN; SELECT FROM views WHERE name = 'orders' FOR UPDATE";
    sqlx::raw_sql(hold).execute(&mut frozen).await.unwrap();
    let _never_finished = frozen.copy_in_raw("COPY orders FROM STDIN").await.unwrap();
    listed(&app, &kitchen.order(&app.customer()).await).await;
}

#[tokio::test]
async fn a_node_gives_up_on_a_postgres_that_has_fallen_silent_and_goes_on_with_its_successor() {
    let sandbox = Sandbox::new().await;
    let proxy = Proxy::before(sandbox.database.url()).await.unwrap();
    let app = App::on(sandbox, &[("DATABASE_URL", &proxy.url)]).await;
    let kitchen = app.kitchen().await;
    let order = kitchen.order(&app.customer()).await;
    listed(&app, &order).await;

    proxy.fall_silent();
    let list = async || app.admin().attempt("{ orders { nodes { status } } }", json!({})).await;
    let (read, written) = in_time("requests are given up", async {
        tokio::join!(list(), kitchen.staff.act("confirmOrder", &order))
    })
    .await;
    for refusal in [read.err(), written.err()].into_iter().flatten() {
        assert_eq!(refusal["code"], "UNAVAILABLE");
    }
    let confirm = async || kitchen.staff.act("confirmOrder", &order).await.ok();
    eventually("it writes again", confirm).await;
    // Until the watchdog has spoken, a read may get a new connection or a dead one.
    let confirmed = json!({ "nodes": [{ "status": "CONFIRMED" }] });
    eventually("the view goes on", async || list().await.ok().filter(|it| *it == confirmed)).await;
}

#[tokio::test]
async fn background_work_that_holds_all_its_connections_holds_up_no_request() {
    let app = App::start().await;
    let order = app.kitchen().await.order(&app.customer()).await;
    listed(&app, &order).await;
    let (store, threads) = (app.node.store.clone(), store::background::runtime().unwrap());
    let hog = threads.spawn(async move {
        let pool = store.pool();
        try_join_all((0..pool.options().get_max_connections()).map(|_| pool.acquire())).await
    });
    let held = hog.await.unwrap().unwrap();
    listed(&app, &order).await;
    drop(held);
    threads.shutdown_background();
}

#[tokio::test]
async fn only_the_first_call_waits_for_a_redis_that_hangs() {
    let redis = PrivateRedis::start();
    let live = live::Live::connect(redis.url(), "test", false).await.unwrap();
    let timed_out = async || matches!(live.ping().await.unwrap_err(), live::Error::Redis(error) if error.is_timeout());
    redis.signal(Signal::SIGSTOP);
    assert_eq!([timed_out().await, timed_out().await], [true, false]);
    redis.signal(Signal::SIGCONT);
    eventually("it answers again", async || live.ping().await.ok()).await;
}

#[tokio::test]
async fn a_redis_that_was_emptied_makes_no_shipper_silent() {
    let redis = PrivateRedis::start();
    let sandbox = Arc::new(Sandbox { redis_url: redis.url().into(), ..Sandbox::new().await });
    let app = App::with_roles(sandbox, &[], Clock::manual(START.parse().unwrap()), Role::ALL).await;
    let (kitchen, shipper) = (app.kitchen().await, app.shipper().await);
    let order = app.assigned_order(&kitchen, &app.customer(), &shipper).await;
    shipper.act("pickUpOrder", &order).await.unwrap();
    let concerns_after = async |minutes| -> Value {
        app.pass(TimeDelta::minutes(minutes)).await;
        app.dispatcher().read(&order, "concerns").await["concerns"].take()
    };
    concerns_after(2).await;
    shipper.report(300.0).await;
    redis.flush();
    assert_eq!(concerns_after(2).await, json!([]));
    assert_eq!(concerns_after(3).await, json!(["SHIPPER_SILENT"]));
    redis.flush();
    assert_eq!(concerns_after(1).await, json!(["SHIPPER_SILENT"]));
}
