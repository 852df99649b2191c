//! Reads over any number of boards, answered as one board holding all their entries would answer.
//!
//! Each read in [`reads`] is written once, as an `async fn` over the few questions of [`boards`].
//! [`route`] picks who answers them: [`single`] for one board, [`local`] for several on this node,
//! or [`cluster`], which asks the nodes that own the boards. The first two never wait, so their
//! reads compile to plain calls.
//!
//! A read ends in an [`outcome`]. If that has rows, [`cache`] sends a ready-made reply or has
//! [`rows`] stream them.

mod boards;
mod cache;
pub mod cluster;
mod keys;
mod local;
mod outcome;
mod page;
mod range;
mod reads;
mod render;
mod route;
mod rows;
mod single;
mod slice;

pub use cache::fit_budget;
pub use keys::BoardSet;
pub use page::PageCursor;
pub use reads::{Query, Read};
pub use render::render_pending;
pub use route::{answer, answer_for_set};
pub use rows::{Style, reply_score};
