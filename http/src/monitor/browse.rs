//! One page of the status page's row browser.

use serde_json::{Value, json};
use widerow_core::{Cell, Query, Row, RowBatch, RowRange, Scan, TableName};

use super::readable;
use crate::failure::Answer;
use crate::format::read_filter;
use crate::reply::Reply;
use crate::request::Request;

const ROWS: usize = 20;
const COLUMNS: usize = 100;
const SHOWN_BYTES: usize = 1024;

pub fn rows(request: &Request) -> Answer<Reply> {
    let parameter = |name| request.parameter(name).unwrap_or_default();
    let table = TableName::new(parameter("table"))?;
    let query = Query {
        filter: read_filter(parameter("filter"))?,
        column_limit: Some(COLUMNS as u32 + 1),
        cache_blocks: false,
        ..Query::default()
    };
    let range = RowRange::new(parameter("start"), []);
    let scan = Scan { query, limit: Some(ROWS as u64 + 1), ..Scan::range(range) };
    let mut stream = request.shared.store.inner().scan(&request.call, &table, scan)?;
    let (mut batch, mut rows, mut more) = (RowBatch::new(), Vec::new(), true);
    while more {
        request.call.check_cancelled()?;
        batch.clear();
        more = stream.next_page(&request.call, ROWS + 1, &mut batch)?;
        rows.extend(batch.iter().map(row));
    }
    let next = rows.get(ROWS).map(|row| row["key"].clone());
    rows.truncate(ROWS);
    Ok(Reply::json(&json!({ "rows": rows, "next": next })))
}

fn row(row: Row<'_>) -> Value {
    let cells: Vec<_> = row.cells().take(COLUMNS).map(cell).collect();
    json!({ "key": readable(row.key()), "cells": cells, "cut": row.len() > COLUMNS })
}

fn cell(cell: Cell<'_>) -> Value {
    let shown = |bytes: &[u8]| readable(&bytes[..bytes.len().min(SHOWN_BYTES)]);
    json!({
        "column": shown(cell.column()),
        // JavaScript would round a number.
        "timestamp": cell.timestamp().to_string(),
        "value": shown(cell.value()),
        "size": cell.value().len(),
        "cut": cell.value().len() > SHOWN_BYTES,
    })
}
