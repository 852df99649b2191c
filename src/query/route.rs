//! Finding the boards of a read, on this node or in the cluster.

use super::boards::at_once;
use super::cluster;
use super::keys::{BoardKey, BoardSet};
use super::local::Local;
use super::reads::Query;
use crate::engine::board::Board;
use crate::error::Result;
use crate::host::{Arg, Ctx, Flags, Keyspace, now};

/// Answers `query` for `key` alone, or with the boards that a command has spread it over: now, or by
/// blocking the client.
pub fn answer(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    key: &Arg,
    set: Option<(BoardSet, &str)>,
    query: Query,
) -> Result<()> {
    let local = match set {
        None => Local::one(keyspace.board(key)?, &query.period, now)?,
        Some((set, command)) => {
            let flags = ctx.flags();
            let (names, home) = set.names(key.bytes())?;
            query.require_few_lookups(names.len())?;
            ctx.require_permitted(flags, command, names.iter().map(|name| &*name.key))?;
            match open_all(keyspace, flags, &names, home)? {
                Some((own, others)) => Local::many(own, &others, &query.period, now())?,
                None => {
                    return cluster::gather(
                        ctx,
                        flags.can_block(),
                        &names,
                        home,
                        query.into_owned(),
                    );
                }
            }
        }
    };
    at_once(query.answer(&local))?.reply(ctx);
    Ok(())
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
