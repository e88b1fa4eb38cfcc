//! Writes rows into a reply, straight from their batch.

use widerow_core::{Cell, Row};

use crate::hbase::structs::{PUT_CELL, TColumnValue};
use crate::wire::{Encode, Type, Writer};

/// The struct that a row is sent as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// Thrift1's `TRowResult`, with `columns`.
    Map,
    /// Thrift1's `TRowResult`, with `sortedColumns`.
    Sorted,
    /// Thrift2's `TResult`.
    Result,
}

impl Shape {
    /// Writes a whole row. An empty one is missing, and so has no key.
    pub fn write_row(self, reply: &mut Writer, row: Row<'_>) {
        self.write(reply, (!row.is_empty()).then(|| row.key()), row.cells(), false);
    }

    /// Writes some cells of a row. `partial` says that more of them follow.
    pub fn write<'a>(
        self,
        reply: &mut Writer,
        key: Option<&[u8]>,
        cells: impl ExactSizeIterator<Item = Cell<'a>>,
        partial: bool,
    ) {
        reply.structure(|reply| {
            reply.field(1, &key);
            match self {
                Shape::Map => {
                    reply.field_header(2, Type::Map);
                    reply.map_header(Type::Binary, Type::Struct, cells.len());
                    for cell in cells {
                        reply.binary(cell.column());
                        TCell(cell).encode(reply);
                    }
                }
                Shape::Sorted => {
                    begin_list(reply, 3, cells.len());
                    for cell in cells {
                        reply.structure(|reply| {
                            reply.field(1, &cell.column());
                            reply.field(2, &TCell(cell));
                        });
                    }
                }
                Shape::Result => {
                    begin_list(reply, 2, cells.len());
                    cells.for_each(|cell| column_value(cell).encode(reply));
                    reply.field(3, &false);
                    reply.field(4, &partial);
                }
            }
        });
    }
}

/// Starts a field that is a list of structs.
pub(super) fn begin_list(reply: &mut Writer, id: i16, length: usize) {
    reply.field_header(id, Type::List);
    reply.list_header(Type::Struct, length);
}

/// Writes a row's cells as a Thrift1 result of type `list<TCell>`.
pub(super) fn write_cells(reply: &mut Writer, row: Option<Row<'_>>) {
    begin_list(reply, 0, row.map_or(0, |row| row.len()));
    row.iter().flat_map(Row::cells).for_each(|cell| TCell(cell).encode(reply));
}

struct TCell<'a>(Cell<'a>);

impl Encode for TCell<'_> {
    const TYPE: Type = Type::Struct;

    #[inline]
    fn encode(&self, reply: &mut Writer) {
        reply.structure(|reply| {
            reply.field(1, &self.0.value());
            reply.field(2, &self.0.timestamp());
        });
    }
}

#[inline]
fn column_value(cell: Cell<'_>) -> TColumnValue<'_> {
    TColumnValue {
        family: cell.family(),
        qualifier: cell.qualifier(),
        value: cell.value(),
        timestamp: Some(cell.timestamp()),
        cell_type: Some(PUT_CELL),
    }
}
