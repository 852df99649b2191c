//! Rolling windows, added up afresh for each read.

use std::collections::BTreeMap;

use super::Refusal::Invalid;
use super::calendar::{Kind, Period};
use super::entries::{Held, Ranking};
use super::{Board, Bytes, Result, require};

#[derive(Clone, PartialEq)]
pub struct Window {
    /// As `LB.INFO` shows it.
    pub name: String,
    pub step: Kind,
    pub steps: usize,
    best: bool,
}

impl Window {
    pub fn parse(text: &str) -> Result<Self> {
        let name = text.to_lowercase();
        let span = name.strip_suffix(":best").unwrap_or(&name);
        let units = [('d', Kind::Day), ('h', Kind::Hour), ('m', Kind::Minute)];
        let read = |(unit, step)| Some((span.strip_suffix(unit)?.parse().ok()?, step));
        let (steps, step) = units.into_iter().find_map(read).ok_or(Invalid("not a window"))?;
        require((2..=1440).contains(&steps), "too few or too many steps")?;
        Ok(Self { best: span != name, name, step, steps })
    }

    /// The window that `PERIOD word` names, if it names one.
    pub fn named(word: &[u8]) -> Result<Option<Self>> {
        let word = String::from_utf8_lossy(word).to_lowercase();
        word.strip_prefix("last:").map(Self::parse).transpose()
    }

    fn label(&self) -> Bytes {
        format!("last:{}", self.name).into()
    }
}

impl Board {
    /// Each window as it is now, in the order of the setting.
    pub fn windows(&self, now: i64) -> Vec<Period> {
        let span = |window: &Window| {
            let [first, last] = [window.steps - 1, 0]
                .map(|back| self.counting_back(window.step, now, back).unwrap());
            Period { kind: Kind::Window, start: first.start, end: last.end, label: window.label() }
        };
        self.settings.windows.iter().map(span).collect()
    }

    /// As [`Board::resolve`], for a read, which may also name a window.
    pub fn resolve_for_read(&self, word: Option<&[u8]>, now: i64) -> Result<Option<Period>> {
        let Some(window) = word.map(Window::named).transpose()?.flatten() else {
            return self.resolve(word, now);
        };
        let span = self.windows(now).into_iter().find(|span| span.label == window.label());
        span.map(Some).ok_or(Invalid("the board lacks the window"))
    }

    /// For each member, its entries in the steps of one of [`Board::windows`], oldest first.
    pub fn terms(&self, span: &Period) -> BTreeMap<&[u8], Vec<&Held>> {
        let window = Window::named(&span.label).unwrap().unwrap();
        let mut terms = BTreeMap::<_, Vec<_>>::new();
        for step in self.periods() {
            if step.kind == window.step && span.contains(step.start) {
                for (member, held) in &self.rankings[&step.label].entries {
                    terms.entry(&member[..]).or_default().push(held);
                }
            }
        }
        terms
    }

    pub(super) fn add_up(&self, span: &Period) -> Ranking {
        let best = Window::named(&span.label).unwrap().unwrap().best;
        let fold = |terms: Vec<&Held>| {
            if best {
                return terms.into_iter().rev().min_by_key(|held| &held.entry).cloned();
            }
            let mut sum = Held::clone(terms.last()?);
            sum.entry.time = terms.iter().map(|held| held.entry.time).max()?;
            let scores = terms.iter().map(|held| &held.entry.score);
            sum.entry.score = self.settings.shape.order.clipped_sum(scores);
            (!self.drops(&sum.entry.score)).then_some(sum)
        };
        let entries = self.terms(span).into_values().filter_map(fold);
        let entries = entries.map(|held| (held.entry.member.clone(), held)).collect();
        Ranking { entries, floor: None }
    }
}
