//! Which cells of a row a read returns.

use widerow::{Column, Filter, Query, Result, TimeRange};

use crate::arguments::{given, widerow_bytes};
use crate::result::widerow_result;
use crate::status::{creating, free, guard, returning, widerow_status};

/// Chooses the cells that a read returns. A new one, like NULL in its place, chooses the newest
/// version of every column. Any number of threads may read with one that is no longer changed.
#[derive(Default)]
pub struct widerow_query(pub(crate) Query);

pub(crate) fn query_or_default(query: Option<&widerow_query>) -> Query {
    query.map(|query| query.0.clone()).unwrap_or_default()
}

#[inline]
fn change<T>(
    query: Option<&mut widerow_query>,
    field: impl FnOnce(&mut Query) -> &mut T,
    value: impl FnOnce() -> Result<T>,
) -> widerow_status {
    guard(|| {
        let query = given(query, "query")?;
        *field(&mut query.0) = value()?;
        Ok(())
    })
}

/// Makes a query.
/// Caller frees. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_query_new(out: Option<&mut *mut widerow_query>) -> widerow_status {
    creating(out, || Ok(widerow_query::default()))
}

/// Frees the query. Scanners opened with it go on working.
/// Takes `query`. Exclusive on `query`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_query_free(query: Option<Box<widerow_query>>) {
    free(query);
}

/// Makes the query as new, and keeps its memory.
/// Borrows. Exclusive on `query`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_query_clear(query: Option<&mut widerow_query>) -> widerow_status {
    guard(|| {
        let query = &mut given(query, "query")?.0;
        query.columns.clear();
        *query = Query { columns: std::mem::take(&mut query.columns), ..Query::default() };
        Ok(())
    })
}

/// Adds the column "family:qualifier", or a whole family, to those that are read.
/// Borrows. Exclusive on `query`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_query_add_column(
    query: Option<&mut widerow_query>,
    column: widerow_bytes,
) -> widerow_status {
    guard(|| {
        given(query, "query")?.0.columns.push(Column::parse(column.get("column")?));
        Ok(())
    })
}

/// Reads up to this many versions of each column.
/// Borrows. Exclusive on `query`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_query_set_versions(
    query: Option<&mut widerow_query>,
    versions: u32,
) -> widerow_status {
    change(query, |query| &mut query.versions, || Ok(versions))
}

/// Reads only cells stamped from `min` up to, but not including, `max`.
/// Borrows. Exclusive on `query`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_query_set_time_range(
    query: Option<&mut widerow_query>,
    min: i64,
    max: i64,
) -> widerow_status {
    change(query, |query| &mut query.time_range, || Ok(TimeRange { min, max }))
}

/// Gives one family a time range of its own.
/// Borrows. Exclusive on `query`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_query_add_family_time_range(
    query: Option<&mut widerow_query>,
    family: widerow_bytes,
    min: i64,
    max: i64,
) -> widerow_status {
    guard(|| {
        let range = (family.get("family")?.to_vec(), TimeRange { min, max });
        given(query, "query")?.0.family_time_ranges.push(range);
        Ok(())
    })
}

/// Parses a filter in HBase's filter language, and reads only what it passes.
/// Borrows. Exclusive on `query`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_query_set_filter(
    query: Option<&mut widerow_query>,
    filter: widerow_bytes,
) -> widerow_status {
    change(query, |query| &mut query.filter, || Filter::parse(filter.get("filter")?).map(Some))
}

/// Any bytes as a quoted string of the filter language, so that users' text stays text.
/// Lent by `result`. Exclusive on `result`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_filter_quote(
    text: widerow_bytes,
    result: Option<&mut widerow_result>,
    out: Option<&mut widerow_bytes>,
) -> widerow_status {
    returning(out, || {
        let parts: Vec<_> = text.get("text")?.split(|&byte| byte == b'\'').collect();
        let quoted = [b"'", &parts.join(&b"''"[..])[..], b"'"].concat();
        let lent = widerow_bytes::lend(&quoted);
        given(result, "result")?.kept = vec![Box::new(quoted)];
        Ok(lent)
    })
}

/// Reads only columns that sort after this column or family: give the last of the page before.
/// Borrows. Exclusive on `query`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_query_set_column_after(
    query: Option<&mut widerow_query>,
    column: widerow_bytes,
) -> widerow_status {
    let after = || Ok(column.unless_empty("column")?.map(Column::parse));
    change(query, |query| &mut query.column_after, after)
}

/// Reads up to this many columns of each row.
/// Borrows. Exclusive on `query`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_query_set_column_limit(
    query: Option<&mut widerow_query>,
    limit: u32,
) -> widerow_status {
    change(query, |query| &mut query.column_limit, || Ok(Some(limit)))
}

/// Whether blocks read from disk stay cached. It never changes an answer.
/// Borrows. Exclusive on `query`.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_query_set_cache_blocks(
    query: Option<&mut widerow_query>,
    cache_blocks: bool,
) -> widerow_status {
    change(query, |query| &mut query.cache_blocks, || Ok(cache_blocks))
}
