//! A board: everything under one key.
//!
//! A board changes only through a [`Change`], a plain value in which every clock reading is
//! resolved. A write command makes changes, applies them and records them for replicas. A snapshot
//! is the changes that build the board from nothing. Changes from outside are validated first.

mod apply;
mod cap;
mod capture;
mod catch_up;
mod change;
mod defrag;
mod delivery;
mod entries;
mod side;
mod state;
mod trackers;
mod validate;
mod view;

pub use capture::{Capture, Scan, Section};
pub use change::{Change, Condition, Event, Floor, IdHash};
pub use side::Side;
pub use state::{Board, LabelledStanding, Standing};
pub use validate::{Origin, is_valid_entry};
pub use view::View;
