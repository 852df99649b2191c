//! Finding the boards of a read, on this node or in the cluster.

use super::boards::{Boards, at_once};
use super::cluster;
use super::keys::{BoardKey, BoardSet};
use super::local::Local;
use super::reads::Query;
use super::single::Single;
use crate::engine::board::Board;
use crate::error::Result;
use crate::host::{Arg, Ctx, Flags, Keyspace, now};

/// Answers `query` for the board at `key`.
#[inline]
pub fn answer(ctx: Ctx, keyspace: &mut Keyspace, key: &Arg, query: &Query) -> Result<()> {
    match keyspace.board(key)? {
        Some(board) => reply(ctx, query, &Single::new(board, &query.period, now)?),
        None => reply(ctx, query, &Local::default()),
    }
}

/// Answers `query` for `key` and the other boards of `set`. If some are on other nodes, this blocks
/// the client, and the reply comes later.
pub fn answer_for_set(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    command: &str,
    key: &Arg,
    set: BoardSet,
    query: Query,
) -> Result<()> {
    let flags = ctx.flags();
    let (names, home) = set.names(key.bytes())?;
    query.require_few_lookups(names.len())?;
    ctx.require_permitted(flags, command, names.iter().map(|name| &*name.key))?;
    match open_all(keyspace, flags, &names, home)? {
        Some((own, others)) => {
            reply(ctx, &query, &Local::many(own, &others, &query.period, now())?)
        }
        None => cluster::gather(ctx, flags.can_block(), &names, home, query.into_owned()),
    }
}

#[inline(never)]
fn reply<'a>(ctx: Ctx, query: &Query, boards: &impl Boards<'a>) -> Result<()> {
    at_once(query.answer(boards)).map(|outcome| outcome.reply(ctx))
}

/// The board of the command's key, and the others that exist.
type Opened<'a> = (Option<&'a Board>, Vec<&'a Board>);

/// `None` if the boards must be gathered from the cluster's masters.
fn open_all<'a>(
    keyspace: &'a mut Keyspace,
    flags: Flags,
    names: &[BoardKey],
    home: usize,
) -> Result<Option<Opened<'a>>> {
    if flags.is_cluster() && names.iter().any(|name| name.slot != names[home].slot) {
        return Ok(None);
    }
    let keys = names.iter().map(|name| &*name.key);
    let mut boards = keyspace.boards(keys, |keyspace, index, exists| {
        if exists || !flags.is_cluster() || flags.is_replica() {
            return Ok(());
        }
        cluster::require_here(keyspace, &[&names[home].key, &names[index].key])
    })?;
    // A missing board may have left with its slot, which a replica cannot know.
    if flags.is_cluster() && flags.is_replica() && boards.iter().any(Option::is_none) {
        return Ok(None);
    }
    let own = boards[home].take();
    let others = boards.into_iter().flatten().collect();
    Ok(Some((own, others)))
}
