use std::ffi::OsString;

use anyhow::{Context, Result, anyhow, ensure};

use crate::board::{Board, Matches, command};
use crate::connection::{CallError, Connection};
use crate::terminal::{counted, note, print, progress, quoted, table};

/// Remove a person from every period of every board, and say where they were
#[derive(clap::Args)]
#[command(after_help = "\
A hidden member stays hidden, so that erasing lifts no ban. Such a board keeps
the name until LB.UNHIDE, and the report says so.

Examples:
  rankboard erase user:4711
  rankboard erase user:4711 'league:*'")]
pub struct Erase {
    /// The member to remove
    member: OsString,
    /// Only from boards with a key that matches, where * stands for any text
    #[arg(default_value = "*")]
    pattern: OsString,
}

#[derive(Default)]
struct Outcome {
    was_removed: bool,
    /// The key that still has the member among its hidden ones.
    hidden_on: Option<Vec<u8>>,
    /// Whether a reshard holds copies of the board, which take no writes from clients.
    has_copies: bool,
}

impl Erase {
    pub fn run(self, connection: &mut Connection) -> Result<()> {
        let member = self.member.as_encoded_bytes();
        let pattern = self.pattern.as_encoded_bytes();
        let Matches { boards, mut failures } = Board::matching(connection, pattern)?;
        ensure!(
            boards.len() + failures.len() > 0,
            "no board matches {}, so nothing was erased; `rankboard ls` lists them",
            quoted(pattern)
        );
        let (mut rows, mut removed, mut hidden) = (Vec::new(), 0, 0);
        for board in progress("Erasing", boards.len() as u64).wrap_iter(boards.iter()) {
            match erase(connection, board, member).with_context(|| quoted(board.key())) {
                Ok(outcome) => {
                    removed += u64::from(outcome.was_removed);
                    hidden += u64::from(outcome.hidden_on.is_some());
                    rows.extend(outcome.describe().map(|text| vec![board.name(), text]));
                    if outcome.has_copies {
                        failures.push(anyhow!(
                            "{}: an unfinished reshard may have a copy of the member; finish it \
                             with `rankboard reshard`, and erase again",
                            quoted(board.key())
                        ));
                    }
                }
                // Without a server, each further board would only wait for the time-out.
                Err(error) if error.is::<CallError>() && CallError::code_of(&error).is_none() => {
                    failures.push(error.context("stopped, and searched no further"));
                    break;
                }
                Err(error) => failures.push(error),
            }
        }
        // A closed pipe must not hide a failure.
        let printed = if rows.is_empty() { Ok(()) } else { print(table(&[], &[], rows)) };
        let searched = counted(boards.len() as u64, "board");
        note(format!("Removed {} from {removed} of {searched}.", quoted(member)));
        if hidden > 0 {
            let boards = counted(hidden, "board");
            note(format!(
                "The name stays on {boards}, as a ban. LB.UNHIDE lifts it and erases the name."
            ));
        }
        super::report_failures(&failures, "may still have the member")?;
        Ok(printed?)
    }
}

impl Outcome {
    fn describe(&self) -> Option<String> {
        let hidden = self.hidden_on.as_ref().map(|key| format!("still hidden on {}", quoted(key)));
        match (self.was_removed, hidden) {
            (true, Some(hidden)) => Some(format!("removed; {hidden}")),
            (true, None) => Some("removed".into()),
            (false, hidden) => hidden,
        }
    }
}

fn erase(connection: &mut Connection, board: &Board, member: &[u8]) -> Result<Outcome> {
    let has_copies = board.has_copies(connection)?;
    if has_copies && !board.is_set() {
        return Ok(Outcome { has_copies, ..Outcome::default() });
    }
    let bucket = board.bucket_of(member);
    let key = &board.keys[bucket];
    let info = if board.is_set() { &Board::at(connection, key)?.info } else { &board.info };
    let is_there = !board.is_set() || info.get("bucket") == Some(bucket);
    ensure!(is_there, "the member's bucket {} is missing", quoted(key));
    let was_removed = match connection.call(command("LB.REM", key).arg(member)) {
        Err(error) if CallError::code_of(&error) == Some("WRONGBUCKET") => {
            let current = Board::at(connection, key)?;
            return match current.keys.len() {
                // A bucket that was copied out of its set, and that the member was never in.
                1 => Ok(Outcome::default()),
                count if count > board.keys.len() => erase(connection, &current, member),
                _ => Err(error),
            };
        }
        reply => reply?,
    };
    let is_hidden = info.number("hidden") > 0 && is_hidden(connection, key, member)?;
    Ok(Outcome { was_removed, hidden_on: is_hidden.then(|| key.clone()), has_copies })
}

/// Only the list tells of a hidden member who has no entry.
fn is_hidden(connection: &mut Connection, key: &[u8], member: &[u8]) -> Result<bool> {
    let mut cursor = String::from("0");
    loop {
        let (next, members): (String, Vec<Vec<u8>>) =
            connection.call(command("LB.HIDDEN", key).arg(cursor).arg(1000).arg("LOCAL"))?;
        match members.iter().find(|listed| listed.as_slice() >= member) {
            Some(listed) => return Ok(listed == member),
            None if next == "0" => return Ok(false),
            None => cursor = next,
        }
    }
}
