//! Reads over boards that lie on several nodes of a cluster.
//!
//! The node that got the command divides the boards among their owners ([`topology`]), and if
//! [`admission`] allows, blocks the client and makes the read one of its [`tasks`]. [`remote`] turns
//! each question of the read into requests ([`protocol`]) and leaves them in its [`mailbox`]. The
//! [`exchange`] sends them in [`message`]s over a [`link`] to each node, by way of the [`post`].
//! There, [`serve`] answers them.
//! Commands about a bucket set that are not such reads take the same way, as [`calls`] to a [`site`].
//! [`pacing`] keeps clients that were refused from taking all the node's time.
//!
//! A board is in exactly one group, and a group's node answers only if it owns every board of the
//! group at that instant. So each board counts exactly once, or the read fails with `TRYAGAIN`.

mod admission;
mod calls;
mod exchange;
mod link;
mod mailbox;
mod message;
mod pacing;
mod post;
mod protocol;
mod remote;
mod serve;
mod site;
mod tasks;
mod topology;

use admission::Class;
pub use calls::{Errand, Nodes, call};
pub use exchange::{abandon, receive, tick, work};
use mailbox::Mailbox;
pub use protocol::MALFORMED;
use remote::Remote;
pub use site::{Call, Handler, Site};
use tasks::Job;

use super::expected::Expected;
use super::keys::BoardKeys;
use super::read::{OwnedQuery, Read};
use crate::error::{Error, Result};
use crate::host::Ctx;

/// Starts a read whose reply will come when the other nodes have answered.
pub fn gather<R: Read>(
    ctx: Ctx,
    can_block: bool,
    names: &BoardKeys,
    home: usize,
    expected: Expected,
    query: OwnedQuery<R>,
) -> Result<()> {
    if !can_block {
        return Err(Error::CannotBlock);
    }
    let (split, mailbox) = (topology::split(ctx, names)?, Mailbox::new());
    let class = Class::of_read::<R>(names.len() * query.members.len().max(1), split.nodes_hash);
    let member_bytes: usize = query.members.iter().map(|member| member.len() + 64).sum();
    let groups = split.groups_from(home, names[home].key.bytes());
    let remote =
        Remote::new(groups, ctx.database(), expected, query.period.clone(), mailbox.clone());
    let work = Box::pin(async move { query.answer(&remote).await });
    exchange::start(ctx, Job { class, bytes: size_of_val(&*work) + member_bytes, mailbox, work })
}
