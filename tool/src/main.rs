//! `rankboard`: the command-line tool for the boards of a server or a cluster.

mod board;
mod cell;
mod commands;
mod connection;
mod decimal;
mod duplicates;
mod spool;
mod terminal;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

/// Looks at leaderboards, and moves them in and out as CSV.
///
/// It finds out by itself whether the server is a cluster, and treats a bucket set as one board.
#[derive(Parser)]
#[command(name = "rankboard", version, after_help = EXAMPLES, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    server: connection::Options,
}

const EXAMPLES: &str = "\
Examples:
  rankboard demo
  rankboard show game --period daily --around ann
  rankboard export game --period weekly-1 > winners.csv
  rankboard --url rediss://db.example.com:6380 import game scores.csv

`rankboard COMMAND --help` has each command's options and examples.";

fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        // With REDIS_URL set, a bare `rankboard` counts as having an argument, and would get no help.
        Err(error) if error.kind() == ErrorKind::MissingSubcommand => {
            return fail(&Arguments::command().render_help().to_string(), 2);
        }
        Err(error) if error.use_stderr() => return fail(&error.to_string(), 2),
        Err(help) => help.exit(),
    };
    let connection = connection::Connection::open(&arguments.server);
    match connection.and_then(|mut connection| arguments.command.run(&mut connection)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => fail(&format!("error: {error:#}"), 1),
    }
}

/// The connection's own errors have another type, so a lost server is never taken for a closed pipe.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn fail(message: &str, code: u8) -> ExitCode {
    for line in hide_passwords(message).lines() {
        let _ = writeln!(io::stderr(), "{}", terminal::printable(line.as_bytes()));
    }
    code.into()
}

/// A URL that is typed in the wrong place is quoted in the message about it.
fn hide_passwords(message: &str) -> String {
    let arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    arguments.fold(message.to_owned(), |message, argument| {
        match argument.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@')) {
            Some((credentials, _)) => message.replace(&format!("//{credentials}@"), "//***@"),
            None => message,
        }
    })
}
