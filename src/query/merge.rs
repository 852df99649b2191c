//! Reading several rankings as one.
//!
//! The next entries of the rankings play a tournament, so each row costs one comparison for each
//! round. A heap would make twice as many, and would move the entries about.

use std::cmp::Ordering;

use crate::engine::ranking::Ranking;
use crate::engine::value::Entry;

/// The entries that follow some point in the order, or that precede it. The nearest comes first.
pub struct Merge<'a> {
    backward: bool,
    heads: Vec<Head<'a>>,
    /// Node `n` has the winner of nodes `2n` and `2n + 1`. The second half are the heads themselves.
    winners: Vec<Player>,
}

/// The next entry of a ranking.
struct Head<'a> {
    ranking: &'a Ranking,
    position: u64,
    entry: Option<Entry<'a>>,
}

#[derive(Clone, Copy, Default)]
struct Player {
    /// The entry's first word, which decides most matches. It is inverted when going backward.
    word: u64,
    head: usize,
}

impl<'a> Merge<'a> {
    /// `positions` says for each ranking how many of its entries precede the point.
    pub fn new(rankings: &[&'a Ranking], positions: &[u64], backward: bool) -> Self {
        let heads = rankings.iter().zip(positions).map(|(&ranking, position)| {
            let position = position.wrapping_sub(backward.into());
            Head { ranking, position, entry: ranking.at(position) }
        });
        let len = rankings.len();
        let mut merge =
            Self { backward, heads: heads.collect(), winners: vec![Player::default(); 2 * len] };
        (0..len).for_each(|head| merge.enter(head));
        (1..len).rev().for_each(|node| merge.play(node));
        merge
    }

    /// Puts the entry of `head` into the first round.
    fn enter(&mut self, head: usize) {
        let word = match &self.heads[head].entry {
            Some(entry) if self.backward => !entry.words[0],
            Some(entry) => entry.words[0],
            None => u64::MAX,
        };
        self.winners[self.heads.len() + head] = Player { word, head };
    }

    #[inline(always)]
    fn play(&mut self, node: usize) {
        let [left, right] = [self.winners[2 * node], self.winners[2 * node + 1]];
        let left_wins = match left.word.cmp(&right.word) {
            Ordering::Equal => self.is_nearer(left.head, right.head),
            order => order.is_lt(),
        };
        self.winners[node] = if left_wins { left } else { right };
    }

    #[inline(never)]
    fn is_nearer(&self, left: usize, right: usize) -> bool {
        match (&self.heads[left].entry, &self.heads[right].entry) {
            (Some(left), Some(right)) => (left <= right) != self.backward,
            (left, _) => left.is_some(),
        }
    }
}

impl<'a> Iterator for Merge<'a> {
    type Item = Entry<'a>;

    fn next(&mut self) -> Option<Entry<'a>> {
        let winner = self.winners.get(1)?.head;
        let head = &mut self.heads[winner];
        let entry = head.entry.take()?;
        head.position = head.position.wrapping_add_signed(if self.backward { -1 } else { 1 });
        head.entry = head.ranking.at(head.position);
        self.enter(winner);
        let mut node = self.heads.len() + winner;
        while node > 1 {
            node /= 2;
            self.play(node);
        }
        Some(entry)
    }
}
