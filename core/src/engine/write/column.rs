//! Applies one mutation's operations on one column, in order, and says what to write.
//!
//! Most operations are blind: they become versions and markers without a look at what is stored.
//! That is sound because a version beyond the family's limit always sorts below those that
//! outrank it, so a delete "up to" a timestamp takes it along with them. Deleting one version, or
//! letting one expire by its own TTL, would uncover it. Those need the *exact* column, and write a
//! marker over everything that is already dead.

use std::collections::VecDeque;
use std::ops::Deref;

use smallvec::SmallVec;

use crate::engine::fragment::{Entry, FragmentBuilder, Kind};
use crate::engine::merge::Merger;
use crate::engine::retention::Retention;
use crate::limits::{self, MAX_VALUE};
use crate::model::mutation::decode_counter;
use crate::{Op, Result};

/// How much of the stored column the operations depend on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Depth {
    Blind,
    Newest,
    Exact,
}

impl Depth {
    pub fn of(op: &Op<&[u8]>, family_has_cell_ttls: bool) -> Depth {
        match op {
            Op::DeleteRow { .. } | Op::DeleteFamily { .. } | Op::DeleteColumn { .. } => {
                Depth::Blind
            }
            Op::DeleteVersion { .. } | Op::DeleteFamilyVersion { .. } => Depth::Exact,
            _ if family_has_cell_ttls => Depth::Exact,
            Op::Increment { .. } | Op::Append { .. } => Depth::Newest,
            Op::Put { .. } | Op::AddVersion { .. } => Depth::Blind,
        }
    }
}

/// A timestamp that the caller chose; `i64::MAX` is HBase's way to choose none.
#[inline]
pub(super) fn chosen(timestamp: Option<i64>) -> Option<i64> {
    timestamp.filter(|&timestamp| timestamp != i64::MAX)
}

/// A value from the request, or a copy, which for a counter needs no allocation.
#[derive(Clone)]
pub(super) enum Value<'a> {
    Given(&'a [u8]),
    Copied(SmallVec<[u8; 16]>),
}

impl Deref for Value<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Value::Given(bytes) => bytes,
            Value::Copied(bytes) => bytes,
        }
    }
}

pub(super) struct Version<'a> {
    pub timestamp: i64,
    pub value: Value<'a>,
    pub ttl: Option<u64>,
    /// How it is to be written; `None` if it is stored already.
    kind: Option<Kind>,
}

/// The times that a row's unstamped operations take.
#[derive(Clone, Copy)]
pub(super) struct Times {
    pub now: i64,
    /// `now`, or the checked cell's timestamp if that is later.
    pub put: i64,
}

pub(super) struct ColumnPlan<'a> {
    /// Newest first.
    versions: VecDeque<Version<'a>>,
    depth: Depth,
    retention: Retention,
    /// The markers to write. Stored versions that they cover and that live on are written again.
    delete_up_to: Option<i64>,
    delete_at: Vec<i64>,
    /// The marker that covers whatever is stored but dead, should it be needed.
    dead_up_to: Option<i64>,
    /// The cell that the last increment or append wrote.
    pub result: Option<Version<'a>>,
}

impl<'a> ColumnPlan<'a> {
    pub fn new() -> Self {
        ColumnPlan {
            versions: VecDeque::new(),
            depth: Depth::Blind,
            retention: Retention::KEEP_ALL,
            delete_up_to: None,
            delete_at: Vec::new(),
            dead_up_to: None,
            result: None,
        }
    }

    pub fn start(&mut self, depth: Depth, retention: Retention) {
        self.versions.clear();
        self.delete_at.clear();
        (self.delete_up_to, self.dead_up_to, self.result) = (None, None, None);
        (self.depth, self.retention) = (depth, retention);
    }

    /// Loads the column that `stored` has entered, as deep as is needed.
    pub fn load(&mut self, stored: &mut Merger<'_, '_>) -> Result<()> {
        while let Some(Entry { timestamp, value, ttl, .. }) = stored.next_version()? {
            self.versions.push_back(Version {
                timestamp,
                value: Value::Copied(SmallVec::from_slice(value)),
                ttl,
                kind: None,
            });
            if self.depth == Depth::Newest {
                return Ok(());
            }
        }
        let covered = if self.retention.min_versions > 0 {
            // A compaction that does not see this write ranks versions as they were, and could
            // expire one that has since moved up. So the whole column is written again.
            self.versions.front()
        } else {
            self.versions
                .back()
                .filter(|_| self.versions.len() as u32 == self.retention.max_versions)
        };
        self.dead_up_to = covered.map(|version| version.timestamp);
        Ok(())
    }

    pub fn apply(&mut self, op: Op<&'a [u8]>, times: Times) -> Result<()> {
        match op {
            Op::Put { timestamp, value, ttl, .. } => {
                let kind = if chosen(timestamp).is_some() { Kind::Replace } else { Kind::Put };
                self.put(chosen(timestamp).unwrap_or(times.put), Value::Given(value), ttl, kind);
            }
            Op::AddVersion { timestamp, value, ttl, .. } => {
                let timestamp = chosen(Some(timestamp)).unwrap_or(times.put);
                self.add(Version {
                    timestamp,
                    value: Value::Given(value),
                    ttl,
                    kind: Some(Kind::Put),
                });
            }
            Op::Increment { amount, ttl, .. } => self.update(ttl, times, |old| {
                let count = old.map_or(Ok(0), decode_counter)?;
                Ok(SmallVec::from_slice(&count.wrapping_add(amount).to_be_bytes()))
            })?,
            Op::Append { value, ttl, .. } => self.update(ttl, times, |old| {
                let old = old.unwrap_or_default();
                limits::check_size(
                    "the value after the append",
                    old.len() + value.len(),
                    MAX_VALUE,
                )?;
                Ok([old, value].concat().into())
            })?,
            Op::DeleteRow { up_to } | Op::DeleteFamily { up_to, .. } => self.drop_up_to(up_to),
            Op::DeleteColumn { up_to, .. } => {
                self.drop_up_to(up_to);
                self.delete_up_to = self.delete_up_to.max(up_to.or(Some(i64::MAX)));
            }
            Op::DeleteFamilyVersion { timestamp, .. } => while self.remove(timestamp) {},
            Op::DeleteVersion { timestamp, .. } => {
                let newest = self.versions.front().map(|version| version.timestamp);
                if let Some(timestamp) = chosen(timestamp).or(newest) {
                    self.remove(timestamp);
                }
            }
        }
        Ok(())
    }

    /// Where the versions stamped `timestamp` start, or would.
    fn place_of(&self, timestamp: i64) -> usize {
        self.versions.partition_point(|version| version.timestamp > timestamp)
    }

    fn put(&mut self, timestamp: i64, value: Value<'a>, ttl: Option<u64>, mut kind: Kind) {
        let place = self.place_of(timestamp);
        let latest = self.versions.get(place).filter(|version| version.timestamp == timestamp);
        if let Some(earlier_put) = latest.and_then(|version| version.kind) {
            self.versions.remove(place);
            kind = earlier_put;
        } else if self.depth == Depth::Exact && kind == Kind::Replace {
            self.remove(timestamp);
            kind = Kind::Put;
        }
        self.add(Version { timestamp, value, ttl, kind: Some(kind) });
    }

    fn add(&mut self, version: Version<'a>) {
        if self.retention.has_expired(version.timestamp, version.ttl) {
            return;
        }
        self.versions.insert(self.place_of(version.timestamp), version);
        if self.depth == Depth::Exact {
            self.cover_dead();
            while let Some(last) = self.versions.back()
                && !self.retention.keeps(self.versions.len() as u32 - 1, last.timestamp)
            {
                if last.kind.is_none() {
                    self.delete_up_to = self.delete_up_to.max(Some(last.timestamp));
                }
                self.versions.pop_back();
            }
        }
    }

    /// Replaces the newest value with a function of it.
    fn update(
        &mut self,
        ttl: Option<u64>,
        times: Times,
        change: impl FnOnce(Option<&[u8]>) -> Result<SmallVec<[u8; 16]>>,
    ) -> Result<()> {
        let old = self.versions.front().filter(|newest| self.retention.keeps(0, newest.timestamp));
        let value = Value::Copied(change(old.map(|old| &old.value[..]))?);
        let timestamp = old.map_or(times.now, |old| old.timestamp.max(times.now));
        let ttl = ttl.or(old.and_then(|old| old.ttl));
        self.result = Some(Version { timestamp, value: value.clone(), ttl, kind: None });
        self.put(timestamp, value, ttl, Kind::Put);
        Ok(())
    }

    fn drop_up_to(&mut self, up_to: Option<i64>) {
        self.versions.truncate(self.place_of(up_to.unwrap_or(i64::MAX)));
    }

    /// Removes the latest version stamped `timestamp`, and returns whether there was one.
    fn remove(&mut self, timestamp: i64) -> bool {
        let place = self.place_of(timestamp);
        if self.versions.get(place).is_none_or(|version| version.timestamp != timestamp) {
            return false;
        }
        if self.versions.remove(place).is_some_and(|removed| removed.kind.is_none()) {
            self.delete_at.push(timestamp);
        }
        self.cover_dead();
        true
    }

    fn cover_dead(&mut self) {
        self.delete_up_to = self.delete_up_to.max(self.dead_up_to);
    }

    pub fn write(&mut self, qualifier: &[u8], builder: &mut FragmentBuilder) {
        let covered = |timestamp: i64| Some(timestamp) <= self.delete_up_to;
        self.delete_at.retain(|&timestamp| !covered(timestamp));
        self.delete_at.sort_unstable();
        self.delete_at.dedup();
        if let Some(up_to) = self.delete_up_to {
            builder.push_marker(qualifier, Kind::DeleteUpTo, up_to);
        }
        self.delete_at.iter().for_each(|&at| builder.push_marker(qualifier, Kind::DeleteAt, at));
        for &Version { timestamp, ref value, ttl, kind } in &self.versions {
            let hidden = covered(timestamp) || self.delete_at.binary_search(&timestamp).is_ok();
            if let Some(kind) = kind.or(hidden.then_some(Kind::Put)) {
                builder.push(Entry { qualifier, timestamp, kind, ttl, value });
            }
        }
    }
}
