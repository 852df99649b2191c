//! Making a reply that the server can append in one step.
//!
//! The only ready-made bytes that the module API will append are the reply to a command that the
//! module has called. So the module calls its own `LB.RENDER`, which sends the values left for it.
//!
//! The call runs other modules' command filters, which may delete a board. That is why the values
//! are first copied out of the board into a [`Recording`].

use std::cell::RefCell;

use super::rows::Encoder;
use crate::error::{Error, Result};
use crate::host::{self, Ctx, Reply};

/// The values of a reply, to be sent later.
pub struct Recording {
    values: Vec<Value>,
    /// The bulk strings, back to back.
    text: Vec<u8>,
}

enum Value {
    Array(usize),
    Integer(u64),
    /// So many bytes of `text`.
    Bulk(usize),
    Nil,
}

/// What `LB.RENDER` is to send.
struct Pending {
    recording: Recording,
    is_sent: bool,
}

thread_local! {
    static PENDING: RefCell<Option<Pending>> = const { RefCell::new(None) };
}

impl Recording {
    pub fn with_room_for(rows: usize) -> Self {
        Self { values: Vec::with_capacity(1 + 5 * rows), text: Vec::with_capacity(32 * rows) }
    }

    /// About how many bytes the rendered reply holds. Its buffer may be twice as long as its text.
    pub fn reply_bytes(&self) -> usize {
        const FRAMING: usize = 8;
        2 * (self.text.len() + FRAMING * self.values.len())
    }

    pub fn send(&self, ctx: Ctx) {
        let mut text = &self.text[..];
        for value in &self.values {
            match *value {
                Value::Array(len) => ctx.array(len),
                Value::Integer(number) => ctx.integer(number),
                Value::Bulk(len) => ctx.bulk(text.split_off(..len).expect("it was recorded")),
                Value::Nil => ctx.nil(),
            }
        }
    }

    /// Sends the values, and returns them as a ready-made reply, unless a command filter has put
    /// another command in the place of `LB.RENDER`.
    pub fn send_and_render(self, ctx: Ctx, is_resp3: bool) -> Option<Reply> {
        let outer = PENDING.replace(Some(Pending { recording: self, is_sent: false }));
        let reply = host::call_own(c"LB.RENDER", is_resp3);
        let Pending { recording, is_sent } = PENDING.replace(outer).expect("it was left above");
        let reply = reply.filter(|_| is_sent);
        reply.as_ref().map_or_else(|| recording.send(ctx), |reply| ctx.forward(reply));
        reply
    }
}

impl Encoder for Recording {
    fn array(&mut self, len: usize, items: impl FnOnce(&mut Self)) {
        self.values.push(Value::Array(len));
        items(self);
    }

    fn integer(&mut self, number: u64) {
        self.values.push(Value::Integer(number));
    }

    fn bulk(&mut self, bytes: &[u8]) {
        self.values.push(Value::Bulk(bytes.len()));
        self.text.extend_from_slice(bytes);
    }

    fn nil(&mut self) {
        self.values.push(Value::Nil);
    }
}

/// The handler of `LB.RENDER`.
pub fn render_pending(ctx: Ctx) -> Result<()> {
    PENDING.with_borrow_mut(|pending| {
        let pending = pending.as_mut().ok_or(Error::Internal)?;
        pending.recording.send(ctx);
        pending.is_sent = true;
        Ok(())
    })
}
