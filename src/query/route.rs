//! Finding the boards of a read, on this node or in the cluster.

use super::boards::at_once;
use super::cluster;
use super::expected::Expected;
use super::keys::{BoardKeys, BoardSet, bucket_names, index_of, names_of};
use super::local::Local;
use super::named::{Counted, Named, open_all};
use super::read::{Outcome, OwnedQuery, Read};
use super::rows::Style;
use super::sets;
use super::single::Single;
use crate::engine::board::Board;
use crate::engine::schedule::{Bucket, PeriodArg, Shares};
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, Keyspace, known_sets, now};
use crate::limits;

/// The arguments that any read command may have.
pub struct Query<'a> {
    pub key: &'a Arg,
    /// The command's name, which ACL rules must allow on the other boards.
    pub command: &'static str,
    /// The boards that `BUCKETS` or `ACROSS` names.
    pub others: Option<BoardSet<'a>>,
    /// Whether a bucket answers for itself, and not for its set.
    pub local: bool,
    pub period: PeriodArg,
    pub style: Style,
}

/// The boards of a global read.
struct Route {
    names: BoardKeys,
    /// The index of the board that is asked first.
    home: usize,
    expected: Expected,
}

impl<'a> Query<'a> {
    pub fn new(key: &'a Arg) -> Self {
        let (period, style) = (PeriodArg::Default, Style::default());
        Self { key, command: "", others: None, local: false, period, style }
    }

    /// Replies to `read`. If boards are on other nodes, this blocks the client and replies later.
    #[inline]
    pub fn answer<R: Read>(
        &self,
        ctx: Ctx,
        keyspace: &mut Keyspace,
        read: R,
        members: &[&[u8]],
    ) -> Result<()> {
        let route = match keyspace.board(self.key) {
            board if self.others.is_some() => self.route_to_others::<R>(board, members),
            Err(error) => return Err(error),
            Ok(None) => return self.answer_for_missing(ctx, keyspace, read, members),
            Ok(Some(board)) => match board.bucket() {
                Some(bucket) if !self.is_enough::<R>(bucket, members) => {
                    self.route_to_set::<R>(bucket, members)
                }
                _ => {
                    let board = Single::new(board, &self.period, now)?;
                    return at_once(read.answer(&board, members, self.style)).map(|send| send(ctx));
                }
            },
        };
        self.answer_globally(ctx, keyspace, route, read, members)
    }

    /// Whether the command's own bucket can answer alone.
    #[inline(never)]
    fn is_enough<R: Read>(&self, bucket: &Bucket, members: &[&[u8]]) -> bool {
        self.local
            || R::NEEDS_ONE_BUCKET
                && bucket.holds(members[0])
                && bucket.belongs_under(self.key.bytes())
    }

    #[inline(never)]
    fn route_to_set<R: Read>(&self, bucket: &Bucket, members: &[&[u8]]) -> Result<Route> {
        let (key, count) = (self.key.bytes(), bucket.count);
        bucket.require_under(key)?;
        let [member] = members else {
            let (names, home) = BoardSet::Buckets(count.into()).names(key)?;
            return Ok(Route { names, home, expected: Expected::set_of(bucket) });
        };
        let own = Bucket::pick(member, count);
        let only = R::NEEDS_ONE_BUCKET.then_some(own);
        let names = match only {
            None => bucket_names(key, count.into())?,
            // While the set grows, the member may still be in the parent of its bucket.
            Some(own) => {
                let parent = bucket.growth.map_or(own, |growth| own % growth.from);
                names_of(vec![bucket.key(own), bucket.key(parent)])
            }
        };
        let expected = Expected::Set { id: bucket.set_id, shares: Shares { count, only } };
        Ok(Route { home: index_of(&names, &bucket.key(own)), names, expected })
    }

    /// `board` is what opening the command's key has given.
    #[inline(never)]
    fn route_to_others<R: Read>(
        &self,
        board: Result<Option<&Board>>,
        members: &[&[u8]],
    ) -> Result<Route> {
        let (key, others) = (self.key.bytes(), self.others.as_ref().expect("others are named"));
        if self.local {
            return Err(Error::Conflict("LOCAL", "BUCKETS or ACROSS"));
        }
        // A key that cannot be opened fails again with the others, where the error gets its name.
        let board = board.ok().flatten();
        match (board.and_then(Board::bucket), others) {
            (Some(_), BoardSet::Across(_)) => Err(Error::AcrossSet(key.into())),
            (Some(bucket), &BoardSet::Buckets(count)) => {
                sets::require_count(bucket, key, count)?;
                self.route_to_set::<R>(bucket, members)
            }
            (None, _) => {
                let (names, home) = others.names(key)?;
                let may_be_lost = board.is_none() && matches!(others, BoardSet::Buckets(_));
                let expected = Expected::Loose(names[home].number.filter(|_| may_be_lost));
                Ok(Route { names, home, expected })
            }
        }
    }

    #[inline(never)]
    fn answer_for_missing(
        &self,
        ctx: Ctx,
        keyspace: &mut Keyspace,
        read: impl Read,
        members: &[&[u8]],
    ) -> Result<()> {
        let empty = || -> Result<Outcome> {
            Ok(Box::new(at_once(read.answer(&Local::<'static>::default(), members, self.style))?))
        };
        (!self.local && !known_sets::is_empty())
            .then(|| sets::unless_mistaken(ctx, keyspace, self.key.bytes(), empty))
            .flatten()
            .unwrap_or_else(|| self.reply_for_many(ctx, &Local::default(), &read, members))
    }

    #[inline(never)]
    fn answer_globally(
        &self,
        ctx: Ctx,
        keyspace: &mut Keyspace,
        route: Result<Route>,
        read: impl Read,
        members: &[&[u8]],
    ) -> Result<()> {
        let (Route { names, home, expected }, flags) = (route?, ctx.flags());
        let most = limits::LOOKUPS / names.len();
        if members.len() > most {
            return Err(Error::TooMany("members at once for so many boards", most));
        }
        ctx.require_permitted(flags, self.command, names.iter().map(|name| &*name.key))?;
        let Some(boards) = open_all(keyspace, flags, self.key, &names)? else {
            let members = members.iter().map(|&member| member.into()).collect();
            let query =
                OwnedQuery { read, members, period: self.period.clone(), style: self.style };
            return cluster::gather(ctx, flags.can_block(), &names, home, expected, query);
        };
        let named =
            Named { names: &names, boards: &boards, home: Some(home), skip: None, expected };
        let Counted { local, tally, .. } = named.in_period(&self.period, now())?;
        expected.require_complete(tally)?;
        self.reply_for_many(ctx, &local, &read, members)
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
