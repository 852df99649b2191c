//! Rolling windows, earlier ranks, a member's history, and seasons that end.
//!
//! Each server starts at 2026-08-22T12:00Z, a Saturday.

mod history;
mod movement;
mod rolling;
mod seasons;

use crate::entries::assert_all_refused;
use crate::guards::{across_each_transfer, server};
