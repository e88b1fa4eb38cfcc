//! Filters, in HBase's JSON model or in its filter language.

use serde_json::Value;
use widerow_core::filter::{BitOp, ColumnTest, Comparator, Comparison, FuzzyKey};
use widerow_core::limits::{MAX_FILTER, check_size};
use widerow_core::{CompareOp, Error, Filter, Result};
use widerow_thrift::gateway::members;

use super::{Fields, malformed_json};
use crate::request::parse;

/// Reads a filter of either kind: no filter in the language starts with a brace. Empty text is no
/// filter.
pub fn read_filter(text: &[u8]) -> Result<Option<Filter>> {
    check_size("the filter", text.len(), MAX_FILTER)?;
    let filter = match text.trim_ascii() {
        [] => return Ok(None),
        json @ [b'{', ..] => filter(serde_json::from_slice(json).map_err(malformed_json)?)
            .map_err(|error| Error::new(error.kind(), format!("bad filter: {error}")))?,
        text => Filter::parse(text)?,
    };
    filter.validate().map(|()| Some(filter))
}

/// The JSON parser has bounded the depth.
fn filter(value: Value) -> Result<Filter> {
    let mut fields = Fields::of("a filter", value)?;
    let f = &mut fields;
    let class = f.need("type", Fields::text)?;
    let filter = match class.as_str() {
        "FilterList" => {
            let list = members(f.list("filters").into_iter().map(filter))?;
            match f.need("op", Fields::text)?.as_str() {
                "MUST_PASS_ALL" => Filter::And(list),
                "MUST_PASS_ONE" => Filter::Or(list),
                op => return Err(unknown("op", op, "MUST_PASS_ALL or MUST_PASS_ONE")),
            }
        }
        "SkipFilter" => Filter::Skip(Box::new(filter(f.need("filters", Fields::one)?)?)),
        "WhileMatchFilter" => Filter::While(Box::new(filter(f.need("filters", Fields::one)?)?)),
        "RowFilter" => Filter::Row(comparison(f)?),
        "FamilyFilter" => Filter::Family(comparison(f)?),
        "QualifierFilter" => Filter::Qualifier(comparison(f)?),
        "ValueFilter" => Filter::Value(comparison(f)?),
        "SingleColumnValueFilter" => Filter::SingleColumnValue(column_test(f)?),
        "SingleColumnValueExcludeFilter" => Filter::SingleColumnValueExclude(column_test(f)?),
        "DependentColumnFilter" => Filter::DependentColumn {
            family: f.need("family", Fields::bytes)?,
            qualifier: f.bytes("qualifier")?.unwrap_or_default(),
            drop: f.setting("dropDependentColumn")?.unwrap_or(false),
            comparison: match (f.text("op")?, f.one("comparator")?) {
                (Some(op), Some(comparator)) => Some(compare(&op, comparator)?),
                (op, None) if op.as_deref().is_none_or(|op| op == "NO_OP") => None,
                _ => return Err(Error::invalid("op and comparator go together")),
            },
        },
        "PrefixFilter" => Filter::Prefix(f.need("value", Fields::bytes)?),
        "ColumnPrefixFilter" => Filter::ColumnPrefix(f.need("value", Fields::bytes)?),
        "InclusiveStopFilter" => Filter::InclusiveStop(f.need("value", Fields::bytes)?),
        "MultipleColumnPrefixFilter" => Filter::MultipleColumnPrefix(f.all_bytes("prefixes")?),
        "PageFilter" => Filter::Page(f.need("value", Fields::setting)?),
        "RandomRowFilter" => Filter::RandomRow(f.need("chance", Fields::setting)?),
        "TimestampsFilter" => Filter::Timestamps(
            f.texts("timestamps")?
                .iter()
                .map(|text| parse("a timestamp", text))
                .collect::<Result<_>>()?,
        ),
        "ColumnCountGetFilter" => Filter::ColumnCountGet(f.need("limit", Fields::setting)?),
        "ColumnPaginationFilter" => Filter::ColumnPagination {
            limit: f.need("limit", Fields::setting)?,
            offset: f.setting("offset")?.unwrap_or(0),
        },
        "ColumnRangeFilter" => Filter::ColumnRange {
            min: f.bytes("minColumn")?.unwrap_or_default(),
            min_inclusive: f.setting("minColumnInclusive")?.unwrap_or(true),
            max: f.bytes("maxColumn")?.unwrap_or_default(),
            max_inclusive: f.setting("maxColumnInclusive")?.unwrap_or(false),
        },
        "MultiRowRangeFilter" => Filter::MultiRowRange(each(f, "ranges", |range| {
            Filter::row_range(
                &range.bytes("startRow")?.unwrap_or_default(),
                range.setting("startRowInclusive")?.unwrap_or(true),
                &range.bytes("stopRow")?.unwrap_or_default(),
                range.setting("stopRowInclusive")?.unwrap_or(false),
            )
        })?),
        "FuzzyRowFilter" => Filter::FuzzyRow(each(f, "fuzzyKeys", |pair| {
            Ok(FuzzyKey {
                key: pair.need("key", Fields::bytes)?,
                mask: pair.need("mask", Fields::bytes)?,
            })
        })?),
        "KeyOnlyFilter" => Filter::KeyOnly { length_as_value: false },
        "FirstKeyOnlyFilter" => Filter::FirstKeyOnly,
        _ => {
            return Err(unknown(
                "type",
                &class,
                "the name of an HBase filter, such as PrefixFilter",
            ));
        }
    };
    fields.finish(&class).map(|()| filter)
}

fn each<T>(f: &mut Fields, name: &str, read: impl Fn(&mut Fields) -> Result<T>) -> Result<Vec<T>> {
    let whole = |mut fields| read(&mut fields).and_then(|item| fields.finish(name).map(|()| item));
    f.objects(name)?.into_iter().map(whole).collect()
}

fn column_test(f: &mut Fields) -> Result<ColumnTest> {
    Ok(ColumnTest {
        family: f.need("family", Fields::bytes)?,
        qualifier: f.bytes("qualifier")?.unwrap_or_default(),
        comparison: comparison(f)?,
        filter_if_missing: f.setting("ifMissing")?.unwrap_or(false),
        latest_only: f.setting("latestVersion")?.unwrap_or(true),
    })
}

fn comparison(f: &mut Fields) -> Result<Comparison> {
    compare(&f.need("op", Fields::text)?, f.need("comparator", Fields::one)?)
}

fn compare(op: &str, operand: Value) -> Result<Comparison> {
    let comparator = comparator(Fields::of("comparator", operand)?)?;
    let op = match op {
        "LESS" => CompareOp::Less,
        "LESS_OR_EQUAL" => CompareOp::LessOrEqual,
        "EQUAL" => CompareOp::Equal,
        "NOT_EQUAL" => CompareOp::NotEqual,
        "GREATER_OR_EQUAL" => CompareOp::GreaterOrEqual,
        "GREATER" => CompareOp::Greater,
        // It passes nothing, and nothing sorts below the empty string.
        "NO_OP" => return Ok(Comparison::new(CompareOp::Less, Comparator::Binary(Vec::new()))),
        _ => return Err(unknown("op", op, "a name such as EQUAL, NOT_EQUAL or LESS_OR_EQUAL")),
    };
    Ok(Comparison::new(op, comparator))
}

fn comparator(mut f: Fields) -> Result<Comparator> {
    let class = f.need("type", Fields::text)?;
    let comparator = match class.as_str() {
        "BinaryComparator" => Comparator::Binary(f.need("value", Fields::bytes)?),
        "BinaryPrefixComparator" => Comparator::BinaryPrefix(f.need("value", Fields::bytes)?),
        "RegexStringComparator" => Comparator::regex(&f.need("value", Fields::text)?)?,
        "SubstringComparator" => Comparator::substring(f.need("value", Fields::text)?),
        "NullComparator" => f.text("value").map(|_| Comparator::Null)?,
        "BitComparator" => {
            let op = match f.need("op", Fields::text)?.as_str() {
                "AND" => BitOp::And,
                "OR" => BitOp::Or,
                "XOR" => BitOp::Xor,
                op => return Err(unknown("op", op, "AND, OR or XOR")),
            };
            Comparator::Bit(op, f.need("value", Fields::bytes)?)
        }
        _ => return Err(unknown("type", &class, "a name such as BinaryComparator")),
    };
    f.finish(&class).map(|()| comparator)
}

fn unknown(field: &str, value: &str, expected: &str) -> Error {
    Error::invalid(format!("unknown {field} \"{value:.100}\"; use {expected}"))
}
