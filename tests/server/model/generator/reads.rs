//! Random arguments of reads.

use rand::prelude::*;

use super::Generator;
use super::values::Target;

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

    pub(super) fn bound(&mut self, infinity: &str) -> String {
        let number = if self.chance(25) { infinity.into() } else { self.number(true) };
        format!("{}{number}", self.pick(&["", "", "("]))
    }

    /// The options of a read, which has these besides the common ones.
    pub(super) fn read(&mut self, target: Target, own: &[&str]) -> String {
        let (period, scope) = (self.period(target), self.scope(target));
        let mut options = vec![(55, period.as_str()), (100, &scope)];
        options.extend(own.iter().map(|&option| (40, option)));
        self.options(&options)
    }

    pub(super) fn rows(&mut self, target: Target, own: &str) -> String {
        self.read(target, &["SHARED", "WithTime", own])
    }

    pub(super) fn among(&mut self, target: Target) -> String {
        let count = self.pick(&[1, 3, 8, 8, 40]);
        let members = self.repeat(count, |g| g.anyone(target));
        format!("{} MEMBERS {count} {}", self.rows(target, ""), members.join(" "))
    }

    pub(super) fn rank_of(&mut self, target: Target) -> String {
        let (at, member) =
            (format!("AT {}", self.time(target)), format!("MEMBER {}", self.anyone(target)));
        format!("{} {}", self.score(target, true), self.read(target, &["SHARED", &at, &member]))
    }
}
