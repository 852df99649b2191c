//! Reads over boards that lie on several nodes of a cluster.
//!
//! The node that got the command blocks the client and divides the boards among their owners
//! ([`slots`]). [`remote`] then puts each question of the read to the owners, [`exchange`] carries
//! it over the cluster bus in the form of [`wire`], and [`serve`] answers it there.
//!
//! A board is in exactly one group, and a group's node answers only if it owns every board of the
//! group at that instant. So each board counts exactly once, or the read fails with `TRYAGAIN`.

mod exchange;
mod remote;
mod serve;
mod slots;
mod wire;

use super::keys::BoardKey;
use super::read::{OwnedQuery, Read};
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, Events, Keyspace};

pub static EVENTS: Events =
    Events { message: exchange::receive, wake: exchange::work, abandoned: exchange::abandon };

/// Starts a read whose reply will come when the other nodes have answered.
pub(super) fn gather(
    ctx: Ctx,
    can_block: bool,
    names: &[BoardKey],
    home: usize,
    query: OwnedQuery<impl Read>,
) -> Result<()> {
    if !can_block {
        return Err(Error::CannotBlock);
    }
    let remote =
        remote::Remote::new(slots::group(ctx, names, home)?, ctx.database(), query.period.clone());
    exchange::start(ctx, remote.mailbox(), Box::pin(async move { query.answer(&remote).await }))
}

/// Fails unless this node serves `keys`, which share a slot. The server will not run a command on
/// them if the slot is another node's, or is migrating and one of them may have left.
pub(super) fn require_here(keyspace: &mut Keyspace, keys: &[&Arg]) -> Result<()> {
    keyspace
        .call(c"EXISTS", keys)
        .map(drop)
        .ok_or(Error::TryAgain("a board is moving to another node, or its node is down"))
}
