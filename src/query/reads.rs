//! What each read command means, in terms of the questions that [`Boards`] answer.

use std::borrow::Cow;
use std::ops::{Bound, Range};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::boards::{Boards, Found, RankMode};
use super::outcome::{Outcome, Stretch, Style};
use super::rows::Rows;
use super::seek;
use super::slice::{self, Anchor, Slice, SliceRequest};
use crate::engine::codec::Cursor;
use crate::engine::schedule::PeriodArg;
use crate::engine::value::{Decimal, Entry, Order, Score, Span, Time, Words};
use crate::error::{Error, Result};
use crate::limits;

pub enum Read {
    Rank,
    Score,
    Get,
    Range(Span),
    Page { cursor: Option<Box<PageCursor>>, count: u64 },
    Around { before: u64, after: u64, fill: bool },
    Among,
    Card,
    Count(Box<[Bound<Decimal>; 2]>),
    RankOf { score: Score, at: Option<Time> },
}

pub struct Query<'a> {
    pub read: Read,
    /// The members that the read is about, without repeats.
    pub members: SmallVec<[Cow<'a, [u8]>; 1]>,
    pub period: PeriodArg,
    pub style: Style,
    pub most_rows: u64,
}

/// The last row of a page, and the period that it was in.
#[derive(Serialize, Deserialize)]
pub struct PageCursor {
    pub period: PeriodArg,
    order: Order,
    words: Words,
    member: Vec<u8>,
}

impl Cursor for PageCursor {
    const TAG: u8 = b'P';
}

impl Query<'_> {
    pub(super) fn into_owned(self) -> Query<'static> {
        let members = self.members.into_iter().map(|member| member.into_owned().into()).collect();
        let Self { read, period, style, most_rows, .. } = self;
        Query { read, members, period, style, most_rows }
    }

    pub(super) fn require_few_lookups(&self, boards: usize) -> Result<()> {
        let most = limits::LOOKUPS / boards;
        if self.members.len() > most {
            Err(Error::TooMany("members at once for so many boards", most))
        } else {
            Ok(())
        }
    }

    fn ranks(&self) -> RankMode {
        if self.style.shared { RankMode::Shared } else { RankMode::Unique }
    }

    fn require_few_rows(&self, span: Range<u64>) -> Result<Range<u64>> {
        if span.end.saturating_sub(span.start) > self.most_rows {
            Err(Error::TooManyRows(self.most_rows))
        } else {
            Ok(span)
        }
    }

    /// Asks for no more rows than a reply may have, whatever the command does.
    fn request<'f>(&self, anchor: Anchor<'f>, before: u64, after: u64) -> SliceRequest<'f> {
        SliceRequest {
            anchor,
            before: before.min(self.most_rows),
            after: after.min(self.most_rows),
            shared: self.style.shared,
        }
    }

    pub(super) async fn answer<'a>(&self, boards: &impl Boards<'a>) -> Result<Outcome<'a>> {
        Ok(match self.read {
            Read::Rank | Read::Score | Read::Get => self.member(boards).await?,
            Read::Range(span) => match boards.only() {
                Some(ranking) => {
                    let span = self.require_few_rows(span.positions(ranking.len()))?;
                    Outcome::Stretch(Stretch {
                        ranking,
                        span,
                        order: order_of(boards).await?,
                        style: self.style,
                    })
                }
                None => Outcome::Rows(self.rows(boards, self.range(boards, span).await?).await?),
            },
            Read::Page { ref cursor, count } => self.page(boards, cursor.as_deref(), count).await?,
            Read::Around { before, after, fill } => Outcome::Rows(
                self.rows(boards, self.around(boards, before, after, fill).await?).await?,
            ),
            Read::Among => Outcome::Rows(self.among(boards).await?),
            Read::Card => Outcome::Integer(boards.counts(&[]).await?.total),
            Read::Count(ref bounds) => Outcome::Integer(count(boards, **bounds).await?),
            Read::RankOf { ref score, at } => {
                Outcome::Integer(self.rank_of(boards, score, at).await?)
            }
        })
    }

    async fn member<'a>(&self, boards: &impl Boards<'a>) -> Result<Outcome<'a>> {
        let ranks = if matches!(self.read, Read::Score) { RankMode::None } else { self.ranks() };
        let mut lookup = boards.lookup(&self.members, ranks).await?;
        let Some(Found { entry, ahead }) = lookup.found.pop().flatten() else {
            return Ok(Outcome::Nil);
        };
        Ok(match (&self.read, ahead) {
            (Read::Score, _) => Outcome::Score(order_of(boards).await?, entry),
            (_, None) => Outcome::Nil,
            (Read::Rank, Some(ahead)) => Outcome::Integer(ahead + 1),
            (_, Some(ahead)) => Outcome::Details {
                order: order_of(boards).await?,
                entry,
                rank: ahead + 1,
                count: lookup.total,
                is_capped: boards.is_capped(),
            },
        })
    }

    async fn rows<'a>(&self, boards: &impl Boards<'a>, slice: Slice<'a>) -> Result<Rows<'a>> {
        Ok(self.style.rows(order_of(boards).await?, slice))
    }

    /// The search only picks an anchor. The rows and their ranks come from one slice, so they are
    /// exact even if the boards have moved meanwhile, and if they have moved too far it is redone.
    async fn range<'a, B: Boards<'a>>(&self, boards: &B, span: Span) -> Result<Slice<'a>> {
        let unclipped = span.positions(u64::MAX);
        let is_near_top =
            span.is_from_top() && !unclipped.is_empty() && unclipped.start <= seek::NEAR;
        let mut total = if is_near_top { u64::MAX } else { boards.counts(&[]).await?.total };
        for slack in [1, 16, 256].map(|factor| factor * B::DRIFT) {
            let mut wanted = span.positions(total);
            if wanted.is_empty() {
                return Ok(Slice::default());
            } else if !is_near_top {
                self.require_few_rows(wanted.clone())?;
            }
            wanted.end = wanted.end.min(wanted.start + self.most_rows);
            let (anchor, at) = seek::approach(boards, wanted.start, total).await?;
            let slack = if is_near_top { 0 } else { slack };
            let (before, after) = (
                (at + slack).saturating_sub(wanted.start),
                (wanted.end + slack).saturating_sub(at),
            );
            let slice = boards
                .slice(&SliceRequest { anchor, before, after, shared: self.style.shared })
                .await?
                .unwrap_or_default();
            total = slice.total;
            if let Some(slice) = slice.cut(self.require_few_rows(span.positions(total))?) {
                return Ok(slice);
            }
        }
        Err(Error::TryAgain("the boards changed too fast to find that rank; page with LB.PAGE"))
    }

    async fn page<'a>(
        &self,
        boards: &impl Boards<'a>,
        cursor: Option<&PageCursor>,
        count: u64,
    ) -> Result<Outcome<'a>> {
        let anchor = match cursor {
            None if self.style.reversed => Anchor::End,
            None => Anchor::Start,
            Some(PageCursor { order, words, member, .. }) => {
                if boards.order().await?.is_some_and(|own| own != *order || !own.admits(words)) {
                    return Err(Error::ForeignCursor);
                }
                let last = Entry::new(words.clone(), member);
                Anchor::Key(if self.style.reversed { last } else { last.successor() })
            }
        };
        let (before, after) = if self.style.reversed { (count, 0) } else { (0, count) };
        let slice = boards.slice(&self.request(anchor, before, after)).await?.unwrap_or_default();
        let remaining = if self.style.reversed { slice.anchor } else { slice.total - slice.anchor };
        self.require_few_rows(0..count.min(remaining))?;
        let rows = self.rows(boards, slice).await?;
        let last = rows.entries.last().filter(|_| remaining > count).zip(boards.period());
        let next = last.map(|(last, period)| PageCursor {
            period,
            order: rows.order,
            words: last.words.clone(),
            member: last.member.to_vec(),
        });
        Ok(Outcome::Page(PageCursor::to_text(next.as_ref()), rows))
    }

    async fn around<'a>(
        &self,
        boards: &impl Boards<'a>,
        before: u64,
        after: u64,
        fill: bool,
    ) -> Result<Slice<'a>> {
        let anchor = Anchor::Member(Cow::Borrowed(&self.members[0]));
        let len = before.saturating_add(after).saturating_add(1);
        let request = if fill {
            self.request(anchor, len - 1, len)
        } else {
            self.request(anchor, before, after + 1)
        };
        let Some(slice) = boards.slice(&request).await? else {
            return Ok(Slice::default());
        };
        let Slice { anchor, total, .. } = slice;
        let mut wanted = anchor.saturating_sub(before)..total.min(anchor + 1 + after);
        if fill {
            wanted.start = wanted.start.min(total.saturating_sub(len));
            wanted.end = total.min(wanted.start.saturating_add(len));
        }
        Ok(slice
            .cut(self.require_few_rows(wanted)?)
            .expect("the request covers any span that is short enough"))
    }

    async fn among<'a>(&self, boards: &impl Boards<'a>) -> Result<Rows<'a>> {
        let found = boards.lookup(&self.members, self.ranks()).await?.found.into_iter().flatten();
        let mut ranked: Vec<_> =
            found.filter_map(|Found { entry, ahead }| Some((ahead? + 1, entry))).collect();
        self.require_few_rows(0..ranked.len() as u64)?;
        ranked.sort_unstable_by(|a, b| a.1.cmp(&b.1));
        let (ranks, entries): (_, Vec<_>) = ranked.into_iter().unzip();
        let list_ranks = slice::ranks(&entries, 0, self.style.shared.then_some(0));
        Ok(Rows {
            order: order_of(boards).await?,
            with_time: self.style.with_time,
            ranks,
            list_ranks,
            entries,
        })
    }

    async fn rank_of<'a>(
        &self,
        boards: &impl Boards<'a>,
        score: &Score,
        at: Option<Time>,
    ) -> Result<u64> {
        let Some(order) = boards.order().await? else {
            return Ok(1);
        };
        order.check(score)?;
        // What is not given comes last, as a newcomer would.
        let key = match (at, self.members.first()) {
            (Some(at), Some(member)) => Entry::new(order.encode(score, at), member),
            (Some(at), None) => Entry::new(order.encode(score, Time(at.0 + 1)), &[]),
            (None, _) => Entry::new(order.encode(score, Time(i64::MAX)), &[]),
        };
        if at.is_none()
            && !self.members.is_empty()
            && let Some(Some(Found { entry, ahead: Some(ahead) })) =
                boards.lookup(&self.members, self.ranks()).await?.found.pop()
            && entry.score() == key.score()
        {
            return Ok(ahead + 1);
        }
        Ok(boards.counts(&[self.ranks().key(&key)]).await?.ahead[0] + 1)
    }
}

/// The order to print scores in. Without a board there are none to print.
async fn order_of<'a>(boards: &impl Boards<'a>) -> Result<Order> {
    Ok(boards.order().await?.unwrap_or(Order::HIGH_FIRST))
}

async fn count<'a>(boards: &impl Boards<'a>, [min, max]: [Bound<Decimal>; 2]) -> Result<u64> {
    let Some(order) = boards.order().await? else {
        return Ok(0);
    };
    let ahead = boards.counts(&order.enclose(min, max)).await?.ahead;
    Ok(ahead[1].saturating_sub(ahead[0]))
}
