//! A whole board as the changes that build it. RDB files, the AOF rewrite, `LB.EXPORT` and the
//! digest all read a board through here.

use std::borrow::Cow;
use std::iter::once;

use serde::{Deserialize, Serialize};

use super::Board;
use super::change::{self, Change};
use super::check::{Origin, parse_leaf};
use crate::engine::codec;
use crate::engine::ranking::{Builder, Ranking};
use crate::engine::schedule::{Kind, Marks, Period};
use crate::engine::value::Entry;
use crate::error::{Error, Result};

/// The version of everything that is stored or replicated.
pub const FORMAT: u8 = 1;
/// A chunk ends with the change that takes it to this size.
const CHUNK_BYTES: usize = 64 << 10;

pub(super) fn decode_chunk(chunk: &[u8]) -> Result<Vec<Change<'_>>> {
    // More than a chunk that ends with a leaf of the longest members.
    if chunk.len() > 16 * CHUNK_BYTES {
        return Err(Error::Damaged("a chunk is too large"));
    }
    change::decode(chunk).collect()
}

pub(super) fn strip_format(bytes: &[u8]) -> Result<&[u8]> {
    match bytes {
        [FORMAT, rest @ ..] => Ok(rest),
        [format, ..] => Err(Error::UnknownFormat((*format).into())),
        [] => Err(Error::Damaged("it is empty")),
    }
}

/// The parts of a snapshot, in their order. Hidden members come before any period, so that entries
/// find their side as they arrive.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
enum Section {
    #[default]
    Schedule,
    Offsets,
    Hidden,
    Ids,
    Period(Period, Part),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
enum Part {
    Ranked,
    Concealed,
    Floor,
}

/// A point in a snapshot. It counts entries and not leaves, so it holds for any copy of the board.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Place {
    section: Section,
    done: u64,
}

/// Changes, each with how much of its section is done after it.
type Steps<'a> = Box<dyn Iterator<Item = (Change<'a>, u64)> + 'a>;

fn put<'a>(period: Period, entry: Entry<'a>) -> Change<'a> {
    let Cow::Borrowed(member) = entry.member else { unreachable!("a leaf lends its members") };
    Change::put(member, period, entry.words)
}

fn entries_from(ranking: Option<&Ranking>, done: u64) -> impl Iterator<Item = Entry<'_>> {
    ranking.into_iter().flat_map(move |ranking| ranking.entries(done..u64::MAX))
}

impl Board {
    /// The changes that give an empty board this one's settings, seasons and marks.
    pub(super) fn schedule_changes(&self) -> impl Iterator<Item = Change<'_>> {
        let schedule = self.schedule();
        let settings =
            schedule.configured.then(|| Change::Configure(schedule.settings.clone().into()));
        let seasons = schedule.seasons.all().iter().zip(0..).flat_map(|(season, index)| {
            let counted = season.last_event.map(|event| Change::Counted(index, event));
            once(Change::Season(&season.name, season.start)).chain(counted)
        });
        let marks =
            Kind::ALL.into_iter().zip(schedule.marks).filter(|&(_, marks)| marks != Marks::NONE);
        settings
            .into_iter()
            .chain(seasons)
            .chain(marks.map(|(kind, marks)| Change::Mark(kind, marks)))
    }

    fn steps(&self, Place { section, done }: Place) -> Steps<'_> {
        fn counted<'a>(changes: impl Iterator<Item = Change<'a>> + 'a, done: u64) -> Steps<'a> {
            Box::new(changes.zip(done.saturating_add(1)..=u64::MAX))
        }
        let skip = done as usize;
        match section {
            Section::Schedule => counted(self.schedule_changes().skip(skip), done),
            Section::Offsets => {
                let offsets = self.offsets().skip(skip);
                counted(offsets.map(|(source, offset)| Change::Offset(source, Some(offset))), done)
            }
            Section::Hidden => {
                let hidden = self
                    .hidden()
                    .into_iter()
                    .flat_map(move |hidden| hidden.members(done..u64::MAX));
                counted(hidden.map(Change::Hide), done)
            }
            Section::Ids => {
                let ids = entries_from(self.extras.as_ref().map(|extras| &extras.ids), done);
                counted(ids.map(Change::Remember), done)
            }
            Section::Period(period, Part::Ranked) => {
                let leaves = self
                    .ranking(period)
                    .into_iter()
                    .flat_map(move |ranking| ranking.leaves(done..u64::MAX));
                Box::new(leaves.map(move |(leaf, done)| (Change::Leaf(period, leaf), done)))
            }
            Section::Period(period, Part::Concealed) => {
                let entries = entries_from(self.side(period, true), done);
                counted(entries.map(move |entry| put(period, entry)), done)
            }
            Section::Period(period, Part::Floor) => {
                let floor = self.floor(period).map(|floor| Change::Floor(period, floor.clone()));
                counted(floor.into_iter().skip(skip), done)
            }
            Section::End => {
                let importing = self.importing().map(|checksum| Change::Importing(Some(checksum)));
                counted(once(Change::Stamp(self.stamp)).chain(importing).skip(skip), done)
            }
        }
    }

    fn section_after(&self, section: Section) -> Option<Section> {
        use std::ops::Bound::{Excluded, Unbounded};
        Some(match section {
            Section::Schedule if self.extras.is_some() => Section::Offsets,
            Section::Offsets => Section::Hidden,
            Section::Hidden => Section::Ids,
            Section::Schedule | Section::Ids => Section::Period(Period::TOTAL, Part::Ranked),
            Section::Period(_, _) if self.extras.is_none() => Section::End,
            Section::Period(period, Part::Ranked) => Section::Period(period, Part::Concealed),
            Section::Period(period, Part::Concealed) => Section::Period(period, Part::Floor),
            Section::Period(period, Part::Floor) => {
                match self.stored_within((Excluded(period), Unbounded)) {
                    Some([next, _]) => Section::Period(next, Part::Ranked),
                    None => Section::End,
                }
            }
            Section::End => return None,
        })
    }

    /// The changes from `place` on, each with the place that follows it.
    fn changes(&self, place: Place) -> impl Iterator<Item = (Change<'_>, Place)> {
        let next =
            |place: &Place| Some(Place { section: self.section_after(place.section)?, done: 0 });
        std::iter::successors(Some(place), next).flat_map(|place| {
            self.steps(place).map(move |(change, done)| (change, Place { done, ..place }))
        })
    }

    /// Gives a leaf, which lies between two places, its stored form.
    fn stored<'a>(
        &self,
        change: Change<'a>,
        from: Place,
        to: Place,
        leaf: &'a mut Vec<u8>,
    ) -> Change<'a> {
        let Change::Leaf(period, _) = change else { return change };
        let position = if from.section == to.section { from.done } else { 0 };
        leaf.clear();
        self.ranking(period).expect("the leaf's ranking").save_leaf(position, leaf);
        Change::Leaf(period, leaf)
    }

    /// Appends the next chunk's worth of changes to `chunk`. Returns where to go on, if any remain.
    pub(super) fn write_chunk(&self, from: Place, chunk: &mut Vec<u8>) -> Option<Place> {
        let (mut place, mut leaf) = (from, Vec::new());
        for (change, next) in self.changes(from) {
            let before = std::mem::replace(&mut place, next);
            codec::encode(&self.stored(change, before, next, &mut leaf), chunk);
            if chunk.len() >= CHUNK_BYTES && next.section != Section::End {
                return Some(next);
            }
        }
        None
    }

    /// Gives `write` the chunks that a [`Loader`] takes, and says which is the last.
    pub fn save(&self, mut write: impl FnMut(&[u8], bool)) {
        let (mut chunk, mut next) = (Vec::new(), Some(Place::default()));
        while let Some(place) = next {
            chunk.clear();
            next = self.write_chunk(place, &mut chunk);
            write(&chunk, next.is_none());
        }
    }

    /// Gives `write` bytes that are equal for equal boards, however their leaves are cut.
    pub fn digest(&self, mut write: impl FnMut(&[u8])) {
        let mut bytes = Vec::new();
        let mut add = |change: &Change| {
            codec::encode(change, &mut bytes);
            if bytes.len() >= CHUNK_BYTES {
                write(&bytes);
                bytes.clear();
            }
        };
        let (mut place, mut leaf) = (Place::default(), Vec::new());
        for (change, next) in self.changes(place) {
            match self.stored(change, std::mem::replace(&mut place, next), next, &mut leaf) {
                Change::Leaf(period, leaf) => {
                    let leaf =
                        parse_leaf(self.settings().order, leaf).expect("the board's own leaf");
                    leaf.entries().for_each(|entry| add(&put(period, entry)));
                }
                other => add(&other),
            }
        }
        write(&bytes);
    }
}

/// Builds a board from the untrusted chunks of [`Board::save`]. Leaves are checked and kept as they
/// are, which is several times faster than putting their entries.
#[derive(Default)]
pub struct Loader {
    board: Board,
    building: Option<(Period, Builder)>,
}

impl Loader {
    pub fn read(&mut self, chunk: &[u8]) -> Result<()> {
        let is_leaf = |change: &Change| matches!(change, Change::Leaf(..));
        for run in decode_chunk(chunk)?.chunk_by(|a, b| !is_leaf(a) && !is_leaf(b)) {
            let [Change::Leaf(period, leaf)] = *run else {
                self.finish_ranking()?;
                self.board.absorb(Origin::Snapshot, run.iter().cloned().map(Ok))?;
                continue;
            };
            if self.building.as_ref().is_some_and(|&(building, _)| building != period) {
                self.finish_ranking()?;
            }
            let (_, builder) = self.building.get_or_insert_with(|| (period, Builder::default()));
            builder.push(parse_leaf(self.board.settings().order, leaf)?);
        }
        Ok(())
    }

    fn finish_ranking(&mut self) -> Result<()> {
        let Some((period, builder)) = self.building.take() else {
            return Ok(());
        };
        let ranking =
            builder.finish().ok_or(Error::Damaged("entries are repeated or out of order"))?;
        let board = &mut self.board;
        let overlap = |hidden: &Ranking| {
            let (few, many) =
                if hidden.len() < ranking.len() { (hidden, &ranking) } else { (&ranking, hidden) };
            few.members(0..u64::MAX).any(|member| many.find(member).is_some())
        };
        let fits = board.schedule().has(period)
            && board.ranking(period).is_none()
            && board.floor(period).is_none()
            && board.settings().cap.is_none_or(|cap| ranking.len() <= cap)
            && !board.hidden().is_some_and(overlap);
        if !fits {
            return Err(Error::Damaged("a ranking does not fit the board"));
        }
        board.edit(period, false, |empty| *empty = ranking);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Board> {
        self.finish_ranking()?;
        Some(self.board)
            .filter(|board| !board.is_void())
            .ok_or(Error::Damaged("the board is empty"))
    }
}
