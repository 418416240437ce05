//! The id that ties a request to its events and to its lines in the logs.

use schema::{CorrelationId, Id};

tokio::task_local! {
    static CURRENT: CorrelationId;
}

pub fn scope<F: Future>(id: CorrelationId, work: F) -> impl Future<Output = F::Output> {
    CURRENT.scope(id, work)
}

/// That of the request in hand. Work that no request asked for gets a new one.
pub fn current() -> CorrelationId {
    CURRENT.try_get().unwrap_or_else(|_| CorrelationId::generate())
}
