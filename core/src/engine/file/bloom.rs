//! A Bloom filter that keeps each key's bits in one cache line. Its stored form is ours to keep
//! stable, which no library promises.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const LINE: usize = 64;
const BITS_PER_KEY: usize = 10;
const PROBES: u32 = 6;

/// A row key's hash, from which those of its columns and its family marker derive.
#[derive(Clone, Copy)]
pub(crate) struct RowHash(pub(super) u64);

impl RowHash {
    #[inline]
    pub fn new(key: &[u8]) -> Self {
        RowHash(xxh3_64(key))
    }

    #[inline]
    pub(super) fn column(self, qualifier: &[u8]) -> u64 {
        xxh3_64_with_seed(qualifier, self.0)
    }

    #[inline]
    pub(super) fn family_marker(self) -> u64 {
        xxh3_64_with_seed(&[], !self.0)
    }
}

/// `(byte, mask)` for each of a hash's bits in a filter of `len` bytes.
#[inline]
fn probes(hash: u64, len: usize) -> impl Iterator<Item = (usize, u8)> {
    let line = (((hash >> 32) * (len / LINE) as u64) >> 32) as usize;
    let bits = hash.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (1..=PROBES).map(move |probe| {
        let bit = (bits >> (64 - 9 * probe)) as usize % (8 * LINE);
        (line * LINE + bit / 8, 1 << (bit % 8))
    })
}

pub(super) fn build(hashes: &[u64]) -> Vec<u8> {
    let len = (hashes.len() * BITS_PER_KEY).div_ceil(8 * LINE) * LINE;
    let mut filter = vec![0; len];
    for (byte, mask) in hashes.iter().flat_map(|&hash| probes(hash, len)) {
        filter[byte] |= mask;
    }
    filter
}

/// An empty filter rules nothing out.
#[inline]
pub(super) fn may_contain(filter: &[u8], hash: u64) -> bool {
    probes(hash, filter.len())
        .all(|(byte, mask)| filter.get(byte).is_none_or(|bits| bits & mask != 0))
}
