//! Earlier ranks over several boards, in two steps: find the entry that each member had, and add up
//! how many entries preceded it on each board.
//!
//! The past does not change with later writes, so the steps need not see the same instant as the rows.

use serde::{Deserialize, Serialize};

use super::boards::RankMode;
use super::single::Single;
use crate::engine::schedule::Kind;
use crate::engine::tracking::Past;
use crate::engine::value::{Entry, Time, Words};
use crate::error::{Error, Result};
use crate::limits;

/// What one board that has the member of a row knows of its past. Boards that are in no set may
/// have the same member, and then the least of these counts.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Former {
    /// Whether the board's entry is not that of the row.
    is_other: bool,
    is_newcomer: bool,
    /// The words that the member had. A newcomer has none.
    words: Words,
}

/// The answer of the first step.
#[derive(Serialize, Deserialize)]
pub struct Formers {
    /// The `MOVEMENT` of the boards, if any exists.
    pub kind: Option<Kind>,
    /// One for each row.
    pub each: Vec<Option<Former>>,
}

impl Formers {
    pub fn none(rows: usize) -> Self {
        Self { kind: None, each: (0..rows).map(|_| None).collect() }
    }

    /// Takes in what other boards know of the same rows.
    pub fn add(
        &mut self,
        kind: Option<Kind>,
        each: impl Iterator<Item = Option<Former>>,
    ) -> Result<()> {
        if kind.is_some_and(|kind| *self.kind.get_or_insert(kind) != kind) {
            return Err(Error::BoardsDiffer("MOVEMENT"));
        }
        for (held, other) in self.each.iter_mut().zip(each) {
            *held = held.take().into_iter().chain(other).min();
        }
        Ok(())
    }

    fn words(&self) -> impl Iterator<Item = Option<&Words>> {
        let words = |former| Option::as_ref(former).filter(|former: &&Former| !former.is_newcomer);
        self.each.iter().map(words).map(|former| Some(&former?.words))
    }

    pub fn are_all(&self, is_sound: impl Fn(&[u64]) -> bool) -> bool {
        self.words().flatten().all(|words| is_sound(words))
    }

    /// The keys to count up to, for those of `rows` that had a rank.
    pub fn keys(&self, rows: &[Entry], ranks: RankMode) -> Vec<Entry<'static>> {
        let entries = self.words().zip(rows);
        let entries =
            entries.filter_map(|(words, row)| Some(Entry::new(words?.clone(), &row.member)));
        entries.map(|entry| ranks.key(&entry).into_owned()).collect()
    }

    /// The earlier rank of each row or 0, given how many entries preceded each of [`Formers::keys`].
    pub fn ranks(&self, ahead: &[u64]) -> Vec<u64> {
        let mut ahead = ahead.iter();
        self.words().map(|words| words.and_then(|_| ahead.next()).map_or(0, |n| n + 1)).collect()
    }
}

/// The boards of one node as they were.
pub struct Pasts<'s, 'a>(Vec<(&'s Single<'a>, Past<'a>)>);

impl<'s, 'a> Pasts<'s, 'a> {
    pub fn new(boards: &'s [Single<'a>], now: Time, rows: usize) -> Result<Self> {
        // A row takes up to three searches on each board.
        let most = limits::LOOKUPS / (3 * boards.len().max(1));
        if rows > most {
            return Err(Error::TooMany("rows with WITHMOVE for so many boards", most));
        }
        boards.iter().map(|board| Ok((board, board.past(now)?))).collect::<Result<_>>().map(Self)
    }

    pub fn formers(&self, rows: &[Entry]) -> Result<Formers> {
        let mut formers = Formers::none(rows.len());
        for (board, past) in &self.0 {
            let former = |row: &Entry| {
                let live = board.ranking?.words(board.ranking?.find(&row.member)?);
                let words = past.words_of(&live, &row.member);
                let (is_other, is_newcomer) = (live != row.words, words.is_none());
                Some(Former { is_other, is_newcomer, words: words.unwrap_or_default() })
            };
            formers.add(board.board.settings().movement, rows.iter().map(former))?;
        }
        Ok(formers)
    }

    pub fn count_before(&self, key: &Entry) -> u64 {
        self.0.iter().map(|(_, past)| past.count_before(key)).sum()
    }
}
