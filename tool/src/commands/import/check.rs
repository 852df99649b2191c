//! The first pass: every row of the file is checked and spooled.

use std::fs::File;
use std::io::Seek;

use anyhow::{Context, Result, anyhow, bail, ensure};
use xxhash_rust::xxh3::Xxh3Default;

use super::Dialect;
use super::columns::Columns;
use super::numbers::{Mark, Numbers, billionths};
use super::records::Record;
use super::times::Times;
use crate::board::{Info, Row};
use crate::cell;
use crate::duplicates::Duplicates;
use crate::spool::{Spool, Spooled};
use crate::terminal::{counted, progress, quoted};

/// The server's limit for a member, and for data.
const TEXT_BYTES: usize = 4096;

pub struct Checked {
    pub rows: Spooled,
    pub count: u64,
    /// The same for files that have the same rows, however they were saved.
    pub fingerprint: u128,
    /// The row with the earliest time, if the file has times.
    pub earliest: Option<Row>,
    pub has_data: bool,
    pub unused_columns: Vec<String>,
}

impl Checked {
    /// The first row for which `is_wanted` holds, given its index.
    pub fn find(&self, is_wanted: impl Fn(u64, &Row) -> bool) -> Result<Row> {
        let (mut rows, mut index) = (self.rows.rows(), 0);
        while !is_wanted(index, rows.advance()?.context("a spooled row is missing")?) {
            index += 1;
        }
        Ok(rows.current().clone())
    }
}

/// Events may repeat a member, and have no data.
pub fn check(
    file: &File,
    dialect: &Dialect,
    board: &Info,
    now: i64,
    are_events: bool,
) -> Result<Checked> {
    let times = Times::new(dialect, board, now)?;
    let score_columns = board.ascending().len();
    let mut mark = dialect.decimal;
    loop {
        let pass = Pass { dialect, times: &times, score_columns, are_events };
        match pass.run(file, mark)? {
            (checked, None) => return Ok(checked),
            (_, proven) => mark = proven,
        }
    }
}

struct Pass<'a> {
    dialect: &'a Dialect,
    times: &'a Times<'a>,
    score_columns: usize,
    are_events: bool,
}

impl Pass<'_> {
    /// Also returns a decimal mark if the file must be read again with that one.
    fn run(&self, mut file: &File, mark: Option<Mark>) -> Result<(Checked, Option<Mark>)> {
        let bar = progress("Checking", file.metadata()?.len());
        let (mut columns, mut records) = Columns::find(file, self.dialect)?;
        columns.data = columns.data.filter(|_| !self.are_events);
        let mut numbers = Numbers::new(mark, columns.delimiter);
        let mut duplicates = (!self.are_events).then(Duplicates::new).transpose()?;
        let (mut spool, mut fingerprint) = (Spool::new()?, Xxh3Default::new());
        let (mut row, mut earliest, mut count) = (Row::default(), None::<Row>, 0_u64);
        let mut is_ranked = false;

        while let Some(record) = records.advance()? {
            self.read_row(&record, &columns, &mut numbers, &mut row)
                .map_err(|error| {
                    // A sum at the foot of a sheet usually lacks a member or a time.
                    let label = record.cells().find(|cell| is_total(cell.as_bytes()));
                    label.map_or(error, |label| total_row(label.as_bytes()))
                })
                .with_context(|| format!("line {}", record.line))?;
            spool.push(&row)?;
            add_to_fingerprint(&mut fingerprint, &row);
            if let Some(duplicates) = &mut duplicates {
                duplicates.add(&row.member, row.line)?;
            }
            if columns.time.is_some() && earliest.as_ref().is_none_or(|first| row.time < first.time)
            {
                earliest = Some(row.clone());
            }
            is_ranked = columns.rank.is_some_and(|rank| !record.cell(rank).is_empty());
            count += 1;
            if count.is_multiple_of(8192) {
                bar.set_position(file.stream_position()?);
            }
        }

        if !is_ranked && count > 1 && is_total(&row.member) {
            return Err(total_row(&row.member).context(format!("line {}", row.line)));
        }
        let checked = Checked {
            rows: spool.finish()?,
            count,
            fingerprint: fingerprint.digest128(),
            earliest,
            has_data: columns.data.is_some(),
            unused_columns: columns.unused(),
        };
        if let Some((first, second)) = duplicates.map(Duplicates::find).transpose()?.flatten() {
            let member = quoted(checked.find(|_, row| row.line == first)?.member);
            bail!(
                "line {second}: {member} is on line {first} too; keep one, or sum them with --add"
            );
        }
        Ok((checked, numbers.finish()?))
    }

    fn read_row(
        &self,
        record: &Record,
        columns: &Columns,
        numbers: &mut Numbers,
        row: &mut Row,
    ) -> Result<()> {
        if let Some(extra) = record.cells().skip(columns.header.len()).find(|cell| !cell.is_empty())
        {
            bail!(
                "{} lies beyond the header's {}; put quotes around a cell that has {} in it",
                quoted(extra),
                counted(columns.header.len() as u64, "column"),
                quoted([columns.delimiter])
            );
        }
        let (member, score) = (record.cell(columns.member), record.cell(columns.score));
        ensure!(!member.is_empty(), "the member is empty");
        ensure!(
            !member.contains(|character: char| character.is_ascii_control() && character != '\t'),
            "the member {} has a line break or another control character; is a quote missing?",
            quoted(member)
        );
        ensure!(
            !cell::is_rounded_number(member),
            "the member {} is a long number that a spreadsheet has rounded; save the column as text",
            quoted(member)
        );
        ensure!(
            !cell::is_formula_error(member),
            "the member {} is a spreadsheet's error; mend the formula, or delete the row",
            quoted(member)
        );
        read_text("member", member, &mut row.member)?;
        read_text("data", columns.data.map_or("", |data| record.cell(data)), &mut row.data)?;

        ensure!(!score.is_empty(), "the score of {} is empty", quoted(member));
        row.score.clear();
        for (index, number) in score.split('#').enumerate() {
            row.score.extend((index > 0).then_some('#'));
            ensure!(!number.is_empty(), "the score {} is not a number", quoted(score));
            numbers.read(number, record.line, &mut row.score)?;
        }
        ensure!(
            score.split('#').count() == self.score_columns,
            "the score {} does not have the board's {}; LB.CREATE sets them with ORDER",
            quoted(score),
            counted(self.score_columns as u64, "column")
        );
        row.time = columns.time.map_or(Ok(0), |time| self.times.read(record.cell(time)))?;
        row.line = record.line;
        Ok(())
    }
}

fn read_text(what: &str, text: &str, output: &mut Vec<u8>) -> Result<()> {
    output.clear();
    output.extend_from_slice(&cell::read(text));
    ensure!(
        output.len() <= TEXT_BYTES,
        "the {what} has {} bytes; the limit is {TEXT_BYTES}",
        output.len()
    );
    Ok(())
}

fn add_to_fingerprint(fingerprint: &mut Xxh3Default, row: &Row) {
    let length = row.member.len() as u64;
    for part in [&length.to_le_bytes()[..], &row.time.to_le_bytes(), &row.member] {
        fingerprint.update(part);
    }
    for number in row.score.split('#') {
        fingerprint.update(&billionths(number).to_le_bytes());
    }
}

fn total_row(label: &[u8]) -> anyhow::Error {
    anyhow!(
        "{} looks like the sum of the rows above; delete it, or move it up if it is a member",
        quoted(label)
    )
}

fn is_total(member: &[u8]) -> bool {
    let word = member.strip_suffix(b":").unwrap_or(member);
    ["total", "totals", "grand total", "total result", "sum"]
        .iter()
        .any(|total| word.eq_ignore_ascii_case(total.as_bytes()))
}
