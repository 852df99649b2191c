//! The keys of a set, and running work on their nodes.

use crate::engine::board::Board;
use crate::engine::schedule::Bucket;
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, Flags, Keyspace};
use crate::query::cluster::{self, Errand, Nodes};
use crate::query::expected::Expected;
use crate::query::keys::{BoardKeys, bucket_names, index_of};
use crate::query::named::{are_here, open_all};
use crate::query::read::Outcome;

/// The keys of a set, as a command that came through one of them sees them.
#[derive(Clone)]
pub struct Set {
    pub(super) names: BoardKeys,
    /// The index of the command's key.
    pub(super) home: usize,
}

impl Set {
    /// The set of `bucket`, which was found under `key`.
    pub fn of(bucket: &Bucket, key: &[u8]) -> Result<Self> {
        bucket.require_under(key)?;
        Self::named(key, bucket.count)
    }

    /// The set that has `key` among `count` keys.
    pub(super) fn named(key: &[u8], count: u16) -> Result<Self> {
        let names = bucket_names(key, count.into())?;
        Ok(Self { home: index_of(&names, key), names })
    }

    pub(super) fn key(&self) -> &[u8] {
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
        let boards = open_all(keyspace, flags, &self.names[self.home].key, &self.names)?;
        boards.map(|boards| expected.admit_all(&self.names, boards)).transpose()
    }

    /// Whether the command can open all the keys.
    pub fn is_here(&self, flags: Flags) -> bool {
        are_here(flags, self.key(), &self.names)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Arg> {
        self.names.iter().map(|name| &*name.key)
    }

    /// Starts `work`, for which no client waits. If it is returned, the caller must step it along.
    pub(in crate::query) fn start_errand(
        self,
        ctx: Ctx,
        work: impl AsyncFnOnce(&Nodes) -> Result<()> + 'static,
    ) -> Result<Option<Errand>> {
        Errand::start(ctx, self.names, self.home, work)
    }

    /// Replies with the outcome of `work`, which runs unchanged on one server and in a cluster. If
    /// buckets are in other slots, this blocks the client and replies later. The caller checks the
    /// client's rights to the keys.
    pub(in crate::query) fn call(
        self,
        ctx: Ctx,
        keyspace: &mut Keyspace,
        work: impl AsyncFnOnce(&Self, &Nodes) -> Result<Outcome> + 'static,
    ) -> Result<()> {
        let (names, home) = (self.names.clone(), self.home);
        cluster::call(ctx, keyspace, names, home, async move |nodes| work(&self, nodes).await)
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
