//! What an entry holds besides its score, and the ways to correct it.
//!
//! Each server starts at 2026-08-22T12:00Z, a Saturday.

mod conditions;
mod corrections;
mod data;
mod info;
mod merge;
mod ranges;
mod store;

use crate::guards::{across_each_transfer, assert_erased, assert_refused, server};
use crate::support::Client;

/// Each command gets an error that contains its words, and changes nothing.
#[track_caller]
pub fn assert_all_refused(client: &mut Client, cases: &[(&str, &str)]) {
    for &(command, words) in cases {
        assert_refused(client, command, words);
    }
}
