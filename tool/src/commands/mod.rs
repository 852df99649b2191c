//! The tool's commands. Each file has one command's arguments, help and work.

mod ls;

use anyhow::Result;

use crate::connection::Connection;

#[derive(clap::Subcommand)]
pub enum Command {
    Ls(ls::Ls),
}

impl Command {
    pub fn run(self, connection: &mut Connection) -> Result<()> {
        match self {
            Self::Ls(command) => command.run(connection),
        }
    }
}
