//! What the server does for the console. The console itself is tested in a browser, in `console/tests`.

use serde_json::{Value, json};

use crate::harness::{App, User};

#[tokio::test]
async fn a_browser_gets_a_guarded_page_and_a_program_gets_not_found() {
    let app = App::start().await;
    let get =
        |path, accept| app.http().get(format!("{}{path}", app.url)).header("accept", accept).send();
    for (path, accept) in [("/", "*/*"), ("/live/orders/1", "text/html")] {
        let page = get(path, accept).await.unwrap();
        assert_eq!(page.status(), 200, "{path}");
        assert_eq!(page.headers()["referrer-policy"], "no-referrer");
        assert!(page.headers().contains_key("content-security-policy"));
        assert!(page.text().await.unwrap().contains("<title>Waybill</title>"));
    }
    for (path, accept) in [("/grapql", "*/*"), ("/assets/gone.js", "text/html")] {
        assert_eq!(get(path, accept).await.unwrap().status(), 404, "{path}");
    }
}

#[tokio::test]
async fn the_viewer_is_the_tokens_holder_and_now_is_the_business_clock() {
    let app = App::start().await;
    let query = "{ viewer { tenant role subject party renewable } }";
    assert_eq!(
        app.dispatcher().ok(query, json!({})).await,
        json!({
            "tenant": "acme", "role": "DISPATCHER", "subject": "dispatcher-1", "party": "dispatcher-1",
            "renewable": false,
        })
    );
    assert_eq!(app.customer().ok("{ now }", json!({})).await, json!(app.now()));
}

#[tokio::test]
async fn a_file_is_traced_for_dispatchers_within_its_limits() {
    let app = App::start().await;
    let trace = async |user: User, query: &str, file: String| -> Value {
        let request = app.http().post(format!("{}/api/trace?{query}", app.url));
        request.bearer_auth(user.token).body(file).send().await.unwrap().json().await.unwrap()
    };
    let file = |fixes: u32| {
        let row = |n| format!("{},{},4.9\n", 1_780_000_000 + n, 52.0 + f64::from(n) / 1e4);
        format!("time,lat,lng\n{}", (0..fixes).map(row).collect::<String>())
    };

    let traced = trace(app.dispatcher(), "", file(300)).await;
    assert_eq!(traced["trips"].as_array().map(Vec::len), Some(1), "{traced}");
    assert_eq!(traced["positions"].as_array().map(Vec::len), Some(300));

    assert_eq!(trace(app.customer(), "", file(300)).await["code"], "FORBIDDEN");
    assert_eq!(trace(app.dispatcher(), "timeZone=Mars", file(300)).await["field"], "timeZone");
    assert_eq!(trace(app.dispatcher(), "", "no positions here".into()).await["field"], "file");
    let refusal = trace(app.dispatcher(), "", file(100_001)).await;
    assert!(refusal["detail"].to_string().contains("more than 100000 fixes"), "{refusal}");
}
