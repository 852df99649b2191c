//! Periods that begin when an operator says so.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::engine::value::Time;
use crate::limits;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Season {
    pub name: Box<[u8]>,
    pub start: Time,
    /// When it ends, unless the next one starts earlier.
    pub end: Option<Time>,
    /// The latest event counted in it. The next season must start after that.
    pub last_event: Option<Time>,
}

impl Season {
    /// Its start, or its last event if it has one. The next season must start after this.
    pub fn latest_time(&self) -> Time {
        self.last_event.map_or(self.start, |event| event.max(self.start))
    }
}

/// Every season that a board has had. Dropped ones stay, so that a name is never reused.
#[derive(Clone)]
pub struct Seasons {
    by_start: Vec<Season>,
    by_name: BTreeMap<Box<[u8]>, i32>,
    name_bytes: usize,
}

impl Seasons {
    pub const NONE: Self = Self { by_start: Vec::new(), by_name: BTreeMap::new(), name_bytes: 0 };

    pub fn all(&self) -> &[Season] {
        &self.by_start
    }

    pub fn get(&self, index: i32) -> Option<&Season> {
        self.by_start.get(usize::try_from(index).ok()?)
    }

    pub fn index_of(&self, name: &[u8]) -> Option<i32> {
        self.by_name.get(name).copied()
    }

    /// The index that `name` has or would get.
    pub fn place_of(&self, name: &[u8]) -> i32 {
        self.index_of(name).unwrap_or(self.by_start.len() as i32)
    }

    /// The index of the season that has `time`: -1 before the first.
    pub fn index_at(&self, time: Time) -> i32 {
        self.by_start.partition_point(|season| season.start <= time) as i32 - 1
    }

    /// Whether the seasons are still in order if `name` starts at `start`.
    pub fn admits(&self, name: &[u8], start: Time) -> bool {
        let index = self.place_of(name);
        (1..=limits::SEASON_NAME_BYTES).contains(&name.len())
            && start.is_valid()
            && self.get(index - 1).is_none_or(|previous| previous.start < start)
            && self.get(index + 1).is_none_or(|next| start < next.start)
    }

    /// Adds a season or moves its start, as [`Seasons::admits`] has allowed.
    pub fn start(&mut self, name: &[u8], start: Time) {
        let index = self.place_of(name);
        if let Some(season) = self.by_start.get_mut(index as usize) {
            season.start = start;
        } else {
            self.by_start.push(Season { name: name.into(), start, end: None, last_event: None });
            self.by_name.insert(name.into(), index);
            self.name_bytes += name.len();
        }
    }

    pub fn end(&mut self, index: i32, end: Time) {
        self.by_start[index as usize].end = Some(end);
    }

    /// When the season ends: at its own end, or at the start of the next.
    pub fn end_of(&self, index: i32) -> Option<Time> {
        let next = self.get(index + 1).map(|next| next.start);
        self.get(index).and_then(|season| season.end).into_iter().chain(next).min()
    }

    pub fn count_event(&mut self, index: i32, time: Time) {
        let last = &mut self.by_start[index as usize].last_event;
        *last = Some(time).max(*last);
    }

    pub fn bytes(&self) -> usize {
        2 * (self.by_start.len() * size_of::<Season>() + self.name_bytes)
    }
}
