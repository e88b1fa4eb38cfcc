//! Collects changes to many rows, and sends them in as few requests as fit.

use std::collections::VecDeque;

use crate::limits::MAX_REQUEST;
use crate::write::{return_buffer, take_buffer};
use crate::{Durability, Error, ErrorKind, Mutations, Result, RowEdit, Table};

/// A request ends at the first change of row past either of these.
const REQUEST_BYTES: usize = 4 << 20;
const REQUEST_OPS: usize = 128 << 10;

/// How a [`Batch`] behaves.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct BatchOptions {
    /// The [`RowEdit::timestamp`] that every row starts with.
    pub timestamp: Option<i64>,
    /// Send whenever this many cells and deletes are waiting.
    pub batch_size: Option<usize>,
    /// Send nothing if the work that fills the batch fails; see [`Batch::finish`].
    pub transaction: bool,
}

impl BatchOptions {
    pub(crate) fn validate(&self) -> Result<()> {
        match self.batch_size {
            Some(0) => Err(Error::invalid("batch_size must be at least 1")),
            Some(_) if self.transaction => Err(Error::invalid(
                "transaction holds everything until the end, so it cannot go with batch_size",
            )),
            _ => crate::limits::check_timestamp(self.timestamp.unwrap_or(0)),
        }
    }
}

/// Changes to any number of rows. Each row's are atomic; the batch as a whole is not.
///
/// Changes that are still waiting when it is dropped are discarded.
///
/// ```
/// # let db = widerow::connect("memory:")?;
/// # let table = db.create_table("squares", widerow::TableSpec::new().family("n", &[]))?;
/// let mut batch = table.batch();
/// for n in 0..1000_u32 {
///     batch.put(n.to_be_bytes(), [("n:square", (n * n).to_string())])?;
/// }
/// batch.send()?;
/// assert_eq!(table.count(Default::default())?, 1000);
/// # Ok::<(), widerow::Error>(())
/// ```
#[must_use = "a batch writes nothing until it is sent"]
pub struct Batch {
    table: Table,
    options: BatchOptions,
    /// Requests that are full, oldest first.
    full: VecDeque<Box<Mutations>>,
    open: Box<Mutations>,
    /// The last row's key, once `open` is full: only that row may still join it.
    last_key: Option<Vec<u8>>,
    waiting: usize,
    /// Whether any waiting row asked for [`Durability::Disk`].
    sync: bool,
}

impl Batch {
    pub(crate) fn new(table: Table, options: BatchOptions) -> Self {
        let (full, open) = (VecDeque::new(), take_buffer());
        Batch { table, options, full, open, last_key: None, waiting: 0, sync: false }
    }

    /// Adds cells of one row.
    pub fn put<C: AsRef<[u8]>, V: AsRef<[u8]>>(
        &mut self,
        key: impl AsRef<[u8]>,
        cells: impl IntoIterator<Item = (C, V)>,
    ) -> Result<()> {
        self.mutate_row(key, |row| cells.into_iter().try_for_each(|(c, v)| row.put(c, v)))
    }

    /// Adds a delete of a whole row.
    pub fn delete(&mut self, key: impl AsRef<[u8]>) -> Result<()> {
        self.mutate_row(key, |row| row.delete_row())
    }

    /// Adds any changes to one row, and sends the batch if that fills it.
    pub fn mutate_row(
        &mut self,
        key: impl AsRef<[u8]>,
        fill: impl FnOnce(&mut RowEdit<'_, '_>) -> Result<()>,
    ) -> Result<()> {
        self.add(key.as_ref(), None, fill)?;
        if self.is_due() { self.send() } else { Ok(()) }
    }

    /// Adds changes to one row and never sends, for callers that send elsewhere when
    /// [`Batch::is_due`]. `durability` replaces the table's for this row.
    #[inline]
    pub fn add<E: From<Error>>(
        &mut self,
        key: &[u8],
        durability: Option<Durability>,
        fill: impl FnOnce(&mut RowEdit<'_, '_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let last_key = self.last_key.as_deref();
        if last_key.is_some_and(|last| last != key || self.open.size() > MAX_REQUEST / 4) {
            self.start_request();
        }
        let before = self.open.op_count();
        RowEdit::write(&mut self.open, key, |row| {
            row.timestamp = self.options.timestamp;
            fill(row)
        })?;
        self.waiting += self.open.op_count() - before;
        self.sync |=
            durability.unwrap_or(self.table.connection().call().durability) == Durability::Disk;
        if self.open.size() >= REQUEST_BYTES || self.open.op_count() >= REQUEST_OPS {
            self.last_key = Some(key.to_vec());
        }
        Ok(())
    }

    /// Whether `batch_size` changes are waiting.
    #[inline]
    pub fn is_due(&self) -> bool {
        self.options.batch_size.is_some_and(|size| self.waiting >= size)
    }

    /// The number of cells and deletes that are waiting.
    pub fn len(&self) -> usize {
        self.waiting
    }

    /// Whether nothing is waiting.
    pub fn is_empty(&self) -> bool {
        self.waiting == 0
    }

    /// Writes everything that is waiting. Bad input anywhere writes nothing.
    ///
    /// After an error, what is certainly unwritten is still waiting: send again or clear it.
    pub fn send(&mut self) -> Result<()> {
        if !self.full.is_empty() {
            self.check_families()?;
        }
        let durability = if self.sync { Durability::Disk } else { Durability::Process };
        let table = self.table.with_durability(durability);
        while !self.is_empty() {
            let request = self.full.front().unwrap_or(&self.open);
            let sent = table.mutate(request);
            if sent.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::OutcomeUnknown) {
                self.waiting -= request.op_count();
                if self.full.pop_front().is_none() {
                    self.clear();
                }
            }
            sent?;
        }
        self.clear();
        Ok(())
    }

    /// Ends a block of work on the batch: sends it, unless the work `failed` and the batch is a
    /// `transaction`.
    pub fn finish(&mut self, failed: bool) -> Result<()> {
        if failed && self.options.transaction {
            self.clear();
        }
        self.send()
    }

    /// Discards everything that is waiting.
    pub fn clear(&mut self) {
        self.full.clear();
        self.open.clear();
        self.last_key = None;
        self.waiting = 0;
        self.sync = false;
    }

    /// Moves what is waiting into a new batch, which another thread can send.
    pub fn take(&mut self) -> Batch {
        std::mem::replace(self, Batch::new(self.table.clone(), self.options))
    }

    fn start_request(&mut self) {
        self.full.push_back(std::mem::take(&mut self.open));
        self.last_key = None;
    }

    /// The store checks one request at a time, which is too late for those before it.
    fn check_families(&self) -> Result<()> {
        let schema = self.table.describe()?.schema;
        let rows = self.full.iter().chain([&self.open]).flat_map(|request| request.iter());
        let mut families = rows.flat_map(|row| row.ops()).filter_map(|op| op.family());
        families.try_for_each(|family| schema.family_index(family).map(drop))
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        return_buffer(std::mem::take(&mut self.open));
    }
}
