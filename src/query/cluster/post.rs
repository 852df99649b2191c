//! Messages on their way in and out.
//!
//! A packet on the bus costs both nodes about as much as a read does. So an answer waits until the
//! end of the turn for requests to the same node, and travels with them.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::message::{BATCH_BYTES, Message};
use super::topology;
use crate::host::nagle::Sweeper;
use crate::host::{Ctx, NodeId};

/// A node sends one message and then only probes, so only a long stall of this one gathers so many.
const MOST_UNREAD: usize = 2048;

#[derive(Default)]
pub struct Post {
    unread: VecDeque<(NodeId, Vec<u8>)>,
    /// The answers that wait for company.
    held: HashMap<NodeId, Vec<u8>>,
    /// Whether requests have gone to another node in this turn.
    has_asked: bool,
    /// Whether the last turn has left packets unread.
    is_behind: bool,
    pub nagle: Sweeper,
}

impl Post {
    /// Returns whether the packet is kept.
    pub fn receive(&mut self, sender: NodeId, packet: &[u8]) -> bool {
        let is_kept = Message::may_have_size(packet.len()) && self.unread.len() < MOST_UNREAD;
        self.unread.extend(is_kept.then(|| (sender, packet.into())));
        is_kept
    }

    pub fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    /// The server writes packets only when the turn is over. If all that is left is this node's own
    /// part of a round, ending the turn lets the others work on theirs at the same time.
    pub fn should_write_first(&self, ctx: Ctx) -> bool {
        self.has_asked && self.unread.iter().all(|&(sender, _)| ctx.node_id() == Some(sender))
    }

    /// The next packet and its sender.
    pub fn take(&mut self) -> Option<(NodeId, Vec<u8>)> {
        self.unread.pop_front()
    }

    /// For requests, returns whether there is a connection to the node.
    pub fn send(&mut self, ctx: Ctx, node: NodeId, message: &Message) -> bool {
        let mut packet = message.encode();
        if ctx.node_id() == Some(node) {
            // This node's own work leads to requests, which can then travel with its answers to the
            // others. Once the node is behind, going first could starve them.
            let place = if self.is_behind { self.unread.len() } else { 0 };
            self.unread.insert(place, (node, packet));
            return true;
        }
        self.nagle.start_if_due(|| topology::bus_ports(ctx));
        if matches!(message, Message::Answers(..)) {
            return self.held.insert(node, packet).is_none_or(|earlier| ctx.send(node, &earlier));
        }
        match self.held.remove(&node) {
            Some(answers) if answers.len() + packet.len() <= BATCH_BYTES => packet.extend(answers),
            Some(answers) => _ = ctx.send(node, &answers),
            None => {}
        }
        self.has_asked = true;
        ctx.send(node, &packet)
    }

    pub fn end_turn(&mut self, ctx: Ctx) {
        self.held.drain().for_each(|(node, answers)| _ = ctx.send(node, &answers));
        (self.has_asked, self.is_behind) = (false, self.has_unread());
    }
}
