//! What a board remembers to count each increment once: the ids of clients that may retry, and the
//! offsets of queues.

use super::change::IdHash;
use super::state::{Board, Source};
use crate::engine::ranking::Ranking;
use crate::engine::value::{Offset, Time};

impl Board {
    /// The remembered ids, oldest first, if there are any.
    pub(crate) fn ids(&self) -> Option<&Ranking> {
        self.extras.as_ref().map(|extras| &extras.ids).filter(|ids| !ids.is_empty())
    }

    pub(crate) fn id_arrival(&self, id: IdHash) -> Option<Time> {
        let ids = self.ids()?;
        Some(Time(ids.words(ids.find(&id.0)?)[0] as i64))
    }

    /// The ids that arrived up to this time have expired for good.
    pub(crate) fn ids_expired_through(&self) -> Time {
        self.extras.as_ref().map_or(Time(0), |extras| extras.ids_expired_through)
    }

    fn source(&self, name: &[u8]) -> Option<&Source> {
        self.extras.as_ref()?.sources.get(name)
    }

    pub fn offset(&self, source: &[u8]) -> Option<Offset> {
        self.source(source).map(|source| source.offset)
    }

    /// The source's offset, if it came from elsewhere and no consumer has seen it here.
    pub(crate) fn unconfirmed_offset(&self, source: &[u8]) -> Option<Offset> {
        self.source(source).filter(|source| !source.confirmed.get()).map(|source| source.offset)
    }

    /// Notes that a consumer knows the source's offset.
    pub fn confirm_offset(&self, source: &[u8]) {
        self.source(source).inspect(|source| source.confirmed.set(true));
    }

    pub fn offsets(&self) -> impl Iterator<Item = (&[u8], Offset)> {
        let sources = self.extras.iter().flat_map(|extras| &extras.sources);
        sources.map(|(name, source)| (&**name, source.offset))
    }

    pub fn source_count(&self) -> usize {
        self.extras.as_ref().map_or(0, |extras| extras.sources.len())
    }
}
