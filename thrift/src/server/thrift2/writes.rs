//! Thrift2's puts, deletes, counters, appends and checks.

use widerow_core::{Check, Column, Error, Outcome, Result};

use super::changes::{Change, strongest};
use crate::hbase::structs::{COMPARE_OPS, TAppend, TDelete, TIncrement, TPut, TRowMutations};
use crate::server::results::{Shape, begin_list};
use crate::server::session::Session;
use crate::wire::{Decode, Reader, Type, Writer, read_fields};

fn apply(session: &mut Session, table: &[u8], changes: &[impl Change]) -> Result<Outcome> {
    let durability = strongest(changes.iter().map(Change::durability));
    session.mutate(table, durability, |out| {
        changes.iter().try_for_each(|change| out.row(change.row(), |out| change.write(out)))
    })
}

pub fn put(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: &[u8], 2 => put: TPut<'_>);
    apply(session, table, &[put]).map(drop)
}

pub fn put_multiple(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: &[u8], 2 => puts: Vec<TPut<'_>>);
    apply(session, table, &puts).map(drop)
}

pub fn delete(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: &[u8], 2 => delete: TDelete<'_>);
    apply(session, table, &[delete]).map(drop)
}

/// Its result lists the deletes that failed. A failure raises, so the list is always empty.
pub fn delete_multiple(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: &[u8], 2 => deletes: Vec<TDelete<'_>>);
    begin_list(reply, 0, 0);
    apply(session, table, &deletes).map(drop)
}

pub fn mutate_row(session: &mut Session, args: &mut Reader, _: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: &[u8], 2 => mutations: TRowMutations<'_>);
    apply(session, table, &[mutations]).map(drop)
}

pub fn increment(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: &[u8], 2 => increment: TIncrement<'_>);
    let wanted = increment.return_results;
    apply(session, table, &[increment]).map(|outcome| write_new_cells(reply, &outcome, wanted))
}

pub fn append(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    read_fields!(args; 1 => table: &[u8], 2 => append: TAppend<'_>);
    let wanted = append.return_results;
    apply(session, table, &[append]).map(|outcome| write_new_cells(reply, &outcome, wanted))
}

fn write_new_cells(reply: &mut Writer, outcome: &Outcome, wanted: Option<bool>) {
    reply.field_header(0, Type::Struct);
    match outcome.rows.get(0) {
        Some(row) if wanted != Some(false) => Shape::Result.write_row(reply, row),
        _ => Shape::Result.write(reply, None, std::iter::empty(), false),
    }
}

/// `checkAndPut` and `checkAndDelete`, whose last argument is a `C`.
fn check_and<'a, C: Change + Decode<'a>>(
    session: &mut Session,
    args: &mut Reader<'a>,
    reply: &mut Writer,
) -> Result<()> {
    read_fields!(args;
        1 => table: &[u8],
        2 => row: &[u8],
        3 => family: &[u8],
        4 => qualifier: &[u8],
        5 => expected: Option<&[u8]>,
        6 => change: C,
    );
    let check = Check::equals(Column::new(family, Some(qualifier)), expected);
    apply_if(session, table, row, check, &change, reply)
}

pub fn check_and_put(session: &mut Session, args: &mut Reader, reply: &mut Writer) -> Result<()> {
    check_and::<TPut<'_>>(session, args, reply)
}

pub fn check_and_delete(
    session: &mut Session,
    args: &mut Reader,
    reply: &mut Writer,
) -> Result<()> {
    check_and::<TDelete<'_>>(session, args, reply)
}

pub fn check_and_mutate(
    session: &mut Session,
    args: &mut Reader,
    reply: &mut Writer,
) -> Result<()> {
    read_fields!(args;
        1 => table: &[u8],
        2 => row: &[u8],
        3 => family: &[u8],
        4 => qualifier: &[u8],
        5 => compare_op: i32,
        6 => value: Option<&[u8]>,
        7 => mutations: TRowMutations<'_>,
    );
    let op = COMPARE_OPS.get(compare_op as usize).ok_or_else(|| {
        Error::invalid(format!(
            "compareOp {compare_op} compares nothing; use LESS (0) to GREATER (5)"
        ))
    })?;
    let check =
        Check::compare(Column::new(family, Some(qualifier)), *op, value.unwrap_or_default());
    apply_if(session, table, row, check, &mutations, reply)
}

fn apply_if(
    session: &mut Session,
    table: &[u8],
    row: &[u8],
    check: Check,
    change: &impl Change,
    reply: &mut Writer,
) -> Result<()> {
    let outcome = session.mutate(table, change.durability(), |out| {
        out.row(row, |out| {
            out.check(check);
            change.write_to(row, out)
        })
    })?;
    reply.field(0, &outcome.applied());
    Ok(())
}
