//! Which periods a board has at a given time, and which of them are kept and open.

mod calendar;
mod period;
mod seasons;
mod settings;
mod timeline;

pub use calendar::{Calendar, Zone};
pub use period::{Kind, Period, PeriodArg};
pub use seasons::{Season, Seasons};
pub use settings::{Retention, Settings};
pub use timeline::{Cutoffs, PLAIN, Schedule, State};
