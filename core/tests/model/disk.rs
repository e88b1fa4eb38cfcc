//! A simulated disk that knows what has been synced, and so what a power cut could leave.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use fastrand::Rng;

use widerow_core::fs::{File, FileSystem};

const SECTOR: usize = 512;

/// A handle. Clones share one disk.
#[derive(Clone, Default)]
pub struct Disk(Arc<Mutex<State>>);

/// A disk at one moment. Copies share the bytes that have not changed.
#[derive(Clone, Default)]
pub struct Image {
    names: BTreeMap<String, usize>,
    synced_names: BTreeMap<String, usize>,
    /// The changes between those two, in order.
    unsynced: Vec<Change>,
    files: BTreeMap<usize, Contents>,
}

/// Removes one name and adds another, atomically.
#[derive(Clone)]
struct Change {
    remove: Option<String>,
    add: Option<(String, usize)>,
}

#[derive(Clone, Default)]
struct Contents {
    synced: Arc<Vec<u8>>,
    current: Arc<Vec<u8>>,
    /// The writes between those two, in order.
    unsynced: Vec<(usize, Arc<[u8]>)>,
}

#[derive(Default)]
struct State {
    image: Image,
    next_file: usize,
    /// The image after each change, while recording.
    history: Option<Vec<Image>>,
    /// Syncs do nothing for files whose names end in this, or for the folder if it is `/`.
    ignored_syncs: Option<&'static str>,
    /// The changes and reads attempted so far, and which of them fail, by number.
    attempts: u64,
    failing: Range<u64>,
}

struct OpenFile {
    disk: Disk,
    id: usize,
    name: String,
}

impl Change {
    fn apply(&self, names: &mut BTreeMap<String, usize>) {
        self.remove.iter().for_each(|name| _ = names.remove(name));
        names.extend(self.add.clone());
    }
}

fn write_into(contents: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    let end = offset + bytes.len();
    if contents.len() < end {
        contents.extend_from_slice(&vec![0; end - contents.len()]);
    }
    contents[offset..end].copy_from_slice(bytes);
}

impl Contents {
    /// Each sector holds what some number of its unsynced writes left there.
    fn after_power_cut(&self, mut survives: impl FnMut() -> bool) -> Contents {
        let mut bytes = self.synced.clone();
        let mut stale = vec![false; self.current.len() / SECTOR + 1];
        for (offset, written) in &self.unsynced {
            let (mut at, end) = (*offset, offset + written.len());
            while at < end {
                let next = end.min((at / SECTOR + 1) * SECTOR);
                stale[at / SECTOR] |= !survives();
                if !stale[at / SECTOR] {
                    write_into(Arc::make_mut(&mut bytes), at, &written[at - offset..next - offset]);
                }
                at = next;
            }
        }
        // The new length can last even where the data did not.
        if bytes.len() < self.current.len() && survives() {
            write_into(Arc::make_mut(&mut bytes), self.current.len(), &[]);
        }
        Contents { synced: bytes.clone(), current: bytes, unsynced: Vec::new() }
    }
}

impl Image {
    /// Keeps all that was synced, and each other sector and folder change with this probability.
    pub fn after_power_cut(&self, rng: &mut Rng, chance: f64) -> Image {
        let mut survives = || rng.f64() < chance;
        let mut names = self.synced_names.clone();
        self.unsynced.iter().filter(|_| survives()).for_each(|change| change.apply(&mut names));
        let files = names.values().map(|id| (*id, self.files[id].after_power_cut(&mut survives)));
        Image { files: files.collect(), synced_names: names.clone(), names, unsynced: Vec::new() }
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.names.iter().map(|(name, id)| (name.as_str(), &self.files[id].current[..]))
    }

    pub fn with_flipped_byte(&self, name: &str, at: usize, bits: u8) -> Image {
        let mut image = self.clone();
        let contents = image.files.get_mut(&self.names[name]).unwrap();
        Arc::make_mut(&mut contents.current)[at] ^= bits;
        contents.synced = contents.current.clone();
        image
    }
}

impl From<Image> for Disk {
    fn from(image: Image) -> Disk {
        let next_file = image.files.keys().last().map_or(0, |last| last + 1);
        Disk(Arc::new(Mutex::new(State { image, next_file, ..State::default() })))
    }
}

impl State {
    fn attempt(&mut self) -> io::Result<()> {
        self.attempts += 1;
        let fails = self.failing.contains(&(self.attempts - 1));
        if fails { Err(io::Error::other("simulated fault")) } else { Ok(()) }
    }
}

impl Disk {
    /// The number of changes and reads attempted so far.
    pub fn attempts(&self) -> u64 {
        self.0.lock().unwrap().attempts
    }

    /// Makes the attempts with these numbers fail, and no others.
    pub fn fail(&self, attempts: Range<u64>) {
        self.0.lock().unwrap().failing = attempts;
    }

    pub fn image(&self) -> Image {
        self.0.lock().unwrap().image.clone()
    }

    /// Returns the image after each change since the last call, and goes on recording.
    pub fn take_history(&self) -> Vec<Image> {
        self.0.lock().unwrap().history.replace(Vec::new()).unwrap_or_default()
    }

    pub fn ignore_syncs(&self, of: &'static str) {
        self.0.lock().unwrap().ignored_syncs = Some(of);
    }

    fn change(&self, change: impl FnOnce(&mut State) -> io::Result<()>) -> io::Result<()> {
        let state = &mut *self.0.lock().unwrap();
        state.attempt()?;
        change(state)?;
        state.history.iter_mut().for_each(|history| history.push(state.image.clone()));
        Ok(())
    }

    fn change_names(&self, remove: Option<&str>, add: Option<&str>) -> io::Result<()> {
        self.change(|State { image, next_file, .. }| {
            let id = match remove {
                Some(name) => *image.names.get(name).ok_or(io::ErrorKind::NotFound)?,
                None => std::mem::replace(next_file, *next_file + 1),
            };
            image.files.entry(id).or_default();
            let change =
                Change { remove: remove.map(Into::into), add: add.map(|n| (n.into(), id)) };
            change.apply(&mut image.names);
            image.unsynced.push(change);
            Ok(())
        })
    }
}

impl FileSystem for Disk {
    fn describe(&self, name: &str) -> String {
        format!("simulated/{name}")
    }

    fn list(&self) -> io::Result<Vec<String>> {
        Ok(self.0.lock().unwrap().image.names.keys().cloned().collect())
    }

    fn create(&self, name: &str) -> io::Result<Arc<dyn File>> {
        self.change_names(None, Some(name))?;
        self.open(name)
    }

    fn open(&self, name: &str) -> io::Result<Arc<dyn File>> {
        let id = *self.0.lock().unwrap().image.names.get(name).ok_or(io::ErrorKind::NotFound)?;
        Ok(Arc::new(OpenFile { disk: self.clone(), id, name: name.to_owned() }))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.change_names(Some(from), Some(to))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.change_names(Some(name), None)
    }

    fn sync_folder(&self) -> io::Result<()> {
        self.change(|State { image, ignored_syncs, .. }| {
            if *ignored_syncs != Some("/") {
                image.synced_names = image.names.clone();
                image.unsynced.clear();
            }
            Ok(())
        })
    }
}

impl OpenFile {
    fn contents(&self) -> Arc<Vec<u8>> {
        self.disk.0.lock().unwrap().image.files[&self.id].current.clone()
    }
}

impl File for OpenFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.contents().len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.disk.0.lock().unwrap().attempt()?;
        self.contents().get(offset as usize..).unwrap_or_default().read_exact(buffer)
    }

    /// A write that fails leaves its first half behind.
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let write = |state: &mut State, bytes: &[u8]| {
            let contents = state.image.files.get_mut(&self.id).unwrap();
            write_into(Arc::make_mut(&mut contents.current), offset as usize, bytes);
            contents.unsynced.push((offset as usize, bytes.into()));
            Ok(())
        };
        let half = &bytes[..bytes.len() / 2];
        let result = self.disk.change(|state| write(state, bytes));
        result.or_else(|error| write(&mut self.disk.0.lock().unwrap(), half).and(Err(error)))
    }

    fn sync(&self) -> io::Result<()> {
        self.disk.change(|State { image, ignored_syncs, .. }| {
            if !ignored_syncs.is_some_and(|suffix| self.name.ends_with(suffix)) {
                let contents = image.files.get_mut(&self.id).unwrap();
                contents.synced = contents.current.clone();
                contents.unsynced.clear();
            }
            Ok(())
        })
    }
}
