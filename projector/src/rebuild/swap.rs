//! Puts the new copy of a view in the old one's place, in one transaction.

use schema::Position;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use store::Store;

use crate::{Error, Projection, Result};

const LOCK_NOT_AVAILABLE: &str = "55P03";

/// Gives way if a reader holds the old tables, so that no query waits long or deadlocks.
pub async fn try_swap(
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
    let tables = sqlx::query_as(
        "SELECT quote_ident(tablename), to_regclass(format('%s.%I', $1, tablename)) IS NOT NULL
         FROM pg_tables WHERE schemaname = current_schema()",
    );
    let tables: Vec<(String, bool)> = tables.bind(home).fetch_all(&mut *transaction).await?;
    let (mut locks, mut moves) = (String::new(), String::new());
    for (table, has_old_copy) in tables {
        // Autovacuum takes a second to give way. This waits for it, and holds up nobody else.
        locks += &format!("LOCK {table} IN SHARE UPDATE EXCLUSIVE MODE;");
        if has_old_copy {
            locks += &format!("LOCK {home}.{table} IN SHARE UPDATE EXCLUSIVE MODE;");
            moves += &format!("DROP TABLE {home}.{table};");
        }
        moves += &format!("ALTER TABLE {table} SET SCHEMA {home};");
    }
    sqlx::raw_sql(AssertSqlSafe(locks)).execute(&mut *transaction).await?;

    // Holds the runners off. Whatever they have applied is in the log, up to the head read next.
    let hold = sqlx::query("SELECT FROM views WHERE name = $1 FOR UPDATE");
    hold.bind(name).execute(&mut *transaction).await?;
    let head = store.head().await?;
    while position < head {
        position = super::step(store, transaction, view, position..head).await?;
    }

    let swap = format!(
        "SET LOCAL lock_timeout = '200ms'; SET LOCAL synchronous_commit = on;
         {moves} DROP SCHEMA rebuild_{name}"
    );
    sqlx::raw_sql(AssertSqlSafe(swap)).execute(&mut *transaction).await?;
    let register = sqlx::query(
        "WITH done AS (DELETE FROM rebuilds WHERE name = $1)
         INSERT INTO views VALUES ($1, $2, $3, $4)
         ON CONFLICT (name) DO UPDATE SET shape = $2, topic = $3, position = $4",
    );
    let topic = view.kind.topic().to_string();
    register.bind(name).bind(view.shape).bind(topic).bind(position.0).execute(transaction).await?;
    Ok(())
}
