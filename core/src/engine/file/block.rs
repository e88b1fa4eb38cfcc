//! A block: a few kilobytes of fragments, and a directory to find a row without touching others.
//!
//! Decompressing is all the decoding there is:
//! `rows u32 | prefix length u32 | rows x key hint u32 | rows x offset u32 | fragments`.
//! A hint is the four bytes of a key that follow the prefix all the block's keys share.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Compression;
use crate::engine::encoding::{array_at, common_prefix, key_head, partition};
use crate::engine::fragment::{Fragment, Layout};
use crate::slices::{below, prefetch};

const HEADER: usize = 8;
const RAW: u8 = 0;
const LZ4: u8 = 1;
const ZSTD: u8 = 2;
const ZSTD_LEVEL: i32 = 3;
/// The largest block size, plus the largest cell, with room to spare.
const LARGEST_BLOCK: usize = 128 << 20;
/// How many distinct sets of qualifiers a block's rows can share at a time.
const SHAPES: usize = 8;

#[derive(Clone)]
pub(crate) struct Block {
    bytes: Arc<[u8]>,
    /// Copied out of `bytes`, so that the directory can be fetched without waiting for its header.
    rows: usize,
}

impl Block {
    /// `codec u8 | decoded length u32 | payload length u32` come before the payload, and
    /// `checksum u64` after it.
    pub const FRAME_HEADER: usize = 9;

    /// The size of the stored block that `header` begins, if it could begin one.
    pub fn stored_size(header: &[u8]) -> Option<usize> {
        let [decoded, payload] = [1, 5].map(|at| u32::from_le_bytes(array_at(header, at)) as usize);
        let plausible = *header.first()? <= ZSTD
            && (1..=decoded).contains(&payload)
            && decoded <= LARGEST_BLOCK;
        plausible.then_some(Block::FRAME_HEADER + payload + 8)
    }

    /// Verifies and decompresses a stored block. `seed` ties it to its file and offset.
    pub fn decode(stored: &[u8], seed: u64) -> Option<Block> {
        let (frame, checksum) = stored.split_last_chunk()?;
        let (header, payload) = frame.split_at_checked(Block::FRAME_HEADER)?;
        if Block::stored_size(header)? != stored.len()
            || xxh3_64_with_seed(frame, seed).to_le_bytes() != *checksum
        {
            return None;
        }
        let len = u32::from_le_bytes(array_at(header, 1)) as usize;
        let mut bytes: Arc<[u8]> = match header[0] {
            RAW => payload.into(),
            _ => std::iter::repeat_n(0, len).collect(),
        };
        let buffer = Arc::get_mut(&mut bytes)?;
        let decoded = match header[0] {
            RAW => payload.len(),
            LZ4 => lz4_flex::block::decompress_into(payload, buffer).ok()?,
            ZSTD => zstd::bulk::decompress_to_buffer(payload, buffer).ok()?,
            _ => return None,
        };
        let block = Block { rows: u32::from_le_bytes(array_at(&bytes, 0)) as usize, bytes };
        (decoded == len && block.rows() > 0 && HEADER + 8 * block.rows() <= len).then_some(block)
    }

    #[inline(always)]
    fn word(&self, index: usize) -> u32 {
        u32::from_le_bytes(array_at(&self.bytes, 4 * index))
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Starts fetching the directory, and the first row, whose qualifiers the others often share.
    #[inline]
    pub fn prefetch(&self) {
        let wanted = HEADER + 8 * self.rows + 128;
        prefetch(&self.bytes[..wanted.min(self.bytes.len()).min(2 << 10)]);
    }

    /// The buffer that this block's layouts describe.
    #[inline(always)]
    pub fn fragments(&self) -> &[u8] {
        self.bytes.get(HEADER + 8 * self.rows()..).unwrap_or_default()
    }

    #[inline(always)]
    fn offset(&self, row: usize) -> usize {
        self.word(2 + self.rows() + row) as usize
    }

    #[inline]
    pub fn key(&self, row: usize) -> &[u8] {
        Layout::key_at(self.fragments(), self.offset(row))
    }

    /// Starts fetching the rows that a scan is about to read.
    #[inline]
    pub fn prefetch_from(&self, row: usize) {
        let rest = self.fragments().get(self.offset(row)..).unwrap_or_default();
        prefetch(&rest[..rest.len().min(4 << 10)]);
    }

    /// Starts fetching a row, or the start of a large one.
    #[inline]
    pub fn prefetch_row(&self, row: usize) {
        let end = if row + 1 < self.rows { self.offset(row + 1) } else { self.fragments().len() };
        let start = self.offset(row);
        prefetch(self.fragments().get(start..end.min(start + (2 << 10))).unwrap_or_default());
    }

    #[inline(always)]
    pub fn layout(&self, row: usize) -> Option<Layout> {
        Layout::parse(self.fragments(), self.offset(row))
    }

    /// The first row at or after `key`, which must not sort after the block's last.
    #[inline]
    pub fn seek(&self, key: &[u8]) -> usize {
        let prefix = self.word(1) as usize;
        // A key without the block's prefix has a meaningless hint, but then it is before them all.
        if !below(self.key(0), key) {
            return 0;
        }
        let hint = u32::from_be_bytes(key_head(key, prefix));
        partition(1..self.rows(), |row| match self.word(2 + row).cmp(&hint) {
            std::cmp::Ordering::Equal => {
                self.prefetch_row(row);
                below(self.key(row), key)
            }
            order => order.is_lt(),
        })
    }
}

pub(crate) struct BlockBuilder {
    compression: Compression,
    zstd: Option<zstd::bulk::Compressor<'static>>,
    fragments: Vec<u8>,
    offsets: Vec<u32>,
    /// `(entries, offset, length)` of qualifiers that later rows may share.
    shapes: Vec<(usize, usize, usize)>,
    decoded: Vec<u8>,
    compressed: Vec<u8>,
}

impl BlockBuilder {
    pub fn new(compression: Compression) -> Self {
        BlockBuilder {
            compression,
            zstd: None,
            fragments: Vec::new(),
            offsets: Vec::new(),
            shapes: Vec::new(),
            decoded: Vec::new(),
            compressed: Vec::new(),
        }
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.fragments.len() + 8 * self.offsets.len()
    }

    pub fn last_key(&self) -> &[u8] {
        Layout::key_at(&self.fragments, self.offsets.last().map_or(0, |&offset| offset as usize))
    }

    #[inline]
    pub fn push(&mut self, fragment: Fragment<'_>) {
        let (count, qualifiers) = (fragment.layout.count(), fragment.qualifiers());
        let shared = self.shapes.iter().rev().take(SHAPES).find_map(|&(entries, offset, len)| {
            (entries == count && &self.fragments[offset..offset + len] == qualifiers)
                .then_some(offset)
        });
        self.offsets.push(self.fragments.len() as u32);
        let offset = fragment.copy_to(&mut self.fragments, shared);
        if shared.is_none() {
            self.shapes.push((count, offset, qualifiers.len()));
        }
    }

    /// Appends the block in its stored form to `out`, and starts afresh.
    pub fn finish(&mut self, seed: u64, out: &mut Vec<u8>) {
        let prefix = common_prefix(Layout::key_at(&self.fragments, 0), self.last_key());
        let hints = self.offsets.iter().map(|&offset| {
            u32::from_be_bytes(key_head(Layout::key_at(&self.fragments, offset as usize), prefix))
        });
        let header = [self.offsets.len() as u32, prefix as u32];
        self.decoded.clear();
        for word in header.into_iter().chain(hints).chain(self.offsets.iter().copied()) {
            self.decoded.extend(word.to_le_bytes());
        }
        self.decoded.append(&mut self.fragments);
        self.offsets.clear();
        self.shapes.clear();

        // Saving less than a sixteenth is not worth decompressing on every read.
        let len = self.decoded.len();
        let (codec, payload) = match self.compress().filter(|&(_, size)| size < len - len / 16) {
            Some((codec, size)) => (codec, &self.compressed[..size]),
            None => (RAW, &self.decoded[..]),
        };
        let start = out.len();
        out.push(codec);
        out.extend((len as u32).to_le_bytes());
        out.extend((payload.len() as u32).to_le_bytes());
        out.extend_from_slice(payload);
        out.extend(xxh3_64_with_seed(&out[start..], seed).to_le_bytes());
    }

    fn compress(&mut self) -> Option<(u8, usize)> {
        let room = lz4_flex::block::get_maximum_output_size(self.decoded.len());
        self.compressed.resize(room.max(self.compressed.len()), 0);
        let out = &mut self.compressed[..];
        match self.compression {
            Compression::None => None,
            Compression::Lz4 | Compression::Snappy | Compression::Lzo => {
                Some((LZ4, lz4_flex::block::compress_into(&self.decoded, out).ok()?))
            }
            Compression::Zstd | Compression::Gz | Compression::Bzip2 => {
                if self.zstd.is_none() {
                    self.zstd = zstd::bulk::Compressor::new(ZSTD_LEVEL).ok();
                }
                Some((ZSTD, self.zstd.as_mut()?.compress_to_buffer(&self.decoded, out).ok()?))
            }
        }
    }
}
