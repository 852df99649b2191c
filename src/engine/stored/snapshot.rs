//! A whole board as the changes that build it. RDB files, the AOF rewrite, `LB.EXPORT` and the
//! digest all read a board through here.

use std::iter::once;
use std::ops::Bound::{Excluded, Unbounded};

use serde::{Deserialize, Serialize};

use super::format::CHUNK_BYTES;
use super::record;
use crate::engine::board::{Board, Change, Condition, IdHash, Side};
use crate::engine::ranking::Ranking;
use crate::engine::schedule::{Cutoffs, Kind, Period};
use crate::engine::tracking::Part;
use crate::engine::value::{Entry, Time};

/// The parts of a snapshot, in their order. Hidden members come before any period, so that entries
/// go to the right side as they arrive.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Section {
    #[default]
    Schedule,
    Offsets,
    HiddenMembers,
    Ids,
    Ranked(Period),
    HiddenEntries(Period),
    Floor(Period),
    /// It follows the entries, so that their arrival is not taken for movement.
    MovementStart,
    Moved(Part, Period),
    End,
}

/// How far a snapshot has got. It counts entries and not leaves, so it holds for any copy of the board.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Progress {
    section: Section,
    done: u64,
}

/// The changes that give an empty board this one's settings, seasons and cutoffs.
pub fn schedule_changes(board: &Board) -> impl Iterator<Item = Change<'_>> {
    let schedule = board.schedule();
    let settings = schedule.configured.then(|| Change::Configure(schedule.settings.clone().into()));
    let seasons = schedule.seasons().all().iter().zip(0..).flat_map(|(season, index)| {
        let event = season.last_event.map(|event| Change::SeasonEvent(index, event));
        let end = season.end.map(|end| Change::SeasonEnd(index, end));
        once(Change::Season(&season.name, season.start)).chain(end).chain(event)
    });
    let cutoffs = Kind::ALL.into_iter().map(|kind| (kind, schedule.cutoffs(kind)));
    let cutoffs = cutoffs.filter(|&(_, cutoffs)| cutoffs != Cutoffs::NONE);
    settings.into_iter().chain(seasons).chain(cutoffs.map(|(kind, at)| Change::Cutoffs(kind, at)))
}

/// Fills one chunk.
pub struct ChunkWriter<'a> {
    pub board: &'a Board,
    pub chunk: &'a mut Vec<u8>,
    /// Whole leaves are quick to save and load, but equal boards may cut theirs differently.
    pub as_leaves: bool,
}

impl ChunkWriter<'_> {
    /// Returns where the next chunk starts, unless this is the last.
    pub fn fill(mut self, mut progress: Progress) -> Option<Progress> {
        loop {
            if let Some(done) = self.write_section(progress) {
                return Some(Progress { done, ..progress });
            }
            progress = Progress { section: self.section_after(progress.section)?, done: 0 };
        }
    }

    /// Returns how much of the section is done, if the chunk fills up before its end.
    fn write_section(&mut self, Progress { section, done }: Progress) -> Option<u64> {
        let (board, skip) = (self.board, done as usize);
        match section {
            Section::Schedule => self.write_all(done, schedule_changes(board).skip(skip)),
            Section::Offsets => {
                let offsets = board.offsets().skip(skip);
                self.write_all(
                    done,
                    offsets.map(|(source, offset)| Change::Offset(source, Some(offset))),
                )
            }
            Section::HiddenMembers => {
                self.write_all(done, board.hidden()?.members(done..u64::MAX).map(Change::Hide))
            }
            Section::Ids => {
                let remember = |id: Entry| {
                    Change::RememberId(IdHash((*id.member).try_into().expect("a hash")), id.time())
                };
                self.write_all(done, board.ids()?.entries(done..u64::MAX).map(remember))
            }
            Section::Ranked(period) if self.as_leaves => {
                self.write_leaves(done, period, board.ranking(period)?)
            }
            Section::Ranked(period) => self.write_entries(done, period, Side::Ranked),
            Section::HiddenEntries(period) => self.write_entries(done, period, Side::Hidden),
            Section::Floor(period) => {
                self.write_all(0, once(Change::Floor(period, board.floor(period)?.clone())))
            }
            Section::MovementStart => {
                self.write_all(0, once(Change::MovementSince(board.movement()?.since)))
            }
            Section::Moved(part, period) => self.write_moved(done, part, period),
            Section::End => {
                let expiry = Some(board.ids_expired_through()).filter(|&time| time != Time(0));
                let condition = Some(board.condition()).filter(|&state| state != Condition::Whole);
                let stamp = Some(Change::Stamp(board.stamp()));
                let changes = [
                    expiry.map(Change::ExpireIds),
                    board.announced_through().map(Change::Announced),
                    stamp,
                    condition.map(Change::Condition),
                ];
                changes.iter().flatten().for_each(|change| record::write(self.chunk, change));
                None
            }
        }
    }

    fn is_full(&self) -> bool {
        self.chunk.len() >= CHUNK_BYTES
    }

    fn write_all<'c>(
        &mut self,
        mut done: u64,
        changes: impl Iterator<Item = Change<'c>>,
    ) -> Option<u64> {
        for change in changes {
            if self.is_full() {
                return Some(done);
            }
            record::write(self.chunk, &change);
            done += 1;
        }
        None
    }

    fn write_entries(&mut self, done: u64, period: Period, side: Side) -> Option<u64> {
        let entries = self.board.entries_in(period, side)?.entries(done..u64::MAX);
        self.write_all(done, entries.map(|entry| Change::Put(period, entry)))
    }

    fn write_leaves(&mut self, mut done: u64, period: Period, ranking: &Ranking) -> Option<u64> {
        while done < ranking.len() {
            if self.is_full() {
                return Some(done);
            }
            done = record::write_leaf(self.chunk, period, ranking, done);
        }
        None
    }

    /// A member's present entry follows from the board, so it is written only if there is no old one.
    fn write_moved(&mut self, mut done: u64, part: Part, period: Period) -> Option<u64> {
        let movement = self.board.movement()?;
        for Entry { words, member, .. } in movement.part(part).get(period)?.entries(done..u64::MAX)
        {
            if self.is_full() {
                return Some(done);
            } else if part != Part::Present {
                record::write(self.chunk, &Change::Moved(period, &member, Some(words)));
            } else if !movement.has(Part::Old, period, &member) {
                record::write(self.chunk, &Change::Moved(period, &member, None));
            }
            done += 1;
        }
        None
    }

    /// The first section of movement from `part` on, and within that part from `period` on.
    fn moved_from(&self, part: Part, period: Period) -> Section {
        let rankings = self.board.movement().map(|movement| movement.part(part).range(period..));
        match (rankings.unwrap_or_default().first(), part) {
            (Some(&(period, _)), _) => Section::Moved(part, period),
            (None, Part::Old) => self.moved_from(Part::Present, Period::TOTAL),
            (None, Part::Present) => self.moved_from(Part::Hidden, Period::TOTAL),
            (None, Part::Hidden) => Section::End,
        }
    }

    fn section_after(&self, section: Section) -> Option<Section> {
        Some(match section {
            Section::Schedule => Section::Offsets,
            Section::Offsets => Section::HiddenMembers,
            Section::HiddenMembers => Section::Ids,
            Section::Ids => Section::Ranked(Period::TOTAL),
            Section::Ranked(period) => Section::HiddenEntries(period),
            Section::HiddenEntries(period) => Section::Floor(period),
            Section::Floor(period) => {
                let later = self.board.stored_within((Excluded(period), Unbounded));
                later.map_or(Section::MovementStart, |[next, _]| Section::Ranked(next))
            }
            Section::MovementStart => self.moved_from(Part::Old, Period::TOTAL),
            Section::Moved(part, period) => {
                self.moved_from(part, Period { index: period.index.saturating_add(1), ..period })
            }
            Section::End => return None,
        })
    }
}

fn write_chunks(board: &Board, as_leaves: bool, mut write: impl FnMut(&[u8], bool)) {
    let (mut chunk, mut next) = (Vec::new(), Some(Progress::default()));
    while let Some(progress) = next {
        chunk.clear();
        next = ChunkWriter { board, chunk: &mut chunk, as_leaves }.fill(progress);
        write(&chunk, next.is_none());
    }
}

/// Gives `write` the chunks that a [`Loader`](super::Loader) takes, and says which is the last.
pub fn save(board: &Board, write: impl FnMut(&[u8], bool)) {
    write_chunks(board, true, write);
}

/// Gives `write` bytes that are equal for equal boards.
pub fn digest(board: &Board, mut write: impl FnMut(&[u8])) {
    write_chunks(board, false, |chunk, _| write(chunk));
}
