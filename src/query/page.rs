//! `LB.PAGE`: the rows that follow a cursor, and the next cursor.

use serde::{Deserialize, Deserializer, Serialize};

use super::boards::Boards;
use super::listing::Listing;
use super::read::Read;
use super::rows::{RowLimit, Style};
use super::slice::{Anchor, Consecutive, SliceRequest};
use crate::engine::codec::Cursor;
use crate::engine::schedule::PeriodArg;
use crate::engine::value::{Entry, Order, Words};
use crate::error::{Error, Result};
use crate::host::Ctx;

pub struct Page {
    /// `None` for the first page.
    pub cursor: Option<PageCursor>,
    pub count: u64,
}

impl Read for Page {
    async fn answer<'a, B: Boards<'a>>(
        &self,
        boards: &B,
        _: &[&[u8]],
        style: Style,
    ) -> Result<impl Fn(Ctx) + use<'a, B>> {
        let (rows, next) = rows(boards, self.cursor.as_ref(), self.count, style).await?;
        let next = PageCursor::to_text(next.as_ref());
        let listing = Listing::new(boards, rows, style).await?;
        Ok(move |ctx: Ctx| {
            ctx.array(2);
            ctx.bulk(next.as_bytes());
            listing.send(ctx);
        })
    }
}

/// The last row of a page, and the period that it was in.
#[derive(Serialize, Deserialize)]
pub struct PageCursor {
    pub period: PeriodArg,
    order: Order,
    words: Words,
    #[serde(with = "serde_bytes")]
    member: Vec<u8>,
    /// Several boards can hold the same entry. If the page ended among such copies, this is how many
    /// of them have been listed. Otherwise it is 0, and is left out of the cursor's text.
    #[serde(skip_serializing_if = "is_zero", deserialize_with = "zero_if_missing")]
    copies_listed: u16,
}

impl Cursor for PageCursor {
    const TAG: u8 = b'P';
}

fn is_zero(number: &u16) -> bool {
    *number == 0
}

fn zero_if_missing<'de, D: Deserializer<'de>>(from: D) -> Result<u16, D::Error> {
    Ok(u16::deserialize(from).unwrap_or(0))
}

impl PageCursor {
    fn last_row(&self) -> Entry<'_> {
        Entry::new(self.words.clone(), &self.member)
    }

    /// Where the next page starts: past all copies of the last row, or before them all if some are
    /// still to be listed.
    fn anchor(&self, reversed: bool) -> Anchor<'_> {
        let is_below_copies = (self.copies_listed == 0) != reversed;
        Anchor::Key(if is_below_copies { self.last_row().successor() } else { self.last_row() })
    }
}

/// Up to `count` rows after `cursor`, and the cursor after them if more rows follow.
async fn rows<'a, B: Boards<'a>>(
    boards: &B,
    cursor: Option<&PageCursor>,
    count: u64,
    style @ Style { reversed, .. }: Style,
) -> Result<(Option<B::Slice>, Option<PageCursor>)> {
    if let Some(PageCursor { order, words, .. }) = cursor
        && boards.order().await?.is_some_and(|own| own != *order || !own.admits(words))
    {
        return Err(Error::ForeignCursor);
    }
    let start = if reversed { Anchor::End } else { Anchor::Start };
    let anchor = cursor.map_or(start, |cursor| cursor.anchor(reversed));
    let copies_listed = cursor.map_or(0, |cursor| cursor.copies_listed.into());
    let limit = RowLimit::configured();
    // One more row shows whether the page ends among copies.
    let reach = copies_listed + limit.clip(count) + 1;
    let (before, after) = if reversed { (reach, 0) } else { (0, reach) };
    let Some(slice) = boards.slice(&SliceRequest::new(anchor, before, after, style)).await? else {
        return Ok((None, None));
    };

    // Offsets count rows from the anchor, in the direction of the listing.
    let anchor = slice.anchor();
    let entry = |offset: u64| {
        slice.entry(if reversed { anchor.checked_sub(offset + 1)? } else { anchor + offset })
    };
    let is_listed = |&offset: &u64| entry(offset) == cursor.map(PageCursor::last_row);
    let available = if reversed { anchor } else { slice.total() - anchor };
    let start = (0..copies_listed).take_while(is_listed).count() as u64;
    let end = limit.check(start..available.min(start + count))?.end;

    let mut next = None;
    if let Some(following) = entry(end)
        && let Some(last) = entry(end - 1)
        && let Some((period, order)) = boards.period().zip(boards.order().await?)
    {
        let copies = (0..end).rev().take_while(|&offset| entry(offset).as_ref() == Some(&last));
        let copies_listed = if following == last { copies.count() as u16 } else { 0 };
        let (words, member) = (last.words, last.member.into_owned());
        next = Some(PageCursor { period, order, words, member, copies_listed });
    }
    let span = if reversed { anchor - end..anchor - start } else { anchor + start..anchor + end };
    Ok((Some(slice.require(span)?), next))
}
