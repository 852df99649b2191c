//! Random `LB.*` commands.

use rand::prelude::*;

use super::values::{Target, quoted};
use super::{BUCKETS, Generator, OTHER_KEYS, SET, Step, ZSET};
use crate::model::naive::{Board, DAY, HOUR, Kind, MINUTE, Model};
use crate::support::{Command, cmd, millis};

/// Makes the arguments after the key.
type Arguments = fn(&mut Generator, Target) -> String;

/// Name, weight and arguments.
const COMMANDS: [(&str, u32, Arguments); 38] = [
    ("LB.CREATE", 8, Generator::create),
    ("LB.ALTER", 16, |g, _| {
        format!("{} {} {}", g.alterable(12), g.rolling(25), g.options(&[(35, "FORCE")]))
    }),
    ("LB.SEASON", 25, Generator::season),
    ("LB.BUCKET", 5, Generator::anyone),
    ("LB.SET", 140, |g, t| if g.chance(25) { g.set_again(t) } else { g.write(t, false) }),
    ("LB.INCRBY", 130, |g, t| if g.chance(12) { g.undo(t) } else { g.write(t, true) }),
    ("LB.MSET", 35, |g, t| g.batch(t, false)),
    ("LB.MINCRBY", 55, |g, t| if g.chance(45) { g.backlog(t) } else { g.batch(t, true) }),
    ("LB.INCRBYALL", 20, Generator::increment_all),
    ("LB.FEED", 30, Generator::feed),
    ("LB.OFFSET", 8, |g, _| g.source().into()),
    ("LB.SETOFFSET", 6, |g, _| {
        format!("{} {}", g.source(), g.pick(&["-", "-", "3", "5-1", "18446744073709551615"]))
    }),
    ("LB.REM", 30, Generator::members),
    ("LB.REMFROM", 20, |g, t| format!("{} {}", g.period_name(t), g.members(t))),
    ("LB.REMRANGE", 15, Generator::remove_range),
    ("LB.SETDATA", 20, Generator::set_data),
    ("LB.MERGE", 25, Generator::merge),
    ("LB.STORE", 20, Generator::store),
    ("LB.CLEAR", 5, |g, t| if g.chance(20) { "all".into() } else { g.period_name(t) }),
    ("LB.HIDE", 15, Generator::members),
    ("LB.UNHIDE", 20, Generator::hidden_members),
    ("LB.MOVE", 40, Generator::move_member),
    ("LB.FROMZSET", 12, Generator::copy_zset),
    ("LB.RANK", 40, |g, t| {
        format!("{} {}", g.anyone(t), g.read(t, &["SHARED", "DENSE", "ESTIMATE"]))
    }),
    ("LB.SCORE", 25, |g, t| format!("{} {}", g.anyone(t), g.read(t, &[]))),
    ("LB.GET", 30, |g, t| {
        format!(
            "{} {}",
            g.anyone(t),
            g.read(t, &["SHARED", "DENSE", "WITHMOVE", "WITHDATA", "ESTIMATE"])
        )
    }),
    ("LB.TOP", 40, |g, t| format!("{} {}", g.size(), g.rows(t, ""))),
    ("LB.RANGE", 55, Generator::range),
    ("LB.PAGE", 60, |g, t| format!("0 {} {}", g.size(), g.rows(t, "REV"))),
    ("LB.AROUND", 40, |g, t| {
        format!("{} {} {} {}", g.anyone(t), g.size(), g.size(), g.rows(t, "FILL"))
    }),
    ("LB.AMONG", 30, Generator::among),
    ("LB.CARD", 15, |g, t| g.read(t, &[])),
    ("LB.COUNT", 25, |g, t| format!("{} {} {}", g.bound("-inf"), g.bound("+inf"), g.read(t, &[]))),
    ("LB.RANKOF", 35, Generator::rank_of),
    ("LB.STANDINGS", 20, |g, t| format!("{} {}", g.anyone(t), g.local(t))),
    ("LB.HISTORY", 20, Generator::history),
    ("LB.PERIODS", 15, Generator::local),
    ("LB.INFO", 15, |_, _| String::new()),
];

pub fn command_names() -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().map(|command| command.0)
}

impl Generator {
    pub(super) fn command(&mut self, model: &Model, key: &'static str) -> Command {
        let (name, _, arguments) =
            *COMMANDS.choose_weighted(&mut self.rng, |command| command.1).unwrap();
        let key = self.suitable_key(model, name).unwrap_or(key);
        let missing = Board::default();
        let board = model.boards.get(key.as_bytes()).map_or(&missing, |board| board);
        let line = arguments(self, Target { key, board, now: model.now });
        let key = if name == "LB.STORE" {
            self.pick(&["stored", "stored", "stored", "spare"])
        } else {
            key
        };
        let key = if self.rng.random_ratio(1, 300) { ZSET } else { key };
        if name == "LB.STORE" {
            self.planned.push_back(Step::AuditBoard(key));
        }
        let mut command = cmd(name).arg(key).words(&line);
        let recent_cursor = model.cursors.iter().rev().take(3).choose(&mut self.rng);
        if let Some(cursor) = recent_cursor.filter(|_| name == "LB.PAGE" && self.chance(65)) {
            command = cursor.next_page.clone();
        }
        if self.chance(6) {
            self.damage(&mut command);
        }
        command
    }

    /// Usually a key on which a command that few boards take can succeed.
    fn suitable_key(&mut self, model: &Model, name: &str) -> Option<&'static str> {
        let suits = |key: &&str| match name {
            "LB.MOVE" => BUCKETS.contains(key) || ["spare", "capped", "set:1"].contains(key),
            "LB.BUCKET" => SET.contains(key),
            "LB.SEASON" => model
                .boards
                .get(key.as_bytes())
                .is_some_and(|board| board.settings.keep.contains_key(&Kind::Season)),
            _ => false,
        };
        let key =
            BUCKETS.into_iter().chain(OTHER_KEYS).chain(SET).filter(suits).choose(&mut self.rng);
        key.filter(|_| self.chance(75))
    }

    /// Drops, replaces or inserts one word after the key.
    fn damage(&mut self, Command(words): &mut Command) {
        let index = self.rng.random_range(2..=words.len());
        let removed = usize::from(index < words.len() && self.chance(65));
        let inserted = if removed == 1 && self.chance(40) { "" } else { self.junk() };
        words.splice(index..index + removed, cmd(inserted).0);
    }

    fn create(&mut self, target: Target) -> String {
        match self.rng.random_range(0..10) {
            0..3 if SET.contains(&target.key) => {
                format!("BUCKETS {} {}", self.pick(&[3, 3, 4]), self.settings)
            }
            0..4 => self.settings.clone(),
            4..6 => {
                self.options(&[(60, "CAP 5"), (40, "DAILY 2"), (30, "NOTOTAL"), (20, "ORDER asc")])
            }
            6 => format!("{} {}", self.alterable(30), self.rolling(30)),
            8 => format!(
                "{} {}",
                self.options(&[(50, "DENSE"), (30, "MOVEMENT daily")]),
                self.settings
            ),
            7 => format!("{} 2 {}", self.pick(&Kind::RECURRING).setting(), self.settings),
            _ => self.settings(self.zone),
        }
    }

    /// The buckets mostly start their seasons together.
    fn season(&mut self, target: Target) -> String {
        let recent = target.board.seasons.iter().rev().take(3).choose(&mut self.rng);
        let name = match recent.filter(|_| self.chance(45)) {
            Some(season) => quoted(&season.label["season:".len()..]),
            None => format!("s{}", self.steps),
        };
        let ahead = target.now + self.pick(&[MINUTE, 5 * MINUTE, 20 * MINUTE, HOUR, DAY]);
        let start = if self.chance(50) { self.time(target) } else { millis(ahead) };
        let end = if self.chance(25) {
            self.time(target)
        } else {
            millis(ahead + self.pick(&[0, MINUTE, HOUR]))
        };
        let options = self.options(&[(55, &format!("AT {start}")), (40, &format!("UNTIL {end}"))]);
        let line = format!("{name} {options}");
        if BUCKETS.contains(&target.key) && self.settings.contains("SEASONS") && self.chance(95) {
            let others = BUCKETS.iter().filter(|&&key| key != target.key);
            self.planned
                .extend(others.map(|key| Step::Call(cmd("LB.SEASON").arg(key).words(&line))));
        }
        line
    }

    /// A few, or enough to empty and merge leaves.
    fn members(&mut self, target: Target) -> String {
        let count = self.rng.random_range(1..4);
        match self.rng.random_range(0..20) {
            0 => self.repeat(900, |g| g.member_below(800, target)),
            1 => vec![self.member(target), self.period(target)],
            2 => vec![self.scope(target), self.member(target)],
            _ => self.repeat(count, |g| g.member(target)),
        }
        .join(" ")
    }

    fn hidden_members(&mut self, target: Target) -> String {
        let hidden = target.board.hidden.iter().filter(|_| self.rng.random_bool(0.7));
        let hidden: Vec<_> = hidden.map(|member| quoted(member)).collect();
        format!("{} {}", hidden.join(" "), self.member(target))
    }

    fn move_member(&mut self, target: Target) -> String {
        // A move from the capped board to `spare` makes that a capped board too.
        let destination = match target.key {
            "capped" => "spare",
            "spare" if target.board.settings.cap.is_some() => "capped",
            _ => self.sibling(),
        };
        let member = self.anyone(target);
        let period = self.period(target);
        format!("{destination} {member} {}", self.options(&[(40, &period)]))
    }

    fn copy_zset(&mut self, target: Target) -> String {
        let zset = self.pick(&[ZSET, ZSET, ZSET, ZSET, ZSET, ZSET, "nothing", "solo"]);
        let span = if self.chance(50) { self.span() } else { String::new() };
        let period = self.period(target);
        format!("{zset} {span} {}", self.options(&[(75, &period)]))
    }

    /// A member of this board, or of another bucket.
    pub(super) fn anyone(&mut self, target: Target) -> String {
        if self.chance(55) {
            return self.known_member(target);
        }
        let others = if SET.contains(&target.key) { &SET[..] } else { &BUCKETS };
        let key = if self.chance(40) { target.key } else { self.pick(others) };
        self.member(Target { key, ..target })
    }
}
