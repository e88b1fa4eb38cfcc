//! Tables as Arrow record batches, in both directions.
//!
//! Cells are bytes, so each column has a [`ColumnType`] that says how its values are encoded. The
//! types may be recorded with the table, among its attributes.

mod decode;
mod encode;
mod plan;
mod read;
mod recorded;
mod types;
mod write;

pub use arrow_array as array;
pub use arrow_schema as schema;

pub use self::encode::CellEncoder;
pub use self::plan::{ArrowOptions, ArrowScan};
pub use self::read::ArrowReader;
pub use self::recorded::ColumnTypes;
pub use self::types::ColumnType;
pub use self::write::{ArrowWriter, PutArrowOptions};
