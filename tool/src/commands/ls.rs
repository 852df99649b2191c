use std::ffi::OsString;

use anyhow::Result;
use indicatif::{HumanBytes, HumanCount};

use crate::board::{Board, Matches};
use crate::connection::Connection;
use crate::terminal::{counted, note, print, quoted, table};

/// List boards with their members, memory and settings
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rankboard ls\n  rankboard ls 'league:*'")]
pub struct Ls {
    /// Only boards with a key that matches, where * stands for any text
    #[arg(default_value = "*")]
    pattern: OsString,
}

impl Ls {
    pub fn run(self, connection: &mut Connection) -> Result<()> {
        let pattern = self.pattern.as_encoded_bytes();
        let Matches { boards, failures } = Board::matching(connection, pattern)?;
        if boards.is_empty() && failures.is_empty() {
            note(match pattern {
                b"*" => "There are no boards. `rankboard demo` makes one.".into(),
                _ => format!("No board matches {}.", quoted(pattern)),
            });
            return Ok(());
        }
        let rows = boards.iter().map(|board| row(connection, board)).collect::<Result<_>>()?;
        print(table(&["BOARD", "MEMBERS", "MEMORY", "SETTINGS"], &[1, 2], rows))?;
        super::report_failures(&failures, "could not be read")
    }
}

fn row(connection: &mut Connection, board: &Board) -> Result<Vec<String>> {
    let parts = board.parts(connection)?;
    let sum = |field| parts.iter().flatten().map(|info| info.number(field)).sum();
    let mut settings = board.info.settings();
    let lost = parts.iter().filter(|part| part.is_none()).count();
    if lost > 0 {
        settings.push(format!("({} missing)", counted(lost as u64, "bucket")));
    }
    if board.has_copies(connection)? {
        settings.push("(unfinished reshard)".into());
    }
    let (members, bytes) = (HumanCount(sum("members")), HumanBytes(sum("bytes")));
    Ok(vec![board.name(), members.to_string(), bytes.to_string(), settings.join(" ")])
}
