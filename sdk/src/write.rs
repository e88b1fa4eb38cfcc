//! A table's writes. Each returns once it is as durable as the connection asks.

use std::cell::Cell;

use crate::{
    Batch, BatchOptions, Column, Completion, Error, ErrorKind, Mutations, Op, Outcome, OwnedRow,
    Result, RowEdit, Table, check_that,
};

/// A buffer that grew past this is freed, not kept for the thread's next write.
const MAX_SPARE_BYTES: usize = 8 << 20;

thread_local! {
    static SPARE: Cell<Option<Box<Mutations>>> = const { Cell::new(None) };
}

/// An empty buffer, with the memory of this thread's last write if that is free.
#[inline]
pub(crate) fn take_buffer() -> Box<Mutations> {
    SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default()
}

#[inline]
pub(crate) fn return_buffer(mut buffer: Box<Mutations>) {
    if buffer.size() <= MAX_SPARE_BYTES {
        buffer.clear();
        let _ = SPARE.try_with(|spare| spare.set(Some(buffer)));
    }
}

/// As in HBase, a counter named by a bare family is that family's empty qualifier.
#[inline]
pub(crate) fn counter_column(column: &[u8]) -> (&[u8], &[u8]) {
    let (family, qualifier) = Column::split(column);
    (family, qualifier.unwrap_or_default())
}

impl Table {
    /// Writes cells of one row, atomically.
    pub fn put<C: AsRef<[u8]>, V: AsRef<[u8]>>(
        &self,
        key: impl AsRef<[u8]>,
        cells: impl IntoIterator<Item = (C, V)>,
    ) -> Result<()> {
        self.mutate_row(key, |row| cells.into_iter().try_for_each(|(c, v)| row.put(c, v))).map(drop)
    }

    /// Deletes a whole row. [`Table::mutate_row`] has the other kinds of delete.
    pub fn delete(&self, key: impl AsRef<[u8]>) -> Result<()> {
        self.mutate_row(key, |row| row.delete_row()).map(drop)
    }

    /// Adds `amount` to a counter, atomically, and returns its new value.
    #[inline]
    pub fn increment(
        &self,
        key: impl AsRef<[u8]>,
        column: impl AsRef<[u8]>,
        amount: i64,
    ) -> Result<i64> {
        let (family, qualifier) = counter_column(column.as_ref());
        let increment = Op::Increment { family, qualifier, amount, ttl: None };
        let outcome = self.mutate_row(key, |row| row.op(increment))?;
        let cell = outcome.rows.get(0).and_then(|row| row.cells().next());
        cell.ok_or_else(|| Error::new(ErrorKind::Internal, "the store returned no counter"))?
            .counter()
    }

    /// Sets a counter.
    pub fn set_counter(
        &self,
        key: impl AsRef<[u8]>,
        column: impl AsRef<[u8]>,
        value: i64,
    ) -> Result<()> {
        self.put(key, [(column, value.to_be_bytes())])
    }

    /// Appends to columns of one row, atomically, and returns their new cells.
    pub fn append<C: AsRef<[u8]>, V: AsRef<[u8]>>(
        &self,
        key: impl AsRef<[u8]>,
        cells: impl IntoIterator<Item = (C, V)>,
    ) -> Result<Option<OwnedRow>> {
        let outcome =
            self.mutate_row(key, |row| cells.into_iter().try_for_each(|(c, v)| row.append(c, v)))?;
        Ok(OwnedRow::at(&outcome.rows.into(), 0))
    }

    /// Writes `cells` only if `column` holds `expected` or, for `None`, is absent. Returns whether
    /// it did.
    pub fn check_and_put<C: AsRef<[u8]>, V: AsRef<[u8]>>(
        &self,
        key: impl AsRef<[u8]>,
        column: impl AsRef<[u8]>,
        expected: Option<&[u8]>,
        cells: impl IntoIterator<Item = (C, V)>,
    ) -> Result<bool> {
        let outcome = self.mutate_row(key, |row| {
            row.check(check_that(column, "=", expected)?);
            cells.into_iter().try_for_each(|(column, value)| row.put(column, value))
        });
        Ok(outcome?.applied())
    }

    /// Applies any changes to one row, in order and all or not at all.
    ///
    /// ```
    /// # let db = widerow::connect("memory:")?;
    /// # let jobs = db.create_table("jobs", widerow::TableSpec::new().family("j", &[]))?;
    /// jobs.put("job-1", [("j:state", "queued"), ("j:queue", "mail")])?;
    /// let claim = || {
    ///     jobs.mutate_row("job-1", |row| {
    ///         row.check(widerow::check_that("j:state", "=", Some(b"queued"))?);
    ///         row.delete("j:queue")?;
    ///         row.put("j:state", "running")?;
    ///         row.increment("j:attempts", 1)
    ///     })
    /// };
    /// assert!(claim()?.applied());
    /// assert!(!claim()?.applied());
    /// # Ok::<(), widerow::Error>(())
    /// ```
    #[inline]
    pub fn mutate_row(
        &self,
        key: impl AsRef<[u8]>,
        fill: impl FnOnce(&mut RowEdit<'_, '_>) -> Result<()>,
    ) -> Result<Outcome> {
        self.try_mutate_row(key.as_ref(), fill)
    }

    /// [`Table::mutate_row`] for a `fill` that fails with the caller's own error type.
    #[inline]
    pub fn try_mutate_row<E: From<Error>>(
        &self,
        key: &[u8],
        fill: impl FnOnce(&mut RowEdit<'_, '_>) -> Result<(), E>,
    ) -> Result<Outcome, E> {
        let mut mutations = take_buffer();
        RowEdit::write(&mut mutations, key, fill)?;
        let outcome = self.mutate(&mutations);
        return_buffer(mutations);
        Ok(outcome?)
    }

    /// Applies mutations of any number of rows in one request; [`RowEdit::write`] builds them.
    #[inline]
    pub fn mutate(&self, mutations: &Mutations) -> Result<Outcome> {
        let connection = self.connection();
        connection.store().mutate(connection.call(), self.name(), mutations)
    }

    /// Like [`Table::mutate`], but need not wait for the sync: `done` gets the outcome, on any
    /// thread, and must not block. Writes in flight together share a sync.
    pub fn submit(&self, mutations: &Mutations, done: Completion) {
        let connection = self.connection();
        connection.store().submit(connection.call(), self.name(), mutations, done);
    }

    /// Starts a batch that holds its changes until [`Batch::send`].
    pub fn batch(&self) -> Batch {
        Batch::new(self.clone(), BatchOptions::default())
    }

    /// Starts a batch with options.
    pub fn batch_with(&self, options: BatchOptions) -> Result<Batch> {
        options.validate()?;
        Ok(Batch::new(self.clone(), options))
    }
}
