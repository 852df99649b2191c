//! Markdown tables, printed a row at a time.

use super::row::{Row, number};
use crate::options::Options;

pub struct Table<'a> {
    options: &'a Options,
    pub title: String,
    pub rows: Vec<Row>,
}

impl<'a> Table<'a> {
    /// A table that gets no row prints nothing.
    pub fn new(options: &'a Options, title: String) -> Self {
        Self { options, title, rows: Vec::new() }
    }

    /// Leaves out a row that the options do not ask for, as when one measurement gives two rows.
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
