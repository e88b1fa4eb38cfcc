//! HBase's filters: their values, their text form, and their evaluation during a read.

mod comparator;
mod decimal;
mod eval;
mod java_regex;
mod pattern;
mod text;
mod validate;
mod value;

pub use comparator::{BitOp, Comparator, CompareOp, Comparison, Substring};
pub use decimal::Decimal;
pub(crate) use eval::{Candidate, Evaluator, Keep, RowVerdict, Step};
pub use pattern::Pattern;
pub use value::{ColumnTest, Filter, FuzzyKey};
