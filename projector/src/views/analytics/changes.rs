//! What a batch of events adds to a view's tallies. A row is written once a batch, not once an event.

use std::collections::HashMap;

use domain::analytics::{Grain, Tally};
use schema::{TenantId, Timestamp};
use sqlx::{AssertSqlSafe, PgConnection};

use super::Party;
use crate::Result;

#[derive(Default)]
pub struct Changes(HashMap<Key, Tally>);

#[derive(PartialEq, Eq, Hash)]
struct Key {
    tenant: TenantId,
    party: Party,
    grain: Grain,
    start: Timestamp,
}

const KEYS: &str = "$1::uuid[], $2::timestamptz[], $3::smallint[], $4::boolean[], $5::text[]";

impl Changes {
    /// Counts something for the tenant, and for each of the parties to it.
    pub(super) fn count(
        &mut self,
        tenant: &TenantId,
        parties: impl IntoIterator<Item = Party>,
        at: Timestamp,
        what: &Tally,
    ) {
        for party in parties.into_iter().chain([Party::TENANT]) {
            for grain in [Grain::Quarter, Grain::Day] {
                let key = Key { tenant: tenant.clone(), party, grain, start: grain.floor(at) };
                *self.0.entry(key).or_default() += what;
            }
        }
    }

    pub(super) async fn save(self, db: &mut PgConnection, table: &str) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        // The owners of other Kafka partitions add to the same rows, some of which do not exist yet.
        let take_turn = sqlx::query("SELECT pg_advisory_xact_lock($1::regclass::oid::bigint)");
        take_turn.bind(table).execute(&mut *db).await?;

        let (keys, mut tallies): (Vec<Key>, Vec<Tally>) = self.0.into_iter().unzip();
        let with_keys = |sql: String| {
            sqlx::query(AssertSqlSafe(sql))
                .bind(keys.iter().map(|key| key.party.id).collect::<Vec<_>>())
                .bind(keys.iter().map(|key| key.start).collect::<Vec<_>>())
                .bind(keys.iter().map(|key| key.party.kind as i16).collect::<Vec<_>>())
                .bind(keys.iter().map(|key| key.grain == Grain::Day).collect::<Vec<_>>())
                .bind(keys.iter().map(|key| key.tenant.as_str()).collect::<Vec<_>>())
        };
        let select = with_keys(format!(
            "SELECT (SELECT tally FROM {table}
                     WHERE (party, kind, tenant, is_day, start) = (k.party, k.kind, k.tenant, k.is_day, k.start))
             FROM unnest({KEYS}) WITH ORDINALITY AS k (party, start, kind, is_day, tenant, n) ORDER BY n"
        ));
        for (tally, row) in tallies.iter_mut().zip(select.fetch_all(&mut *db).await?) {
            if let Some(stored) = sqlx::Row::try_get::<Option<&[u8]>, _>(&row, 0)? {
                *tally += &postcard::from_bytes(stored)?;
            }
        }
        let upsert = with_keys(format!(
            "INSERT INTO {table} (party, start, kind, is_day, tenant, delivered, tally)
             SELECT * FROM unnest({KEYS}, $6::bigint[], $7::bytea[])
             ON CONFLICT (party, kind, tenant, is_day, start)
             DO UPDATE SET delivered = excluded.delivered, tally = excluded.tally"
        ));
        let delivered: Vec<_> = tallies.iter().map(|tally| tally.delivered).collect();
        let encoded =
            tallies.iter().map(postcard::to_stdvec).collect::<postcard::Result<Vec<_>>>()?;
        upsert.bind(delivered).bind(encoded).execute(&mut *db).await?;
        // What was counted and then taken back leaves no row, just as in a rebuild.
        if tallies.contains(&Tally::default()) {
            let delete = with_keys(format!(
                "DELETE FROM {table}
                 WHERE (party, start, kind, is_day, tenant) IN (SELECT * FROM unnest({KEYS})) AND tally = $6"
            ));
            delete.bind(postcard::to_stdvec(&Tally::default())?).execute(db).await?;
        }
        Ok(())
    }
}
