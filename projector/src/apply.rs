//! Applies a batch of events to a view. It relies only on order within a stream: what the view has
//! seen is ignored, and what it has missed is fetched from the log.

use std::{collections::HashMap, slice, sync::Arc};

use schema::{Event, Position, TenantId, Version};
use serde::Serialize;
use serde_json::value::RawValue;
use sqlx::{AssertSqlSafe, PgConnection, types::Json};
use store::{Record, Store};
use uuid::Uuid;

use crate::{Error, Result, View, replace_rows};

/// One stream's row as it stands, and the events that come next.
struct Stream {
    id: Uuid,
    tenant: TenantId,
    stored: Option<Stored>,
    records: Vec<Arc<Record>>,
    was_filled: bool,
}

#[derive(sqlx::FromRow)]
struct Stored {
    id: Uuid,
    version: i32,
    position: i64,
    state: Json<Box<RawValue>>,
}

#[derive(Serialize)]
struct NewRow<'a, S, C> {
    id: Uuid,
    tenant: &'a TenantId,
    version: Version,
    position: Position,
    state: &'a S,
    #[serde(flatten)]
    columns: C,
}

impl Stream {
    fn version(&self) -> Version {
        self.stored.as_ref().map_or(Version::EMPTY, |stored| Version(stored.version))
    }

    /// Keeps the events that follow on, and says whether any lie beyond a hole.
    fn keep_next(&mut self) -> bool {
        let (mut last, mut has_hole) = (self.version(), false);
        self.records.retain(|record| {
            has_hole |= record.version > last.next();
            let follows = record.version == last.next();
            last = if follows { record.version } else { last };
            follows
        });
        has_hole
    }
}

pub async fn apply<V: View>(
    store: &Store,
    db: &mut PgConnection,
    records: &[Arc<Record>],
) -> Result<()> {
    let streams = gather::<V>(store, db, records).await?;
    if streams.is_empty() || try_save::<V>(db, &streams).await?.is_ok() {
        return Ok(());
    }
    // Something in the batch cannot be applied. Only the streams at fault are held back.
    for stream in &streams {
        if let Err(fault) = try_save::<V>(db, slice::from_ref(stream)).await? {
            park::<V>(db, stream, &fault).await?;
        }
    }
    Ok(())
}

async fn gather<V: View>(
    store: &Store,
    db: &mut PgConnection,
    records: &[Arc<Record>],
) -> Result<Vec<Stream>> {
    let (mut streams, mut index) = (vec![], HashMap::new());
    for record in records.iter().filter(|record| record.stream.kind == V::Event::STREAM) {
        let id = record.stream.id;
        let n = *index.entry(id).or_insert_with(|| {
            let tenant = record.tenant.clone();
            streams.push(Stream { id, tenant, stored: None, records: vec![], was_filled: false });
            streams.len() - 1
        });
        streams[n].records.push(record.clone());
    }
    if streams.is_empty() {
        return Ok(streams);
    }

    let select =
        format!("SELECT id, version, position, state FROM {} WHERE id = ANY ($1)", V::NAME);
    let ids: Vec<_> = streams.iter().map(|stream| stream.id).collect();
    for stored in sqlx::query_as::<_, Stored>(AssertSqlSafe(select)).bind(ids).fetch_all(db).await?
    {
        let n = index[&stored.id];
        streams[n].stored = Some(stored);
    }
    for stream in &mut streams {
        if stream.keep_next() {
            let missed = store.read_streams(
                &stream.tenant,
                V::Event::STREAM,
                [(stream.id, stream.version())],
            );
            stream.records = missed.await?.into_iter().map(Arc::new).collect();
            stream.was_filled = true;
        }
    }
    streams.retain(|stream| !stream.records.is_empty());
    Ok(streams)
}

/// The inner error is a fault in the events, after which the transaction is as it was before.
async fn try_save<V: View>(db: &mut PgConnection, streams: &[Stream]) -> Result<Result<()>> {
    sqlx::raw_sql("SAVEPOINT batch").execute(&mut *db).await?;
    match save::<V>(db, streams).await {
        Ok(()) => sqlx::raw_sql("RELEASE batch").execute(db).await.map(|_| Ok(())),
        Err(Error::Postgres(error)) if !is_bad_data(&error) => Err(error),
        Err(fault) => {
            sqlx::raw_sql("ROLLBACK TO batch; RELEASE batch").execute(db).await.map(|_| Err(fault))
        }
    }
    .map_err(Error::from)
}

async fn save<V: View>(db: &mut PgConnection, streams: &[Stream]) -> Result<()> {
    let (rows, extra) = fold::<V>(streams)?;
    let replaced: Vec<_> =
        streams.iter().filter(|stream| stream.stored.is_some()).map(|stream| stream.id).collect();
    replace_rows(db, V::NAME, &replaced, rows).await?;
    V::save_extra(db, extra).await?;

    // A parked stream falls behind, so it is always one that had to be filled from the log.
    let filled: Vec<_> =
        streams.iter().filter(|stream| stream.was_filled).map(|stream| stream.id).collect();
    if !filled.is_empty() {
        let unpark = format!("DELETE FROM {}_parked WHERE id = ANY ($1)", V::NAME);
        sqlx::query(AssertSqlSafe(unpark)).bind(filled).execute(db).await?;
    }
    Ok(())
}

/// The streams' new rows as a JSON array, and what goes in the view's other tables.
fn fold<V: View>(streams: &[Stream]) -> Result<(String, V::Extra)> {
    let (mut folded, mut extra) = (Vec::with_capacity(streams.len()), V::Extra::default());
    for stream in streams {
        let stored = stream.stored.as_ref();
        let mut state =
            stored.map(|stored| serde_json::from_str(stored.state.get())).transpose()?;
        let (mut version, mut position) =
            (stream.version(), stored.map(|stored| Position(stored.position)));
        for record in &stream.records {
            state = Some(
                V::fold(state, &record.decode()?, record, &mut extra)
                    .ok_or(Error::Headless(record.stream))?,
            );
            (version, position) = (record.version, position.or(Some(record.position)));
        }
        folded.extend(
            state.zip(position).map(|(state, position)| (stream, version, position, state)),
        );
    }
    let rows = folded.iter().map(|(stream, version, position, state)| NewRow {
        id: stream.id,
        tenant: &stream.tenant,
        version: *version,
        position: *position,
        state,
        columns: V::columns(state),
    });
    Ok((serde_json::to_string(&rows.collect::<Vec<_>>())?, extra))
}

async fn park<V: View>(db: &mut PgConnection, stream: &Stream, fault: &Error) -> Result<()> {
    tracing::error!(view = V::NAME, stream = %stream.id, %fault, "a stream is parked");
    let park = format!(
        "INSERT INTO {}_parked VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET fault = $3",
        V::NAME
    );
    let park = sqlx::query(AssertSqlSafe(park)).bind(stream.id).bind(stream.tenant.as_str());
    park.bind(fault.to_string().replace('\0', "")).execute(db).await?;
    Ok(())
}

fn is_bad_data(error: &sqlx::Error) -> bool {
    // The classes of SQLSTATE for bad values, broken constraints, and rows or keys too large.
    let code = error.as_database_error().and_then(|error| error.code());
    code.is_some_and(|code| ["22", "23", "54"].iter().any(|class| code.starts_with(class)))
}
