//! Faults that other leaderboards and widely copied recipes have, each with others of its kind.

mod delivery;
mod periods;
mod reads;
mod scores;
mod ties;

use crate::support::Reply;

/// The members of some rows, as one line.
fn members(rows: &Reply) -> String {
    let names: Vec<_> = rows.items().iter().map(|row| row[1].text()).collect();
    names.join(" ")
}
