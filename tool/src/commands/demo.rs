use std::ffi::OsString;

use anyhow::{Result, ensure};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::show::View;
use crate::board::{Board, command};
use crate::connection::Connection;
use crate::terminal::{print, progress, quoted};

/// Fill a board with a week of made-up scores, and show it
#[derive(clap::Args)]
#[command(after_help = "\
It never writes to a key that exists. `rankboard rm demo` deletes the board.

Examples:
  rankboard demo
  rankboard demo big --members 1000000")]
pub struct Demo {
    /// The board to make
    #[arg(default_value = "demo")]
    key: OsString,
    /// How many players it has [default: 10000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=100_000_000))]
    members: Option<u64>,
}

/// A source whose offset marks a board as a finished demo.
const MARK: &str = "rankboard-demo";
const DAY_MILLIS: i64 = 86_400_000;
const BATCH: u64 = 2000;

const ADJECTIVES: [&str; 16] = [
    "Amber", "Bold", "Calm", "Dusty", "Eager", "Frosty", "Golden", "Hasty", "Iron", "Jolly",
    "Keen", "Lucky", "Misty", "Nimble", "Quiet", "Swift",
];
const ANIMALS: [&str; 16] = [
    "Badger", "Crane", "Dingo", "Eagle", "Ferret", "Gecko", "Heron", "Ibex", "Jackal", "Koala",
    "Lynx", "Moose", "Newt", "Otter", "Panda", "Raven",
];

impl Demo {
    pub fn run(self, connection: &mut Connection) -> Result<()> {
        let key = self.key.as_encoded_bytes();
        if connection.call(&command("EXISTS", key))? {
            let mark = connection.call::<Option<String>>(command("LB.OFFSET", key).arg(MARK));
            ensure!(
                matches!(mark, Ok(Some(_))) && self.members.is_none(),
                "the key {} exists, and was left as it is; name another, as in `rankboard demo demo2`",
                quoted(key)
            );
        } else {
            fill(connection, key, self.members.unwrap_or(10_000))?;
        }
        let board = Board::existing(connection, key)?;
        Ok(print(View::top(10).render(connection, &board)?)?)
    }
}

fn fill(connection: &mut Connection, key: &[u8], members: u64) -> Result<()> {
    let settings = ["DAILY", "7", "WEEKLY", "4", "ROLLING", "7d"];
    connection.call::<()>(command("LB.CREATE", key).arg(&settings))?;
    let now = connection.now(key)? / 1000;
    let bar = progress("Playing", 8 * members);
    let batches =
        || (0..members).step_by(BATCH as usize).map(|first| first..members.min(first + BATCH));
    for day in 0..7 {
        // Arrows compare with the moment at which movement was turned on, until the next day begins.
        if day == 6 {
            connection.call::<()>(command("LB.ALTER", key).arg(&["MOVEMENT", "daily"]))?;
        }
        let time = now - (6 - day as i64) * DAY_MILLIS;
        for players in batches() {
            let mut events = command("LB.FEED", key);
            events.arg("rankboard-demo-events");
            for player in players.clone() {
                events
                    .arg(day * members + player)
                    .arg(time)
                    .arg(points(player, day))
                    .arg(id(player));
            }
            connection.call::<()>(&events)?;
            bar.inc(players.end - players.start);
        }
    }
    for players in batches() {
        let set_name = |player| command("LB.SETDATA", key).arg(id(player)).arg(name(player)).take();
        connection.call_all::<u64>(&Vec::from_iter(players.clone().map(set_name)))?;
        bar.inc(players.end - players.start);
    }
    connection.call(command("LB.SETOFFSET", key).arg(MARK).arg(1))
}

fn id(player: u64) -> String {
    format!("player:{}", player + 1)
}

fn name(player: u64) -> String {
    let pick = |names: [&'static str; 16], seed| names[(16.0 * chance(player, seed)) as usize];
    format!("{} {}", pick(ADJECTIVES, 10), pick(ANIMALS, 11))
}

/// A day's points. Most players are middling and a few are very good, and everyone's form varies.
fn points(player: u64, day: u64) -> u64 {
    let skill = (20..24).map(|seed| chance(player, seed)).sum::<f64>() / 4.0;
    (2000.0 * skill.powi(2) * (0.7 + 0.6 * chance(player, day))) as u64 + 1
}

/// A number from 0 up to 1 that looks random, and is the same in every demo.
fn chance(player: u64, seed: u64) -> f64 {
    (xxh3_64_with_seed(&player.to_le_bytes(), seed) >> 11) as f64 / (1_u64 << 53) as f64
}
