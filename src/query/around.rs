//! `LB.AROUND`: the rows above and below a member.

use super::boards::Boards;
use super::listing::Listing;
use super::read::Read;
use super::rows::{RowLimit, Style};
use super::slice::{Anchor, Consecutive, SliceRequest};
use crate::error::Result;
use crate::host::Ctx;

pub struct Around {
    pub before: u64,
    pub after: u64,
    /// Whether the rows shift at either end of the board, so that their number stays the same.
    pub fill: bool,
}

impl Read for Around {
    async fn answer<'a, B: Boards<'a>>(
        &self,
        boards: &B,
        members: &[&[u8]],
        style: Style,
    ) -> Result<impl Fn(Ctx) + use<'a, B>> {
        let rows = self.rows(boards, members[0], style).await?;
        let listing = Listing::new(boards, rows, style).await?;
        Ok(move |ctx: Ctx| listing.send(ctx))
    }
}

impl Around {
    async fn rows<'a, B: Boards<'a>>(
        &self,
        boards: &B,
        member: &[u8],
        style: Style,
    ) -> Result<Option<B::Slice>> {
        let (&Self { before, after, fill }, limit) = (self, RowLimit::configured());
        let len = before.saturating_add(after).saturating_add(1);
        // With `fill`, all the rows may come to lie on one side of the member.
        let reach = if fill { [len - 1, len] } else { [before, after + 1] };
        let [above, below] = reach.map(|rows| limit.clip(rows));
        let request = SliceRequest::new(Anchor::Member(member.into()), above, below, style);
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
}
