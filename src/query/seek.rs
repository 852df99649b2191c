//! Finding a key near a given position among many boards, without reading what lies above it.
//!
//! The position is kept between two keys. Each board proposes the entry that lies the same fraction
//! of the way between them, and the weighted median of the proposals replaces one of the keys. On
//! boards split by hash that lands close in a step or two. Whenever a step fails to halve the
//! distance, the next one asks for the middle, which cuts off a fixed share whatever the split. So
//! the steps are logarithmic in number.

use serde::{Deserialize, Serialize};

use super::Boards;
use super::window::Anchor;
use crate::engine::ranking::Ranking;
use crate::engine::value::Entry;
use crate::error::Result;

/// Reading this many extra rows costs about as much as another step.
pub const NEAR: u64 = 384;
/// Only boards that are being rewritten under the search need as many.
const MOST_STEPS: usize = 256;

/// The entries strictly between two keys. A missing key is that end of the order.
#[derive(Clone, Serialize, Deserialize)]
pub struct Bracket<'a> {
    #[serde(borrow)]
    pub keys: [Option<Entry<'a>>; 2],
    /// Of 2^16.
    pub fraction: u16,
}

#[derive(Serialize, Deserialize)]
pub struct Proposal<'a> {
    #[serde(borrow)]
    pub entry: Entry<'a>,
    /// How many entries within the bracket it speaks for.
    pub weight: u64,
}

impl<'a> Proposal<'a> {
    /// From the entries of `ranking` at the positions `from..to`.
    pub fn within(ranking: &'a Ranking, from: u64, to: u64, fraction: u16) -> Option<Self> {
        let weight = to.checked_sub(from).filter(|&weight| weight > 0)?;
        Some(Self { entry: ranking.at(from + ((weight * u64::from(fraction)) >> 16))?, weight })
    }

    pub fn median(mut proposals: Vec<Self>) -> Option<Self> {
        proposals.sort_unstable_by(|a, b| a.entry.cmp(&b.entry));
        let weight = proposals.iter().map(|proposal| proposal.weight).sum();
        let mut passed = 0;
        let median = proposals.into_iter().find(|proposal| {
            passed += proposal.weight;
            2 * passed >= weight
        });
        Some(Self { weight, ..median? })
    }
}

/// An anchor near position `target`, which is below `total`, and the position that it had.
pub async fn approach<'a>(
    boards: &impl Boards<'a>,
    target: u64,
    total: u64,
) -> Result<(Anchor<'a>, u64)> {
    let mut bracket = Bracket { keys: [None, None], fraction: 0 };
    let mut positions = [0, total];
    let mut last_distance = u64::MAX;
    for _ in 0..MOST_STEPS {
        let [low, high] = positions;
        let distance = (target - low).min(high - target);
        if distance <= NEAR {
            break;
        }
        let is_closing_in = distance <= last_distance / 2;
        bracket.fraction =
            if is_closing_in { (((target - low) << 16) / (high - low)) as u16 } else { 1 << 15 };
        last_distance = distance;
        let Some(Proposal { entry, .. }) = boards.propose(&bracket).await? else { break };
        let position = boards.census(std::slice::from_ref(&entry)).await?.ahead[0];
        let side = usize::from(position > target);
        (bracket.keys[side], positions[side]) = (Some(entry), position);
    }
    let ([low_key, high_key], [low, high]) = (bracket.keys, positions);
    Ok(if target - low <= high - target {
        (low_key.map_or(Anchor::Start, Anchor::Key), low)
    } else {
        (high_key.map_or(Anchor::End, Anchor::Key), high)
    })
}
