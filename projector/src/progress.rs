//! How far the views have come, and which streams they have had to park.

use std::time::Duration;

use schema::{Position, TenantId};
use sqlx::AssertSqlSafe;
use store::Store;
use uuid::Uuid;

use crate::{Result, View, projections};

const POLL: Duration = Duration::from_millis(2);
const MAX_PARKED_SHOWN: i64 = 500;

#[derive(Debug)]
pub struct Progress {
    pub view: &'static str,
    /// How many of the log's last events the view may not have yet.
    pub lag: i64,
    pub parked: Vec<Parked>,
}

#[derive(Debug, sqlx::FromRow)]
pub struct Parked {
    pub id: Uuid,
    pub fault: String,
}

/// The view holds at least the log up to here.
pub async fn position<V: View>(store: &Store) -> Result<Position> {
    position_of(store, V::NAME).await
}

async fn position_of(store: &Store, view: &str) -> Result<Position> {
    let position = sqlx::query_scalar("SELECT position FROM view_progress WHERE name = $1");
    Ok(Position(position.bind(view).fetch_one(store.pool()).await?))
}

/// Waits until every view holds the log up to a position.
pub async fn caught_up(store: &Store, to: Position) -> Result<()> {
    let names: Vec<_> = projections().iter().map(|view| view.name).collect();
    let any_behind =
        "SELECT EXISTS (SELECT FROM view_progress WHERE name = ANY ($1) AND position < $2)";
    while sqlx::query_scalar(any_behind).bind(&names).bind(to.0).fetch_one(store.pool()).await? {
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}

/// Each view's lag, and the tenant's streams that it has parked.
pub async fn progress(store: &Store, tenant: &TenantId) -> Result<Vec<Progress>> {
    let (head, mut all) = (store.head().await?, vec![]);
    for view in projections() {
        let parked = format!(
            "SELECT id, fault FROM {}_parked WHERE tenant = $1 ORDER BY id LIMIT $2",
            view.name
        );
        let parked =
            sqlx::query_as(AssertSqlSafe(parked)).bind(tenant.as_str()).bind(MAX_PARKED_SHOWN);
        let lag = (head.0 - position_of(store, view.name).await?.0).max(0);
        all.push(Progress { view: view.name, lag, parked: parked.fetch_all(store.pool()).await? });
    }
    Ok(all)
}
