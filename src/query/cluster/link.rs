//! The requests for one node: their order, their batching, and what happens when no answer comes.
//!
//! A link has one message of requests under way. Requests that come meanwhile wait, and then travel
//! together. That bounds what a flood of reads can put on the bus ahead of a heartbeat.
//!
//! When an answer is late, the link sends probes, which are messages without requests. A node answers
//! in order, so a probe that is answered first shows that the message was lost, and it is sent again.
//! A node that is only slow is thus never given the same work twice.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::mem::take;
use std::rc::Rc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashMapExt};
use serde_bytes::Bytes;
use smallvec::SmallVec;

use super::admission::{Class, timeout};
use super::mailbox::Buffer;
use super::message::{BATCH_BYTES, BATCH_ITEMS, Message, require_sendable};
use super::tasks::{TIMED_OUT, Tasks, Ticket};
use crate::error::Error;
use crate::host::{Ctx, info};

/// How late an answer is when the link starts to probe.
const PROBE_AFTER: Duration = Duration::from_millis(50);
/// How long a link is kept when no task uses it.
const IDLE_FOR: Duration = Duration::from_secs(10);
const UNREACHABLE: Error = Error::TryAgain("the node of a board cannot be reached");

/// The tickets of equal requests.
type Sharers = SmallVec<Ticket, 1>;

struct Sent {
    id: u64,
    at: Instant,
    /// For each request in the message.
    sharers: Vec<Sharers>,
}

/// A request that is going into a message.
struct Item {
    /// The index of its keys among those of the message.
    run: usize,
    body: Rc<Buffer>,
    sharers: Sharers,
}

pub struct Link {
    queue: BTreeSet<Ticket>,
    /// The next message starts with the first class from this one on.
    next_class: Class,
    sent: Option<Sent>,
    last_id: u64,
    /// The node has let a time-out pass, or is down. Requests fail at once until it answers a probe.
    is_silent: bool,
    last_used: Instant,
}

impl Link {
    pub fn new() -> Self {
        // A random start keeps an answer meant for an earlier process or link from matching.
        let last_id = RandomState::new().hash_one(()) >> 1;
        let (queue, next_class, last_used) = (BTreeSet::new(), Class::default(), Instant::now());
        Self { queue, next_class, sent: None, last_id, is_silent: false, last_used }
    }

    pub fn push(&mut self, ticket: Ticket) {
        self.queue.insert(ticket);
    }

    /// Sends what is queued, unless an answer is awaited. `send` returns whether it could.
    pub fn flush(&mut self, ctx: Ctx, tasks: &mut Tasks, send: impl FnOnce(&Message) -> bool) {
        if self.queue.is_empty() || self.sent.is_some() && !self.is_silent {
            return;
        }
        self.last_used = Instant::now();
        if self.is_silent {
            return self.fail_queued(tasks, &TIMED_OUT);
        }
        let (keys, mut items) = self.take_batch(ctx, tasks);
        if items.is_empty() {
            return;
        }
        items.sort_by_key(|item| item.run);
        let runs = items.chunk_by(|a, b| a.run == b.run).map(|run| {
            (Bytes::new(&keys[run[0].run]), run.iter().map(|item| Bytes::new(&item.body)).collect())
        });
        self.last_id += 1;
        let is_sent = send(&Message::Requests(self.last_id, runs.collect()));
        let sharers = items.into_iter().map(|item| item.sharers).collect();
        self.sent = Some(Sent { id: self.last_id, at: self.last_used, sharers });
        if !is_sent {
            self.requeue();
            self.fail_queued(tasks, &UNREACHABLE);
        }
    }

    /// Takes the requests for one message from the queue, and lists the keys that they are about.
    ///
    /// A node answers as many as it has time for, from the first. So classes take turns to go first,
    /// and within a class the oldest tasks do, which finishes them before younger ones get far.
    fn take_batch(&mut self, ctx: Ctx, tasks: &mut Tasks) -> (Vec<Rc<Buffer>>, Vec<Item>) {
        // Answers take memory too. When none is left, only the oldest task of each class may get more.
        let has_memory = tasks.free_memory() > 0;
        let start = Ticket { class: self.next_class, ..Ticket::default() };
        let in_turn = self.queue.range(start..).chain(self.queue.range(..start)).copied();
        let in_turn = in_turn.filter(|ticket| {
            has_memory || tasks.oldest_of(ticket.class).is_none_or(|oldest| ticket.task <= oldest)
        });
        let tickets: Vec<_> = in_turn.take(BATCH_ITEMS).collect();
        if let Some(first) = tickets.first() {
            self.next_class = first.class.next();
        }

        let (mut keys, mut items, mut bytes) = (Vec::<Rc<Buffer>>::new(), Vec::<Item>::new(), 0);
        let (hasher, mut seen) = (foldhash::fast::FixedState::default(), HashMap::new());
        for ticket in tickets {
            let request = tasks.mailbox(ticket).map(|mailbox| {
                let request = &mailbox.round.borrow().requests[ticket.request];
                (request.keys.clone(), request.body.clone())
            });
            if let Some((own_keys, body)) = request {
                let run = keys.iter().position(|keys| Rc::ptr_eq(keys, &own_keys));
                let size = body.len() + if run.is_some() { 0 } else { own_keys.len() };
                let run = run.unwrap_or(keys.len());
                let twin = seen.entry((run, hasher.hash_one(&**body))).or_insert(items.len());
                if let Some(twin) = items.get_mut(*twin).filter(|twin| **twin.body == **body) {
                    twin.sharers.push(ticket);
                } else if !items.is_empty() && bytes + size > BATCH_BYTES {
                    break;
                } else if let Err(error) = require_sendable(ctx, size) {
                    seen.clear();
                    tasks.finish(ticket.task, Err(error));
                } else {
                    bytes += size;
                    keys.extend((run == keys.len()).then_some(own_keys));
                    items.push(Item { run, body, sharers: Sharers::inline([ticket]) });
                }
            }
            self.queue.remove(&ticket);
        }
        (keys, items)
    }

    /// Hands the node's answers to their tasks.
    pub fn deliver(&mut self, tasks: &mut Tasks, id: u64, answers: &[&Bytes]) {
        self.is_silent = false;
        let Some(sent) = &mut self.sent else { return };
        if id == sent.id {
            let answered = answers.len().min(sent.sharers.len());
            for (sharers, answer) in sent.sharers.drain(..answered).zip(answers) {
                let answer = Buffer::new(answer.to_vec());
                sharers.into_iter().for_each(|ticket| tasks.answer(ticket, &answer));
            }
            // The node ran out of room or time before the rest.
            self.requeue();
        } else if (sent.id..=self.last_id).contains(&id) {
            info::CLUSTER_RESENDS.add(1);
            self.requeue();
        }
    }

    /// Looks after a link whose answer is late. Returns whether the link is still of use.
    pub fn tick(
        &mut self,
        tasks: &mut Tasks,
        is_down: impl FnOnce() -> bool,
        send: impl FnOnce(&Message) -> bool,
    ) -> bool {
        self.queue.retain(|&ticket| tasks.mailbox(ticket).is_some());
        let wait = self.sent.as_ref().map(|sent| sent.at.elapsed());
        let late = wait.filter(|&wait| wait >= PROBE_AFTER);
        if late.is_some_and(|wait| wait >= timeout() || is_down()) {
            self.is_silent = true;
            self.requeue();
            self.fail_queued(tasks, &TIMED_OUT);
        }
        if late.is_some() || self.is_silent {
            info::CLUSTER_PROBES.add(1);
            self.last_id += 1;
            send(&Message::Requests(self.last_id, Vec::new()));
        }
        self.sent.is_some() || !self.queue.is_empty() || self.last_used.elapsed() < IDLE_FOR
    }

    fn requeue(&mut self) {
        self.queue.extend(self.sent.take().into_iter().flat_map(|sent| sent.sharers).flatten());
    }

    fn fail_queued(&mut self, tasks: &mut Tasks, error: &Error) {
        for ticket in take(&mut self.queue) {
            tasks.finish(ticket.task, Err(error.clone()));
        }
    }
}
