//! Writes a filter as text.

use std::fmt::Display;

use crate::Filter;
use crate::filter::{BitOp, ColumnTest, Comparator, Comparison};

#[derive(Default)]
pub(super) struct Printer {
    pub text: Vec<u8>,
    /// The first thing written that HBase's parser does not know.
    pub extension: Option<&'static str>,
}

impl Printer {
    pub fn filter(&mut self, filter: &Filter) {
        let (prefix, separator) = match filter {
            Filter::And(list) if !list.is_empty() => ("", " AND "),
            Filter::Or(list) if !list.is_empty() => ("", " OR "),
            Filter::Skip(_) => ("SKIP ", ""),
            Filter::While(_) => ("WHILE ", ""),
            _ => return self.term(filter),
        };
        for (index, child) in filter.children().iter().enumerate() {
            self.text.extend(if index == 0 { prefix } else { separator }.bytes());
            // HBase misreads a group that mixes operators, so each operator gets its own.
            let grouped = !child.children().is_empty();
            self.text.extend(grouped.then_some(b'('));
            self.filter(child);
            self.text.extend(grouped.then_some(b')'));
        }
    }

    fn term(&mut self, filter: &Filter) {
        let int = |number: &u32| (*number).min(i32::MAX as u32);
        match filter {
            Filter::KeyOnly { length_as_value: false } => self.open("KeyOnlyFilter"),
            Filter::KeyOnly { length_as_value: true } => self.open("KeyOnlyFilter").bare(true),
            Filter::FirstKeyOnly => self.open("FirstKeyOnlyFilter"),
            Filter::FirstKeyValueMatchingQualifiers(list) => {
                self.open_ours("FirstKeyValueMatchingQualifiersFilter").strings(list)
            }
            Filter::Prefix(prefix) => self.open("PrefixFilter").string(prefix),
            Filter::InclusiveStop(row) => self.open("InclusiveStopFilter").string(row),
            Filter::Page(rows) => self.open("PageFilter").bare((*rows).min(i64::MAX as u64)),
            Filter::Row(test) => self.open("RowFilter").comparison(test),
            Filter::FuzzyRow(keys) => keys.iter().fold(self.open_ours("FuzzyRowFilter"), |p, k| {
                p.string(&k.key).string(&Vec::from_iter(k.mask.iter().map(|bit| b'0' + bit)))
            }),
            Filter::MultiRowRange(ranges) => {
                let legal = ranges.iter().filter(|r| r.start == r.stop || !r.is_empty());
                legal.fold(self.open_ours("MultiRowRangeFilter"), |p, range| {
                    p.string(&range.start).bare(true).string(&range.stop).bare(false)
                })
            }
            Filter::RandomRow(chance) => self.open_ours("RandomRowFilter").bare(chance),
            Filter::Family(test) => self.open("FamilyFilter").comparison(test),
            Filter::Qualifier(test) => self.open("QualifierFilter").comparison(test),
            Filter::Value(test) => self.open("ValueFilter").comparison(test),
            Filter::ColumnPrefix(prefix) => self.open("ColumnPrefixFilter").string(prefix),
            Filter::MultipleColumnPrefix(all) => {
                self.open("MultipleColumnPrefixFilter").strings(all)
            }
            Filter::ColumnRange { min, min_inclusive, max, max_inclusive } => {
                self.open("ColumnRangeFilter").string(min).bare(min_inclusive);
                self.string(max).bare(max_inclusive)
            }
            Filter::ColumnPagination { limit, offset } => {
                self.open("ColumnPaginationFilter").bare(int(limit)).bare(int(offset))
            }
            Filter::ColumnPaginationFrom { limit, qualifier } => {
                self.extension.get_or_insert("ColumnPaginationFilter that starts at a qualifier");
                self.open("ColumnPaginationFilter").bare(int(limit)).string(qualifier)
            }
            Filter::ColumnCountGet(limit) => self.open("ColumnCountGetFilter").bare(int(limit)),
            Filter::Timestamps(list) => list.iter().fold(self.open("TimestampsFilter"), Self::bare),
            Filter::TimeRange(range) => {
                self.open_ours("TimeRangeFilter").bare(range.min).bare(range.max)
            }
            Filter::SingleColumnValue(test) => {
                self.open("SingleColumnValueFilter").column_test(test)
            }
            Filter::SingleColumnValueExclude(test) => {
                self.open("SingleColumnValueExcludeFilter").column_test(test)
            }
            Filter::ColumnValue { family, qualifier, comparison } => self
                .open("ColumnValueFilter")
                .string(family)
                .string(qualifier)
                .comparison(comparison),
            Filter::DependentColumn { family, qualifier, drop, comparison } => {
                self.open("DependentColumnFilter").string(family).string(qualifier).bare(drop);
                comparison.iter().fold(&mut *self, Self::comparison)
            }
            Filter::FilterAll => self.open_ours("FilterAllFilter"),
            // Only an empty list is a term. It passes everything, as the empty prefix does.
            Filter::And(_) | Filter::Or(_) | Filter::Skip(_) | Filter::While(_) => {
                self.open("ColumnPrefixFilter").string(b"")
            }
        };
        self.text.push(b')');
    }

    fn open(&mut self, name: &str) -> &mut Self {
        self.text.extend(name.bytes().chain([b'(']));
        self
    }

    fn open_ours(&mut self, name: &'static str) -> &mut Self {
        self.extension.get_or_insert(name);
        self.open(name)
    }

    fn bare(&mut self, argument: impl Display) -> &mut Self {
        let separator = if self.text.ends_with(b"(") { "" } else { ", " };
        self.text.extend(format!("{separator}{argument}").bytes());
        self
    }

    fn string(&mut self, bytes: &[u8]) -> &mut Self {
        self.bare('\'');
        for &byte in bytes {
            self.text.push(byte);
            self.text.extend((byte == b'\'').then_some(byte));
        }
        self.text.push(b'\'');
        self
    }

    fn strings(&mut self, list: &[Vec<u8>]) -> &mut Self {
        list.iter().fold(self, |printer, bytes| printer.string(bytes))
    }

    fn column_test(&mut self, test: &ColumnTest) -> &mut Self {
        self.string(&test.family).string(&test.qualifier).comparison(&test.comparison);
        match (test.filter_if_missing, test.latest_only) {
            (false, true) => self,
            (if_missing, latest_only) => self.bare(if_missing).bare(latest_only),
        }
    }

    fn comparison(&mut self, Comparison { op, comparator }: &Comparison) -> &mut Self {
        let (kind, operand): (_, Vec<u8>) = match comparator {
            Comparator::Binary(value) => ("binary", value.clone()),
            Comparator::BinaryPrefix(value) => ("binaryprefix", value.clone()),
            Comparator::Regex(regex) if regex.is_latin1() => ("regexbytes", regex.source().into()),
            Comparator::Regex(regex) => ("regexstring", regex.source().into()),
            Comparator::Substring(text) => ("substring", text.as_str().into()),
            Comparator::Bit(BitOp::And, value) => ("bitand", value.clone()),
            Comparator::Bit(BitOp::Or, value) => ("bitor", value.clone()),
            Comparator::Bit(BitOp::Xor, value) => ("bitxor", value.clone()),
            Comparator::Null => ("null", Vec::new()),
            Comparator::Long(number) => ("long", number.to_string().into()),
            Comparator::BigDecimal(number) => ("bigdecimal", number.to_string().into()),
            Comparator::BinaryComponent { value, offset } => {
                ("binarycomponent", [format!("{offset}:").as_bytes(), value].concat())
            }
        };
        if !["binary", "binaryprefix", "regexstring", "substring"].contains(&kind) {
            self.extension.get_or_insert(kind);
        }
        self.bare(op.symbol()).string(&[kind.as_bytes(), b":", &operand].concat())
    }
}
