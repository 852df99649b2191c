//! The reader of format 1, in which version 0.1.0 wrote its changes.
//!
//! That format is postcard's encoding of the types below, so the order of their variants and fields
//! must stay as it is.

use serde::Deserialize;
use smallvec::SmallVec;

use crate::engine::board::{self, Change, Condition, IdHash, is_valid_entry};
use crate::engine::ranking::CheckedLeaf;
use crate::engine::schedule::{self, Calendar, Cutoffs, Kind, Retention, Zone};
use crate::engine::value::{self, Entry, Offset, Order, Time};

#[derive(Deserialize)]
enum Record<'a> {
    Put(&'a [u8], SmallVec<(Period, Words), 1>),
    Leaf(Period, &'a [u8]),
    Take(Period, &'a [u8]),
    Remove(&'a [u8]),
    Hide(&'a [u8]),
    Unhide(&'a [u8]),
    Floor(Period, Words, &'a [u8]),
    Drop(Period),
    Configure(Settings<'a>),
    Season(&'a [u8], i64),
    Counted(i32, i64),
    Mark {
        kind: u8,
        kept_from: i32,
        open_from: i32,
    },
    /// The bytes are the id's length as a `u16`, the id, and the member.
    Remember(Words, &'a [u8]),
    Forget(u32),
    Offset(&'a [u8], Option<(u64, Option<u64>)>),
    Stamp(i64),
    Importing(Option<u32>),
}

const KINDS: [Kind; 7] =
    [Kind::Total, Kind::Season, Kind::Year, Kind::Month, Kind::Week, Kind::Day, Kind::Hour];

#[derive(Deserialize)]
struct Period {
    kind: u8,
    index: i32,
}

/// Each word is rotated left by one bit.
#[derive(Deserialize)]
struct Words(SmallVec<i64, 3>);

#[derive(Deserialize)]
struct Settings<'a> {
    columns: u8,
    ascending: u8,
    zone: &'a [u8],
    day_start_minutes: u16,
    week_start_day: u8,
    keep: [u32; 7],
    grace_ms: Option<u64>,
    cap: Option<u64>,
    id_window_ms: u64,
}

fn kind(number: u8) -> Option<Kind> {
    KINDS.get(usize::from(number)).copied()
}

impl Period {
    fn upgrade(self) -> Option<schedule::Period> {
        Some(schedule::Period { kind: kind(self.kind)?, index: self.index })
    }
}

impl Words {
    fn upgrade(self) -> value::Words {
        self.0.into_iter().map(|word| (word as u64).rotate_right(1)).collect()
    }
}

impl Settings<'_> {
    fn upgrade(self) -> Option<schedule::Settings> {
        let Self { columns, ascending, day_start_minutes, week_start_day, .. } = self;
        let zone = Zone::parse(self.zone).ok()?;
        let mut keep = Retention::NONE;
        KINDS.into_iter().zip(self.keep).for_each(|(kind, count)| keep.set(kind, count));
        let mut settings = schedule::Settings::PLAIN;
        settings.order = Order { columns, ascending };
        settings.calendar = Calendar { zone, day_start_minutes, week_start_day };
        (settings.keep, settings.grace_ms) = (keep, self.grace_ms);
        (settings.cap, settings.id_window_ms) = (self.cap, self.id_window_ms);
        Some(settings)
    }
}

/// Takes the first record off `bytes`, and gives the changes that it stands for.
pub fn read<'a>(bytes: &mut &'a [u8]) -> Option<Vec<Change<'a>>> {
    // A full leaf of the longest members fits. The bound keeps a damaged count from taking memory.
    const LONGEST: usize = 300 << 10;
    let head = &bytes[..bytes.len().min(LONGEST)];
    let (record, rest) = postcard::take_from_bytes(head).ok()?;
    *bytes = &bytes[head.len() - rest.len()..];
    let change = match record {
        Record::Put(member, placings) => {
            let put = |(period, words): (Period, Words)| {
                Some(Change::Put(period.upgrade()?, Entry::new(words.upgrade(), member)))
            };
            (placings.len() <= KINDS.len()).then_some(())?;
            return placings.into_iter().map(put).collect();
        }
        Record::Leaf(period, leaf) => {
            Change::Leaf(period.upgrade()?, CheckedLeaf::parse(leaf, is_valid_entry)?)
        }
        Record::Take(period, member) => Change::RemoveFrom(period.upgrade()?, member),
        Record::Remove(member) => Change::Remove(member),
        Record::Hide(member) => Change::Hide(member),
        Record::Unhide(member) => Change::Unhide(member),
        Record::Floor(period, words, member) => {
            let floor = board::Floor { words: words.upgrade(), member: Some(member.into()) };
            Change::Floor(period.upgrade()?, floor)
        }
        Record::Drop(period) => period.upgrade().map(|period| Change::Drop(period, period))?,
        Record::Configure(settings) => Change::Configure(settings.upgrade()?.into()),
        Record::Season(name, start) => Change::Season(name, Time(start)),
        Record::Counted(index, time) => Change::SeasonEvent(index, Time(time)),
        Record::Mark { kind: number, kept_from, open_from } => {
            Change::Cutoffs(kind(number)?, Cutoffs { kept_from, open_from })
        }
        Record::Remember(words, key) => {
            let (len, rest) = key.split_first_chunk()?;
            let (id, member) = rest.split_at_checked(u16::from_le_bytes(*len).into())?;
            Change::RememberId(IdHash::of(id, member), Time(*words.upgrade().first()? as i64))
        }
        Record::Forget(count) => Change::ForgetIds(count),
        Record::Offset(source, offset) => {
            Change::Offset(source, offset.map(|(number, sequence)| Offset { number, sequence }))
        }
        Record::Stamp(time) => Change::Stamp(Time(time)),
        Record::Importing(checksum) => {
            Change::Condition(checksum.map_or(Condition::Whole, Condition::Importing))
        }
    };
    Some(vec![change])
}
