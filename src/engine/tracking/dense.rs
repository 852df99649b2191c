//! The distinct scores of a ranking, among which a score's position is its dense rank.

use smallvec::SmallVec;

use crate::engine::Trash;
use crate::engine::by_period::{ByPeriod, Rankings};
use crate::engine::ranking::Ranking;
use crate::engine::schedule::Period;
use crate::engine::value::{Entry, Words, repeated_words, score_of};

/// Gives ranks such as 1, 2, 2, 3.
#[derive(Clone, Copy)]
pub struct DenseRanks<'a>(pub Option<&'a Ranking>);

impl DenseRanks<'_> {
    /// The dense rank that the score in `words` has or would take.
    pub fn rank(self, words: &[u64]) -> u64 {
        let key = Entry::new(Words::from(score_of(words)), &[]);
        1 + self.0.map_or(0, |scores| scores.count_before(&key))
    }
}

/// A ranking finds its entries by member, so a score serves as its own member.
fn name_of(score: &[u64]) -> SmallVec<u8, 16> {
    // The second word of a column is its fraction, which fits in four bytes.
    let column = |&[whole, nanos]: &[u64; 2]| {
        whole.to_le_bytes().into_iter().chain((nanos as u32).to_le_bytes())
    };
    score.as_chunks().0.iter().flat_map(column).collect()
}

fn add(scores: &mut Ranking, score: &[u64], trash: &mut Trash) {
    let name = name_of(score);
    if scores.find(&name).is_none() {
        scores.put(None, &Entry::new(Words::from(score), &name), trash);
    }
}

/// Follows a change of one entry's words, which `ranking` has undergone.
fn follow(
    scores: &mut Ranking,
    ranking: Option<&Ranking>,
    [old, new]: [Option<&Entry>; 2],
    trash: &mut Trash,
) {
    if old.map(Entry::score) == new.map(Entry::score) {
        return;
    }
    if let Some(old) = old {
        let next = ranking.and_then(|ranking| ranking.at(ranking.count_before(&old.tie_start())));
        if next.is_none_or(|next| next.score() != old.score()) {
            scores.take(&name_of(old.score()), trash);
        }
    }
    if let Some(new) = new {
        add(scores, new.score(), trash);
    }
}

/// The distinct scores of each period.
#[derive(Clone, Default)]
pub struct DistinctScores {
    scores: Rankings,
    /// For periods that had entries before they were followed: where the reading of those goes on.
    unread: ByPeriod<Entry<'static>>,
}

impl DistinctScores {
    pub fn bytes(&self) -> usize {
        self.scores.bytes() + self.unread.bytes()
    }

    /// `None` until all the entries of the period have been read.
    pub fn ranks(&self, period: Period) -> Option<DenseRanks<'_>> {
        self.unread.get(period).is_none().then(|| DenseRanks(self.scores.get(period)))
    }

    pub fn is_complete(&self) -> bool {
        self.unread.len() == 0
    }

    /// Notes a period whose entries are still to be read.
    pub fn adopt(&mut self, period: Period, words: usize) {
        self.unread.insert(period, Entry::new(repeated_words(0, words), &[]));
    }

    pub fn follow(
        &mut self,
        period: Period,
        ranking: Option<&Ranking>,
        change: [Option<&Entry>; 2],
        trash: &mut Trash,
    ) {
        self.scores.edit(period, |scores| follow(scores, ranking, change, trash));
    }

    pub fn drop_periods(&mut self, first: Period, last: Period, trash: &mut Trash) {
        trash.push(Box::new(self.scores.remove_range(first..=last)));
        self.unread.remove_range(first..=last);
    }

    /// Reads entries, and takes their number from `budget`.
    pub fn catch_up<'a>(
        &mut self,
        ranking_of: impl Fn(Period) -> Option<&'a Ranking>,
        budget: &mut usize,
        trash: &mut Trash,
    ) {
        while *budget > 0
            && let Some((period, from)) = self.unread.range(..).last().cloned()
        {
            *budget -= 1;
            let next =
                ranking_of(period).and_then(|ranking| ranking.at(ranking.count_before(&from)));
            match next {
                Some(next) => {
                    self.scores.edit(period, |scores| add(scores, next.score(), trash));
                    self.unread.insert(period, next.tie_end());
                }
                None => _ = self.unread.remove_range(period..=period),
            }
        }
    }
}
