//! What each read command means, in terms of the questions that [`Boards`] answer.

use std::borrow::Cow;
use std::ops::Bound;

use super::boards::{Boards, Found, RankMode};
use super::outcome::{List, Outcome};
use super::page::{self, PageCursor};
use super::range;
use super::rows::{Format, Style};
use super::slice::{Anchor, Consecutive, RowLimit, SliceRequest};
use crate::engine::codec::Cursor;
use crate::engine::schedule::PeriodArg;
use crate::engine::value::{Decimal, Entry, Order, Score, Span, Time};
use crate::error::{Error, Result};
use crate::limits;

/// Borrowed from the command, unless the read has to wait for other nodes.
type Member<'a> = Cow<'a, [u8]>;

pub enum Read<'a> {
    Rank(Member<'a>),
    Score(Member<'a>),
    Get(Member<'a>),
    Range(Span),
    Page {
        cursor: Option<Box<PageCursor>>,
        count: u64,
    },
    Around {
        member: Member<'a>,
        before: u64,
        after: u64,
        fill: bool,
    },
    /// No member is listed twice.
    Among(Vec<Member<'a>>),
    Card,
    Count(Box<[Bound<Decimal>; 2]>),
    RankOf {
        score: Score,
        at: Option<Time>,
        member: Option<Member<'a>>,
    },
}

pub struct Query<'a> {
    pub read: Read<'a>,
    pub period: PeriodArg,
    pub style: Style,
}

impl Read<'_> {
    fn into_owned(self) -> Read<'static> {
        let own = |member: Member| Member::Owned(member.into_owned());
        match self {
            Self::Rank(member) => Read::Rank(own(member)),
            Self::Score(member) => Read::Score(own(member)),
            Self::Get(member) => Read::Get(own(member)),
            Self::Range(span) => Read::Range(span),
            Self::Page { cursor, count } => Read::Page { cursor, count },
            Self::Around { member, before, after, fill } => {
                Read::Around { member: own(member), before, after, fill }
            }
            Self::Among(members) => Read::Among(members.into_iter().map(own).collect()),
            Self::Card => Read::Card,
            Self::Count(bounds) => Read::Count(bounds),
            Self::RankOf { score, at, member } => {
                Read::RankOf { score, at, member: member.map(own) }
            }
        }
    }
}

impl Query<'_> {
    pub(super) fn into_owned(self) -> Query<'static> {
        Query { read: self.read.into_owned(), period: self.period, style: self.style }
    }

    pub(super) fn require_few_lookups(&self, boards: usize) -> Result<()> {
        let most = limits::LOOKUPS / boards;
        match &self.read {
            Read::Among(members) if members.len() > most => {
                Err(Error::TooMany("members at once for so many boards", most))
            }
            _ => Ok(()),
        }
    }

    pub(super) async fn answer<'a, B: Boards<'a>>(
        &self,
        boards: &B,
    ) -> Result<Outcome<'a, B::Slice>> {
        let (style, limit) = (self.style, RowLimit::configured());
        let ranks = if style.shared { RankMode::Shared } else { RankMode::Unique };
        // Boards in a cluster tell their order in their first answer, so this is asked for last.
        let order = async || Ok::<_, Error>(boards.order().await?.unwrap_or(Order::HIGH_FIRST));
        let format = async || Ok::<_, Error>(Format { order: order().await?, style });
        Ok(match &self.read {
            Read::Rank(member) => match boards.lookup_one(member, ranks).await?.0 {
                Some(Found { ahead: Some(ahead), .. }) => Outcome::Integer(ahead + 1),
                _ => Outcome::Nil,
            },
            Read::Score(member) => match boards.lookup_one(member, RankMode::None).await?.0 {
                Some(Found { entry, .. }) => Outcome::Score(order().await?, entry.words),
                None => Outcome::Nil,
            },
            Read::Get(member) => match boards.lookup_one(member, ranks).await? {
                (Some(Found { entry, ahead: Some(ahead) }), count) => Outcome::Details {
                    order: order().await?,
                    words: entry.words,
                    rank: ahead + 1,
                    count,
                    is_capped: boards.is_capped(),
                },
                _ => Outcome::Nil,
            },
            Read::Range(span) => {
                let rows = range::read(boards, *span, style.shared, limit).await?;
                Outcome::Rows(format().await?, rows)
            }
            Read::Page { cursor, count } => {
                let (rows, next) =
                    page::read(boards, cursor.as_deref(), *count, style, limit).await?;
                Outcome::Page(PageCursor::to_text(next.as_ref()), format().await?, rows)
            }
            Read::Around { member, before, after, fill } => {
                let rows =
                    around(boards, member, [*before, *after], *fill, style.shared, limit).await?;
                Outcome::Rows(format().await?, rows)
            }
            Read::Among(members) => {
                let list = among(boards, members, ranks, limit).await?;
                Outcome::List(format().await?, list)
            }
            Read::Card => Outcome::Integer(boards.counts(&[]).await?.total),
            Read::Count(bounds) => Outcome::Integer(count(boards, **bounds).await?),
            Read::RankOf { score, at, member } => {
                let rank = rank_of(boards, score, *at, member.as_deref(), ranks).await?;
                rank.map_or(Outcome::Nil, Outcome::Integer)
            }
        })
    }
}

async fn around<'a, B: Boards<'a>>(
    boards: &B,
    member: &[u8],
    [before, after]: [u64; 2],
    fill: bool,
    shared: bool,
    limit: RowLimit,
) -> Result<Option<B::Slice>> {
    let len = before.saturating_add(after).saturating_add(1);
    // With `fill`, all the rows may come to lie on one side of the member.
    let reach = if fill { [len - 1, len] } else { [before, after + 1] };
    let request = SliceRequest {
        anchor: Anchor::Member(member.into()),
        before: limit.clip(reach[0]),
        after: limit.clip(reach[1]),
        shared,
    };
    let Some(slice) = boards.slice(&request).await? else {
        return Ok(None);
    };
    let (anchor, total) = (slice.anchor(), slice.total());
    let mut wanted = anchor.saturating_sub(before)..total.min(anchor + 1 + after);
    if fill {
        wanted.start = wanted.start.min(total.saturating_sub(len));
        wanted.end = total.min(wanted.start.saturating_add(len));
    }
    slice.require(limit.check(wanted)?).map(Some)
}

async fn among<'a>(
    boards: &impl Boards<'a>,
    members: &[Member<'_>],
    ranks: RankMode,
    limit: RowLimit,
) -> Result<List<'a>> {
    let found = boards.lookup(members, ranks).await?.found.into_vec().into_iter().flatten();
    let mut ranked = Vec::with_capacity(members.len());
    ranked.extend(found.filter_map(|Found { entry, ahead }| Some((entry, ahead? + 1))));
    limit.check(0..ranked.len() as u64)?;
    Ok(List::new(ranked, ranks == RankMode::Shared))
}

async fn count<'a>(boards: &impl Boards<'a>, [min, max]: [Bound<Decimal>; 2]) -> Result<u64> {
    let Some(order) = boards.order().await? else {
        return Ok(0);
    };
    let ahead = boards.counts(&order.enclose(min, max)).await?.ahead;
    Ok(ahead[1].saturating_sub(ahead[0]))
}

/// `None` if a cap has dropped entries that would count.
async fn rank_of<'a>(
    boards: &impl Boards<'a>,
    score: &Score,
    at: Option<Time>,
    member: Option<&[u8]>,
    ranks: RankMode,
) -> Result<Option<u64>> {
    let Some(order) = boards.order().await? else {
        return Ok(Some(1));
    };
    order.check(score)?;
    // Without a time, the key follows all entries with that score. With a time but no member, it
    // follows all entries with that score and time.
    let key = match (at, member) {
        (Some(at), Some(member)) => Entry::new(order.encode(score, at), member),
        (Some(at), None) => Entry::new(order.encode(score, Time(at.0 + 1)), &[]),
        (None, _) => Entry::new(order.encode(score, Time(i64::MAX)), &[]),
    };
    if let (None, Some(member)) = (at, member)
        && let Some(Found { entry, ahead: Some(ahead) }) = boards.lookup_one(member, ranks).await?.0
        && entry.score() == key.score()
    {
        return Ok(Some(ahead + 1));
    }
    let key = ranks.key(&key);
    Ok(Some(boards.counts(&[key]).await?.ahead[0] + 1))
}
