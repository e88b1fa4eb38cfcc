//! `widerow import` and `widerow export`.
//!
//! A file format is a variant of [`Format`], an `import::Source` and an `export::Sink`.

mod export;
mod import;
mod json_row;

use std::fmt::Display;
use std::io::{self, Read, Write};
use std::path::Path;

use clap::ValueEnum;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use widerow::{Error, Result};

pub(crate) use self::export::Export;
pub(crate) use self::import::Import;

/// The name of the row key in what `export` writes, and so the default for `import`.
const KEY: &str = "key";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Csv,
    Tsv,
    #[value(alias = "ndjson")]
    Jsonl,
    Parquet,
}

impl Format {
    /// The format that was asked for, or else the one that a file's name implies.
    fn choose(asked: Option<Format>, path: &Path) -> Result<Option<Format>> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let way_out = match extension.as_str() {
            _ if asked.is_some() => return Ok(asked),
            "csv" => return Ok(Some(Format::Csv)),
            "tsv" | "tab" => return Ok(Some(Format::Tsv)),
            "jsonl" | "ndjson" | "json" => return Ok(Some(Format::Jsonl)),
            "parquet" | "pq" => return Ok(Some(Format::Parquet)),
            "gz" | "bz2" | "xz" | "zst" | "zip" => "name the file as - and use a pipe",
            "xlsx" | "xls" | "ods" | "avro" | "orc" => "use CSV, TSV, JSON Lines or Parquet",
            _ => return Ok(None),
        };
        Err(Error::unsupported(format!(".{extension} files are not supported; {way_out}")))
    }

    fn delimiter(self) -> u8 {
        if self == Format::Tsv { b'\t' } else { b',' }
    }
}

fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Text as UTF-8, from the encoding that its byte-order mark or else `encoding` names. With
/// neither, the bytes pass unchanged.
pub(crate) fn decoded<R: Read>(source: R, encoding: Option<&'static Encoding>) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .bom_override(true)
        .strip_bom(true)
        .utf8_passthru(true)
        .build(source)
}

/// Shows bytes moved, out of `total` if that is known. It draws only on a terminal.
pub(crate) fn progress_bar(total: Option<u64>) -> ProgressBar {
    let template = match total {
        Some(_) => "{wide_bar} {percent}%  {msg}  {binary_bytes_per_sec}  {eta} left",
        None => "{spinner} {binary_bytes}  {msg}  {binary_bytes_per_sec}",
    };
    let style = ProgressStyle::with_template(template);
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear)
}

/// Tells the user of something that was left out or changed.
fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "note: {text}");
}
