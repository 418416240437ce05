//! Rows as CSV and as NDJSON.

use chrono::SecondsFormat;
use csv::{QuoteStyle, WriterBuilder};
use schema::Timestamp;
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{Cell, Column};

pub fn csv_header<Row>(columns: &[Column<Row>]) -> String {
    columns.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(",") + "\n"
}

pub fn csv<Row>(columns: &[Column<Row>], rows: &[Row]) -> anyhow::Result<Vec<u8>> {
    // Text is always quoted, or a spreadsheet that splits at semicolons would find cells inside it.
    let mut csv = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(vec![]);
    for row in rows {
        csv.write_record(columns.iter().map(|(_, cell)| field(cell, row).unwrap_or_default()))?;
    }
    Ok(csv.into_inner()?)
}

fn field<Row>(cell: &Cell<Row>, row: &Row) -> Option<String> {
    Some(match cell {
        Cell::Text(get) => inert(get(row)?),
        Cell::Json(get) => inert(get(row).get().into()),
        Cell::Flag(get) => get(row)?.to_string(),
        Cell::Integer(get) => get(row)?.to_string(),
        Cell::Float(get) => get(row)?.to_string(),
        Cell::Time(get) => time(get(row)?),
        Cell::Amount(get) => get(row).amount().to_string(),
    })
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
fn inert(text: String) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula || text.starts_with(['\t', '\r', '\n']) { format!("'{text}") } else { text }
}

fn time(time: Timestamp) -> String {
    time.to_rfc3339_opts(SecondsFormat::Micros, true)
}

pub fn ndjson<Row>(columns: &[Column<Row>], rows: &[Row]) -> anyhow::Result<Vec<u8>> {
    let mut lines = vec![];
    for row in rows {
        serde_json::to_writer(&mut lines, &Object { columns, row })?;
        lines.push(b'\n');
    }
    Ok(lines)
}

struct Object<'a, Row> {
    columns: &'a [Column<Row>],
    row: &'a Row,
}

impl<Row> Serialize for Object<'_, Row> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut object, row) = (serializer.serialize_map(None)?, self.row);
        for (name, cell) in self.columns {
            match cell {
                Cell::Text(get) => object.serialize_entry(name, &get(row)),
                Cell::Json(get) => object.serialize_entry(name, get(row)),
                Cell::Flag(get) => object.serialize_entry(name, &get(row)),
                Cell::Integer(get) => object.serialize_entry(name, &get(row)),
                Cell::Float(get) => object.serialize_entry(name, &get(row)),
                Cell::Time(get) => object.serialize_entry(name, &get(row).map(time)),
                Cell::Amount(get) => object.serialize_entry(name, &get(row).amount()),
            }?;
        }
        object.end()
    }
}
