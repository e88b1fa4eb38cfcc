//! Finds a damaged file's sound blocks without its index, by trying each offset after a bad one.

use super::reader::block_seed;
use super::{Block, StoreFile};

/// Yields each sound block, with whether unreadable bytes came just before it.
pub(crate) struct BlockFinder<'a> {
    file: &'a StoreFile,
    size: u64,
    offset: u64,
    /// Bytes read ahead, and where they start.
    window: (u64, Vec<u8>),
}

impl<'a> BlockFinder<'a> {
    const WINDOW: u64 = 64 << 10;

    pub fn new(file: &'a StoreFile) -> Self {
        BlockFinder {
            file,
            size: file.size_on_disk().unwrap_or(0),
            offset: 0,
            window: (0, Vec::new()),
        }
    }

    /// The `len` bytes at the current offset.
    fn peek(&mut self, len: usize) -> Option<&[u8]> {
        let end = self.offset + len as u64;
        if end > self.size {
            return None;
        }
        if end > self.window.0 + self.window.1.len() as u64 {
            let ahead = (len as u64).max(Self::WINDOW).min(self.size - self.offset);
            let read = self
                .file
                .read(self.offset, ahead)
                .or_else(|_| self.file.read(self.offset, len as u64));
            self.window = (self.offset, read.ok()?);
        }
        self.window.1.get((self.offset - self.window.0) as usize..)?.get(..len)
    }

    fn block_here(&mut self) -> Option<(Block, usize)> {
        let size = Block::stored_size(self.peek(Block::FRAME_HEADER)?)?;
        let seed = block_seed(self.file.info.id, self.offset);
        Some((Block::decode(self.peek(size)?, seed)?, size))
    }
}

impl Iterator for BlockFinder<'_> {
    type Item = (Block, bool);

    fn next(&mut self) -> Option<(Block, bool)> {
        let start = self.offset;
        while self.offset < self.size {
            if let Some((block, size)) = self.block_here() {
                let after_gap = self.offset > start;
                self.offset += size as u64;
                return Some((block, after_gap));
            }
            self.offset += 1;
        }
        None
    }
}
