//! The archive: a file for each vehicle and UTC day, in a folder or an S3-compatible bucket.

mod days;

use std::{io, sync::Arc, time::Duration};

use chrono::NaiveDate;
use object_store::{
    ObjectStore, ObjectStoreExt, RetryConfig, aws::AmazonS3Builder, local::LocalFileSystem,
    path::Path,
};
use schema::{Id, TenantId, VehicleId};
use telemetry::{Recorded, files::archive};
use tokio::task::spawn_blocking;
use uuid::Uuid;

pub use self::days::Day;
use crate::{Error, Lease, Result, Store};

/// Whoever changes a file holds this from before reading what goes into it.
const LOCK: &str = "archive files";
/// A failed round is tried again anyway, and a reader should not wait long.
const KEEP_TRYING: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Archive {
    files: Arc<dyn ObjectStore>,
    root: Path,
}

/// Names one file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct File {
    pub tenant: TenantId,
    pub vehicle: VehicleId,
    pub day: NaiveDate,
}

impl Archive {
    pub fn folder(path: &std::path::Path) -> Result<Archive> {
        std::fs::create_dir_all(path)?;
        let files = LocalFileSystem::new_with_prefix(path)?.with_fsync(true);
        Ok(Archive { files: Arc::new(files), root: Path::default() })
    }

    /// `bucket/prefix`, with settings named as AWS names its environment variables.
    pub fn s3<'a>(
        place: &str,
        settings: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<Archive> {
        let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
        let known =
            settings.filter_map(|(name, value)| Some((name.to_lowercase().parse().ok()?, value)));
        let builder = known
            .fold(AmazonS3Builder::new(), |builder, (key, value)| builder.with_config(key, value));
        let retry = RetryConfig { retry_timeout: KEEP_TRYING, ..RetryConfig::default() };
        Ok(Archive {
            files: Arc::new(builder.with_bucket_name(bucket).with_retry(retry).build()?),
            root: prefix.into(),
        })
    }

    /// Each part is escaped, so no tenant's name can reach into another's folder.
    fn path(&self, File { tenant, vehicle, day }: &File) -> Path {
        let day = day.to_string();
        let folder = [tenant.as_str(), "positions"].into_iter().chain(day.split('-'));
        folder.fold(self.root.clone(), Path::join).join(format!("{vehicle}.ndjson.gz"))
    }

    pub(crate) async fn read(&self, file: &File) -> Result<Vec<Recorded>> {
        let bytes = self.files.get(&self.path(file)).await?.bytes().await?;
        let named = |error| io::Error::other(format!("{}: {error}", self.path(file)));
        Ok(spawn_blocking(move || archive::decode(&bytes)).await?.map_err(named)?)
    }

    /// Replaces the file in one step, and gives its size.
    async fn write(&self, file: &File, fixes: Vec<Recorded>) -> Result<u64> {
        let vehicle = file.vehicle;
        let bytes = spawn_blocking(move || archive::encode(vehicle, &fixes)).await??;
        let size = bytes.len() as u64;
        self.files.put(&self.path(file), bytes.into()).await?;
        Ok(size)
    }

    async fn size(&self, file: &File) -> Result<Option<u64>> {
        unless_missing(
            self.files.head(&self.path(file)).await.map(|found| found.size).map_err(Into::into),
        )
    }
}

fn unless_missing<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Archive(object_store::Error::NotFound { .. })) => Ok(None),
        result => result.map(Some),
    }
}

impl Store {
    pub fn with_archive(self, archive: Option<Archive>) -> Store {
        Store { archive, ..self }
    }

    pub fn has_archive(&self) -> bool {
        self.archive.is_some()
    }

    pub(crate) fn archive(&self) -> Result<&Archive> {
        self.archive.as_ref().ok_or(Error::NoArchive)
    }

    /// Deletes a vehicle's files. Its rows must have left Postgres, or they are archived again.
    pub async fn erase_archived(&self, tenant: &TenantId, vehicle: VehicleId) -> Result<()> {
        self.delete_archived(tenant, Some(vehicle), None).await
    }

    /// Deletes a tenant's files of the days before this one, on the same condition.
    pub async fn expire_archived(&self, tenant: &TenantId, before: NaiveDate) -> Result<()> {
        self.delete_archived(tenant, None, Some(before)).await
    }

    async fn delete_archived(
        &self,
        tenant: &TenantId,
        vehicle: Option<VehicleId>,
        before: Option<NaiveDate>,
    ) -> Result<()> {
        let _lock = Lease::lead(self, LOCK).await?;
        let select = sqlx::query_as(
            "SELECT vehicle, day FROM archived_days
             WHERE tenant = $1 AND ($2::uuid IS NULL OR vehicle = $2) AND day < coalesce($3, 'infinity'::date)",
        );
        let select =
            select.persistent(false).bind(tenant.as_str()).bind(vehicle.map(Id::uuid)).bind(before);
        let files: Vec<(Uuid, NaiveDate)> = select.fetch_all(self.pool()).await?;
        for (vehicle, day) in files {
            let archive = self.archive()?;
            let path = archive.path(&File { tenant: tenant.clone(), vehicle: vehicle.into(), day });
            unless_missing(archive.files.delete(&path).await.map_err(Into::into))?;
            let forget = sqlx::query(
                "DELETE FROM archived_days WHERE (tenant, vehicle, day) = ($1, $2, $3)",
            );
            forget.bind(tenant.as_str()).bind(vehicle).bind(day).execute(self.pool()).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenants_name_stays_one_folder() {
        let archive =
            Archive { files: Arc::new(object_store::memory::InMemory::new()), root: "gps".into() };
        let path = |tenant: &str| {
            let day = "2026-03-04".parse().unwrap();
            archive
                .path(&File { tenant: tenant.into(), vehicle: VehicleId::from_u128(7), day })
                .to_string()
        };
        assert_eq!(
            path("acme"),
            "gps/acme/positions/2026/03/04/00000000-0000-0000-0000-000000000007.ndjson.gz"
        );
        assert!(path("../acme").starts_with("gps/..%2Facme/positions/"));
        assert!(path("..").starts_with("gps/%2E%2E/positions/"));
    }
}
