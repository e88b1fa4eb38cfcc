//! `widerow.Table` to and from Arrow and dataframes.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use pyo3::types::PyMapping;
use widerow::Column;
use widerow::arrow::array::RecordBatchReader;
use widerow::arrow::{ArrowOptions, ColumnType, ColumnTypes, PutArrowOptions};

use super::Table;
use crate::arrow::{self, ArrowStream};
use crate::error::{Result, wrong_type};
use crate::gil::{self, slow_call};
use crate::info::Dict;
use crate::input::{self, Object, Optional};
use crate::query::{self, scan_keywords};

fn column_type(given: Object<'_, '_>) -> Result<ColumnType> {
    let name = given.extract::<&str>();
    Ok(name.map_err(|_| wrong_type("a type", "a name such as 'int64'", given))?.parse()?)
}

fn typed_columns(given: Object<'_, '_>) -> Result<Vec<(Column, Option<ColumnType>)>> {
    if given.cast::<PyMapping>().is_err() {
        return input::list(given, "columns", |name| Ok((query::column(&name)?, None)));
    }
    let mut columns = Vec::new();
    input::for_each_item(given, "columns", |name, declared| {
        let declared = (!declared.is_none()).then(|| column_type(declared)).transpose()?;
        columns.push((Column::parse(name), declared));
        Ok(())
    })?;
    Ok(columns)
}

#[pymethods]
impl Table {
    /// The rows as a stream of Arrow record batches: the key, then a field for each column.
    ///
    /// columns: {column or family: type}, or a list of them; None for all. A type is "binary",
    ///     "string", a big-endian number such as "int64" or "float64", decimal text such as
    ///     "int64_text", "bool", "date32", "timestamp[ms]" or "decimal(10, 2)". A column with none
    ///     has the recorded type, or else "binary".
    /// key_type: the type of the row key, in place of the recorded one.
    /// long: give one record for each cell: row, column, timestamp and value.
    /// short_names: name each field by its qualifier alone, unless that is ambiguous.
    /// keep_empty_rows: also give the rows that have none of the columns.
    /// options: those of `scan`, such as row_prefix, filter, time_range and limit.
    #[pyo3(signature = (
        columns=None, *, key_type=None, long=false, short_names=false, keep_empty_rows=false,
        **options
    ))]
    fn to_arrow<'py>(
        this: &Bound<'py, Self>,
        columns: Optional<'_, 'py>,
        key_type: Optional<'_, 'py>,
        long: bool,
        short_names: bool,
        keep_empty_rows: bool,
        options: Option<&Dict<'py>>,
    ) -> Result<ArrowStream> {
        let columns = columns.map(typed_columns).transpose()?;
        let key_type = key_type.map(column_type).transpose()?;
        let form = ArrowOptions { columns, key_type, long, short_names, keep_empty_rows };
        let ((scan, _), table) = (scan_keywords(options)?, &this.get().table);
        let plan = slow_call(this.py(), || table.to_arrow(scan.clone(), form.clone()))?;
        Ok(ArrowStream::new(plan, this))
    }

    /// What `to_arrow` gives for these arguments, as a pandas DataFrame. It needs pyarrow too.
    #[pyo3(signature = (columns=None, **options))]
    fn to_pandas<'py>(
        this: &Bound<'py, Self>,
        columns: Optional<'_, 'py>,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let stream = this.call_method("to_arrow", (columns,), options)?;
        this.py().import("widerow._analytics")?.call_method1("to_pandas", (stream,))
    }

    /// Writes a dataframe or any Arrow source, records its types, and returns the number of rows.
    ///
    /// A null writes no cell. Each row is atomic; the call as a whole is not.
    /// key: the column that holds the row key; by default the recorded name, or else "key".
    /// family: the family of the other columns. Without it, their names are family:qualifier.
    #[pyo3(signature = (data, key=None, family=None, *, timestamp=None))]
    fn put_arrow(
        &self,
        data: Object<'_, '_>,
        key: Option<String>,
        family: Option<String>,
        timestamp: Option<i64>,
    ) -> Result<u64> {
        let (py, options) = (data.py(), PutArrowOptions { key, family, timestamp });
        let mut batches = arrow::reader(data)?;
        let schema = batches.schema();
        let mut writer = slow_call(py, || self.table.put_arrow(schema.clone(), &options))?;
        // A producer may wait for threads of its own that need the GIL.
        while let Some(batch) = py.detach(|| batches.next()) {
            let batch = batch.map_err(arrow::bad_data)?;
            slow_call(py, || writer.write(&batch))?;
            py.check_signals()?;
        }
        Ok(writer.rows())
    }

    /// The types recorded with the table, as {column: type}.
    fn column_types(&self, py: Python<'_>) -> Result<BTreeMap<String, String>> {
        let types = gil::call(py, || self.table.column_types())?;
        Ok(types.columns.into_iter().map(|(column, it)| (column, it.to_string())).collect())
    }

    /// Records {column: type} with the table, for `to_arrow`, SQL and Spark. No cell changes.
    ///
    /// key: the name and the type of the row key, such as ("id", "string").
    #[pyo3(signature = (columns, *, key=None))]
    fn set_column_types(
        &self,
        columns: Object<'_, '_>,
        key: Option<(String, String)>,
    ) -> Result<()> {
        let key = key.map(|(name, key)| key.parse().map(|key| (name, key))).transpose()?;
        let mut types = ColumnTypes { key, ..ColumnTypes::default() };
        for (column, declared) in input::settings(Some(columns))? {
            types.columns.insert(column, declared.parse()?);
        }
        slow_call(columns.py(), || self.table.set_column_types(&types))
    }
}
