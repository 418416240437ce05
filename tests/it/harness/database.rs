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
