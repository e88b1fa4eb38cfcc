//! Rows as Parquet: the key, then each column's newest value, in its recorded type or as bytes.

use std::io::{self, Write};

use indicatif::ProgressBar;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use widerow::arrow::ArrowOptions;
use widerow::{Error, Result, ScanOptions, Table};

use super::write_error;
use crate::interrupt::Interrupt;
use crate::wording::counted;

/// A row group is held in memory until it ends.
const GROUP_BYTES: usize = 64 << 20;

/// Returns the number of rows.
pub(super) fn write(
    table: &Table,
    scan: ScanOptions,
    mut out: impl Write + Send,
    progress: &ProgressBar,
    interrupt: &Interrupt,
) -> Result<u64> {
    progress.set_message("listing the columns");
    let plan = table.to_arrow(scan, ArrowOptions::default())?;
    let settings = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = ArrowWriter::try_new(&mut out, plan.schema(), Some(settings)).map_err(failed)?;
    let (mut batches, mut rows) = (plan.open()?, 0);
    while let Some(batch) = batches.next_batch()? {
        interrupt.check()?;
        file.write(&batch).map_err(failed)?;
        if file.memory_size() >= GROUP_BYTES {
            file.flush().map_err(failed)?;
        }
        rows += batch.num_rows() as u64;
        progress.set_message(counted(rows, "row"));
    }
    file.close().map_err(failed)?;
    out.flush().map_err(write_error)?;
    Ok(rows)
}

fn failed(cause: ParquetError) -> Error {
    write_error(io::Error::other(cause))
}
