//! A native leaderboard type for Redis and Valkey.
//!
//! Dependencies run one way:
//!
//! - `commands`: the table of `LB.*` commands, whose handlers parse, call and reply
//! - `query`: reads over any number of boards, on this node or others
//! - `host`: every call into the server, and nearly all `unsafe`
//! - [`engine`]: boards, with no server, clock or globals
//! - [`error`] and [`limits`]: what a client can be told, and the stated bounds

#[cfg(not(target_pointer_width = "64"))]
compile_error!("rankboard needs a 64-bit target, such as x86_64 or aarch64");

mod commands;
pub mod engine;
pub mod error;
mod host;
pub mod limits;
mod query;

host::module!(commands::TABLE, query::EVENTS, query::fit_budget);
