//! How a column's values are encoded, and the names of the encodings.

use std::fmt;
use std::str::FromStr;

use arrow_array::types::{Decimal128Type, validate_decimal_precision_and_scale};
use arrow_schema::{DataType, TimeUnit};

use crate::{Error, Result};

const NAMES: &[(&str, DataType)] = &[
    ("binary", DataType::Binary),
    ("bytes", DataType::Binary),
    ("string", DataType::Utf8),
    ("bool", DataType::Boolean),
    ("int8", DataType::Int8),
    ("int16", DataType::Int16),
    ("int32", DataType::Int32),
    ("int64", DataType::Int64),
    ("uint8", DataType::UInt8),
    ("uint16", DataType::UInt16),
    ("uint32", DataType::UInt32),
    ("uint64", DataType::UInt64),
    ("float32", DataType::Float32),
    ("float64", DataType::Float64),
    ("date32", DataType::Date32),
];
const UNITS: &[(&str, TimeUnit)] = &[
    ("s", TimeUnit::Second),
    ("ms", TimeUnit::Millisecond),
    ("us", TimeUnit::Microsecond),
    ("ns", TimeUnit::Nanosecond),
];
const TEXT: &str = "_text";

/// An Arrow type, and how its values are held in cells. It is parsed from a name such as `string`,
/// `int64` (big-endian, as HBase writes numbers) or `int64_text` (decimal digits).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ColumnType {
    pub(super) data_type: DataType,
    /// Whether a number is written in decimal digits.
    pub(super) is_text: bool,
}

impl ColumnType {
    /// Bytes as they are.
    pub const BINARY: ColumnType = ColumnType::plain(DataType::Binary);
    /// UTF-8 text.
    pub const STRING: ColumnType = ColumnType::plain(DataType::Utf8);

    pub(super) const fn plain(data_type: DataType) -> ColumnType {
        ColumnType { data_type, is_text: false }
    }

    /// The type that stores an Arrow array's values, if there is one.
    pub fn of(data_type: &DataType) -> Option<ColumnType> {
        use DataType::*;
        match data_type {
            Dictionary(_, values) => ColumnType::of(values),
            LargeUtf8 | Utf8View => Some(ColumnType::STRING),
            LargeBinary | BinaryView | FixedSizeBinary(_) => Some(ColumnType::BINARY),
            Timestamp(..) | Decimal128(..) => Some(ColumnType::plain(data_type.clone())),
            _ => NAMES.iter().find(|it| it.1 == *data_type).map(|it| Self::plain(it.1.clone())),
        }
    }

    /// The same values as text, for numbers and for what is text already.
    pub fn as_text(&self) -> Option<ColumnType> {
        let is_text = self.data_type.is_integer() || self.data_type.is_floating();
        let data_type = self.data_type.clone();
        (is_text || data_type == DataType::Utf8).then_some(ColumnType { data_type, is_text })
    }

    fn parse(name: &str) -> Option<ColumnType> {
        let inside = |open, close| name.strip_prefix(open)?.strip_suffix::<char>(close);
        let data_type = if let Some(number) = name.strip_suffix(TEXT) {
            let (_, number) = NAMES.iter().find(|it| it.0 == number)?;
            return ColumnType::plain(number.clone()).as_text();
        } else if let Some(parts) = inside("timestamp[", ']') {
            let zoned = parts
                .split_once(',')
                .map(|(unit, zone)| (unit, Some(zone.trim().trim_start_matches("tz=").into())));
            let (unit, zone) = zoned.unwrap_or((parts, None));
            DataType::Timestamp(UNITS.iter().find(|it| it.0 == unit)?.1, zone)
        } else if let Some(parts) = inside("decimal(", ')') {
            let (precision, scale) = parts.split_once(',')?;
            let (precision, scale) = (precision.parse().ok()?, scale.trim().parse().ok()?);
            validate_decimal_precision_and_scale::<Decimal128Type>(precision, scale).ok()?;
            DataType::Decimal128(precision, scale)
        } else {
            NAMES.iter().find(|it| it.0 == name)?.1.clone()
        };
        Some(ColumnType::plain(data_type))
    }
}

impl FromStr for ColumnType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        ColumnType::parse(name).filter(|_| !name.contains('\0')).ok_or_else(|| {
            Error::invalid(format!(
                "unknown column type {name:?}; use binary, string, a big-endian number such as \
                 int64 or float64, decimal text such as int64_text or float64_text, bool, date32, \
                 timestamp[ms] or decimal(10, 2)"
            ))
        })
    }
}

impl fmt::Display for ColumnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.data_type {
            DataType::Decimal128(precision, scale) => write!(f, "decimal({precision}, {scale})"),
            DataType::Timestamp(unit, zone) => {
                let unit = UNITS.iter().find(|it| it.1 == *unit).map_or("", |it| it.0);
                let zone = zone.as_ref().map(|zone| format!(", {zone}")).unwrap_or_default();
                write!(f, "timestamp[{unit}{zone}]")
            }
            other => {
                let name = NAMES.iter().find(|it| it.1 == *other).map_or("", |it| it.0);
                write!(f, "{name}{}", if self.is_text { TEXT } else { "" })
            }
        }
    }
}

/// Evaluates `$body` with `$native` naming the Rust type that holds a fixed-width Arrow type.
macro_rules! with_native {
    ($data_type:expr, $native:ident => $body:expr) => {
        with_native!(@ $data_type, $native, $body,
            Int8 => i8, Int16 => i16, Int32 => i32, Date32 => i32, UInt8 => u8, UInt16 => u16,
            UInt32 => u32, UInt64 => u64, Float32 => f32, Float64 => f64)
    };
    (@ $data_type:expr, $native:ident, $body:expr, $($variant:ident => $type:ty),*) => {
        match $data_type {
            $(DataType::$variant => {
                type $native = $type;
                $body
            })*
            _ => {
                type $native = i64;
                $body
            }
        }
    };
}
pub(super) use with_native;
