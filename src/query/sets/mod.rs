//! Bucket sets: boards that know that they are the parts of one.
//!
//! Reads of a set are ordinary global reads, with the [`check`] that their boards are the set and
//! agree. Anything else that is asked of all buckets is a [`Call`], which each node answers for its
//! own. A [`survey`] tells what the keys hold, and a [`change`] is made of several calls.

mod call;
mod change;
mod check;
mod inquiry;
mod order;
mod survey;
mod switch;

pub(super) use call::Call;
pub use change::{Change, Request};
pub(super) use check::Tally;
pub use check::{Expected, require_cleared_alike};
pub(super) use inquiry::{Inquirer, Topic};
pub use survey::unless_lost;
pub use switch::Switch;

use super::keys::{BoardKeys, bucket_names, index_of};
use super::route::open_all;
use crate::engine::board::Board;
use crate::engine::schedule::Bucket;
use crate::error::{Error, Result};
use crate::host::{Arg, Flags, Keyspace};

/// The keys of a set, as a command that came through one of them sees them.
#[derive(Clone)]
pub struct Set {
    names: BoardKeys,
    /// The index of the command's key.
    home: usize,
}

impl Set {
    /// The set of `bucket`, which was found under `key`.
    pub fn of(bucket: &Bucket, key: &[u8]) -> Result<Self> {
        require_in_place(bucket, key)?;
        Self::named(key, bucket.count)
    }

    /// The set that has `key` among `count` keys.
    fn named(key: &[u8], count: u16) -> Result<Self> {
        let names = bucket_names(key, count.into())?;
        Ok(Self { home: index_of(&names, key), names })
    }

    fn key(&self) -> &[u8] {
        self.names[self.home].key.bytes()
    }

    /// The buckets that a read counts, for a command that must have them all at once.
    /// `None` if some are on other nodes.
    pub fn open<'k>(
        &self,
        flags: Flags,
        keyspace: &'k mut Keyspace,
        expected: Expected,
    ) -> Result<Option<Vec<&'k Board>>> {
        let Some(boards) = open_all(keyspace, flags, &self.names[self.home].key, &self.names)?
        else {
            return Ok(None);
        };
        let admitted =
            self.names.iter().zip(boards).map(|(name, board)| expected.admit(name, board));
        admitted.filter_map(Result::transpose).collect::<Result<_>>().map(Some)
    }

    pub(super) fn names(&self) -> &BoardKeys {
        &self.names
    }

    pub fn keys(&self) -> impl Iterator<Item = &Arg> {
        self.names.iter().map(|name| &*name.key)
    }
}

/// Checks the `count` that a client has given for the set of `bucket`. While a set grows, it has two.
pub fn require_count(bucket: &Bucket, key: &[u8], count: usize) -> Result<()> {
    let from = bucket.growth.map_or(bucket.count, |growth| growth.from);
    if [bucket.count, from].map(usize::from).contains(&count) {
        return Ok(());
    }
    Err(Error::OtherBucketCount(key.into(), bucket.count, count))
}

/// Checks that `bucket` has not been renamed or copied to `key`.
pub fn require_in_place(bucket: &Bucket, key: &[u8]) -> Result<()> {
    if bucket.belongs_under(key) {
        return Ok(());
    }
    Err(Error::MisplacedBucket(key.into(), bucket.key(bucket.number)[..].into()))
}
