//! Describes the changes to one row, with columns spelled `family:qualifier`.

use crate::{Check, Column, CompareOp, Error, Mutations, Op, Result, RowWriter};

/// The changes to one row. They apply in the order they are added, and all or not at all.
///
/// A binding that takes them as separate arguments adds deletes, puts, increments, then appends.
pub struct RowEdit<'a, 'b> {
    writer: &'a mut RowWriter<'b>,
    /// For the changes added from here on: the timestamp that puts get, and the newest that deletes
    /// remove. `None` is the store's clock in a put, and every version in a delete.
    pub timestamp: Option<i64>,
    /// For the cells written from here on: a time to live of their own, in milliseconds.
    pub ttl: Option<u64>,
}

impl RowEdit<'_, '_> {
    /// Adds a mutation of the row `key` to `mutations`. If `fill` fails, none of it is kept.
    #[inline]
    pub fn write<E: From<Error>>(
        mutations: &mut Mutations,
        key: &[u8],
        fill: impl FnOnce(&mut RowEdit<'_, '_>) -> Result<(), E>,
    ) -> Result<(), E> {
        mutations.row(key, |writer| fill(&mut RowEdit { writer, timestamp: None, ttl: None }))
    }

    /// Writes a cell.
    #[inline]
    pub fn put(&mut self, column: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Result<()> {
        let (family, qualifier) = Column::split_qualified(column.as_ref())?;
        let RowEdit { timestamp, ttl, .. } = *self;
        self.writer.op(Op::Put { family, qualifier, timestamp, value: value.as_ref(), ttl })
    }

    /// Adds to a counter: eight bytes, big-endian, and 0 if absent.
    #[inline]
    pub fn increment(&mut self, column: impl AsRef<[u8]>, amount: i64) -> Result<()> {
        let (family, qualifier) = Column::split_qualified(column.as_ref())?;
        self.writer.op(Op::Increment { family, qualifier, amount, ttl: self.ttl })
    }

    /// Appends to a column's newest value.
    pub fn append(&mut self, column: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Result<()> {
        let (family, qualifier) = Column::split_qualified(column.as_ref())?;
        self.writer.op(Op::Append { family, qualifier, value: value.as_ref(), ttl: self.ttl })
    }

    /// Deletes the whole row.
    pub fn delete_row(&mut self) -> Result<()> {
        self.writer.op(Op::DeleteRow { up_to: self.timestamp })
    }

    /// Deletes a column, or a family if `column` has no colon.
    pub fn delete(&mut self, column: impl AsRef<[u8]>) -> Result<()> {
        self.writer.delete(column.as_ref(), self.timestamp)
    }

    /// Deletes the version of a column stamped `timestamp`, or with none the newest. For a family,
    /// it deletes every cell stamped `timestamp`.
    pub fn delete_version(
        &mut self,
        column: impl AsRef<[u8]>,
        timestamp: Option<i64>,
    ) -> Result<()> {
        self.writer.op(match (Column::split(column.as_ref()), timestamp) {
            ((family, Some(qualifier)), _) => Op::DeleteVersion { family, qualifier, timestamp },
            ((family, None), Some(timestamp)) => Op::DeleteFamilyVersion { family, timestamp },
            ((_, None), None) => {
                return Err(Error::invalid(
                    "deleting one version of a whole family needs its timestamp",
                ));
            }
        })
    }

    /// Makes every change to this row depend on `check`.
    pub fn check(&mut self, check: Check) {
        self.writer.check(check);
    }

    /// Adds an operation as it is.
    #[inline]
    pub fn op(&mut self, op: Op<&[u8]>) -> Result<()> {
        self.writer.op(op)
    }
}

/// A check that reads as written: `stored op value`, comparing bytes. (HBase's own
/// `checkAndMutate`, and [`Check::compare`], put `value` on the left.)
///
/// `op` is one of `=`, `==`, `!=`, `<`, `<=`, `>` and `>=`. With no value or an empty one, `=`
/// tests that the column is absent or empty and `!=` that it is not. With any other value, an
/// absent column fails the check.
pub fn check_that(column: impl AsRef<[u8]>, op: &str, value: Option<&[u8]>) -> Result<Check> {
    let (family, qualifier) = Column::split_qualified(column.as_ref())?;
    let value = value.unwrap_or_default();
    let mirrored = match op {
        "=" | "==" => CompareOp::Equal,
        "!=" => CompareOp::NotEqual,
        "<" | "<=" | ">" | ">=" if value.is_empty() => {
            return Err(Error::invalid(format!(
                "a check with {op} needs a value; test for absence with = or !="
            )));
        }
        "<" => CompareOp::Greater,
        "<=" => CompareOp::GreaterOrEqual,
        ">" => CompareOp::Less,
        ">=" => CompareOp::LessOrEqual,
        _ => {
            return Err(Error::invalid(format!(
                "unknown operator {op:?}; use =, !=, <, <=, > or >="
            )));
        }
    };
    Ok(Check::compare(Column::new(family, Some(qualifier)), mirrored, value))
}
