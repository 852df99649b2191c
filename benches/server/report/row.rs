//! One comparison, and whether it meets its target.

use crate::workload::Side;

/// A figure for each side that was measured. Less is better, except for [`Target::TimesMore`].
pub type Figures = [Option<f64>; 2];

#[derive(Clone, Copy)]
pub enum Target {
    None,
    /// The peer's figure is at least this many times rankboard's.
    TimesLess(f64),
    /// rankboard's figure is at least this many times the peer's.
    TimesMore(f64),
    /// rankboard's figure is at most this.
    AtMost(f64),
}

pub struct Row {
    pub name: String,
    pub peer: String,
    pub figures: Figures,
    pub unit: &'static str,
    pub target: Target,
}

impl Row {
    pub fn new(name: &str, peer: &str, figures: Figures, unit: &'static str) -> Self {
        Self { name: name.to_owned(), peer: peer.to_owned(), figures, unit, target: Target::None }
    }

    pub fn target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    pub fn per(self, count: u64) -> Self {
        let figures = self.figures.map(|figure| Some(figure? / count as f64));
        Self { figures, ..self }
    }

    /// Above 1 when rankboard is ahead.
    pub fn ratio(&self) -> Option<f64> {
        let (peer, ours) = (self.figures[Side::Peer]?, self.figures[Side::Rankboard]?);
        let ratio = match self.target {
            Target::TimesMore(_) => ours / peer,
            _ => peer / ours,
        };
        ratio.is_normal().then_some(ratio)
    }

    /// The target as text, and whether it is met. Nothing, if a figure that it needs is missing.
    pub fn verdict(&self) -> Option<(String, bool)> {
        match self.target {
            Target::None => None,
            Target::TimesLess(times) | Target::TimesMore(times) => {
                Some((format!("{}x", number(times)), self.ratio()? >= times))
            }
            Target::AtMost(limit) => {
                Some((format!("{limit} {}", self.unit), self.figures[Side::Rankboard]? <= limit))
            }
        }
    }
}

/// Each side's median over the rounds.
pub fn medians(rounds: &[Figures]) -> Figures {
    Side::BOTH.map(|side| {
        let mut values: Vec<_> = rounds.iter().filter_map(|round| round[side]).collect();
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).copied()
    })
}

/// Three significant digits, or the whole part if that is longer.
pub fn number(value: f64) -> String {
    let places = (2.0 - value.abs().log10().floor()).clamp(0.0, 4.0);
    let scale = 10f64.powf(places);
    ((value * scale).round() / scale).to_string()
}
