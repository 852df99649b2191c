//! Random arguments of the commands that write scores.

use rand::prelude::*;

use super::Generator;
use super::values::{Target, quoted};
use crate::model::naive::MINUTE;
use crate::support::millis;

impl Generator {
    /// Where a write goes, and by which rule.
    fn mode(&mut self, target: Target, increment: bool) -> String {
        let period = self.period(target);
        match (increment, self.rng.random_range(0..100)) {
            (true, 0..15) | (false, 0..20) => period,
            (true, 15..18) | (false, 20..45) => "period all".into(),
            (false, 45..75) => "BEST".into(),
            (false, 75..90) => self.options(&[(95, &period), (40, "BEST"), (70, "FORCE")]),
            _ => String::new(),
        }
    }

    fn id(&mut self) -> String {
        format!("ID e{}", self.rng.random_range(0..3))
    }

    /// The increment that takes an entry back to zero.
    pub(super) fn undo(&mut self, target: Target) -> String {
        let ranking = target.board.rankings.values().choose(&mut self.rng);
        let Some(held) = ranking.and_then(|ranking| ranking.entries.values().next()) else {
            return self.write(target, true);
        };
        let delta = held.entry.score.iter().map(|column| -column).collect();
        let delta = target.board.settings.shape.order.show(&delta).text();
        let at = format!("AT {}", millis(held.entry.time));
        format!(
            "{delta} {} {}",
            quoted(&held.entry.member),
            self.options(&[(50, &at), (50, "FORCE")])
        )
    }

    pub(super) fn write(&mut self, target: Target, increment: bool) -> String {
        let (score, member) = (self.score(target, true), self.member(target));
        let (mode, id, time) = (self.mode(target, increment), self.id(), self.time(target));
        let form = self.pick(&["WITHPREV", "WITHPERIODS", "withperiods"]);
        let id_chance = if increment { 45 } else { 0 };
        let (data, condition) = (format!("DATA {}", self.data(true)), self.pick(&["NX", "XX"]));
        let options = self.options(&[
            (100, &mode),
            (35, &data),
            (12, condition),
            (12, "KEEPTIME"),
            (if increment { 12 } else { 0 }, "FORCE"),
            (20, "SHARED"),
            (10, "LOCAL"),
            (id_chance, &id),
            (35, &format!("AT {time}")),
            (55, form),
            (1, "WITHPREV"),
        ]);
        format!("{score} {member} {options}")
    }

    /// Sets an entry near the times that decide whether the set is stale, often to its own score.
    pub(super) fn set_again(&mut self, target: Target) -> String {
        let ranking = target
            .board
            .rankings
            .iter()
            .filter(|(label, _)| !label.starts_with(b"minute"))
            .choose(&mut self.rng);
        let held = ranking.and_then(|(_, ranking)| ranking.entries.values().next());
        let Some(((label, _), held)) = ranking.zip(held) else {
            return self.write(target, false);
        };
        let own = target.board.settings.shape.order.show(&held.entry.score).text();
        let score = if self.chance(50) { own } else { self.score(target, false) };
        let times = [held.entry.time, held.as_of, held.entry.time.midpoint(held.as_of), target.now];
        let time = millis(self.pick(&times) + self.pick(&[-1, 0, 1]));
        let rule = self.pick(&["", "", "", "", "FORCE", "BEST"]);
        let data = format!("DATA {}", self.data(false));
        let options = self.options(&[(100, rule), (30, &data), (15, "KEEPTIME")]);
        let (member, period) = (quoted(&held.entry.member), quoted(label));
        format!("{score} {member} AT {time} PERIOD {period} {options}")
    }

    /// One bad entry refuses a whole batch, so a long one is made of tame entries.
    pub(super) fn batch(&mut self, target: Target, increment: bool) -> String {
        let (mode, timed) = (self.mode(target, increment), self.chance(35));
        let count = self.pick(&[1, 2, 3, 5, 8, 60, 400]);
        let (wild, with_data) = (count < 10, !increment && self.chance(30));
        let entries = self.repeat(count, |g| {
            let member = if wild { g.member(target) } else { g.member_below(800, target) };
            let time = match timed {
                false => String::new(),
                true if g.chance(20) => "*".into(),
                true if wild => g.time(target),
                true => millis(target.now - target.now % MINUTE + g.rng.random_range(0..3)),
            };
            let data = if with_data { g.data(wild) } else { String::new() };
            format!("{} {member} {time} {data}", g.score(target, wild))
        });
        let options = self.options(&[
            (100, &mode),
            (u32::from(timed) * 100, "WITHTIME"),
            (u32::from(with_data) * 100, "WITHDATA"),
        ]);
        format!("{options} {}", entries.join(" "))
    }

    /// Late increments for the busy members, spread over the steps of a window and a little beyond.
    pub(super) fn backlog(&mut self, target: Target) -> String {
        let Some(window) = target.board.windows(target.now).into_iter().choose(&mut self.rng)
        else {
            return self.batch(target, true);
        };
        let entries = self.repeat(12, |g| {
            let time = millis(g.rng.random_range(window.start - MINUTE..target.now + MINUTE));
            format!("{} {} {time}", g.score(target, false), g.member_below(6, target))
        });
        format!("WITHTIME {}", entries.join(" "))
    }

    pub(super) fn increment_all(&mut self, target: Target) -> String {
        let count = self.pick(&[0, 1, 1, 1, 2]);
        let keys = self.repeat(count, |g| g.sibling().into()).join(" ");
        let (delta, member) = (self.score(target, true), self.member(target));
        let (id, at) = (self.id(), format!("AT {}", self.time(target)));
        format!("{count} {keys} {delta} {member} {}", self.options(&[(45, &id), (30, &at)]))
    }

    pub(super) fn source(&mut self) -> &'static str {
        self.pick(&["partition", "stream"])
    }

    /// Starts near the source's last offset: before it, as a consumer does after a crash, or past
    /// it, as one does after a failover.
    pub(super) fn feed(&mut self, target: Target) -> String {
        let source = self.source();
        let taken = target.board.offsets.get(source.as_bytes());
        let mut position =
            taken.map_or(0, |parts| parts.iter().fold(0, |sum, part| sum * 4 + part % 100_000));
        let show = |position: u64| match source {
            "stream" => format!("{}-{}", position / 4, position % 4),
            _ => position.to_string(),
        };
        let believed = show(position.saturating_add_signed(self.pick(&[-2, 0, 0, 0, 1])));
        let after = format!("AFTER {}", self.pick(&[&believed, &believed, &believed, "-"]));
        let after = self.options(&[(35, &after)]);
        position = position.saturating_add_signed(self.rng.random_range(-3..5));
        let count = self.rng.random_range(1..8);
        let events = self.repeat(count, |g| {
            let offset = show(position);
            position += if g.chance(1) { 0 } else { g.rng.random_range(1..3) };
            let time = if g.chance(50) { "*".into() } else { g.time(target) };
            let delta = if g.chance(5) { g.junk().into() } else { g.score(target, true) };
            format!("{offset} {time} {delta} {}", g.member(target))
        });
        format!("{source} {after} {}", events.join(" "))
    }
}
