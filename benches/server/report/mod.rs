//! Figures, their targets, and how they are shown.

pub mod chart;
mod row;
mod table;

pub use row::{Figures, Row, Target, medians};
pub use table::Table;
