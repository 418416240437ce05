//! The one way to load an aggregate: take what is cached, and fold in what the log has since.

use std::{
    any::Any,
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use domain::{Aggregate, IdOf, Versioned, settings::Settings};
use schema::{Event, Id, StreamId, TenantId, Version};
use tokio::sync::Mutex;

use crate::{Error, Record, Result, Store};

const CACHED_AGGREGATES: usize = 200_000;
/// The most that [`Store::load_recent`] can be behind.
pub const RECENT: Duration = Duration::from_millis(250);

pub type Loaded<A> = Arc<Versioned<A>>;

pub struct Cache {
    entries: quick_cache::sync::Cache<(TenantId, StreamId), Entry>,
    refreshing: Mutex<()>,
}

#[derive(Clone)]
struct Entry {
    /// `None` if the stream had no events.
    aggregate: Option<Arc<dyn Any + Send + Sync>>,
    /// A moment at which this was the stream's head.
    checked: Option<Instant>,
}

impl Default for Cache {
    fn default() -> Cache {
        Cache {
            entries: quick_cache::sync::Cache::new(CACHED_AGGREGATES),
            refreshing: Mutex::new(()),
        }
    }
}

impl Cache {
    fn get<A: Aggregate>(
        &self,
        tenant: &TenantId,
        id: IdOf<A>,
    ) -> Option<(Option<Loaded<A>>, Option<Instant>)> {
        let Entry { aggregate, checked } =
            self.entries.get(&(tenant.clone(), A::Event::stream(id)))?;
        Some((aggregate.and_then(|aggregate| aggregate.downcast().ok()), checked))
    }

    fn put<A: Aggregate>(
        &self,
        tenant: &TenantId,
        id: IdOf<A>,
        loaded: Option<Loaded<A>>,
        checked: Option<Instant>,
    ) {
        let aggregate = loaded.map(|loaded| loaded as Arc<dyn Any + Send + Sync>);
        self.entries.insert((tenant.clone(), A::Event::stream(id)), Entry { aggregate, checked });
    }
}

/// The aggregate after one more event of its stream.
pub fn fold_record<A: Aggregate>(before: Option<Loaded<A>>, record: &Record) -> Result<Loaded<A>> {
    let before = before.map(|before| Arc::unwrap_or_clone(before).state);
    let state =
        A::fold(before, &record.decode()?, record.at).ok_or(Error::Headless(record.stream))?;
    Ok(Arc::new(Versioned { id: record.stream.id.into(), version: record.version, state }))
}

impl Store {
    /// The aggregate as of now: never older than any reply that has been given.
    pub async fn load<A: Aggregate>(
        &self,
        tenant: &TenantId,
        id: IdOf<A>,
    ) -> Result<Option<Loaded<A>>> {
        Ok(self.load_many(tenant, &[id]).await?.remove(&id))
    }

    /// Those of the aggregates that exist, as of now, in one query.
    pub async fn load_many<A: Aggregate>(
        &self,
        tenant: &TenantId,
        ids: &[IdOf<A>],
    ) -> Result<HashMap<IdOf<A>, Loaded<A>>> {
        let checked = Some(Instant::now());
        let mut states: HashMap<_, _> =
            ids.iter().map(|&id| (id, self.guess::<A>(tenant, id))).collect();
        let version =
            |state: &Option<Loaded<A>>| state.as_ref().map_or(Version::EMPTY, |s| s.version);
        let known: Vec<_> = states.iter().map(|(id, state)| (id.uuid(), version(state))).collect();
        for record in self.read_streams(tenant, A::Event::STREAM, known).await? {
            let state = states.entry(record.stream.id.into()).or_default();
            *state = Some(fold_record(state.take(), &record)?);
        }
        states.iter().for_each(|(id, state)| self.cache.put(tenant, *id, state.clone(), checked));
        Ok(states.into_iter().filter_map(|(id, state)| Some((id, state?))).collect())
    }

    /// The aggregate as of at most [`RECENT`] ago, for the few that every request needs.
    pub async fn load_recent<A: Aggregate>(
        &self,
        tenant: &TenantId,
        id: IdOf<A>,
    ) -> Result<Option<Loaded<A>>> {
        let recent = || {
            let (loaded, checked) = self.cache.get::<A>(tenant, id)?;
            (checked?.elapsed() < RECENT).then_some(loaded)
        };
        if let Some(loaded) = recent() {
            return Ok(loaded);
        }
        // When it lapses, one request asks Postgres and the others wait for the answer.
        let turn = tokio::time::timeout(RECENT, self.cache.refreshing.lock()).await;
        let loaded = match recent() {
            Some(loaded) => Ok(loaded),
            None => self.load(tenant, id).await,
        };
        drop(turn);
        loaded
    }

    /// A tenant's settings, as of at most [`RECENT`] ago.
    pub async fn settings(&self, tenant: &TenantId) -> Result<Loaded<Settings>> {
        let id = tenant.settings();
        Ok(self.load_recent(tenant, id).await?.unwrap_or_else(|| Arc::new(Settings::untouched(id))))
    }

    /// A tenant's settings as of now.
    pub async fn latest_settings(&self, tenant: &TenantId) -> Result<Loaded<Settings>> {
        let id = tenant.settings();
        Ok(self.load(tenant, id).await?.unwrap_or_else(|| Arc::new(Settings::untouched(id))))
    }

    /// What this node last knew. It is only a guess until an append or a load confirms it.
    pub fn guess<A: Aggregate>(&self, tenant: &TenantId, id: IdOf<A>) -> Option<Loaded<A>> {
        self.cache.get::<A>(tenant, id)?.0
    }

    /// Caches a state that the log is known to have held.
    pub fn remember<A: Aggregate>(&self, tenant: &TenantId, loaded: Loaded<A>) {
        self.cache.put(tenant, loaded.id, Some(loaded), None);
    }
}
