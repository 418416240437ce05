//! What a load balancer asks.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{Router, extract::State, http::StatusCode, routing::get};
use store::Store;
use tokio_util::sync::CancellationToken;

const PATIENCE: Duration = Duration::from_secs(2);

struct Health {
    store: Store,
    stopping: CancellationToken,
    /// Whether every view has been seen in this release's shape.
    has_views: AtomicBool,
}

pub fn routes<S>(store: Store, stopping: CancellationToken) -> Router<S> {
    Router::new()
        .route("/healthz", get(async || "alive\n"))
        .route("/readyz", get(ready))
        .with_state(Arc::new(Health { store, stopping, has_views: AtomicBool::new(false) }))
}

async fn ready(State(health): State<Arc<Health>>) -> (StatusCode, &'static str) {
    match tokio::time::timeout(PATIENCE, health.obstacle()).await {
        Ok(Ok(None)) => (StatusCode::OK, "ready\n"),
        Ok(Ok(Some(obstacle))) => (StatusCode::SERVICE_UNAVAILABLE, obstacle),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "Postgres does not answer\n"),
    }
}

impl Health {
    /// Orders need only Postgres, so a node stays ready while Redis or Kafka is down. A node of a new
    /// release is not ready before its views are, so that the old nodes serve until then.
    async fn obstacle(&self) -> store::Result<Option<&'static str>> {
        if self.stopping.is_cancelled() {
            return Ok(Some("stopping\n"));
        }
        if !self.store.is_writable().await? {
            return Ok(Some("Postgres is read-only\n"));
        }
        if !self.has_views.load(Relaxed) && !projector::outdated(&self.store).await?.is_empty() {
            return Ok(Some("the views are being built\n"));
        }
        self.has_views.store(true, Relaxed);
        Ok(None)
    }
}
