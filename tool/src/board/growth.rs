//! The keys that an unfinished reshard keeps beside a set.
//!
//! They are found with `LB.INFO`, since `LB.SPLIT` is refused at `maxmemory` and to most users.

use anyhow::Result;

use super::{Board, Info, bucket_key, infos, set_prefix};
use crate::connection::{CallError, Connection};

const MOST_BUCKETS: usize = 1024;

/// A bucket that is not among the keys of its set.
pub struct Extra {
    pub key: Vec<u8>,
    /// Whether only a reshard can have made it. Otherwise it may be left from an earlier, larger set.
    pub is_copy: bool,
}

/// Where the members that stay in an old bucket are gathered, until the server renames it.
pub fn spare_key(key: &[u8]) -> Vec<u8> {
    [key, b":split{", key, b"}"].concat()
}

/// The key of the old bucket, if `key` is its spare.
pub fn spare_owner<'a>(key: &'a [u8], info: &Info) -> Option<&'a [u8]> {
    let owner = &key[..key.len().checked_sub(spare_key(b"").len())? / 2];
    (set_prefix(owner, info).is_some() && spare_key(owner) == key).then_some(owner)
}

impl Board {
    /// Whether a reshard has begun to copy this set and has not switched it.
    pub fn has_copies(&self, connection: &mut Connection) -> Result<bool> {
        let is_spare = spare_owner(self.key(), &self.info).is_some();
        let nearest = self.extras_below(connection, self.keys.len() + 1)?;
        Ok(is_spare || nearest.iter().any(|extra| extra.is_copy))
    }

    /// The spare keys of the set, and the buckets with its prefix that are numbered beyond it.
    pub fn extras(&self, connection: &mut Connection) -> Result<Vec<Extra>> {
        self.extras_below(connection, MOST_BUCKETS)
    }

    fn extras_below(&self, connection: &mut Connection, end: usize) -> Result<Vec<Extra>> {
        let count = self.keys.len();
        let Some(prefix) = self.key().strip_suffix(b"0").filter(|_| self.is_set()) else {
            return Ok(Vec::new());
        };
        let spares = self.keys.iter().map(|key| spare_key(key));
        let keys =
            Vec::from_iter(spares.chain((count..end).map(|number| bucket_key(prefix, number))));
        let mut extras = Vec::new();
        for (number, (info, key)) in infos(connection, &keys)?.into_iter().zip(keys).enumerate() {
            match info {
                Ok(info) if info.get("bucket") == Some(number) => {
                    // Until the switch, a new bucket gives the old count.
                    let is_copy = number < count || info.buckets() == Some(count);
                    extras.push(Extra { key, is_copy });
                }
                Err(error) if CallError::code_of(&error).is_none() => return Err(error),
                // The key is free, holds something else, or is closed to this user.
                _ => {}
            }
        }
        Ok(extras)
    }
}
