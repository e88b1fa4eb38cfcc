//! Filters apart from the rows they select, which `cases/` and the model cover.

mod comparators;
mod seeks;
mod text;
