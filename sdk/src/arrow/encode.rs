//! Turns the values of one Arrow array into cells.

use std::io::Write;

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{NullBuffer, ScalarBuffer};
use arrow_schema::DataType;

use super::types::{ColumnType, with_native};
use crate::{Error, Result};

type Append = Box<dyn Fn(usize, &mut Vec<u8>) + Send>;

/// Gives each value of an Arrow array as the bytes of a cell.
pub struct CellEncoder {
    append: Append,
    nulls: Option<NullBuffer>,
    cell: Vec<u8>,
}

impl CellEncoder {
    /// Fails unless `column_type` is one for the array's values.
    pub fn new(array: &ArrayRef, column_type: &ColumnType) -> Result<CellEncoder> {
        let found = array.data_type();
        if *found != DataType::Null
            && ColumnType::of(found).is_none_or(|it| it.data_type != column_type.data_type)
        {
            return Err(Error::invalid(format!("{found} values cannot be {column_type}")));
        }
        let append = appender(array, column_type.is_text);
        Ok(CellEncoder { append, nulls: array.logical_nulls(), cell: Vec::new() })
    }

    /// The cell for the value at `index`, which is within the array, or `None` for a null.
    #[inline]
    pub fn cell(&mut self, index: usize) -> Option<&[u8]> {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(index)) {
            return None;
        }
        self.cell.clear();
        (self.append)(index, &mut self.cell);
        Some(&self.cell)
    }
}

fn appender(array: &ArrayRef, is_text: bool) -> Append {
    macro_rules! copying {
        ($array:expr) => {{
            let array = $array.clone();
            Box::new(move |at, out| out.extend_from_slice(array.value(at).as_ref()))
        }};
    }
    match array.data_type() {
        _ if array.logical_null_count() == array.len() => Box::new(|_, _| {}),
        DataType::Utf8 => copying!(array.as_string::<i32>()),
        DataType::LargeUtf8 => copying!(array.as_string::<i64>()),
        DataType::Utf8View => copying!(array.as_string_view()),
        DataType::Binary => copying!(array.as_binary::<i32>()),
        DataType::LargeBinary => copying!(array.as_binary::<i64>()),
        DataType::BinaryView => copying!(array.as_binary_view()),
        DataType::FixedSizeBinary(_) => copying!(array.as_fixed_size_binary()),
        DataType::Dictionary(..) => {
            let array = array.as_any_dictionary();
            let (keys, append) = (array.normalized_keys(), appender(array.values(), is_text));
            Box::new(move |at, out| append(keys[at], out))
        }
        DataType::Boolean => {
            let array = array.as_boolean().clone();
            Box::new(move |at, out| out.push(if array.value(at) { 0xFF } else { 0 }))
        }
        &DataType::Decimal128(_, scale) => {
            let array = array.as_primitive::<Decimal128Type>().clone();
            Box::new(move |at, out| decimal(array.value(at), scale, out))
        }
        number => with_native!(number, Native => {
            let data = array.to_data();
            let values = data.buffers()[0].clone();
            let values = ScalarBuffer::<Native>::new(values, data.offset(), data.len());
            Box::new(move |at, out| match is_text {
                true => drop(write!(out, "{}", values[at])),
                false => out.extend_from_slice(&values[at].to_be_bytes()),
            })
        }),
    }
}

/// As HBase writes a `BigDecimal`: the scale, then the fewest bytes that keep the sign.
fn decimal(digits: i128, scale: i8, out: &mut Vec<u8>) {
    let sign_bits = digits.leading_zeros().max(digits.leading_ones()) as usize;
    out.extend_from_slice(&i32::from(scale).to_be_bytes());
    out.extend_from_slice(&digits.to_be_bytes()[(sign_bits - 1) / 8..]);
}
