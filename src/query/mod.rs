//! Reads over any number of boards, answered as one board holding all their entries would answer.
//!
//! Each command is one [`read`], written once as an `async fn` over the few questions of [`boards`].
//! [`route`] picks who answers them: [`single`] for one board, [`local`] for several on this node,
//! or [`cluster`], which asks the nodes that own the boards. The first two never wait, so their
//! reads compile to plain calls.
//!
//! Rows become a [`listing`], and go to [`cache`], which sends a ready-made reply or has [`rows`]
//! encode them.

mod among;
mod around;
mod boards;
mod by_score;
mod cache;
mod cluster;
mod digits;
mod earlier;
mod estimate;
mod events;
mod expected;
mod json;
mod keys;
mod listing;
mod local;
mod merge;
mod named;
pub mod overview;
mod page;
mod range;
mod ranks;
mod read;
mod recent;
mod render;
mod route;
mod rows;
mod search;
pub mod sets;
mod single;
mod slice;

pub use among::Among;
pub use around::Around;
pub use by_score::ByScore;
pub use cache::fit_budget;
pub use events::EVENTS;
pub use expected::{Expected, require_cleared_alike};
pub use keys::BoardSet;
pub use page::{Page, PageCursor};
pub use range::Range;
pub use ranks::{Card, Count, Get, Rank, RankOf, Score};
pub use render::render_pending;
pub use route::Query;
pub use rows::reply_score;
