//! Reading history, from Postgres and from the archive alike.

use std::collections::HashMap;

use chrono::NaiveDate;
use schema::{Id, TenantId, Timestamp, VehicleId};
use telemetry::Recorded;
use uuid::Uuid;

use super::{BEGINNING, END, History, slot_of, unpack};
use crate::{Result, archive::File};

/// A vehicle's history from one time and before another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stretch {
    pub vehicle: VehicleId,
    pub from: Timestamp,
    pub until: Timestamp,
}

impl Stretch {
    fn holds(&self, fix: &Recorded) -> bool {
        (self.from..self.until).contains(&fix.filed_at())
    }
}

impl History {
    /// A vehicle's fixes from one time and before another, by time.
    pub async fn read(
        &self,
        tenant: &TenantId,
        vehicle: VehicleId,
        from: Timestamp,
        until: Timestamp,
    ) -> Result<Vec<Recorded>> {
        Ok(self
            .read_many(tenant, &[Stretch { vehicle, from, until }])
            .await?
            .pop()
            .unwrap_or_default())
    }

    /// The fixes of each stretch, by time.
    pub async fn read_many(
        &self,
        tenant: &TenantId,
        stretches: &[Stretch],
    ) -> Result<Vec<Vec<Recorded>>> {
        let (vehicles, slots, ends): (Vec<Uuid>, Vec<_>, Vec<_>) = stretches
            .iter()
            .map(|it| (it.vehicle.uuid(), slot_of(it.from), it.until.clamp(BEGINNING, END)))
            .collect();
        let select = sqlx::query_as(
            "SELECT n - 1, found.*
             FROM unnest($2::uuid[], $3::timestamptz[], $4::timestamptz[]) WITH ORDINALITY
                 AS wanted (vehicle, first, until, n)
             JOIN tracks ON (tracks.vehicle, tenant) = (wanted.vehicle, $1), LATERAL (
                 SELECT slot, fixes FROM positions
                 WHERE track = tracks.id AND slot >= wanted.first AND slot < wanted.until
                 OFFSET 0
             ) AS found",
        );
        let select = select.bind(tenant.as_str()).bind(&vehicles).bind(&slots).bind(&ends);
        let rows: Vec<(i64, Timestamp, Vec<u8>)> = select.fetch_all(self.store.pool()).await?;
        let mut found = vec![Vec::new(); stretches.len()];
        for (index, slot, bytes) in rows {
            found[index as usize]
                .extend(unpack(slot, &bytes)?.filter(|it| stretches[index as usize].holds(it)));
        }
        found.iter_mut().for_each(|fixes| sort(fixes));

        // This comes second, so that a day that is dropped meanwhile is seen twice rather than never.
        let select = sqlx::query_as(
            "SELECT wanted.vehicle, day, array_agg(n - 1)
             FROM unnest($2::uuid[], $3::timestamptz[], $4::timestamptz[]) WITH ORDINALITY
                 AS wanted (vehicle, first, until, n)
             JOIN archived_days ON (tenant, archived_days.vehicle) = ($1, wanted.vehicle) AND dropped
                 AND day BETWEEN (first AT TIME ZONE 'UTC')::date AND (until AT TIME ZONE 'UTC')::date
             GROUP BY wanted.vehicle, day",
        );
        let select = select.bind(tenant.as_str()).bind(&vehicles).bind(&slots).bind(&ends);
        let files: Vec<(Uuid, NaiveDate, Vec<i64>)> = select.fetch_all(self.store.pool()).await?;
        let mut archived: HashMap<usize, Vec<Recorded>> = HashMap::new();
        for (vehicle, day, wanted_by) in files {
            let fixes = self
                .store
                .archive()?
                .read(&File { tenant: tenant.clone(), vehicle: vehicle.into(), day })
                .await?;
            for index in wanted_by.into_iter().map(|index| index as usize) {
                archived
                    .entry(index)
                    .or_default()
                    .extend(fixes.iter().filter(|it| stretches[index].holds(it)));
            }
        }
        for (index, mut fixes) in archived {
            fixes.append(&mut found[index]);
            merge(&mut fixes);
            found[index] = fixes;
        }
        Ok(found)
    }

    /// Where a vehicle's history goes on from a time: at most ten minutes before its next fix.
    pub async fn next_fix(
        &self,
        tenant: &TenantId,
        vehicle: VehicleId,
        from: Timestamp,
    ) -> Result<Option<Timestamp>> {
        let select = sqlx::query_as(
            "SELECT (SELECT min(slot) FROM positions
                     WHERE track = (SELECT id FROM tracks WHERE (vehicle, tenant) = ($2, $1)) AND slot >= $3),
                    (SELECT min(day) FROM archived_days
                     WHERE (tenant, vehicle) = ($1, $2) AND dropped AND last_fix_at >= $3)",
        );
        let select = select.bind(tenant.as_str()).bind(vehicle.uuid()).bind(slot_of(from));
        let (held, day): (Option<Timestamp>, Option<NaiveDate>) =
            select.fetch_one(self.store.pool()).await?;
        let Some(day) = day.filter(|day| held.is_none_or(|held| *day <= held.date_naive())) else {
            return Ok(held);
        };
        let fixes =
            self.store.archive()?.read(&File { tenant: tenant.clone(), vehicle, day }).await?;
        let archived =
            fixes.iter().map(|fix| slot_of(fix.filed_at())).find(|slot| *slot >= slot_of(from));
        Ok(archived.into_iter().chain(held).min())
    }
}

fn sort(fixes: &mut [Recorded]) {
    fixes.sort_by(|a, b| a.filed_at().cmp(&b.filed_at()).then_with(|| a.fix.order(&b.fix)));
}

/// Sorts fixes from two sources. Of one that is in both, the first verdict stays.
pub(crate) fn merge(fixes: &mut Vec<Recorded>) {
    sort(fixes);
    fixes.dedup_by(|later, first| {
        later.filed_at() == first.filed_at() && later.fix.order(&first.fix).is_eq()
    });
}
