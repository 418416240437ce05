use std::time::Duration;

use reqwest::Url;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::time::timeout;

use super::servers::{clean_up, database_url, unique_name};

const WAIT_FOR_DROP: Duration = Duration::from_secs(1);

/// An empty database of one test's own. Dropping it drops the database.
pub struct Database {
    name: String,
    url: String,
}

impl Database {
    pub async fn create() -> Database {
        let name = unique_name();
        administer(format!("CREATE DATABASE {name}")).await.expect("Postgres, at DATABASE_URL");
        let mut url = Url::parse(&database_url()).unwrap();
        url.set_path(&name);
        Database { name, url: url.into() }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub async fn connect(&self) -> PgConnection {
        PgConnection::connect(&self.url).await.unwrap()
    }

    /// Every row of every table, as one text to search. Binary values show the text within them.
    pub async fn dump(&self) -> String {
        let (mut db, mut dump) = (self.connect().await, String::new());
        sqlx::raw_sql("SET bytea_output = escape").execute(&mut db).await.unwrap();
        let tables = sqlx::query_scalar(
            "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
             WHERE schemaname NOT IN ('pg_catalog', 'information_schema')",
        );
        let tables: Vec<String> = tables.fetch_all(&mut db).await.unwrap();
        for table in tables {
            let rows =
                sqlx::query_scalar(AssertSqlSafe(format!("SELECT t::text FROM {table} AS t")));
            let rows: Vec<String> = rows.fetch_all(&mut db).await.unwrap();
            dump.extend(rows);
        }
        dump
    }

    /// Makes the log long, with copies of one stream whose events interleave.
    pub async fn clone_stream(&self, stream: &str, copies: i32) {
        let clone = format!(
            "BEGIN; SELECT FROM log_head FOR UPDATE;
             INSERT INTO events
             SELECT log_head.position + row_number() OVER (ORDER BY n + version * 100, n),
                    gen_random_uuid(), md5(n || '{stream}')::uuid, correlation, at, version,
                    revision, stream_kind, tenant, name, role, subject, data
             FROM log_head, generate_series(1, {copies}) AS n, events WHERE stream_id = '{stream}';
             UPDATE log_head SET position = (SELECT max(position) FROM events); COMMIT"
        );
        sqlx::raw_sql(AssertSqlSafe(clone)).execute(&mut self.connect().await).await.unwrap();
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // Postgres waits for every connection that is still signing in, and this test's own cannot
        // go on until this returns. The statement finishes with nobody waiting for it.
        let dropping = administer(format!("DROP DATABASE {} WITH (FORCE)", self.name));
        clean_up(async { timeout(WAIT_FOR_DROP, dropping).await.unwrap_or(Ok(())) });
    }
}

async fn administer(statement: String) -> anyhow::Result<()> {
    let mut connection = PgConnection::connect(&database_url()).await?;
    sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await?;
    Ok(connection.close().await?)
}
