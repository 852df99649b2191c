//! Putting a [`Call`] to the nodes that have some keys, and the node's view of those keys.
//!
//! Keys that one command can open are treated as the group of one node, whose answers come at once.

use std::rc::Rc;
use std::task::Poll;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::admission::Class;
use super::mailbox::{Buffer, Mailbox, Request};
use super::protocol::{MALFORMED, Purpose, encode, relayed};
use super::tasks::Job;
use super::topology::{self, Group, Split};
use super::{exchange, require_here, serve};
use crate::engine::board::Board;
use crate::error::{Error, Result};
use crate::host::{Ctx, Flags, Keyspace, slot_of};
use crate::query::boards::poll;
use crate::query::keys::{BoardKey, BoardKeys};
use crate::query::named;
use crate::query::read::Outcome;
use crate::query::sets::Call;

/// The nodes that have the keys of a command.
pub struct Nodes {
    names: BoardKeys,
    split: Rc<Split>,
    database: i32,
    mailbox: Rc<Mailbox>,
}

impl Nodes {
    /// The answer of each node for its keys.
    pub async fn ask_all<T: DeserializeOwned>(&self, call: &Call) -> Result<Vec<T>> {
        self.ask(self.split.groups(), call).await
    }

    /// The answer for the key with this index alone.
    pub async fn ask_one<T: DeserializeOwned>(&self, index: usize, call: &Call) -> Result<T> {
        let group = self.split.group_of_one(index, self.names[index].key.bytes());
        self.ask([group].into_iter(), call).await?.pop().ok_or(MALFORMED)
    }

    /// From now on the command runs to its end, even if its client disconnects.
    pub fn outlive_client(&self) {
        self.mailbox.outlives_client.set(true);
    }

    /// From now on the reply is `OK`, even if a node fails or does not answer.
    pub fn succeed_in_any_case(&self) {
        self.mailbox.has_succeeded.set(true);
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        groups: impl Iterator<Item = Group>,
        call: &Call,
    ) -> Result<Vec<T>> {
        let body = Buffer::new(encode(&(Purpose::Call, self.database, call)));
        let requests =
            groups.map(|Group { node, keys, .. }| Request { node, keys, body: body.clone() });
        let answers = self.mailbox.exchange(requests.collect()).await;
        let decode = |answer: &Rc<Buffer>| {
            postcard::from_bytes::<Result<T, &str>>(answer).map_err(|_| MALFORMED)?.map_err(relayed)
        };
        answers.iter().map(decode).collect()
    }
}

pub fn encode_answer(answer: impl Serialize) -> Vec<u8> {
    encode(&Ok::<_, &str>(answer))
}

/// Replies with the outcome of `work`, for which the client is blocked if `names` lie in other slots.
/// `home` is the index of the command's key.
pub fn call(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    names: BoardKeys,
    home: usize,
    work: impl AsyncFnOnce(&Nodes) -> Result<Outcome> + 'static,
) -> Result<()> {
    let (job, is_here) = job_of(ctx, names, home, work)?;
    if !is_here {
        return exchange::start(ctx, job);
    }
    let mut errand = Errand(job);
    loop {
        if let Some(send) = errand.step(ctx, keyspace)? {
            send(ctx);
            return Ok(());
        }
    }
}

/// A job that does `work`, and whether the command can open all its keys.
fn job_of(
    ctx: Ctx,
    names: BoardKeys,
    home: usize,
    work: impl AsyncFnOnce(&Nodes) -> Result<Outcome> + 'static,
) -> Result<(Job, bool)> {
    let (flags, mailbox) = (ctx.flags(), Mailbox::new());
    let is_here = Site::is_here(flags, names[home].key.bytes(), &names);
    let split = match is_here {
        true => Rc::new(Split::undivided(&names)),
        false if flags.can_block() => topology::split(ctx, &names)?,
        false => return Err(Error::SetCannotBlock),
    };
    let class = Class::of::<Call>(names.len(), split.nodes_hash);
    let nodes = Nodes { names, split, database: ctx.database(), mailbox: mailbox.clone() };
    let work = Box::pin(async move { work(&nodes).await });
    Ok((Job { class, bytes: size_of_val(&*work), mailbox, work }, is_here))
}

/// Work on keys that one command can open. It goes on only as commands step it along.
pub struct Errand(Job);

impl Errand {
    /// Starts `work`, for which no client waits. It goes on by itself if `names` lie in other slots.
    pub fn start(
        ctx: Ctx,
        names: BoardKeys,
        home: usize,
        work: impl AsyncFnOnce(&Nodes) -> Result<()> + 'static,
    ) -> Result<Option<Self>> {
        let work =
            async |nodes: &Nodes| work(nodes).await.map(|()| Box::new(|_: Ctx| {}) as Outcome);
        match job_of(ctx, names, home, work)? {
            (job, true) => Ok(Some(Self(job))),
            (job, false) => exchange::start_detached(ctx, job).map(|()| None),
        }
    }

    /// Answers one round of its requests, or gives its outcome.
    pub fn step(&mut self, ctx: Ctx, keyspace: &mut Keyspace) -> Result<Option<Outcome>> {
        if let Poll::Ready(outcome) = poll(self.0.work.as_mut()) {
            return outcome.map(Some);
        }
        let round = &mut *self.0.mailbox.round.borrow_mut();
        for (Request { keys, body, .. }, answer) in round.requests.iter().zip(&mut round.answers) {
            *answer = Some(Buffer::new(answer_call(ctx, keyspace, keys, body, true)?));
        }
        round.unanswered = 0;
        Ok(None)
    }
}

/// Answers a request whose purpose is a call.
pub(super) fn answer_call(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    keys: &[u8],
    body: &[u8],
    is_in_command: bool,
) -> Result<Vec<u8>> {
    let (_, database, call) =
        postcard::from_bytes::<(Purpose, i32, Call)>(body).map_err(|_| MALFORMED)?;
    let names = serve::names_of(keys).ok_or(MALFORMED)?;
    if !is_in_command {
        serve::enter(ctx, database)?;
    }
    call.answer(&mut Site { ctx, keyspace, names: &names, is_in_command })
}

/// The keys of a call, on the node that answers for them.
pub struct Site<'s, 'k> {
    ctx: Ctx<'s>,
    pub keyspace: &'s mut Keyspace<'k>,
    pub names: &'s [BoardKey],
    /// Whether the caller's command is running, for which the server has made its own checks.
    is_in_command: bool,
}

impl Site<'_, '_> {
    /// Whether a command through `key` can open all of `names`.
    pub fn is_here(flags: Flags, key: &[u8], names: &[BoardKey]) -> bool {
        let slot = flags.is_cluster().then(|| slot_of(key));
        slot.is_none_or(|slot| names.iter().all(|name| name.slot == slot))
    }

    /// The boards under the keys. Fails unless this node serves each of them at this instant.
    pub fn open(&mut self) -> Result<Vec<Option<&Board>>> {
        let (flags, is_in_command) = (self.ctx.flags(), self.is_in_command);
        named::open(self.keyspace, self.names, |keyspace, name, exists| {
            let is_certain = !flags.is_cluster() || is_in_command && (exists || flags.is_replica());
            if is_certain { Ok(()) } else { require_here(keyspace, &[&name.key]) }
        })
    }

    /// Makes the checks that the server makes before a write command. `takes_memory` is whether that
    /// command would be refused at `maxmemory`.
    pub fn require_writable(&mut self, takes_memory: bool) -> Result<()> {
        self.open()?;
        let refusal = match self.is_in_command {
            true => None,
            false if self.ctx.are_writes_paused() => {
                Some(Error::TryAgain("writes are paused on the node of a bucket"))
            }
            false => {
                (takes_memory && self.ctx.flags().is_out_of_memory()).then_some(Error::OutOfMemory)
            }
        };
        let name = self.names.first();
        refusal.zip(name).map_or(Ok(()), |(error, name)| Err(error.at_board(name.key.bytes())))
    }
}
