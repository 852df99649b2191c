//! Commands that read one period of one or many boards.

use std::ops::Bound;

use super::args::{self, Args, Keyword};
use crate::engine::codec::Cursor;
use crate::engine::schedule::PeriodArg;
use crate::engine::value::{Decimal, Score, Span, Time};
use crate::error::{Error, Result};
use crate::host::{self, Arg, Ctx, Keyspace, config};
use crate::limits;
use crate::query::{self, BoardSet, PageCursor, Query, Read, Style};

/// Reads the options that follow a command's fixed arguments, and answers it.
fn answer<'a>(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    key: &Arg,
    member: Option<&'a [u8]>,
    mut read: Read,
    args: &mut Args<'a>,
) -> Result<()> {
    let (mut period, mut set) = (PeriodArg::Default, None);
    let mut members = smallvec::SmallVec::new();
    if let Some(member) = member {
        members.push(member.into());
    }
    while let Some(keyword) = args.keyword()? {
        match (keyword, &mut read) {
            (Keyword::Period, _) => period = PeriodArg::parse(args.text()?)?,
            (Keyword::Buckets, _) => {
                set = Some(BoardSet::Buckets(
                    args.integer("BUCKETS", 1..=limits::BOARDS as u64)? as usize
                ))
            }
            (Keyword::Across, _) => set = Some(BoardSet::Across(args.other_keys()?)),
            (Keyword::Fill, Read::Around { fill, .. }) => *fill = true,
            (Keyword::At, Read::RankOf { at, .. }) => {
                *at = Some(Time::parse_event(args.text()?, host::horizon(host::now()))?)
            }
            (Keyword::Member, _) => members.push(args.name("member")?.into()),
            (Keyword::Members, _) => {
                let count = args.integer("the number of members", 0..=limits::BATCH as u64)?;
                let list = args
                    .take(count as usize)?
                    .iter()
                    .map(|member| args::name("member", member).map(Into::into));
                members = list.collect::<Result<_>>()?;
                members.sort_unstable();
                members.dedup();
            }
            _ => {}
        }
    }
    args.end()?;
    args.require_not_both(Keyword::Buckets, Keyword::Across)?;
    match &read {
        Read::Among if !args.has(Keyword::Members) => return Err(args.miscounted()),
        // A day may end between two pages, and the listing stays in it.
        Read::Page { cursor: Some(cursor), .. } if period.may_mean(&cursor.period) => {
            period = cursor.period.clone()
        }
        Read::Page { cursor: Some(_), .. } => return Err(Error::ForeignCursor),
        _ => {}
    }
    let [shared, with_time, reversed] =
        [Keyword::Shared, Keyword::WithTime, Keyword::Rev].map(|flag| args.has(flag));
    let (style, most_rows) = (Style { shared, with_time, reversed }, config::MAX_REPLY_ROWS.get());
    query::answer(
        ctx,
        keyspace,
        key,
        set.map(|set| (set, args.command())),
        Query { read, members, period, style, most_rows },
    )
}

fn about_member(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args, read: Read) -> Result<()> {
    answer(ctx, keyspace, args.key()?, Some(args.name("member")?), read, &mut args)
}

pub fn rank(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    about_member(ctx, keyspace, args, Read::Rank)
}

pub fn score(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    about_member(ctx, keyspace, args, Read::Score)
}

pub fn get(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    about_member(ctx, keyspace, args, Read::Get)
}

pub fn top(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    answer(
        ctx,
        keyspace,
        args.key()?,
        None,
        Read::Range(Span { from: 1, to: args.count("count", 0)? as i64 }),
        &mut args,
    )
}

pub fn range(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    answer(ctx, keyspace, args.key()?, None, Read::Range(args.span()?), &mut args)
}

pub fn page(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let key = args.key()?;
    let read = Read::Page {
        cursor: PageCursor::parse(args.text()?)?.map(Box::new),
        count: args.count("count", 1)?,
    };
    answer(ctx, keyspace, key, None, read, &mut args)
}

pub fn around(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, member) = (args.key()?, args.name("member")?);
    let read = Read::Around {
        before: args.count("before", 0)?,
        after: args.count("after", 0)?,
        fill: false,
    };
    answer(ctx, keyspace, key, Some(member), read, &mut args)
}

pub fn among(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    answer(ctx, keyspace, args.key()?, None, Read::Among, &mut args)
}

pub fn card(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    answer(ctx, keyspace, args.key()?, None, Read::Card, &mut args)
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
    answer(ctx, keyspace, key, None, Read::Count(bounds.into()), &mut args)
}

pub fn rank_of(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    answer(
        ctx,
        keyspace,
        args.key()?,
        None,
        Read::RankOf { score: Score::parse(args.text()?)?, at: None },
        &mut args,
    )
}

pub fn render(ctx: Ctx, _: &mut Keyspace, _: Args) -> Result<()> {
    query::render_pending(ctx)
}
