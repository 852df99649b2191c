//! Ordinary mistakes and mishaps lose no data in silence: they get an error, or the right result.

mod clear;
mod erasure;
mod feeds;
mod ids;
mod latest_set;
mod lost_settings;
mod moves;
mod remove_from;
mod settings;
mod size;
mod stray_options;
mod transfers;

pub use erasure::assert_erased;
pub use transfers::across_each_transfer;

use crate::support::{Client, Command, Server};

/// The test clock of [`server`], a Saturday.
const NOW: &str = "2026-08-22T12:00Z";

pub fn server() -> Server {
    server_with(&[])
}

fn server_with(config: &[&str]) -> Server {
    let mut server = Server::with(config);
    server.session(&format!("CLOCK {NOW}"));
    server
}

/// The command gets an error that contains `words`, and changes nothing.
#[track_caller]
pub fn assert_refused(client: &mut Client, command: impl Into<Command>, words: &str) {
    let (mut command, digest) = (command.into(), client.digest());
    let reply = client.call(&command);
    command.0.truncate(12);
    command.0.iter_mut().for_each(|word| word.truncate(40));
    assert!(reply.matches(&format!("ERR ...{words}...")), "{command} -> {reply}, without {words}");
    assert_eq!(client.digest(), digest, "{command} was refused, but changed something");
}
