//! Running the reads that wait for other nodes, and carrying their asks and answers.
//!
//! Each link has at most one message of asks under way. Asks that come up meanwhile wait, and then
//! travel together. That bounds what a flood of reads can put on the bus ahead of a heartbeat, and
//! it shares each message's 2 KB header among many reads just when that matters. A silent node
//! holds up only its own link.
//!
//! This node is a link like any other, whose messages skip the bus.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::take;
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::Poll;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use serde_bytes::Bytes;

use super::wire::{BATCH_BYTES, BATCH_ITEMS, Message};
use super::{serve, slots};
use crate::error::{Error, Result};
use crate::host::{self, Blocked, Ctx, Keyspace, NodeId, config, info};
use crate::query::boards::poll;
use crate::query::read::Outcome;

/// How long to work before letting the server attend to its clients and heartbeats.
const TURN: Duration = Duration::from_millis(5);
/// The least and most time between checks for time-outs. They are as rare as the deadlines allow,
/// since a timer that falls due can hold up the next one for a millisecond.
const TICK: [Duration; 2] = [Duration::from_millis(10), Duration::from_millis(200)];
const SILENT: Error = Error::TryAgain(
    "a node did not answer within rankboard.cluster-timeout; it may be down, busy or without the module",
);
/// Links are opened anew after a fault, and nothing says when.
const RETUNE: Duration = Duration::from_secs(2);
/// A node sends one message and waits, so only a long stall of this one gathers so many.
const MOST_UNREAD: usize = 2048;

/// Where one read leaves the asks of a round, and finds the answers.
#[derive(Default)]
pub struct Mailbox(RefCell<Round>);

#[derive(Default)]
struct Round {
    /// The id of the client, which is also that of its read.
    client: usize,
    /// Each ask, until its answer takes its place.
    items: Vec<Vec<u8>>,
    /// The nodes for `items`, until the asks are queued on their links.
    unqueued: Vec<NodeId>,
    unanswered: usize,
    failure: Option<Error>,
}

impl Mailbox {
    /// The answer of each node to its ask.
    pub async fn exchange(&self, asks: Vec<(NodeId, Vec<u8>)>) -> Result<Vec<Vec<u8>>> {
        {
            let round = &mut *self.0.borrow_mut();
            round.unanswered = asks.len();
            (round.unqueued, round.items) = asks.into_iter().unzip();
        }
        std::future::poll_fn(|_| match &mut *self.0.borrow_mut() {
            Round { failure: Some(error), .. } => Poll::Ready(Err(error.clone())),
            Round { unanswered: 0, items, .. } => Poll::Ready(Ok(take(items))),
            _ => Poll::Pending,
        })
        .await
    }
}

type Work = Pin<Box<dyn Future<Output = Result<Outcome>>>>;

struct Read {
    client: Blocked,
    mailbox: Rc<Mailbox>,
    work: Work,
    started: Instant,
}

/// An item of a mailbox. It dies with the read.
type Ticket = (Weak<Mailbox>, usize);

#[derive(Default)]
struct Link {
    waiting: VecDeque<Ticket>,
    sent: Option<Sent>,
}

struct Sent {
    id: u64,
    tickets: Vec<Ticket>,
    at: Instant,
}

#[derive(Default)]
struct Exchange {
    reads: HashMap<usize, Read>,
    /// The reads that can go on.
    ready: Vec<usize>,
    links: HashMap<NodeId, Link>,
    unread: VecDeque<(NodeId, Vec<u8>)>,
    last_id: u64,
    /// When the links' sockets were last set up.
    tuned: Option<Instant>,
    /// When the timer for [`work`] was set, until it fires.
    woken: Option<Instant>,
    /// The same for the timer that checks for time-outs.
    ticked: Option<Instant>,
}

fn with<T>(use_it: impl FnOnce(&mut Exchange) -> T) -> T {
    thread_local! {
        /// Never dropped: the server may be gone by the time that the thread's values are.
        static EXCHANGE: &'static RefCell<Exchange> = Box::leak(Box::default());
    }
    EXCHANGE.with(|exchange| use_it(&mut exchange.borrow_mut()))
}

/// Blocks the client until `work` is done.
pub fn start(ctx: Ctx, mailbox: Rc<Mailbox>, work: Work) -> Result<()> {
    let client = ctx.block()?;
    let id = client.id();
    mailbox.0.borrow_mut().client = id;
    info::CLUSTER_READS.add(1);
    info::CLUSTER_READS_WAITING.add(1);
    with(|exchange| {
        exchange.reads.insert(id, Read { client, mailbox, work, started: Instant::now() });
        exchange.ready.push(id);
        exchange.wake(ctx);
    });
    Ok(())
}

pub fn receive(ctx: Ctx, sender: NodeId, message: &[u8]) {
    with(|exchange| {
        if Message::may_have_size(message.len()) && exchange.unread.len() < MOST_UNREAD {
            exchange.unread.push_back((sender, message.into()));
            exchange.wake(ctx);
        }
    });
}

pub fn abandon(ctx: Ctx, client: usize, needs_reply: bool) {
    if needs_reply {
        ctx.error(&Error::TryAgain("the read was ended by CLIENT UNBLOCK"));
    }
    with(|exchange| exchange.finish(client));
}

/// The server's timers go by the wall clock, so one that is long overdue is set again.
fn is_on_its_way(timer: Option<Instant>, longest_delay: Duration) -> bool {
    timer.is_some_and(|set| set.elapsed() < longest_delay + Duration::from_millis(200))
}

fn time_left(since: Instant) -> Duration {
    Duration::from_millis(config::CLUSTER_TIMEOUT_MS.get()).saturating_sub(since.elapsed())
}

fn is_overdue(since: Instant) -> bool {
    time_left(since).is_zero()
}

/// Does all that can be done without waiting, or a turn's worth of it.
pub fn work(ctx: Ctx, keyspace: &mut Keyspace, is_tick: bool) {
    let until = Instant::now() + TURN;
    with(|exchange| *if is_tick { &mut exchange.ticked } else { &mut exchange.woken } = None);
    while let Some((sender, bytes)) = with(|exchange| exchange.next_message(ctx, until)) {
        match Message::decode(&bytes) {
            Some(answers @ Message { is_answer: true, .. }) => {
                with(|exchange| exchange.deliver(sender, &answers))
            }
            // Opening keys can run other modules' code, so the exchange is not borrowed meanwhile.
            Some(Message { id, items, .. }) => {
                let answers = serve::answer_some(ctx, keyspace, &items, until);
                let answers = Message {
                    is_answer: true,
                    id,
                    items: answers.iter().map(|answer| Bytes::new(answer)).collect(),
                };
                with(|exchange| exchange.send(ctx, sender, &answers));
            }
            None => {}
        }
    }
    with(|exchange| exchange.expire(ctx));
}

impl Exchange {
    fn wake(&mut self, ctx: Ctx) {
        if !is_on_its_way(self.woken, Duration::ZERO) {
            self.woken = Some(Instant::now());
            ctx.wake_in(Duration::ZERO);
        }
    }

    /// Ends the reads that have waited too long, and sees to it that this is done again.
    fn expire(&mut self, ctx: Ctx) {
        if self.reads.is_empty() || is_on_its_way(self.ticked, TICK[1]) {
            return;
        }
        let overdue = self.reads.iter().filter(|(_, read)| is_overdue(read.started));
        for client in overdue.map(|(&client, _)| client).collect::<Vec<_>>() {
            info::CLUSTER_TIMEOUTS.add(1);
            self.finish(client).expect("it was there").finish(|ctx| ctx.error(&SILENT));
        }
        if let Some(oldest) = self.reads.values().map(|read| read.started).min() {
            self.ticked = Some(Instant::now());
            ctx.wake_in(time_left(oldest).clamp(TICK[0], TICK[1]));
        }
    }

    fn finish(&mut self, client: usize) -> Option<Blocked> {
        let read = self.reads.remove(&client)?;
        info::CLUSTER_READS_WAITING.add(-1);
        Some(read.client)
    }

    /// Runs the reads that can go on and sends their asks. Then gives a message to work on, if there
    /// is one and time for it.
    fn next_message(&mut self, ctx: Ctx, until: Instant) -> Option<(NodeId, Vec<u8>)> {
        loop {
            take(&mut self.ready).into_iter().for_each(|client| self.run(client));
            let mut links = take(&mut self.links);
            links.retain(|&node, link| {
                self.flush(ctx, node, link);
                link.sent.is_some()
            });
            self.links = links;
            if self.ready.is_empty() {
                break;
            }
        }
        if !self.unread.is_empty() && Instant::now() >= until {
            self.wake(ctx);
            return None;
        }
        self.unread.pop_front()
    }

    fn run(&mut self, client: usize) {
        let Some(read) = self.reads.get_mut(&client) else { return };
        match poll(read.work.as_mut()) {
            Poll::Ready(outcome) => {
                self.finish(client).expect("it was there").finish(move |ctx| match &outcome {
                    Ok(send) => send(ctx),
                    Err(error) => ctx.error(error),
                })
            }
            Poll::Pending => {
                for (item, node) in
                    take(&mut read.mailbox.0.borrow_mut().unqueued).into_iter().enumerate()
                {
                    self.links
                        .entry(node)
                        .or_default()
                        .waiting
                        .push_back((Rc::downgrade(&read.mailbox), item));
                }
            }
        }
    }

    /// Sends what waits on a link, unless the link waits for an answer.
    fn flush(&mut self, ctx: Ctx, node: NodeId, link: &mut Link) {
        link.sent.take_if(|sent| is_overdue(sent.at));
        while link.sent.is_none() && !link.waiting.is_empty() {
            let (mut asks, mut bytes) = (Vec::new(), 0);
            while asks.len() < BATCH_ITEMS
                && bytes < BATCH_BYTES
                && let Some((mailbox, item)) = link.waiting.pop_front()
            {
                if let Some(mailbox) = mailbox.upgrade() {
                    bytes += mailbox.0.borrow().items[item].len();
                    asks.push((mailbox, item));
                }
            }
            if asks.is_empty() {
                return;
            }
            // Starting from the clock keeps an answer meant for this node's last life from matching.
            self.last_id = (self.last_id + 1).max(host::now().0 as u64);
            let rounds: Vec<_> =
                asks.iter().map(|(mailbox, item)| (mailbox.0.borrow(), *item)).collect();
            let items =
                rounds.iter().map(|(round, item)| Bytes::new(&round.items[*item])).collect();
            let is_sent =
                self.send(ctx, node, &Message { is_answer: false, id: self.last_id, items });
            drop(rounds);
            if is_sent {
                let tickets =
                    asks.iter().map(|(mailbox, item)| (Rc::downgrade(mailbox), *item)).collect();
                link.sent = Some(Sent { id: self.last_id, tickets, at: Instant::now() });
                return;
            }
            for (mailbox, _) in asks {
                let round = &mut *mailbox.0.borrow_mut();
                round.failure = Some(Error::TryAgain("the node of a board cannot be reached"));
                self.ready.push(round.client);
            }
        }
    }

    fn send(&mut self, ctx: Ctx, node: NodeId, message: &Message) -> bool {
        if ctx.node_id() == Some(node) {
            self.unread.push_back((node, message.encode()));
            return true;
        }
        if self.tuned.is_none_or(|tuned| tuned.elapsed() > RETUNE) {
            self.tuned = Some(Instant::now());
            host::nagle::send_at_once_to(slots::bus_ports(ctx));
        }
        ctx.send(node, &message.encode())
    }

    fn deliver(&mut self, sender: NodeId, answers: &Message) {
        let Some(link) = self.links.get_mut(&sender) else { return };
        let Some(sent) = link.sent.take_if(|sent| sent.id == answers.id) else { return };
        let mut tickets = sent.tickets.into_iter();
        for (answer, (mailbox, item)) in answers.items.iter().zip(&mut tickets) {
            let Some(mailbox) = mailbox.upgrade() else { continue };
            let round = &mut *mailbox.0.borrow_mut();
            round.items[item] = answer.to_vec();
            round.unanswered -= 1;
            if round.unanswered == 0 {
                self.ready.push(round.client);
            }
        }
        // The node ran out of room or time before these.
        tickets.rev().for_each(|ticket| link.waiting.push_front(ticket));
    }
}
