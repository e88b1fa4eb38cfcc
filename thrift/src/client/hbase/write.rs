//! Sends the calls that make up a write.

use std::thread;
use std::time::{Duration, Instant};

use widerow_core::{
    Call, Error, ErrorKind, Mutations, Outcome, Query, Result, TableName, blocking,
};

use super::plan::{self, Step, Ttls};
use super::{HBase, Method, read};
use crate::client::pool::Effect;
use crate::hbase::structs::{COMPARE_OPS, TResult};
use crate::wire::{Reader, Writer};

/// HBase's delete hides whatever is put in the same millisecond, even after it.
const AFTER_DELETE: Duration = Duration::from_millis(1);

impl HBase {
    pub(super) fn write_rows(
        &self,
        call: &Call,
        table: &TableName,
        mutations: &Mutations,
    ) -> Result<Outcome> {
        let ttls = Ttls::of(mutations);
        let steps = plan::plan(mutations, &ttls)?;
        // HBase would write the rows that are in order, and fail on the others.
        let families = mutations.iter().flat_map(|row| row.ops()).filter_map(|op| op.family());
        self.check_families(call, table, families)?;
        let mut outcome = Outcome::default();
        for (done, step) in steps.iter().enumerate() {
            self.send(call, table, step, &mut outcome).map_err(|error| match done {
                0 => error,
                _ => Error::new(
                    ErrorKind::OutcomeUnknown,
                    format!("only some rows were written: {error}"),
                ),
            })?;
        }
        Ok(outcome)
    }

    fn send(
        &self,
        call: &Call,
        table: &TableName,
        step: &Step<'_>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let (name, deletes) = match step {
            Step::Puts(_) => ("putMultiple", false),
            Step::Deletes(_) => ("deleteMultiple", true),
            Step::Row(_) => ("mutateRow", true),
            Step::Checked { row, .. } => {
                ("checkAndMutate", row.mutations.iter().any(|part| part.delete.is_some()))
            }
            Step::Increment(_) => ("increment", false),
            Step::Append(_) => ("append", false),
        };
        let last_delete = *self.last_delete.lock();
        if let Some(wait) = last_delete.and_then(|at| AFTER_DELETE.checked_sub(at.elapsed()))
            && !matches!(step, Step::Deletes(_))
        {
            blocking::announce();
            thread::sleep(wait);
        }
        let method = Method::on(table, name, Effect::WRITE);
        let arguments = |arguments: &mut Writer| write_arguments(table, step, arguments);
        self.gateway.ask(call, method, arguments, |reply| read_result(step, reply, outcome))?;
        if deletes {
            *self.last_delete.lock() = Some(Instant::now());
        }
        Ok(())
    }
}

fn write_arguments(table: &TableName, step: &Step<'_>, arguments: &mut Writer) {
    arguments.field(1, &table.as_str());
    match step {
        Step::Puts(puts) => arguments.field(2, puts),
        Step::Deletes(deletes) => arguments.field(2, deletes),
        Step::Row(row) => arguments.field(2, row),
        Step::Increment(increment) => arguments.field(2, increment),
        Step::Append(append) => arguments.field(2, append),
        Step::Checked { column, op, value, row, .. } => {
            arguments.field(2, &row.row);
            arguments.field(3, &column.family());
            arguments.field(4, &column.qualifier());
            arguments
                .field(5, &COMPARE_OPS.iter().position(|known| known == op).map(|op| op as i32));
            arguments.field(6, value);
            arguments.field(7, row);
        }
    }
}

fn read_result(step: &Step<'_>, reply: &mut Reader<'_>, outcome: &mut Outcome) -> Result<()> {
    let key = match step {
        Step::Increment(increment) => increment.row,
        Step::Append(append) => append.row,
        Step::Checked { index, .. } => {
            outcome.failed_checks.extend((!reply.bool()?).then_some(index));
            return Ok(());
        }
        _ => return Ok(()),
    };
    let mut cells = reply.value::<TResult<'_>>()?.column_values;
    cells.sort_by_key(|cell| (cell.family, cell.qualifier));
    read::push_row(&mut outcome.rows, key, &cells, &Query::default());
    Ok(())
}
