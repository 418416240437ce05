//! What a load balancer asks.

use std::{sync::Arc, time::Duration};

use axum::{extract::State, http::StatusCode};

use crate::Api;

const PATIENCE: Duration = Duration::from_secs(2);

pub async fn alive() -> &'static str {
    "alive\n"
}

/// Orders need only Postgres, so a node stays ready while Redis or Kafka is down.
pub async fn ready(State(api): State<Arc<Api>>) -> (StatusCode, &'static str) {
    if api.stopping.is_cancelled() {
        return (StatusCode::SERVICE_UNAVAILABLE, "stopping\n");
    }
    match tokio::time::timeout(PATIENCE, api.reads.store.head()).await {
        Ok(Ok(_)) => (StatusCode::OK, "ready\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "Postgres does not answer\n"),
    }
}
