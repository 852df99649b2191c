//! The entries between two ranks, percentiles or scores.

use std::ops::{Range, RangeInclusive};

use super::Refusal::Invalid;
use super::args::Args;
use super::entries::Entry;
use super::numbers::{self, ONE};
use super::settings::Settings;
use super::{Result, require, unspecified_if};

#[derive(Clone, Copy)]
pub enum End {
    Rank(i64),
    /// In billionths.
    Percent(i128),
}

pub enum Selection {
    Ranks(End, End),
    /// Of the first column.
    Scores(RangeInclusive<i128>),
}

/// In billionths, rounded up to two places.
pub fn percentile(rank: usize, count: usize) -> i128 {
    (10_000 * rank).div_ceil(count) as i128 * ONE / 100
}

impl Selection {
    pub fn parse([from, to]: [&str; 2], by_score: bool) -> Result<Self> {
        Ok(match by_score {
            true => Self::Scores(parse_bound(from, 1)?..=parse_bound(to, -1)?),
            false => Self::Ranks(parse_end(from)?, parse_end(to)?),
        })
    }

    /// `entries` are sorted.
    pub fn indexes(&self, entries: &[Entry], settings: &Settings) -> Result<Range<usize>> {
        let has_percent =
            matches!(self, Self::Ranks(End::Percent(_), _) | Self::Ranks(_, End::Percent(_)));
        require(!has_percent || settings.cap.is_none(), "a capped board has no percentiles")?;
        let len = entries.len();
        let absolute = |rank| if rank < 0 { len as i64 + 1 + rank } else { rank };
        let is_selected = |&index: &usize| match *self {
            Self::Scores(ref range) => {
                range.contains(&settings.shape.order.orient(&entries[index].score)[0])
            }
            Self::Ranks(from, to) => {
                let is_within = |end, slack| match end {
                    End::Rank(rank) => index as i64 + slack <= absolute(rank),
                    End::Percent(percent) => percentile(index + 1, len) <= percent,
                };
                !is_within(from, 2) && is_within(to, 1)
            }
        };
        let selected: Vec<_> = (0..len).filter(is_selected).collect();
        Ok(selected.first().map_or(0..0, |&first| first..first + selected.len()))
    }
}

fn parse_end(text: &str) -> Result<End> {
    let Some(percent) = text.strip_suffix('%') else {
        let rank = Args::new(&[text.into()]).integer()?;
        return require(rank != 0, "ranks start at 1").map(|()| End::Rank(rank));
    };
    let percent = numbers::parse_column(percent)?;
    require((0..=100 * ONE).contains(&percent), "not a percentage")?;
    Ok(End::Percent(percent))
}

/// An inclusive bound; `inward` is the smallest step that makes an exclusive one so.
fn parse_bound(text: &str, inward: i128) -> Result<i128> {
    let (text, step) = text.strip_prefix('(').map_or((text, 0), |rest| (rest, inward));
    match text {
        "-inf" => Ok(i128::MIN),
        "+inf" | "inf" => Ok(i128::MAX),
        _ => {
            let bound = numbers::parse_column(text);
            // A bound beyond the range of scores may be clipped or refused.
            unspecified_if(matches!(bound, Err(Invalid("out of range"))))?;
            Ok(bound? + step)
        }
    }
}
