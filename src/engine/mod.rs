//! Leaderboards without a server: no server types, no clock and no globals. The time and the last
//! stamp come in as arguments, which is what lets a replica repeat a write exactly.
//!
//! Each layer uses only those below it:
//!
//! - [`write`]: the rules of each write command, which turn it into changes
//! - [`stored`]: changes and whole boards as bytes, for replicas, files and exports
//! - [`board`]: one key's whole state, and the changes that it can undergo
//! - [`tracking`]: windows, dense ranks and earlier ranks, which follow a board's entries
//! - [`schedule`]: settings, calendars and seasons, which say what periods there are
//! - [`ranking`]: the entries of one period, in a counted tree with a member index
//! - [`value`]: scores, times, and the composite key that orders entries

pub mod board;
mod by_period;
pub mod codec;
pub mod ranking;
pub mod schedule;
pub mod stored;
pub mod tracking;
pub mod value;
pub mod write;

/// Large allocations that a write has let go of. Freeing them can take long, so the caller picks
/// the thread.
pub type Trash = Vec<Box<dyn Send>>;
