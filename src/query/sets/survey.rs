//! Finding out what the keys of a set hold.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::set::Set;
use crate::engine::board::Board;
use crate::engine::schedule::Revision;
use crate::engine::write::Blueprint;
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, Keyspace, known_sets};
use crate::query::cluster::{Call, MALFORMED, Nodes, Site};
use crate::query::read::Outcome;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Holding {
    Nothing,
    /// A board that is not a bucket, or is one that belongs under another key.
    Board {
        is_vacant: bool,
    },
    Bucket {
        set_id: u64,
        revision: Revision,
        clears: u32,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Survey {
    keys: Vec<(ByteBuf, Holding)>,
    /// One for each set that has buckets among the keys.
    blueprints: Vec<Blueprint>,
}

/// Asks for the survey of one node's keys.
#[derive(Serialize, Deserialize)]
pub struct TakeSurvey;

impl Call for TakeSurvey {
    const NAME: &'static str = "survey";
    type Answer = Survey;

    fn answer(&self, site: &mut Site) -> Result<Survey> {
        let (names, mut survey) = (site.names, Survey::default());
        for (name, board) in names.iter().zip(site.open()?) {
            let key = name.key.bytes();
            let holding = match board.and_then(Board::bucket).filter(|own| own.belongs_under(key)) {
                Some(bucket) => {
                    board.and_then(Blueprint::of).into_iter().for_each(|found| survey.add(found));
                    Holding::Bucket {
                        set_id: bucket.set_id,
                        revision: bucket.revision,
                        clears: bucket.clears(),
                    }
                }
                None => board.map_or(Holding::Nothing, |board| Holding::Board {
                    is_vacant: board.is_vacant(),
                }),
            };
            survey.keys.push((key.to_vec().into(), holding));
        }
        Ok(survey)
    }
}

impl Survey {
    pub(super) async fn take(nodes: &Nodes) -> Result<Self> {
        let mut whole = Self::default();
        for Self { keys, blueprints } in nodes.ask_all(&TakeSurvey).await? {
            if !blueprints.iter().all(Blueprint::is_valid) {
                return Err(MALFORMED);
            }
            whole.keys.extend(keys);
            blueprints.into_iter().for_each(|blueprint| whole.add(blueprint));
        }
        whole.keys.sort_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
        Ok(whole)
    }

    fn add(&mut self, found: Blueprint) {
        let id = found.bucket().set_id;
        match self.blueprints.iter_mut().find(|held| held.bucket().set_id == id) {
            Some(held) => held.merge(found),
            None => self.blueprints.push(found),
        }
    }

    /// The keys that hold buckets of a set, with their revisions.
    fn buckets_of(&self, set: &Blueprint) -> impl Iterator<Item = (&[u8], Revision)> {
        let id = set.bucket().set_id;
        self.keys.iter().filter_map(move |(key, holding)| match *holding {
            Holding::Bucket { set_id, revision, .. } if set_id == id => Some((&key[..], revision)),
            _ => None,
        })
    }

    /// The set that has most of the keys. In a tie, it is the one that has `home`.
    pub(super) fn set(&self, home: &[u8]) -> Option<&Blueprint> {
        self.blueprints.iter().max_by_key(|set| {
            (self.buckets_of(set).count(), self.buckets_of(set).any(|(key, _)| key == home))
        })
    }

    /// Whether every key holds its bucket of `set`, with the latest revision.
    pub(super) fn is_level(&self, set: &Blueprint) -> bool {
        let level = self.buckets_of(set).filter(|&(_, revision)| revision == set.bucket().revision);
        level.count() == self.keys.len()
    }

    /// Whether some bucket has not taken the last clear of `set`.
    pub(super) fn has_missed_clear(&self, set: &Blueprint) -> bool {
        let last = set.bucket().clears();
        self.keys
            .iter()
            .any(|(_, holding)| matches!(*holding, Holding::Bucket { clears, .. } if clears < last))
    }

    /// Fails with the first key that does not hold its bucket of `set`.
    pub(super) fn require_whole(&self, set: &Blueprint) -> Result<()> {
        self.keys.iter().try_for_each(|(key, holding)| match *holding {
            Holding::Bucket { set_id, .. } if set_id == set.bucket().set_id => Ok(()),
            Holding::Nothing => Err(Error::LostBucket(key[..].into())),
            _ => Err(Error::ForeignBucket(key[..].into())),
        })
    }
}

/// As [`unless_lost`], and the reply is also an error if the key misnames a set.
pub fn unless_mistaken(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    key: &[u8],
    outcome: impl FnOnce() -> Result<Outcome>,
) -> Option<Result<()>> {
    let misnaming = known_sets::misnaming(ctx.database(), key);
    misnaming.map(Err).or_else(|| unless_lost(ctx, keyspace, key, outcome))
}

/// For a command through a missing key. If the key is a lost bucket, the reply is an error, and
/// otherwise it is `outcome`. Returns `None`, without a reply, if this node knows that it is not one.
pub(super) fn unless_lost(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    key: &[u8],
    outcome: impl FnOnce() -> Result<Outcome>,
) -> Option<Result<()>> {
    let database = ctx.database();
    let set = Set::named(key, known_sets::count_for(database, key)?).ok()?;
    if set.is_here(ctx.flags()) {
        let holds_bucket = |key: &Arg| {
            let bucket = keyspace.board(key).ok().flatten().and_then(Board::bucket);
            bucket.is_some_and(|bucket| bucket.belongs_under(key.bytes()))
        };
        if set.keys().any(holds_bucket) {
            return Some(Err(Error::LostBucket(key.into())));
        }
        known_sets::note_absent(database, key);
        return None;
    }
    let outcome = outcome();
    Some(set.call(ctx, keyspace, async move |set, nodes| {
        let survey = Survey::take(nodes).await?;
        match survey.set(set.key()) {
            Some(found) if survey.buckets_of(found).any(|(key, _)| key == set.key()) => {
                Err(Error::TryAgain("the bucket has only just been made"))
            }
            Some(_) => Err(Error::LostBucket(set.key().into())),
            None => {
                known_sets::note_absent(database, set.key());
                outcome
            }
        }
    }))
}
