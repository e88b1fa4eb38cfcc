//! Runs a filter over the rows of a read.
//!
//! A filter is a tree of small state machines. Each is told a row's key, shown its cells in order,
//! and asked at the end whether the row stands. Seeking is worked out apart from all that, in
//! `keys` and `reach`, and passes over only what could neither be kept nor change any state. So an
//! answer never depends on how far a read could seek.

mod cells;
mod keys;
mod node;
mod reach;
mod versions;

use self::cells::Shown;
use self::node::Node;
use self::reach::Jump;
use self::versions::Versions;
use crate::{Filter, Result, RowBatch, RowRange};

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
#[derive(Clone, Copy, PartialEq)]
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
pub(crate) struct Evaluator {
    filter: Filter,
    root: Node,
    versions: Versions,
    reverse: bool,
    /// A `WHILE` judges row keys. A deleted row must not trip it, so each key waits in `key` until
    /// a cell shows that its row exists.
    defers_keys: bool,
    key: Vec<u8>,
    key_is_waiting: bool,
    /// Some `SingleColumnValueFilter` tests every version.
    reads_history: bool,
    kept_any: bool,
    done: bool,
    scratch: String,
}

impl Evaluator {
    pub fn new(filter: &Filter, versions: u32, reverse: bool) -> Result<Self> {
        filter.validate()?;
        let root = Node::new(filter, reverse);
        Ok(Evaluator {
            filter: filter.clone(),
            versions: Versions::new(&root, versions),
            reverse,
            defers_keys: root.any(&|node| {
                matches!(node, Node::While { .. }) && node.any(&|n| matches!(n, Node::Key(_)))
            }),
            key: Vec::new(),
            key_is_waiting: false,
            reads_history: root
                .any(&|node| matches!(node, Node::ColumnTest { test, .. } if !test.latest_only)),
            kept_any: false,
            done: false,
            scratch: String::new(),
            root,
        })
    }

    /// Normalised ranges outside which no row can pass or change the filter's state.
    pub fn row_ranges(&self) -> Option<Vec<RowRange>> {
        if self.defers_keys { None } else { self.root.row_ranges() }
    }

    pub fn start_row(&mut self, key: &[u8]) -> RowVerdict {
        self.versions.leave_column();
        self.kept_any = false;
        if !self.defers_keys {
            return self.root.start_row(key, self.reverse, &mut self.scratch);
        }
        key.clone_into(&mut self.key);
        self.key_is_waiting = true;
        if self.is_done() { RowVerdict::Done } else { RowVerdict::Read }
    }

    #[inline]
    pub fn cell(&mut self, cell: &Candidate<'_>) -> (Option<Keep>, Step) {
        if self.key_is_waiting && !self.judge_waiting_key() {
            return (None, Step::NextRow);
        }
        let column = self.versions.enter(cell);
        let mut shown = Shown { cell, column, scratch: &mut self.scratch };
        let mut keep = None;
        if self.versions.is_asked_for(cell.timestamp, &self.root) {
            keep = self.root.judge(&mut shown).filter(|_| self.versions.keep());
        } else if self.reads_history && self.root.allows_time(cell.timestamp) {
            self.root.show_history(&mut shown);
        }
        self.kept_any |= keep.is_some();

        let mut jump = match keep {
            Some(_) => Jump::NextCell,
            None => self.root.reach(&mut shown).nearest(),
        };
        if self.reads_history && self.root.any(&|node| node.wants_history(cell)) {
            jump = Jump::NextCell;
        } else if !self.versions.wants_older(cell.timestamp) {
            jump = jump.max(Jump::NextColumn);
        }
        match jump {
            Jump::NextCell => self.versions.stay_in_column(cell),
            _ => self.versions.leave_column(),
        }
        (keep, jump.into())
    }

    fn judge_waiting_key(&mut self) -> bool {
        self.key_is_waiting = false;
        let verdict = self.root.start_row(&self.key, self.reverse, &mut self.scratch);
        self.done = matches!(verdict, RowVerdict::Done);
        matches!(verdict, RowVerdict::Read)
    }

    /// May prune the last row of `out`, which holds the kept cells; returns whether the row stands.
    pub fn finish_row(&mut self, out: &mut RowBatch) -> bool {
        let stands = self.kept_any && self.root.prune(out) && self.root.accepts_row();
        if !self.key_is_waiting {
            self.root.settle();
        }
        stands
    }

    /// Whether no later row can pass.
    pub fn is_done(&self) -> bool {
        self.done || self.root.is_done()
    }

    /// The filter that continues this one after the last finished row, even if a later row was
    /// started and abandoned. It is never `None`.
    pub fn remainder(&self) -> Option<Filter> {
        Some(if self.done { Filter::Page(0) } else { self.root.remainder(&self.filter) })
    }
}
