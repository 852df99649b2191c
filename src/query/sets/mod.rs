//! Bucket sets: boards that know that they are the parts of one.
//!
//! Reads of a set are ordinary global reads, whose boards are [`expected`](super::expected) to be the
//! set and to agree. Anything else that is asked of all buckets is a call, which each node answers for
//! its own. A [`survey`] tells what the keys hold, and a [`change`] is made of several calls.

mod change;
mod inquiry;
mod order;
mod set;
mod survey;
mod switch;

pub use change::{Change, Request};
pub use inquiry::PeriodList;
pub(super) use inquiry::{Inquirer, Inquiry, Topic};
pub(super) use order::{Apply, Check, ConfirmClear};
pub use set::{Set, require_count};
pub(super) use survey::TakeSurvey;
pub use survey::unless_mistaken;
pub(super) use switch::Advance;
pub use switch::Switch;
