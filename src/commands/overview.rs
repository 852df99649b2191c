//! Commands that read about a board as a whole.

use serde::{Deserialize, Serialize};

use super::args::Args;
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
        let standing = |period| (board.schedule().label(period), board.standing(period, member));
        let standings: Vec<_> = board.schedule().periods_at(now()).map(standing).collect();
        reply_by_period(ctx, board.settings().order, &standings);
        Ok(())
    })
}

pub fn periods(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    with_board(keyspace, args, |board, _| {
        let (schedule, now) = (board.schedule(), now());
        let kept: Vec<_> = board
            .rankings(Side::Ranked)
            .filter(|&(period, _)| schedule.is_kept(period, now))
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

pub fn info(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    with_board(keyspace, args, |board, _| {
        let (schedule, settings, now) = (board.schedule(), board.settings(), now());
        let field = |name: &str| {
            ctx.bulk(name.as_bytes());
            ctx
        };
        ctx.map(19);
        field("order").bulk(settings.order.to_string().as_bytes());
        for kind in Kind::ALL[1..].iter().rev() {
            field(kind.setting()).integer(settings.keep.of(*kind).into());
        }
        field("nototal").integer((!settings.has(Kind::Total)).into());
        field("tz").bulk(settings.calendar.zone.name().as_bytes());
        field("daystart").bulk(settings.calendar.day_start().as_bytes());
        field("weekstart").bulk(settings.calendar.week_start().as_bytes());
        field("grace").integer_or_nil(settings.grace_ms);
        field("cap").integer_or_nil(settings.cap);
        field("idwindow").integer(settings.id_window_ms);
        field("current").array(schedule.periods_at(now).count());
        for period in schedule.periods_at(now) {
            ctx.array(2);
            ctx.bulk(&schedule.label(period));
            ctx.bulk_or_nil(schedule.bounds(period)[1].map(Time::text));
        }
        field("offsets").map(board.offsets().count());
        for (source, offset) in board.offsets() {
            ctx.bulk(source);
            ctx.bulk(offset.to_string().as_bytes());
        }
        field("members").integer(
            board.ranking(schedule.default_period(now)).map_or(0, |ranking| ranking.len()),
        );
        field("hidden").integer(board.hidden().map_or(0, |hidden| hidden.len()));
        field("bytes").integer(if board.is_void() { 0 } else { board.bytes() as u64 });
        Ok(())
    })
}
