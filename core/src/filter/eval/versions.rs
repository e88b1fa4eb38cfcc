//! Which versions of a column a read asks for, and so which a filter is shown.
//!
//! A read of `n` versions asks for the newest `n`, and also for the newest `n` that each timestamp
//! filter passes. At most `n` are returned.

use std::sync::Arc;

use super::Candidate;
use super::node::Node;
use crate::TimeRange;

#[derive(Clone)]
pub(super) enum Times {
    /// Ascending.
    Listed(Arc<[i64]>),
    Range(TimeRange),
}

impl Times {
    pub fn listed(timestamps: &[i64]) -> Times {
        let mut sorted = timestamps.to_vec();
        sorted.sort_unstable();
        Times::Listed(sorted.into())
    }

    pub fn contains(&self, timestamp: i64) -> bool {
        match self {
            Times::Listed(sorted) => sorted.binary_search(&timestamp).is_ok(),
            Times::Range(range) => range.contains(timestamp),
        }
    }

    /// Whether it might hold `timestamp` or an earlier one.
    pub fn reaches(&self, timestamp: i64) -> bool {
        match self {
            Times::Listed(sorted) => sorted.first().is_some_and(|&oldest| oldest <= timestamp),
            Times::Range(range) => range.min <= timestamp,
        }
    }
}

impl Node {
    /// Whether the timestamp filters alone let a cell with this timestamp pass.
    pub fn allows_time(&self, timestamp: i64) -> bool {
        match self {
            Node::Time(times) => times.contains(timestamp),
            Node::And(all) => all.iter().all(|node| node.allows_time(timestamp)),
            Node::Or { branches, .. } => branches.iter().any(|node| node.allows_time(timestamp)),
            _ => true,
        }
    }

    /// Those under `SKIP` or `WHILE` test the versions asked for, and ask for none themselves.
    fn collect_times(&self, found: &mut Vec<(Times, u32)>) {
        match self {
            Node::Time(times) => found.push((times.clone(), 0)),
            Node::Skip { .. } | Node::While { .. } => {}
            _ => self.children().iter().for_each(|child| child.collect_times(found)),
        }
    }
}

/// Counts the versions of the current column.
pub(super) struct Versions {
    limit: u32,
    seen: u32,
    kept: u32,
    /// Each timestamp filter, with the versions it has passed.
    timed: Vec<(Times, u32)>,
    column: u64,
    /// Whether the next cell may be of the column `family:qualifier`.
    in_column: bool,
    family: Vec<u8>,
    qualifier: Vec<u8>,
}

impl Versions {
    pub fn new(root: &Node, limit: u32) -> Versions {
        let mut timed = Vec::new();
        root.collect_times(&mut timed);
        let (family, qualifier) = (Vec::new(), Vec::new());
        Versions { limit, seen: 0, kept: 0, timed, column: 0, in_column: false, family, qualifier }
    }

    /// Moves on to `cell`, and returns a number for its column, counting from 1.
    #[inline]
    pub fn enter(&mut self, cell: &Candidate<'_>) -> u64 {
        self.in_column = self.in_column && cell.is(&self.family, &self.qualifier);
        if !self.in_column {
            self.column += 1;
            (self.seen, self.kept) = (0, 0);
            self.timed.iter_mut().for_each(|(_, passed)| *passed = 0);
        }
        self.column
    }

    /// Counts the version, and returns whether the read asks for it.
    #[inline]
    pub fn is_asked_for(&mut self, timestamp: i64, root: &Node) -> bool {
        let mut asked = take(&mut self.seen, self.limit);
        if !self.timed.is_empty() && root.allows_time(timestamp) {
            for (times, passed) in &mut self.timed {
                asked |= times.contains(timestamp) && take(passed, self.limit);
            }
        }
        asked
    }

    /// Counts a version that passed, and returns whether there is room for it.
    #[inline]
    pub fn keep(&mut self) -> bool {
        take(&mut self.kept, self.limit)
    }

    /// Whether the read might ask for a version after the one stamped `timestamp`.
    #[inline]
    pub fn wants_older(&self, timestamp: i64) -> bool {
        let wants =
            |(times, passed): &(Times, u32)| *passed < self.limit && times.reaches(timestamp);
        self.seen < self.limit || self.timed.iter().any(wants)
    }

    #[inline]
    pub fn stay_in_column(&mut self, cell: &Candidate<'_>) {
        if !self.in_column {
            cell.family.clone_into(&mut self.family);
            cell.qualifier.clone_into(&mut self.qualifier);
            self.in_column = true;
        }
    }

    #[inline]
    pub fn leave_column(&mut self) {
        self.in_column = false;
    }
}

#[inline]
fn take(count: &mut u32, limit: u32) -> bool {
    let room = *count < limit;
    *count += u32::from(room);
    room
}
