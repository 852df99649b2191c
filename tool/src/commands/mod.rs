//! The tool's commands. Each module has one command's arguments, help and work.

mod demo;
mod erase;
mod export;
mod import;
mod ls;
mod reshard;
mod rm;
mod show;

use anyhow::{Result, ensure};

use crate::connection::Connection;
use crate::terminal::{counted, note, printable};

#[derive(clap::Subcommand)]
pub enum Command {
    Ls(ls::Ls),
    Show(show::Show),
    Export(export::Export),
    Import(import::Import),
    Reshard(reshard::Reshard),
    Erase(erase::Erase),
    Rm(rm::Rm),
    Demo(demo::Demo),
}

impl Command {
    pub fn run(self, connection: &mut Connection) -> Result<()> {
        match self {
            Self::Ls(command) => command.run(connection),
            Self::Show(command) => command.run(connection),
            Self::Export(command) => command.run(connection),
            Self::Import(command) => command.run(connection),
            Self::Reshard(command) => command.run(connection),
            Self::Erase(command) => command.run(connection),
            Self::Rm(command) => command.run(connection),
            Self::Demo(command) => command.run(connection),
        }
    }
}

/// Ends a command that has gone on past the boards on which it failed.
fn report_failures(failures: &[anyhow::Error], outcome: &str) -> Result<()> {
    for failure in failures {
        note(printable(format!("{failure:#}").as_bytes()));
    }
    ensure!(failures.is_empty(), "{} {outcome}", counted(failures.len() as u64, "board"));
    Ok(())
}
