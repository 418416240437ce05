use reqwest::Url;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::servers::{clean_up, database_url, unique_name};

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
        clean_up(administer(format!("DROP DATABASE {} WITH (FORCE)", self.name)));
    }
}

async fn administer(statement: String) -> anyhow::Result<()> {
    let mut connection = PgConnection::connect(&database_url()).await?;
    sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await?;
    Ok(connection.close().await?)
}
