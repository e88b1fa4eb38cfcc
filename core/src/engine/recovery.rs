//! Opening a store: reading the manifest, replaying the log and clearing away what a crash left.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::EngineOptions;
use super::catalog::Catalog;
use super::clock::StoreClock;
use super::commit::Journal;
use super::file::Files;
use super::folder::{Folder, LOCK, MANIFEST, MANIFEST_DRAFT, is_numbered, log_name};
use super::fragment::Layout;
use super::log::{self, LogSync};
use super::manifest::{Header, Manifest};
use super::memstore::{MergeSpace, Stamp};
use super::state::State;
use crate::sync::Mutex;
use crate::{Error, ErrorKind, Result};
use arc_swap::ArcSwap;

/// What file systems and desktops put in folders that their users think empty.
const CLUTTER: &[&str] =
    &["lost+found", ".DS_Store", "Thumbs.db", ".gitkeep", ".gitignore", ".keep"];

pub(crate) fn no_store(folder: &str) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!("there is no widerow store at {folder}; check the path"),
    )
}

/// Whether the folder holds a store. An error if it holds something else, or if one may not be made.
pub(crate) fn holds_store(folder: &Folder, options: &EngineOptions) -> Result<bool> {
    let names = folder.list()?;
    let harmless = |name: &str| [LOCK, MANIFEST_DRAFT].contains(&name) || CLUTTER.contains(&name);
    if names.iter().any(|name| name == MANIFEST) {
        Ok(true)
    } else if names.iter().any(|name| is_numbered(name)) {
        Err(folder.corrupt(MANIFEST, "it is missing"))
    } else if let Some(name) = names.iter().find(|name| !harmless(name)) {
        Err(Error::invalid(format!(
            "{} is not a widerow store, and is not empty (it holds {name:?}); use an empty or new folder",
            folder.0.describe("")
        )))
    } else if options.read_only || !options.create {
        Err(no_store(&folder.0.describe("")))
    } else {
        Ok(false)
    }
}

/// Puts the log's records back in the memstores. Returns the next position and the bytes taken.
fn replay(
    folder: &Folder,
    header: &Header,
    catalog: &Catalog,
    clock: &StoreClock,
) -> Result<(u64, usize)> {
    let tables: HashMap<_, _> = catalog.tables.values().map(|table| (table.id, table)).collect();
    let (mut space, mut size) = (MergeSpace::default(), 0);
    let position = log::replay(folder, header, |record| {
        clock.raise(record.clock);
        let Some(table) = tables.get(&record.table_id) else { return };
        for (family_id, fragment) in record.fragments {
            let region = &table.regions[table.region_of(Layout::key_at(fragment, 0))];
            if record.end > region.flushed
                && let Some(family) =
                    table.families.iter().position(|family| family.id == family_id)
            {
                let retention = table.retention(family, record.clock);
                let stamp = Stamp { start: record.start, end: record.end, retention };
                size += region.stores[family].active.insert(
                    std::iter::once(fragment),
                    &stamp,
                    &mut space,
                );
            }
        }
    })?;
    Ok((position, size))
}

pub(crate) fn open(folder: Folder, options: EngineOptions) -> Result<Arc<State>> {
    let files = Files::new(folder.clone(), options.cache_size, options.max_open_files);
    let exists = holds_store(&folder, &options)?;
    let (header, catalog) = if exists {
        Manifest::read(&folder)?.open(&files)?
    } else {
        let header = Header {
            store_id: fastrand::u64(..),
            next_id: 1,
            clock_floor: 0,
            logs: Vec::new(),
            synced: 0,
        };
        (header, Catalog::initial())
    };
    let clock = StoreClock::new(options.clock.clone(), header.clock_floor);
    let (position, memstore_bytes) = replay(&folder, &header, &catalog, &clock)?;
    if exists && !options.read_only {
        clear_leftovers(&folder, &header, &catalog)?;
    }
    let state = Arc::new(State {
        options,
        store_id: header.store_id,
        files,
        clock,
        catalog: ArcSwap::from_pointee(catalog),
        log: LogSync::new(folder, position),
        next_id: header.next_id.into(),
        compacting: Default::default(),
        flushing: Default::default(),
        writer: Mutex::default(),
        journal: Mutex::new(Journal {
            logs: header.logs.clone(),
            clock_floor: header.clock_floor,
            ..Journal::default()
        }),
        memstore_bytes: memstore_bytes.into(),
        too_many_files: AtomicBool::new(false),
        closed: AtomicBool::new(false),
        failure: Default::default(),
        workers: Default::default(),
        stats: Mutex::default(),
    });
    if !exists {
        state.commit(|_| Ok(()))?;
    } else if !state.options.read_only && !header.logs.is_empty() {
        // What was replayed may have come from the page cache alone. One commit makes it durable
        // and retires the old logs, torn tail and all.
        state.flush_whole(None)?;
        if !state.journal.lock().logs.is_empty() {
            state.commit(|_| Ok(()))?;
        }
    }
    Ok(state)
}

/// Removes the files of flushes, compactions and logs that no manifest came to list.
fn clear_leftovers(folder: &Folder, header: &Header, catalog: &Catalog) -> Result<()> {
    // The last process may have died between replacing the manifest and syncing the folder.
    folder.attempt("sync", "", folder.0.sync_folder())?;
    let files = catalog.files().map(|used| used.file.name());
    let listed: HashSet<_> = files.chain(header.logs.iter().copied().map(log_name)).collect();
    let unlisted =
        folder.list()?.into_iter().filter(|name| is_numbered(name) && !listed.contains(name));
    unlisted.for_each(|name| folder.discard(&name));
    Ok(())
}
