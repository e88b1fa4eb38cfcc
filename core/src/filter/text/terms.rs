//! Each filter's name, and how its arguments are read.

use super::arguments::Arguments;
use crate::filter::{ColumnTest, FuzzyKey};
use crate::{Error, Escaped, Filter, Result, TimeRange};

type Read = fn(&mut Arguments<'_>) -> Result<Filter>;

const COMPARISON: &str = "op, 'comparator'";
const COLUMN_TEST: &str = "'family', 'qualifier', op, 'comparator' [, ifMissing, latestOnly]";

/// The name, the arguments as an error shows them, and the reader.
const TERMS: &[(&str, &str, Read)] = &[
    ("KeyOnlyFilter", "[lengthAsValue]", |a| {
        Ok(Filter::KeyOnly { length_as_value: a.any_left() && a.flag()? })
    }),
    ("FirstKeyOnlyFilter", "", |_| Ok(Filter::FirstKeyOnly)),
    ("FirstKeyValueMatchingQualifiersFilter", "'qualifier', ...", |a| {
        a.all(Arguments::string).map(Filter::FirstKeyValueMatchingQualifiers)
    }),
    ("PrefixFilter", "'prefix'", |a| a.string().map(Filter::Prefix)),
    ("InclusiveStopFilter", "'row'", |a| a.string().map(Filter::InclusiveStop)),
    ("PageFilter", "rows", |a| Ok(Filter::Page(a.long()?.unsigned_abs()))),
    ("RowFilter", COMPARISON, |a| a.comparison().map(Filter::Row)),
    ("FuzzyRowFilter", "'key', 'mask', ...", |a| a.all(fuzzy_key).map(Filter::FuzzyRow)),
    ("MultiRowRangeFilter", "'start', inclusive, 'stop', inclusive, ...", |a| {
        a.all(|a| Filter::row_range(&a.string()?, a.flag()?, &a.string()?, a.flag()?))
            .map(Filter::MultiRowRange)
    }),
    ("RandomRowFilter", "chance", |a| a.fraction().map(Filter::RandomRow)),
    ("FamilyFilter", COMPARISON, |a| a.comparison().map(Filter::Family)),
    ("QualifierFilter", COMPARISON, |a| a.comparison().map(Filter::Qualifier)),
    ("ValueFilter", COMPARISON, |a| a.comparison().map(Filter::Value)),
    ("ColumnPrefixFilter", "'prefix'", |a| a.string().map(Filter::ColumnPrefix)),
    ("MultipleColumnPrefixFilter", "'prefix', ...", |a| {
        a.all(Arguments::string).map(Filter::MultipleColumnPrefix)
    }),
    ("ColumnRangeFilter", "'min', inclusive, 'max', inclusive", |a| {
        let (min, min_inclusive) = (a.string()?, a.flag()?);
        Ok(Filter::ColumnRange { min, min_inclusive, max: a.string()?, max_inclusive: a.flag()? })
    }),
    ("ColumnPaginationFilter", "limit, offset or 'qualifier'", |a| {
        let limit = a.count()?;
        Ok(match a.next_is_string() {
            true => Filter::ColumnPaginationFrom { limit, qualifier: a.string()? },
            false => Filter::ColumnPagination { limit, offset: a.count()? },
        })
    }),
    ("ColumnCountGetFilter", "limit", |a| a.count().map(Filter::ColumnCountGet)),
    ("TimestampsFilter", "timestamp, ...", |a| a.all(Arguments::long).map(Filter::Timestamps)),
    ("TimeRangeFilter", "min, max", |a| {
        Ok(Filter::TimeRange(TimeRange { min: a.long()?, max: a.long()? }))
    }),
    ("SingleColumnValueFilter", COLUMN_TEST, |a| column_test(a).map(Filter::SingleColumnValue)),
    ("SingleColumnValueExcludeFilter", COLUMN_TEST, |a| {
        column_test(a).map(Filter::SingleColumnValueExclude)
    }),
    ("ColumnValueFilter", "'family', 'qualifier', op, 'comparator'", |a| {
        let (family, qualifier) = (a.string()?, a.string()?);
        Ok(Filter::ColumnValue { family, qualifier, comparison: a.comparison()? })
    }),
    ("DependentColumnFilter", "'family', 'qualifier' [, drop [, op, 'comparator']]", |a| {
        let (family, qualifier, drop) = (a.string()?, a.string()?, a.any_left() && a.flag()?);
        let comparison = a.any_left().then(|| a.comparison()).transpose()?;
        Ok(Filter::DependentColumn { family, qualifier, drop, comparison })
    }),
    ("FilterAllFilter", "", |_| Ok(Filter::FilterAll)),
];

impl Filter {
    /// The name of each filter in the language, with its arguments as a manual shows them.
    pub fn signatures() -> impl Iterator<Item = (&'static str, &'static str)> {
        TERMS.iter().map(|&(name, arguments, _)| (name, arguments))
    }
}

pub(super) fn build(name: &[u8], mut arguments: Arguments<'_>) -> Result<Filter> {
    let Some((name, usage, read)) = TERMS.iter().find(|term| term.0.as_bytes() == name) else {
        let hint = match TERMS.iter().find(|term| term.0.as_bytes().eq_ignore_ascii_case(name)) {
            Some((known, ..)) => format!("write it {known}"),
            None => format!("use {}", Vec::from_iter(TERMS.iter().map(|t| t.0)).join(", ")),
        };
        let name = Escaped(&name[..name.len().min(80)]);
        return Err(Error::invalid(format!("Filter Name {name} not supported; {hint}")));
    };
    read(&mut arguments)
        .and_then(|filter| arguments.finish().map(|()| filter))
        .map_err(|error| Error::invalid(format!("in {name}({usage}), {error}")))
}

fn column_test(a: &mut Arguments<'_>) -> Result<ColumnTest> {
    let (family, qualifier, comparison) = (a.string()?, a.string()?, a.comparison()?);
    let (filter_if_missing, latest_only) =
        if a.any_left() { (a.flag()?, a.flag()?) } else { (false, true) };
    Ok(ColumnTest { family, qualifier, comparison, filter_if_missing, latest_only })
}

/// The mask may hold the digits 0 and 1, or bytes of those values.
fn fuzzy_key(a: &mut Arguments<'_>) -> Result<FuzzyKey> {
    let value = |byte| if matches!(byte, b'0' | b'1') { byte - b'0' } else { byte };
    Ok(FuzzyKey { key: a.string()?, mask: a.string()?.into_iter().map(value).collect() })
}
