//! What makes a filter legal, however it was built.

use std::collections::HashSet;

use super::{Comparator, Filter, FuzzyKey};
use crate::limits::{self, MAX_FILTER, MAX_FILTER_DEPTH};
use crate::{Error, Result};

/// The most memory that all of a filter's regular expressions may take.
const MAX_REGEX_MEMORY: usize = 64 << 20;

/// What the parts of a filter seen so far add up to.
#[derive(Default)]
pub(super) struct Budget {
    /// Never more than the length of their text.
    bytes: usize,
    regex_memory: usize,
}

impl Filter {
    /// Fails if the filter is past a limit or has an illegal argument.
    pub fn validate(&self) -> Result<()> {
        Budget::default().add_tree(self, 1)
    }
}

pub(super) fn too_deep() -> Error {
    Error::invalid(format!("the filter nests past the limit of {MAX_FILTER_DEPTH} levels"))
}

impl Budget {
    fn add_tree(&mut self, filter: &Filter, level: usize) -> Result<()> {
        if level > MAX_FILTER_DEPTH {
            return Err(too_deep());
        }
        self.add(filter)?;
        filter.children().iter().try_for_each(|child| self.add_tree(child, level + 1))
    }

    /// Checks and counts one filter, leaving out those inside it.
    pub fn add(&mut self, filter: &Filter) -> Result<()> {
        self.bytes += 1 + operand_bytes(filter);
        if let Some(comparison) = filter.comparison() {
            comparison.validate()?;
            self.bytes += match &comparison.comparator {
                Comparator::Binary(value)
                | Comparator::BinaryPrefix(value)
                | Comparator::Bit(_, value)
                | Comparator::BinaryComponent { value, .. } => value.len(),
                Comparator::Substring(text) => text.as_str().chars().count(),
                Comparator::Regex(pattern) => {
                    self.regex_memory += pattern.memory();
                    pattern.source().len()
                }
                Comparator::Null | Comparator::Long(_) | Comparator::BigDecimal(_) => 0,
            };
        }
        limits::check_size("the filter", self.bytes, MAX_FILTER)?;
        let compiled = "the compiled form of the filter's regular expressions";
        limits::check_size(compiled, self.regex_memory, MAX_REGEX_MEMORY)?;
        check_arguments(filter)
    }
}

fn operand_bytes(filter: &Filter) -> usize {
    match filter {
        Filter::Prefix(bytes)
        | Filter::InclusiveStop(bytes)
        | Filter::ColumnPrefix(bytes)
        | Filter::ColumnPaginationFrom { qualifier: bytes, .. } => bytes.len(),
        Filter::MultipleColumnPrefix(list) | Filter::FirstKeyValueMatchingQualifiers(list) => {
            list.iter().map(|bytes| 1 + bytes.len()).sum()
        }
        Filter::FuzzyRow(keys) => keys.iter().map(|fuzzy| 1 + 2 * fuzzy.key.len()).sum(),
        Filter::MultiRowRange(list) => list.iter().map(|r| 1 + r.start.len() + r.stop.len()).sum(),
        Filter::Timestamps(timestamps) => timestamps.len(),
        Filter::ColumnRange { min, max, .. } => min.len() + max.len(),
        Filter::SingleColumnValue(test) | Filter::SingleColumnValueExclude(test) => {
            test.family.len() + test.qualifier.len()
        }
        Filter::ColumnValue { family, qualifier, .. }
        | Filter::DependentColumn { family, qualifier, .. } => family.len() + qualifier.len(),
        _ => 0,
    }
}

fn check_arguments(filter: &Filter) -> Result<()> {
    let fits = |FuzzyKey { key, mask }: &FuzzyKey| {
        key.len() == mask.len() && mask.iter().all(|&byte| byte <= 1)
    };
    Err(Error::invalid(match filter {
        Filter::Timestamps(list) => {
            return list.iter().copied().try_for_each(limits::check_timestamp);
        }
        Filter::TimeRange(range) => return range.validate(),
        Filter::MultipleColumnPrefix(list) if HashSet::<_>::from_iter(list).len() < list.len() => {
            "column prefixes must be distinct"
        }
        Filter::FuzzyRow(keys) if !keys.iter().all(fits) => {
            "a fuzzy mask needs a 0 (fixed) or 1 (any) for each byte of its key"
        }
        Filter::RandomRow(chance) if chance.is_nan() => "a row's chance must be a number",
        _ => return Ok(()),
    }))
}
