//! Making a board from periods of others, for `LB.STORE`.

use std::collections::hash_map::Entry as Slot;

use foldhash::HashMap;

use super::writer::Writer;
use crate::engine::Trash;
use crate::engine::board::Change;
use crate::engine::ranking::Ranking;
use crate::engine::schedule::{Period, Settings};
use crate::engine::tracking::window_entry;
use crate::engine::value::{Entry, Order};
use crate::error::{Error, Result};
use crate::limits;

/// The entries that a new board is to have. It holds no reference to the boards that they came from.
pub struct Combined {
    order: Order,
    ranking: Ranking,
}

impl Combined {
    /// Gives each member the sum of its entries in `rankings` or the best of them. A sum has the latest
    /// time, and the data of its last term.
    pub fn of(order: Order, rankings: &[&Ranking], best: bool) -> Result<Self> {
        if rankings.iter().map(|ranking| ranking.len()).sum::<u64>() > limits::STORE_ENTRIES {
            return Err(Error::TooMany(
                "entries for LB.STORE to read",
                limits::STORE_ENTRIES as usize,
            ));
        }
        let longest = rankings.iter().map(|ranking| ranking.len()).max().unwrap_or(0) as usize;
        let mut entries: Vec<Entry> = Vec::with_capacity(longest);
        let (mut indexes, mut bytes) = (HashMap::default(), 0);
        indexes.reserve(longest);
        for ranking in rankings {
            for (member, entry) in ranking.members(0..u64::MAX).zip(ranking.entries(0..u64::MAX)) {
                bytes += member.len() + entry.payload.len();
                if bytes > limits::STORE_BYTES {
                    return Err(Error::TooMany(
                        "bytes of members and data for LB.STORE to read",
                        limits::STORE_BYTES,
                    ));
                }
                let held: &mut Entry = match indexes.entry(member) {
                    Slot::Occupied(slot) => &mut entries[*slot.get()],
                    Slot::Vacant(slot) => {
                        slot.insert(entries.len());
                        entries.push(entry);
                        continue;
                    }
                };
                if !best {
                    let time = held.time().max(entry.time());
                    *held = Entry {
                        words: order.checked_sum(&held.words, &entry.words, time)?,
                        ..entry
                    };
                } else if entry <= *held {
                    *held = entry;
                }
            }
        }
        entries.sort_unstable();
        let (mut ranking, trash) = (Ranking::default(), &mut Trash::new());
        for Entry { words, member, payload } in entries {
            ranking.put(None, &window_entry(words, &member, &payload), trash);
        }
        Ok(Self { order, ranking })
    }
}

impl Writer<'_> {
    /// Makes the board hold `combined` and nothing else. Returns how many members that is.
    pub fn store(&mut self, Combined { order, ranking }: Combined, replace: bool) -> Result<u64> {
        if self.board.settings().bucket.is_some() {
            return Err(Error::StoreInBucket);
        } else if !self.board.is_void() {
            replace.ok_or(Error::StoreNeedsReplace)?;
            self.change(Change::Reset);
        }
        self.change(Change::Configure(Settings { order, ..Settings::PLAIN }.into()));
        let members = ranking.len();
        self.effects.record_ranking(Period::TOTAL, &ranking);
        self.board.adopt(Period::TOTAL, ranking);
        Ok(members)
    }
}
