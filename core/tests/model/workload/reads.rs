//! Random filters, queries and scans.

use fastrand::Rng;
use widerow_core::filter::{BitOp, ColumnTest, Comparator, Comparison, FuzzyKey};
use widerow_core::{CompareOp, Filter, IndexLookup, Query, RowRange, Scan};

use super::values::*;

fn comparison(rng: &mut Rng, operand: impl FnOnce(&mut Rng) -> Vec<u8>) -> Comparison {
    let operand = operand(rng);
    let equality = pick(rng, &[CompareOp::Equal, CompareOp::NotEqual]);
    let pattern = pick(rng, &["^a", "b$", r"[\x00b].", r"(?i)V\d*[13']"]);
    let (op, comparator) = match rng.u32(..16) {
        0 => (equality, Comparator::regex(pattern).unwrap()),
        1 => (equality, Comparator::substring(operand)),
        2 => (equality, Comparator::Bit(pick(rng, &[BitOp::And, BitOp::Or, BitOp::Xor]), operand)),
        3 => (equality, Comparator::Null),
        4 => (operator(rng), Comparator::Long(rng.i64(-2..3))),
        5 => (operator(rng), Comparator::BigDecimal("-1.50".parse().unwrap())),
        6 => (operator(rng), Comparator::BinaryComponent { value: name(rng, 0, 1), offset: 1 }),
        7..10 => (operator(rng), Comparator::BinaryPrefix(operand)),
        _ => (operator(rng), Comparator::Binary(operand)),
    };
    Comparison::new(op, comparator)
}

fn value_test(rng: &mut Rng) -> Comparison {
    comparison(rng, |rng| name(rng, 0, 2))
}

fn column_test(rng: &mut Rng) -> ColumnTest {
    ColumnTest {
        family: family(rng),
        qualifier: qualifier(rng),
        comparison: value_test(rng),
        filter_if_missing: rng.bool(),
        latest_only: rng.bool(),
    }
}

fn fuzzy_key(rng: &mut Rng) -> FuzzyKey {
    let key = name(rng, 0, 3);
    FuzzyKey { mask: key.iter().map(|_| rng.u8(0..2)).collect(), key }
}

pub fn random_filter(rng: &mut Rng, now: i64, depth: u32) -> Filter {
    let inner = |rng: &mut Rng| random_filter(rng, now, depth - 1);
    match rng.u32(..if depth == 0 { 28 } else { 56 }) {
        0 => Filter::KeyOnly { length_as_value: rng.bool() },
        1 => Filter::FirstKeyOnly,
        2 => Filter::FirstKeyValueMatchingQualifiers(several(rng, 0, 2, qualifier)),
        3 => Filter::Prefix(name(rng, 0, 2)),
        4 => Filter::InclusiveStop(name(rng, 0, 2)),
        5 => Filter::Page(rng.u64(0..6)),
        6 => Filter::Row(comparison(rng, |rng| name(rng, 0, 2))),
        7 => Filter::FuzzyRow(several(rng, 0, 3, fuzzy_key)),
        8 => Filter::MultiRowRange(several(rng, 0, 3, row_range)),
        9 => pick(rng, &[Filter::RandomRow(0.0), Filter::RandomRow(1.0), Filter::FilterAll]),
        10 => Filter::Family(comparison(rng, family)),
        11 => Filter::Qualifier(comparison(rng, qualifier)),
        12 | 13 => Filter::Value(value_test(rng)),
        14 => Filter::ColumnPrefix(qualifier(rng)),
        15 => {
            let distinct = std::collections::BTreeSet::from_iter(several(rng, 0, 3, qualifier));
            Filter::MultipleColumnPrefix(distinct.into_iter().rev().collect())
        }
        16 => Filter::ColumnRange {
            min: qualifier(rng),
            min_inclusive: rng.bool(),
            max: qualifier(rng),
            max_inclusive: rng.bool(),
        },
        17 => Filter::ColumnPagination { limit: rng.u32(0..4), offset: rng.u32(0..4) },
        18 => Filter::ColumnPaginationFrom { limit: rng.u32(0..4), qualifier: qualifier(rng) },
        19 => Filter::ColumnCountGet(rng.u32(0..4)),
        20 => Filter::Timestamps(several(rng, 0, 5, |rng| timestamp(rng, now))),
        21 => Filter::TimeRange(time_range(rng, now)),
        22..25 => Filter::SingleColumnValue(column_test(rng)),
        25 => Filter::SingleColumnValueExclude(column_test(rng)),
        26 => {
            let ColumnTest { family, qualifier, comparison, .. } = column_test(rng);
            Filter::ColumnValue { family, qualifier, comparison }
        }
        27 => Filter::DependentColumn {
            family: family(rng),
            qualifier: qualifier(rng),
            drop: rng.bool(),
            comparison: sometimes(rng, 2, value_test),
        },
        28..39 => Filter::And(several(rng, 2, 3, inner)),
        39..48 => Filter::Or(several(rng, 2, 3, inner)),
        48..52 => Filter::Skip(inner(rng).into()),
        _ => Filter::While(inner(rng).into()),
    }
}

pub fn random_query(rng: &mut Rng, now: i64) -> Query {
    Query {
        columns: sometimes(rng, 3, |rng| several(rng, 1, 4, column)).unwrap_or_default(),
        versions: pick(rng, &[1, 1, 2, Query::ALL_VERSIONS]),
        time_range: sometimes(rng, 5, |rng| time_range(rng, now)).unwrap_or_default(),
        family_time_ranges: Vec::from_iter(sometimes(rng, 10, |rng| {
            (b"f".into(), time_range(rng, now))
        })),
        filter: sometimes(rng, 2, |rng| random_filter(rng, now, 3)),
        column_after: sometimes(rng, 10, column),
        column_limit: sometimes(rng, 10, |rng| rng.u32(0..5)),
        family_offset: sometimes(rng, 12, |rng| rng.u32(1..3)).unwrap_or(0),
        family_limit: sometimes(rng, 12, |rng| rng.u32(0..4)),
        existence_only: one_in(rng, 15),
        cache_blocks: !one_in(rng, 5),
    }
}

fn lookup(rng: &mut Rng) -> IndexLookup {
    let value = indexed_value(rng);
    let values = match rng.u32(..4) {
        0 => RowRange::single(&value),
        1 => RowRange::prefix(&value),
        2 => RowRange::new(value, []),
        _ => RowRange::new(name(rng, 0, 1), value),
    };
    IndexLookup { index: index(rng).0, values }
}

pub fn random_scan(rng: &mut Rng, now: i64) -> Scan {
    Scan {
        lookup: sometimes(rng, 4, lookup),
        ranges: if one_in(rng, 3) {
            vec![RowRange::default()]
        } else {
            several(rng, 1, 3, row_range)
        },
        reverse: one_in(rng, 3),
        after: sometimes(rng, 8, row_key),
        limit: sometimes(rng, 4, |rng| rng.u64(0..8)),
        query: random_query(rng, now),
    }
}
