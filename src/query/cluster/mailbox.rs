//! Where a waiting command leaves its requests to nodes, and finds their answers.

use std::cell::{Cell, RefCell};
use std::mem::take;
use std::rc::Rc;
use std::task::Poll;

use crate::engine::value::Time;
use crate::host::{NodeId, info};

/// Bytes that count against `rankboard.cluster-memory` while they exist.
pub struct Buffer(Vec<u8>);

impl Buffer {
    pub fn new(bytes: Vec<u8>) -> Rc<Self> {
        info::CLUSTER_MEMORY.add(bytes.capacity() as i64);
        Rc::new(Self(bytes))
    }
}

impl std::ops::Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        info::CLUSTER_MEMORY.add(-(self.0.capacity() as i64));
    }
}

/// Something to ask of a node. The exchange does not look inside it.
///
/// A request must be safe to repeat, since it is sent again if its answer is lost. Equal requests
/// that wait at the same time are sent once, and share the answer.
pub struct Request {
    pub node: NodeId,
    /// The keys that it is about. A message carries them once for all requests that share the `Rc`.
    pub keys: Rc<Buffer>,
    pub body: Rc<Buffer>,
}

pub struct Mailbox {
    /// When the command started to run. Commands that start together get the same time, so that
    /// their requests can be equal.
    pub now: Cell<Time>,
    pub round: RefCell<Round>,
    /// Whether the command goes on when its client disconnects, as a change must.
    pub outlives_client: Cell<bool>,
    /// Whether the command has done its work, and replies `OK` even if a later round fails.
    pub has_succeeded: Cell<bool>,
}

/// Requests that are under way together.
#[derive(Default)]
pub struct Round {
    pub requests: Vec<Request>,
    pub answers: Vec<Option<Rc<Buffer>>>,
    pub unanswered: usize,
}

impl Mailbox {
    pub fn new() -> Rc<Self> {
        Rc::new(Self {
            now: Cell::new(Time(0)),
            round: RefCell::default(),
            outlives_client: false.into(),
            has_succeeded: false.into(),
        })
    }

    /// Sends `requests`, and waits for the answer to each. If one cannot be had, the command is
    /// dropped here and its client gets the error.
    pub async fn exchange(&self, requests: Vec<Request>) -> Vec<Rc<Buffer>> {
        let (answers, unanswered) = (vec![None; requests.len()], requests.len());
        self.round.replace(Round { requests, answers, unanswered });
        std::future::poll_fn(|_| {
            let round = &mut *self.round.borrow_mut();
            match round.unanswered {
                0 => Poll::Ready(take(round).answers.into_iter().flatten().collect()),
                _ => Poll::Pending,
            }
        })
        .await
    }
}
