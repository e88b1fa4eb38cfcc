//! A folder in memory, for the `memory:` target.

use std::collections::HashMap;
use std::io::{self, Cursor, Read, Write};
use std::sync::Arc;

use super::{File, FileSystem};
use crate::sync::{Mutex, RwLock};

/// A folder that lives in memory and goes with its last reference.
#[derive(Default)]
pub struct MemoryFolder(Mutex<HashMap<String, Arc<MemoryFile>>>);

#[derive(Default)]
struct MemoryFile(RwLock<Vec<u8>>);

impl FileSystem for MemoryFolder {
    fn describe(&self, name: &str) -> String {
        format!("memory:{name}")
    }

    fn list(&self) -> io::Result<Vec<String>> {
        Ok(self.0.lock().keys().cloned().collect())
    }

    fn create(&self, name: &str) -> io::Result<Arc<dyn File>> {
        let file = Arc::new(MemoryFile::default());
        self.0.lock().insert(name.to_owned(), file.clone());
        Ok(file)
    }

    fn open(&self, name: &str) -> io::Result<Arc<dyn File>> {
        Ok(self.0.lock().get(name).ok_or(io::ErrorKind::NotFound)?.clone())
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let mut files = self.0.lock();
        let file = files.remove(from).ok_or(io::ErrorKind::NotFound)?;
        files.insert(to.to_owned(), file);
        Ok(())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.0.lock().remove(name).map(drop).ok_or(io::ErrorKind::NotFound.into())
    }

    fn sync_folder(&self) -> io::Result<()> {
        Ok(())
    }
}

impl File for MemoryFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.read().len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.0.read().get(offset as usize..).unwrap_or_default().read_exact(buffer)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let mut contents = self.0.write();
        let mut cursor = Cursor::new(&mut *contents);
        cursor.set_position(offset);
        cursor.write_all(bytes)
    }

    fn sync(&self) -> io::Result<()> {
        Ok(())
    }
}
