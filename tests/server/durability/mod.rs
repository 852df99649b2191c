//! Nothing that was acknowledged is lost or counted twice.

mod clocks;
mod copies;
mod digest;
mod exactly_once;
mod files;
mod first_release;
mod fixtures;
mod leaps;
mod ledger;
mod missed_writes;
mod replicas;
mod second_release;
mod upgrade;

use crate::support::{Client, Command, Reply, cmd};

const AOF: [&str; 2] = ["appendonly yes", "appendfsync always"];

/// Fills a board that needs several chunks.
fn fill_large(client: &mut Client, key: &str) {
    let entry = |all: Command, n| all.arg(n % 97).arg(format!("{n:060}"));
    client.ok(cmd("LB.CREATE").arg(key).words("YEARLY 100"));
    client.ok((0..2000).fold(cmd("LB.MINCRBY").arg(key), entry));
}

/// The commands of an AOF, or of any other file in the form that clients send.
fn decode(mut bytes: &[u8]) -> Vec<Command> {
    let mut parser = redis::Parser::new();
    let command =
        |words: Reply| Command(words.items().iter().map(|word| word.bytes().into()).collect());
    let length = bytes.len();
    let commands: Vec<_> = std::iter::from_fn(|| parser.parse_value(&mut bytes).ok())
        .map(Reply::from)
        .map(command)
        .collect();
    assert_eq!(encode(&commands).len(), length, "the file holds more than commands");
    commands
}

fn encode(commands: &[Command]) -> Vec<u8> {
    commands.iter().flat_map(|command| redis::pack_command(&command.0)).collect()
}
