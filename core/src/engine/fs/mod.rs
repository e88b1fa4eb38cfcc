//! File access. The engine does all its I/O through these traits, so tests can crash it at will.

mod disk;
#[cfg(target_os = "linux")]
mod mapped;
mod memory;

use std::io;
use std::sync::Arc;

pub use disk::DiskFolder;
pub use memory::MemoryFolder;

/// One flat folder. Creations, renames and removals last only once `sync_folder` has returned.
pub trait FileSystem: Send + Sync {
    /// How error messages name the file `name`, or with an empty name the folder.
    fn describe(&self, name: &str) -> String;
    /// The names of all files.
    fn list(&self) -> io::Result<Vec<String>>;
    /// Creates an empty file for writing, in place of any with that name.
    fn create(&self, name: &str) -> io::Result<Arc<dyn File>>;
    /// Opens a file for reading.
    fn open(&self, name: &str) -> io::Result<Arc<dyn File>>;
    /// Renames a file atomically, in place of any with the new name.
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    /// Removes a file.
    fn remove(&self, name: &str) -> io::Result<()>;
    /// Makes the folder's entries durable.
    fn sync_folder(&self) -> io::Result<()>;
}

/// An open file. What is written lasts only once `sync` has returned.
pub trait File: Send + Sync {
    /// The file's length in bytes.
    fn size(&self) -> io::Result<u64>;
    /// Fills `buffer` from `offset`, or fails with [`io::ErrorKind::UnexpectedEof`].
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
    /// Writes all of `bytes` at `offset`, growing the file if need be.
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
    /// Like `write_at`, for a few bytes within the file's length that will not be synced soon.
    fn overwrite(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.write_at(bytes, offset)
    }
    /// Makes the file's contents and length durable.
    fn sync(&self) -> io::Result<()>;
}
