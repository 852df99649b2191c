//! A native leaderboard type for Redis and Valkey.
//!
//! Dependencies run one way:
//!
//! - `commands`: the table of `LB.*` commands, whose handlers parse, call and reply
//! - `global`: reads over any number of boards, on this node or others
//! - `host`: every call into the server, and nearly all `unsafe`
//! - [`engine`]: boards, with no server, clock or globals

mod commands;
pub mod engine;
pub mod error;
mod global;
mod host;

host::module!(commands::TABLE, global::cluster::EVENTS);
