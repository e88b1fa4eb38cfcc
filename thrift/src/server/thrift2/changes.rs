//! Thrift2's structs that change a row, as widerow's operations.

use widerow_core::{Durability, Error, Op, Result, RowWriter};

use crate::hbase::structs::{
    Attributes, TAppend, TCellVisibility, TColumn, TColumnIncrement, TColumnValue, TDelete,
    TIncrement, TMutation, TPut, TRowMutations, delete_type, durability,
};
use crate::server::request::{lacking, read_attributes};

/// A change to one row.
pub(super) trait Change {
    fn row(&self) -> &[u8];

    /// What it must survive; `None` leaves that to the server.
    fn durability(&self) -> Option<Durability>;

    fn write(&self, out: &mut RowWriter<'_>) -> Result<()>;

    /// Writes it as part of a mutation of `row`, which must be its own.
    fn write_to(&self, row: &[u8], out: &mut RowWriter<'_>) -> Result<()> {
        if self.row() != row {
            return Err(Error::invalid(
                "the check and mutations of one call must all name the same row",
            ));
        }
        self.write(out)
    }
}

/// The durability that satisfies every one of `wishes`.
pub fn strongest(wishes: impl Iterator<Item = Option<Durability>>) -> Option<Durability> {
    let strength = |wish: &Option<Durability>| match wish {
        Some(Durability::Process) => 0,
        None => 1,
        Some(Durability::Disk) => 2,
    };
    wishes.max_by_key(strength).flatten()
}

fn wish(asked: Option<i32>) -> Option<Durability> {
    match asked? {
        durability::SKIP_WAL | durability::ASYNC_WAL => Some(Durability::Process),
        durability::FSYNC_WAL => Some(Durability::Disk),
        _ => None,
    }
}

/// Checks a change that writes `count` cells, and returns their TTL.
fn prepare_cells(
    count: usize,
    attributes: &Attributes<'_>,
    visibility: &Option<TCellVisibility<'_>>,
) -> Result<Option<u64>> {
    if visibility.is_some() {
        return Err(lacking("visibility labels"));
    }
    if count == 0 {
        return Err(Error::invalid("No columns to insert: the mutation needs at least one"));
    }
    read_attributes(attributes)
}

macro_rules! row_and_durability {
    () => {
        fn row(&self) -> &[u8] {
            self.row
        }

        fn durability(&self) -> Option<Durability> {
            wish(self.durability)
        }
    };
}

impl Change for TPut<'_> {
    row_and_durability!();

    fn write(&self, out: &mut RowWriter<'_>) -> Result<()> {
        let cells = &self.column_values;
        let ttl = prepare_cells(cells.len(), &self.attributes, &self.cell_visibility)?;
        cells.iter().try_for_each(
            |&TColumnValue { family, qualifier, value, timestamp, .. }| {
                out.op(Op::Put {
                    family,
                    qualifier,
                    timestamp: timestamp.or(self.timestamp),
                    value,
                    ttl,
                })
            },
        )
    }
}

impl Change for TIncrement<'_> {
    row_and_durability!();

    fn write(&self, out: &mut RowWriter<'_>) -> Result<()> {
        let ttl = prepare_cells(self.columns.len(), &self.attributes, &self.cell_visibility)?;
        self.columns.iter().try_for_each(|&TColumnIncrement { family, qualifier, amount }| {
            out.op(Op::Increment { family, qualifier, amount: amount.unwrap_or(1), ttl })
        })
    }
}

impl Change for TAppend<'_> {
    row_and_durability!();

    fn write(&self, out: &mut RowWriter<'_>) -> Result<()> {
        let ttl = prepare_cells(self.columns.len(), &self.attributes, &self.cell_visibility)?;
        self.columns.iter().try_for_each(|&TColumnValue { family, qualifier, value, .. }| {
            out.op(Op::Append { family, qualifier, value, ttl })
        })
    }
}

impl Change for TDelete<'_> {
    row_and_durability!();

    fn write(&self, out: &mut RowWriter<'_>) -> Result<()> {
        read_attributes(&self.attributes)?;
        let kind = self.delete_type.unwrap_or(delete_type::COLUMNS);
        match self.columns.as_deref() {
            None => out.op(Op::DeleteRow { up_to: self.timestamp }),
            // HBase ignores the delete's own timestamp once there is a list, even an empty one.
            Some([]) => out.op(Op::DeleteRow { up_to: None }),
            Some(columns) => columns.iter().try_for_each(|column| out.op(delete(kind, column)?)),
        }
    }
}

fn delete<'a>(kind: i32, column: &TColumn<'a>) -> Result<Op<&'a [u8]>> {
    use delete_type::{COLUMN, COLUMNS, FAMILY, FAMILY_VERSION};
    let family = column.family;
    Ok(match (kind, column.qualifier, column.timestamp) {
        (COLUMN, Some(qualifier), timestamp) => Op::DeleteVersion { family, qualifier, timestamp },
        (COLUMNS, Some(qualifier), up_to) => Op::DeleteColumn { family, qualifier, up_to },
        (COLUMN | FAMILY_VERSION, _, Some(timestamp)) => {
            Op::DeleteFamilyVersion { family, timestamp }
        }
        (COLUMN | COLUMNS | FAMILY, _, up_to) => Op::DeleteFamily { family, up_to },
        (FAMILY_VERSION, _, None) => {
            return Err(Error::invalid("DELETE_FAMILY_VERSION needs a timestamp in each column"));
        }
        _ => return Err(Error::invalid(format!("{kind} is not a deleteType; use 0 to 3"))),
    })
}

impl TMutation<'_> {
    fn changes(&self) -> impl Iterator<Item = &dyn Change> {
        let put = self.put.iter().map(|put| put as &dyn Change);
        put.chain(self.delete.iter().map(|delete| delete as &dyn Change))
    }
}

impl Change for TRowMutations<'_> {
    fn row(&self) -> &[u8] {
        self.row
    }

    fn durability(&self) -> Option<Durability> {
        strongest(self.mutations.iter().flat_map(TMutation::changes).map(Change::durability))
    }

    fn write(&self, out: &mut RowWriter<'_>) -> Result<()> {
        let mut changes = self.mutations.iter().flat_map(TMutation::changes).peekable();
        if changes.peek().is_none() {
            return Err(Error::invalid("the row's mutations are empty; add a put or a delete"));
        }
        changes.try_for_each(|change| change.write_to(self.row, out))
    }
}
