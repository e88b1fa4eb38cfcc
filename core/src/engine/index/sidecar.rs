//! A store file's index of one column. It is a store file too: each row key is a zero byte and a
//! value, and its qualifiers are the rows that hold that value.

use std::ops::Range;
use std::sync::Arc;

use super::{indexed, indexed_range};
use crate::engine::catalog::{FileRef, Table};
use crate::engine::cursor::RowCursor;
use crate::engine::file::{Caching, FileWriter, Owner, StoreFile};
use crate::engine::fragment::{Entry, FragmentBuilder, Kind};
use crate::engine::merge::Merger;
use crate::engine::retention::Retention;
use crate::engine::run::Runs;
use crate::engine::state::State;
use crate::{Bloom, FamilySchema, Result, RowRange};

const ROWS_PER_POLL: usize = 1024;

#[derive(Clone)]
pub(crate) struct Sidecar {
    pub qualifier: Vec<u8>,
    /// `None` if no row of the file has the column.
    pub file: Option<Arc<StoreFile>>,
}

/// Visits the rows of `file` within `range`, each as its key and its entries.
fn each_row(
    file: &FileRef,
    range: &RowRange,
    caching: Caching,
    mut visit: impl FnMut(&[u8], &mut Merger<'_, '_>) -> Result<()>,
) -> Result<()> {
    let mut cursor = RowCursor::new(false);
    cursor.add_file(0, file, caching);
    cursor.seek(range)?;
    while let Some(key) = cursor.key().filter(|key| range.ends_after(key)) {
        let mut runs = Runs::new();
        cursor.runs(0, &mut runs);
        visit(key, &mut Merger::new(&mut runs, Retention::KEEP_ALL))?;
        drop(runs);
        cursor.advance()?;
    }
    Ok(())
}

/// Visits each version of one column in `file`, as its row and its value.
fn each_value(
    file: &FileRef,
    qualifier: &[u8],
    poll: &mut dyn FnMut() -> Result<()>,
    mut visit: impl FnMut(&[u8], &[u8]),
) -> Result<()> {
    each_row(file, &RowRange::default(), Caching::Unseen, |key, row| {
        if row.find_column(qualifier)? {
            while let Some(version) = row.next_version()? {
                visit(key, version.value);
            }
        }
        poll()
    })
}

impl FileRef {
    fn sidecar(&self, qualifier: &[u8]) -> Option<&Sidecar> {
        self.sidecars.iter().find(|sidecar| sidecar.qualifier == qualifier)
    }

    /// Whether it has all the indexes that `table` declares on `family`.
    pub fn is_indexed(&self, table: &Table, family: usize) -> bool {
        table.indexed_qualifiers(family).all(|qualifier| self.sidecar(qualifier).is_some())
    }

    /// Calls `found` with each row that has held one of `values` in the column, and maybe others.
    pub(super) fn rows_holding(
        &self,
        qualifier: &[u8],
        values: &RowRange,
        poll: &mut dyn FnMut() -> Result<()>,
        found: &mut dyn FnMut(&[u8]),
    ) -> Result<()> {
        let Some(sidecar) = self.sidecar(qualifier) else {
            return each_value(self, qualifier, poll, |row, value| {
                if values.contains(value) {
                    found(row);
                }
            });
        };
        let Some(file) = sidecar.file.clone().map(FileRef::whole) else { return Ok(()) };
        let RowRange { start, stop } = indexed_range(values);
        let stop = if stop.is_empty() { stop } else { [&[0], &stop[..]].concat() };
        let keys = RowRange::new([&[0], &start[..]].concat(), stop);
        let visible = self.clip.as_deref().cloned().unwrap_or_default();
        each_row(&file, &keys, Caching::Keep, |_, rows| {
            rows.seek(&visible.start)?;
            while rows.next_column()? && visible.ends_after(rows.qualifier()) {
                found(rows.qualifier());
                poll()?;
            }
            Ok(())
        })
    }
}

impl State {
    /// Gives `file` the indexes it lacks. Nothing lists their files until it is committed.
    pub fn index_file(
        &self,
        table: &Table,
        family: usize,
        mut file: FileRef,
        wanted: &dyn Fn() -> Result<()>,
    ) -> Result<FileRef> {
        for qualifier in table.indexed_qualifiers(family) {
            if file.sidecar(qualifier).is_none() {
                let sidecar = self.write_sidecar(table, &file, qualifier, wanted)?;
                file.sidecars.push(Sidecar { qualifier: qualifier.to_vec(), file: sidecar });
            }
        }
        Ok(file)
    }

    /// Sorts in memory: one file's keys and indexed values, which the size of a region bounds.
    fn write_sidecar(
        &self,
        table: &Table,
        file: &FileRef,
        qualifier: &[u8],
        wanted: &dyn Fn() -> Result<()>,
    ) -> Result<Option<Arc<StoreFile>>> {
        let mut steps = 0;
        let mut poll = || {
            steps += 1;
            if steps % ROWS_PER_POLL == 0 { wanted() } else { Ok(()) }
        };
        // Each entry is a zero byte, the value and the row, known by its start and two lengths.
        let (mut text, mut entries) = (Vec::new(), Vec::<(usize, u32, u32)>::new());
        each_value(file, qualifier, &mut poll, |row, value| {
            entries.push((text.len(), 1 + indexed(value).len() as u32, row.len() as u32));
            [&[0], indexed(value), row].iter().for_each(|part| text.extend_from_slice(part));
        })?;
        let slice = |range: Range<usize>| &text[range];
        let key = |&(start, len, _): &(usize, u32, u32)| slice(start..start + len as usize);
        let row = |&(start, key, len): &(usize, u32, u32)| {
            slice(start + key as usize..start + (key + len) as usize)
        };
        entries.sort_unstable_by(|a, b| key(a).cmp(key(b)).then(a.0.cmp(&b.0)));
        entries.dedup_by(|a, b| key(a) == key(b) && row(a) == row(b));

        // No real family has an empty name, which tells a salvage that these are not rows.
        let family = FamilySchema { bloom: Bloom::None, ..FamilySchema::new([]) };
        let mut writer = FileWriter::new(
            &self.files,
            self.new_id(),
            Owner { table: table.schema.name.clone(), family },
        );
        let mut builder = FragmentBuilder::default();
        for rows in entries.chunk_by(|a, b| key(a) == key(b)) {
            for entry in rows {
                writer.make_room(key(entry), &mut builder)?;
                builder.push_new_column(Entry {
                    qualifier: row(entry),
                    timestamp: 0,
                    kind: Kind::Put,
                    ttl: None,
                    value: &[],
                });
                poll()?;
            }
            writer.end_row(key(&rows[0]), &mut builder)?;
        }
        writer.finish()
    }
}
