//! Commands that read one period of one or many boards.

use foldhash::{HashSet, HashSetExt};

use super::args::{self, Args, Keyword, Selection, parse_bound};
use crate::engine::codec::Cursor;
use crate::engine::schedule::PeriodArg;
use crate::engine::value::{Score, Span, Time};
use crate::error::{Error, Result};
use crate::host::{self, Ctx, Keyspace};
use crate::limits;
use crate::query::{self, BoardSet, PageCursor, Query};

/// Reads the options that follow a command's fixed arguments. `own` gets each keyword that only this
/// command has, and reads its value.
#[inline(always)]
fn parse_options_with<'a>(
    args: &mut Args<'a>,
    query: &mut Query<'a>,
    mut own: impl FnMut(Keyword, &mut Args<'a>) -> Result<()>,
) -> Result<()> {
    query.command = args.command();
    while let Some(keyword) = args.keyword()? {
        match keyword {
            Keyword::Period => query.period = PeriodArg::parse(args.text()?)?,
            Keyword::Shared => query.style.shared = true,
            Keyword::WithTime => query.style.with_time = true,
            Keyword::WithData => query.style.with_data = true,
            Keyword::WithMove => query.style.with_move = true,
            Keyword::Dense => query.style.dense = true,
            Keyword::Estimate => query.style.estimate = true,
            Keyword::Json => query.style.json = true,
            Keyword::Rev => query.style.reversed = true,
            Keyword::Buckets | Keyword::Across => query.others = Some(parse_set(keyword, args)?),
            Keyword::Local => query.local = true,
            _ => own(keyword, args)?,
        }
    }
    args.end()?;
    if query.style.dense {
        args.require_not_both(Keyword::Dense, Keyword::Shared)?;
        args.require_not_both(Keyword::Dense, Keyword::WithMove)?;
        if args.has(Keyword::Buckets) || args.has(Keyword::Across) {
            return Err(Error::DenseGlobal);
        }
    }
    args.require_not_both(Keyword::Buckets, Keyword::Across)
}

/// For a read whose own options, if any, take no value.
#[inline(always)]
fn parse_options<'a>(args: &mut Args<'a>, query: &mut Query<'a>) -> Result<()> {
    parse_options_with(args, query, |_, _| Ok(()))
}

fn parse_set<'a>(keyword: Keyword, args: &mut Args<'a>) -> Result<BoardSet<'a>> {
    Ok(match keyword {
        Keyword::Buckets => {
            BoardSet::Buckets(args.integer("BUCKETS", 1..=limits::BOARDS as u64)? as usize)
        }
        _ => BoardSet::Across(args.other_keys()?),
    })
}

/// A count and that many members, of which repeats are left out.
fn parse_members<'a>(args: &mut Args<'a>) -> Result<Vec<&'a [u8]>> {
    let count = args.integer("the number of members", 0..=limits::BATCH as u64)? as usize;
    let list = args.take(count)?;
    let (mut members, mut seen) = (Vec::with_capacity(count), HashSet::with_capacity(count));
    for member in list {
        let member = args::name("member", member)?;
        if seen.insert(member) {
            members.push(member);
        }
    }
    Ok(members)
}

#[inline(always)]
fn parse_about_member<'a>(args: &mut Args<'a>, query: &mut Query<'a>) -> Result<&'a [u8]> {
    let member = args.name("member")?;
    parse_options(args, query).map(|()| member)
}

pub fn rank(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let mut query = Query::new(args.key()?);
    let member = parse_about_member(&mut args, &mut query)?;
    if query.style.estimate && query.estimate(ctx, keyspace, member, |own| ctx.integer(own.rank))? {
        return Ok(());
    }
    query.answer(ctx, keyspace, query::Rank, &[member])
}

pub fn score(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let mut query = Query::new(args.key()?);
    let member = parse_about_member(&mut args, &mut query)?;
    query.answer(ctx, keyspace, query::Score, &[member])
}

pub fn get(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let mut query = Query::new(args.key()?);
    let (member, style) = (parse_about_member(&mut args, &mut query)?, query.style);
    if style.estimate && query.estimate(ctx, keyspace, member, |own| own.send(ctx, style))? {
        return Ok(());
    }
    query.answer(ctx, keyspace, query::Get, &[member])
}

pub fn top(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (mut query, count) = (Query::new(args.key()?), args.count("count", 0)?);
    parse_options(&mut args, &mut query)?;
    query.answer(ctx, keyspace, query::Range(Span::ranks(1, count as i64)), &[])
}

pub fn range(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (mut query, ends) = (Query::new(args.key()?), [args.text()?, args.text()?]);
    let (mut offset, mut count) = (0, u64::MAX);
    parse_options_with(&mut args, &mut query, |keyword, args| {
        if keyword == Keyword::Limit {
            (offset, count) = (args.count("offset", 0)?, args.count_or_all("count")?);
        }
        Ok(())
    })?;
    match Selection::parse(ends, args.has(Keyword::ByScore))? {
        Selection::Ranks(_) if args.has(Keyword::Limit) => Err(Error::Needs("LIMIT", "BYSCORE")),
        Selection::Ranks(span) => query.answer(ctx, keyspace, query::Range(span), &[]),
        Selection::Scores(min, max) => {
            query.answer(ctx, keyspace, query::ByScore { min, max, offset, count }, &[])
        }
    }
}

pub fn page(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let mut query = Query::new(args.key()?);
    let (cursor, count) = (PageCursor::parse(args.text()?)?, args.count("count", 1)?);
    parse_options(&mut args, &mut query)?;
    if let Some(PageCursor { period, .. }) = &cursor {
        if !query.period.may_mean(period) {
            return Err(Error::ForeignCursor);
        }
        // A listing of `daily` stays in its day, even if that day ends between two pages.
        query.period = period.clone();
    }
    query.answer(ctx, keyspace, query::Page { cursor, count }, &[])
}

pub fn around(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (mut query, member) = (Query::new(args.key()?), args.name("member")?);
    let (before, after) = (args.count("before", 0)?, args.count("after", 0)?);
    parse_options(&mut args, &mut query)?;
    let read = query::Around { before, after, fill: args.has(Keyword::Fill) };
    query.answer(ctx, keyspace, read, &[member])
}

pub fn among(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (mut query, mut members) = (Query::new(args.key()?), None);
    parse_options_with(&mut args, &mut query, |keyword, args| {
        if keyword == Keyword::Members {
            members = Some(parse_members(args)?);
        }
        Ok(())
    })?;
    query.answer(ctx, keyspace, query::Among, &members.ok_or_else(|| args.miscounted())?)
}

pub fn card(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let mut query = Query::new(args.key()?);
    parse_options(&mut args, &mut query)?;
    query.answer(ctx, keyspace, query::Card, &[])
}

pub fn count(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let mut query = Query::new(args.key()?);
    let (min, max) = (parse_bound(args.text()?, false)?, parse_bound(args.text()?, true)?);
    parse_options(&mut args, &mut query)?;
    query.answer(ctx, keyspace, query::Count { min, max }, &[])
}

pub fn rank_of(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (mut query, score) = (Query::new(args.key()?), Score::parse(args.text()?)?);
    let (mut at, mut member) = (None, None);
    parse_options_with(&mut args, &mut query, |keyword, args| {
        match keyword {
            Keyword::At => at = Some(Time::parse_event(args.text()?, host::horizon(host::now()))?),
            Keyword::Member => member = Some(args.name("member")?),
            _ => {}
        }
        Ok(())
    })?;
    query.answer(ctx, keyspace, query::RankOf { score, at }, member.as_slice())
}

pub fn render(ctx: Ctx, _: &mut Keyspace, _: Args) -> Result<()> {
    query::render_pending(ctx)
}
