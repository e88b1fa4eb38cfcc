//! The part of a path that names cells: `row[/columns[/time]]`.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_PAD_INDIFFERENT;
use widerow_core::{Column, Error, Query, Result, RowRange, TimeRange};
use widerow_thrift::gateway::select_columns;

use crate::format::read_filter;
use crate::request::{Request, form_decode, parse};

pub struct RowPath {
    pub key: Vec<u8>,
    /// What follows the comma in `lo,hi`.
    pub stop: Option<Vec<u8>>,
    /// Whether a read takes the key, less its final `*`, as a prefix.
    glob: bool,
    pub columns: Vec<Vec<u8>>,
    pub time: Option<TimeRange>,
}

impl RowPath {
    pub fn parse(request: &Request, segments: &[impl AsRef<[u8]>]) -> Result<RowPath> {
        let segment = |index| segments.get(index).map_or(&[][..], AsRef::as_ref);
        if (3..segments.len()).any(|index| !segment(index).is_empty()) {
            return Err(Error::invalid(
                "a path is /table/row/columns/time, with no labels after it; write a slash in a key as %2F",
            ));
        }
        let encoding = Encoding::of(request)?;
        let (key, stop) = cut_at_comma(segment(0));
        let key = encoding.decode(key)?;
        let time = match cut_at_comma(segment(2)) {
            ([], None) => None,
            (max, None) => Some(TimeRange::before(parse("the time", max)?)),
            (min, Some(max)) => {
                Some(TimeRange { min: parse("the time", min)?, max: parse("the time", max)? })
            }
        };
        Ok(RowPath {
            glob: encoding == Encoding::Form && key.ends_with(b"*"),
            key,
            stop: stop.map(|stop| encoding.decode(stop)).transpose()?,
            columns: split_columns(segment(1))
                .map(|column| encoding.decode(column))
                .collect::<Result<_>>()?,
            time,
        })
    }

    /// The rows that a read of this path scans, unless it names just one.
    pub fn range(&self) -> Option<RowRange> {
        match &self.stop {
            Some(stop) => Some(RowRange::new(&self.key[..], &stop[..])),
            None => self.glob.then(|| RowRange::prefix(&self.key[..self.key.len() - 1])),
        }
    }

    pub fn columns(&self) -> Vec<Column> {
        select_columns(self.columns.iter().map(Column::parse))
    }

    /// The cells that a read of this path returns.
    pub fn query(&self, request: &Request) -> Result<Query> {
        Ok(Query {
            columns: self.columns(),
            versions: request.setting("v")?.unwrap_or(1),
            time_range: self.time.unwrap_or_default(),
            cache_blocks: request.parameter("nocache").is_none(),
            ..filtered(request)?
        })
    }
}

/// A query with the request's `filter` or `filter_b64`.
pub fn filtered(request: &Request) -> Result<Query> {
    let name = if request.parameter("filter_b64").is_some() { "filter_b64" } else { "filter" };
    let filter = match (request.parameters(name).collect::<Vec<_>>().as_slice(), name) {
        ([], _) => None,
        ([text], "filter") => read_filter(text)?,
        ([base64], _) => read_filter(&Encoding::Base64.decode(base64)?)?,
        _ => return Err(Error::invalid("give one filter; join several with AND or OR")),
    };
    Ok(Query { filter, ..Query::default() })
}

pub fn split_columns(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == b',').filter(|column| !column.is_empty())
}

fn cut_at_comma(text: &[u8]) -> (&[u8], Option<&[u8]>) {
    let mut parts = text.splitn(2, |&byte| byte == b',');
    (parts.next().unwrap_or_default(), parts.next())
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Form,
    Base64,
}

impl Encoding {
    fn of(request: &Request) -> Result<Encoding> {
        match request.header("encoding").map(str::as_bytes).or(request.parameter("e")) {
            None => Ok(Encoding::Form),
            Some(b"b64" | b"base64") => Ok(Encoding::Base64),
            Some(_) => Err(Error::invalid("unknown key encoding; use e=b64 or leave it out")),
        }
    }

    fn decode(self, text: &[u8]) -> Result<Vec<u8>> {
        match self {
            Encoding::Form => Ok(form_decode(text)),
            Encoding::Base64 => {
                URL_SAFE_PAD_INDIFFERENT.decode(form_decode(text)).map_err(|error| {
                    Error::invalid(format!(
                        "a key, column or filter is not URL-safe base64: {error}"
                    ))
                })
            }
        }
    }
}
