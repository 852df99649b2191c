//! `LB.RANGE ... BYSCORE`: the rows between two scores.

use std::ops::{Bound, Range};

use super::boards::Boards;
use super::listing::Listing;
use super::read::Read;
use super::rows::{RowLimit, Style};
use super::slice::{Anchor, Consecutive, SliceRequest};
use crate::engine::value::{Decimal, Entry, Span};
use crate::error::{Error, Result};
use crate::host::Ctx;

pub struct ByScore {
    pub min: Bound<Decimal>,
    pub max: Bound<Decimal>,
    /// How many rows are skipped, from where the listing starts.
    pub offset: u64,
    pub count: u64,
}

impl Read for ByScore {
    async fn answer<'a, B: Boards<'a>>(
        &self,
        boards: &B,
        _: &[&[u8]],
        style: Style,
    ) -> Result<impl Fn(Ctx) + use<'a, B>> {
        let listing = Listing::new(boards, self.rows(boards, style).await?, style).await?;
        Ok(move |ctx: Ctx| listing.send(ctx))
    }
}

impl ByScore {
    /// The boards of a cluster may change between the count and the slice. So the slice has some rows
    /// to spare, and the scores of its own rows decide where it is cut.
    async fn rows<'a, B: Boards<'a>>(&self, boards: &B, style: Style) -> Result<Option<B::Slice>> {
        let Some(order) = boards.order().await? else {
            return Ok(None);
        };
        let (keys, limit) = (order.enclose(self.min, self.max), RowLimit::configured());
        let most = limit.clip(self.count);
        for attempt in 0..3 {
            let ahead = boards.counts(&keys).await?.ahead;
            let len = ahead[1].saturating_sub(ahead[0]).saturating_sub(self.offset).min(self.count);
            if limit.check(0..len)?.is_empty() {
                return Ok(None);
            }
            let reach = most.min(len + B::DRIFT * 16u64.pow(attempt));
            let start = usize::from(style.reversed);
            let Some(slice) = self.slice(boards, &keys[start], ahead[start], reach, style).await?
            else {
                return Ok(None);
            };
            if B::DRIFT == 0 {
                return Ok(Some(slice));
            }
            let span = first_from(&slice, &keys[0])..first_from(&slice, &keys[1]);
            if reach == most || span.end.saturating_sub(span.start) < reach {
                return slice.require(span).map(Some);
            }
        }
        Err(Error::TryAgain("the boards changed too fast to find the end of those scores"))
    }

    /// Up to `len` rows from the offset on. The listing starts at `key`, which was at `position`.
    async fn slice<'a, B: Boards<'a>>(
        &self,
        boards: &B,
        key: &Entry<'_>,
        position: u64,
        len: u64,
        style: Style,
    ) -> Result<Option<B::Slice>> {
        let reach = self.offset + len;
        let wanted = |start: u64| match style.reversed {
            true => start.saturating_sub(reach)..start.saturating_sub(self.offset),
            false => start + self.offset..start + reach,
        };
        if self.offset > B::NEAR {
            let Range { start, end } = wanted(position);
            return boards.rows(Span::ranks(start as i64 + 1, end as i64), style).await;
        }
        let (before, after) = if style.reversed { (reach, 0) } else { (0, reach) };
        let request = SliceRequest::new(Anchor::Key(key.clone()), before, after, style);
        let slice = boards.slice(&request).await?.map(|slice| {
            let Range { start, end } = wanted(slice.anchor());
            let end = end.min(slice.total());
            slice.require(start..end)
        });
        slice.transpose()
    }
}

/// The position of the first row of `slice` that is not less than `key`, or else of its end.
fn first_from(slice: &impl Consecutive, key: &Entry) -> u64 {
    let is_before = |&position: &u64| slice.entry(position).is_some_and(|row| row < *key);
    slice.span().start + slice.span().take_while(is_before).count() as u64
}
