//! The reads that give a rank, a score or a count, and no rows.

use std::ops::Bound;

use super::boards::{Boards, Found, Lookup, RankMode, Ranked, Standing};
use super::read::Read;
use super::rows::{Style, data_of, reply_score};
use crate::engine::value::{self, Decimal, Entry, Order, Percentile, Time};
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
        let rank = if style.dense {
            let (dense, standing) =
                (boards.dense_ranks()?, boards.standing(members[0], RankMode::None).await?);
            standing.and_then(|Standing { words, rank, .. }| rank.map(|_| dense.rank(&words)))
        } else {
            boards.rank(members[0], style.into()).await?
        };
        Ok(move |ctx: Ctx| ctx.integer_or_nil(rank))
    }
}

pub struct Score;

impl Read for Score {
    const NEEDS_ONE_BUCKET: bool = true;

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
        let dense = style.dense.then(|| boards.dense_ranks()).transpose()?;
        let Lookup { total, mut found } =
            boards.lookup(members, style.into(), style.with_data).await?;
        let own =
            found.pop().flatten().and_then(|Found { entry, ahead }| Some((entry, ahead? + 1)));
        let mut was = None;
        if style.with_move {
            let (entries, ranks) =
                own.iter().map(|(entry, rank)| (entry.clone().without_payload(), *rank)).unzip();
            was = boards.earlier_ranks(&Ranked { entries, ranks }, style.into()).await?.pop();
        }
        let order = boards.format(style).await?.order;
        let details = own.map(|(entry, rank)| Details {
            rank: dense.map_or(rank, |dense| dense.rank(&entry.words)),
            percentile: (!boards.is_capped()).then(|| Percentile::of(rank, total)),
            was: was.filter(|&was| was > 0),
            ..Details::new(order, entry, rank, total)
        });
        Ok(move |ctx: Ctx| details.as_ref().map_or_else(|| ctx.nil(), |own| own.send(ctx, style)))
    }
}

/// What `LB.GET` tells of a member.
pub struct Details<'a> {
    pub order: Order,
    pub entry: Entry<'a>,
    pub rank: u64,
    pub count: u64,
    pub percentile: Option<Percentile>,
    pub was: Option<u64>,
    pub is_exact: bool,
}

impl<'a> Details<'a> {
    pub fn new(order: Order, entry: Entry<'a>, rank: u64, count: u64) -> Self {
        let percentile = Some(Percentile::of(rank, count));
        Self { order, entry, rank, count, percentile, was: None, is_exact: true }
    }

    pub fn send(&self, ctx: Ctx, Style { with_move, with_data, estimate, .. }: Style) {
        let field = |name: &str| {
            ctx.bulk(name.as_bytes());
            ctx
        };
        ctx.map(5 + usize::from(with_move) + usize::from(with_data) + usize::from(estimate));
        field("rank").integer(self.rank);
        reply_score(field("score"), self.order, &self.entry.words);
        field("time").bulk(&self.entry.time().text());
        field("count").integer(self.count);
        field("percentile").bulk_or_nil(self.percentile.map(|own| own.percent().text()));
        if with_move {
            field("was").integer_or_nil(self.was);
        }
        if with_data {
            field("data").bulk_or_nil(data_of(&self.entry.payload));
        }
        if estimate {
            field("exact").integer(self.is_exact.into());
        }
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
        let rank = self.rank(boards, members.first().copied(), style).await?;
        Ok(move |ctx: Ctx| ctx.integer_or_nil(rank))
    }
}

impl RankOf {
    /// `None` if a cap has dropped entries that would count.
    async fn rank<'a>(
        &self,
        boards: &impl Boards<'a>,
        member: Option<&[u8]>,
        style: Style,
    ) -> Result<Option<u64>> {
        let (&Self { ref score, at }, ranks) = (self, RankMode::from(style));
        let dense = style.dense.then(|| boards.dense_ranks()).transpose()?;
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
        if let Some(dense) = dense {
            return Ok((!boards.is_below_floor(&key.tie_start())).then(|| dense.rank(&key.words)));
        }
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
