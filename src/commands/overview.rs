//! Commands that read about a board as a whole.

use serde::{Deserialize, Serialize};

use super::args::{Args, Keyword};
use super::scores::reply_by_period;
use crate::engine::board::Board;
use crate::engine::codec::Cursor;
use crate::engine::schedule::{Kind, State};
use crate::engine::value::Time;
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, Keyspace};
use crate::query::Query;
use crate::query::overview::{ByPeriod, Hidden, HiddenPage, PeriodRow, Periods, Standings};
use crate::query::sets::PeriodList;

/// Runs `read` on the board that the first argument names. A missing one reads as empty.
pub fn with_board<'a>(
    keyspace: &mut Keyspace,
    mut args: Args<'a>,
    read: impl FnOnce(&Board, &mut Args<'a>) -> Result<()>,
) -> Result<()> {
    read(keyspace.board(args.key()?)?.unwrap_or(&Board::default()), &mut args)
}

/// Reads the options, of which none takes a value.
fn parse_query<'a>(key: &'a Arg, args: &mut Args<'a>) -> Result<Query<'a>> {
    while args.keyword()?.is_some() {}
    args.end()?;
    args.require_not_both(Keyword::Dense, Keyword::Shared)?;
    Ok(Query { command: args.command(), local: args.has(Keyword::Local), ..Query::new(key) })
}

fn send_standings(ctx: Ctx, reply: &ByPeriod) {
    reply_by_period(ctx, reply.order, &reply.standings);
}

pub fn standings(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, member) = (args.key()?, args.name("member")?.to_vec());
    let read = Standings { member, periods: PeriodList::Current, shared: false, dense: false };
    parse_query(key, &mut args)?.overview(ctx, keyspace, read, send_standings)
}

pub fn history(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, member, kind) = (args.key()?, args.name("member")?.to_vec(), args.text()?);
    let kind = Kind::named(kind).ok_or_else(|| {
        Error::expected("kind", "hourly, daily, weekly, monthly, yearly, season or total", kind)
    })?;
    let periods = PeriodList::Last(kind, args.count("count", 1)?);
    let query = parse_query(key, &mut args)?;
    let [shared, dense] = [Keyword::Shared, Keyword::Dense].map(|keyword| args.has(keyword));
    query.overview(ctx, keyspace, Standings { member, periods, shared, dense }, send_standings)
}

pub fn periods(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    parse_query(args.key()?, &mut args)?.overview(ctx, keyspace, Periods, |ctx, rows| {
        ctx.array(rows.len());
        for PeriodRow { label, bounds, members, state } in rows {
            ctx.array(5);
            ctx.bulk(label);
            bounds.iter().for_each(|bound| ctx.bulk_or_nil(bound.map(Time::text)));
            ctx.integer(*members);
            ctx.bulk(match state {
                State::Open => b"open",
                State::Ended => b"ended",
                State::Sealed => b"sealed",
            });
        }
    })
}

/// The last member listed.
#[derive(Serialize, Deserialize)]
struct HiddenCursor(Vec<u8>);

impl Cursor for HiddenCursor {
    const TAG: u8 = b'H';
}

pub fn hidden(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, cursor) = (args.key()?, HiddenCursor::parse(args.text()?)?);
    let read = Hidden::new(cursor.map(|HiddenCursor(last)| last), args.count("count", 1)?);
    parse_query(key, &mut args)?.overview(ctx, keyspace, read, |ctx, page| {
        let HiddenPage { members, has_more } = page;
        let next = members.last().filter(|_| *has_more).map(|last| HiddenCursor(last.to_vec()));
        ctx.array(2);
        ctx.bulk(HiddenCursor::to_text(next.as_ref()).as_bytes());
        ctx.array(members.len());
        members.iter().for_each(|member| ctx.bulk(member));
    })
}
