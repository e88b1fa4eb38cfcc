//! Runs a filter over the rows of a read.

use crate::{Error, Filter, Result, RowBatch, RowRange};

/// A live cell, within the read's columns and time range, as a filter is shown it.
pub(crate) struct Candidate<'a> {
    pub family: &'a [u8],
    pub qualifier: &'a [u8],
    pub timestamp: i64,
    pub value: &'a [u8],
}

/// What to do with a row, judged by its key.
pub(crate) enum RowVerdict {
    Read,
    Skip,
    /// Skip it and, going forward, every row below this key; in reverse, every row at or above it.
    Seek(Vec<u8>),
    /// Neither this row nor any later one can pass.
    Done,
}

/// What a cell's value becomes in the result.
pub(crate) enum Keep {
    Value,
    Empty,
    /// Its length, as four big-endian bytes.
    Length,
}

/// Where reading goes on after a cell.
pub(crate) enum Step {
    NextCell,
    NextColumn,
    /// The first column of this family at or above this qualifier.
    SeekColumn(Vec<u8>),
    NextFamily,
    /// No other cell of this row matters.
    NextRow,
}

/// Runs a filter over the rows of one read, and holds its state.
///
/// For each row the reader calls `start_row`; then, if told to read, `cell` for cells in order and
/// `finish_row`. The evaluator, not the reader, counts the versions that the read asks for.
pub(crate) struct Evaluator;

impl Evaluator {
    pub fn new(_filter: &Filter, _versions: u32, _reverse: bool) -> Result<Self> {
        Err(Error::unsupported("filters are not supported"))
    }

    /// Normalised ranges outside which no row can pass or change the filter's state.
    pub fn row_ranges(&self) -> Option<Vec<RowRange>> {
        None
    }

    pub fn start_row(&mut self, _key: &[u8]) -> RowVerdict {
        RowVerdict::Read
    }

    pub fn cell(&mut self, _cell: &Candidate<'_>) -> (Option<Keep>, Step) {
        (Some(Keep::Value), Step::NextCell)
    }

    /// May prune the last row of `out`, which holds the kept cells; returns whether the row stands.
    pub fn finish_row(&mut self, _out: &mut RowBatch) -> bool {
        true
    }

    /// Whether no later row can pass.
    pub fn is_done(&self) -> bool {
        false
    }

    /// The filter that continues this one after the last finished row, even if a later row was
    /// started and abandoned.
    pub fn remainder(&self) -> Option<Filter> {
        None
    }
}
