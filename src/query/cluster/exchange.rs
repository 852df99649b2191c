//! The loop that runs waiting commands, and carries their requests and answers.
//!
//! It runs between commands, since only then can keys of any slot be opened. This node has a link
//! like any other, whose messages skip the bus.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use serde_bytes::Bytes;

use super::link::Link;
use super::message::Message;
use super::post::Post;
use super::serve;
use super::site::Handler;
use super::tasks::{Job, Tasks};
use crate::error::{Error, Result};
use crate::host::{self, Ctx, Keyspace, NodeId, lasting};

/// How long to work before the server attends to its clients and heartbeats again.
const TURN: Duration = Duration::from_millis(5);
/// The same for a message with a backlog of requests. Refusing a flood of clients makes the server's
/// own turns long, and short ones would then leave little time for the reads that were let in.
const LONG_TURN: Duration = Duration::from_millis(20);
const BACKLOG: usize = 64;

#[derive(Default)]
struct Exchange {
    tasks: Tasks,
    links: HashMap<NodeId, Link>,
    post: Post,
    /// Whether the timer for [`work`] is set.
    is_woken: bool,
}

lasting!(static EXCHANGE: Exchange);

/// Blocks the client until `job` is done, unless too many wait already.
pub fn start(ctx: Ctx, job: Job) -> Result<()> {
    EXCHANGE.with(|exchange| exchange.tasks.start(job, Some(ctx)).map(|()| exchange.wake(ctx)))
}

/// As [`start`], for a job that no client waits for.
pub fn start_detached(ctx: Ctx, job: Job) -> Result<()> {
    EXCHANGE.with(|exchange| exchange.tasks.start(job, None).map(|()| exchange.wake(ctx)))
}

pub fn receive(ctx: Ctx, sender: NodeId, packet: &[u8]) {
    EXCHANGE.with(|exchange| {
        if exchange.post.receive(sender, packet) {
            exchange.wake(ctx);
        }
    });
}

pub fn abandon(ctx: Ctx, client: usize, needs_reply: bool) {
    if needs_reply {
        ctx.error(&Error::TryAgain("the read was ended by CLIENT UNBLOCK"));
    }
    EXCHANGE.with(|exchange| exchange.tasks.abandon(client, !needs_reply));
}

/// Sees to late answers. It also stands in for a timer that a step of the wall clock has delayed.
pub fn tick(ctx: Ctx, keyspace: &mut Keyspace, handlers: &[Handler]) {
    // Answers that have come while this node was stalled must not count as late.
    work(ctx, keyspace, handlers);
    EXCHANGE.with(|Exchange { tasks, links, post, .. }| {
        post.nagle.step();
        tasks.pacer.tick();
        links.retain(|&node, link| {
            link.tick(tasks, || ctx.is_node_down(node), |probe| post.send(ctx, node, probe))
        });
        post.end_turn(ctx);
    });
}

/// Does all that can be done without waiting, or a turn's worth of it.
pub fn work(ctx: Ctx, keyspace: &mut Keyspace, handlers: &[Handler]) {
    let started = Instant::now();
    EXCHANGE.with(|exchange| exchange.is_woken = false);
    while let Some((sender, packet)) =
        EXCHANGE.with(|exchange| exchange.next_packet(ctx, started + TURN))
    {
        for message in Message::decode(&packet) {
            match message {
                Message::Answers(id, answers) => {
                    EXCHANGE.with(|Exchange { tasks, links, .. }| {
                        if let Some(link) = links.get_mut(&sender) {
                            link.deliver(tasks, id, &answers);
                        }
                    })
                }
                // Opening keys can run other modules' code, so the exchange is not borrowed meanwhile.
                Message::Requests(id, runs) => {
                    let requests: usize = runs.iter().map(|(_, bodies)| bodies.len()).sum();
                    let until = started + if requests < BACKLOG { TURN } else { LONG_TURN };
                    let answers = serve::answer_some(ctx, keyspace, handlers, &runs, until);
                    let answers = answers.iter().map(|answer| Bytes::new(answer)).collect();
                    let message = Message::Answers(id, answers);
                    EXCHANGE.with(|exchange| exchange.post.send(ctx, sender, &message));
                }
            }
        }
    }
    EXCHANGE.with(|exchange| {
        exchange.post.end_turn(ctx);
        exchange.tasks.expire();
    });
}

impl Exchange {
    fn wake(&mut self, ctx: Ctx) {
        if !std::mem::replace(&mut self.is_woken, true) {
            ctx.wake_soon();
        }
    }

    /// Runs the tasks that can go on and sends their requests. Then gives a packet to work on, if
    /// there is one and time for it.
    fn next_packet(&mut self, ctx: Ctx, until: Instant) -> Option<(NodeId, Vec<u8>)> {
        let Self { tasks, links, post, .. } = self;
        if tasks.any_ready() {
            tasks.run_ready(host::now(), |node, ticket| {
                links.entry(node).or_insert_with(Link::new).push(ticket)
            });
        }
        for (&node, link) in links {
            link.flush(ctx, tasks, |message| post.send(ctx, node, message));
        }
        if post.has_unread() && (post.should_write_first(ctx) || Instant::now() >= until) {
            if !std::mem::replace(&mut self.is_woken, true) {
                ctx.wake_next_turn();
            }
            return None;
        }
        post.take()
    }
}
