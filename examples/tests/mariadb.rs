//! A MariaDB server on loopback, in a temporary directory, with the recipes' tables.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::process::Command;

use tempfile::TempDir;

use super::program::{Program, python};
use crate::support::Server;

pub struct MariaDb {
    _server: Program,
    dir: TempDir,
    port: u16,
}

/// A program of MariaDB's that works in `dir` and reads none of the machine's configuration.
fn tool(name: &str, dir: &TempDir) -> Command {
    let mut command = Command::new(name);
    command.arg("--no-defaults").arg(format!("--socket={}/socket", dir.path().display()));
    command
}

impl MariaDb {
    pub fn start() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let data = dir.path().join("data");
        fs::create_dir(&data).unwrap();
        let port =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        let mut server = Program::start(
            tool("mariadbd", &dir)
                .args([format!("--datadir={}", data.display()), format!("--port={port}")])
                .args(["--bind-address=127.0.0.1", "--skip-grant-tables", "--user=root"])
                .args(["--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=0"])
                // Defaults that would spoil a careless recipe.
                .args(["--sql-mode=", "--default-time-zone=+05:45"])
                .args(["--character-set-server=utf8mb4", "--collation-server=utf8mb4_general_ci"]),
        );
        server.run_until("MariaDB is ready", |log| log.contains("ready for connections"));
        Program::start(tool("mariadb", &dir).arg("--execute=CREATE DATABASE recipes")).succeeds();
        let db = Self { _server: server, dir, port };
        db.query(include_str!("../../examples/python/schema.sql"));
        db
    }

    /// Runs statements, and gives their rows as lines of tab-separated cells.
    #[track_caller]
    pub fn query(&self, statements: &str) -> String {
        let script = self.dir.path().join("script.sql");
        fs::write(&script, statements).unwrap();
        let mut client = tool("mariadb", &self.dir);
        client.args(["--batch", "--skip-column-names", "--abort-source-on-error", "recipes"]);
        let source = format!("--execute=source {}", script.display());
        Program::start(client.arg(source)).succeeds().trim_end().to_owned()
    }

    pub fn jdbc_url(&self) -> String {
        format!("jdbc:mariadb://127.0.0.1:{}/recipes?user=root", self.port)
    }

    /// Starts a Python recipe that uses this database and `server`.
    pub fn recipe(&self, line: &str, server: &Server) -> Program {
        let url = format!("mysql://root@127.0.0.1:{}/recipes", self.port);
        Program::start(python(line, server).env("MYSQL_URL", url))
    }
}
