//! Consecutive rows around a point in the order, with the counts that give their ranks.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::engine::ranking::Ranking;
use crate::engine::value::Entry;

#[derive(Clone, Serialize, Deserialize)]
pub enum Anchor<'a> {
    Start,
    End,
    /// Before the first entry that is not less than this key.
    Key(#[serde(borrow)] Entry<'a>),
    /// Before this member's entry.
    Member(#[serde(borrow, with = "serde_bytes")] Cow<'a, [u8]>),
}

/// Asks for up to `before` rows before the anchor, and up to `after` rows from it on.
#[derive(Clone, Serialize, Deserialize)]
pub struct SliceRequest<'a> {
    #[serde(borrow)]
    pub anchor: Anchor<'a>,
    pub before: u64,
    pub after: u64,
    pub shared: bool,
}

/// Positions count from 0.
#[derive(Default, Serialize, Deserialize)]
pub struct Slice<'a> {
    pub total: u64,
    /// The position of the anchor.
    pub anchor: u64,
    /// The position of the first row.
    pub first: u64,
    /// For shared ranks: how many entries have a better score than the first row.
    pub better: Option<u64>,
    #[serde(borrow)]
    pub rows: Vec<Entry<'a>>,
}

impl<'a> Slice<'a> {
    pub fn of(ranking: &'a Ranking, anchor: u64, before: u64, after: u64, shared: bool) -> Self {
        let total = ranking.len();
        let span = anchor.saturating_sub(before)..total.min(anchor + after);
        let mut rows = Vec::with_capacity(span.end.saturating_sub(span.start) as usize);
        ranking.entries(span.clone()).for_each(|entry| rows.push(entry));
        let better =
            rows.first().filter(|_| shared).map(|first| ranking.count_before(&first.tie_start()));
        Self { total, anchor, first: span.start, better, rows }
    }

    /// The slice of `request` over all the boards, from that of each part of them. For shared ranks,
    /// the parts must reach one row further back than the request.
    pub fn merge(parts: Vec<Self>, request: &SliceRequest) -> Self {
        let (mut ahead, mut behind) = (Vec::new(), Vec::new());
        for part in &parts {
            let (before, after) = part.rows.split_at((part.anchor - part.first) as usize);
            ahead.extend(before);
            behind.extend(after);
        }
        ahead.sort();
        behind.sort();
        let ahead = &ahead[ahead.len().saturating_sub(request.before as usize)..];
        let rows: Vec<Entry> = ahead
            .iter()
            .chain(behind.iter().take(request.after as usize))
            .map(|&row| row.clone())
            .collect();
        let anchor: u64 = parts.iter().map(|part| part.anchor).sum();
        let better = |first: &Entry| parts.iter().map(|part| part.better_than(first.score())).sum();
        Self {
            total: parts.iter().map(|part| part.total).sum(),
            anchor,
            first: anchor - ahead.len() as u64,
            better: rows.first().filter(|_| request.shared).map(better),
            rows,
        }
    }

    /// How many entries beat `score`. The rows start at the top, or with a score at least as good.
    fn better_than(&self, score: &[u64]) -> u64 {
        match self.rows.partition_point(|row| row.score() < score) {
            0 => self.better.unwrap_or(self.first),
            rows => self.first + rows as u64,
        }
    }

    pub fn at_anchor(&self) -> Option<&Entry<'a>> {
        self.rows.get((self.anchor - self.first) as usize)
    }

    fn span(&self) -> Range<u64> {
        self.first..self.first + self.rows.len() as u64
    }

    /// Keeps only the rows at `span`, if it has them all.
    pub fn cut(mut self, span: Range<u64>) -> Option<Self> {
        if span.is_empty() {
            return Some(Self { rows: Vec::new(), ..self });
        }
        (self.first <= span.start && span.end <= self.span().end).then_some(())?;
        let skip = (span.start - self.first) as usize;
        self.better = self.better.map(|_| self.better_than(self.rows[skip].score()));
        self.rows.truncate((span.end - self.first) as usize);
        self.rows.drain(..skip);
        self.first = span.start;
        Some(self)
    }

    pub fn ranks(&self) -> Vec<u64> {
        ranks(&self.rows, self.first, self.better)
    }
}

/// The ranks of consecutive `rows`, the first of which is at position `first`. They are shared if
/// `better` says how many entries beat that row.
pub fn ranks(rows: &[Entry], first: u64, better: Option<u64>) -> Vec<u64> {
    let mut ranks: Vec<u64> = (first + 1..first + 1 + rows.len() as u64).collect();
    if let Some(better) = better {
        for index in 0..rows.len() {
            match index.checked_sub(1) {
                None => ranks[0] = better + 1,
                Some(previous) if rows[previous].score() == rows[index].score() => {
                    ranks[index] = ranks[previous]
                }
                Some(_) => {}
            }
        }
    }
    ranks
}
