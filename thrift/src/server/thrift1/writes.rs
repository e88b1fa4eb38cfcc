//! Thrift1's puts, deletes, counters, appends and checks. `STAMPED` picks a method's `Ts` form.

use widerow_core::{Check, Column, Durability, Error, Mutations, Op, Result};

use crate::hbase::structs::Attributes;
use crate::server::request::read_attributes;
use crate::server::results::write_cells;
use crate::server::session::Session;
use crate::wire::{Malformed, Reader, Writer, read_fields, wire_structs};

wire_structs! {
    'a;

    struct Mutation<'a> {
        1 => is_delete: Option<bool>,
        2 => column: &'a [u8],
        3 => value: Option<&'a [u8]>,
        4 => write_to_wal: Option<bool>,
    }

    struct BatchMutation<'a> {
        1 => row: &'a [u8],
        2 => mutations: Vec<Mutation<'a>>,
    }

    struct TIncrement<'a> {
        1 => table: &'a [u8],
        2 => row: &'a [u8],
        3 => column: &'a [u8],
        4 => amount: Option<i64>,
    }

    struct TAppend<'a> {
        1 => table: &'a [u8],
        2 => row: &'a [u8],
        3 => columns: Vec<&'a [u8]>,
        4 => values: Vec<&'a [u8]>,
    }
}

impl<'a> Mutation<'a> {
    #[inline]
    fn put(&self, timestamp: Option<i64>, ttl: Option<u64>) -> Result<Op<&'a [u8]>> {
        let (family, qualifier) = Column::split_qualified(self.column)?;
        Ok(Op::Put { family, qualifier, timestamp, value: self.value.unwrap_or_default(), ttl })
    }

    fn skips_log(&self) -> bool {
        self.write_to_wal == Some(false)
    }
}

/// A `Ts` method must have its timestamp: a delete without one would remove every version.
fn stamp<const STAMPED: bool>(timestamp: Option<i64>) -> Result<Option<i64>> {
    Ok(STAMPED.then(|| timestamp.ok_or(Malformed::Missing("timestamp"))).transpose()?)
}

pub fn mutate_row<const STAMPED: bool>(
    session: &mut Session,
    args: &mut Reader,
    _: &mut Writer,
) -> Result<()> {
    read_fields!(args;
        1 => table: &[u8],
        2 => row: &[u8],
        3 => mutations: Vec<Mutation<'_>>,
        4 => timestamp: Option<i64>,
        4 | 5 => attributes: Attributes<'_>,
    );
    let batch = [BatchMutation { row, mutations }];
    mutate(session, table, &batch, stamp::<STAMPED>(timestamp)?, &attributes)
}

pub fn mutate_rows<const STAMPED: bool>(
    session: &mut Session,
    args: &mut Reader,
    _: &mut Writer,
) -> Result<()> {
    read_fields!(args;
        1 => table: &[u8],
        2 => batch: Vec<BatchMutation<'_>>,
        3 => timestamp: Option<i64>,
        3 | 4 => attributes: Attributes<'_>,
    );
    mutate(session, table, &batch, stamp::<STAMPED>(timestamp)?, &attributes)
}

fn mutate(
    session: &mut Session,
    table: &[u8],
    batch: &[BatchMutation<'_>],
    timestamp: Option<i64>,
    attributes: &Attributes<'_>,
) -> Result<()> {
    let ttl = read_attributes(attributes)?;
    let relaxed = batch.iter().flat_map(|row| &row.mutations).all(Mutation::skips_log);
    let fill = |out: &mut Mutations| {
        batch.iter().filter(|row| !row.mutations.is_empty()).try_for_each(|row| {
            out.row(row.row, |out| {
                row.mutations.iter().try_for_each(|mutation| match mutation.is_delete {
                    Some(true) => out.delete(mutation.column, timestamp),
                    _ => out.op(mutation.put(timestamp, ttl)?),
                })
            })
        })
    };
    session.mutate(table, relaxed.then_some(Durability::Process), fill).map(drop)
}

pub fn delete_column<const STAMPED: bool>(
    session: &mut Session,
    args: &mut Reader,
    _: &mut Writer,
) -> Result<()> {
    read_fields!(args;
        1 => table: &[u8],
        2 => row: &[u8],
        3 => column: &[u8],
        4 => timestamp: Option<i64>,
        4 | 5 => attributes: Attributes<'_>,
    );
    read_attributes(&attributes)?;
    let up_to = stamp::<STAMPED>(timestamp)?;
    session.mutate(table, None, |out| out.row(row, |out| out.delete(column, up_to))).map(drop)
}

pub fn delete_row<const STAMPED: bool>(
    session: &mut Session,
    args: &mut Reader,
    _: &mut Writer,
) -> Result<()> {
    read_fields!(args;
        1 => table: &[u8],
        2 => row: &[u8],
        3 => timestamp: Option<i64>,
        3 | 4 => attributes: Attributes<'_>,
    );
    read_attributes(&attributes)?;
    let delete = Op::DeleteRow { up_to: stamp::<STAMPED>(timestamp)? };
    session.mutate(table, None, |out| out.row(row, |out| out.op(delete))).map(drop)
}

pub fn atomic_increment(
    session: &mut Session,
    args: &mut Reader,
    reply: &mut Writer,
) -> Result<()> {
    read_fields!(args; 1 => table: &[u8], 2 => row: &[u8], 3 => column: &[u8], 4 => amount: Option<i64>);
    let (family, qualifier) = Column::split(column);
    let (qualifier, amount) = (qualifier.unwrap_or_default(), amount.unwrap_or(0));
    let increment = Op::Increment { family, qualifier, amount, ttl: None };
    let outcome = session.mutate(table, None, |out| out.row(row, |out| out.op(increment)))?;
    let counter = outcome.rows.iter().flat_map(|row| row.cells()).next();
    reply.field(0, &counter.map(|cell| cell.counter()).transpose()?);
    Ok(())
}

pub fn increment(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => increment: TIncrement<'_>);
    increment_all(session, &[increment])
}

pub fn increment_rows(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => increments: Vec<TIncrement<'_>>);
    increment_all(session, &increments)
}

/// Neighbours in one table go together, so that they share one sync of the log.
fn increment_all(session: &mut Session, increments: &[TIncrement<'_>]) -> Result<()> {
    for run in increments.chunk_by(|a, b| a.table == b.table) {
        session.mutate(run[0].table, None, |out| {
            run.iter().try_for_each(|increment| {
                let (family, qualifier) = Column::split_qualified(increment.column)?;
                let amount = increment.amount.unwrap_or(0);
                out.row(increment.row, |out| {
                    out.op(Op::Increment { family, qualifier, amount, ttl: None })
                })
            })
        })?;
    }
    Ok(())
}

pub fn append(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => append: TAppend<'_>);
    let TAppend { table, row, columns, values } = append;
    if columns.len() != values.len() || columns.is_empty() {
        return Err(Error::invalid(format!(
            "an append needs one value for each of one or more columns, not {} for {}",
            values.len(),
            columns.len()
        )));
    }
    let outcome = session.mutate(table, None, |out| {
        out.row(row, |out| {
            columns.iter().zip(values).try_for_each(|(column, value)| {
                let (family, qualifier) = Column::split_qualified(column)?;
                out.op(Op::Append { family, qualifier, value, ttl: None })
            })
        })
    })?;
    write_cells(reply, outcome.rows.get(0));
    Ok(())
}

/// As in HBase, the mutation is a put whatever its `isDelete` says.
pub fn check_and_put(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    read_fields!(args;
        1 => table: &[u8],
        2 => row: &[u8],
        3 => column: &[u8],
        5 => expected: Option<&[u8]>,
        6 => mutation: Mutation<'_>,
        7 => attributes: Attributes<'_>,
    );
    let (family, qualifier) = Column::split_qualified(column)?;
    let put = mutation.put(None, read_attributes(&attributes)?)?;
    let outcome =
        session.mutate(table, mutation.skips_log().then_some(Durability::Process), |out| {
            out.row(row, |out| {
                out.check(Check::equals(Column::new(family, Some(qualifier)), expected));
                out.op(put)
            })
        })?;
    reply.field(0, &outcome.applied());
    Ok(())
}
