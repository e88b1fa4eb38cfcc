//! How far a read may jump within a row without changing the answer.

use std::cmp::Ordering;

use super::cells::Shown;
use super::node::Node;
use super::{Candidate, Step};

/// A place after the current cell. The variants are in order of distance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Jump<'a> {
    NextCell,
    NextColumn,
    Column(&'a [u8]),
    NextFamily,
    NextRow,
}

impl From<Jump<'_>> for Step {
    #[inline]
    fn from(jump: Jump<'_>) -> Step {
        match jump {
            Jump::NextCell => Step::NextCell,
            Jump::NextColumn => Step::NextColumn,
            Jump::Column(qualifier) => Step::SeekColumn(qualifier.to_vec()),
            Jump::NextFamily => Step::NextFamily,
            Jump::NextRow => Step::NextRow,
        }
    }
}

/// The nearest places at which a node, as it stands, might do something.
#[derive(Clone, Copy)]
pub(super) struct Reach<'a> {
    passes: Jump<'a>,
    changes_state: Jump<'a>,
}

impl<'a> Reach<'a> {
    fn stateless(passes: Jump<'a>) -> Self {
        Reach { passes, changes_state: Jump::NextRow }
    }

    fn both(jump: Jump<'a>) -> Self {
        Reach { passes: jump, changes_state: jump }
    }

    fn watching(changes_state: Jump<'a>) -> Self {
        Reach { passes: Jump::NextCell, changes_state }
    }

    pub fn nearest(self) -> Jump<'a> {
        self.passes.min(self.changes_state)
    }
}

fn towards<'a>(cell: &Candidate<'_>, family: &[u8], qualifier: &'a [u8]) -> Jump<'a> {
    match (cell.family.cmp(family), cell.qualifier.cmp(qualifier)) {
        (Ordering::Less, _) => Jump::NextFamily,
        (Ordering::Equal, Ordering::Less) => Jump::Column(qualifier),
        (Ordering::Equal, Ordering::Equal) => Jump::NextCell,
        _ => Jump::NextRow,
    }
}

impl Node {
    pub fn reach(&self, shown: &mut Shown<'_>) -> Reach<'_> {
        let cell = shown.cell;
        match self {
            Node::Family(comparison) if !comparison.holds(cell.family, shown.scratch) => {
                Reach::stateless(Jump::NextFamily)
            }
            Node::Qualifiers(ranges) => {
                let next = ranges.partition_point(|range| !range.ends_after(cell.qualifier));
                Reach::stateless(match ranges.get(next).map(|range| range.start.as_slice()) {
                    Some(start) if start <= cell.qualifier => Jump::NextCell,
                    Some(start) => Jump::Column(start),
                    None => Jump::NextFamily,
                })
            }
            Node::Time(times) if !times.reaches(cell.timestamp) => {
                Reach::stateless(Jump::NextColumn)
            }
            Node::First { found: true, .. } | Node::While { failed: true, .. } => {
                Reach::both(Jump::NextRow)
            }
            Node::First { .. } | Node::While { .. } | Node::Skip { failed: false, .. } => {
                Reach::both(Jump::NextCell)
            }
            Node::Skip { inner, .. } => inner.reach(shown),
            Node::Slice(slice) => Reach::both(match slice.from.as_slice() {
                _ if slice.counted >= slice.end => Jump::NextRow,
                from if slice.counted == 0 && cell.qualifier < from => Jump::Column(from),
                _ if slice.last_column == shown.column => Jump::NextColumn,
                _ => Jump::NextCell,
            }),
            Node::ColumnTest { test, matched: Some(false), .. } if test.latest_only => {
                Reach::both(Jump::NextRow)
            }
            Node::ColumnTest { test, .. } => {
                Reach::watching(towards(cell, &test.family, &test.qualifier))
            }
            Node::ColumnValue { family, qualifier, .. } => {
                Reach::stateless(towards(cell, family, qualifier))
            }
            Node::Dependent { family, qualifier, .. } => {
                Reach::watching(towards(cell, family, qualifier))
            }
            // A node is shown only the cells that those on its left pass.
            Node::And(all) => all.iter().fold(Reach::stateless(Jump::NextCell), |left, node| {
                let own = node.reach(shown);
                Reach {
                    passes: left.passes.max(own.passes),
                    changes_state: left.changes_state.min(own.changes_state.max(left.passes)),
                }
            }),
            Node::Or { branches, reading } => {
                reading.iter().fold(Reach::both(Jump::NextRow), |others, &index| {
                    let own = branches[index].reach(shown);
                    Reach {
                        passes: others.passes.min(own.passes),
                        changes_state: others.changes_state.min(own.changes_state),
                    }
                })
            }
            _ => Reach::stateless(Jump::NextCell),
        }
    }
}
