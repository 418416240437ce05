//! GraphQL itself: pages, batching, limits and its two transports.

use futures_util::future::join_all;
use serde_json::{Value, json};
use simulator::client::ClientError;

use crate::harness::{App, Proxy, Sandbox, in_time, text};

#[tokio::test]
async fn pages_give_every_order_once_in_either_direction() {
    let app = App::start().await;
    let (kitchen, customer) = (app.kitchen().await, app.customer());
    let mut placed = vec![];
    for _ in 0..7 {
        placed.push(kitchen.order(&customer).await);
        kitchen.order(&app.customer()).await;
    }
    app.settle().await;
    let query = "query($after: String, $oldestFirst: Boolean!) {
        orders(first: 3, after: $after, oldestFirst: $oldestFirst) { nodes { id } pageInfo { hasNextPage endCursor } }
    }";
    for oldest_first in [true, false] {
        let (mut listed, mut page) = (vec![], json!({ "pageInfo": { "hasNextPage": true } }));
        while page["pageInfo"]["hasNextPage"] == true {
            page = customer
                .ok(
                    query,
                    json!({ "after": page["pageInfo"]["endCursor"], "oldestFirst": oldest_first }),
                )
                .await;
            listed.extend(page["nodes"].as_array().unwrap().iter().map(|order| text(&order["id"])));
        }
        assert_eq!(listed, placed);
        placed.reverse();
    }
    for (arguments, field) in
        [("first: 501", "first"), ("first: -1", "first"), (r#"after: "junk""#, "after")]
    {
        assert_eq!(
            customer
                .refused(&format!("{{ orders({arguments}) {{ nodes {{ id }} }} }}"), json!({}))
                .await["field"],
            field
        );
    }
}

#[tokio::test]
async fn a_page_of_orders_with_everything_on_it_takes_no_query_for_each() {
    let sandbox = Sandbox::new().await;
    let proxy = Proxy::before(sandbox.database.url()).await.unwrap();
    let app = App::on(sandbox, &[("DATABASE_URL", &proxy.url)]).await;
    let site = app.of_tenant("counted-tenant");
    let one_of_each = async |_| {
        site.assigned_order(&site.kitchen().await, &site.customer(), &site.shipper().await).await
    };
    join_all((0..60).map(one_of_each)).await;
    app.settle().await;

    proxy.count("counted-tenant");
    let query = "{ orders { nodes {
        eta dropoff { address } timeline { event } restaurant { menu { name } } shipper { name stops { order { id } } }
    } } }";
    assert_eq!(site.dispatcher().ok(query, json!({})).await["nodes"].as_array().unwrap().len(), 60);
    assert!((5..40).contains(&proxy.seen()), "{} queries", proxy.seen());
}

#[tokio::test]
async fn a_request_past_a_limit_is_refused_and_introspection_is_not() {
    let app = App::start().await;
    let admin = app.admin();
    let costly = "{ orders(first: 500) { nodes { shipper { orders { restaurant { menu { id name } } } } } } }";
    assert_eq!(admin.refused(costly, json!({})).await["message"], "Query is too complex.");
    let deep = format!("{{ me {}{{ id }}{} }}", "{ orders { shipper ".repeat(7), " } }".repeat(7));
    assert_eq!(
        admin.refused(&deep, json!({})).await["message"],
        "the request has more than 15 levels of fields"
    );

    let wrapped = "{ kind name ofType ".repeat(9) + "{ kind name }" + &" }".repeat(9);
    let introspection = format!(
        "{{ __schema {{ types {{ name fields {{ name args {{ type {wrapped} }} type {wrapped} }} }} }} }}"
    );
    let schema = app.stranger().ok(&introspection, json!({})).await;
    assert!(schema["types"].as_array().unwrap().iter().any(|kind| kind["name"] == "Order"));

    let huge =
        json!({ "query": "{ __typename }", "variables": { "padding": "x".repeat(1 << 20) } });
    let response =
        app.http().post(format!("{}/graphql", app.url)).json(&huge).send().await.unwrap();
    assert_eq!(response.status(), 413);
    assert_eq!(
        response.json::<Value>().await.unwrap()["errors"][0]["extensions"]["code"],
        "INVALID_INPUT"
    );
}

#[tokio::test]
async fn a_mutation_runs_only_from_a_json_post() {
    let app = App::start().await;
    let (url, token) = (format!("{}/graphql", app.url), app.admin().token);
    let mutation = r#"mutation { registerShipper(input: { name: "Lan" }) { id } }"#;
    let get = async |query: &str| {
        let url = reqwest::Url::parse_with_params(&url, [("query", query)]).unwrap();
        app.http().get(url).bearer_auth(&token).send().await.unwrap().status()
    };
    assert_eq!([get("{ settings { guestsAllowed } }").await, get(mutation).await], [200, 405]);
    let as_text = app.http().post(&url).bearer_auth(&token).header("content-type", "text/plain");
    assert_eq!(
        as_text.body(json!({ "query": mutation }).to_string()).send().await.unwrap().status(),
        415
    );
    assert_eq!(app.node.store.head().await.unwrap().0, 0);
}

#[tokio::test]
async fn a_failure_inside_tells_the_client_nothing_about_it() {
    let app = App::start().await;
    sqlx::raw_sql("ALTER TABLE orders RENAME TO mislaid")
        .execute(app.node.store.pool())
        .await
        .unwrap();
    let expected = json!({
        "code": "UNAVAILABLE", "httpStatus": 503, "retryAfter": 1,
        "message": "Waybill cannot answer right now; it is safe to try again",
    });
    assert_eq!(app.admin().refused("{ orders { nodes { id } } }", json!({})).await, expected);
}

#[tokio::test]
async fn fields_come_in_the_order_asked_for_however_long_each_takes() {
    let app = App::start().await;
    let order = app.kitchen().await.order(&app.customer()).await;
    let query = "query($id: ID!) {
        order(id: $id) { ...slow version skipped: id @skip(if: true) ... { status } }
        __typename
    }
    fragment slow on Order { note timeline { event } }";
    let request = app.http().post(format!("{}/graphql", app.url)).bearer_auth(app.admin().token);
    let request = request.json(&json!({ "query": query, "variables": { "id": order } }));
    assert_eq!(
        request.send().await.unwrap().text().await.unwrap(),
        concat!(
            r#"{"data":{"order":{"note":null,"timeline":[{"event":"OrderPlaced"}],"#,
            r#""version":1,"status":"PLACED"},"__typename":"Query"}}"#
        )
    );
}

#[tokio::test]
async fn a_socket_holds_two_hundred_subscriptions_and_is_told_to_retry_at_shutdown() {
    let app = App::start().await;
    let mut socket = app.shipper().await.client.socket().await.unwrap();
    for n in 0..=200 {
        socket
            .subscribe(&n.to_string(), "subscription { offers { id } }", json!({}))
            .await
            .unwrap();
    }
    let refused = in_time("a refusal", socket.next::<Value>()).await.unwrap();
    assert_eq!(
        (refused.id.as_str(), refused.value.unwrap_err().code()),
        ("200", Some("LIMIT_REACHED"))
    );
    app.node.stop().await.unwrap();
    assert!(matches!(socket.next::<Value>().await, Err(ClientError::Closed { code: 1012, .. })));
}

#[tokio::test]
async fn a_page_size_variable_may_be_left_out() {
    let app = App::start().await;
    let (kitchen, customer) = (app.kitchen().await, app.customer());
    kitchen.order(&customer).await;
    kitchen.order(&customer).await;
    app.settle().await;
    for (declaration, size) in [("$n: Int", 2), ("$n: Int = 1", 1)] {
        let query = format!("query({declaration}) {{ orders(first: $n) {{ nodes {{ id }} }} }}");
        assert_eq!(customer.ok(&query, json!({})).await["nodes"].as_array().unwrap().len(), size);
    }
}

#[tokio::test]
async fn subscriptions_that_nobody_reads_hold_no_database_connection() {
    let app = App::start().await;
    let (kitchen, customer) = (app.kitchen().await, app.customer());
    let order = kitchen.order_with(&customer, json!({ "note": "x".repeat(2000) })).await;
    // Together these are far more than the socket's buffers hold.
    let notes: String = (0..100).map(|n| format!("n{n}: note ")).collect();
    let query = format!("subscription($id: ID!) {{ orderStatus(orderId: $id) {{ {notes} }} }}");
    let mut unread = customer.client.socket().await.unwrap();
    for n in 0..100 {
        unread.subscribe(&n.to_string(), &query, json!({ "id": order })).await.unwrap();
    }
    in_time("the first answer", unread.next::<Value>()).await.unwrap();
    let pool = app.node.store.pool();
    let whole_pool = (0..pool.options().get_max_connections()).map(|_| pool.acquire());
    assert!(join_all(whole_pool).await.iter().all(Result::is_ok));
}
