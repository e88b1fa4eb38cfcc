//! Gets and scans. Both find a row's runs, and hand them to one `RowReader`.

mod get;
mod pace;
mod plain;
mod row;
mod scan;
mod selection;

pub(crate) use get::{RegionView, Wanted};
pub(crate) use pace::Pace;
pub(crate) use row::RowReader;
pub(crate) use scan::Scanner;
