//! Leaderboards without a server: no server types, no clock and no globals. The time and the last
//! stamp come in as arguments, which is what lets a replica repeat a write exactly.
//!
//! Each layer uses those below it:
//!
//! - [`board`]: one key's whole state, the rules of writing to it, and its snapshot
//! - [`schedule`]: settings, calendars and seasons, which say what periods there are
//! - [`ranking`]: the entries of one period, in a counted tree with a member index
//! - [`value`]: scores, times, and the composite key that orders entries

pub mod board;
pub mod ranking;
pub mod schedule;
pub mod value;

pub mod codec;

/// Large allocations that a write has let go of. Freeing them can take long, so the caller picks
/// the thread.
pub type Trash = Vec<Box<dyn Send>>;
