//! Merges memstores or files into one new store file: the heart of both flush and compaction.

use std::sync::Arc;

use crate::engine::catalog::FileRef;
use crate::engine::cursor::RowCursor;
use crate::engine::file::{Caching, FileWriter, Owner};
use crate::engine::fragment::{FragmentBuilder, Layout};
use crate::engine::memstore::Memstore;
use crate::engine::merge::Merger;
use crate::engine::retention::Retention;
use crate::engine::run::Runs;
use crate::engine::state::State;
use crate::{Result, RowRange};

/// Roughly the bytes merged between looks at whether to stop.
const POLL_BYTES: usize = 256 << 10;

/// Sources that are neighbours in age, each list oldest first.
pub(crate) struct Rewrite<'a> {
    pub owner: Owner,
    pub range: &'a RowRange,
    pub files: &'a [FileRef],
    pub memstores: &'a [Arc<Memstore>],
    pub retention: Retention,
    /// Whether older files exist, whose cells the markers must go on hiding.
    pub keep_markers: bool,
}

impl Rewrite<'_> {
    /// The new file, unless nothing is left. An error from `wanted` stops the work.
    pub fn run(&self, state: &State, wanted: &dyn Fn() -> Result<()>) -> Result<Option<FileRef>> {
        let mut cursor = RowCursor::new(false);
        self.memstores.iter().rev().for_each(|memstore| cursor.add_memstore(0, memstore, u64::MAX));
        self.files.iter().rev().for_each(|file| cursor.add_file(0, file, Caching::Unseen));
        cursor.seek(self.range)?;

        let block_size = self.owner.family.block_size as usize;
        let mut writer = FileWriter::new(&state.files, state.new_id(), self.owner.clone());
        let (mut builder, mut encoded) = (FragmentBuilder::default(), Vec::new());
        let mut write =
            |writer: &mut FileWriter<'_>, builder: &mut FragmentBuilder, key: &[u8], more| {
                encoded.clear();
                builder.finish(key, more, &mut encoded);
                writer.push(Layout::parse(&encoded, 0).unwrap_or_default().view(&encoded))
            };
        let mut unpolled = 0;
        let mut poll = |bytes: usize| {
            unpolled += bytes;
            if unpolled >= POLL_BYTES { wanted().map(|()| unpolled = 0) } else { Ok(()) }
        };
        while let Some(key) = cursor.key().filter(|key| self.range.ends_after(key)) {
            let mut runs = Runs::new();
            cursor.runs(0, &mut runs);
            poll(runs.iter().map(|run| run.fragment().layout.size()).sum())?;
            match &runs[..] {
                [only]
                    if let fragment = only.fragment()
                        && fragment.layout.is_plain()
                        && fragment.layout.count() > 0
                        && fragment.layout.size() <= block_size
                        && fragment
                            .all_timestamps(|timestamp| self.retention.keeps(0, timestamp)) =>
                {
                    writer.push(fragment)?;
                }
                _ => {
                    Merger::new(&mut runs, self.retention).rewrite(
                        self.keep_markers,
                        &mut builder,
                        |builder| {
                            if builder.size() >= block_size {
                                poll(builder.size())?;
                                write(&mut writer, builder, key, true)?;
                            }
                            Ok(())
                        },
                    )?;
                    if !builder.is_empty() {
                        write(&mut writer, &mut builder, key, false)?;
                    }
                }
            }
            drop(runs);
            cursor.advance()?;
        }
        Ok(writer.finish()?.map(FileRef::whole))
    }
}
