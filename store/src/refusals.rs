//! Counts of the tracker messages that could not be used.

use std::collections::BTreeMap;

use schema::{TenantId, Timestamp};

use crate::{Result, Store};

/// The latest are kept, so that a device that makes up idents cannot fill the disk.
pub const KEPT_PER_TENANT: usize = 1_000;

/// How many messages, by device and reason. The order keeps two writers from deadlock.
pub type Counts = BTreeMap<(String, String), i64>;

#[derive(Debug, sqlx::FromRow)]
pub struct Refusal {
    /// Empty if the messages named none.
    pub device: String,
    pub reason: String,
    pub count: i64,
    pub first_at: Timestamp,
    pub last_at: Timestamp,
}

impl Store {
    pub async fn count_refusals(
        &self,
        tenant: &TenantId,
        counts: &Counts,
        now: Timestamp,
    ) -> Result<()> {
        let (devices, reasons): (Vec<_>, Vec<_>) = counts.keys().cloned().unzip();
        let add = sqlx::query(
            "INSERT INTO refusals
             SELECT $1, *, $5, $5 FROM unnest($2::text[], $3::text[], $4::bigint[])
             ON CONFLICT (tenant, device, reason) DO UPDATE
             SET count = refusals.count + excluded.count, last_at = excluded.last_at",
        );
        let add = add.bind(tenant.as_str()).bind(devices).bind(reasons);
        add.bind(counts.values().collect::<Vec<_>>()).bind(now).execute(self.pool()).await?;

        let forget = sqlx::query(
            "DELETE FROM refusals WHERE ctid IN (
                 SELECT ctid FROM refusals WHERE ctid = ANY (ARRAY(
                     SELECT ctid FROM refusals WHERE tenant = $1 ORDER BY last_at DESC, count DESC OFFSET $2
                 )) FOR UPDATE SKIP LOCKED
             )",
        );
        forget.bind(tenant.as_str()).bind(KEPT_PER_TENANT as i64).execute(self.pool()).await?;
        Ok(())
    }

    pub async fn refusals(&self, tenant: &TenantId) -> Result<Vec<Refusal>> {
        let select = sqlx::query_as(
            "SELECT * FROM refusals WHERE tenant = $1 ORDER BY last_at DESC, device, reason",
        );
        Ok(select.bind(tenant.as_str()).fetch_all(self.pool()).await?)
    }
}
