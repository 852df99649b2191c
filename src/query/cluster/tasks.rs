//! The commands that wait for other nodes. Each is a future, polled when its round is answered.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::rc::Rc;
use std::task::Poll;
use std::time::Instant;

use foldhash::HashMap;

use super::admission::{Admission, Class, OVERLOADED, timeout};
use super::mailbox::{Buffer, Mailbox};
use super::pacing::Pacer;
use crate::engine::value::Time;
use crate::error::{Error, Result};
use crate::host::{Blocked, Ctx, NodeId, info};
use crate::query::boards::poll;
use crate::query::read::Outcome;

pub const TIMED_OUT: Error = Error::TryAgain(
    "a node did not answer within rankboard.cluster-timeout; it may be down, busy or without the module",
);

/// What a command does while its client is blocked.
pub struct Job {
    pub class: Class,
    /// The memory that it holds, apart from its buffers.
    pub bytes: usize,
    pub mailbox: Rc<Mailbox>,
    pub work: Pin<Box<dyn Future<Output = Result<Outcome>>>>,
}

struct Task {
    job: Job,
    client: Option<Blocked>,
    arrived: Instant,
    has_run: bool,
}

/// Names one request of a task's round. Tickets sort by class, and then oldest task first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket {
    pub class: Class,
    pub task: u64,
    pub request: usize,
}

#[derive(Default)]
pub struct Tasks {
    /// Numbered in the order that they came.
    all: BTreeMap<u64, Box<Task>>,
    last_number: u64,
    by_client: HashMap<usize, u64>,
    /// Those that can go on.
    ready: Vec<u64>,
    admission: Admission,
    pub pacer: Pacer,
}

impl Tasks {
    /// Blocks the client, if there is one, until `job` is done, unless too many wait already.
    pub fn start(&mut self, job: Job, client: Option<Ctx>) -> Result<()> {
        let room = self.admission.find_room(job.class, client);
        if let (Err(_), Some(ctx)) = (&room, client) {
            self.pacer.refuse(ctx);
        }
        let room = room?;
        let (client, arrived) = (client.map(Ctx::block).transpose()?, Instant::now());
        self.last_number += 1;
        self.admission.enter(job.class, self.last_number, job.bytes, arrived, room);
        self.by_client.extend(client.as_ref().map(|client| (client.id(), self.last_number)));
        self.all.insert(self.last_number, Box::new(Task { job, client, arrived, has_run: false }));
        self.ready.push(self.last_number);
        Ok(())
    }

    pub fn any_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    pub fn free_memory(&self) -> usize {
        self.admission.free_memory()
    }

    pub fn oldest_of(&self, class: Class) -> Option<u64> {
        self.admission.oldest_of(class)
    }

    /// `None` if the task has ended.
    pub fn mailbox(&self, ticket: Ticket) -> Option<&Mailbox> {
        self.all.get(&ticket.task).map(|task| &*task.job.mailbox)
    }

    /// Runs each task that can go on until it ends, or has requests to `queue`.
    pub fn run_ready(&mut self, now: Time, mut queue: impl FnMut(NodeId, Ticket)) {
        while let Some(number) = self.ready.pop() {
            let Some(task) = self.all.get_mut(&number) else { continue };
            let Job { class, mailbox, work, .. } = &mut task.job;
            if !std::mem::replace(&mut task.has_run, true) {
                mailbox.now.set(now);
            }
            match catch_unwind(AssertUnwindSafe(|| poll(work.as_mut()))) {
                Ok(Poll::Pending) => {
                    for (index, request) in mailbox.round.borrow().requests.iter().enumerate() {
                        queue(request.node, Ticket { class: *class, task: number, request: index });
                    }
                }
                Ok(Poll::Ready(outcome)) => self.finish(number, outcome),
                Err(_) => self.finish(number, Err(Error::Panicked)),
            }
        }
    }

    pub fn answer(&mut self, ticket: Ticket, answer: &Rc<Buffer>) {
        let Some(task) = self.all.get(&ticket.task) else { return };
        let round = &mut *task.job.mailbox.round.borrow_mut();
        round.answers[ticket.request] = Some(answer.clone());
        round.unanswered -= 1;
        if round.unanswered == 0 {
            self.ready.push(ticket.task);
        }
    }

    /// Ends a task with an outcome, unless it has ended.
    pub fn finish(&mut self, number: u64, outcome: Result<Outcome>) {
        let has_succeeded =
            self.all.get(&number).is_some_and(|task| task.job.mailbox.has_succeeded.get());
        let Some(client) = self.remove(number) else { return };
        info::CLUSTER_TIMEOUTS.add(outcome.as_ref().is_err_and(|error| *error == TIMED_OUT).into());
        client.finish(move |ctx| match &outcome {
            Ok(send) => send(ctx),
            Err(_) if has_succeeded => ctx.ok(),
            Err(error) => ctx.error(error),
        });
    }

    /// Forgets the task of a client that no longer waits, unless it is to outlive a disconnection.
    pub fn abandon(&mut self, client: usize, has_disconnected: bool) {
        if let Some(&number) = self.by_client.get(&client)
            && !(has_disconnected && self.all[&number].job.mailbox.outlives_client.get())
        {
            self.remove(number);
        }
    }

    /// Ends the tasks that have waited too long.
    pub fn expire(&mut self) {
        while let Some(number) = self.admission.recall_loans() {
            self.finish(number, Err(OVERLOADED));
        }
        while let Some((&number, task)) = self.all.first_key_value()
            && task.arrived.elapsed() >= timeout()
        {
            self.finish(number, Err(TIMED_OUT));
        }
    }

    fn remove(&mut self, number: u64) -> Option<Blocked> {
        let Task { job, client, .. } = *self.all.remove(&number)?;
        self.admission.leave(job.class, number, job.bytes);
        client.inspect(|client| _ = self.by_client.remove(&client.id()))
    }
}
