//! A board as its users see it: one key, or all the buckets of a set.

mod info;

use std::collections::BTreeMap;

use anyhow::Result;
use redis::{Cmd, cmd};

use crate::connection::Connection;
use crate::terminal::printable;
pub use info::Info;

pub struct Board {
    /// The board's key, or that of each bucket in order.
    pub keys: Vec<Vec<u8>>,
    /// The settings, as one of the keys has them.
    pub info: Info,
}

impl Board {
    /// The board or set that `key` belongs to. A missing key is an empty plain board.
    pub fn at(connection: &mut Connection, key: &[u8]) -> Result<Self> {
        Ok(Self::new(key, connection.call(&info_command(key))?))
    }

    /// The boards with a key that matches a glob pattern, in the order of their keys.
    pub fn matching(connection: &mut Connection, pattern: &[u8]) -> Result<Vec<Self>> {
        let keys = Vec::from_iter(connection.scan_boards(pattern)?);
        let mut boards = BTreeMap::new();
        for keys in keys.chunks(1000) {
            for (key, info) in keys.iter().zip(infos(connection, keys)?) {
                let first = set_prefix(key, &info).map(|prefix| bucket_key(prefix, 0));
                let identity = (first.clone().unwrap_or(key.clone()), first.is_some());
                // While a set grows, its buckets disagree on their number.
                let is_larger = |known: &Self| info.buckets() > known.info.buckets();
                if info.exists() && boards.get(&identity).is_none_or(is_larger) {
                    boards.insert(identity, Self::new(key, info));
                }
            }
        }
        Ok(boards.into_values().collect())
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
        let own =
            |(number, info): (usize, Info)| (info.get("bucket") == Some(number)).then_some(info);
        Ok(infos.map(own).collect())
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

fn infos(connection: &mut Connection, keys: &[Vec<u8>]) -> Result<Vec<Info>> {
    connection.call_all(&Vec::from_iter(keys.iter().map(|key| info_command(key))))
}
