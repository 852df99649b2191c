//! Random arguments of reads.

use rand::prelude::*;

use super::Generator;
use super::values::Target;
use crate::model::naive::Kind;

impl Generator {
    pub(super) fn size(&mut self) -> usize {
        let most = self.pick(&[3, 3, 12, 12, 150, 1000]);
        self.rng.random_range(0..=most)
    }

    fn rank(&mut self) -> i64 {
        (self.size() as i64 + i64::from(self.chance(90))) * self.pick(&[1, 1, -1])
    }

    pub(super) fn span(&mut self) -> String {
        let from = self.rank();
        let to = if self.chance(60) { from + self.size() as i64 } else { self.rank() };
        format!("{from} {to}")
    }

    /// The two ends of `LB.RANGE` or `LB.REMRANGE`.
    pub(super) fn selection(&mut self) -> String {
        let [from, to] =
            [["1", "0%", "1%", "33.333%", "50%"], ["-1", "2.5%", "33.34%", "50%", "100%"]];
        match self.rng.random_range(0..10) {
            0..3 => format!("{} {} BYSCORE", self.bound("-inf"), self.bound("+inf")),
            3..5 => format!("{} {}", self.pick(&from), self.pick(&to)),
            _ => self.span(),
        }
    }

    pub(super) fn range(&mut self, target: Target) -> String {
        let selection = self.selection();
        let limit = format!("LIMIT {} {}", self.pick(&[0, 1, 4, 70]), self.size() as i64 - 1);
        let limit = self.options(&[(if selection.contains("BYSCORE") { 50 } else { 1 }, &limit)]);
        format!("{selection} {limit} {}", self.rows(target, "REV"))
    }

    pub(super) fn history(&mut self, target: Target) -> String {
        let kinds = if self.chance(95) {
            target.board.settings.named_kinds()
        } else {
            Kind::RECURRING.to_vec()
        };
        let (member, kind, count) =
            (self.anyone(target), self.pick(&kinds), self.pick(&[1, 2, 5, 99]));
        format!(
            "{member} {} {count} {} {}",
            kind.name(),
            self.local(target),
            self.pick(&["", "", "SHARED", "DENSE"])
        )
    }

    pub(super) fn bound(&mut self, infinity: &str) -> String {
        let number = if self.chance(25) { infinity.into() } else { self.number(true) };
        format!("{}{number}", self.pick(&["", "", "("]))
    }

    /// The options of a read, which has these besides the common ones. Those that the board is
    /// likely to refuse are rare.
    pub(super) fn read(&mut self, target: Target, own: &[&str]) -> String {
        let period = if self.chance(55) { self.read_period(target) } else { String::new() };
        let (scope, settings) = (self.scope(target), &target.board.settings);
        let dense = self.chance(
            if settings.dense && scope == if target.board.bucket.is_some() { "LOCAL" } else { "" } {
                35
            } else {
                1
            },
        );
        let may_move = settings.movement.is_some() && !period.contains("last:");
        let mut options = vec![(100, period.as_str()), (100, &scope)];
        options.extend(own.iter().map(|&option| match option {
            "DENSE" => (100 * u32::from(dense), option),
            "SHARED" | "WITHMOVE" if dense => (2, option),
            "WITHMOVE" if !may_move => (2, option),
            "JSON" | "ESTIMATE" => (25, option),
            _ => (40, option),
        }));
        self.options(&options)
    }

    pub(super) fn rows(&mut self, target: Target, own: &str) -> String {
        self.read(target, &["SHARED", "DENSE", "WithTime", "WITHMOVE", "WITHDATA", "JSON", own])
    }

    pub(super) fn among(&mut self, target: Target) -> String {
        let count = self.pick(&[1, 3, 8, 8, 40]);
        let members = self.repeat(count, |g| g.anyone(target));
        format!("{} MEMBERS {count} {}", self.rows(target, ""), members.join(" "))
    }

    pub(super) fn rank_of(&mut self, target: Target) -> String {
        let (at, member) =
            (format!("AT {}", self.time(target)), format!("MEMBER {}", self.anyone(target)));
        format!(
            "{} {}",
            self.score(target, true),
            self.read(target, &["SHARED", "DENSE", &at, &member])
        )
    }
}
