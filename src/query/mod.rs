//! Reads over any number of boards, answered as one board holding all their entries would answer.
//!
//! Each read in [`reads`] is written once, as an `async fn` over the few questions of [`boards`].
//! [`local`] answers them at once from boards on this node, one board included. [`cluster`] answers
//! them by asking the nodes that own the boards, where [`local`] answers in turn.

mod boards;
mod cache;
pub mod cluster;
mod keys;
mod local;
mod outcome;
mod reads;
mod route;
mod rows;
mod seek;
mod slice;

pub use cache::{fit_budget, render_pending};
pub use keys::BoardSet;
pub use outcome::Style;
pub use reads::{PageCursor, Query, Read};
pub use route::answer;
pub use rows::reply_score;
