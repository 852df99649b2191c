use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};

use anyhow::{Result, ensure};

use super::reshard::holdings;
use crate::board::{Board, command};
use crate::connection::{CallError, Connection};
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
        let copies = copies(connection, &board, named)?;
        let reshard = if copies.is_empty() { "" } else { " with its unfinished reshard" };
        let what = match &board.keys[..] {
            [first, .., last] => format!("the set {} to {}{reshard}", quoted(first), quoted(last)),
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
        let others = present.map(|(key, _)| key).chain(&copies).filter(|key| *key != named);
        connection.call_all::<u64>(&Vec::from_iter(others.map(|key| command("UNLINK", key))))?;
        connection.call::<u64>(&command("UNLINK", named))?;
        Ok(print(format!("Deleted {what}, which had {members}."))?)
    }
}

/// The new buckets and spare keys that an unfinished reshard of this set has made.
fn copies(connection: &mut Connection, board: &Board, named: &[u8]) -> Result<Vec<Vec<u8>>> {
    let extras = board.extras(connection)?;
    if extras.is_empty() {
        return Ok(Vec::new());
    }
    let keys = extras.iter().map(|extra| extra.key.clone());
    let keys = Vec::from_iter([named.to_vec()].into_iter().chain(keys));
    let is_own = match holdings(connection, &keys) {
        Ok(held) => {
            let ids =
                Vec::from_iter(held.iter().map(|held| held.bucket().map(|state| &state.set_id)));
            Vec::from_iter(ids[1..].iter().map(|id| id.is_some() && *id == ids[0]))
        }
        // The ids of sets cannot be read, but a full server is when deleting matters most.
        Err(error) if matches!(CallError::code_of(&error), Some("OOM" | "NOPERM")) => {
            extras.iter().map(|extra| extra.is_copy).collect()
        }
        Err(error) => return Err(error),
    };
    Ok(extras
        .into_iter()
        .zip(is_own)
        .filter_map(|(extra, is_own)| is_own.then_some(extra.key))
        .collect())
}

fn confirm(question: &str) -> Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
