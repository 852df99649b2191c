//! Finding a key near a given position among many boards, without reading what lies above it.
//!
//! The position is kept between two keys. Each board proposes the entry that lies the same fraction
//! of the way between them, and the weighted median of the pivots replaces one of the keys. On
//! boards split by hash that lands close in a step or two. Whenever a step fails to halve the
//! distance, the next one asks for the middle, which cuts off a fixed share whatever the split. So
//! the steps are logarithmic in number.

use super::boards::{Boards, Interval, Pivot};
use super::slice::Anchor;
use crate::error::Result;

/// Reading this many extra rows costs about as much as another step.
pub const NEAR: u64 = 384;
/// Only boards that are being rewritten under the search need as many.
const MOST_STEPS: usize = 256;

/// An anchor near position `target`, which is below `total`, and the position that it had.
pub async fn approach<'a>(
    boards: &impl Boards<'a>,
    target: u64,
    total: u64,
) -> Result<(Anchor<'a>, u64)> {
    let mut interval = Interval { keys: [None, None], fraction: 0 };
    let mut positions = [0, total];
    let mut last_distance = u64::MAX;
    for _ in 0..MOST_STEPS {
        let [low, high] = positions;
        let distance = (target - low).min(high - target);
        if distance <= NEAR {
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
