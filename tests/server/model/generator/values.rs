//! Random arguments, as words of a command line.

use rand::prelude::*;

use super::{BUCKETS, Generator, SET};
use crate::model::naive::{Board, DAY, HORIZON, HOUR, Kind, MINUTE};
use crate::support::{Reply, millis};

/// The board that a command is being made for.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub key: &'a str,
    pub board: &'a Board,
    pub now: i64,
}

pub fn quoted(bytes: &[u8]) -> String {
    Reply::bulk(bytes).to_string()
}

impl Generator {
    /// Each option with its chance in percent, in any order.
    pub(super) fn options(&mut self, options: &[(u32, &str)]) -> String {
        let mut chosen: Vec<_> =
            options.iter().filter(|option| self.chance(option.0)).map(|option| option.1).collect();
        chosen.shuffle(&mut self.rng);
        chosen.join(" ")
    }

    pub(super) fn repeat(
        &mut self,
        count: usize,
        mut words: impl FnMut(&mut Self) -> String,
    ) -> Vec<String> {
        (0..count).map(|_| words(self)).collect()
    }

    /// One of a few busy members, or of the crowd.
    pub(super) fn member(&mut self, target: Target) -> String {
        match self.rng.random_range(0..100) {
            0..3 => self
                .pick(&[
                    "''",
                    r"'\x00'",
                    r"'m1\x00'",
                    r"'\xff\xfe'",
                    "BEST",
                    "PERIOD",
                    "MEMBERS",
                    "buckets",
                    "daily",
                    "7",
                ])
                .into(),
            3 => "w".repeat(self.pick(&[127, 128, 255, 256, 1500, 4096, 4096, 4097])),
            4..60 => self.member_below(6, target),
            60..80 => self.member_below(800, target),
            _ => self.known_member(target),
        }
    }

    pub(super) fn known_member(&mut self, target: Target) -> String {
        let ranking = target.board.rankings.values().choose(&mut self.rng);
        let floor = ranking.and_then(|ranking| ranking.floor.as_ref()).filter(|_| self.chance(30));
        let known = floor
            .map(|floor| &floor.entry.member)
            .or_else(|| ranking.and_then(|ranking| ranking.entries.keys().choose(&mut self.rng)));
        known.map_or("ghost".into(), |member| quoted(member))
    }

    /// Each bucket has its own members, and those of the first are on the other boards too.
    pub(super) fn member_below(&mut self, count: usize, target: Target) -> String {
        let bucket = BUCKETS.iter().position(|&key| key == target.key).unwrap_or(0);
        let number = self.rng.random_range(0..count) * BUCKETS.len() + bucket;
        let tail = if number % 7 == 6 { "-with-a-name-that-is-a-good-deal-longer" } else { "" };
        let Some(bucket) = SET.iter().position(|&key| key == target.key) else {
            return format!("m{number}{tail}");
        };
        let mut names = (0..).map(|salt| format!("s{number}.{salt}{tail}"));
        names.find(|name| crc32fast::hash(name.as_bytes()) as usize % SET.len() == bucket).unwrap()
    }

    /// A `wild` one may be too long, or no text.
    pub(super) fn data(&mut self, wild: bool) -> String {
        match self.rng.random_range(0..100) {
            0..15 => "''".into(),
            15 if wild => r"'\xff\x00'".into(),
            16..20 if wild => "d".repeat(self.pick(&[127, 128, 300, 4096, 4097])),
            20..25 => r#"'"\\\n\x00\xe4\xb8\x80'"#.into(),
            _ => format!("d{}", self.rng.random_range(0..1000)),
        }
    }

    /// Mostly small, so that scores tie. A `wild` one may be at or beyond the limits.
    pub(super) fn number(&mut self, wild: bool) -> String {
        match self.rng.random_range(0..100) {
            0..3 if wild => self
                .pick(&[
                    "9223372036854775807",
                    "-9223372036854775808",
                    "9223372036854775806.999999999",
                    "9223372036854775807.5",
                    "9223372036854775808",
                    "5e18",
                    "-5e18",
                ])
                .into(),
            0..12 => self
                .pick(&[
                    "+7",
                    "-2.50",
                    ".5",
                    "0.1",
                    "0.30000000000000004",
                    "1.0E7",
                    "25e-2",
                    "-0",
                    "1e-9",
                    "0.0000000025",
                    "9007199254740993",
                ])
                .into(),
            12..20 => self.rng.random_range(-100_000..100_000).to_string(),
            _ => self.rng.random_range(-1..6).to_string(),
        }
    }

    pub(super) fn score(&mut self, target: Target, wild: bool) -> String {
        let columns = target.board.settings.shape.order.0.len();
        self.repeat(columns, |this| this.number(wild)).join("#")
    }

    /// Near the clock, on the edge of a period, or equal to an entry's time.
    pub(super) fn instant(&mut self, Target { board, now, .. }: Target) -> i64 {
        match self.rng.random_range(0..100) {
            0..30 => now - now % MINUTE,
            30..45 => now - self.rng.random_range(0..2 * HOUR),
            45..55 => now - self.rng.random_range(0..4 * DAY),
            55..58 => now - self.rng.random_range(0..500 * DAY),
            58..68 => now + self.rng.random_range(0..HORIZON),
            68..72 => now + HORIZON + self.pick(&[0, 0, 1, DAY]),
            72..88 => {
                let starts = board.periods_at(now + HORIZON).into_iter().map(|period| period.start);
                starts.filter(|&start| start > 0).choose(&mut self.rng).unwrap_or(now)
                    - self.pick(&[0, 1])
            }
            _ => {
                let times = board.rankings.values().flat_map(|ranking| {
                    let held = ranking.entries.values().take(3);
                    let floor = ranking.floor.as_ref().map(|floor| floor.entry.time);
                    held.flat_map(|held| [held.entry.time, held.as_of]).chain(floor)
                });
                times.choose(&mut self.rng).unwrap_or(now) + self.pick(&[-1, 0, 0, 1])
            }
        }
    }

    pub(super) fn time(&mut self, target: Target) -> String {
        let micros = self.instant(target);
        match self.rng.random_range(0..100) {
            0 => (micros / 1_000_000).to_string(),
            1..4 => format!("{}.{:03}{}", micros / 1000, micros % 1000, self.pick(&[4, 49, 51, 6])),
            _ => millis(micros),
        }
    }

    pub(super) fn period(&mut self, target: Target) -> String {
        format!("PERIOD {}", self.period_name(target))
    }

    /// As [`Generator::period`], or a window.
    pub(super) fn read_period(&mut self, target: Target) -> String {
        let window = target.board.settings.windows.choose(&mut self.rng);
        match window.filter(|_| self.chance(45)) {
            Some(window) => format!("PERIOD last:{}", window.name),
            None => self.period(target),
        }
    }

    /// Nearly always of a kind that the board has.
    pub(super) fn period_name(&mut self, target: Target) -> String {
        let kinds = if self.chance(95) {
            target.board.settings.named_kinds()
        } else {
            Kind::RECURRING.to_vec()
        };
        let (kind, time) = (self.pick(&kinds), self.instant(target));
        let label = target.board.period_at(kind, time).map(|period| quoted(&period.label));
        match (self.rng.random_range(0..100), label) {
            (0..15, _) if kind != Kind::Total => {
                format!("{}-{}", kind.name(), self.pick(&[1, 1, 1, 2, 3, 8]))
            }
            (15..50, Some(label)) => label,
            (55..57, _) => format!("last:{}", self.window()),
            (50..55, _) => kind.name().to_uppercase(),
            _ => kind.name().into(),
        }
    }

    /// Sometimes `LOCAL`, which only matters to a set.
    pub(super) fn local(&mut self, target: Target) -> String {
        self.options(&[(if SET.contains(&target.key) { 25 } else { 2 }, "LOCAL")])
    }

    /// `LOCAL`, `BUCKETS n`, `ACROSS n key ...` or nothing.
    pub(super) fn scope(&mut self, target: Target) -> String {
        if SET.contains(&target.key) && self.chance(15) {
            return "BUCKETS 3".into();
        }
        let is_bucket = BUCKETS.contains(&target.key);
        if !self.chance(if is_bucket { 65 } else { 6 }) {
            return self.local(target);
        }
        if self.chance(60) {
            return format!("BUCKETS {}", self.pick(&[2, 4, 4, 4, 4, 11, 130]));
        }
        self.across()
    }

    pub(super) fn across(&mut self) -> String {
        let count = self.rng.random_range(0..5);
        let keys = self.repeat(count, |this| this.sibling().into());
        format!("ACROSS {count} {}", keys.join(" "))
    }

    /// Usually a bucket.
    pub(super) fn sibling(&mut self) -> &'static str {
        if self.chance(85) {
            self.pick(&BUCKETS)
        } else {
            self.pick(&["spare", "spare", "plain", "solo", "capped", "set:0", super::ZSET])
        }
    }

    /// A word that is wrong in most places.
    pub(super) fn junk(&mut self) -> &'static str {
        self.pick(&[
            "''",
            r"'\x00'",
            r"'\xe4\xb8\x80'",
            "nan",
            "inf",
            "1,5",
            "0",
            "-1",
            "1.5",
            "1#2",
            "1e30",
            "99999999999999999999",
            "2026-13",
            "2027-W53",
            "daily-x",
            "PERIOD",
            "AT",
            "BEST",
            "SHARED",
            "WITHTIME",
            "REV",
            "FORCE",
            "AFTER",
            "DENSE",
            "NX",
            "101%",
            "last:1d",
        ])
    }
}
