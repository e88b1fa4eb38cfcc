//! The unflushed writes of one family of one region.
//!
//! Each row is a stack of fragments, newest on top. When the top few are of like size they are
//! merged into one, as in a binary counter, so a row of any width or write rate has O(log n) of
//! them and a write copies O(log n) cells on average. Nothing is changed in place: a reader at an
//! earlier log position follows `previous` to the stack as it was then.
//!
//! One thread writes at a time. Readers hold the lock only while they pick up references.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Bound;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use super::encoding::{array_at, key_head};
use super::fragment::{Fragment, FragmentBuilder, Layout};
use super::index::MemoryIndexes;
use super::merge::Merger;
use super::retention::Retention;
use super::run::{Buffer, Run, Runs};
use crate::RowRange;
use crate::slices::compare;
use crate::sync::{Mutex, RwLock};
use bytes::{Bytes, BytesMut};

const MERGE_AT: usize = 4;
/// Fragments this small merge whatever their sizes.
const SMALL_FRAGMENT: usize = 256;
/// Bounds how long one write can hold the lock.
const LARGEST_MERGE: usize = 8 << 20;
/// Small enough that the allocator reuses chunks rather than mapping new ones.
const LARGEST_CHUNK: usize = 96 << 10;
/// A row's share of a half-full tree node, and a layer's of a vector that doubles.
const ROW_OVERHEAD: usize = 2 * size_of::<(Key, u32)>();
const LAYER_OVERHEAD: usize = 3 * size_of::<Layer>() / 2;

/// A row key whose first 23 bytes and capped length compare as three integers.
///
/// It sorts in reverse. The tree searches each node from the left, so ascending keys, the commonest
/// order of writing, then find their place at the first comparison.
#[derive(Clone, PartialEq, Eq)]
struct Key {
    head: [u64; 3],
    tail: Box<[u8]>,
}

impl Key {
    #[inline]
    fn new(key: &[u8]) -> Key {
        let mut head = key_head::<24>(key, 0);
        head[23] = key.len().min(24) as u8;
        let head = [0, 8, 16].map(|at| u64::from_be_bytes(array_at(&head, at)));
        Key { head, tail: key.get(23..).unwrap_or_default().into() }
    }
}

impl Ord for Key {
    #[inline(always)]
    fn cmp(&self, other: &Key) -> std::cmp::Ordering {
        let ([a, b, c], [x, y, z]) = (self.head, other.head);
        (x, y, z).cmp(&(a, b, c)).then_with(|| compare(&other.tail, &self.tail))
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Key) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

/// An index that no layer has.
const BOTTOM: u32 = u32::MAX;

struct Layer {
    fragment: Bytes,
    /// The log position from which this is the top of its row's stack.
    position: u64,
    /// The rest of the stack.
    below: u32,
    /// The top of the stack before this write.
    previous: u32,
}

#[derive(Default)]
struct Contents {
    rows: BTreeMap<Key, u32>,
    layers: Vec<Layer>,
    chunk: BytesMut,
    allocated: usize,
}

/// When a write happened, and what may be dropped as of then.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    /// Where its log record starts and ends.
    pub start: u64,
    pub end: u64,
    pub retention: Retention,
}

/// Buffers for merging, which all memstores can share.
#[derive(Default)]
pub(crate) struct MergeSpace {
    builder: FragmentBuilder,
    merged: Vec<u8>,
}

pub(crate) struct Memstore {
    contents: RwLock<Contents>,
    pub indexes: Mutex<MemoryIndexes>,
    size: AtomicUsize,
    /// Where the log record of its first write starts; `u64::MAX` while it is empty.
    first_position: AtomicU64,
}

impl Default for Memstore {
    fn default() -> Self {
        let first_position = AtomicU64::new(u64::MAX);
        Memstore {
            contents: RwLock::default(),
            indexes: Mutex::default(),
            size: AtomicUsize::new(0),
            first_position,
        }
    }
}

/// The row's layers as of `position`, newest first.
#[inline]
fn stack(layers: &[Layer], top: u32, position: u64) -> impl Iterator<Item = &Layer> + Clone {
    let layer = move |index: u32| layers.get(index as usize);
    let mut history = std::iter::successors(layer(top), move |newer| layer(newer.previous));
    let top = history.find(|layer| layer.position <= position);
    std::iter::successors(top, move |upper| layer(upper.below))
}

/// The writer has parsed every fragment here, so a failure cannot happen.
#[inline]
fn layout_of(fragment: &[u8]) -> Layout {
    Layout::parse(fragment, 0).unwrap_or_default()
}

/// Merges `fragment` with the top of its row's stack if that is due, and returns what stays below.
fn merge_top(
    layers: &[Layer],
    top: u32,
    fragment: &[u8],
    retention: Retention,
    space: &mut MergeSpace,
) -> Option<u32> {
    let mut total = fragment.len();
    let alike = stack(layers, top, u64::MAX).take_while(move |layer| {
        // With no slack, writes that each came out a little smaller would never merge.
        let fits = layer.fragment.len() <= (2 * total).max(SMALL_FRAGMENT);
        total += layer.fragment.len();
        fits && total <= LARGEST_MERGE
    });
    let (last, bottom) = alike.clone().enumerate().last()?;
    if last + 2 < MERGE_AT {
        return None;
    }
    let fragments = std::iter::once(fragment).chain(alike.map(|layer| &layer.fragment[..]));
    let mut runs: Runs<'_> =
        fragments.map(|bytes| Run::new(Buffer::Borrowed(bytes), layout_of(bytes), None)).collect();
    space.builder.clear();
    space.merged.clear();
    Merger::new(&mut runs, retention).rewrite(true, &mut space.builder, |_| Ok(())).ok()?;
    space.builder.finish(Layout::key_at(fragment, 0), false, &mut space.merged);
    Some(bottom.below)
}

impl Contents {
    fn insert(&mut self, fragment: &[u8], stamp: &Stamp, space: &mut MergeSpace) {
        let index = self.layers.len() as u32;
        let key = Key::new(Layout::key_at(fragment, 0));
        let previous = match self.rows.entry(key) {
            Entry::Occupied(mut row) => row.insert(index),
            Entry::Vacant(row) => {
                self.allocated += ROW_OVERHEAD + row.key().tail.len();
                row.insert(index);
                BOTTOM
            }
        };
        let merged = merge_top(&self.layers, previous, fragment, stamp.retention, space);
        let below = merged.unwrap_or(previous);
        let fragment = self.store(if merged.is_some() { &space.merged } else { fragment });
        self.layers.push(Layer { fragment, position: stamp.end, below, previous });
        self.allocated += LAYER_OVERHEAD;
    }

    #[inline]
    fn store(&mut self, bytes: &[u8]) -> Bytes {
        if bytes.len() > self.chunk.capacity() {
            let capacity = (self.allocated / 2).min(LARGEST_CHUNK);
            if bytes.len() > capacity / 4 {
                self.allocated += bytes.len();
                return Bytes::copy_from_slice(bytes);
            }
            self.chunk = BytesMut::with_capacity(capacity);
            self.allocated += capacity;
        }
        self.chunk.extend_from_slice(bytes);
        self.chunk.split().freeze()
    }
}

impl Memstore {
    /// Adds fragments, and returns the bytes by which the memstore grew.
    pub fn insert<'a>(
        &self,
        fragments: impl Iterator<Item = &'a [u8]>,
        stamp: &Stamp,
        space: &mut MergeSpace,
    ) -> usize {
        let mut contents = self.contents.write();
        let before = contents.allocated;
        if before == 0 {
            self.first_position.store(stamp.start, Ordering::Release);
        }
        fragments.for_each(|fragment| contents.insert(fragment, stamp, space));
        self.size.fetch_add(contents.allocated - before, Ordering::Relaxed);
        contents.allocated - before
    }

    /// Brings a column's index up to date, and returns the bytes by which the memstore grew.
    pub fn update_index(&self, qualifier: &[u8]) -> usize {
        let mut indexes = self.indexes.lock();
        indexes.update(self, qualifier);
        self.size.fetch_add(indexes.uncharged, Ordering::Relaxed);
        std::mem::take(&mut indexes.uncharged)
    }

    /// Visits the fragments added after the first `seen`, and counts them in.
    pub fn visit_new_fragments(&self, seen: &mut usize, mut visit: impl FnMut(Fragment<'_>)) {
        let contents = self.contents.read();
        let new = &contents.layers[*seen..];
        if new.len() > 1024 {
            crate::blocking::announce();
        }
        new.iter().for_each(|Layer { fragment, .. }| visit(layout_of(fragment).view(fragment)));
        *seen = contents.layers.len();
    }

    /// The bytes of memory it holds.
    pub fn size(&self) -> usize {
        self.size.load(Ordering::Relaxed)
    }

    pub fn rows(&self) -> usize {
        self.contents.read().rows.len()
    }

    /// Where the log record of its first write starts.
    #[inline]
    pub fn first_position(&self) -> Option<u64> {
        Some(self.first_position.load(Ordering::Acquire)).filter(|&position| position != u64::MAX)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first_position().is_none()
    }

    /// Adds the row's fragments as of `position` to `runs`.
    #[inline]
    pub fn get(&self, key: &[u8], position: u64, runs: &mut Runs<'_>) {
        if self.is_empty() {
            return;
        }
        let contents = self.contents.read();
        let Some(&top) = contents.rows.get(&Key::new(key)) else { return };
        for Layer { fragment, .. } in stack(&contents.layers, top, position) {
            runs.push(Run::new(Buffer::Memstore(fragment.clone()), layout_of(fragment), None));
        }
    }

    /// Adds to `out` the fragments, as of `position`, of the first `rows` rows of `range` (the last,
    /// in reverse), each marked if it ends its row. Shrinks `range` to the rest, and returns
    /// whether that may hold more.
    pub fn read_rows(
        &self,
        range: &mut RowRange,
        reverse: bool,
        position: u64,
        rows: usize,
        out: &mut Vec<(Bytes, Layout, bool)>,
    ) -> bool {
        if range.is_empty() {
            return false;
        }
        let contents = self.contents.read();
        let stop = match &range.stop[..] {
            [] => Bound::Unbounded,
            stop => Bound::Excluded(Key::new(stop)),
        };
        let mut tops = contents.rows.range((stop, Bound::Included(Key::new(&range.start)))).rev();
        let mut last = BOTTOM;
        for _ in 0..rows {
            let next = if reverse { tops.next_back() } else { tops.next() };
            let Some((_, &top)) = next else { return false };
            let layers = stack(&contents.layers, top, position);
            out.extend(
                layers.map(|l| (l.fragment.clone(), layout_of(&l.fragment), l.below == BOTTOM)),
            );
            last = top;
        }
        let Some(last) = contents.layers.get(last as usize) else { return false };
        let key = Layout::key_at(&last.fragment, 0);
        if reverse {
            range.stop = key.to_vec();
        } else {
            range.start = RowRange::successor(key);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::fragment::{Entry, Kind};

    /// A merged fragment can be larger than its parts together, which once stopped all merging.
    #[test]
    fn a_row_keeps_few_fragments_whatever_the_sizes_of_its_writes() {
        for columns_in in [|_| 1, |_| 400, |write| 300 - write] as [fn(usize) -> usize; 3] {
            let (memstore, mut space) = (Memstore::default(), MergeSpace::default());
            for write in 0..256 {
                let (mut builder, mut fragment) = (FragmentBuilder::default(), Vec::new());
                for column in 0..columns_in(write) {
                    let qualifier = &(write * 1000 + column).to_be_bytes();
                    builder.push(Entry {
                        qualifier,
                        timestamp: write as i64,
                        kind: Kind::Put,
                        ttl: None,
                        value: b"v",
                    });
                }
                builder.finish(b"row", false, &mut fragment);
                let stamp = Stamp { start: 0, end: 1, retention: Retention::KEEP_ALL };
                memstore.insert(std::iter::once(&fragment[..]), &stamp, &mut space);
                let mut runs = Runs::new();
                memstore.get(b"row", 1, &mut runs);
                assert!(runs.len() <= 9, "{} fragments after {write} writes", runs.len());
            }
        }
    }
}
