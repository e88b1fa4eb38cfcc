//! A store file's block index and Bloom filter, held in memory from the file's first use.
//!
//! Each block is known by its last row and, if that row goes on in the next block, by its last
//! qualifier too. So any column of a row of any width is two searches away.

use std::ops::Range;
use std::sync::Arc;

use super::bloom::{self, RowHash};
use super::cache::Slot;
use crate::RowRange;
use crate::engine::encoding::{Decoder, common_prefix, key_head, partition, put_bytes, put_varint};
use crate::slices::{below, same};

#[derive(Default)]
pub(super) struct IndexBuilder {
    blocks: u64,
    entries: Vec<u8>,
}

impl IndexBuilder {
    pub fn push(&mut self, stored_size: usize, last_row: &[u8], cut_at: Option<&[u8]>) {
        self.blocks += 1;
        put_varint(&mut self.entries, stored_size as u64);
        put_bytes(&mut self.entries, last_row);
        self.entries.push(cut_at.is_some().into());
        cut_at.inspect(|qualifier| put_bytes(&mut self.entries, qualifier));
    }

    pub fn finish(&self, owner: &[u8], bloom: &[u8], bloom_has_columns: bool) -> Vec<u8> {
        let mut out = Vec::new();
        put_bytes(&mut out, owner);
        out.push(bloom_has_columns.into());
        put_bytes(&mut out, bloom);
        put_varint(&mut out, self.blocks);
        out.extend_from_slice(&self.entries);
        out
    }
}

pub(crate) struct Index {
    pub(super) owner: Box<[u8]>,
    bloom: Box<[u8]>,
    bloom_has_columns: bool,
    /// The stored entries, and for each block where its last row is in them and where it ends.
    entries: Box<[u8]>,
    blocks: Vec<(usize, u64)>,
    /// What all last rows begin with, and the eight bytes of each that follow.
    prefix: Box<[u8]>,
    hints: Vec<u64>,
    pub(super) slots: Arc<[Slot]>,
}

impl Index {
    /// `data_size` is the bytes of the file that its blocks must take.
    pub(super) fn decode(bytes: &[u8], data_size: u64) -> Option<Index> {
        let mut decoder = Decoder::new(bytes, 0);
        let owner = decoder.sized()?.into();
        let bloom_has_columns = decoder.byte()? != 0;
        let bloom = decoder.sized()?.into();
        let count = decoder.length()?;
        let entries: Box<[u8]> = bytes.get(decoder.offset..)?.into();
        let mut decoder = Decoder::new(&entries, 0);
        let mut blocks = Vec::with_capacity(count.min(entries.len()));
        let mut end = 0;
        for _ in 0..count {
            end += decoder.length()? as u64;
            blocks.push((decoder.offset, end));
            decoder.sized()?;
            if decoder.byte()? != 0 {
                decoder.sized()?;
            }
        }
        let row = |&(at, _): &(usize, u64)| Decoder::new(&entries, at).sized().unwrap_or_default();
        let first = row(blocks.first()?);
        let prefix: Box<[u8]> = first[..common_prefix(first, row(blocks.last()?))].into();
        let hints =
            blocks.iter().map(|block| u64::from_be_bytes(key_head(row(block), prefix.len())));
        let hints = hints.collect();
        let slots = (0..count).map(|_| Slot::default()).collect();
        let index =
            Index { owner, bloom, bloom_has_columns, entries, blocks, prefix, hints, slots };
        (end == data_size).then_some(index)
    }

    #[inline]
    pub fn blocks(&self) -> usize {
        self.blocks.len()
    }

    /// Where in the file a run of blocks lies.
    pub fn extent(&self, blocks: Range<usize>) -> Range<u64> {
        let start = |block: usize| block.checked_sub(1).map_or(0, |before| self.blocks[before].1);
        start(blocks.start)..start(blocks.end)
    }

    /// The block's last row and, if the row goes on, its last qualifier.
    #[inline]
    pub fn last(&self, block: usize) -> (&[u8], Option<&[u8]>) {
        let mut decoder = Decoder::new(&self.entries, self.blocks[block].0);
        let row = decoder.sized().unwrap_or_default();
        (row, decoder.byte().filter(|&cut| cut != 0).and_then(|_| decoder.sized()))
    }

    /// The block where the first row at or after `key` starts, or [`Index::blocks`] if none does.
    #[inline]
    pub fn find_row(&self, key: &[u8]) -> usize {
        if !same(&key[..key.len().min(self.prefix.len())], &self.prefix) {
            return if *key < *self.prefix { 0 } else { self.blocks() };
        }
        let hint = u64::from_be_bytes(key_head(key, self.prefix.len()));
        let first = self.hints.partition_point(|&other| other < hint);
        if self.hints.get(first) != Some(&hint) {
            return first;
        }
        let ties = self.hints[first..].partition_point(|&other| other == hint);
        partition(first..first + ties, |block| below(self.last(block).0, key))
    }

    /// The first block from `from` on where `row` ends, or has a qualifier that is not `before`.
    pub fn find_column(&self, from: usize, row: &[u8], before: impl Fn(&[u8]) -> bool) -> usize {
        let passed =
            |block| matches!(self.last(block), (last, Some(cut)) if same(last, row) && before(cut));
        if from < self.blocks() && passed(from) {
            partition(from + 1..self.blocks(), passed)
        } else {
            from
        }
    }

    /// The blocks that may hold rows of `range`.
    pub fn blocks_of(&self, range: &RowRange) -> Range<usize> {
        let last = if range.stop.is_empty() { self.blocks() } else { self.find_row(&range.stop) };
        let first = self.find_row(&range.start);
        first..self.blocks().min(last + 1).max(first)
    }

    /// False only if the file has nothing that bears on these columns (with none, any) of the row.
    #[inline]
    pub fn may_hold(&self, row: RowHash, qualifiers: &[&[u8]]) -> bool {
        let has = |hash| bloom::may_contain(&self.bloom, hash);
        has(row.0)
            && (!self.bloom_has_columns
                || qualifiers.is_empty()
                || qualifiers.iter().any(|qualifier| has(row.column(qualifier)))
                || has(row.family_marker()))
    }
}
