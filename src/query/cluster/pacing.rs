//! Slowing down clients that come straight back after a refusal.
//!
//! A refusal costs little but its system calls. Yet thousands of clients that retry at once fill
//! every turn of the server's loop with those, and the reads that were let in need many turns. So
//! when a crowd is being refused, a client's first refusal goes at once and its next ones go late.

use std::collections::hash_map::Entry;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use crate::host::{Ctx, Socket};

/// Fewer clients than this cannot make the server's turns long. They may also be connections that
/// a whole application shares, whose other replies would be late too.
const CROWD: usize = 64;
/// A client that stays away so long after a refusal is forgotten.
const REMEMBER_FOR: Duration = Duration::from_millis(250);
/// A refusal goes at the first tick after this, unless the kernel has sent it by then.
const HOLD_FOR: Duration = Duration::from_millis(150);

struct Refused {
    /// When its last refusal was sent, or began to be held.
    at: Instant,
    is_held: bool,
    /// Looked up when it is first needed.
    socket: Option<Option<Socket>>,
}

/// The clients that have lately been refused, by their ids.
#[derive(Default)]
pub struct Pacer(HashMap<u64, Refused>);

impl Pacer {
    /// Notes that the caller is being refused, and holds the refusal if it has just had one.
    pub fn refuse(&mut self, ctx: Ctx) {
        let (is_crowd, at) = (self.0.len() >= CROWD, Instant::now());
        match self.0.entry(ctx.client_id()) {
            Entry::Vacant(entry) => _ = entry.insert(Refused { at, is_held: false, socket: None }),
            Entry::Occupied(entry) if entry.get().is_held && at - entry.get().at < HOLD_FOR => {}
            Entry::Occupied(entry) => {
                let client = entry.into_mut();
                client.at = at;
                if is_crowd {
                    client.socket.get_or_insert_with(|| ctx.client_socket());
                    client.set_held(true);
                }
            }
        }
    }

    pub fn tick(&mut self) {
        let now = Instant::now();
        self.0.retain(|_, client| {
            if client.is_held && now - client.at >= HOLD_FOR {
                client.set_held(false);
                client.at = now;
            }
            now - client.at < REMEMBER_FOR
        });
        if self.0.is_empty() {
            self.0.shrink_to_fit();
        }
    }
}

impl Refused {
    fn set_held(&mut self, is_held: bool) {
        self.is_held = is_held;
        if let Some(socket) = self.socket.flatten() {
            socket.set_corked(is_held);
        }
    }
}
