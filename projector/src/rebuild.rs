//! Fills a new copy of a view from the log while the old one serves, then swaps them.
//!
//! The new copy holds the whole log at the swap, so the feed overlaps it and misses nothing.

use schema::Position;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use store::Store;

use crate::{Error, Projection, Result, projections};

const PAGE: usize = 20_000;
const LOCK_NOT_AVAILABLE: &str = "55P03";

/// Builds each view that is missing, or that another release built differently.
pub async fn ensure_views(store: &Store) -> Result<()> {
    let mut db = store.own_connection().await?;
    for view in projections() {
        take_turn(&mut db, &view).await?;
        let is_current =
            sqlx::query_scalar("SELECT EXISTS (SELECT FROM views WHERE (name, shape) = ($1, $2))");
        if !is_current.bind(view.name).bind(view.shape).fetch_one(&mut db).await? {
            build(store, &mut db, &view, &|_| {}).await?;
        }
    }
    Ok(db.close().await?)
}

/// Replays the whole log into a view, reporting each position that it reaches.
pub async fn rebuild(
    store: &Store,
    view: &Projection,
    report: &(dyn Fn(Position) + Sync),
) -> Result<()> {
    let mut db = store.own_connection().await?;
    take_turn(&mut db, view).await?;
    build(store, &mut db, view, report).await?;
    Ok(db.close().await?)
}

/// Waits for any other rebuild of the view. The lock goes with the connection.
async fn take_turn(db: &mut PgConnection, view: &Projection) -> Result<()> {
    let lock = sqlx::query("SELECT pg_advisory_lock(hashtextextended('rebuild ' || $1, 0))");
    lock.bind(view.name).execute(db).await?;
    Ok(())
}

async fn build(
    store: &Store,
    db: &mut PgConnection,
    view: &Projection,
    report: &(dyn Fn(Position) + Sync),
) -> Result<()> {
    let Projection { name, tables, .. } = view;
    let home: String =
        sqlx::query_scalar("SELECT quote_ident(current_schema())").fetch_one(&mut *db).await?;
    // The copy has the same table names in a schema of its own, which this session looks in first.
    let create = format!(
        "DROP SCHEMA IF EXISTS rebuild_{name} CASCADE;
         CREATE SCHEMA rebuild_{name};
         SET search_path = rebuild_{name}, {home};
         CREATE TABLE {name}_parked (id uuid PRIMARY KEY, tenant text NOT NULL, fault text NOT NULL);
         {tables}"
    );
    sqlx::raw_sql(AssertSqlSafe(create)).execute(&mut *db).await?;

    let mut position = Position::START;
    loop {
        let head = store.head().await?;
        let is_close = head.0 - position.0 < PAGE as i64;
        while position < head {
            let mut transaction = db.begin().await?;
            position = fill(store, &mut transaction, view, position).await?;
            transaction.commit().await?;
            report(position);
        }
        if is_close && try_swap(store, db, view, &home, position).await? {
            break;
        }
    }
    sqlx::raw_sql("RESET search_path").execute(db).await?;
    Ok(())
}

async fn fill(
    store: &Store,
    transaction: &mut PgConnection,
    view: &Projection,
    after: Position,
) -> Result<Position> {
    let records = store.read_after(after, PAGE).await?;
    (view.apply)(store, transaction, &records).await?;
    Ok(records.last().map_or(after, |last| last.position))
}

/// Gives way if a reader holds the old tables, so that no query waits long or deadlocks.
async fn try_swap(
    store: &Store,
    db: &mut PgConnection,
    view: &Projection,
    home: &str,
    from: Position,
) -> Result<bool> {
    let mut transaction = db.begin().await?;
    match swap(store, &mut transaction, view, home, from).await {
        Err(Error::Postgres(sqlx::Error::Database(error)))
            if error.code().as_deref() == Some(LOCK_NOT_AVAILABLE) =>
        {
            transaction.rollback().await?;
            Ok(false)
        }
        Err(error) => Err(error),
        Ok(()) => Ok(transaction.commit().await.map(|()| true)?),
    }
}

async fn swap(
    store: &Store,
    transaction: &mut PgConnection,
    view: &Projection,
    home: &str,
    mut position: Position,
) -> Result<()> {
    let name = view.name;
    // Holds the runners off. Whatever they have applied is in the log, up to the head read next.
    sqlx::query("SELECT FROM views WHERE name = $1 FOR UPDATE")
        .bind(name)
        .execute(&mut *transaction)
        .await?;
    let head = store.head().await?;
    while position < head {
        position = fill(store, transaction, view, position).await?;
    }

    let tables = sqlx::query_scalar(
        "SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = current_schema()",
    );
    let tables: Vec<String> = tables.fetch_all(&mut *transaction).await?;
    let moves = tables.iter().map(|table| {
        format!("DROP TABLE IF EXISTS {home}.{table}; ALTER TABLE rebuild_{name}.{table} SET SCHEMA {home};")
    });
    let moves: String = moves.collect();
    let swap = format!("SET LOCAL lock_timeout = '200ms'; {moves} DROP SCHEMA rebuild_{name}");
    sqlx::raw_sql(AssertSqlSafe(swap)).execute(&mut *transaction).await?;

    let register = sqlx::query(
        "INSERT INTO views VALUES ($1, $2, $3, $4)
         ON CONFLICT (name) DO UPDATE SET shape = $2, topic = $3, position = $4",
    );
    let topic = view.kind.topic().to_string();
    register.bind(name).bind(view.shape).bind(topic).bind(position.0).execute(transaction).await?;
    Ok(())
}
