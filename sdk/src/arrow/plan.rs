//! Settles the fields of an Arrow read, and the scan that fills them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::{ArrowReader, ColumnType, ColumnTypes};
use crate::filter::{Comparator, Comparison};
use crate::{Column, CompareOp, Error, Escaped, Filter, Result, RowBatch, ScanOptions, Table};

/// The name of the row key, unless another is recorded.
pub(super) const KEY: &str = "key";
/// A table with more columns than this uses them as data, and wants the long form.
const MAX_FOUND_COLUMNS: usize = 10_000;

/// What an Arrow read returns.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ArrowOptions {
    /// The columns and families to read, in order. One with no type has the recorded one, or else
    /// bytes. `None` stands for the scan's columns, or all.
    pub columns: Option<Vec<(Column, Option<ColumnType>)>>,
    /// The row key's type, in place of the recorded one.
    pub key_type: Option<ColumnType>,
    /// Give one record for each cell: row, column, timestamp and value.
    pub long: bool,
    /// Name a field by its qualifier alone, unless that is ambiguous.
    pub short_names: bool,
    /// Also give the rows that have none of the columns, as SQL expects.
    pub keep_empty_rows: bool,
}

/// A read whose fields are settled. It can be opened any number of times.
#[derive(Debug, Clone)]
pub struct ArrowScan {
    pub(super) table: Table,
    pub(super) scan: ScanOptions,
    pub(super) schema: SchemaRef,
    /// The type of each field. The first is the row key's.
    pub(super) types: Vec<ColumnType>,
    /// The field of each column, or `None` in the long form.
    pub(super) fields: Option<Arc<HashMap<Vec<u8>, usize>>>,
}

impl ArrowScan {
    /// The fields of each batch.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// Starts to read the table as it is now.
    pub fn open(&self) -> Result<ArrowReader> {
        ArrowReader::new(self.clone())
    }
}

impl Table {
    /// Plans a scan that gives Arrow record batches. Unless every column is named, the wide form
    /// first reads through the rows to find their columns.
    pub fn to_arrow(&self, mut scan: ScanOptions, options: ArrowOptions) -> Result<ArrowScan> {
        let schema = self.describe()?.schema;
        let recorded = ColumnTypes::of(&schema)?;
        let (key_name, key_type) = recorded.key.clone().unwrap_or((KEY.into(), ColumnType::BINARY));
        let mut types = vec![options.key_type.clone().unwrap_or(key_type)];
        let wanted = match options.columns.clone() {
            Some(columns) => columns,
            None if !scan.query.columns.is_empty() => {
                scan.query.columns.iter().map(|column| (column.clone(), None)).collect()
            }
            None => schema.families.iter().map(|it| (Column::new(&it.name, None), None)).collect(),
        };
        wanted.iter().try_for_each(|it| schema.family_index(it.0.family()).map(drop))?;
        if options.columns.is_some() {
            scan.query.columns = wanted.iter().map(|it| it.0.clone()).collect();
            scan.query.existence_only = wanted.is_empty();
        }

        let (names, fields) = if options.long {
            let timestamp = ColumnType::plain(DataType::Int64);
            types.extend([ColumnType::BINARY, timestamp, value_type(&wanted)?]);
            (["row", "column", "timestamp", "value"].map(String::from).to_vec(), None)
        } else if scan.query.versions > 1 {
            return Err(Error::invalid("the wide form holds one version; ask for the long form"));
        } else {
            let (columns, found): (Vec<_>, Vec<_>) =
                self.typed_columns(&wanted, &recorded, &scan)?.into_iter().unzip();
            types.extend(found);
            if options.keep_empty_rows && !scan.query.existence_only {
                keep_empty_rows(&mut scan, &columns)?;
            }
            let names = field_names(key_name, &columns, options.short_names);
            (names, Some(Arc::new(columns.iter().map(full_name).zip(1..).collect())))
        };
        let field = |(name, it): (_, &ColumnType)| Field::new(name, it.data_type.clone(), true);
        let schema = Schema::new(Vec::from_iter(names.into_iter().zip(&types).map(field))).into();
        Ok(ArrowScan { table: self.clone(), scan, schema, types, fields })
    }

    /// Replaces each family with its columns, and gives every column a type.
    fn typed_columns(
        &self,
        wanted: &[(Column, Option<ColumnType>)],
        recorded: &ColumnTypes,
        scan: &ScanOptions,
    ) -> Result<Vec<(Column, ColumnType)>> {
        let mut found = BTreeSet::new();
        if wanted.iter().any(|it| it.0.qualifier().is_none()) {
            found = self.find_columns(scan.clone())?;
            found.extend(recorded.columns.keys().map(Column::parse));
            wanted.iter().for_each(|it| _ = found.remove(&it.0));
        }
        let (mut typed, mut seen) = (Vec::new(), BTreeSet::new());
        for (asked, declared) in wanted {
            let is_family = asked.qualifier().is_none();
            let members = found.iter().filter(|it| is_family && it.family() == asked.family());
            for column in members.chain((!is_family).then_some(asked)).filter(|&it| seen.insert(it))
            {
                let name = String::from_utf8(full_name(column)).ok();
                let known = declared.as_ref().or_else(|| recorded.columns.get(&name?));
                typed.push((column.clone(), known.cloned().unwrap_or(ColumnType::BINARY)));
            }
        }
        Ok(typed)
    }

    fn find_columns(&self, scan: ScanOptions) -> Result<BTreeSet<Column>> {
        let (mut scanner, mut page, mut found) =
            (self.scan(scan)?, RowBatch::new(), BTreeSet::new());
        while scanner.next_page(&mut page)? {
            let mut seen = vec![false; page.column_count()];
            for cell in page.iter().flat_map(|row| row.cells()) {
                if seen.get_mut(cell.column_id()).is_some_and(|it| !std::mem::replace(it, true)) {
                    found.insert(Column::parse(cell.column()));
                }
                if found.len() > MAX_FOUND_COLUMNS {
                    return Err(Error::invalid(format!(
                        "the rows have more than {MAX_FOUND_COLUMNS} different columns; name those \
                         to read, or ask for the long form"
                    )));
                }
            }
        }
        Ok(found)
    }
}

fn value_type(wanted: &[(Column, Option<ColumnType>)]) -> Result<ColumnType> {
    let first = wanted.first().and_then(|it| it.1.clone());
    if wanted.iter().any(|it| it.1 != first) {
        return Err(Error::invalid(
            "the long form has one type of value; give all columns the same",
        ));
    }
    Ok(first.unwrap_or(ColumnType::BINARY))
}

/// Asks for each row's first cell too, which shows that the row is there.
fn keep_empty_rows(scan: &mut ScanOptions, columns: &[Column]) -> Result<()> {
    if scan.query.filter.is_some() {
        return Err(Error::invalid("keep_empty_rows cannot go with a filter"));
    }
    let named = columns.iter().filter_map(Column::qualifier).map(|qualifier| {
        Filter::Qualifier(Comparison::new(CompareOp::Equal, Comparator::Binary(qualifier.to_vec())))
    });
    scan.query.filter = Some(Filter::Or([Filter::FirstKeyOnly].into_iter().chain(named).collect()));
    scan.query.columns.clear();
    Ok(())
}

fn full_name(column: &Column) -> Vec<u8> {
    [column.family(), b":", column.qualifier().unwrap_or_default()].concat()
}

/// Names that differ only in case are ambiguous, since SQL ignores it.
fn field_names(key: String, columns: &[Column], short: bool) -> Vec<String> {
    let text = |name: &[u8]| match str::from_utf8(name) {
        Ok(name) if !name.contains('\0') => name.to_owned(),
        _ => Escaped(name).to_string(),
    };
    let qualifier = |column: &Column| text(column.qualifier().unwrap_or_default());
    let mut uses = HashMap::from([(key.to_lowercase(), 1), (String::new(), 1)]);
    columns.iter().for_each(|it| *uses.entry(qualifier(it).to_lowercase()).or_default() += 1);
    let name = |column| match qualifier(column) {
        name if short && !name.contains(':') && uses.get(&name.to_lowercase()) == Some(&1) => name,
        _ => text(&full_name(column)),
    };
    [key].into_iter().chain(columns.iter().map(name)).collect()
}
