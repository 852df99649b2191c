//! Each key is read whole into a spool before anything is printed, so an export that fails prints
//! nothing. A member lives in one bucket, so the buckets of a set can be read one after another and
//! then merged.

mod format;
mod snapshot;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::ops::Range;

use anyhow::{Context, Result, ensure};

use crate::board::{Board, Row};
use crate::connection::Connection;
use crate::decimal;
use crate::spool::{Spool, Spooled};
use crate::terminal::{counted, note, progress};
use format::Format;

/// Write one period's rows to standard output, as CSV or JSON Lines
#[derive(clap::Args)]
#[command(after_help = "\
Every ranked member is listed exactly once. If the board is written meanwhile,
it is read from a short-lived copy on the server, one bucket at a time.

Examples:
  rankboard export game > game.csv
  rankboard export game --period weekly-1 --format jsonl | head -3")]
pub struct Export {
    /// The board, or any bucket of the set
    key: OsString,
    /// Such as daily, weekly-1, 2026-08-22, season:spring or last:7d
    #[arg(short, long)]
    period: Option<String>,
    /// The form of the output
    #[arg(short, long, value_enum, default_value_t = Format::Csv)]
    format: Format,
    /// Fail if the board is written meanwhile, and make no copy
    #[arg(long)]
    no_copy: bool,
}

impl Export {
    pub fn run(self, connection: &mut Connection) -> Result<()> {
        let board = Board::existing(connection, self.key.as_encoded_bytes())?;
        let period = board.label(connection, self.period.as_deref())?;
        let bar = progress("Reading", board.count(connection, &period)?);
        let step = window_step(connection, &board, &period)?;

        let mut spool = Spool::new()?;
        let mut reader = snapshot::Reader::new(&board, &period, !self.no_copy, bar);
        let read = |key: &Vec<u8>| reader.read(connection, key, &mut spool);
        let runs = board.keys.iter().map(read).collect::<Result<Vec<_>>>()?;
        drop(reader);

        // A reshard moves members between buckets, and the count waits for one that is under way.
        board.count(connection, &period)?;
        let parts = board.parts(connection)?;
        let buckets = board.info.buckets();
        ensure!(
            Board::existing(connection, board.key())?.info.buckets() == buckets
                && parts
                    .iter()
                    .all(|part| part.as_ref().is_some_and(|info| info.buckets() == buckets)),
            "the board's buckets changed during the export; run it again"
        );
        ensure!(
            window_step(connection, &board, &period)? == step,
            "the window moved on during the export; run it again"
        );

        self.write(&spool.finish()?, runs, &board.info.ascending())?;
        let hidden: u64 = parts.iter().flatten().map(|info| info.number("hidden")).sum();
        if hidden > 0 {
            note(format!(
                "The export leaves out the board's {}.",
                counted(hidden, "hidden member")
            ));
        }
        Ok(())
    }

    /// Merges runs of rows, each of which is in the board's order.
    fn write(&self, spool: &Spooled, runs: Vec<Range<u64>>, ascending: &[bool]) -> Result<()> {
        let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let mut runs = Vec::from_iter(runs.into_iter().map(|run| spool.rows_in(run)));
        let mut heads = BinaryHeap::new();
        for (index, run) in runs.iter_mut().enumerate() {
            if let Some(row) = run.advance()? {
                heads.push(Reverse((sort_key(row, ascending)?, index)));
            }
        }
        self.format.write_header(&mut output)?;
        let mut rank = 0;
        while let Some(Reverse((_, index))) = heads.pop() {
            rank += 1;
            self.format.write_row(&mut output, rank, runs[index].current())?;
            if let Some(row) = runs[index].advance()? {
                heads.push(Reverse((sort_key(row, ascending)?, index)));
            }
        }
        Ok(output.flush()?)
    }
}

/// Score, then earlier time, then member bytes.
fn sort_key(row: &Row, ascending: &[bool]) -> Result<(Vec<i128>, i64, Vec<u8>)> {
    let column = |(text, &ascends): (&str, &bool)| {
        decimal::parse(text).map(|value| if ascends { value } else { -value })
    };
    let score = row.score.split('#').zip(ascending).map(column).collect::<Option<_>>();
    Ok((score.context("the server sent a score that is no number")?, row.time, row.member.clone()))
}

/// The latest step of a window, which changes the window's order without any write when it ends.
fn window_step(connection: &mut Connection, board: &Board, period: &str) -> Result<Option<String>> {
    let period = period.to_lowercase();
    let span = period.strip_prefix("last:").map(|window| window.trim_end_matches(":best"));
    Ok(match span.and_then(|span| span.chars().last()) {
        Some('d') => Some(board.label(connection, Some("daily"))?),
        Some('h') => Some(board.label(connection, Some("hourly"))?),
        Some(_) => Some((connection.now(board.key())? / 60_000_000).to_string()),
        None => None,
    })
}
