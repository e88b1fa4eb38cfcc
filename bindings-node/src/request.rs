//! Reads the requests that `lib/encoder.js` writes.
//!
//! A request is tags of one byte, each followed by its arguments: bytes after a 32-bit length, or
//! 64-bit integers, all little-endian.

use napi_derive::napi;
use widerow::{
    Check, Column, Error, ErrorKind, Filter, IndexValues, Query, Result, RowEdit, RowRange,
    ScanOptions, TimeRange, check_that, limits,
};

/// The encoder stops here, rather than copy a huge value only to have it refused.
#[napi]
pub const MAX_REQUEST: u32 = limits::MAX_REQUEST as u32;

macro_rules! tags {
    ($(#[$doc:meta])* $name:ident { $($tag:ident),* $(,)? }) => {
        $(#[$doc])*
        #[napi]
        #[derive(Clone, Copy)]
        pub enum $name { $($tag),* }

        impl $name {
            const ALL: &[$name] = &[$($name::$tag),*];
        }
    };
}

tags! {
    /// A write is any number of rows: a key, then steps up to `End`.
    Step {
        End, Put, Increment, Append, DeleteRow, Delete, DeleteVersion, Timestamp, Ttl, Check,
        CheckFilter,
    }
}

tags! {
    /// A read is fields up to `End`, then the keys of a get. The first two of these say that it is
    /// `exists`, or `counter` with its column.
    Field {
        Exists, Counter, End, Column, Versions, TimeRange, Filter, ColumnAfter, ColumnLimit,
        CacheBlocks, Start, Stop, Prefix, Ranges, Reverse, After, Limit, PageSize, Lookup,
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a>(&'a [u8]);

#[derive(Default)]
pub struct Read<'a> {
    pub scan: ScanOptions,
    pub counter: Option<&'a [u8]>,
}

#[cold]
fn malformed() -> Error {
    Error::new(ErrorKind::Internal, "the addon does not match the package; install widerow again")
}

impl<'a> Request<'a> {
    pub fn new(buffer: &'a [u8], length: u32) -> Self {
        Request(buffer.get(..length as usize).unwrap_or_default())
    }

    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(malformed)?;
        self.0 = rest;
        Ok(*first)
    }

    #[inline]
    fn tag<T: Copy>(&mut self, all: &[T]) -> Result<T> {
        let [tag] = self.array()?;
        all.get(usize::from(tag)).copied().ok_or_else(malformed)
    }

    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = u32::from_le_bytes(self.array()?);
        self.0.split_off(..length as usize).ok_or_else(malformed)
    }

    #[inline]
    fn integer(&mut self) -> Result<i64> {
        self.array().map(i64::from_le_bytes)
    }

    fn count<T: TryFrom<i64>>(&mut self, name: &str) -> Result<T> {
        let count = self.integer()?;
        count.try_into().map_err(|_| {
            let problem = if count < 0 { "negative" } else { "so large" };
            Error::invalid(format!("{name} cannot be {problem}: got {count}"))
        })
    }

    /// The steps of one row, whose key has been read.
    #[inline]
    pub fn edit(&mut self, row: &mut RowEdit<'_, '_>) -> Result<()> {
        loop {
            match self.tag(Step::ALL)? {
                Step::End => return Ok(()),
                Step::Put => row.put(self.bytes()?, self.bytes()?)?,
                Step::Increment => row.increment(self.bytes()?, self.integer()?)?,
                Step::Append => row.append(self.bytes()?, self.bytes()?)?,
                Step::DeleteRow => row.delete_row()?,
                Step::Delete => row.delete(self.bytes()?)?,
                Step::DeleteVersion => row.delete_version(self.bytes()?, row.timestamp)?,
                Step::Timestamp => row.timestamp = Some(self.integer()?),
                Step::Ttl => row.ttl = Some(self.count("ttl")?),
                Step::Check => {
                    let (column, op) = (self.bytes()?, String::from_utf8_lossy(self.bytes()?));
                    row.check(check_that(column, &op, Some(self.bytes()?))?);
                }
                Step::CheckFilter => row.check(Check::filter(Filter::parse(self.bytes()?)?)),
            }
        }
    }

    /// The options of a read, which leaves the keys.
    #[inline]
    pub fn read(&mut self) -> Result<Read<'a>> {
        let mut read = Read::default();
        loop {
            let scan = &mut read.scan;
            let query = &mut scan.query;
            match self.tag(Field::ALL)? {
                Field::End => return Ok(read),
                Field::Exists => query.existence_only = true,
                Field::Counter => read.counter = Some(self.bytes()?),
                Field::Column => query.columns.push(Column::parse(self.bytes()?)),
                Field::Versions => {
                    query.versions =
                        self.count::<u64>("versions")?.min(Query::ALL_VERSIONS.into()) as u32;
                }
                Field::TimeRange => {
                    query.time_range = TimeRange { min: self.integer()?, max: self.integer()? };
                }
                Field::Filter => query.filter = Some(Filter::parse(self.bytes()?)?),
                Field::ColumnAfter => query.column_after = Some(Column::parse(self.bytes()?)),
                Field::ColumnLimit => query.column_limit = Some(self.count("columnLimit")?),
                Field::CacheBlocks => query.cache_blocks = self.array()? != [0],
                Field::Start => scan.start = self.bytes()?.to_vec(),
                Field::Stop => scan.stop = self.bytes()?.to_vec(),
                Field::Prefix => scan.prefix = self.bytes()?.to_vec(),
                Field::Ranges => {
                    let ranges = (0..self.integer()?)
                        .map(|_| Ok(RowRange::new(self.bytes()?, self.bytes()?)));
                    scan.ranges = Some(ranges.collect::<Result<_>>()?);
                }
                Field::Reverse => scan.reverse = self.array()? != [0],
                Field::After => scan.after = Some(self.bytes()?.to_vec()),
                Field::Limit => scan.limit = Some(self.count("limit")?),
                Field::PageSize => scan.page_size = Some(self.count("pageSize")?),
                Field::Lookup => {
                    let index = String::from_utf8_lossy(self.bytes()?);
                    let (has_value, value) = (self.array()? != [0], self.bytes()?);
                    let values = IndexValues {
                        value: has_value.then(|| value.to_vec()),
                        prefix: self.bytes()?.to_vec(),
                        range: RowRange::new(self.bytes()?, self.bytes()?),
                    };
                    scan.lookup = Some(values.in_index(&index));
                }
            }
        }
    }
}
