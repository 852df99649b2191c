//! Consecutive rows around a point in the order, with the counts that give their ranks.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::rows::{Row, Rows, SharedRanks, Style};
use crate::engine::value::Entry;
use crate::error::{Error, Result};

/// The point in the order from which a slice is counted.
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
    /// Without this, the rows need not have their payloads.
    pub with_data: bool,
}

impl<'a> SliceRequest<'a> {
    pub fn new(anchor: Anchor<'a>, before: u64, after: u64, style: Style) -> Self {
        Self { anchor, before, after, shared: style.shared, with_data: style.with_data }
    }
}

/// The answer to a [`SliceRequest`]. Positions count from 0, over all the boards.
pub trait Consecutive: Rows + Sized {
    /// How many entries the boards have.
    fn total(&self) -> u64;
    /// The position of the anchor.
    fn anchor(&self) -> u64;
    /// The positions of the rows.
    fn span(&self) -> Range<u64>;
    /// If ranks are shared, how many entries have a better score than the first row.
    fn better(&self) -> Option<u64>;
    /// The key of the row at `position`, if that is within the span.
    fn entry(&self, position: u64) -> Option<Entry<'_>>;
    /// Gives `visit` the words, member and payload of each row.
    fn for_each_entry(&self, reversed: bool, visit: impl FnMut(&[u64], &[u8], &[u8]));
    /// Keeps only the rows at `span`, which lies within the present one.
    fn narrow(&mut self, span: Range<u64>);

    /// Only the rows at `span`, if it has them all.
    fn cut(mut self, span: Range<u64>) -> Option<Self> {
        let own = self.span();
        let span = if span.is_empty() { own.start..own.start } else { span };
        (own.start <= span.start && span.end <= own.end).then(|| self.narrow(span))?;
        Some(self)
    }

    /// As [`Consecutive::cut`], for rows that were requested. Only a damaged answer lacks them.
    fn require(self, span: Range<u64>) -> Result<Self> {
        self.cut(span).ok_or(Error::TryAgain("a node gave an answer that cannot be read"))
    }

    /// [`Rows::for_each`], which gives the entries their ranks.
    #[inline(always)]
    fn for_each_ranked(&self, reversed: bool, mut visit: impl FnMut(Row)) {
        let Range { start, end } = self.span();
        // A shared rank depends on the rows above it, which a reversed reply has not met yet.
        let shared = self.better().map(|better| {
            let (mut ranks, mut all) =
                (SharedRanks::new(start, better), Vec::with_capacity(self.len()));
            self.for_each_entry(false, |words, _, _| all.push(ranks.next(words)));
            all
        });
        let (mut unique, step) = if reversed { (end, -1) } else { (start + 1, 1) };
        self.for_each_entry(
            reversed,
            #[inline(always)]
            |words, member, payload| {
                let rank = shared.as_ref().map_or(unique, |all| all[(unique - 1 - start) as usize]);
                unique = unique.wrapping_add_signed(step);
                visit(Row { rank, words, member, payload, was: None, list_rank: None });
            },
        );
    }
}

/// Consecutive rows that have been merged from several boards.
#[derive(Serialize, Deserialize)]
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
    /// Joins the slices that groups of boards gave for `request`. For shared ranks, each part must
    /// reach one row further back than `request` does.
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

    /// How many entries beat `score`. The first row must be the leader, or have at least that score.
    fn better_than(&self, score: &[u64]) -> u64 {
        match self.rows.partition_point(|row| row.score() < score) {
            0 => self.better.unwrap_or(self.first),
            rows => self.first + rows as u64,
        }
    }

    pub fn at_anchor(&self) -> Option<&Entry<'a>> {
        self.rows.get((self.anchor - self.first) as usize)
    }
}

impl Consecutive for Slice<'_> {
    fn total(&self) -> u64 {
        self.total
    }

    fn anchor(&self) -> u64 {
        self.anchor
    }

    fn span(&self) -> Range<u64> {
        self.first..self.first + self.rows.len() as u64
    }

    fn better(&self) -> Option<u64> {
        self.better
    }

    fn entry(&self, position: u64) -> Option<Entry<'_>> {
        let row = self.rows.get(position.checked_sub(self.first)? as usize)?;
        Some(Entry::new(row.words.clone(), &row.member))
    }

    fn for_each_entry(&self, reversed: bool, mut visit: impl FnMut(&[u64], &[u8], &[u8])) {
        let mut rows = self.rows.iter();
        while let Some(row) = if reversed { rows.next_back() } else { rows.next() } {
            visit(&row.words, &row.member, &row.payload);
        }
    }

    fn narrow(&mut self, span: Range<u64>) {
        let skip = (span.start - self.first) as usize;
        let first = self.better.and(self.rows.get(skip));
        self.better = first.map(|first| self.better_than(first.score()));
        self.rows.truncate((span.end - self.first) as usize);
        self.rows.drain(..skip);
        self.first = span.start;
    }
}

impl Rows for Slice<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn for_each(&self, reversed: bool, visit: impl FnMut(Row)) {
        self.for_each_ranked(reversed, visit);
    }

    fn cache_key(&self) -> u64 {
        self.rows.first().map_or(0, |row| row.time().0 as u64) ^ self.first.rotate_left(32)
    }
}
