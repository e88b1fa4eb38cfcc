//! Judging a row by its key, and finding the next key that could pass.

use std::cmp::Ordering;

use super::RowVerdict;
use super::node::Node;
use crate::RowRange;
use crate::filter::{Comparator, Comparison, FuzzyKey};

pub(super) enum KeyTest {
    /// Normalised.
    Ranges(Vec<RowRange>),
    Compare(Comparison),
    Fuzzy(Vec<FuzzyKey>),
    Random(f32),
}

/// The byte strings that pass, as normalised ranges, if the comparison is one of bytewise order.
pub(super) fn passing_ranges(comparison: &Comparison) -> Option<Vec<RowRange>> {
    let equal = match &comparison.comparator {
        Comparator::Binary(operand) => RowRange::single(operand),
        Comparator::BinaryPrefix(operand) => RowRange::prefix(operand),
        _ => return None,
    };
    let less = (!equal.start.is_empty()).then(|| RowRange::new([], equal.start.clone()));
    let greater = (!equal.stop.is_empty()).then(|| RowRange::new(equal.stop.clone(), []));
    let parts =
        [(Ordering::Less, less), (Ordering::Equal, Some(equal)), (Ordering::Greater, greater)];
    let passing = parts.into_iter().filter(|(ordering, _)| comparison.op.holds(*ordering));
    Some(RowRange::normalize(passing.filter_map(|(_, range)| range).collect()))
}

impl RowVerdict {
    fn read_if(passes: bool) -> RowVerdict {
        if passes { RowVerdict::Read } else { RowVerdict::Skip }
    }

    /// Orders verdicts by how far they move the scan.
    fn compare(&self, other: &RowVerdict, reverse: bool) -> Ordering {
        let rank = |verdict: &RowVerdict| match verdict {
            RowVerdict::Read => 0,
            RowVerdict::Skip => 1,
            RowVerdict::Seek(_) => 2,
            RowVerdict::Done => 3,
        };
        match (self, other) {
            (RowVerdict::Seek(a), RowVerdict::Seek(b)) if reverse => b.cmp(a),
            (RowVerdict::Seek(a), RowVerdict::Seek(b)) => a.cmp(b),
            _ => rank(self).cmp(&rank(other)),
        }
    }

    fn nearest(all: impl Iterator<Item = RowVerdict>, reverse: bool) -> RowVerdict {
        all.min_by(|a, b| a.compare(b, reverse)).unwrap_or(RowVerdict::Done)
    }
}

impl KeyTest {
    fn judge(&self, key: &[u8], reverse: bool, scratch: &mut String) -> RowVerdict {
        match self {
            KeyTest::Ranges(ranges) => {
                let (below, rest) = ranges.split_at(ranges.partition_point(|r| !r.ends_after(key)));
                match (below.last(), rest.first()) {
                    (_, Some(range)) if range.start.as_slice() <= key => RowVerdict::Read,
                    (Some(range), _) if reverse => RowVerdict::Seek(range.stop.clone()),
                    (_, Some(range)) if !reverse => RowVerdict::Seek(range.start.clone()),
                    _ => RowVerdict::Done,
                }
            }
            KeyTest::Compare(comparison) => RowVerdict::read_if(comparison.holds(key, scratch)),
            KeyTest::Fuzzy(all) if all.iter().any(|fuzzy| fuzzy.mismatch(key).is_none()) => {
                RowVerdict::Read
            }
            KeyTest::Fuzzy(all) => {
                RowVerdict::nearest(all.iter().map(|fuzzy| fuzzy.judge(key, reverse)), reverse)
            }
            KeyTest::Random(chance) => RowVerdict::read_if(fastrand::f32() < *chance),
        }
    }
}

impl FuzzyKey {
    /// The first fixed byte that `key` gets wrong. A short key is judged on the bytes it has.
    fn mismatch(&self, key: &[u8]) -> Option<usize> {
        (0..key.len().min(self.key.len())).find(|&at| self.mask[at] == 0 && key[at] != self.key[at])
    }

    fn judge(&self, key: &[u8], reverse: bool) -> RowVerdict {
        let Some(at) = self.mismatch(key) else { return RowVerdict::Read };
        let seek = |length: usize, last: u8| RowVerdict::Seek([&key[..length], &[last]].concat());
        match (reverse, key[at] < self.key[at]) {
            (false, true) => seek(at, self.key[at]),
            (false, false) => match (0..at).rfind(|&i| self.mask[i] == 1 && key[i] < u8::MAX) {
                Some(gap) => seek(gap, key[gap] + 1),
                None => RowVerdict::Done,
            },
            (true, false) => {
                let fixed = self.mask[at..].iter().take_while(|&&any| any == 0).count();
                let highest = [&key[..at], &self.key[at..at + fixed]].concat();
                RowVerdict::Seek(RowRange::prefix(&highest).stop)
            }
            (true, true) if at == 0 => RowVerdict::Done,
            (true, true) => seek(at, 0),
        }
    }
}

impl Node {
    /// Forgets the previous row, and judges this one's key.
    pub fn start_row(&mut self, key: &[u8], reverse: bool, scratch: &mut String) -> RowVerdict {
        match self {
            Node::Key(test) => return test.judge(key, reverse, scratch),
            Node::Page { rows_left: 0 } | Node::While { ended: true, .. } => {
                return RowVerdict::Done;
            }
            Node::First { found, .. } => *found = false,
            Node::Slice(slice) => slice.counted = 0,
            Node::ColumnTest { matched, .. } => *matched = None,
            Node::Dependent { timestamps, .. } => timestamps.clear(),
            Node::And(all) => {
                let verdicts = all.iter_mut().map(|node| node.start_row(key, reverse, scratch));
                return verdicts.max_by(|a, b| a.compare(b, reverse)).unwrap_or(RowVerdict::Read);
            }
            Node::Or { branches, reading } => {
                reading.clear();
                let verdicts = branches.iter_mut().enumerate().map(|(index, branch)| {
                    let verdict = branch.start_row(key, reverse, scratch);
                    reading.extend(matches!(verdict, RowVerdict::Read).then_some(index));
                    verdict
                });
                return RowVerdict::nearest(verdicts, reverse);
            }
            Node::Skip { inner, failed } => {
                *failed = false;
                return inner.start_row(key, reverse, scratch);
            }
            Node::While { inner, failed, .. } => {
                *failed = !matches!(inner.start_row(key, reverse, scratch), RowVerdict::Read);
                if *failed {
                    return RowVerdict::Done;
                }
            }
            _ => {}
        }
        RowVerdict::Read
    }

    /// Normalised ranges that hold every key this node passes, if it knows any.
    pub fn row_ranges(&self) -> Option<Vec<RowRange>> {
        let inner = self.children().iter().map(Node::row_ranges);
        match self {
            Node::Key(KeyTest::Ranges(ranges)) => Some(ranges.clone()),
            Node::Or { .. } => {
                Some(RowRange::normalize(inner.collect::<Option<Vec<_>>>()?.concat()))
            }
            _ => intersection(&inner.flatten().collect::<Vec<_>>()),
        }
    }
}

/// By halves: each `!=` adds a range, so one list at a time would take quadratic time.
fn intersection(lists: &[Vec<RowRange>]) -> Option<Vec<RowRange>> {
    if lists.len() < 2 {
        return lists.first().cloned();
    }
    let (left, right) = lists.split_at(lists.len() / 2);
    Some(RowRange::intersect_all(&intersection(left)?, &intersection(right)?))
}
