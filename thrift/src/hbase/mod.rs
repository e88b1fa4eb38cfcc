//! HBase's Thrift2 values and exceptions, and how they map to widerow's, in both directions.

pub(crate) mod descriptors;
pub(crate) mod errors;
pub(crate) mod filter_bytes;
pub(crate) mod structs;
