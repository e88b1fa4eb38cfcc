//! The block cache. Each block has a slot in its file's index, so a hit needs no hashing and
//! touches no shared lock. Eviction is CLOCK: a hit buys a block another turn of the queue.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::Block;
use crate::FamilySchema;
use crate::sync::{Mutex, RwLock};

const ENTRY_OVERHEAD: usize = 64;

/// What a read does to the cache.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Caching {
    /// Maintenance: it leaves no trace, in the statistics either.
    Unseen,
    /// It uses what is cached, and adds nothing.
    Bypass,
    Keep,
    /// For `in_memory` families.
    KeepLonger,
}

impl Caching {
    #[inline]
    pub fn of(family: &FamilySchema, cache_blocks: bool) -> Self {
        match (cache_blocks, family.in_memory) {
            (false, _) => Caching::Bypass,
            (true, false) => Caching::Keep,
            (true, true) => Caching::KeepLonger,
        }
    }

    /// The turns of the queue that a block survives after a hit.
    fn turns(self) -> u8 {
        match self {
            Caching::Unseen | Caching::Bypass => 0,
            Caching::Keep => 1,
            Caching::KeepLonger => 8,
        }
    }
}

#[derive(Default)]
pub(super) struct Slot {
    block: RwLock<Option<Block>>,
    turns: AtomicU8,
}

impl Slot {
    #[inline]
    pub fn get(&self, caching: Caching) -> Option<Block> {
        let block = self.block.read().as_ref().inspect(|block| block.prefetch())?.clone();
        if self.turns.load(Relaxed) < caching.turns() {
            self.turns.store(caching.turns(), Relaxed);
        }
        Some(block)
    }

    /// Returns the bytes freed.
    fn empty(&self) -> usize {
        self.block.write().take().map_or(0, |block| block.size() + ENTRY_OVERHEAD)
    }
}

pub(super) struct BlockCache {
    pub capacity: usize,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    cached: VecDeque<(Arc<[Slot]>, usize)>,
    size: usize,
}

impl BlockCache {
    pub fn new(capacity: usize) -> Self {
        BlockCache { capacity, queue: Mutex::default() }
    }

    pub fn size(&self) -> usize {
        self.queue.lock().size
    }

    pub fn insert(&self, slots: &Arc<[Slot]>, index: usize, block: &Block, caching: Caching) {
        let size = block.size() + ENTRY_OVERHEAD;
        if caching.turns() == 0 || size > self.capacity {
            return;
        }
        let mut queue = self.queue.lock();
        if slots[index].block.read().is_some() {
            return;
        }
        while queue.size + size > self.capacity
            && let Some((others, at)) = queue.cached.pop_front()
        {
            match others[at].turns.load(Relaxed) {
                0 => queue.size -= others[at].empty(),
                turns => {
                    others[at].turns.store(turns - 1, Relaxed);
                    queue.cached.push_back((others, at));
                }
            }
        }
        // A block read only once, as by a long scan, goes at its first turn.
        slots[index].turns.store(caching.turns() - 1, Relaxed);
        *slots[index].block.write() = Some(block.clone());
        queue.cached.push_back((slots.clone(), index));
        queue.size += size;
    }

    /// Drops the blocks of a file that is gone.
    pub fn forget(&self, slots: &Arc<[Slot]>) {
        if Arc::strong_count(slots) > 1 {
            let mut queue = self.queue.lock();
            queue.cached.retain(|(others, _)| !Arc::ptr_eq(others, slots));
            queue.size -= slots.iter().map(Slot::empty).sum::<usize>();
        }
    }
}
