//! Tokens, and the limits on who may call how often.

use std::sync::{Arc, Mutex};

use api::Claims;
use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use axum::{Json, Router, routing::get};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use chrono::{TimeDelta, Utc};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::Method;
use schema::Role;
use serde_json::{Value, json};
use simulator::client::ClientError;
use tokio::net::TcpListener;

use crate::harness::{
    App, JWT_SECRET, PLACE_ORDER, Sandbox, Site, TENANT, User, eventually, sign, text, with,
};

async fn is_let_in(user: &User) -> bool {
    let outcome = user.attempt("{ restaurants { nodes { id } } }", json!({})).await;
    outcome.map_err(|refusal| assert_eq!(refusal["code"], "UNAUTHENTICATED", "{refusal}")).is_ok()
}

fn claims(changes: Value) -> Value {
    with(
        json!({ "sub": "someone", "tenant": TENANT, "role": "admin", "exp": Utc::now().timestamp() + 600 }),
        changes,
    )
}

#[tokio::test]
async fn only_a_whole_unexpired_token_with_the_right_signature_is_let_in() {
    let app = App::start().await;
    let signed = |algorithm, secret: &str, changes| {
        let key = EncodingKey::from_secret(secret.as_bytes()).unwrap();
        jsonwebtoken::encode(&Header::new(algorithm), &claims(changes), &key).unwrap()
    };
    let own = |changes| signed(Algorithm::HS256, JWT_SECRET, changes);
    assert!(is_let_in(&app.holder_of(&own(json!({})))).await);
    assert!(!is_let_in(&app.stranger()).await);
    for (why, token) in [
        ("junk", "junk".into()),
        (
            "unsigned",
            format!(
                "{}.{}.",
                BASE64.encode(r#"{"alg":"none"}"#),
                BASE64.encode(claims(json!({})).to_string())
            ),
        ),
        ("another secret", signed(Algorithm::HS256, &JWT_SECRET.repeat(2), json!({}))),
        ("another algorithm", signed(Algorithm::HS512, JWT_SECRET, json!({}))),
        ("just expired", own(json!({ "exp": Utc::now().timestamp() - 1 }))),
        ("no expiry", own(json!({ "exp": null }))),
        ("no tenant", own(json!({ "tenant": "" }))),
        ("NUL in the subject", own(json!({ "sub": "a\0b" }))),
        ("an unknown role", own(json!({ "role": "root" }))),
        ("the workers' role", own(json!({ "role": "system" }))),
    ] {
        assert!(!is_let_in(&app.holder_of(&token)).await, "{why}");
    }
}

#[tokio::test]
async fn an_issued_token_is_renewed_until_it_is_revoked_on_every_kafka_node_at_once() {
    let here = App::with_kafka().await;
    let (there, kitchen) = (here.second_node().await, here.kitchen().await);
    let issue = r#"mutation($id: ID) {
        issueToken(input: { role: RESTAURANT, subject: "tablet-1", party: $id }) { token grantId }
    }"#;
    assert_eq!(here.admin().refused(issue, json!({})).await["field"], "party");
    let issued = here.admin().ok(issue, json!({ "id": kitchen.id })).await;
    let renewed = there
        .holder_of(&text(&issued["token"]))
        .ok("mutation { renewToken { token } }", json!({}))
        .await;
    let tablet = there.holder_of(&text(&renewed["token"]));
    tablet.act("confirmOrder", &kitchen.order(&here.customer()).await).await.unwrap();

    here.admin()
        .ok(
            "mutation($id: ID!) { revokeToken(grantId: $id) { id } }",
            json!({ "id": issued["grantId"] }),
        )
        .await;
    assert!(!is_let_in(&tablet).await);
    assert!(!is_let_in(&there.holder_of(&text(&issued["token"]))).await);
    assert!(is_let_in(&kitchen.staff).await);
    here.settle().await;
    let grants = here.admin().ok("{ grants { nodes { subject revokedAt } } }", json!({})).await;
    assert_eq!(grants["nodes"], json!([{ "subject": "tablet-1", "revokedAt": here.now() }]));
}

#[tokio::test]
async fn deactivation_shuts_out_requests_and_open_subscriptions_at_once() {
    let app = App::start().await;
    let (kitchen, shipper, admin) = (app.kitchen().await, app.shipper().await, app.admin());
    let order = app.assigned_order(&kitchen, &app.customer(), &shipper).await;
    shipper.ok("mutation { goOnline { id } }", json!({})).await;
    let mut updates = shipper
        .subscribe(
            "subscription($id: ID!) { orderStatus(orderId: $id) { status } }",
            json!({ "id": order }),
        )
        .await;
    updates.next().await;

    let deactivate = "mutation($id: ID!) { deactivate(subject: $id) { deactivated } }";
    assert_eq!(
        admin.ok(deactivate, json!({ "id": shipper.id.to_uppercase() })).await["deactivated"],
        json!([shipper.id])
    );
    assert!(!is_let_in(&shipper).await);
    assert!(!is_let_in(&app.user(Role::Shipper, &shipper.id.replace('-', ""))).await);
    kitchen.staff.act("markReady", &order).await.unwrap();
    assert!(matches!(updates.outcome().await, Err(ClientError::Closed { code: 4403, .. })));
    assert_eq!(admin.read(&order, "shipper { online }").await["shipper"]["online"], false);
    assert_eq!(admin.refused(deactivate, json!({ "id": admin.id })).await["field"], "subject");

    admin
        .ok(
            "mutation($id: ID!) { reactivate(subject: $id) { deactivated } }",
            json!({ "id": shipper.id }),
        )
        .await;
    assert!(is_let_in(&shipper).await);
}

#[tokio::test]
async fn a_subscription_ends_when_its_token_expires() {
    let app = App::start().await;
    let shipper = app.shipper().await;
    let brief = Claims::new(
        TENANT.into(),
        Role::Shipper,
        shipper.id.as_str().into(),
        TimeDelta::seconds(4),
    );
    let mut offers =
        app.holder_of(&sign(&brief)).subscribe("subscription { offers { id } }", json!({})).await;
    let Err(ClientError::Closed { code: 4403, reason }) = offers.outcome().await else {
        panic!("it is not closed")
    };
    assert_eq!(reason, "the token has expired");
}

#[tokio::test]
async fn guests_order_only_where_the_tenant_allows_it_and_only_so_many() {
    let app = App::start().await;
    let (kitchen, stranger) = (app.kitchen().await, app.stranger());
    let start = async || {
        stranger
            .attempt(
                "mutation($t: ID!) { startGuestSession(tenant: $t) { token } }",
                json!({ "t": TENANT }),
            )
            .await
    };
    assert_eq!(start().await.unwrap_err()["code"], "FORBIDDEN");

    app.admin()
        .ok(
            "mutation { updateSettings(input: { guestsAllowed: true }) { guestsAllowed } }",
            json!({}),
        )
        .await;
    let guest = async || app.holder_of(&text(&start().await.unwrap()["token"]));
    let order = kitchen.order(&guest().await).await;
    assert_eq!(guest().await.read(&order, "id").await, Value::Null);
    let mut started = 2;
    while start().await.map_err(|refusal| assert_eq!(refusal["code"], "RATE_LIMITED")).is_ok() {
        started += 1;
        assert!(started < 30);
    }
    assert!(started >= 20);
}

/// The first refusal of a request that is sent again and again.
async fn flood(
    site: &Site,
    user: impl Fn() -> User,
    query: &str,
    variables: impl Fn() -> Value,
) -> reqwest::Response {
    for _ in 0..500 {
        let request = site.http().post(format!("{}/graphql", site.url)).bearer_auth(user().token);
        let response = request
            .json(&json!({ "query": query, "variables": variables() }))
            .send()
            .await
            .unwrap();
        if response.headers().contains_key("retry-after") {
            return response;
        }
    }
    panic!("it was never refused");
}

#[tokio::test]
async fn one_caller_or_one_restaurants_rush_is_limited_and_nobody_else() {
    let limits = [("WAYBILL_REQUESTS_PER_SECOND", "1"), ("WAYBILL_ORDERS_PER_SECOND", "1")];
    let app = App::on(Sandbox::new().await, &limits).await;
    let (busy, quiet, greedy) = (app.kitchen().await, app.kitchen().await, app.customer());
    let refused = flood(&app, || greedy.clone(), "{ __typename }", || json!({})).await;
    assert_eq!(
        (refused.status().as_u16(), refused.headers()["retry-after"].to_str().unwrap()),
        (429, "1")
    );

    let (regular, first) = (app.customer(), json!({ "input": busy.basket() }));
    regular.ok(PLACE_ORDER, first.clone()).await;
    let refused =
        flood(&app, || app.customer(), PLACE_ORDER, || json!({ "input": busy.basket() })).await;
    assert_eq!(
        refused.json::<Value>().await.unwrap()["errors"][0]["extensions"]["code"],
        "RATE_LIMITED"
    );
    regular.ok(PLACE_ORDER, first).await;
    quiet.order(&regular).await;
}

struct ProviderKey(&'static str, Ed25519KeyPair);

impl ProviderKey {
    fn jwk(&self) -> Value {
        json!({ "kty": "OKP", "crv": "Ed25519", "kid": self.0, "x": BASE64.encode(self.1.public_key()) })
    }

    fn token(&self, changes: Value) -> String {
        let claims =
            with(claims(json!({ "iss": "https://id.example", "aud": "waybill" })), changes);
        let header = Header { kid: Some(self.0.into()), ..Header::new(Algorithm::EdDSA) };
        jsonwebtoken::encode(
            &header,
            &claims,
            &EncodingKey::from_ed_der(self.1.to_pkcs8v1().unwrap().as_ref()),
        )
        .unwrap()
    }
}

#[tokio::test]
async fn a_providers_tokens_need_its_issuer_audience_and_a_key_that_it_still_publishes() {
    let [old, new, forged] =
        ["old", "new", "old"].map(|id| ProviderKey(id, Ed25519KeyPair::generate().unwrap()));
    let published = Arc::new(Mutex::new(old.jwk()));
    let (listener, keys) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), published.clone());
    let url = format!("http://{}/keys", listener.local_addr().unwrap());
    let provider = Router::new()
        .route("/keys", get(async move || Json(json!({ "keys": [*keys.lock().unwrap()] }))));
    tokio::spawn(axum::serve(listener, provider).into_future());
    let settings = [
        ("WAYBILL_JWKS_URL", &*url),
        ("WAYBILL_JWT_ISSUER", "https://id.example"),
        ("WAYBILL_JWT_AUDIENCE", "waybill"),
    ];
    let app = App::on(Sandbox::new().await, &settings).await;
    let works =
        async |key: &ProviderKey, changes| is_let_in(&app.holder_of(&key.token(changes))).await;

    assert!(works(&old, json!({})).await);
    assert!(!works(&forged, json!({})).await);
    for wrong in [
        json!({ "iss": "https://other.example" }),
        json!({ "aud": "billing" }),
        json!({ "aud": null }),
    ] {
        assert!(!works(&old, wrong).await);
    }
    *published.lock().unwrap() = new.jwk();
    eventually("the new key is fetched", async || works(&new, json!({})).await.then_some(())).await;
    assert!(!works(&old, json!({})).await);
}

#[tokio::test]
async fn only_listed_origins_may_call_from_a_page() {
    let app = App::on(
        Sandbox::new().await,
        &[("WAYBILL_CORS_ORIGINS", "https://shop.example/, https://app.example")],
    )
    .await;
    for (origin, is_allowed) in [
        ("https://shop.example", true),
        ("https://app.example", true),
        ("https://evil.example", false),
    ] {
        let preflight = app
            .http()
            .request(Method::OPTIONS, format!("{}/api/orders", app.url))
            .header("origin", origin);
        let answer =
            preflight.header("access-control-request-method", "POST").send().await.unwrap();
        assert_eq!(
            answer
                .headers()
                .get("access-control-allow-origin")
                .is_some_and(|allowed| allowed == origin),
            is_allowed
        );
    }
}
