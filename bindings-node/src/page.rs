//! Rows as `lib/row.js` reads them: tables of 32-bit words, then the batch's own buffer.
//!
//! ```text
//! header     row count, 1 if no page follows
//! each row   key start, key length, first cell, end of its cells
//! each cell  name start, name length, value start, value length, timestamp low, timestamp high
//! bytes      padded to a whole word
//! ```
//!
//! Starts count bytes, and cell positions count words, from the start of the Buffer that holds
//! the page. The versions of a column have the same name start.

use widerow::{Result, RowBatch, limits};

const WORD: usize = 4;
const HEADER_WORDS: usize = 2;
const ROW_WORDS: usize = 4;
const CELL_WORDS: usize = 6;

#[inline]
pub fn size(rows: &RowBatch) -> Result<usize> {
    let cells: usize = rows.iter().map(|row| row.len()).sum();
    let words = HEADER_WORDS + rows.len() * ROW_WORDS + cells * CELL_WORDS;
    let size = words * WORD + rows.buffer().len().next_multiple_of(WORD);
    limits::check_size("the result of this read", size, i32::MAX as usize).map(|()| size)
}

/// Fills `out`, which is [`size`] bytes long and lies `base` bytes into its Buffer.
#[inline]
pub fn write(rows: &RowBatch, is_last: bool, out: &mut [u8], base: u32) {
    let buffer = rows.buffer();
    let (tables, bytes) = out.split_at_mut(out.len() - buffer.len().next_multiple_of(WORD));
    bytes[..buffer.len()].copy_from_slice(buffer);
    let bytes_start = base + tables.len() as u32;
    let start = |part: &[u8]| match part.first().and_then(|first| buffer.element_offset(first)) {
        Some(offset) => bytes_start + offset as u32,
        None => bytes_start,
    };

    let (words, _) = tables.as_chunks_mut::<WORD>();
    let mut row_at = put(words, 0, [rows.len() as u32, is_last.into()]);
    let mut cell_at = row_at + rows.len() * ROW_WORDS;
    let position = |at: usize| base / WORD as u32 + at as u32;
    for row in rows.iter() {
        let first_cell = position(cell_at);
        let mut name: &[u8] = &[];
        for cell in row.cells() {
            if cell.column() != name {
                name = cell.column();
            }
            let (value, timestamp) = (cell.value(), cell.timestamp());
            let (low, high) = (timestamp as u32, (timestamp >> 32) as u32);
            let cell =
                [start(name), name.len() as u32, start(value), value.len() as u32, low, high];
            cell_at = put(words, cell_at, cell);
        }
        let key = row.key();
        row_at = put(words, row_at, [start(key), key.len() as u32, first_cell, position(cell_at)]);
    }
}

#[inline]
fn put<const N: usize>(words: &mut [[u8; WORD]], at: usize, values: [u32; N]) -> usize {
    words[at..at + N].copy_from_slice(&values.map(u32::to_ne_bytes));
    at + N
}
