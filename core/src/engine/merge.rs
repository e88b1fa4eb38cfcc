//! Merges the runs of one row into its live versions. Reads, flushes and compactions all use it,
//! which is why none of them can change an answer.

use smallvec::SmallVec;

use super::fragment::{Entry, FragmentBuilder, Kind};
use super::retention::Retention;
use super::run::Run;
use crate::slices::{below, compare};
use crate::{Result, blocking};

/// Below every timestamp: a marker that hides nothing.
const NONE: i64 = -1;
/// Each run beyond these counts as waste.
const USUAL_RUNS: usize = 3;
const STEPS_BEFORE_ANNOUNCING: u64 = 4096;

/// A run that has entries in the current column.
struct Member {
    run: usize,
    /// Newer runs hide its cells up to here,
    hidden_up_to: i64,
    /// and at this many of the leading timestamps in `Merger::deleted_at`.
    hidden_at: usize,
    finished: bool,
}

/// Walks a row column by column, and each column version by version.
pub(crate) struct Merger<'r, 'a> {
    runs: &'r mut [Run<'a>],
    retention: Retention,
    /// For each run, the highest family marker among newer runs.
    family_floors: SmallVec<[i64; 4]>,
    family_marker: i64,
    qualifier: SmallVec<[u8; 32]>,
    members: SmallVec<[Member; 4]>,
    deleted_up_to: i64,
    deleted_at: SmallVec<[i64; 2]>,
    /// The member whose current entry was last handed out.
    lent: Option<usize>,
    versions: u32,
    /// Markers, dead cells and extra runs dealt with: work that a compaction would save.
    pub wasted: u64,
    steps: u64,
}

impl<'r, 'a> Merger<'r, 'a> {
    pub fn new(runs: &'r mut [Run<'a>], retention: Retention) -> Self {
        let mut family_floors = SmallVec::new();
        let (mut family_marker, mut wasted) = (NONE, runs.len().saturating_sub(USUAL_RUNS) as u64);
        for run in runs.iter() {
            if family_marker == i64::MAX {
                wasted += 1;
                continue;
            }
            family_floors.push(family_marker);
            if let Some(up_to) = run.fragment().family_marker() {
                family_marker = family_marker.max(up_to);
                wasted += 1;
            }
        }
        Merger {
            runs: &mut runs[..family_floors.len()],
            retention,
            family_floors,
            family_marker,
            qualifier: SmallVec::new(),
            members: SmallVec::new(),
            deleted_up_to: NONE,
            deleted_at: SmallVec::new(),
            lent: None,
            versions: 0,
            wasted,
            steps: 0,
        }
    }

    #[inline]
    pub fn qualifier(&self) -> &[u8] {
        &self.qualifier
    }

    /// Leaves the current column and all others below `qualifier`. It never moves back.
    pub fn seek(&mut self, qualifier: &[u8]) -> Result<()> {
        self.leave_column()?;
        self.runs.iter_mut().try_for_each(|run| run.skip_while(|other| below(other, qualifier)))
    }

    /// Enters the column `qualifier`, which must lie ahead, if any run has it.
    pub fn find_column(&mut self, qualifier: &[u8]) -> Result<bool> {
        self.seek(qualifier)?;
        let present = self.runs.iter().any(|run| run.is_at(qualifier));
        Ok(present && self.next_column()?)
    }

    #[inline]
    fn leave_column(&mut self) -> Result<()> {
        let current = &self.qualifier[..];
        for member in self.members.iter().filter(|member| !member.finished) {
            let run = &mut self.runs[member.run];
            run.advance()?;
            run.skip_while(|other| !below(current, other))?;
        }
        self.members.clear();
        self.lent = None;
        Ok(())
    }

    /// Enters the next column, which may turn out to have no live version.
    pub fn next_column(&mut self) -> Result<bool> {
        self.leave_column()?;
        self.step();
        let mut lowest: Option<&[u8]> = None;
        for (run, qualifier) in self.runs.iter().map(Run::qualifier).enumerate() {
            let Some(qualifier) = qualifier else { continue };
            match lowest.map(|lowest| compare(qualifier, lowest)) {
                Some(std::cmp::Ordering::Greater) => continue,
                Some(std::cmp::Ordering::Equal) => {}
                _ => self.members.clear(),
            }
            lowest = Some(qualifier);
            self.members.push(Member { run, hidden_up_to: NONE, hidden_at: 0, finished: false });
        }
        let Some(lowest) = lowest else { return Ok(false) };
        self.qualifier.clear();
        self.qualifier.extend_from_slice(lowest);
        self.versions = 0;
        self.read_markers()?;
        Ok(true)
    }

    #[inline]
    fn read_markers(&mut self) -> Result<()> {
        self.deleted_up_to = NONE;
        self.deleted_at.clear();
        for at in 0..self.members.len() {
            let member = &mut self.members[at];
            member.hidden_up_to = self.deleted_up_to.max(self.family_floors[member.run]);
            member.hidden_at = self.deleted_at.len();
            while !self.members[at].finished {
                let run = &self.runs[self.members[at].run];
                let fragment = run.fragment();
                match fragment.kind(run.index) {
                    Kind::DeleteUpTo => {
                        self.deleted_up_to = self.deleted_up_to.max(fragment.timestamp(run.index));
                    }
                    Kind::DeleteAt => self.deleted_at.push(fragment.timestamp(run.index)),
                    Kind::Put | Kind::Replace => break,
                }
                self.wasted += 1;
                self.advance(at)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn step(&mut self) {
        self.steps += 1;
        if self.steps == STEPS_BEFORE_ANNOUNCING {
            blocking::announce();
        }
    }

    #[inline]
    fn advance(&mut self, member: usize) -> Result<()> {
        self.step();
        let member = &mut self.members[member];
        let run = &mut self.runs[member.run];
        run.advance()?;
        member.finished = !run.is_at(&self.qualifier);
        Ok(())
    }

    /// The member with the highest cell that no marker hides, and that cell's timestamp.
    #[inline]
    fn highest(&mut self) -> Result<Option<(usize, i64)>> {
        let mut best = None;
        for at in 0..self.members.len() {
            while !self.members[at].finished {
                let member = &self.members[at];
                let run = &self.runs[member.run];
                let timestamp = run.fragment().timestamp(run.index);
                if timestamp <= member.hidden_up_to {
                    self.wasted += 1;
                    break;
                }
                if !self.deleted_at[..member.hidden_at].contains(&timestamp) {
                    if best.is_none_or(|(_, highest)| timestamp > highest) {
                        best = Some((at, timestamp));
                    }
                    break;
                }
                self.wasted += 1;
                self.advance(at)?;
            }
        }
        Ok(best)
    }

    /// Moves past the version last handed out and whatever it replaces. Returns whether it has
    /// yet to replace something, in a source older than these.
    #[inline]
    fn settle(&mut self) -> Result<bool> {
        let Some(mut member) = self.lent.take() else { return Ok(false) };
        loop {
            let run = &self.runs[self.members[member].run];
            let fragment = run.fragment();
            let (kind, timestamp) = (fragment.kind(run.index), fragment.timestamp(run.index));
            self.advance(member)?;
            if kind != Kind::Replace {
                return Ok(false);
            }
            match self.highest()? {
                Some((replaced, same)) if same == timestamp => member = replaced,
                _ => return Ok(true),
            }
        }
    }

    /// The current column's next live version, newest first.
    #[inline]
    pub fn next_version(&mut self) -> Result<Option<Entry<'_>>> {
        if self.versions >= self.retention.max_versions {
            return Ok(None);
        }
        loop {
            self.settle()?;
            let Some((member, timestamp)) = self.highest()? else { return Ok(None) };
            if !self.retention.keeps(self.versions, timestamp) {
                self.wasted += 1;
                return Ok(None);
            }
            self.lent = Some(member);
            let at = self.members[member].run;
            let ttl = self.runs[at].fragment().ttl(self.runs[at].index);
            if !self.retention.has_expired(timestamp, ttl) {
                self.versions += 1;
                return Ok(Some(self.runs[at].fragment().entry(self.runs[at].index)));
            }
            self.wasted += 1;
        }
    }

    /// Writes the merged row to `builder`, with its markers unless nothing older can exist.
    /// `make_room` runs before each entry is added, and may finish the builder's fragment.
    pub fn rewrite(
        mut self,
        keep_markers: bool,
        builder: &mut FragmentBuilder,
        mut make_room: impl FnMut(&mut FragmentBuilder) -> Result<()>,
    ) -> Result<()> {
        builder.family_marker =
            Some(self.family_marker).filter(|&up_to| keep_markers && up_to > NONE);
        while self.next_column()? {
            if keep_markers {
                let floor = self.deleted_up_to.max(self.family_marker);
                let mut exact = self.deleted_at.clone();
                exact.retain(|timestamp| *timestamp > floor);
                exact.sort_unstable();
                exact.dedup();
                let range = (floor > self.family_marker).then_some((Kind::DeleteUpTo, floor));
                for (kind, timestamp) in
                    range.into_iter().chain(exact.iter().map(|&t| (Kind::DeleteAt, t)))
                {
                    make_room(builder)?;
                    builder.push_marker(&self.qualifier, kind, timestamp);
                }
            }
            while let Some(entry) = self.next_version()? {
                make_room(builder)?;
                builder.push(entry);
                if !self.settle()? {
                    builder.set_last_kind(Kind::Put);
                }
            }
        }
        Ok(())
    }
}
