//! What a load balancer asks.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use axum::{extract::State, http::StatusCode};

use crate::Api;

const PATIENCE: Duration = Duration::from_secs(2);

pub async fn alive() -> &'static str {
    "alive\n"
}

/// Orders need only Postgres, so a node stays ready while Redis or Kafka is down. A node of a new
/// release is not ready before its views are, so that the old nodes serve until then.
pub async fn ready(State(api): State<Arc<Api>>) -> (StatusCode, &'static str) {
    if api.stopping.is_cancelled() {
        return (StatusCode::SERVICE_UNAVAILABLE, "stopping\n");
    }
    match tokio::time::timeout(PATIENCE, projector::outdated(&api.reads.store)).await {
        Ok(Ok(outdated)) if outdated.is_empty() || api.has_views.load(Relaxed) => {
            api.has_views.store(true, Relaxed);
            (StatusCode::OK, "ready\n")
        }
        Ok(Ok(_)) => (StatusCode::SERVICE_UNAVAILABLE, "the views are being built\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "Postgres does not answer\n"),
    }
}
