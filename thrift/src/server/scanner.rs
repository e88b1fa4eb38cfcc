//! One open scan, fetched as a number of results at a time.

use widerow_core::limits::MAX_REQUEST;
use widerow_core::{Cell, Error, Filter, Result, Scan};

use super::results::{Shape, begin_list};
use super::session::Session;
use crate::gateway::{Cursor, Quota, Sink};
use crate::wire::Writer;

/// A scan, and the form that its results take.
pub(super) struct Scanner {
    cursor: Cursor,
    shape: Shape,
}

impl Scanner {
    pub fn open(
        session: &mut Session,
        table: &[u8],
        scan: Scan,
        shape: Shape,
        batch_size: Option<usize>,
    ) -> Result<Scanner> {
        if batch_size.is_some() && scan.query.filter.as_ref().is_some_and(judges_whole_rows) {
            return Err(Error::invalid(
                "IncompatibleFilterException: the filter judges whole rows, so the scan cannot \
                 cut them by batchSize; leave batchSize unset",
            ));
        }
        let table = session.table(table)?;
        let cursor = Cursor::open(&*session.shared.store, &session.call, table, scan, batch_size)?;
        Ok(Scanner { cursor, shape })
    }

    /// Writes the next `wanted` results as the method's result, or fewer if the scan ends or they
    /// pass 256 MiB. After an error the scanner has lost no row.
    pub fn fetch(&mut self, session: &mut Session, wanted: i32, reply: &mut Writer) -> Result<()> {
        let wanted = usize::try_from(wanted).map_err(|_| {
            Error::invalid(format!("cannot fetch {wanted} rows; ask for 0 or more"))
        })?;
        let quota = Quota { pieces: wanted, rows: wanted, bytes: MAX_REQUEST };
        let Session { shared, call, rows, .. } = session;
        let results = &mut Results { shape: self.shape, reply };
        self.cursor.fetch(&*shared.store, call, quota, rows, results).map(drop)
    }
}

impl AsMut<Cursor> for Scanner {
    fn as_mut(&mut self) -> &mut Cursor {
        &mut self.cursor
    }
}

struct Results<'a> {
    shape: Shape,
    reply: &'a mut Writer,
}

impl Sink for Results<'_> {
    fn begin(&mut self, pieces: usize) {
        begin_list(self.reply, 0, pieces);
    }

    fn piece<'a>(
        &mut self,
        key: &[u8],
        cells: impl ExactSizeIterator<Item = Cell<'a>>,
        partial: bool,
    ) {
        self.shape.write(self.reply, Some(key), cells, partial);
    }
}

fn judges_whole_rows(filter: &Filter) -> bool {
    match filter {
        Filter::And(list) | Filter::Or(list) => list.iter().any(judges_whole_rows),
        Filter::Page(_)
        | Filter::RandomRow(_)
        | Filter::SingleColumnValue(_)
        | Filter::SingleColumnValueExclude(_)
        | Filter::DependentColumn { .. }
        | Filter::Skip(_)
        | Filter::While(_) => true,
        _ => false,
    }
}
