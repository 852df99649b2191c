//! Switching a set over to the buckets that a reshard has filled.
//!
//! A server does this and not the tool, because writers wait until it is done and a tool can be killed
//! halfway. The old buckets are first held in their pause. Then bucket 0 switches, which decides for
//! all. A later command that finds one bucket switched completes the switch, and otherwise calls it off.

use serde::{Deserialize, Serialize};

use super::set::Set;
use crate::engine::board::Board;
use crate::engine::schedule::{Bucket, Growth, Step};
use crate::engine::stored::Action;
use crate::engine::value::Time;
use crate::engine::write::Writer;
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, KeyUse, Keyspace, OwnedArg, now};
use crate::query::cluster::{Call, MALFORMED, Nodes, Site};
use crate::query::read::Outcome;

#[derive(Clone, Serialize, Deserialize)]
pub struct Switch {
    set_id: u64,
    count: u16,
    from: u16,
    /// The stamp that each family has if it is complete. Empty if the caller does not know.
    stamps: Vec<Time>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Phase {
    Look,
    /// Keeps the buckets that are ready as they are.
    Hold,
    /// Switches a bucket only if it is still held.
    Decide,
    SwitchParents,
    OpenChildren,
    CallOff,
}

/// What a bucket is once a phase is over.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Standing {
    Behind,
    Ready,
    Switched,
}

/// Does a phase on the keys of one node.
#[derive(Serialize, Deserialize)]
pub struct Advance(Switch, Phase);

impl Call for Advance {
    const NAME: &'static str = "switch";
    type Answer = Vec<Standing>;

    fn answer(&self, site: &mut Site) -> Result<Vec<Standing>> {
        let Self(switch, phase) = self;
        (switch.from > 0).ok_or(MALFORMED)?;
        site.require_writable(false)?;
        site.names.iter().map(|name| switch.advance(*phase, site.keyspace, &name.key)).collect()
    }
}

impl Switch {
    /// Switches the set of `key` if its families have `stamps`, and replies whether it is switched.
    pub fn run(ctx: Ctx, keyspace: &mut Keyspace, key: &Arg, stamps: Vec<Time>) -> Result<()> {
        let bucket = keyspace.board(key)?.and_then(Board::bucket).ok_or(Error::SplitNeedsBucket)?;
        let (set, Growth { from, .. }) =
            (Set::of(bucket, key.bytes())?, bucket.growth.ok_or(Error::CopyLost)?);
        if !stamps.is_empty() && stamps.len() != usize::from(from) {
            return Err(Error::CopyLost);
        }
        let parents = (0..from).filter(|_| from > 1);
        let spares: Vec<_> = parents.map(|number| spare_key(&bucket.key(number))).collect();
        let keys = set.keys().chain(spares.iter().map(|spare| &**spare));
        ctx.require_keys(ctx.flags(), b"LB.SPLIT", KeyUse::Write, keys)?;
        let switch = Self { set_id: bucket.set_id, count: bucket.count, from, stamps };
        set.call(ctx, keyspace, async move |_, nodes| {
            nodes.outlive_client();
            let is_switched = switch.lead(nodes).await?;
            Ok(Box::new(move |ctx: Ctx| ctx.integer(is_switched.into())) as Outcome)
        })
    }

    async fn lead(&self, nodes: &Nodes) -> Result<bool> {
        let call = |phase| Advance(self.clone(), phase);
        let all = async |phase| -> Result<Vec<Standing>> {
            Ok(nodes.ask_all(&call(phase)).await?.concat())
        };
        let switches_first = async |phase| -> Result<bool> {
            Ok(nodes.ask_one(0, &call(phase)).await? == [Standing::Switched])
        };
        let are_ready = |all: &[Standing]| all.iter().all(|&one| one == Standing::Ready);
        let found = all(Phase::Look).await?;
        let is_decided = found.contains(&Standing::Switched)
            || are_ready(&found)
                && are_ready(&all(Phase::Hold).await?)
                && switches_first(Phase::Decide).await?
            // Another command may be deciding, so bucket 0 is called off before the others.
            || switches_first(Phase::CallOff).await?;
        if is_decided {
            all(Phase::SwitchParents).await?;
            all(Phase::OpenChildren).await?;
        } else {
            all(Phase::CallOff).await?;
        }
        Ok(is_decided)
    }

    /// The bucket that `board` is, if it is one of the grown set.
    fn bucket_of<'b>(&self, board: &'b Board) -> Option<&'b Bucket> {
        board.bucket().filter(|bucket| (bucket.set_id, bucket.count) == (self.set_id, self.count))
    }

    fn advance(&self, phase: Phase, keyspace: &mut Keyspace, key: &Arg) -> Result<Standing> {
        let board = keyspace.board(key)?;
        let bucket = board.and_then(|board| self.bucket_of(board));
        let (Some(board), Some(bucket)) =
            (board, bucket.filter(|bucket| bucket.belongs_under(key.bytes())))
        else {
            return match phase {
                Phase::SwitchParents => Err(Error::LostBucket(key.bytes().into())),
                _ => Ok(Standing::Behind),
            };
        };
        let (number, step) = (bucket.number, board.step());
        let stamp = self.stamps.get(usize::from(number % self.from)).copied();
        let has_stamp = stamp == Some(board.stamp());
        let is_complete = board.capture().is_some_and(|capture| capture.is_complete);
        let is_parent = self.from > 1 && number < self.from;

        let is_switched = match (step, phase) {
            (None | Some(Step::Split), _) => return Ok(Standing::Switched),
            // The parent has taken its new contents, and a failover has lost the next write.
            (Some(Step::Switching), _) if is_parent => true,
            (_, Phase::Decide) if !has_stamp => false,
            (_, Phase::Decide | Phase::SwitchParents) if is_parent => {
                let spare = spare_key(key.bytes());
                if self.spare_stamp(keyspace, &spare)?.is_none() {
                    return Err(Error::LostBucket(spare.bytes().into()));
                }
                keyspace.rename(&spare, key)?;
                true
            }
            (_, Phase::Decide | Phase::OpenChildren) => true,
            _ => false,
        };
        if is_switched {
            write(keyspace, key, |writer| writer.set_step(Step::Split))?;
            return Ok(Standing::Switched);
        }
        let is_ready = has_stamp
            && (!is_parent
                || is_complete && self.spare_stamp(keyspace, &spare_key(key.bytes()))? == stamp);
        write(keyspace, key, |writer| match phase {
            Phase::Hold if is_ready && is_parent => writer.hold_pause(),
            Phase::Hold if is_ready => writer.set_step(Step::Switching),
            Phase::CallOff if is_parent => writer.resume(),
            Phase::CallOff if self.from > 1 => writer.set_step(Step::Filling),
            _ => {}
        })?;
        Ok(if is_ready { Standing::Ready } else { Standing::Behind })
    }

    fn spare_stamp(&self, keyspace: &mut Keyspace, spare: &Arg) -> Result<Option<Time>> {
        let is_spare = |board: &&Board| board.is_receiving() && self.bucket_of(board).is_some();
        Ok(keyspace.board(spare)?.filter(is_spare).map(Board::stamp))
    }
}

fn write(keyspace: &mut Keyspace, key: &Arg, change: impl FnOnce(&mut Writer)) -> Result<()> {
    keyspace.write(key, Action::Tick, now(), |writer| {
        change(writer);
        Ok(())
    })
}

/// Where the members that stay in a parent are gathered. It starts as the parent's key does, for ACL
/// patterns, and has the same slot.
fn spare_key(key: &[u8]) -> OwnedArg {
    OwnedArg::new(&[key, b":split{", key, b"}"].concat())
}
