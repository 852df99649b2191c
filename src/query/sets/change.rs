//! `LB.CREATE`, `LB.ALTER`, `LB.SEASON` and `LB.CLEAR`, on one board or on all buckets of a set.
//!
//! The node that got the command surveys the buckets, and works out the next revision of the set by
//! the rules of one board. Every bucket is asked whether it could take that revision. Then bucket 0
//! takes it, unless another has come first, in which case the command starts again. That puts
//! changes through different nodes in one order. Then the other buckets take it.
//!
//! The node remembers nothing. If it is cut short, the next command finds buckets that are behind,
//! and first brings them level.

use std::hash::{BuildHasher, RandomState};

use super::order::{Apply, Check, ConfirmClear, Order, Replace};
use super::set::{Set, require_count};
use super::survey::{Survey, unless_lost, unless_mistaken};
use crate::engine::board::Board;
use crate::engine::schedule::{Bucket, Clear, PeriodArg, Revision, Settings};
use crate::engine::stored::Action;
use crate::engine::value::Time;
use crate::engine::write::{Blueprint, Writer};
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, KeyUse, Keyspace, now};
use crate::query::cluster::Nodes;
use crate::query::read::Outcome;

/// How often a command starts again because another has come first.
const ATTEMPTS: usize = 16;
/// For how long a clear that has reached every bucket, but did not reply OK, can be repeated.
const REPEAT_WITHIN_MS: u64 = 3_600_000;

pub enum Change {
    /// The settings, and the count that `BUCKETS` gave.
    Create(Settings, Option<u16>),
    Alter(Box<dyn Fn(Settings) -> Result<Settings>>),
    Season {
        name: Vec<u8>,
        start: Option<Time>,
        end: Option<Time>,
    },
    /// `None` stands for all periods.
    Clear(Option<PeriodArg>),
}

pub struct Request {
    pub change: Change,
    pub force: bool,
    /// The command's name, which ACL rules must allow on every bucket.
    pub command: &'static str,
}

fn random() -> u64 {
    RandomState::new().hash_one(now().0)
}

impl Request {
    /// Carries the change out and replies. In a cluster, this may block the client and reply later.
    pub fn run(self, ctx: Ctx, keyspace: &mut Keyspace, key: &Arg) -> Result<()> {
        let board = keyspace.board(key)?;
        let set = match (&self.change, board.and_then(Board::bucket)) {
            (&Change::Create(_, Some(count)), _) => Set::named(key.bytes(), count)?,
            (_, Some(bucket)) => Set::of(bucket, key.bytes())?,
            (_, None) => {
                let is_missing = board.is_none();
                return self.run_on_one(ctx, keyspace, key, is_missing);
            }
        };
        ctx.require_keys(ctx.flags(), self.command.as_bytes(), KeyUse::Write, set.keys())?;
        set.call(ctx, keyspace, async move |set, nodes| {
            nodes.outlive_client();
            let has_changed = self.run_on_set(set, nodes).await?;
            Ok(self.reply(has_changed))
        })
    }

    fn action(&self) -> Action {
        match self.change {
            Change::Create(..) => Action::Create,
            Change::Alter(_) => Action::Alter,
            Change::Season { .. } => Action::Season,
            Change::Clear(_) => Action::Clear,
        }
    }

    fn reply(&self, has_changed: bool) -> Outcome {
        match self.change {
            Change::Create(..) => Box::new(move |ctx| ctx.integer(has_changed.into())),
            _ => Box::new(|ctx| ctx.ok()),
        }
    }

    /// Returns whether `LB.CREATE` has changed anything.
    fn write(&self, writer: &mut Writer) -> Result<bool> {
        match &self.change {
            Change::Create(settings, _) => return writer.create(settings.clone()),
            Change::Alter(amend) => {
                writer.alter(amend(writer.board().settings().clone())?, self.force)
            }
            Change::Season { name, start, end } => writer.start_season(name, *start, *end),
            Change::Clear(period) => writer.clear(period.as_ref()),
        }
        .map(|()| false)
    }

    fn run_on_one(
        &self,
        ctx: Ctx,
        keyspace: &mut Keyspace,
        key: &Arg,
        is_missing: bool,
    ) -> Result<()> {
        // Nothing can be written here once other nodes have been asked.
        let after_asking = || match self.change {
            Change::Create(..) => Err(Error::TryAgain("the set that had this key is gone")),
            Change::Clear(_) => Ok(self.reply(false)),
            _ => Err(Error::NoSuchBoard),
        };
        let creates = matches!(self.change, Change::Create(..));
        let check = if creates { unless_lost } else { unless_mistaken };
        if is_missing && let Some(result) = check(ctx, keyspace, key.bytes(), after_asking) {
            return result;
        } else if self.force && creates {
            return Err(Error::ForceNeedsBuckets);
        }
        let has_changed = keyspace.write(key, self.action(), now(), |writer| self.write(writer))?;
        self.reply(has_changed)(ctx);
        Ok(())
    }

    /// Returns whether anything has changed.
    async fn run_on_set(&self, set: &Set, nodes: &Nodes) -> Result<bool> {
        let (mut has_changed, mut has_looked_twice) = (false, false);
        for _ in 0..ATTEMPTS {
            let survey = Survey::take(nodes).await?;
            let Some(held) = survey.set(set.key()) else {
                has_changed |= self.propose(nodes, &self.first_order(set)?).await?;
                continue;
            };
            require_count(held.bucket(), set.key(), set.names.len())?;
            let may_replace = self.may_replace(held.bucket());
            if may_replace == Replace::Nothing
                && let Err(error) = survey.require_whole(held)
            {
                // Nodes answer at different times, so a set that was being made can seem to lack a bucket.
                match std::mem::replace(&mut has_looked_twice, true) {
                    true => return Err(error),
                    false => continue,
                }
            }
            let is_level = survey.is_level(held);
            let next = self.next_revision(held, &survey)?;
            if held.bucket().growth.is_some() && (next.is_some() || !is_level) {
                return Err(Error::SetIsGrowing);
            } else if !is_level {
                let order = Order { may_replace, ..self.order(held.clone()) };
                nodes.ask_all(&Check(order.clone())).await?;
                nodes.ask_all(&Apply(order)).await?;
                has_changed = true;
            }
            if let Some(next) = &next {
                let may_drop = self.force || !matches!(self.change, Change::Alter(_));
                if !self.propose(nodes, &Order { may_drop, ..self.order(next.clone()) }).await? {
                    continue;
                }
                has_changed = true;
            }
            if matches!(self.change, Change::Clear(_)) {
                confirm_clear(set, nodes, next.as_ref().unwrap_or(held).bucket()).await?;
            }
            return Ok(has_changed);
        }
        Err(Error::TryAgain("other commands keep changing the set"))
    }

    fn order(&self, blueprint: Blueprint) -> Order {
        let (action, may_replace) = (self.action(), Replace::Nothing);
        Order { blueprint, action, is_proposal: false, may_drop: true, may_replace }
    }

    /// The order that makes the buckets of a new set.
    fn first_order(&self, set: &Set) -> Result<Order> {
        let (Change::Create(settings, Some(count)), Some((prefix, number))) =
            (&self.change, Bucket::split_key(set.key()))
        else {
            return Err(Error::TryAgain("the set has just been deleted"));
        };
        let bucket = Bucket {
            set_id: random(),
            prefix: prefix.into(),
            count: *count,
            number,
            growth: None,
            revision: Revision { number: 0, nonce: 0 },
            last_clear: None,
        };
        let blueprint = Blueprint::new(settings.clone(), bucket)?;
        Ok(Order { may_replace: Replace::Vacant, ..self.order(blueprint) })
    }

    fn may_replace(&self, bucket: &Bucket) -> Replace {
        match self.change {
            Change::Create(..) if self.force => Replace::AnyBoard,
            Change::Create(..) if bucket.revision.number == 0 => Replace::Vacant,
            _ => Replace::Nothing,
        }
    }

    /// What the set is to become. `None` if it is that already, once its buckets are level.
    fn next_revision(&self, held: &Blueprint, survey: &Survey) -> Result<Option<Blueprint>> {
        let now = now();
        let (clear, mut next) = held.rehearse(now, |writer| {
            self.write(writer)?;
            let Change::Clear(period) = &self.change else { return Ok(None) };
            new_clear(writer.board(), period.as_ref(), survey.has_missed_clear(held), now)
        })?;
        let Bucket { revision, last_clear, .. } = *held.bucket();
        next.bucket_mut().last_clear = clear.or(last_clear);
        if next == held.rehearse(now, |_| Ok(()))?.1 && revision.number > 0 {
            return Ok(None);
        }
        next.bucket_mut().revision = Revision { number: revision.number + 1, nonce: random() };
        Ok(Some(next))
    }

    /// Has all buckets take a new revision. Returns false if another change has come first.
    async fn propose(&self, nodes: &Nodes, order: &Order) -> Result<bool> {
        let proposal = Order { is_proposal: true, ..order.clone() };
        let is_taken = !nodes.ask_all(&Check(proposal.clone())).await?.contains(&false)
            && nodes.ask_one(0, &Apply(proposal)).await?;
        if is_taken {
            // Bucket 0 has decided, so an entry that has come since the check stops nothing.
            nodes.ask_all(&Apply(Order { may_drop: true, ..order.clone() })).await?;
        }
        Ok(is_taken)
    }
}

/// The clear of `period` on the set that `board` stands for. `None` if the command repeats the last one.
fn new_clear(
    board: &Board,
    period: Option<&PeriodArg>,
    is_half_done: bool,
    now: Time,
) -> Result<Option<Clear>> {
    let period_at = |time| period.map(|period| board.schedule().resolve(period, time)).transpose();
    let (period, last) = (period_at(now)?, board.bucket().and_then(|bucket| bucket.last_clear));
    let is_repeat = last.is_some_and(|last| {
        let is_open = !last.is_confirmed && now < last.at.plus_millis(REPEAT_WITHIN_MS);
        // A repeat of `daily` after midnight still means the day before.
        is_open && period_at(last.at) == Ok(last.period) || is_half_done && period == last.period
    });
    let number = last.map_or(0, |last| last.number) + 1;
    Ok((!is_repeat).then_some(Clear { number, period, at: now, is_confirmed: false }))
}

/// Notes that the next `LB.CLEAR` is a new one. The command's own bucket is told first, since that
/// answer cannot be lost on the way: the caller gets OK exactly if the note has been made.
async fn confirm_clear(set: &Set, nodes: &Nodes, bucket: &Bucket) -> Result<()> {
    let call = ConfirmClear { set_id: bucket.set_id, number: bucket.clears() };
    nodes.ask_one(set.home, &call).await?;
    nodes.succeed_in_any_case();
    nodes.ask_all(&call).await.map(drop)
}
