//! Which periods a board has at a given time, and which of them are kept and open.

mod bucket;
mod calendar;
mod growth;
mod kind;
mod naming;
mod period;
mod seasons;
mod settings;
mod shares;
mod timeline;
mod window;

pub use bucket::{Bucket, Clear, Revision};
pub use calendar::{Calendar, Zone};
pub use growth::{Growth, Step};
pub use kind::Kind;
pub use period::{Period, PeriodArg};
pub use seasons::{Season, Seasons};
pub use settings::{Retention, Settings};
pub use shares::Shares;
pub use timeline::{Cutoffs, PLAIN, Schedule, State};
pub use window::Window;
