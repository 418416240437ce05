//! Checks the log, and all that is made from it. Nodes may go on running meanwhile.

mod log;
mod orders;
mod topics;

use anyhow::Context;
use projector::{Difference, Parked};
use schema::Position;
use store::{Store, kafka::Kafka};

/// Is told each fault, in words.
type Report<'a> = &'a mut dyn FnMut(String);

/// Gives the position up to which the log was checked.
pub async fn verify(
    store: &Store,
    kafka: Option<&Kafka>,
    report: Report<'_>,
) -> anyhow::Result<Position> {
    let published = match kafka {
        Some(kafka) => {
            Some(topics::read(store, kafka, report).await.context("cannot read the topics")?)
        }
        None => None,
    };
    let head =
        log::check(store, published.as_ref(), report).await.context("cannot read the log")?;
    views(store, report).await?;
    Ok(head)
}

async fn views(store: &Store, report: Report<'_>) -> anyhow::Result<()> {
    let outdated = projector::outdated(store).await?;
    for view in projector::projections() {
        let name = view.name;
        if outdated.iter().any(|outdated| outdated.name == name) {
            report(format!("view: {name} has not been built by this release"));
            continue;
        }
        let differences = projector::differences(store, &view).await;
        for Difference { table, key } in
            differences.with_context(|| format!("cannot check {name}"))?
        {
            report(format!("view: {name} differs from a fresh fold, in {table} at {key}"));
        }
    }
    for progress in projector::progress(store, None).await? {
        for Parked { id, fault, .. } in progress.parked {
            report(format!("view: {} has parked {id}: {fault}", progress.view));
        }
    }
    Ok(())
}
