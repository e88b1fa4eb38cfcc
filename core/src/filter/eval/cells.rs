//! Judging each cell, and then the row they make.

use super::node::{Node, Slice};
use super::{Candidate, Keep};
use crate::RowBatch;

/// A cell on its way through the tree.
pub(super) struct Shown<'a> {
    pub cell: &'a Candidate<'a>,
    /// A number that changes whenever the column does.
    pub column: u64,
    pub scratch: &'a mut String,
}

impl Candidate<'_> {
    #[inline]
    pub(super) fn is(&self, family: &[u8], qualifier: &[u8]) -> bool {
        self.qualifier == qualifier && self.family == family
    }
}

impl Keep {
    fn then(self, next: Keep) -> Keep {
        if next == Keep::Value { self } else { next }
    }
}

impl Slice {
    fn passes(&mut self, shown: &Shown<'_>) -> bool {
        let early = self.counted == 0 && shown.cell.qualifier < self.from.as_slice();
        if early || self.last_column == shown.column {
            return false;
        }
        self.last_column = shown.column;
        self.counted += 1;
        self.start < self.counted && self.counted <= self.end
    }
}

impl Node {
    /// What is kept of the cell, if it passes.
    pub fn judge(&mut self, shown: &mut Shown<'_>) -> Option<Keep> {
        let cell = shown.cell;
        let passes = match self {
            Node::Key(_) | Node::Page { .. } => true,
            Node::Pass(keep) => return Some(*keep),
            Node::Family(comparison) => comparison.holds(cell.family, shown.scratch),
            Node::Qualifiers(ranges) => {
                let next = ranges.partition_point(|range| !range.ends_after(cell.qualifier));
                ranges.get(next).is_some_and(|range| range.start.as_slice() <= cell.qualifier)
            }
            Node::Qualifier(comparison) => comparison.holds(cell.qualifier, shown.scratch),
            Node::Value(comparison) => comparison.holds(cell.value, shown.scratch),
            Node::Time(times) => times.contains(cell.timestamp),
            Node::First { found: true, .. } | Node::While { failed: true, .. } => false,
            Node::First { qualifiers, found } => {
                *found = qualifiers.as_ref().is_none_or(|sorted| {
                    sorted.binary_search_by(|listed| listed.as_slice().cmp(cell.qualifier)).is_ok()
                });
                true
            }
            Node::Slice(slice) => slice.passes(shown),
            Node::ColumnTest { test, matched, .. } => {
                if cell.is(&test.family, &test.qualifier)
                    && matched.is_none_or(|matched| !matched && !test.latest_only)
                {
                    *matched = Some(test.comparison.holds(cell.value, shown.scratch));
                }
                *matched != Some(false) || !test.latest_only
            }
            Node::ColumnValue { family, qualifier, comparison } => {
                cell.is(family, qualifier) && comparison.holds(cell.value, shown.scratch)
            }
            Node::Dependent { family, qualifier, .. } if !cell.is(family, qualifier) => true,
            Node::Dependent { drop, comparison, timestamps, .. } => {
                let counts = comparison.as_ref().is_none_or(|c| c.holds(cell.value, shown.scratch));
                timestamps.extend(counts.then_some(cell.timestamp));
                counts && !*drop
            }
            Node::And(all) => {
                return all.iter_mut().try_fold(Keep::Value, |k, n| Some(k.then(n.judge(shown)?)));
            }
            Node::Or { branches, reading } => {
                return reading.iter().filter_map(|&i| branches[i].judge(shown)).reduce(Keep::then);
            }
            Node::Skip { inner, failed } | Node::While { inner, failed, .. } => {
                let keep = inner.judge(shown);
                *failed |= keep.is_none();
                return keep;
            }
        };
        passes.then_some(Keep::Value)
    }

    /// Whether this node has yet to find a match among the versions of `cell`'s column.
    pub fn wants_history(&self, cell: &Candidate<'_>) -> bool {
        matches!(self, Node::ColumnTest { test, matched: Some(false), .. }
            if !test.latest_only && cell.is(&test.family, &test.qualifier))
    }

    /// Shows a version that the read did not ask for to the nodes that test every version.
    pub fn show_history(&mut self, shown: &mut Shown<'_>) {
        if self.wants_history(shown.cell) {
            self.judge(shown);
        }
        self.children_mut().iter_mut().for_each(|child| child.show_history(shown));
    }

    /// Removes cells from the last row of `out`, and returns whether any is left. As in HBase, a
    /// filter under `SKIP` or `WHILE` removes nothing.
    pub fn prune(&self, out: &mut RowBatch) -> bool {
        match self {
            Node::ColumnTest { test, exclude: true, .. } => {
                out.retain_cells(|c| c.qualifier() != test.qualifier || c.family() != test.family);
                out.iter().next_back().is_some_and(|row| !row.is_empty())
            }
            Node::Dependent { timestamps, .. } => {
                out.retain_cells(|c| timestamps.binary_search_by(|t| c.timestamp().cmp(t)).is_ok());
                out.iter().next_back().is_some_and(|row| !row.is_empty())
            }
            Node::And(all) => all.iter().all(|node| node.prune(out)),
            Node::Or { branches, reading } => reading.iter().all(|&i| branches[i].prune(out)),
            _ => true,
        }
    }

    /// The last word on a row that has cells left.
    pub fn accepts_row(&mut self) -> bool {
        match self {
            Node::Page { rows_left } => {
                *rows_left = rows_left.saturating_sub(1);
                true
            }
            Node::ColumnTest { test, matched, .. } => matched.unwrap_or(!test.filter_if_missing),
            Node::And(all) => all.iter_mut().all(Node::accepts_row),
            Node::Or { branches, reading } => reading.iter().any(|&i| branches[i].accepts_row()),
            Node::Skip { failed, .. } => !*failed,
            Node::While { inner, failed, .. } => {
                let accepted = inner.accepts_row();
                *failed |= !accepted;
                accepted
            }
            _ => true,
        }
    }
}
