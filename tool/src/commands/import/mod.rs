//! An import has two passes. The first checks the whole file and spools its rows, and the second
//! sends them. So a bad line costs nothing, and the file may be a pipe.

mod batches;
mod check;
mod columns;
mod numbers;
mod records;
mod send;
mod times;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;

use crate::board::Board;
use crate::connection::Connection;
use crate::spool::temporary_file;
use crate::terminal::{counted, note, print, printable, quoted};
use columns::ColumnNames;
use numbers::Mark;

/// Read scores from a CSV file into one period, or add them as events
#[derive(clap::Args)]
#[command(after_help = "\
The file needs a header with `member` and `score`, and may have `time` and `data`.
All of it is checked before anything is written. If an import is interrupted, run
the same command again: nothing counts twice.

Examples:
  rankboard import game scores.csv
  rankboard import game week.csv --period 2026-W34 --force
  rankboard import game bonuses.csv --add --member-column email
  rankboard export old | rankboard import new -")]
pub struct Import {
    /// The board, or any bucket of the set
    key: OsString,
    /// The CSV file, or - for standard input
    file: PathBuf,
    /// The period to set, such as daily-1 or 2026-W34 [default: the board's]
    #[arg(short, long)]
    period: Option<String>,
    /// Write to the period even if it is sealed
    #[arg(long)]
    force: bool,
    /// Add each row to the member's score, in every period that its time falls in
    #[arg(long, conflicts_with_all = ["period", "force"])]
    add: bool,
    /// Add a file that has been added to this board before
    #[arg(long, requires = "add")]
    again: bool,
    #[command(flatten)]
    dialect: Dialect,
}

/// What a file does not say about itself.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading the file")]
struct Dialect {
    #[command(flatten)]
    names: ColumnNames,
    /// The decimal mark, where 1,234 or 1.234 could mean either
    #[arg(long, value_enum, value_name = "MARK")]
    decimal: Option<Mark>,
    /// The form of times that are not ISO or Unix, such as '%d/%m/%Y %H:%M'
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<String>,
    /// The zone of times that name none [default: the board's]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    tz: Option<String>,
    /// The text's encoding, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
}

fn encoding(name: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(name.as_bytes()).context("try utf-8, windows-1252 or utf-16")
}

/// A set's name without a bucket's number is most likely meant as the set, and not as a new board.
fn require_no_set(connection: &mut Connection, key: &[u8]) -> Result<()> {
    for first in [[key, b":0"].concat(), [key, b"0"].concat()] {
        ensure!(
            Board::find(connection, &first)?.is_none_or(|set| !set.is_set() || set.key() != first),
            "there is no board {}, but there is the set {}; use that key, or make the board with LB.CREATE",
            quoted(key),
            quoted(&first)
        );
    }
    Ok(())
}

impl Import {
    pub fn run(self, connection: &mut Connection) -> Result<()> {
        let board = Board::at(connection, self.key.as_encoded_bytes())?;
        if !board.info.exists() {
            require_no_set(connection, board.key())?;
        }
        let period = board.label(connection, self.period.as_deref())?;
        board.count(connection, &period)?;
        let now = connection.now(board.key())?;
        let file = self.open().with_context(|| format!("cannot read {:?}", self.file))?;
        let checked = check::check(&file, &self.dialect, &board.info, now, self.add)
            .context("nothing was imported")?;
        if !checked.unused_columns.is_empty() {
            let names = Vec::from_iter(checked.unused_columns.iter().map(quoted));
            note(format!("Columns left out: {}.", names.join(", ")));
        }

        let name = quoted(board.key());
        let summary = if self.add {
            let added = send::add(connection, &board, &checked, now, self.again)?;
            format!("Added {} to {name}.", counted(added, "row"))
        } else {
            send::set(connection, &board, &checked, now, &period, self.force)?;
            let period = printable(period.as_bytes());
            format!("Set {} in period {period} of {name}.", counted(checked.count, "score"))
        };
        if !board.info.exists() && checked.count > 0 {
            note(format!("{name} is a new plain board, which ranks the highest score first."));
        }
        Ok(print(summary)?)
    }

    /// A file that can be read more than once.
    fn open(&self) -> Result<File> {
        let mut source: Box<dyn io::Read> = if self.file.as_os_str() == "-" {
            ensure!(
                !io::stdin().is_terminal(),
                "standard input is a terminal; pipe a file into it"
            );
            Box::new(io::stdin())
        } else {
            let file = File::open(&self.file)?;
            if file.metadata()?.is_file() {
                return Ok(file);
            }
            Box::new(file)
        };
        let mut copy = temporary_file()?;
        io::copy(&mut source, &mut copy)?;
        Ok(copy)
    }
}
