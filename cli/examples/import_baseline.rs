//! The rows of `bench/import.py`: printed as a file, or loaded with the SDK's batches.
//!
//! `import_baseline ROWS sorted|shuffled csv|jsonl|FOLDER`

use std::error::Error;
use std::io::{self, BufWriter, Write};

use widerow::{BatchOptions, TableSpec};

const COLUMNS: [&str; 10] =
    ["d:c0", "d:c1", "d:c2", "d:c3", "d:c4", "d:c5", "d:c6", "d:c7", "d:c8", "d:c9"];
const VALUE_BYTES: usize = 100;
const POOL_BYTES: usize = 1 << 20;
const CELLS_PER_BATCH: usize = 40_000;

/// A one-to-one mix, so that shuffled keys stay distinct.
fn mix(number: u64) -> u64 {
    let product = number.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (product ^ (product >> 32)).wrapping_mul(0xD6E8_FEB8_6659_FD93)
}

fn main() -> Result<(), Box<dyn Error>> {
    let [rows, order, output] =
        <[String; 3]>::try_from(Vec::from_iter(std::env::args().skip(1)))
            .map_err(|_| "usage: import_baseline ROWS sorted|shuffled csv|jsonl|FOLDER")?;
    // Values are slices of one pool, so that making them costs the baseline next to nothing.
    let letter = |at| char::from(b'a' + ((mix(at as u64) >> 32) % 26) as u8);
    let pool: String = (0..POOL_BYTES + VALUE_BYTES).map(letter).collect();
    let value = |cell: u64| &pool[(mix(cell) >> 32) as usize % POOL_BYTES..][..VALUE_BYTES];
    let rows = (0..rows.parse()?).map(|row: u64| {
        let key = format!("{:016x}", if order == "sorted" { row } else { mix(row) });
        (key, COLUMNS.into_iter().zip((row * COLUMNS.len() as u64..).map(value)))
    });

    let mut out = BufWriter::new(io::stdout().lock());
    match output.as_str() {
        "csv" => {
            writeln!(out, "key,{}", COLUMNS.join(","))?;
            for (key, cells) in rows {
                writeln!(out, "{key},{}", Vec::from_iter(cells.map(|cell| cell.1)).join(","))?;
            }
        }
        "jsonl" => {
            for (key, cells) in rows {
                let fields: String = cells.map(|(name, v)| format!(r#","{name}":"{v}""#)).collect();
                writeln!(out, r#"{{"key":"{key}"{fields}}}"#)?;
            }
        }
        folder => {
            let db = widerow::connect(folder)?;
            let table = db.create_table("t", TableSpec::new().family("d", &[]))?;
            let options = BatchOptions { batch_size: Some(CELLS_PER_BATCH), ..Default::default() };
            let mut batch = table.batch_with(options)?;
            for (key, cells) in rows {
                batch.put(key, cells)?;
            }
            batch.send()?;
            db.close()?;
        }
    }
    Ok(out.flush()?)
}
