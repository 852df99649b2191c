//! Finding the boards of a read, on this node or in the cluster.

use super::boards::at_once;
use super::cluster;
use super::keys::{BoardKey, BoardSet};
use super::local::Local;
use super::named::{self, Named};
use super::read::{OwnedQuery, Read};
use super::rows::Style;
use super::single::Single;
use crate::engine::board::Board;
use crate::engine::schedule::PeriodArg;
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, Flags, Keyspace, now};
use crate::limits;

/// The arguments that any read command may have.
pub struct Query<'a> {
    pub key: &'a Arg,
    /// The other boards, and the command's name, which ACL rules must allow on them.
    pub set: Option<(BoardSet<'a>, &'static str)>,
    pub period: PeriodArg,
    pub style: Style,
}

impl<'a> Query<'a> {
    pub fn new(key: &'a Arg) -> Self {
        Self { key, set: None, period: PeriodArg::Default, style: Style::default() }
    }

    /// Replies to `read`. If boards are on other nodes, this blocks the client and replies later.
    #[inline]
    pub fn answer(
        &self,
        ctx: Ctx,
        keyspace: &mut Keyspace,
        read: impl Read,
        members: &[&[u8]],
    ) -> Result<()> {
        if let Some((set, command)) = &self.set {
            return self.answer_for_set(ctx, keyspace, (set, command), read, members);
        }
        let Some(board) = keyspace.board(self.key)? else {
            return self.reply_for_many(ctx, &Local::default(), &read, members);
        };
        let board = Single::new(board, &self.period, now)?;
        at_once(read.answer(&board, members, self.style)).map(|send| send(ctx))
    }

    #[inline(never)]
    fn answer_for_set(
        &self,
        ctx: Ctx,
        keyspace: &mut Keyspace,
        (set, command): (&BoardSet, &str),
        read: impl Read,
        members: &[&[u8]],
    ) -> Result<()> {
        let flags = ctx.flags();
        let (names, home) = set.names(self.key.bytes())?;
        let most = limits::LOOKUPS / names.len();
        if members.len() > most {
            return Err(Error::TooMany("members at once for so many boards", most));
        }
        ctx.require_permitted(flags, command, names.iter().map(|name| &*name.key))?;
        let Some(boards) = open_all(keyspace, flags, &names, home)? else {
            let members = members.iter().map(|&member| member.into()).collect();
            let query =
                OwnedQuery { read, members, period: self.period.clone(), style: self.style };
            return cluster::gather(ctx, flags.can_block(), &names, home, query);
        };
        let named = Named { names: &names, boards: &boards, home: Some(home), skip: None };
        self.reply_for_many(ctx, &named.in_period(&self.period, now())?, &read, members)
    }

    #[inline(never)]
    fn reply_for_many(
        &self,
        ctx: Ctx,
        boards: &Local,
        read: &impl Read,
        members: &[&[u8]],
    ) -> Result<()> {
        at_once(read.answer(boards, members, self.style)).map(|send| send(ctx))
    }
}

/// Opens the boards on this node. `None` if the cluster's masters must be asked for them.
fn open_all<'a>(
    keyspace: &'a mut Keyspace,
    flags: Flags,
    names: &[BoardKey],
    home: usize,
) -> Result<Option<Vec<Option<&'a Board>>>> {
    if flags.is_cluster() && names.iter().any(|name| name.slot != names[home].slot) {
        return Ok(None);
    }
    let boards = named::open(keyspace, names, |keyspace, name, exists| {
        if exists || !flags.is_cluster() || flags.is_replica() {
            return Ok(());
        }
        cluster::require_here(keyspace, &[&names[home].key, &name.key])
    })?;
    // A missing board may have left with its slot, which a replica cannot know.
    if flags.is_cluster() && flags.is_replica() && boards.iter().any(Option::is_none) {
        return Ok(None);
    }
    Ok(Some(boards))
}
