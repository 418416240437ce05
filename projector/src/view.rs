//! What a view is: tables, and a fold that fills them.

use std::sync::Arc;

use domain::{Aggregate, Versioned};
use futures_util::future::BoxFuture;
use schema::{Event, StreamKind, TenantId, Version};
use serde::{Serialize, de::DeserializeOwned};
use sqlx::{AssertSqlSafe, PgConnection, types::Json};
use store::{Loaded, Record, Store};
use uuid::Uuid;

use crate::{Result, apply};

/// A view keeps one row for each stream, in a table that bears its name. That table begins with
/// these columns, which the runner fills:
///
/// ```sql
/// id uuid PRIMARY KEY, tenant text, version integer, position bigint, state json
/// ```
///
/// `version` is that of the last event applied, and `position` that of the stream's first.
pub trait View: 'static {
    const NAME: &'static str;
    /// The statements that create its tables. A change to them has the view rebuilt.
    const TABLES: &'static str;
    /// Raise it to have the view rebuilt when only its fold or state has changed.
    const REVISION: u32;

    type Event: Event;
    type State: Serialize + DeserializeOwned + Send + Sync;
    /// What a batch adds to the view's other tables, if it has any.
    type Extra: Default + Send;

    /// `None` if the stream cannot begin with this event.
    fn fold(
        state: Option<Self::State>,
        event: &Self::Event,
        record: &Record,
        extra: &mut Self::Extra,
    ) -> Option<Self::State>;

    /// The rest of the stream's row: a struct whose fields are named as the columns.
    fn columns(state: &Self::State) -> impl Serialize;

    fn save_extra(
        _db: &mut PgConnection,
        _extra: Self::Extra,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }
}

/// For a view whose rows hold only their state.
#[derive(Serialize)]
pub(crate) struct NoColumns {}

type Apply =
    for<'a> fn(&'a Store, &'a mut PgConnection, &'a [Arc<Record>]) -> BoxFuture<'a, Result<()>>;

/// A view as the runner sees it.
#[derive(Clone)]
pub struct Projection {
    pub name: &'static str,
    pub(crate) kind: StreamKind,
    pub(crate) tables: &'static str,
    /// Differs whenever rows written by one release would be wrong for another.
    pub(crate) shape: Uuid,
    pub(crate) apply: Apply,
}

impl Projection {
    pub fn of<V: View>() -> Projection {
        Projection {
            name: V::NAME,
            kind: V::Event::STREAM,
            tables: V::TABLES,
            shape: Uuid::new_v5(&Uuid::from_u128(V::REVISION.into()), V::TABLES.as_bytes()),
            apply: |store, db, records| Box::pin(apply::apply::<V>(store, db, records)),
        }
    }
}

/// Writes rows whose fields are named as a table's columns, in place of those with the given ids.
pub async fn replace_rows(
    db: &mut PgConnection,
    table: &str,
    ids: &[Uuid],
    rows: String,
) -> Result<()> {
    if !ids.is_empty() {
        let delete = format!("DELETE FROM {table} WHERE id = ANY ($1)");
        sqlx::query(AssertSqlSafe(delete)).bind(ids).execute(&mut *db).await?;
    }
    let insert = format!(
        "INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, $1::json)"
    );
    sqlx::query(AssertSqlSafe(insert)).bind(rows).execute(db).await?;
    Ok(())
}

/// A row of a view whose state is an aggregate.
#[derive(sqlx::FromRow)]
pub(crate) struct Row<A> {
    id: Uuid,
    tenant: String,
    version: i32,
    pub position: i64,
    state: Json<A>,
}

impl<A: Aggregate> Row<A> {
    pub fn loaded(self) -> Loaded<A> {
        Arc::new(Versioned {
            id: self.id.into(),
            version: Version(self.version),
            state: self.state.0,
        })
    }

    pub fn with_tenant(self) -> (TenantId, Loaded<A>) {
        (self.tenant.as_str().into(), self.loaded())
    }
}
