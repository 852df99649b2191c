//! Boards follow the clock without a write.

mod cluster;
mod events;
mod ids;
mod keys;
mod roles;
mod top;
mod windows;

use crate::support::{Client, Server, micros};

const NOTIFY: &str = "notify-keyspace-events Ed";
const NONE: [&str; 0] = [];

/// Noon of a day in March 2026, whose 2nd is a Monday.
fn noon(day: u32) -> i64 {
    micros(&format!("2026-03-{day:02}T12:00Z"))
}

/// A server that sends the module's events, at noon of the 2nd.
fn start(config: &[&str]) -> Server {
    let mut server = Server::with(&[&[NOTIFY], config].concat());
    server.set_clock(noon(2));
    server
}

/// Gives a new board one entry in the current day, and nothing else.
fn create_daily(client: &mut Client, key: &str) {
    client.all_ok([format!("LB.CREATE {key} DAILY 2 NOTOTAL"), format!("LB.SET {key} 1 ann")]);
}

/// The events, in alphabetical order, that `server` sends when its clock is set and it has settled.
fn events_at(server: &mut Server, clock: i64) -> Vec<String> {
    let mut subscriber = server.subscriber();
    server.set_clock(clock);
    let mut events = subscriber.events();
    events.sort();
    events
}

/// A client that has cached the replies to `reads`.
fn cache(server: &Server, reads: &[&str]) -> Client {
    let mut cache = server.resp3();
    cache.ok("CLIENT TRACKING on");
    cache.all_ok(reads.iter().copied());
    cache
}
