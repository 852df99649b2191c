//! A board as its users see it: one key, or all the buckets of a set.

mod growth;
mod info;
mod row;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use redis::{Cmd, Value, cmd};

use crate::connection::{CallError, Connection};
use crate::terminal::{printable, quoted};
pub use growth::spare_key;
pub use info::Info;
pub use row::Row;

pub struct Board {
    /// The board's key, or that of each bucket in order.
    pub keys: Vec<Vec<u8>>,
    /// The settings, as one of the keys has them.
    pub info: Info,
}

/// What a search by pattern has found.
pub struct Matches {
    /// In the order of their keys.
    pub boards: Vec<Board>,
    /// Why each other key could not be read, as when it is only partly imported.
    pub failures: Vec<anyhow::Error>,
}

impl Board {
    /// The board or set that `key` belongs to. A missing key is an empty plain board.
    pub fn at(connection: &mut Connection, key: &[u8]) -> Result<Self> {
        Ok(Self::new(key, connection.call(&info_command(key)).with_context(|| quoted(key))?))
    }

    /// As [`Self::at`], but a missing key is an error, since it is most likely a typing mistake.
    pub fn existing(connection: &mut Connection, key: &[u8]) -> Result<Self> {
        let board = Self::at(connection, key)?;
        ensure!(
            board.info.exists(),
            "there is no board {}; `rankboard ls` lists them",
            quoted(key)
        );
        Ok(board)
    }

    /// As [`Self::at`], for a key that the user has not named and that may hold anything.
    pub fn find(connection: &mut Connection, key: &[u8]) -> Result<Option<Self>> {
        match Self::at(connection, key) {
            Err(error) if matches!(CallError::code_of(&error), Some("WRONGTYPE" | "NOPERM")) => {
                Ok(None)
            }
            board => Ok(Some(board?).filter(|board| board.info.exists())),
        }
    }

    /// The boards with a key that matches a glob pattern.
    pub fn matching(connection: &mut Connection, pattern: &[u8]) -> Result<Matches> {
        let keys = Vec::from_iter(connection.scan_boards(pattern)?);
        // A server without the module has no boards, but is more likely the wrong server.
        if keys.is_empty()
            && let Err(error) = connection.call::<()>(&info_command(pattern))
            && CallError::code_of(&error) == Some("ERR")
        {
            return Err(error);
        }
        let (mut boards, mut failures) = (BTreeMap::new(), Vec::new());
        for keys in keys.chunks(1000) {
            for (key, info) in keys.iter().zip(infos(connection, keys)?) {
                let Ok(info) = info.map_err(|error| failures.push(error.context(quoted(key))))
                else {
                    continue;
                };
                let first = set_prefix(key, &info).map(|prefix| bucket_key(prefix, 0));
                let identity = (first.clone().unwrap_or(key.clone()), first.is_some());
                // While a set grows, its buckets disagree on their number.
                let is_larger = |known: &Self| info.buckets() > known.info.buckets();
                if info.exists() && boards.get(&identity).is_none_or(is_larger) {
                    boards.insert(identity, Self::new(key, info));
                }
            }
        }
        // The spare key of a reshard is part of its set, unless that was not found.
        let sets = BTreeSet::from_iter(boards.keys().filter(|(_, is_set)| *is_set).cloned());
        boards.retain(|(key, _), Self { info, .. }| {
            let prefix = growth::spare_owner(key, info).and_then(|owner| set_prefix(owner, info));
            prefix.is_none_or(|prefix| !sets.contains(&(bucket_key(prefix, 0), true)))
        });
        Ok(Matches { boards: boards.into_values().collect(), failures })
    }

    fn new(key: &[u8], info: Info) -> Self {
        let keys = match set_prefix(key, &info).zip(info.buckets()) {
            Some((prefix, count)) => (0..count).map(|number| bucket_key(prefix, number)).collect(),
            None => vec![key.to_vec()],
        };
        Self { keys, info }
    }

    /// The key through which the whole board is read.
    pub fn key(&self) -> &[u8] {
        &self.keys[0]
    }

    pub fn name(&self) -> String {
        printable(self.key())
    }

    pub fn is_set(&self) -> bool {
        self.keys.len() > 1
    }

    /// The position in `keys` of the member's bucket.
    pub fn bucket_of(&self, member: &[u8]) -> usize {
        if self.is_set() { crc32fast::hash(member) as usize % self.keys.len() } else { 0 }
    }

    /// What each key holds, or `None` for a bucket that is lost.
    pub fn parts(&self, connection: &mut Connection) -> Result<Vec<Option<Info>>> {
        if !self.is_set() {
            return Ok(vec![Some(self.info.clone())]);
        }
        let infos = infos(connection, &self.keys)?.into_iter().enumerate();
        let own = |(number, info): (usize, Result<Info>)| match info {
            Err(error) if CallError::code_of(&error) == Some("WRONGTYPE") => Ok(None),
            info => Ok(Some(info?).filter(|info| info.get("bucket") == Some(number))),
        };
        infos.map(own).collect()
    }

    /// How many members the period has. It fails for a period that the board lacks, or a lost bucket.
    pub fn count(&self, connection: &mut Connection, period: &str) -> Result<u64> {
        connection.call(command("LB.CARD", self.key()).arg("PERIOD").arg(period))
    }

    /// The label of a period, or of the default one. Unlike `daily` or `daily-1`, a label still means
    /// the same period after midnight. Anything else is returned as it is, for the server to judge.
    pub fn label(&self, connection: &mut Connection, period: Option<&str>) -> Result<String> {
        let period = period.map_or_else(|| self.info.period_names().remove(0), String::from);
        let (kind, back) = period.split_once('-').unwrap_or((&period, "0"));
        let is_kind = info::KINDS.iter().any(|(name, _)| name.eq_ignore_ascii_case(kind));
        let (true, Ok(back)) = (is_kind, back.parse::<u32>()) else {
            return Ok(period);
        };
        let mut history = command("LB.HISTORY", self.key());
        let history: Vec<(Vec<u8>, Value, Value)> =
            connection.call(history.arg("").arg(kind).arg(u64::from(back) + 1))?;
        let label = history.into_iter().nth(back as usize);
        Ok(label.and_then(|(label, ..)| String::from_utf8(label).ok()).unwrap_or(period))
    }
}

pub fn bucket_key(prefix: &[u8], number: usize) -> Vec<u8> {
    [prefix, number.to_string().as_bytes()].concat()
}

/// What comes before the number in the keys of a set. A bucket that was copied or renamed has none.
pub fn set_prefix<'a>(key: &'a [u8], info: &Info) -> Option<&'a [u8]> {
    key.strip_suffix(info.get::<String>("bucket")?.as_bytes())
}

/// A command on a key, to which more arguments can be added.
pub fn command(name: &str, key: &[u8]) -> Cmd {
    cmd(name).arg(key).take()
}

fn info_command(key: &[u8]) -> Cmd {
    command("LB.INFO", key)
}

fn infos(connection: &mut Connection, keys: &[Vec<u8>]) -> Result<Vec<Result<Info>>> {
    connection.call_each(&Vec::from_iter(keys.iter().map(|key| info_command(key))))
}
