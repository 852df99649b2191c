//! Random steps, chosen with an eye on the model so that most are valid and many land on an edge.
//!
//! A run is a series of eras. Each starts from no keys, with new settings, often just before its zone
//! changes its clocks or its year.

mod commands;
mod corrections;
mod reads;
mod scores;
mod settings;
mod values;

use std::collections::VecDeque;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rand::prelude::*;

use super::naive::{Bytes, DAY, HOUR, MINUTE, Model, TICK};
use crate::support::{Command, cmd};
pub use commands::command_names;

const ERA_STEPS: usize = 1000;

/// Boards with the same settings, which hold different members for the most part.
const BUCKETS: [&str; 4] = ["game:0", "game:1", "game:2", "game:3"];
/// A bucket set, with the settings of those boards.
pub const SET: [&str; 3] = ["set:0", "set:1", "set:2"];
/// The first two are created in each era, and the others come and go.
const OTHER_KEYS: [&str; 4] = ["solo", "capped", "plain", "spare"];
const ZSET: &str = "zset";

pub enum Step {
    Call(Command),
    ListHidden {
        key: Bytes,
        count: usize,
    },
    /// Deletes `to` first.
    Copy {
        from: String,
        to: String,
        by: Vehicle,
    },
    Reload,
    Audit,
    AuditBoard(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub enum Vehicle {
    Copy,
    Dump,
    Export,
}

pub struct Generator {
    rng: StdRng,
    steps: usize,
    planned: VecDeque<Step>,
    /// The buckets' `TZ` in this era.
    zone: &'static str,
    /// All their settings.
    settings: String,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let rng = StdRng::seed_from_u64(seed);
        Self { rng, steps: 0, planned: VecDeque::new(), zone: "UTC", settings: String::new() }
    }

    /// The time of the next step.
    pub fn clock(&mut self, model: &Model) -> i64 {
        let soon = model.now + TICK;
        if self.steps.is_multiple_of(ERA_STEPS) {
            self.zone = self.zone();
            return soon.max(self.next_upheaval(soon) - self.rng.random_range(0..DAY));
        }
        match self.rng.random_range(0..1000) {
            0 => soon + self.rng.random_range(0..40 * DAY),
            1..7 => soon + self.rng.random_range(0..DAY),
            7..24 => soon + self.rng.random_range(0..HOUR),
            24..44 => soon.max(self.next_deadline(model) - self.pick(&[0, 0, 1, TICK, 5 * MINUTE])),
            44..60 => soon + self.rng.random_range(0..2 * MINUTE),
            60..400 => soon + self.rng.random_range(0..MINUTE / 4),
            _ => soon,
        }
    }

    /// When the zone next changes its clocks, or else the next new year.
    fn next_upheaval(&mut self, now: i64) -> i64 {
        let now = Timestamp::from_microsecond(now).unwrap();
        let zone = TimeZone::get(self.zone).unwrap_or(TimeZone::UTC);
        let transition = zone.following(now).next().map(|transition| transition.timestamp());
        let new_year =
            || zone.to_timestamp(zone.to_datetime(now).last_of_year().end_of_day()).unwrap();
        let this_year = |time: &Timestamp| *time < new_year();
        transition.filter(this_year).unwrap_or_else(new_year).as_microsecond()
    }

    /// The next time at which some board ends or seals a period, or lets go of an id.
    fn next_deadline(&mut self, model: &Model) -> i64 {
        let Some(board) = model.boards.values().choose(&mut self.rng) else {
            return 0;
        };
        let grace = board.settings.grace.unwrap_or(0);
        let with_minutes = self.chance(30);
        let ends = board
            .periods()
            .into_iter()
            .chain(board.settings.movement.and_then(|kind| board.period_at(kind, model.now)))
            .filter(|period| with_minutes || period.kind.is_named())
            .flat_map(|period| [period.end, period.end.saturating_add(grace)]);
        let starts = board.seasons.iter().map(|season| season.start);
        let expiries = board.ids.values().map(|id| id.arrival + board.settings.id_window());
        let near = model.now + TICK..model.now + 2 * DAY;
        ends.chain(starts).chain(expiries).filter(|time| near.contains(time)).min().unwrap_or(0)
    }

    pub fn step(&mut self, model: &Model) -> Step {
        if self.steps.is_multiple_of(ERA_STEPS) {
            self.plan_era();
        }
        self.steps += 1;
        if let Some(step) = self.planned.pop_front() {
            return step;
        }
        if let Some((key, _)) = model.boards.iter().find(|(_, board)| board.may_be_gone()) {
            return Step::Call(cmd("DEL").arg(key));
        }
        let key = self.key();
        match self.rng.random_range(0..1000) {
            0..4 => Step::Reload,
            4..6 => Step::Audit,
            6..16 => Step::ListHidden { key: key.into(), count: self.rng.random_range(1..6) },
            16..26 => self.round_trip(key),
            26..34 => Step::Call(cmd("DEL").arg(self.pick(&["plain", "spare"]))),
            34..45 => Step::Call(cmd("EXISTS").arg(self.pick(&["plain", "spare", key]))),
            45..50 => Step::Call(
                cmd("CONFIG SET rankboard.max-reply-rows").arg(self.pick(&[100, 10_000])),
            ),
            50..54 => self.new_zset(),
            54..56 => Step::Call(cmd("CONFIG SET rankboard.plain-boards no")),
            56..61 => self.replace_with_plain_board(),
            61..64 => self.list_periods_within_few_rows(key),
            100..125 => Step::AuditBoard(key),
            64..100 if model.create_only => {
                Step::Call(cmd("CONFIG SET rankboard.plain-boards yes"))
            }
            _ => Step::Call(self.command(model, key)),
        }
    }

    fn plan_era(&mut self) {
        self.settings = self.settings(self.zone);
        let (solo_zone, capped_zone) = (self.zone(), self.zone());
        let (solo, capped) = (self.settings(solo_zone), self.settings_without_windows(capped_zone));
        let cap = self.pick(&[1, 3, 10, 40]);
        let buckets = BUCKETS.map(|key| format!("LB.CREATE {key} {}", self.settings));
        let others = [
            format!("LB.CREATE {} BUCKETS 3 {}", self.pick(&SET), self.settings),
            format!("LB.CREATE solo {solo}"),
            format!("LB.CREATE capped {capped} CAP {cap}"),
        ];
        self.planned = [Step::Audit, Step::Call(cmd("FLUSHALL"))].into();
        self.planned.extend(buckets.iter().chain(&others).map(|line| Step::Call(cmd(line))));
        let zset = self.new_zset();
        self.planned.push_front(zset);
    }

    /// Sends a board away and back, so that later steps work on the copy.
    fn round_trip(&mut self, key: &str) -> Step {
        let vehicles = [Vehicle::Copy, Vehicle::Dump, Vehicle::Export];
        let (there, back) = (self.pick(&vehicles), self.pick(&vehicles));
        self.planned.push_back(Step::Copy { from: "transit".into(), to: key.into(), by: back });
        self.planned.push_back(Step::Call(cmd("DEL transit")));
        Step::Copy { from: key.into(), to: "transit".into(), by: there }
    }

    /// Without this, no write could make a plain board under a name that has once had settings.
    fn replace_with_plain_board(&mut self) -> Step {
        let to = self.pick(&["plain", "spare"]).into();
        self.planned.push_back(Step::Copy { from: "fresh".into(), to, by: Vehicle::Dump });
        self.planned.push_back(Step::Call(cmd("DEL fresh")));
        Step::Call(cmd("LB.SET fresh 1 m0"))
    }

    fn list_periods_within_few_rows(&mut self, key: &str) -> Step {
        let limit = |rows| Step::Call(cmd("CONFIG SET rankboard.max-reply-rows").arg(rows));
        self.planned.extend([Step::Call(cmd("LB.PERIODS").arg(key)), limit(10_000)]);
        limit(self.rng.random_range(1..8))
    }

    fn new_zset(&mut self) -> Step {
        let (size, mut command) = (self.pick(&[3, 30, 300]), cmd("ZADD").arg(ZSET));
        for member in 0..size {
            let tenths: i32 = self.rng.random_range(-20..60);
            command = command.arg(format!("{tenths}e-1")).arg(format!("m{member}"));
        }
        self.planned.push_back(Step::Call(command));
        Step::Call(cmd("DEL").arg(ZSET))
    }

    fn key(&mut self) -> &'static str {
        match self.rng.random_range(0..10) {
            0..4 => self.pick(&BUCKETS),
            4..6 => self.pick(&SET),
            _ => self.pick(&OTHER_KEYS),
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).unwrap()
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.random_ratio(percent, 100)
    }
}
