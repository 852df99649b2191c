//! Boards and their changes as bytes.
//!
//! A [`journal`] holds the changes of one write, for replicas and the AOF. A [`snapshot`] holds the
//! changes that build a whole board, in chunks: RDB files keep them bare, and [`export`] frames them
//! for `LB.EXPORT` and the AOF rewrite.
//!
//! Every change is written as a [`record`] of the current format. [`format`] also reads those of
//! earlier formats, and nothing else knows that they exist.

mod export;
mod fields;
mod format;
mod format1;
mod journal;
mod load;
mod record;
mod settings;
mod snapshot;
mod split;

pub use export::{ExportCursor, export, import};
pub use format::Format;
pub use journal::{Action, Effects, mark_diverged, replay};
pub use load::Loader;
pub(crate) use snapshot::schedule_changes;
pub use snapshot::{digest, save};
pub(crate) use split::Round;
pub use split::{fill, start_filling};
