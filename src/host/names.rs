//! Tables of what the server has lately seen under some names.
//!
//! Only the hashes of names are kept, so long ones take no more room. A table holds at least the last
//! [`limits::FORMER_BOARDS`] names that it was given, and at most twice as many.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::quality::RandomState;

use crate::limits;

#[derive(Default)]
pub struct Names<V> {
    hasher: RandomState,
    /// When the newer generation is full, it replaces the older.
    newer: HashMap<u64, V>,
    older: HashMap<u64, V>,
}

impl<V> Names<V> {
    pub fn get(&mut self, name: impl Hash) -> Option<&mut V> {
        let hash = self.hasher.hash_one(name);
        self.newer.get_mut(&hash).or_else(|| self.older.get_mut(&hash))
    }

    pub fn insert(&mut self, name: impl Hash, value: V) {
        if self.newer.len() >= limits::FORMER_BOARDS {
            self.older = std::mem::take(&mut self.newer);
        }
        self.newer.insert(self.hasher.hash_one(name), value);
    }

    fn remove(&mut self, name: impl Hash) {
        let hash = self.hasher.hash_one(name);
        self.newer.remove(&hash);
        self.older.remove(&hash);
    }
}

/// Names that belong to a database, and follow it through flushes and swaps.
#[derive(Default)]
pub struct DatabaseNames<V> {
    /// Each database's names are hashed with a salt of its own. A flush changes the salt and a swap
    /// swaps two, so neither has to visit the names.
    salts: HashMap<i32, u64>,
    last_salt: u64,
    names: Names<V>,
}

impl<V: Default> DatabaseNames<V> {
    pub fn get(&mut self, database: i32, name: &[u8]) -> Option<&mut V> {
        self.names.get((self.salts.get(&database)?, name))
    }

    pub fn insert(&mut self, database: i32, name: &[u8], value: V) {
        self.last_salt += 1;
        let salt = self.salts.entry(database).or_insert(self.last_salt);
        self.names.insert((salt, name), value);
    }

    pub fn remove(&mut self, database: i32, name: &[u8]) {
        if let Some(salt) = self.salts.get(&database) {
            self.names.remove((salt, name));
        }
    }

    /// `None` stands for all databases.
    pub fn flush(&mut self, database: Option<i32>) {
        match database {
            Some(database) => _ = self.salts.remove(&database),
            None => *self = Self::default(),
        }
    }

    pub fn swap(&mut self, one: i32, other: i32) {
        let swapped = [(other, self.salts.remove(&one)), (one, self.salts.remove(&other))];
        self.salts
            .extend(swapped.into_iter().filter_map(|(database, salt)| Some((database, salt?))));
    }
}
