//! Scores as billionths, times as microseconds, and spans of ranks.

use std::ops::Range;

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};

use super::Refusal::Invalid;
use super::{Result, require};
use crate::support::{Reply, millis};

pub const ONE: i128 = 1_000_000_000;
const LOWEST: i128 = i64::MIN as i128 * ONE;
const HIGHEST: i128 = i64::MAX as i128 * ONE;

/// The number in units of its last place, rounded half to even.
fn parse_decimal(text: &str, places: i64) -> Result<i128> {
    require(text.chars().all(|c| "0123456789+-.eE".contains(c)), "not a number")?;
    let number: BigDecimal = text.parse().or(Err(Invalid("not a number")))?;
    let (units, _) =
        number.with_scale_round(places, RoundingMode::HalfEven).into_bigint_and_scale();
    units.to_i128().ok_or(Invalid("out of range"))
}

fn in_range(column: i128) -> Result<i128> {
    require((LOWEST..=HIGHEST).contains(&column), "out of range")?;
    Ok(column)
}

pub fn parse_column(text: &str) -> Result<i128> {
    in_range(parse_decimal(text, 9)?)
}

pub fn show_decimal(billionths: i128) -> String {
    let sign = if billionths < 0 { "-" } else { "" };
    let text = format!("{sign}{}.{:09}", billionths.abs() / ONE, billionths.abs() % ONE);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

pub fn parse_time(text: &str) -> Result<i64> {
    let micros = i64::try_from(parse_decimal(text, 3)?).or(Err(Invalid("out of range")))?;
    require(micros >= 100_000_000_000_000, "looks like seconds")?;
    Ok(micros)
}

pub fn show_time(micros: i64) -> Reply {
    Reply::bulk(millis(micros))
}

/// The indexes of the ranks `from..=to` among `len`, where -1 is the last.
pub fn span(from: i64, to: i64, len: usize) -> Result<Range<usize>> {
    require(from != 0 && to != 0, "ranks start at 1")?;
    let len = len as i64;
    let absolute = |rank| if rank < 0 { len + 1 + rank } else { rank };
    let (from, to) = (absolute(from).max(1), absolute(to).min(len));
    Ok(if from > to { 0..0 } else { from as usize - 1..to as usize })
}

/// Columns with the descending ones negated, so that a smaller score is a better one.
pub type Score = Vec<i128>;

/// For each column, -1 if it descends and 1 if it ascends.
#[derive(Clone, PartialEq)]
pub struct Order(pub Vec<i128>);

impl Default for Order {
    fn default() -> Self {
        Self(vec![-1])
    }
}

impl Order {
    pub fn parse(text: &str) -> Result<Self> {
        let sign = |word| match word {
            "desc" => Ok(-1),
            "asc" => Ok(1),
            _ => Err(Invalid("not a direction")),
        };
        let signs: Vec<_> = text.to_lowercase().split('#').map(sign).collect::<Result<_>>()?;
        require(signs.len() <= 8, "too many columns")?;
        Ok(Self(signs))
    }

    pub fn name(&self) -> String {
        let words: Vec<_> =
            self.0.iter().map(|&sign| if sign < 0 { "desc" } else { "asc" }).collect();
        words.join("#")
    }

    /// Turns plain columns into a [`Score`], and back.
    pub fn orient(&self, columns: &[i128]) -> Vec<i128> {
        columns.iter().zip(&self.0).map(|(column, sign)| column * sign).collect()
    }

    pub fn parse_score(&self, text: &str) -> Result<Score> {
        let columns: Vec<_> = text.split('#').map(parse_column).collect::<Result<_>>()?;
        require(columns.len() == self.0.len(), "wrong number of columns")?;
        Ok(self.orient(&columns))
    }

    pub fn add(&self, score: &Score, delta: &Score) -> Result<Score> {
        let sum: Score = score.iter().zip(delta).map(|(a, b)| a + b).collect();
        for column in self.orient(&sum) {
            in_range(column)?;
        }
        Ok(sum)
    }

    /// A column that is out of range stops at the end of the range.
    pub fn clipped_sum<'a>(&self, scores: impl Iterator<Item = &'a Score> + Clone) -> Score {
        let column = |(index, sign): (usize, &i128)| {
            let sum: i128 = scores.clone().map(|score| score[index] * sign).sum();
            sum.clamp(LOWEST, HIGHEST) * sign
        };
        self.0.iter().enumerate().map(column).collect()
    }

    pub fn show(&self, score: &Score) -> Reply {
        let columns: Vec<_> = self.orient(score).into_iter().map(show_decimal).collect();
        Reply::bulk(columns.join("#"))
    }
}
