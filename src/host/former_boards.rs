//! The names under which boards with settings have lately been deleted, expired, evicted or renamed.
//!
//! A write to such a name must not make a plain board, which would rank a race by its slowest lap.

use std::cell::RefCell;
use std::hash::BuildHasher;

use foldhash::quality::RandomState;
use foldhash::{HashMap, HashSet};

use crate::limits;

/// Only hashes are kept, so long names take no more room.
#[derive(Default)]
struct FormerBoards {
    hasher: RandomState,
    /// Each database's names are hashed with a salt of its own. A flush changes the salt and a swap
    /// swaps two, so neither has to visit the names.
    salts: HashMap<i32, u64>,
    last_salt: u64,
    /// When the newer generation is full, it replaces the older.
    newer: HashSet<u64>,
    older: HashSet<u64>,
}

fn with<T>(use_it: impl FnOnce(&mut FormerBoards) -> T) -> T {
    thread_local! {
        /// Never dropped: the server may be gone by the time that the thread's values are.
        static NAMES: &'static RefCell<FormerBoards> = Box::leak(Box::default());
    }
    NAMES.with(|names| use_it(&mut names.borrow_mut()))
}

impl FormerBoards {
    /// `None` if no name of the database is remembered.
    fn hash(&self, database: i32, name: &[u8]) -> Option<u64> {
        Some(self.hasher.hash_one((self.salts.get(&database)?, name)))
    }
}

pub fn contains(database: i32, name: &[u8]) -> bool {
    with(|names| {
        let has = |hash| names.newer.contains(&hash) || names.older.contains(&hash);
        names.hash(database, name).is_some_and(has)
    })
}

pub fn remember(database: i32, name: &[u8]) {
    with(|names| {
        names.last_salt += 1;
        names.salts.entry(database).or_insert(names.last_salt);
        if names.newer.len() >= limits::FORMER_BOARDS {
            names.older = std::mem::take(&mut names.newer);
        }
        names.newer.extend(names.hash(database, name));
    });
}

pub fn forget(database: i32, name: &[u8]) {
    with(|names| {
        if let Some(hash) = names.hash(database, name) {
            names.newer.remove(&hash);
            names.older.remove(&hash);
        }
    });
}

/// `None` stands for all databases.
pub fn flush(database: Option<i32>) {
    with(|names| match database {
        Some(database) => _ = names.salts.remove(&database),
        None => *names = FormerBoards::default(),
    });
}

pub fn swap(one: i32, other: i32) {
    with(|FormerBoards { salts, .. }| {
        let swapped = [(other, salts.remove(&one)), (one, salts.remove(&other))];
        salts.extend(swapped.into_iter().filter_map(|(database, salt)| Some((database, salt?))));
    });
}
