//! The reads that give a rank, a score or a count, and no rows.

use std::ops::Bound;

use super::boards::{Boards, RankMode, Standing};
use super::read::Read;
use super::rows::{Style, reply_score};
use crate::engine::value::{self, Decimal, Entry, Time, time_of};
use crate::error::Result;
use crate::host::Ctx;

pub struct Rank;

impl Read for Rank {
    async fn answer<'a, B: Boards<'a>>(
        &self,
        boards: &B,
        members: &[&[u8]],
        style: Style,
    ) -> Result<impl Fn(Ctx) + use<'a, B>> {
        let rank = boards.rank(members[0], style.into()).await?;
        Ok(move |ctx: Ctx| ctx.integer_or_nil(rank))
    }
}

pub struct Score;

impl Read for Score {
    async fn answer<'a, B: Boards<'a>>(
        &self,
        boards: &B,
        members: &[&[u8]],
        _: Style,
    ) -> Result<impl Fn(Ctx) + use<'a, B>> {
        let standing = boards.standing(members[0], RankMode::None).await?;
        Ok(move |ctx: Ctx| match &standing {
            Some(Standing { order, words, .. }) => reply_score(ctx, *order, words),
            None => ctx.nil(),
        })
    }
}

pub struct Get;

impl Read for Get {
    async fn answer<'a, B: Boards<'a>>(
        &self,
        boards: &B,
        members: &[&[u8]],
        style: Style,
    ) -> Result<impl Fn(Ctx) + use<'a, B>> {
        let standing = boards.standing(members[0], style.into()).await?;
        let is_capped = boards.is_capped();
        Ok(move |ctx: Ctx| {
            let Some(Standing { order, ref words, rank: Some(rank), total }) = standing else {
                return ctx.nil();
            };
            // Rounded up, so that the leader is never in the top 0%.
            let percentile = Decimal::scaled((rank * 10_000).div_ceil(total.max(rank)) as i64, 2);
            ctx.map(5);
            ctx.bulk(b"rank");
            ctx.integer(rank);
            ctx.bulk(b"score");
            reply_score(ctx, order, words);
            ctx.bulk(b"time");
            ctx.bulk(&time_of(words).text());
            ctx.bulk(b"count");
            ctx.integer(total);
            ctx.bulk(b"percentile");
            ctx.bulk_or_nil((!is_capped).then(|| percentile.text()));
        })
    }
}

pub struct Card;

impl Read for Card {
    async fn answer<'a, B: Boards<'a>>(
        &self,
        boards: &B,
        _: &[&[u8]],
        _: Style,
    ) -> Result<impl Fn(Ctx) + use<'a, B>> {
        let total = boards.counts(&[]).await?.total;
        Ok(move |ctx: Ctx| ctx.integer(total))
    }
}

pub struct Count {
    pub min: Bound<Decimal>,
    pub max: Bound<Decimal>,
}

impl Read for Count {
    async fn answer<'a, B: Boards<'a>>(
        &self,
        boards: &B,
        _: &[&[u8]],
        _: Style,
    ) -> Result<impl Fn(Ctx) + use<'a, B>> {
        let mut count = 0;
        if let Some(order) = boards.order().await? {
            let ahead = boards.counts(&order.enclose(self.min, self.max)).await?.ahead;
            count = ahead[1].saturating_sub(ahead[0]);
        }
        Ok(move |ctx: Ctx| ctx.integer(count))
    }
}

pub struct RankOf {
    pub score: value::Score,
    pub at: Option<Time>,
}

impl Read for RankOf {
    async fn answer<'a, B: Boards<'a>>(
        &self,
        boards: &B,
        members: &[&[u8]],
        style: Style,
    ) -> Result<impl Fn(Ctx) + use<'a, B>> {
        let rank = self.rank(boards, members.first().copied(), style.into()).await?;
        Ok(move |ctx: Ctx| ctx.integer_or_nil(rank))
    }
}

impl RankOf {
    /// `None` if a cap has dropped entries that would count.
    async fn rank<'a>(
        &self,
        boards: &impl Boards<'a>,
        member: Option<&[u8]>,
        ranks: RankMode,
    ) -> Result<Option<u64>> {
        let Self { ref score, at } = *self;
        let Some(order) = boards.order().await? else {
            return Ok(Some(1));
        };
        order.check(score)?;
        // Without a time, the key follows all entries with that score. With a time but no member,
        // it follows all entries with that score and time.
        let key = match (at, member) {
            (Some(at), Some(member)) => Entry::new(order.encode(score, at), member),
            (Some(at), None) => Entry::new(order.encode(score, Time(at.0 + 1)), &[]),
            (None, _) => Entry::new(order.encode(score, Time(i64::MAX)), &[]),
        };
        if let (None, Some(member)) = (at, member)
            && let Some(own @ Standing { rank: Some(_), .. }) =
                boards.standing(member, ranks).await?
            && own.words.starts_with(key.score())
        {
            return Ok(own.rank);
        }
        let key = ranks.key(&key);
        if boards.is_below_floor(&key) {
            return Ok(None);
        }
        Ok(Some(boards.counts(&[key]).await?.ahead[0] + 1))
    }
}
