//! Putting a [`Call`] to the nodes that have some keys.
//!
//! Keys that one command can open are treated as the group of one node, whose answers come at once.

use std::cell::Cell;
use std::rc::Rc;
use std::task::Poll;

use super::admission::Class;
use super::exchange;
use super::mailbox::{Buffer, Mailbox, Request};
use super::protocol::{MALFORMED, relayed};
use super::site::{Call, Handler, answer_call, encode_call};
use super::tasks::Job;
use super::topology::{self, Group, Split};
use crate::error::{Error, Result};
use crate::host::{Ctx, Keyspace};
use crate::query::boards::poll;
use crate::query::keys::BoardKeys;
use crate::query::named::are_here;
use crate::query::read::Outcome;

/// The nodes that have the keys of a command.
pub struct Nodes {
    names: BoardKeys,
    split: Rc<Split>,
    database: i32,
    mailbox: Rc<Mailbox>,
    /// That of the last call, with which an [`Errand`] answers it.
    handler: Cell<Option<Handler>>,
}

impl Nodes {
    /// The answer of each node for its keys.
    pub async fn ask_all<C: Call>(&self, call: &C) -> Result<Vec<C::Answer>> {
        self.ask(self.split.groups(), call).await
    }

    /// The answer for the key with this index alone.
    pub async fn ask_one<C: Call>(&self, index: usize, call: &C) -> Result<C::Answer> {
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

    async fn ask<C: Call>(
        &self,
        groups: impl Iterator<Item = Group>,
        call: &C,
    ) -> Result<Vec<C::Answer>> {
        self.handler.set(Some(Handler::of::<C>()));
        let body = Buffer::new(encode_call(self.database, call));
        let requests =
            groups.map(|Group { node, keys, .. }| Request { node, keys, body: body.clone() });
        let answers = self.mailbox.exchange(requests.collect()).await;
        let decode = |answer: &Rc<Buffer>| {
            postcard::from_bytes::<Result<_, &str>>(answer).map_err(|_| MALFORMED)?.map_err(relayed)
        };
        answers.iter().map(decode).collect()
    }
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
    let (mut errand, is_here) = Errand::new(ctx, names, home, work)?;
    if !is_here {
        return exchange::start(ctx, errand.job);
    }
    loop {
        if let Some(send) = errand.step(ctx, keyspace)? {
            send(ctx);
            return Ok(());
        }
    }
}

/// Work on keys that one command can open. It goes on only as commands step it along.
pub struct Errand {
    job: Job,
    nodes: Rc<Nodes>,
}

impl Errand {
    /// Also returns whether the command can open all the keys. If not, only the job is of use.
    fn new(
        ctx: Ctx,
        names: BoardKeys,
        home: usize,
        work: impl AsyncFnOnce(&Nodes) -> Result<Outcome> + 'static,
    ) -> Result<(Self, bool)> {
        let (flags, database, mailbox) = (ctx.flags(), ctx.database(), Mailbox::new());
        let is_here = are_here(flags, names[home].key.bytes(), &names);
        let split = match is_here {
            true => Rc::new(Split::undivided(&names)),
            false if flags.can_block() => topology::split(ctx, &names)?,
            false => return Err(Error::SetCannotBlock),
        };
        let class = Class::of::<Nodes>(names.len(), split.nodes_hash);
        let nodes = Rc::new(Nodes {
            names,
            split,
            database,
            mailbox: mailbox.clone(),
            handler: None.into(),
        });
        let asked = nodes.clone();
        let work = Box::pin(async move { work(&asked).await });
        let bytes = size_of_val(&*work) + size_of::<Nodes>();
        Ok((Self { job: Job { class, bytes, mailbox, work }, nodes }, is_here))
    }

    /// Starts `work`, for which no client waits. It goes on by itself if `names` lie in other slots.
    pub fn start(
        ctx: Ctx,
        names: BoardKeys,
        home: usize,
        work: impl AsyncFnOnce(&Nodes) -> Result<()> + 'static,
    ) -> Result<Option<Self>> {
        let work =
            async |nodes: &Nodes| work(nodes).await.map(|()| Box::new(|_: Ctx| {}) as Outcome);
        match Self::new(ctx, names, home, work)? {
            (errand, true) => Ok(Some(errand)),
            (errand, false) => exchange::start_detached(ctx, errand.job).map(|()| None),
        }
    }

    /// Answers one round of its requests, or gives its outcome.
    pub fn step(&mut self, ctx: Ctx, keyspace: &mut Keyspace) -> Result<Option<Outcome>> {
        if let Poll::Ready(outcome) = poll(self.job.work.as_mut()) {
            return outcome.map(Some);
        }
        let handler = self.nodes.handler.get();
        let round = &mut *self.job.mailbox.round.borrow_mut();
        for (Request { keys, body, .. }, answer) in round.requests.iter().zip(&mut round.answers) {
            *answer = Some(Buffer::new(answer_call(
                ctx,
                keyspace,
                handler.as_slice(),
                keys,
                body,
                true,
            )?));
        }
        round.unanswered = 0;
        Ok(None)
    }
}
