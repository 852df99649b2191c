//! `LB.TOP` and `LB.RANGE`: the rows between two ranks.

use super::boards::Boards;
use super::listing::Listing;
use super::read::Read;
use super::rows::Style;
use crate::engine::value::Span;
use crate::error::{Error, Result};
use crate::host::Ctx;

pub struct Range(pub Span);

impl Read for Range {
    async fn answer<'a, B: Boards<'a>>(
        &self,
        boards: &B,
        _: &[&[u8]],
        style: Style,
    ) -> Result<impl Fn(Ctx) + use<'a, B>> {
        if self.0.has_percent() && boards.is_capped() {
            return Err(Error::CappedPercent);
        }
        let rows = boards.rows(self.0, style).await?;
        let listing = Listing::new(boards, rows, style).await?;
        Ok(move |ctx: Ctx| listing.send(ctx))
    }
}
