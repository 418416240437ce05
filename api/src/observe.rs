//! Gives each request its correlation id, and records how it went.

use std::time::Instant;

use axum::{
    extract::Request,
    http::{HeaderName, HeaderValue},
    middleware::Next,
    response::Response,
};
use schema::{CorrelationId, Id};
use uuid::Uuid;

pub const CORRELATION: HeaderName = HeaderName::from_static("x-correlation-id");

pub async fn observe(request: Request, next: Next) -> Response {
    let (began, route) = (Instant::now(), route(request.uri().path()));
    // Only a UUID is taken, since it goes into events and logs, where nothing personal may be.
    let given =
        request.headers().get(CORRELATION).and_then(|id| CorrelationId::parse(id.to_str().ok()?));
    let correlation = given.unwrap_or_else(CorrelationId::generate);
    let mut response = store::correlation::scope(correlation, next.run(request)).await;

    let (status, took) = (response.status().as_u16(), began.elapsed());
    metrics::histogram!("waybill_request_seconds", "route" => route, "status" => class(status))
        .record(took);
    tracing::info!(%correlation, route, status, ms = took.as_secs_f64() * 1e3, "a request was answered");
    let id = HeaderValue::from_str(
        correlation.uuid().as_hyphenated().encode_lower(&mut Uuid::encode_buffer()),
    );
    response.headers_mut().extend(id.map(|id| (CORRELATION, id)));
    response
}

/// Never the URL itself, which may hold a tracker's key.
fn route(path: &str) -> &'static str {
    let routes = ["/graphql", "/api", "/ingest"];
    routes.into_iter().find(|route| path.starts_with(route)).unwrap_or("other")
}

fn class(status: u16) -> &'static str {
    match status {
        ..400 => "ok",
        429 => "429",
        400..500 => "4xx",
        500.. => "5xx",
    }
}

/// Counts as an open subscription while it lives.
pub struct Counted(metrics::Gauge);

impl Counted {
    pub fn new() -> Counted {
        let gauge = metrics::gauge!("waybill_subscriptions");
        gauge.increment(1);
        Counted(gauge)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.decrement(1);
    }
}
