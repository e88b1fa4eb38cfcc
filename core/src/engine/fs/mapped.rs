//! A disk file whose small overwrites go through a mapping, which spares the log a system call for
//! each write: about 0.7 of the 1.6 microseconds that a small put takes without it.

#![allow(unsafe_code, reason = "mapping a file is unsafe, and the gain is measured")]

use std::{fs, io};

use memmap2::{Advice, MmapMut, MmapOptions};

use super::File;
use crate::blocking;
use crate::sync::Mutex;

const WINDOW: u64 = 1 << 20;
/// A multiple of every page size.
const ALIGNMENT: u64 = 64 << 10;
/// ext4, XFS and tmpfs, which overwrite in place. One that copies on write needs new space, and
/// when it has none a store to a mapping kills the process.
const IN_PLACE: [u32; 3] = [0xEF53, 0x5846_5342, 0x0102_1994];

pub(super) struct MappedFile {
    file: fs::File,
    /// The mapped part of the file, and where it starts.
    window: Mutex<Option<(u64, MmapMut)>>,
}

impl MappedFile {
    /// Gives the file back if its file system is not one that is safe to map.
    pub fn new(file: fs::File) -> Result<MappedFile, fs::File> {
        match rustix::fs::fstatfs(&file) {
            Ok(system) if IN_PLACE.contains(&(system.f_type as u32)) => {
                Ok(MappedFile { file, window: Mutex::default() })
            }
            _ => Err(file),
        }
    }

    fn map_from(&self, offset: u64) -> io::Result<(u64, MmapMut)> {
        blocking::announce();
        let start = offset - offset % ALIGNMENT;
        let len = self.size()?.saturating_sub(start).min(WINDOW) as usize;
        // SAFETY: the folder's lock keeps other engines off the file, this one never shortens it,
        // and the mapping lies within its length.
        let map = unsafe { MmapOptions::new().offset(start).len(len).map_mut(&self.file) }?;
        // One fault for the whole window. Kernels before 5.14 take one for each page instead.
        map.advise(Advice::PopulateWrite).or_else(|error| match error.kind() {
            io::ErrorKind::InvalidInput => Ok(()),
            _ => Err(error),
        })?;
        Ok((start, map))
    }
}

#[inline]
fn place(window: &mut Option<(u64, MmapMut)>, offset: u64, len: usize) -> Option<&mut [u8]> {
    let (start, map) = window.as_mut()?;
    map.get_mut(offset.checked_sub(*start)? as usize..)?.get_mut(..len)
}

impl File for MappedFile {
    fn size(&self) -> io::Result<u64> {
        self.file.size()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        File::read_at(&self.file, buffer, offset)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        File::write_at(&self.file, bytes, offset)
    }

    fn overwrite(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let mut window = self.window.lock();
        if place(&mut window, offset, bytes.len()).is_none() {
            *window = self.map_from(offset).ok();
        }
        match place(&mut window, offset, bytes.len()) {
            Some(place) => place.copy_from_slice(bytes),
            None => self.write_at(bytes, offset)?,
        }
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync()
    }
}
