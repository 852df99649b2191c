//! A node's part in a change to a set.

use serde::{Deserialize, Serialize};

use crate::engine::schedule::{Bucket, Clear};
use crate::engine::stored::Action;
use crate::engine::write::{Blueprint, Writer};
use crate::error::{Error, Result};
use crate::host::now;
use crate::query::cluster::{Call, MALFORMED, Site};
use crate::query::keys::BoardKey;

/// Tells buckets to become what a blueprint says.
#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    pub blueprint: Blueprint,
    /// The command, for the keyspace event.
    pub action: Action,
    /// Whether bucket 0 has yet to take this revision, so that another can still come first.
    pub is_proposal: bool,
    /// Whether periods with entries may be dropped.
    pub may_drop: bool,
    pub may_replace: Replace,
}

/// What a new bucket may take the place of.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Replace {
    Nothing,
    /// A missing key, or a board with nothing in it.
    Vacant,
    AnyBoard,
}

/// What an order means for one key.
#[derive(PartialEq)]
enum Task {
    None,
    Update,
    Create,
    /// Another change has come first.
    Yield,
}

impl Order {
    fn task(&self, name: &BoardKey, writer: &Writer) -> Result<Task> {
        let (key, board, wanted) = (name.key.bytes(), writer.board(), self.blueprint.bucket());
        let check = || {
            writer
                .check_blueprint(&self.blueprint, self.may_drop)
                .map_err(|error| error.at_board(key))
        };
        match board.bucket().filter(|held| held.belongs_under(key)) {
            Some(held) if held.set_id == wanted.set_id => {
                if held.revision == wanted.revision {
                    Ok(Task::None)
                } else if self.is_proposal && held.revision.number >= wanted.revision.number {
                    Ok(Task::Yield)
                } else if held.revision > wanted.revision {
                    Ok(Task::None)
                } else {
                    check().map(|()| Task::Update)
                }
            }
            Some(_) if self.is_proposal => Ok(Task::Yield),
            _ => match self.may_replace {
                Replace::AnyBoard => Ok(Task::Create),
                Replace::Vacant if board.is_vacant() => check().map(|()| Task::Create),
                Replace::Vacant => Err(Error::KeyInUse(key.into())),
                Replace::Nothing if board.is_void() => Err(Error::LostBucket(key.into())),
                Replace::Nothing => Err(Error::ForeignBucket(key.into())),
            },
        }
    }

    /// The task and the bucket number of each key. `None` if another change has come first.
    fn tasks(&self, site: &mut Site) -> Result<Option<Vec<(Task, u16)>>> {
        self.blueprint.is_valid().ok_or(MALFORMED)?;
        site.require_writable(matches!(self.action, Action::Create | Action::Season))?;
        let wanted = self.blueprint.bucket();
        let task = |name: &BoardKey| {
            let number = name.number.filter(|&number| number < wanted.count).ok_or(MALFORMED)?;
            (wanted.growth.is_none() && wanted.key(number) == name.key.bytes())
                .then_some(())
                .ok_or(MALFORMED)?;
            let task = site
                .keyspace
                .write(&name.key, self.action, now(), |writer| self.task(name, writer));
            Ok((task?, number))
        };
        let tasks = site.names.iter().map(task).collect::<Result<Vec<_>>>()?;
        Ok(tasks.iter().all(|(task, _)| *task != Task::Yield).then_some(tasks))
    }
}

/// Asks whether the order could be carried out. The answer is false if another change has come first.
#[derive(Serialize, Deserialize)]
pub struct Check(pub Order);

impl Call for Check {
    const NAME: &'static str = "check";
    type Answer = bool;

    fn answer(&self, site: &mut Site) -> Result<bool> {
        self.0.tasks(site).map(|tasks| tasks.is_some())
    }
}

/// Changes all the keys of a node, or none. The answer is false if another change has come first.
#[derive(Serialize, Deserialize)]
pub struct Apply(pub Order);

impl Call for Apply {
    const NAME: &'static str = "apply";
    type Answer = bool;

    fn answer(&self, site: &mut Site) -> Result<bool> {
        let Some(tasks) = self.0.tasks(site)? else { return Ok(false) };
        let (Order { blueprint, action, .. }, now) = (&self.0, now());
        for (BoardKey { key, .. }, (task, number)) in site.names.iter().zip(tasks) {
            match task {
                Task::None | Task::Yield => continue,
                Task::Create => site.keyspace.write(key, Action::Tick, now, |writer| {
                    writer.discard();
                    Ok(())
                })?,
                Task::Update => {
                    let move_one = |writer: &mut Writer| Ok(writer.move_a_season(blueprint));
                    while site.keyspace.write(key, Action::Tick, now, move_one)? {}
                }
            }
            site.keyspace.write(key, *action, now, |writer| {
                writer.conform(blueprint, number);
                Ok(())
            })?;
        }
        Ok(true)
    }
}

/// Says that the clear with this number is about to be reported as done.
#[derive(Serialize, Deserialize)]
pub struct ConfirmClear {
    pub set_id: u64,
    pub number: u32,
}

impl Call for ConfirmClear {
    const NAME: &'static str = "confirm clear";
    type Answer = ();

    fn answer(&self, site: &mut Site) -> Result<()> {
        site.require_writable(false)?;
        site.names.iter().try_for_each(|name| {
            site.keyspace.write(&name.key, Action::Tick, now(), |writer| {
                if let Some(held) = writer.board().bucket()
                    && (held.set_id, held.clears()) == (self.set_id, self.number)
                {
                    let last_clear =
                        held.last_clear.map(|clear| Clear { is_confirmed: true, ..clear });
                    writer.set_bucket(Bucket { last_clear, ..held.clone() });
                }
                Ok(())
            })
        })
    }
}
