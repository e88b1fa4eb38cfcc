//! A position among the entries that one source holds for one row.

use bytes::Bytes;
use smallvec::SmallVec;

use super::file::{Block, Caching, StoreFile};
use super::fragment::{Fragment, Layout};
use crate::Result;
use crate::slices::same;

/// The sources of one row of one family, newest first.
pub(crate) type Runs<'a> = SmallVec<[Run<'a>; 4]>;

pub(crate) enum Buffer<'a> {
    Borrowed(&'a [u8]),
    Memstore(Bytes),
    Block(Block),
}

/// Where a fragment lies in a store file, so that the rest of a wide row can be fetched.
#[derive(Clone, Copy)]
pub(crate) struct Origin<'a> {
    pub file: &'a StoreFile,
    pub block: usize,
    pub caching: Caching,
}

pub(crate) struct Run<'a> {
    buffer: Buffer<'a>,
    layout: Layout,
    origin: Option<Origin<'a>>,
    pub index: usize,
}

impl<'a> Run<'a> {
    #[inline]
    pub fn new(buffer: Buffer<'a>, layout: Layout, origin: Option<Origin<'a>>) -> Self {
        Run { buffer, layout, origin, index: 0 }
    }

    #[inline(always)]
    pub fn fragment(&self) -> Fragment<'_> {
        self.layout.view(match &self.buffer {
            Buffer::Borrowed(bytes) => bytes,
            Buffer::Memstore(bytes) => bytes,
            Buffer::Block(block) => block.fragments(),
        })
    }

    /// The current entry's qualifier, or `None` at the row's end.
    #[inline(always)]
    pub fn qualifier(&self) -> Option<&[u8]> {
        (self.index < self.layout.count()).then(|| self.fragment().qualifier(self.index))
    }

    #[inline(always)]
    pub fn is_at(&self, qualifier: &[u8]) -> bool {
        self.qualifier().is_some_and(|current| same(current, qualifier))
    }

    #[inline(always)]
    pub fn advance(&mut self) -> Result<()> {
        self.index += 1;
        self.follow(&|_| false)
    }

    /// Moves forward past every qualifier that is `before`.
    #[inline]
    pub fn skip_while(&mut self, before: impl Fn(&[u8]) -> bool) -> Result<()> {
        if !self.qualifier().is_some_and(&before) {
            return Ok(());
        }
        self.index += 1;
        if self.qualifier().is_some_and(&before) {
            self.index = self.fragment().search(self.index + 1, &before);
        }
        self.follow(&before)
    }

    #[inline(always)]
    fn follow(&mut self, before: &dyn Fn(&[u8]) -> bool) -> Result<()> {
        if self.index >= self.layout.count() && self.layout.continues() {
            return self.fetch(before);
        }
        Ok(())
    }

    /// Moves to the later block that holds the row's first qualifier that is not `before`.
    fn fetch(&mut self, before: &dyn Fn(&[u8]) -> bool) -> Result<()> {
        let Some(mut origin) = self.origin else { return Ok(()) };
        let index = origin.file.index()?;
        origin.block = index.find_column(origin.block + 1, self.fragment().key(), before);
        let block = origin.file.block(origin.block, origin.caching)?;
        self.layout = origin.file.layout(&block, 0)?;
        self.index = self.layout.view(block.fragments()).search(0, before);
        self.buffer = Buffer::Block(block);
        self.origin = Some(origin);
        Ok(())
    }
}
