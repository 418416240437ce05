//! Work that never ends, and is started again whenever it fails.

use std::convert::Infallible;

use store::Store;
use tokio::time;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::RESTART_PAUSE;

/// Dropping it stops the work.
pub struct Background {
    store: Store,
    pub tasks: TaskTracker,
    pub stopping: CancellationToken,
}

impl Background {
    pub fn new(store: Store) -> Background {
        Background { store, tasks: TaskTracker::new(), stopping: CancellationToken::new() }
    }

    pub fn keep<S, F>(&self, name: &'static str, with: S, work: impl Fn(S) -> F + Send + 'static)
    where
        S: Clone + Send + 'static,
        F: Future<Output = store::Result<Infallible>> + Send,
    {
        let store = self.store.clone();
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(async move {
            loop {
                let attempt = work(with.clone());
                let Err(error) = store.unless_lost(attempt).await.flatten();
                metrics::counter!("waybill_failures_total", "work" => name).increment(1);
                tracing::warn!(work = name, %error, "stopped, and starts again");
                time::sleep(RESTART_PAUSE).await;
            }
        }));
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.stopping.cancel();
    }
}
