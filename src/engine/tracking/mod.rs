//! What a board keeps in step with its entries, for the settings that ask for it.
//!
//! Windows and distinct scores are derived from the entries, so they are neither stored nor
//! replicated, and are built in small steps when they are missing. Movement cannot be derived, so it
//! is stored, but a replica still works it out from the same changes as its master.

mod dense;
mod movement;
mod sum;
mod window;
mod window_copy;

pub use dense::{DenseRanks, DistinctScores};
pub use movement::{Movement, Part, Past};
pub use sum::{Steps, fold_steps, window_entry};
pub use window::RollingWindow;
