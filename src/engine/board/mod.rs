//! A board: everything under one key.
//!
//! A board changes only through a [`Change`], a plain value in which every clock reading is
//! resolved. A write command makes changes, applies them and records them for replicas. A snapshot
//! is the changes that build the board from nothing. Changes from outside are validated first.

mod apply;
mod by_period;
mod cap;
mod change;
mod defrag;
mod state;
mod validate;

pub use change::{Change, Condition, Floor, IdHash};
pub use state::{Board, Side, Standing};
pub use validate::{Origin, is_valid_entry};
