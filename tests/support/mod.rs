//! Real servers on loopback, for the tests and the benchmarks.
//!
//! The server binary comes from `RANKBOARD_SERVER` (default `redis-server`) and the module from
//! `RANKBOARD_MODULE` (default `target/release/librankboard.so`).
#![allow(
    dead_code,
    unused_imports,
    reason = "each binary that includes this module uses a different part of it"
)]

mod client;
mod cluster;
mod command;
mod port;
mod reply;
mod server;
mod session;
mod time;
mod transfer;

pub use client::Client;
pub use cluster::Cluster;
pub use command::{Command, cmd};
pub use reply::Reply;
pub use server::Server;
pub use time::{micros, millis, wait_until};
