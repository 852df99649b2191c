//! The rules of each write command.
//!
//! A [`Writer`] stands for one command's writing to one board. Each of its operations checks all that
//! can go wrong before its first change, so there is never anything to roll back.

mod admin;
mod batch;
mod blueprint;
mod corrections;
mod feed;
mod members;
mod moves;
mod plan;
mod scope;
mod scores;
mod seasons;
mod split;
mod store;
mod update;
mod upkeep;
mod writer;

pub use blueprint::Blueprint;
pub use feed::{Event, Fed};
pub use scope::{Force, Scope};
pub use scores::{Conditions, Report, Updated};
pub use split::Copied;
pub use store::Combined;
pub use update::{Operation, Update};
pub use writer::{Clock, Creation, Writer};
