//! Hash slots, and the checks of them that the server makes only for declared keys.

use crc::{CRC_16_XMODEM, Crc};

use super::{Arg, Ctx, Keyspace};
use crate::engine::value::split_once;
use crate::error::{Error, Result};

pub const SLOTS: u16 = 16384;

pub fn slot_of(key: &[u8]) -> u16 {
    static CRC: Crc<u16> = Crc::<u16>::new(&CRC_16_XMODEM);
    let tag =
        split_once(key, b'{').and_then(|(_, rest)| split_once(rest, b'}')).map(|(tag, _)| tag);
    CRC.checksum(tag.filter(|tag| !tag.is_empty()).unwrap_or(key)) % SLOTS
}

impl Keyspace<'_> {
    /// As [`require_together`], for a handler that finds further keys among its options.
    pub fn require_together(&mut self, first: &Arg, others: &[Arg]) -> Result<()> {
        require_together(self.ctx, first, others)
    }
}

/// Checks that a command which the cluster has routed here by `first` may also use `others`.
pub(super) fn require_together(ctx: Ctx, first: &Arg, others: &[Arg]) -> Result<()> {
    let slot = slot_of(first.bytes());
    if others.iter().any(|key| slot_of(key.bytes()) != slot) {
        return Err(Error::CrossSlot);
    }
    // While the slot migrates, a key that is missing here may be on the other node. The server then
    // refuses any command that declares all the keys.
    let keys: Vec<_> = [first].into_iter().chain(others).collect();
    // SAFETY: the context and the name are valid.
    let exists = |key: &&Arg| unsafe { api!(RedisModule_KeyExists)(ctx.0, key.0) } != 0;
    if keys.iter().all(exists) || ctx.call(c"EXISTS", &keys).is_some() {
        Ok(())
    } else {
        Err(Error::TryAgain("the slot of the boards is moving to another node"))
    }
}
