//! The frames on the cluster bus, and how large they may be.

use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

use crate::engine::codec;
use crate::error::{Error, Result};
use crate::host::Ctx;

/// A node ignores messages of another version, so reads across a half-upgraded cluster time out.
const VERSION: u8 = 2;
/// The most bytes in one request or answer. Heartbeats share the bus, and wait behind it.
const ITEM_BYTES: usize = 4 << 20;
/// A message with several items has at most this many bytes of them.
pub const BATCH_BYTES: usize = 256 << 10;
pub const BATCH_ITEMS: usize = 256;

#[derive(Serialize, Deserialize)]
pub enum Message<'a> {
    /// The bodies of requests, under the keys that they are about. With none, it is a probe.
    Requests(u64, #[serde(borrow)] Vec<(&'a Bytes, Vec<&'a Bytes>)>),
    /// The answers to the first few requests of the message with this id, in their order.
    Answers(u64, #[serde(borrow)] Vec<&'a Bytes>),
}

impl<'a> Message<'a> {
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(1024);
        bytes.push(VERSION);
        codec::encode(self, &mut bytes);
        bytes
    }

    /// The one or two messages of a packet, as far as they can be read.
    pub fn decode(mut packet: &'a [u8]) -> impl Iterator<Item = Self> {
        let next = move || {
            let (message, rest) =
                postcard::take_from_bytes(packet.strip_prefix(&[VERSION])?).ok()?;
            let items = match &message {
                Self::Requests(_, runs) => runs.iter().map(|(_, bodies)| bodies.len().max(1)).sum(),
                Self::Answers(_, answers) => answers.len(),
            };
            packet = rest;
            (items <= BATCH_ITEMS).then_some(message)
        };
        std::iter::from_fn(next).take(2)
    }

    pub fn may_have_size(len: usize) -> bool {
        len <= ITEM_BYTES + BATCH_BYTES
    }
}

/// Checks that a request or an answer of `len` bytes can be sent.
///
/// The server drops a link that holds more than `cluster-link-sendbuf-limit`. A link carries one
/// message of requests and one of answers at a time, so each gets a little under half of that.
pub fn require_sendable(ctx: Ctx, len: usize) -> Result<()> {
    const HEADERS: usize = 32 << 10;
    if len <= BATCH_BYTES {
        return Ok(());
    }
    let share = ctx.link_buffer_limit().map(|limit| (limit / 2).saturating_sub(HEADERS));
    let most = share.unwrap_or(ITEM_BYTES).clamp(BATCH_BYTES, ITEM_BYTES);
    (len <= most).ok_or(Error::MessageTooLarge(most))
}
