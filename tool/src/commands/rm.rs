use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};

use anyhow::{Result, ensure};

use crate::board::{Board, command};
use crate::connection::Connection;
use crate::terminal::{counted, print, quoted};

/// Delete a board or a whole bucket set, after asking
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rankboard rm demo\n  rankboard rm game:0 --yes")]
pub struct Rm {
    /// The board, or any bucket of the set
    key: OsString,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

impl Rm {
    pub fn run(self, connection: &mut Connection) -> Result<()> {
        let named = self.key.as_encoded_bytes();
        let board = Board::existing(connection, named)?;
        let parts = board.parts(connection)?;
        let members =
            counted(parts.iter().flatten().map(|info| info.number("members")).sum(), "member");
        let what = match &board.keys[..] {
            [first, .., last] => format!("the set {} to {}", quoted(first), quoted(last)),
            _ => format!("the board {}", quoted(named)),
        };
        if !self.yes {
            ensure!(io::stdin().is_terminal(), "add --yes to delete {what}, which has {members}");
            let question = format!("Delete {what}, with {members}, all periods and settings?");
            ensure!(confirm(&question)?, "nothing was deleted");
        }
        // The key of a lost bucket may hold something else by now. The named key goes last, so that
        // the same command can finish a run that was interrupted.
        let present = board.keys.iter().zip(&parts).filter(|(_, part)| part.is_some());
        let others = present.map(|(key, _)| key).filter(|key| *key != named);
        connection.call_all::<u64>(&Vec::from_iter(others.map(|key| command("UNLINK", key))))?;
        connection.call::<u64>(&command("UNLINK", named))?;
        Ok(print(format!("Deleted {what}, which had {members}."))?)
    }
}

fn confirm(question: &str) -> Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
