//! Commands that read about a board as a whole.

use serde::{Deserialize, Serialize};

use super::args::{Args, Keyword};
use super::scores::reply_by_period;
use crate::engine::board::{Board, Side};
use crate::engine::codec::Cursor;
use crate::engine::schedule::{Kind, State};
use crate::engine::value::{Entry, Time, Words};
use crate::error::{Error, Result};
use crate::host::{Ctx, Keyspace, config, now};

/// Runs `read` on the board that the first argument names. A missing one reads as empty.
pub fn with_board<'a>(
    keyspace: &mut Keyspace,
    mut args: Args<'a>,
    read: impl FnOnce(&Board, &mut Args<'a>) -> Result<()>,
) -> Result<()> {
    read(keyspace.board(args.key()?)?.unwrap_or(&Board::default()), &mut args)
}

pub fn standings(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    with_board(keyspace, args, |board, args| {
        let member = args.name("member")?;
        let now = now();
        let periods = board.schedule().current_periods(now).map(|period| board.view_of(period));
        let views = periods.chain(board.window_views(now)?);
        let standings: Vec<_> =
            views.map(|view| (view.label(), view.standing(member, false))).collect();
        reply_by_period(ctx, board.settings().order, &standings);
        Ok(())
    })
}

pub fn history(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    with_board(keyspace, args, |board, args| {
        let (member, kind) = (args.name("member")?, args.text()?);
        let kind = Kind::named(kind).ok_or_else(|| {
            Error::expected("kind", "hourly, daily, weekly, monthly, yearly, season or total", kind)
        })?;
        let count = args.count("count", 1)?;
        while args.keyword()?.is_some() {}
        args.end()?;
        args.require_not_both(Keyword::Dense, Keyword::Shared)?;
        let (schedule, now, most) = (board.schedule(), now(), config::MAX_REPLY_ROWS.get());
        let periods = if board.is_void() {
            Vec::new()
        } else {
            schedule.last_periods(kind, now)?.take(count.min(most + 1) as usize).collect()
        };
        if periods.len() as u64 > most {
            return Err(Error::TooMany(
                "periods in one reply (rankboard.max-reply-rows)",
                most as usize,
            ));
        }
        let mut standings = Vec::with_capacity(periods.len());
        for view in periods.into_iter().map(|period| board.view_of(period)) {
            let mut standing = view.standing(member, args.has(Keyword::Shared));
            let dense = args.has(Keyword::Dense).then(|| view.dense_ranks()).transpose()?;
            if let (Some(dense), Some(standing)) = (dense, &mut standing) {
                standing.rank = standing.rank.map(|_| dense.rank(&standing.words));
            }
            standings.push((view.label(), standing));
        }
        reply_by_period(ctx, board.settings().order, &standings);
        Ok(())
    })
}

pub fn periods(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    with_board(keyspace, args, |board, _| {
        let (schedule, now) = (board.schedule(), now());
        let kept: Vec<_> = board
            .rankings(Side::Ranked)
            .filter(|&(period, _)| period.kind.is_named() && schedule.is_kept(period, now))
            .collect();
        let most = config::MAX_REPLY_ROWS.get() as usize;
        if kept.len() > most {
            return Err(Error::TooMany("periods in one reply (rankboard.max-reply-rows)", most));
        }
        ctx.array(kept.len());
        for (period, ranking) in kept {
            ctx.array(5);
            ctx.bulk(&schedule.label(period));
            schedule
                .bounds(period)
                .into_iter()
                .for_each(|bound| ctx.bulk_or_nil(bound.map(Time::text)));
            ctx.integer(ranking.len());
            ctx.bulk(match schedule.state(period, now) {
                State::Open => b"open",
                State::Ended => b"ended",
                State::Sealed => b"sealed",
            });
        }
        Ok(())
    })
}

/// The last member listed.
#[derive(Serialize, Deserialize)]
struct HiddenCursor(Vec<u8>);

impl Cursor for HiddenCursor {
    const TAG: u8 = b'H';
}

pub fn hidden(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    with_board(keyspace, args, |board, args| {
        let (cursor, count) = (HiddenCursor::parse(args.text()?)?, args.count("count", 1)?);
        let none = Default::default();
        let hidden = board.hidden().unwrap_or(&none);
        let start = cursor.map_or(0, |HiddenCursor(last)| {
            hidden.count_before(&Entry::new(Words::new(), &last).successor())
        });
        let (end, most) = (hidden.len().min(start + count), config::MAX_REPLY_ROWS.get());
        if end - start > most {
            return Err(Error::TooMany(
                "members in one reply (rankboard.max-reply-rows)",
                most as usize,
            ));
        }
        let members: Vec<_> = hidden.members(start..end).collect();
        let next =
            members.last().filter(|_| end < hidden.len()).map(|last| HiddenCursor(last.to_vec()));
        ctx.array(2);
        ctx.bulk(HiddenCursor::to_text(next.as_ref()).as_bytes());
        ctx.array(members.len());
        members.into_iter().for_each(|member| ctx.bulk(member));
        Ok(())
    })
}
