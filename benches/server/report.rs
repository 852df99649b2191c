//! Markdown tables, printed a row at a time.

use crate::options::Options;

/// The peer's figure, then rankboard's. Less is better, except for [`Target::TimesMore`].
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
        let (peer, ours) = (self.figures[0]?, self.figures[1]?);
        let ratio = match self.target {
            Target::TimesMore(_) => ours / peer,
            _ => peer / ours,
        };
        ratio.is_normal().then_some(ratio)
    }

    /// The target as text, and whether it is met.
    fn verdict(&self) -> Option<(String, bool)> {
        match self.target {
            Target::None => None,
            Target::TimesLess(times) | Target::TimesMore(times) => {
                Some((format!("{}x", number(times)), self.ratio()? >= times))
            }
            Target::AtMost(limit) => {
                Some((format!("{limit} {}", self.unit), self.figures[1]? <= limit))
            }
        }
    }
}

pub struct Table<'a> {
    options: &'a Options,
    title: String,
    pub rows: Vec<Row>,
}

impl<'a> Table<'a> {
    /// A table that gets no row prints nothing.
    pub fn new(options: &'a Options, title: String) -> Self {
        let rows = Vec::new();
        Self { options, title, rows }
    }

    /// Leaves out a row that was only measured on the way to another.
    pub fn add(&mut self, row: Row) {
        if !self.options.wants(&row.name) {
            return;
        }
        if self.rows.is_empty() {
            println!("\n### {}\n", self.title);
            println!("| Work | Peer | Sorted sets | rankboard | Ratio | Target | Met |");
            println!("|---|---|--:|--:|--:|--:|---|");
        }
        let [theirs, ours] = row
            .figures
            .map(|figure| figure.map_or(String::new(), |n| format!("{} {}", number(n), row.unit)));
        let peer = if theirs.is_empty() { "" } else { &row.peer };
        let ratio = row.ratio().map_or(String::new(), |n| number(n) + "x");
        let (target, met) = match row.verdict() {
            Some((target, met)) => (target, if met { "yes" } else { "**no**" }),
            None => Default::default(),
        };
        let name = &row.name;
        println!("| {name} | {peer} | {theirs} | {ours} | {ratio} | {target} | {met} |");
        self.rows.push(row);
    }
}

/// Three significant digits, or the whole part if that is longer.
pub fn number(value: f64) -> String {
    let places = (2.0 - value.abs().log10().floor()).clamp(0.0, 4.0);
    let scale = 10f64.powf(places);
    ((value * scale).round() / scale).to_string()
}

/// 10000000 as "10 million".
pub fn count(value: u64) -> String {
    match value {
        1_000_000.. => format!("{} million", number(value as f64 / 1e6)),
        1_000.. => format!("{} thousand", number(value as f64 / 1e3)),
        _ => value.to_string(),
    }
}
