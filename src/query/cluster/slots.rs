//! Which master to ask about each board, by this node's own view of the cluster.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use super::wire::KeyList;
use crate::error::{Error, Result};
use crate::host::SLOTS;
use crate::host::{Ctx, NodeId};
use crate::query::keys::BoardKey;

/// A stale view costs only a `TRYAGAIN`, since each node checks that the boards are its own.
const FRESH_FOR: Duration = Duration::from_millis(100);

pub struct Group {
    pub node: NodeId,
    pub keys: KeyList,
}

struct View {
    taken: Instant,
    nodes: Vec<NodeId>,
    bus_ports: Vec<u16>,
    /// For each slot, an index into `nodes`, which is out of range if nobody serves it.
    owners: Vec<u16>,
}

impl View {
    /// A line of `CLUSTER NODES` has the id, then `ip:port@bus-port,...`, and slots from the ninth word.
    fn take(ctx: Ctx) -> Option<Self> {
        let text = ctx.cluster_nodes()?;
        let mut view = Self {
            taken: Instant::now(),
            nodes: Vec::new(),
            bus_ports: Vec::new(),
            owners: vec![u16::MAX; SLOTS.into()],
        };
        for line in str::from_utf8(text.text()?).ok()?.lines() {
            let mut words = line.split(' ');
            view.nodes.push(words.next()?.as_bytes().try_into().ok()?);
            view.bus_ports.extend(
                words.next()?.split(['@', ',']).nth(1).and_then(|port| port.parse::<u16>().ok()),
            );
            for slots in words.skip(6).filter(|word| !word.starts_with('[')) {
                let (first, last) = slots.split_once('-').unwrap_or((slots, slots));
                view.owners
                    .get_mut(first.parse().ok()?..=last.parse().ok()?)?
                    .fill(view.nodes.len() as u16 - 1);
            }
        }
        Some(view)
    }
}

pub fn bus_ports(ctx: Ctx) -> Vec<u16> {
    View::take(ctx).map(|view| view.bus_ports).unwrap_or_default()
}

/// The first group is the board at `home` alone, and then there is one for each node.
pub fn group(ctx: Ctx, names: &[BoardKey], home: usize) -> Result<Vec<Group>> {
    thread_local! {
        static VIEW: RefCell<Option<View>> = const { RefCell::new(None) };
    }
    VIEW.with_borrow_mut(|view| {
        if view.as_ref().is_none_or(|view| view.taken.elapsed() > FRESH_FOR) {
            *view = View::take(ctx);
        }
        let view = view.as_ref().ok_or(Error::TryAgain("CLUSTER NODES gave no usable answer"))?;
        let mut groups = Vec::new();
        let mut group_of = vec![None; view.nodes.len()];
        for index in [home].into_iter().chain((0..names.len()).filter(|&index| index != home)) {
            let owner = usize::from(view.owners[usize::from(names[index].slot)]);
            let node = *view
                .nodes
                .get(owner)
                .ok_or(Error::TryAgain("no node serves the slot of a board"))?;
            let group =
                if index == home { 0 } else { *group_of[owner].get_or_insert(groups.len()) };
            if group == groups.len() {
                let room = if index == home { 0 } else { 16 * names.len() };
                groups.push(Group { node, keys: KeyList(Vec::with_capacity(room)) });
            }
            groups[group].keys.push(names[index].key.bytes());
        }
        Ok(groups)
    })
}
