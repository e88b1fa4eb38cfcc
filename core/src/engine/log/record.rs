//! One log record: all that one call wrote.
//!
//! `checksum u64 | tag u32 | length u32 | synced u64 | clock i64 | table id u64 | fragments`, with
//! each fragment preceded by its family's id. The checksum is seeded with the store's id and the
//! record's position, so bytes that are stale, moved or part of a value never pass for a record.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::engine::encoding::{Decoder, array_at, put_varint};
use crate::engine::fragment::{FragmentBuilder, Layout};

const HEADER: usize = 40;

/// Lets a search for records reject almost every offset without hashing.
fn tag(seed: u64) -> u32 {
    (seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32 | 1
}

#[derive(Default)]
pub(crate) struct RecordBuilder(Vec<u8>);

impl RecordBuilder {
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
        self.0.extend([0; HEADER]);
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Adds the builder's fragment, and returns where it lies in [`RecordBuilder::bytes`].
    #[inline]
    pub fn push(
        &mut self,
        family_id: u64,
        key: &[u8],
        builder: &mut FragmentBuilder,
    ) -> std::ops::Range<usize> {
        put_varint(&mut self.0, family_id);
        let start = self.0.len();
        builder.finish(key, false, &mut self.0);
        start..self.0.len()
    }

    #[inline]
    pub fn seal(&mut self, seed: u64, synced: u64, clock: i64, table_id: u64) {
        let len = self.0.len() as u32;
        self.0[8..12].copy_from_slice(&tag(seed).to_le_bytes());
        self.0[12..16].copy_from_slice(&len.to_le_bytes());
        self.0[16..24].copy_from_slice(&synced.to_le_bytes());
        self.0[24..32].copy_from_slice(&clock.to_le_bytes());
        self.0[32..40].copy_from_slice(&table_id.to_le_bytes());
        let checksum = xxh3_64_with_seed(&self.0[8..], seed);
        self.0[..8].copy_from_slice(&checksum.to_le_bytes());
    }
}

pub(crate) struct Record<'a> {
    pub start: u64,
    pub end: u64,
    pub synced: u64,
    pub clock: i64,
    pub table_id: u64,
    /// Each fragment with its family's id.
    pub fragments: Vec<(u64, &'a [u8])>,
}

impl<'a> Record<'a> {
    /// The record that `bytes` begin with, if one was written whole at `position`.
    pub fn parse(bytes: &'a [u8], store_id: u64, position: u64) -> Option<Record<'a>> {
        let seed = store_id ^ position;
        if u32::from_le_bytes(array_at(bytes, 8)) != tag(seed) {
            return None;
        }
        let bytes = bytes.get(..u32::from_le_bytes(array_at(bytes, 12)) as usize)?;
        let mut decoder = Decoder::new(bytes, 0);
        if decoder.u64()? != xxh3_64_with_seed(&bytes[8..], seed) {
            return None;
        }
        decoder.take(8)?;
        let (synced, clock, table_id) = (decoder.u64()?, decoder.u64()? as i64, decoder.u64()?);
        let mut fragments = Vec::new();
        while !decoder.is_empty() {
            let family_id = decoder.varint()?;
            fragments
                .push((family_id, decoder.take(Layout::parse(bytes, decoder.offset)?.size())?));
        }
        let end = position + bytes.len() as u64;
        Some(Record { start: position, end, synced, clock, table_id, fragments })
    }
}
