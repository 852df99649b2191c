//! The loop that runs waiting commands, and carries their requests and answers.
//!
//! It runs between commands, since only then can keys of any slot be opened. This node has a link
//! like any other, whose messages skip the bus.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use serde_bytes::Bytes;

use super::link::Link;
use super::message::Message;
use super::tasks::{Job, Tasks};
use super::{serve, topology};
use crate::error::{Error, Result};
use crate::host::nagle::Sweeper;
use crate::host::{self, Ctx, Keyspace, NodeId};

/// How long to work before the server attends to its clients and heartbeats again.
const TURN: Duration = Duration::from_millis(5);
/// The same for a message with a backlog of requests. Refusing a flood of clients makes the server's
/// own turns long, and short ones would then leave little time for the reads that were let in.
const LONG_TURN: Duration = Duration::from_millis(20);
const BACKLOG: usize = 64;
/// A node sends one message and then only probes, so only a long stall of this one gathers so many.
const MOST_UNREAD: usize = 2048;

#[derive(Default)]
struct Exchange {
    tasks: Tasks,
    links: HashMap<NodeId, Link>,
    post: Post,
    /// Whether the timer for [`work`] is set.
    is_woken: bool,
}

/// Messages on their way in and out.
#[derive(Default)]
struct Post {
    unread: VecDeque<(NodeId, Vec<u8>)>,
    nagle: Sweeper,
}

impl Post {
    /// Returns whether there is a connection to the node.
    fn send(&mut self, ctx: Ctx, node: NodeId, message: &Message) -> bool {
        if ctx.node_id() == Some(node) {
            self.unread.push_back((node, message.encode()));
            return true;
        }
        self.nagle.start_if_due(|| topology::bus_ports(ctx));
        ctx.send(node, &message.encode())
    }
}

fn with<T>(use_it: impl FnOnce(&mut Exchange) -> T) -> T {
    thread_local! {
        /// Never dropped: the server may be gone by the time that the thread's values are.
        static EXCHANGE: &'static RefCell<Exchange> = Box::leak(Box::default());
    }
    EXCHANGE.with(|exchange| use_it(&mut exchange.borrow_mut()))
}

/// Blocks the client until `job` is done, unless too many wait already.
pub fn start(ctx: Ctx, job: Job) -> Result<()> {
    with(|exchange| exchange.tasks.start(job, Some(ctx)).map(|()| exchange.wake(ctx)))
}

/// As [`start`], for a job that no client waits for.
pub fn start_detached(ctx: Ctx, job: Job) -> Result<()> {
    with(|exchange| exchange.tasks.start(job, None).map(|()| exchange.wake(ctx)))
}

pub fn receive(ctx: Ctx, sender: NodeId, message: &[u8]) {
    with(|exchange| {
        if Message::may_have_size(message.len()) && exchange.post.unread.len() < MOST_UNREAD {
            exchange.post.unread.push_back((sender, message.into()));
            exchange.wake(ctx);
        }
    });
}

pub fn abandon(ctx: Ctx, client: usize, needs_reply: bool) {
    if needs_reply {
        ctx.error(&Error::TryAgain("the read was ended by CLIENT UNBLOCK"));
    }
    with(|exchange| exchange.tasks.abandon(client));
}

/// Sees to late answers. It also stands in for a timer that a step of the wall clock has delayed.
pub fn tick(ctx: Ctx, keyspace: &mut Keyspace) {
    // Answers that have come while this node was stalled must not count as late.
    work(ctx, keyspace);
    with(|Exchange { tasks, links, post, .. }| {
        post.nagle.step();
        links.retain(|&node, link| {
            link.tick(tasks, || ctx.is_node_down(node), |probe| post.send(ctx, node, probe))
        });
    });
}

/// Does all that can be done without waiting, or a turn's worth of it.
pub fn work(ctx: Ctx, keyspace: &mut Keyspace) {
    let started = Instant::now();
    with(|exchange| exchange.is_woken = false);
    while let Some((sender, bytes)) = with(|exchange| exchange.next_message(ctx, started + TURN)) {
        match Message::decode(&bytes) {
            Some(Message::Answers(id, answers)) => with(|Exchange { tasks, links, .. }| {
                if let Some(link) = links.get_mut(&sender) {
                    link.deliver(tasks, id, &answers);
                }
            }),
            // Opening keys can run other modules' code, so the exchange is not borrowed meanwhile.
            Some(Message::Requests(id, runs)) => {
                let requests: usize = runs.iter().map(|(_, bodies)| bodies.len()).sum();
                let until = started + if requests < BACKLOG { TURN } else { LONG_TURN };
                let answers = serve::answer_some(ctx, keyspace, &runs, until);
                let answers = answers.iter().map(|answer| Bytes::new(answer)).collect();
                with(|exchange| exchange.post.send(ctx, sender, &Message::Answers(id, answers)));
            }
            None => {}
        }
    }
    with(|exchange| exchange.tasks.expire());
}

impl Exchange {
    fn wake(&mut self, ctx: Ctx) {
        if !std::mem::replace(&mut self.is_woken, true) {
            ctx.wake_soon();
        }
    }

    /// Runs the tasks that can go on and sends their requests. Then gives a message to work on, if
    /// there is one and time for it.
    fn next_message(&mut self, ctx: Ctx, until: Instant) -> Option<(NodeId, Vec<u8>)> {
        let Self { tasks, links, post, .. } = self;
        if tasks.any_ready() {
            tasks.run_ready(host::now(), |node, ticket| {
                links.entry(node).or_insert_with(Link::new).push(ticket)
            });
        }
        for (&node, link) in links {
            link.flush(ctx, tasks, |message| post.send(ctx, node, message));
        }
        if !post.unread.is_empty() && Instant::now() >= until {
            self.wake(ctx);
            return None;
        }
        post.unread.pop_front()
    }
}
