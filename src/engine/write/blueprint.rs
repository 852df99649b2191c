//! What all buckets of a set have in common, and bringing one bucket into line with it.
//!
//! A change to a set travels as the whole state that it leads to. So taking it twice does no harm,
//! and a bucket that has missed a change gets it with the next.

use serde::{Deserialize, Serialize};

use super::writer::{Clock, Creation, Writer};
use crate::engine::board::{Board, Change};
use crate::engine::schedule::{Bucket, Clear, Kind, Period, Season, Seasons, Settings};
use crate::engine::stored::{Action, Effects};
use crate::engine::value::Time;
use crate::error::{Error, Result};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Blueprint {
    /// Those of one of the buckets.
    settings: Settings,
    /// With the latest event that any bucket has counted in each.
    seasons: Vec<Season>,
}

impl Blueprint {
    /// That of a new set, of which `bucket` is one.
    pub fn new(settings: Settings, bucket: Bucket) -> Result<Self> {
        let settings = Settings { bucket: Some(bucket.into()), ..settings };
        settings.check().map(|()| Self { settings, seasons: Vec::new() })
    }

    /// `None` if the board is not a bucket.
    pub fn of(board: &Board) -> Option<Self> {
        board.bucket()?;
        let seasons = board.schedule().seasons().all().to_vec();
        Some(Self { settings: board.settings().clone(), seasons })
    }

    /// Must hold of one that has come from another node, before any other method is called.
    pub fn is_valid(&self) -> bool {
        let mut checked = Seasons::NONE;
        let follows = |Season { name, start, end, last_event }: &Season| {
            let is_next = checked.index_of(name).is_none() && checked.admits(name, *start);
            checked.start(name, *start);
            is_next && end.iter().chain(last_event).all(|time| time.is_valid())
        };
        self.settings.is_valid()
            && self.settings.bucket.is_some()
            && (self.seasons.is_empty() || self.settings.has(Kind::Season))
            && self.seasons.iter().all(follows)
    }

    pub fn bucket(&self) -> &Bucket {
        self.settings.bucket.as_ref().expect("a blueprint is made from a bucket")
    }

    pub fn bucket_mut(&mut self) -> &mut Bucket {
        self.settings.bucket.as_mut().expect("a blueprint is made from a bucket")
    }

    /// Adds what another bucket of the set knows. The later revision wins.
    pub fn merge(&mut self, mut other: Self) {
        let rank = |bucket: &Bucket| (bucket.revision, bucket.growth.is_some());
        if rank(other.bucket()) > rank(self.bucket()) {
            std::mem::swap(self, &mut other);
        }
        let is_level = self.bucket().revision == other.bucket().revision;
        for (own, other) in self.seasons.iter_mut().zip(&other.seasons) {
            own.last_event = own.last_event.max(other.last_event);
            // A bucket that heard late has put the start or the end off.
            if is_level {
                own.start = own.start.min(other.start);
                own.end = own.end.into_iter().chain(other.end).min();
            }
        }
        self.bucket_mut().last_clear = later_clear(self.bucket(), other.bucket());
    }

    /// Runs `write` on a board without entries that stands for the whole set, so that a set follows
    /// the rules of one board. Returns the result, and what the set would be afterwards.
    pub fn rehearse<T>(
        &self,
        now: Time,
        write: impl FnOnce(&mut Writer) -> Result<T>,
    ) -> Result<(T, Self)> {
        let (mut board, mut effects) = (Board::default(), Effects::default());
        let clock = Clock { now, settled: now, last_stamp: now };
        let mut writer =
            Writer::new(&mut board, &mut effects, Action::Tick, clock, &Creation::Allowed)?;
        writer.conform(self, self.bucket().number);
        for (index, season) in (0..).zip(&self.seasons) {
            season.last_event.inspect(|&time| writer.change(Change::SeasonEvent(index, time)));
        }
        let result = write(&mut writer)?;
        Ok((result, Self::of(&board).expect("no write takes a bucket out of its set")))
    }
}

fn later_clear(one: &Bucket, other: &Bucket) -> Option<Clear> {
    let clears = one.last_clear.into_iter().chain(other.last_clear);
    clears.max_by_key(|clear| (clear.number, clear.is_confirmed))
}

impl Board {
    /// Whether a new bucket can take the board's place without any loss.
    pub fn is_vacant(&self) -> bool {
        self.entries() == 0
            && self.bucket().is_none()
            && self.hidden().is_none()
            && self.source_count() == 0
            && self.schedule().seasons().all().is_empty()
    }
}

impl Writer<'_> {
    /// Checks that this bucket, or a vacant board, can take `blueprint`.
    pub fn check_blueprint(&self, blueprint: &Blueprint, may_drop: bool) -> Result<()> {
        let (schedule, new) = (self.board.schedule(), &blueprint.settings);
        schedule.settings.check_change(new, schedule.configured, false)?;
        let held = schedule.seasons().all().iter().enumerate();
        let mut unknown = held.filter(|(index, held)| {
            blueprint.seasons.get(*index).is_none_or(|season| season.name != held.name)
        });
        if let Some((_, season)) = unknown.next() {
            return Err(Error::SeasonOfOneBucket(season.name[..].into()));
        }
        if may_drop { Ok(()) } else { self.require_nothing_dropped(new) }
    }

    /// Leaves nothing of the board.
    pub fn discard(&mut self) {
        if !self.board.is_void() {
            self.change(Change::Reset);
        }
    }

    /// Moves the start of one season to where `blueprint` has it, and returns whether there was one
    /// to move. A write can move only one, and cannot also add any.
    pub fn move_a_season(&mut self, blueprint: &Blueprint) -> bool {
        let seasons = self.board.schedule().seasons();
        let mut pairs = (0..).zip(seasons.all().iter().zip(&blueprint.seasons));
        let due = pairs.find_map(|(index, (held, wanted))| {
            let start = self.possible_start(index, wanted.start);
            let keeps_events =
                start < held.start || start > held.start && held.last_event.is_none();
            (keeps_events && seasons.admits(&held.name, start)).then_some((&wanted.name, start))
        });
        due.inspect(|&(name, start)| self.change(Change::Season(name, start))).is_some()
    }

    /// `wanted`, or else just past the events that the season before has counted.
    fn possible_start(&self, index: i32, wanted: Time) -> Time {
        let previous = self.board.schedule().seasons().get(index - 1);
        previous.map_or(wanted, |previous| wanted.max(previous.latest_time().next()))
    }

    /// Makes this board the bucket `number` of the set, as [`Writer::check_blueprint`] has allowed.
    pub fn conform(&mut self, blueprint: &Blueprint, number: u16) {
        let wanted = blueprint.bucket();
        let held = self.board.bucket().cloned().unwrap_or(Bucket { number, ..wanted.clone() });
        if let Some(clear) = wanted.last_clear.filter(|clear| clear.number > held.clears()) {
            self.clear_within(
                clear.period.map_or(Period::TOTAL..=Period::LAST, |only| only..=only),
            );
        }
        let bucket =
            Bucket { revision: wanted.revision, last_clear: later_clear(&held, wanted), ..held };
        let settings = Settings { bucket: Some(bucket.into()), ..blueprint.settings.clone() };
        if !self.board.is_void() {
            self.fix_cutoffs();
        }
        self.configure(settings);
        for (index, wanted) in (0..).zip(&blueprint.seasons) {
            if self.board.schedule().seasons().get(index).is_none() {
                self.change(Change::Season(&wanted.name, self.possible_start(index, wanted.start)));
            }
            let held = &self.board.schedule().seasons().all()[index as usize];
            let end = wanted.end.map(|end| end.max(held.latest_time().next()));
            if let Some(end) = end.filter(|_| end != held.end) {
                self.change(Change::SeasonEnd(index, end));
            }
        }
    }

    /// Changes only what the board knows of its set.
    pub fn set_bucket(&mut self, bucket: Bucket) {
        if self.board.bucket() != Some(&bucket) {
            self.configure(Settings {
                bucket: Some(bucket.into()),
                ..self.board.settings().clone()
            });
        }
    }
}
