//! The keyword arguments that reads share.

use pyo3::prelude::*;
use widerow::{Column, Filter, Query, RowRange, ScanOptions, TimeRange};

use crate::error::{Result, type_error, wrong_type};
use crate::info::Dict;
use crate::input::{self, Object, at_least, bytes, owned_bytes};

/// Which cells of a row to read.
#[derive(Default)]
pub struct CellArguments<'a, 'py> {
    pub columns: Option<Object<'a, 'py>>,
    pub timestamp: Option<i64>,
    pub filter: Option<Object<'a, 'py>>,
    pub versions: Option<i64>,
    pub time_range: Option<Object<'a, 'py>>,
    pub column_after: Option<Object<'a, 'py>>,
    pub column_limit: Option<i64>,
}

impl CellArguments<'_, '_> {
    #[inline]
    pub fn query(&self) -> Result<Query> {
        let mut query = Query::default();
        if let Some(columns) = self.columns {
            query.columns = input::list(columns, "columns", |item| column(&item))?;
        }
        if let Some(filter) = self.filter {
            query.filter = self::filter(filter)?;
        }
        if self.versions.is_some() || self.column_limit.is_some() {
            query.versions = at_least(1, "versions", self.versions)?.unwrap_or(query.versions);
            query.column_limit = at_least(1, "column_limit", self.column_limit)?;
        }
        if let Some(after) = self.column_after {
            query.column_after = Some(column(after)?);
        }
        match (self.timestamp, self.time_range) {
            (None, None) => {}
            (Some(before), None) => query.time_range = TimeRange::before(before),
            (None, Some(ranges)) => set_time_ranges(&mut query, ranges)?,
            (Some(_), Some(_)) => return Err(type_error("give timestamp or time_range, not both")),
        }
        Ok(query)
    }
}

/// Which rows to scan or count.
pub struct RowArguments<'a, 'py> {
    pub row_start: Option<Object<'a, 'py>>,
    pub row_stop: Option<Object<'a, 'py>>,
    pub row_prefix: Option<Object<'a, 'py>>,
    pub ranges: Option<Object<'a, 'py>>,
}

impl RowArguments<'_, '_> {
    pub fn options(&self, query: Query) -> Result<ScanOptions> {
        if self.row_prefix.is_some() && (self.row_start.is_some() || self.row_stop.is_some()) {
            return Err(type_error("row_prefix cannot go with row_start or row_stop; use after"));
        }
        let ranges = self.ranges.map(|ranges| input::list(ranges, "ranges", row_range));
        Ok(ScanOptions {
            start: bound(self.row_start)?,
            stop: bound(self.row_stop)?,
            prefix: bound(self.row_prefix)?,
            ranges: ranges.transpose()?,
            query,
            ..ScanOptions::default()
        })
    }
}

/// `scan`'s options, given as `**options`, and whether they ask for lists of versions.
pub fn scan_keywords(given: Option<&Dict<'_>>) -> Result<(ScanOptions, bool)> {
    let Some(given) = given else { return Ok(Default::default()) };
    let rest = given.copy()?;
    let take = |name: &str| {
        let value = rest.call_method1("pop", (name, rest.py().None()))?;
        PyResult::Ok(Some(value).filter(|value| !value.is_none()))
    };
    let number = |name| take(name)?.map(|value| value.extract::<i64>()).transpose();
    let versions = number("versions")?;
    let query = CellArguments {
        columns: take("columns")?.as_ref(),
        timestamp: number("timestamp")?,
        filter: take("filter")?.as_ref(),
        versions,
        time_range: take("time_range")?.as_ref(),
        column_after: take("column_after")?.as_ref(),
        column_limit: number("column_limit")?,
    }
    .query()?;
    let rows = RowArguments {
        row_start: take("row_start")?.as_ref(),
        row_stop: take("row_stop")?.as_ref(),
        row_prefix: take("row_prefix")?.as_ref(),
        ranges: take("ranges")?.as_ref(),
    }
    .options(query)?;
    let options = ScanOptions {
        reverse: take("reverse")?.map_or(Ok(false), |flag| flag.is_truthy())?,
        after: owned_bytes(take("after")?.as_ref(), "after")?,
        limit: at_least(1, "limit", number("limit")?)?,
        page_size: at_least(1, "batch_size", number("batch_size")?)?,
        ..rows
    };
    match rest.iter().next() {
        Some((name, _)) => Err(type_error(format!("unexpected keyword argument '{name}'"))),
        None => Ok((options, versions.is_some())),
    }
}

#[inline]
pub fn column(name: Object<'_, '_>) -> Result<Column> {
    Ok(Column::parse(bytes(name, "a column")?))
}

/// As over Thrift, empty text is no filter.
fn filter(text: Object<'_, '_>) -> Result<Option<Filter>> {
    let text = bytes(text, "filter")?;
    Ok((!text.is_empty()).then(|| Filter::parse(text)).transpose()?)
}

fn bound(key: Option<Object<'_, '_>>) -> Result<Vec<u8>> {
    Ok(owned_bytes(key, "a row key")?.unwrap_or_default())
}

fn row_range(pair: Bound<'_, PyAny>) -> Result<RowRange> {
    let ends = input::list(&pair, "each range", |end| bound(Some(&end).filter(|e| !e.is_none())))?;
    let [start, stop] = <[Vec<u8>; 2]>::try_from(ends)
        .map_err(|_| type_error("each range must be a pair, (start, stop)"))?;
    Ok(RowRange::new(start, stop))
}

pub fn time_range(pair: Object<'_, '_>) -> Result<TimeRange> {
    let [min, max]: [Option<i64>; 2] = pair
        .extract()
        .map_err(|_| wrong_type("a time range", "a pair of 64-bit integers or None", pair))?;
    Ok(TimeRange { min: min.unwrap_or(TimeRange::ALL.min), max: max.unwrap_or(TimeRange::ALL.max) })
}

/// One pair for every family, or a dict of pairs by family.
fn set_time_ranges(query: &mut Query, ranges: Object<'_, '_>) -> Result<()> {
    if !ranges.is_instance_of::<pyo3::types::PyDict>() {
        query.time_range = time_range(ranges)?;
        return Ok(());
    }
    input::for_each_item(ranges, "time_range", |family, pair| {
        query.family_time_ranges.push((family.to_vec(), time_range(pair)?));
        Ok(())
    })
}
