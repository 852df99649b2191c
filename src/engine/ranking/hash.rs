//! The hash of a member, of which the index and the pages each keep a few bits.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use foldhash::quality::RandomState;

/// A member with its hash, so that a search of several rankings hashes it once.
#[derive(Clone, Copy)]
pub struct Hashed<'a> {
    pub(super) member: &'a [u8],
    pub(super) hash: u64,
}

impl<'a> Hashed<'a> {
    #[inline(always)]
    pub fn new(member: &'a [u8]) -> Self {
        Self { member, hash: hash(member) }
    }
}

/// The seed is random, so that clients cannot choose members that collide. All rankings share it,
/// since a small one has no room for its own. It affects no result and is never stored.
#[inline(always)]
pub fn hash(member: &[u8]) -> u64 {
    static SEED: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    let mut hasher = SEED.build_hasher();
    // The hasher takes up to 16 bytes inline, and two such writes are quicker than one long one.
    match member.len() {
        17..=32 => {
            hasher.write(&member[..16]);
            hasher.write(&member[16..]);
        }
        _ => hasher.write(member),
    }
    hasher.finish()
}
