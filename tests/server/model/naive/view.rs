//! One period of one or more boards, as a single sorted list.

use std::collections::BTreeSet;
use std::ops::Range;

use super::args::{Args, Options};
use super::board::{self, Board};
use super::calendar::{Calendar, Kind, Period};
use super::entries::Entry;
use super::settings::Shape;
use super::{Bytes, Model, Result, numbers, require, unspecified_if};
use crate::support::Reply;

pub struct View<'a> {
    /// The boards that exist, each with its period. The command's own key comes first.
    parts: Vec<(&'a Board, Period)>,
    starts_with_key: bool,
    pub shape: Shape,
    pub capped: bool,
    pub entries: Vec<&'a Entry>,
    pub options: Options<'a>,
    max_rows: usize,
}

/// The options of every read, besides its `own`.
pub fn read_options<'a>(args: &mut Args<'a>, own: &str) -> Result<Options<'a>> {
    args.options(&format!("PERIOD= BUCKETS= ACROSS* {own}"))
}

/// The keys that a read covers, its own first and the others in byte order.
fn scope(key: &[u8], options: &Options) -> Result<Vec<Bytes>> {
    let mut others = options.list("ACROSS").unwrap_or_default().to_vec();
    if let Some(count) = options.get("BUCKETS", Args::count)? {
        require(!options.has("ACROSS") && count <= 1024, "a bad scope")?;
        let digits = key.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let prefix = &key[..key.len() - digits];
        others = (0..count).map(|index| [prefix, index.to_string().as_bytes()].concat()).collect();
        require(others.iter().any(|other| other == key), "the key is not one of the buckets")?;
    }
    let others = BTreeSet::from_iter(others).into_iter().filter(|other| other != key);
    Ok([key.to_vec()].into_iter().chain(others).collect())
}

/// A missing board has every period that some board could have.
pub fn check_period_form(word: &[u8]) -> Result<()> {
    if word.eq_ignore_ascii_case(b"total")
        || word.starts_with(b"season:")
        || board::relative(word)?.is_some()
    {
        return Ok(());
    }
    unspecified_if(word.ends_with(b"Z"))?;
    Calendar::default().labelled(&String::from_utf8_lossy(word)).map(drop)
}

impl Model {
    pub(super) fn read<'a>(
        &'a self,
        key: &[u8],
        args: &mut Args<'a>,
        own: &str,
    ) -> Result<View<'a>> {
        self.view(key, read_options(args, own)?, None)
    }

    /// `pinned` is a cursor's label, which overrides `PERIOD`.
    pub(super) fn view<'a>(
        &'a self,
        key: &[u8],
        options: Options<'a>,
        pinned: Option<&[u8]>,
    ) -> Result<View<'a>> {
        let mut boards: Vec<&Board> = Vec::new();
        for key in scope(key, &options)? {
            boards.extend(self.existing(&key)?.map(|board| &**board));
        }
        let shape = boards.first().map(|board| board.settings.shape.clone()).unwrap_or_default();
        let capped = boards.iter().any(|board| board.settings.cap.is_some());
        require(boards.iter().all(|board| board.settings.shape == shape), "the boards differ")?;
        require(!capped || !(options.has("BUCKETS") || options.has("ACROSS")), "a capped board")?;

        let word = pinned.or(options.get("PERIOD", Args::next)?);
        let mut parts = Vec::new();
        match boards.first().map(|first| first.resolve(word, self.now)).transpose()? {
            None => word.map_or(Ok(()), check_period_form)?,
            Some(None) => {
                // The time before the first season has no name by which boards could match it.
                let progress = |board: &Board| {
                    let started =
                        board.seasons.iter().filter(|season| season.start <= self.now).count();
                    (
                        started,
                        board.settings.keep.contains_key(&Kind::Season),
                        board.resolve(word, self.now).is_ok_and(|period| period.is_none()),
                    )
                };
                unspecified_if(boards.iter().any(|board| progress(board) != progress(boards[0])))?;
            }
            Some(Some(period)) => {
                for board in boards {
                    parts.push((board, board.resolve(Some(&period.label), self.now)?.unwrap()));
                }
            }
        }
        let mut entries: Vec<_> =
            parts.iter().flat_map(|(board, period)| board.ranked(period)).collect();
        entries.sort();
        let starts_with_key = self.boards.contains_key(key);
        Ok(View {
            parts,
            starts_with_key,
            shape,
            capped,
            entries,
            options,
            max_rows: self.max_rows,
        })
    }
}

impl<'a> View<'a> {
    pub fn label(&self) -> Bytes {
        self.parts[0].1.label.clone()
    }

    pub fn is_after_floor(&self, key: &Entry) -> bool {
        self.parts.iter().any(|(board, period)| board.is_after_floor(period, key))
    }

    /// The member's entry and whether it is hidden.
    pub fn find(&self, member: &[u8]) -> Result<Option<(&'a Entry, bool)>> {
        let on = |&(board, ref period): &(&'a Board, Period)| {
            Some((board.entry(period, member)?, board.hidden.contains(member)))
        };
        let own = self.parts.first().filter(|_| self.starts_with_key).and_then(on);
        let all: Vec<_> = self.parts.iter().filter_map(on).collect();
        // Among several other boards, or past a hidden entry, the search has no set order.
        unspecified_if(all.len() > 1 && own.is_none_or(|(_, hidden)| hidden))?;
        Ok(all.first().copied())
    }

    /// Where the member is in `entries`, if it is ranked.
    pub fn index_of(&self, member: &[u8]) -> Result<Option<usize>> {
        let Some((entry, false)) = self.find(member)? else {
            return Ok(None);
        };
        self.check_unique(entry)?;
        Ok(self.entries.iter().position(|other| *other == entry))
    }

    /// Identical entries on two boards have no order between them.
    pub fn check_unique(&self, entry: &Entry) -> Result<()> {
        unspecified_if(self.count(|other| other == entry) > 1)
    }

    pub fn count(&self, holds: impl Fn(&Entry) -> bool) -> usize {
        self.entries.iter().filter(|entry| holds(entry)).count()
    }

    pub fn rank(&self, index: usize) -> usize {
        self.rank_within(&self.entries, index)
    }

    pub fn rank_within(&self, list: &[&Entry], index: usize) -> usize {
        let first_equal =
            || list.iter().position(|other| other.score == list[index].score).unwrap();
        1 + if self.options.has("SHARED") { first_equal() } else { index }
    }

    pub fn row(&self, index: usize) -> Vec<Reply> {
        let Entry { score, time, member } = self.entries[index];
        let time = self.options.has("WITHTIME").then(|| numbers::show_time(*time));
        let row = [self.rank(index).into(), Reply::bulk(member), self.shape.order.show(score)];
        row.into_iter().chain(time).collect()
    }

    pub fn rows(&self, span: Range<usize>) -> Result {
        let mut rows: Vec<_> = span.map(|index| self.row(index)).collect();
        if self.options.has("REV") {
            rows.reverse();
        }
        self.reply(rows)
    }

    pub fn reply(&self, rows: Vec<Vec<Reply>>) -> Result {
        require(rows.len() <= self.max_rows, "too many rows")?;
        Ok(rows.into_iter().map(Reply::Array).collect())
    }
}
