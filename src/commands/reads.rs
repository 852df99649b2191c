//! Commands that read one period of one or many boards.

use std::borrow::Cow;
use std::ops::Bound;

use foldhash::{HashSet, HashSetExt};

use super::args::{self, Args, Keyword};
use crate::engine::codec::Cursor;
use crate::engine::schedule::PeriodArg;
use crate::engine::value::{Decimal, Score, Span, Time};
use crate::error::{Error, Result};
use crate::host::{self, Arg, Ctx, Keyspace};
use crate::limits;
use crate::query::{self, BoardSet, PageCursor, Query, Read, Style};

/// Reads the options that follow a command's fixed arguments, and answers it.
fn answer<'a>(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    key: &Arg,
    read: Read<'a>,
    args: &mut Args<'a>,
) -> Result<()> {
    let mut query = Query { read, period: PeriodArg::Default, style: Style::default() };
    let mut set = None;
    while let Some(keyword) = args.keyword()? {
        parse_option(keyword, args, &mut query, &mut set)?;
    }
    args.end()?;
    args.require_not_both(Keyword::Buckets, Keyword::Across)?;
    match &query.read {
        Read::Among(_) if !args.has(Keyword::Members) => return Err(args.miscounted()),
        // A listing of `daily` stays in its day, even if that day ends between two pages.
        Read::Page { cursor: Some(cursor), .. } if query.period.may_mean(&cursor.period) => {
            query.period = cursor.period.clone()
        }
        Read::Page { cursor: Some(_), .. } => return Err(Error::ForeignCursor),
        _ => {}
    }
    match set {
        None => query::answer(ctx, keyspace, key, &query),
        Some(set) => query::answer_for_set(ctx, keyspace, args.command(), key, set, query),
    }
}

fn parse_option<'a>(
    keyword: Keyword,
    args: &mut Args<'a>,
    query: &mut Query<'a>,
    set: &mut Option<BoardSet<'a>>,
) -> Result<()> {
    match (keyword, &mut query.read) {
        (Keyword::Period, _) => query.period = PeriodArg::parse(args.text()?)?,
        (Keyword::Shared, _) => query.style.shared = true,
        (Keyword::WithTime, _) => query.style.with_time = true,
        (Keyword::Rev, _) => query.style.reversed = true,
        (Keyword::Buckets, _) => {
            let count = args.integer("BUCKETS", 1..=limits::BOARDS as u64)?;
            *set = Some(BoardSet::Buckets(count as usize));
        }
        (Keyword::Across, _) => *set = Some(BoardSet::Across(args.other_keys()?)),
        (Keyword::Fill, Read::Around { fill, .. }) => *fill = true,
        (Keyword::At, Read::RankOf { at, .. }) => {
            *at = Some(Time::parse_event(args.text()?, host::horizon(host::now()))?)
        }
        (Keyword::Member, Read::RankOf { member, .. }) => *member = Some(parse_member(args)?),
        (Keyword::Members, Read::Among(members)) => *members = parse_members(args)?,
        _ => unreachable!("a read's syntax shows only its own options"),
    }
    Ok(())
}

#[inline]
fn parse_member<'a>(args: &mut Args<'a>) -> Result<Cow<'a, [u8]>> {
    args.name("member").map(Cow::Borrowed)
}

/// A count and that many members, of which repeats are left out.
#[inline(never)]
fn parse_members<'a>(args: &mut Args<'a>) -> Result<Vec<Cow<'a, [u8]>>> {
    let count = args.integer("the number of members", 0..=limits::BATCH as u64)? as usize;
    let list = args.take(count)?;
    let (mut members, mut seen) = (Vec::with_capacity(count), HashSet::with_capacity(count));
    for member in list {
        let member = args::name("member", member)?;
        if seen.insert(member) {
            members.push(member.into());
        }
    }
    Ok(members)
}

pub fn rank(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    answer(ctx, keyspace, args.key()?, Read::Rank(parse_member(&mut args)?), &mut args)
}

pub fn score(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    answer(ctx, keyspace, args.key()?, Read::Score(parse_member(&mut args)?), &mut args)
}

pub fn get(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    answer(ctx, keyspace, args.key()?, Read::Get(parse_member(&mut args)?), &mut args)
}

pub fn top(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, count) = (args.key()?, args.count("count", 0)?);
    answer(ctx, keyspace, key, Read::Range(Span { from: 1, to: count as i64 }), &mut args)
}

pub fn range(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    answer(ctx, keyspace, args.key()?, Read::Range(args.span()?), &mut args)
}

pub fn page(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let key = args.key()?;
    let read = Read::Page {
        cursor: PageCursor::parse(args.text()?)?.map(Box::new),
        count: args.count("count", 1)?,
    };
    answer(ctx, keyspace, key, read, &mut args)
}

pub fn around(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let key = args.key()?;
    let read = Read::Around {
        member: parse_member(&mut args)?,
        before: args.count("before", 0)?,
        after: args.count("after", 0)?,
        fill: false,
    };
    answer(ctx, keyspace, key, read, &mut args)
}

pub fn among(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    answer(ctx, keyspace, args.key()?, Read::Among(Vec::new()), &mut args)
}

pub fn card(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    answer(ctx, keyspace, args.key()?, Read::Card, &mut args)
}

/// A bound as `ZCOUNT` takes it. `is_max` says which infinity leaves the range open.
fn parse_bound(text: &[u8], is_max: bool) -> Result<Bound<Decimal>> {
    let number = text.strip_prefix(b"(").unwrap_or(text);
    let unsigned = number.strip_prefix(b"-").or(number.strip_prefix(b"+")).unwrap_or(number);
    if !unsigned.eq_ignore_ascii_case(b"inf") && !unsigned.eq_ignore_ascii_case(b"infinity") {
        let value = Decimal::parse(number)?;
        return Ok(if number.len() < text.len() {
            Bound::Excluded(value)
        } else {
            Bound::Included(value)
        });
    }
    Ok(match (number.starts_with(b"-"), is_max) {
        (true, true) => Bound::Excluded(Decimal::MIN),
        (false, false) => Bound::Excluded(Decimal::MAX),
        _ => Bound::Unbounded,
    })
}

pub fn count(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let key = args.key()?;
    let bounds = [parse_bound(args.text()?, false)?, parse_bound(args.text()?, true)?];
    answer(ctx, keyspace, key, Read::Count(bounds.into()), &mut args)
}

pub fn rank_of(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, score) = (args.key()?, Score::parse(args.text()?)?);
    answer(ctx, keyspace, key, Read::RankOf { score, at: None, member: None }, &mut args)
}

pub fn render(ctx: Ctx, _: &mut Keyspace, _: Args) -> Result<()> {
    query::render_pending(ctx)
}
