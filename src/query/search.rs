//! The rows between two ranks of several boards, found without reading all above them.
//!
//! A search first looks for a key near the wanted position, which it keeps
//! between two keys. Each board offers a pivot: the entry that lies the same fraction of the way
//! between them. The weighted median of the pivots then replaces one of the keys. On boards split by
//! hash that lands close in a step or two. Whenever a step fails to halve the distance, the next one
//! asks for the middle, which cuts off a fixed share whatever the split. So the steps are
//! logarithmic in number.

use super::boards::{Boards, Interval, Pivot};
use super::rows::{RowLimit, Style};
use super::slice::{Anchor, Consecutive, SliceRequest};
use crate::engine::value::Span;
use crate::error::{Error, Result};

/// Only boards that are being rewritten under the search need as many.
const MOST_STEPS: usize = 256;

/// The search only picks an anchor. The rows and their ranks come from one slice, so they are exact
/// even if the boards have moved meanwhile. If they have moved too far, the search is repeated.
pub async fn rows<'a, B: Boards<'a>>(
    boards: &B,
    span: Span,
    style: Style,
) -> Result<Option<B::Slice>> {
    let (mut wanted, limit) = (span.positions(u64::MAX), RowLimit::configured());
    // Such rows are read from the top, with no need to know how many entries there are.
    let is_near_top = span.is_from_top() && !wanted.is_empty() && wanted.start <= B::NEAR;
    let mut total = if is_near_top { u64::MAX } else { boards.counts(&[]).await?.total };
    for attempt in 0..3 {
        let (mut anchor, mut at, mut slack) = (Anchor::Start, 0, 0);
        if !is_near_top {
            wanted = limit.check(span.positions(total))?;
            if wanted.is_empty() {
                return Ok(None);
            }
            (anchor, at) = approach(boards, wanted.start, total).await?;
            slack = B::DRIFT * 16u64.pow(attempt);
        }
        let end = wanted.start + limit.clip(wanted.end - wanted.start);
        let before = (at + slack).saturating_sub(wanted.start);
        let after = (end + slack).saturating_sub(at);
        let Some(slice) = boards.slice(&SliceRequest::new(anchor, before, after, style)).await?
        else {
            return Ok(None);
        };
        total = slice.total();
        if let Some(slice) = slice.cut(limit.check(span.positions(total))?) {
            return Ok(Some(slice));
        }
    }
    Err(Error::TryAgain("the boards changed too fast to find that rank; page with LB.PAGE"))
}

/// An anchor near position `target`, which is below `total`, and the position that it had.
async fn approach<'a, B: Boards<'a>>(
    boards: &B,
    target: u64,
    total: u64,
) -> Result<(Anchor<'a>, u64)> {
    let mut interval = Interval { keys: [None, None], fraction: 0 };
    let mut positions = [0, total];
    let mut last_distance = u64::MAX;
    for _ in 0..MOST_STEPS {
        let [low, high] = positions;
        let distance = (target - low).min(high - target);
        if distance <= B::NEAR {
            break;
        }
        let is_closing_in = distance <= last_distance / 2;
        interval.fraction =
            if is_closing_in { (((target - low) << 16) / (high - low)) as u16 } else { 1 << 15 };
        last_distance = distance;
        let Some(Pivot { entry, .. }) = boards.pivot(&interval).await? else { break };
        let position = boards.counts(std::slice::from_ref(&entry)).await?.ahead[0];
        let side = usize::from(position > target);
        (interval.keys[side], positions[side]) = (Some(entry), position);
    }
    let ([low_key, high_key], [low, high]) = (interval.keys, positions);
    Ok(if target - low <= high - target {
        (low_key.map_or(Anchor::Start, Anchor::Key), low)
    } else {
        (high_key.map_or(Anchor::End, Anchor::Key), high)
    })
}
