//! Real servers on loopback, for the tests and the benchmarks.
//!
//! `setup.rs` lists the environment variables that choose the server, the module and their set-up.
#![allow(
    dead_code,
    unused_imports,
    reason = "each binary that includes this module uses a different part of it"
)]

mod client;
mod cluster;
mod command;
mod notices;
mod port;
mod process;
mod relay;
mod reply;
mod server;
mod session;
mod setup;
mod threads;
mod time;
mod transfer;
mod wall_clock;

pub use client::Client;
pub use cluster::Cluster;
pub use command::{Command, cmd};
pub use port::Port;
pub use relay::MODULE_MESSAGE;
pub use reply::Reply;
pub use server::Server;
pub use time::{PATIENCE, micros, millis, wait_until};
