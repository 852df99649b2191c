//! Random arguments of the commands that correct entries or make a board from others.

use super::Generator;
use super::values::Target;
use crate::model::naive::Kind;

impl Generator {
    pub(super) fn set_data(&mut self, target: Target) -> String {
        let (member, data, period) =
            (self.known_member(target), self.data(true), self.period(target));
        format!("{member} {data} {}", self.options(&[(40, &period)]))
    }

    pub(super) fn merge(&mut self, target: Target) -> String {
        let from = if self.chance(70) { self.known_member(target) } else { self.member(target) };
        format!("{from} {} {}", self.member(target), self.options(&[(40, "BEST")]))
    }

    /// Mostly a few entries, so that boards still grow.
    pub(super) fn remove_range(&mut self, target: Target) -> String {
        let span = match self.chance(70) {
            true => self.pick(&["1 1", "2 3", "-2 -1", "1 1%", "95% -1", "5 5 BYSCORE"]).into(),
            false => self.selection(),
        };
        let period = self.period(target);
        format!(
            "{span} {}",
            self.options(&[
                (60, &period),
                (if target.board.bucket.is_some() { 85 } else { 5 }, "LOCAL")
            ])
        )
    }

    /// `target` is the source.
    pub(super) fn store(&mut self, target: Target) -> String {
        let kind = self.pick(&target.board.settings.named_kinds());
        let period = match self.pick(&[0, 1, 1, 2]) {
            0 => self.read_period(target),
            1 if kind != Kind::Total => {
                format!("PERIOD {0}-{1}..{0}", kind.name(), self.pick(&[1, 1, 2, 8]))
            }
            _ => format!("{}..{}", self.period(target), self.period_name(target)),
        };
        let across = self.across();
        let options = self.options(&[
            (75, &period),
            (35, "BEST"),
            (30, &across),
            (15, "LOCAL"),
            (80, "REPLACE"),
        ]);
        format!("{} {options}", target.key)
    }
}
