//! Which master to ask about each board, by this node's own view of the cluster.

use std::hash::BuildHasher;
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use super::mailbox::Buffer;
use super::protocol::key_list;
use crate::error::{Error, Result};
use crate::host::{Ctx, NodeId, SLOTS, lasting};
use crate::query::keys::{BoardKey, BoardKeys};

/// A stale view costs only a `TRYAGAIN`, since each node checks that the boards are its own.
const FRESH_FOR: Duration = Duration::from_millis(100);

/// How many splits a view keeps for other reads of the same boards.
const CACHED_SPLITS: usize = 16;

/// Boards that one request is about.
#[derive(Clone)]
pub struct Group {
    pub node: NodeId,
    /// A [`key_list`].
    pub keys: Rc<Buffer>,
    /// The index of a key in the list that is not part of the group.
    pub skip: Option<u16>,
}

/// The boards of a read, divided among their nodes. Reads of the same buckets share it.
pub struct Split {
    /// One for each node, with the number of its boards.
    groups: Vec<(Group, u16)>,
    /// For each board, the index of its group and its index there.
    places: Vec<(u16, u16)>,
    /// Equal for splits over the same nodes.
    pub nodes_hash: u64,
}

impl Split {
    /// All the boards as one group, for a caller that answers for them itself.
    pub fn undivided(names: &[BoardKey]) -> Self {
        let mut keys = Vec::new();
        names.iter().for_each(|name| key_list::push(&mut keys, name.key.bytes()));
        let (group, count) =
            (Group { node: [0; _], keys: Buffer::new(keys), skip: None }, names.len() as u16);
        let places = (0..count).map(|index| (0, index)).collect();
        Self { groups: vec![(group, count)], places, nodes_hash: 0 }
    }

    pub fn groups(&self) -> impl Iterator<Item = Group> {
        self.groups.iter().map(|(group, _)| group.clone())
    }

    /// The board at `index`, whose key is `key`, as a group by itself.
    pub fn group_of_one(&self, index: usize, key: &[u8]) -> Group {
        let mut keys = Vec::new();
        key_list::push(&mut keys, key);
        let node = self.groups[usize::from(self.places[index].0)].0.node;
        Group { node, keys: Buffer::new(keys), skip: None }
    }

    /// The board at `home`, whose key is `key`, as a group by itself, and then the rest by node.
    pub fn groups_from(&self, home: usize, key: &[u8]) -> Vec<Group> {
        let (own, index) = (self.group_of_one(home, key), self.places[home].1);
        let node = own.node;
        let mut groups = Vec::with_capacity(self.groups.len() + 1);
        groups.push(own);
        for (group, boards) in &self.groups {
            let skip = (group.node == node).then_some(index);
            if skip.is_none() || *boards > 1 {
                groups.push(Group { skip, ..group.clone() });
            }
        }
        groups
    }
}

struct View {
    taken: Instant,
    nodes: Vec<NodeId>,
    bus_ports: Vec<u16>,
    /// For each slot, an index into `nodes`, which is out of range if nobody serves it.
    owners: Vec<u16>,
    splits: Vec<(Weak<[BoardKey]>, Rc<Split>)>,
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
            splits: Vec::new(),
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

    fn shared_split(&mut self, names: &BoardKeys) -> Result<Rc<Split>> {
        let wanted = Rc::downgrade(names);
        if let Some((_, split)) = self.splits.iter().find(|(names, _)| names.ptr_eq(&wanted)) {
            return Ok(split.clone());
        }
        let split = Rc::new(self.split(names)?);
        // Only names that are cached themselves can come again.
        if Rc::strong_count(names) > 1 && self.splits.len() < CACHED_SPLITS {
            self.splits.push((wanted, split.clone()));
        }
        Ok(split)
    }

    fn split(&self, names: &[BoardKey]) -> Result<Split> {
        let mut lists = vec![(Vec::new(), 0); self.nodes.len()];
        let mut places = Vec::with_capacity(names.len());
        for BoardKey { key, slot, .. } in names {
            let owner = self.owners[usize::from(*slot)];
            let (keys, count) = lists.get_mut(usize::from(owner)).ok_or_else(|| {
                Error::TryAgain("no node serves the slot of a board").at_board(key.bytes())
            })?;
            key_list::push(keys, key.bytes());
            places.push((owner, *count));
            *count += 1;
        }
        let (mut groups, mut group_of, mut nodes_hash) = (Vec::new(), Vec::new(), 0);
        for (&node, (keys, count)) in self.nodes.iter().zip(lists) {
            group_of.push(groups.len() as u16);
            if count > 0 {
                groups.push((Group { node, keys: Buffer::new(keys), skip: None }, count));
                nodes_hash ^= foldhash::fast::FixedState::default().hash_one(node);
            }
        }
        places.iter_mut().for_each(|(owner, _)| *owner = group_of[usize::from(*owner)]);
        Ok(Split { groups, places, nodes_hash })
    }
}

pub fn bus_ports(ctx: Ctx) -> Vec<u16> {
    View::take(ctx).map(|view| view.bus_ports).unwrap_or_default()
}

pub fn split(ctx: Ctx, names: &BoardKeys) -> Result<Rc<Split>> {
    lasting!(static VIEW: Option<View>);
    VIEW.with(|view| {
        if view.as_ref().is_none_or(|view| view.taken.elapsed() > FRESH_FOR) {
            *view = View::take(ctx);
        }
        let view = view.as_mut().ok_or(Error::TryAgain("CLUSTER NODES gave no usable answer"))?;
        view.shared_split(names)
    })
}
