//! Store files: immutable, checksummed, sorted runs of fragments, one family each.
//!
//! `blocks | sealed index and Bloom filter | length of that`. `docs/formats.md` has the details.

mod block;
mod bloom;
mod cache;
mod finder;
mod index;
mod reader;
mod writer;

pub(crate) use block::Block;
pub(crate) use bloom::RowHash;
pub(crate) use cache::Caching;
pub(crate) use finder::BlockFinder;
pub(crate) use reader::{FileInfo, Files, Owner, StoreFile};
pub(crate) use writer::FileWriter;

const MAGIC: &[u8; 8] = b"widerowS";
