//! Writes rows to a view's tables.

use std::io::Write;

use schema::{Position, TenantId, Version};
use serde_json::{Map, Value};
use sqlx::{AssertSqlSafe, PgConnection};
use uuid::Uuid;

use crate::{Result, View};

/// Postgres takes in one chunk while the next is made.
const ROWS_A_CHUNK: usize = 64;

pub struct NewRow<'a, V: View> {
    pub id: Uuid,
    pub tenant: &'a TenantId,
    pub version: Version,
    pub position: Position,
    pub state: &'a V::State,
}

/// Writes rows whose fields are named as a table's columns, in place of those with the given ids.
pub async fn replace_rows(
    db: &mut PgConnection,
    table: &str,
    ids: &[Uuid],
    rows: String,
) -> Result<()> {
    delete(db, table, ids).await?;
    let insert = format!(
        "INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, $1::json)"
    );
    sqlx::query(AssertSqlSafe(insert)).bind(rows).execute(db).await?;
    Ok(())
}

pub async fn delete(db: &mut PgConnection, table: &str, ids: &[Uuid]) -> Result<()> {
    if !ids.is_empty() {
        let delete = format!("DELETE FROM {table} WHERE id = ANY ($1)");
        sqlx::query(AssertSqlSafe(delete)).bind(ids).execute(db).await?;
    }
    Ok(())
}

/// Adds streams' rows to the view's own table.
pub async fn copy<V: View>(db: &mut PgConnection, rows: &[NewRow<'_, V>]) -> Result<()> {
    let Some(first) = rows.first() else { return Ok(()) };
    let names: String = first.columns()?.keys().flat_map(|name| [", ", name]).collect();
    let copy = format!("COPY {} (id, tenant, version, position, state{names}) FROM STDIN", V::NAME);
    let mut copy = db.copy_in_raw(&copy).await?;
    let (mut text, mut json) = (vec![], vec![]);
    for chunk in rows.chunks(ROWS_A_CHUNK) {
        text.clear();
        if let Err(error) = chunk.iter().try_for_each(|row| row.write(&mut text, &mut json)) {
            copy.abort("a row cannot be written").await?;
            return Err(error.into());
        }
        copy.send(text.as_slice()).await?;
    }
    copy.finish().await?;
    Ok(())
}

impl<V: View> NewRow<'_, V> {
    fn columns(&self) -> serde_json::Result<Map<String, Value>> {
        Ok(match serde_json::to_value(V::columns(self.state))? {
            Value::Object(columns) => columns,
            _ => Map::new(),
        })
    }

    /// As one line of `COPY`'s text format.
    fn write(&self, line: &mut Vec<u8>, json: &mut Vec<u8>) -> serde_json::Result<()> {
        let NewRow { id, tenant, version, position, state } = self;
        line.extend(id.as_hyphenated().encode_lower(&mut Uuid::encode_buffer()).bytes());
        field(line, tenant.as_str().as_bytes());
        write!(line, "\t{}\t{}", version.0, position.0).map_err(serde_json::Error::io)?;
        json.clear();
        serde_json::to_writer(&mut *json, state)?;
        field(line, json);
        for value in self.columns()?.values() {
            match value {
                Value::Null => line.extend(b"\t\\N"),
                Value::String(text) => field(line, text.as_bytes()),
                Value::Array(items) => {
                    let items: Vec<_> = items.iter().map(array_item).collect();
                    field(line, format!("{{{}}}", items.join(",")).as_bytes());
                }
                other => field(line, other.to_string().as_bytes()),
            }
        }
        line.push(b'\n');
        Ok(())
    }
}

fn array_item(item: &Value) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""));
    item.as_str().map_or_else(|| item.to_string(), quoted)
}

fn field(line: &mut Vec<u8>, mut text: &[u8]) {
    line.push(b'\t');
    while let Some(at) = text.iter().position(|byte| matches!(byte, b'\\' | b'\t' | b'\n' | b'\r'))
    {
        line.extend_from_slice(&text[..at]);
        line.extend([b'\\', text[at]]);
        text = &text[at + 1..];
    }
    line.extend_from_slice(text);
}
