//! Both sides' servers, holding the same data and taking turns at the same work.

use std::ops::Range;

use crate::data::{Data, Shape};
use crate::host::Host;
use crate::options::Options;
use crate::report::{Figures, Row, Table, Target, count};
use crate::support::cmd;
use crate::template::{Pick, Template};
use crate::wire::Requests;
use crate::work::{PIPELINE, REMOVE_HUNDRED, Work};

/// Microseconds of CPU that the slower side spends in one round.
const ROUND: f64 = 200_000.0;
/// Members that one side takes in one turn of a sweep.
const SLICE: u64 = 100_000;
/// A sorted set this small is one flat array, and rankboard does not set out to beat it.
const TINY: u64 = 128;

pub struct Arena<'a> {
    options: &'a Options,
    pub data: Data,
    pub hosts: Vec<Host>,
    /// No round repeats the members of an earlier one, which the CPU's cache might still hold.
    next_item: u64,
}

impl<'a> Arena<'a> {
    pub fn empty(options: &'a Options, shape: Shape, members: u64) -> Self {
        let mut arena = Self {
            options,
            data: Data { shape, members },
            hosts: options.sides().into_iter().map(Host::start).collect(),
            next_item: members,
        };
        arena.once(shape.create);
        arena
    }

    pub fn loaded(options: &'a Options, shape: Shape, members: u64) -> Self {
        let mut arena = Self::empty(options, shape, members);
        arena.load();
        arena
    }

    /// Microseconds of server CPU in all.
    pub fn load(&mut self) -> Figures {
        eprintln!("loading {} members", count(self.data.members));
        self.sweep(self.data.shape.load, 0..self.data.members)
    }

    pub fn once(&mut self, requests: [&str; 2]) {
        self.sweep(requests, 0..1);
    }

    /// Goes through these members in order. Microseconds of server CPU in all.
    pub fn sweep(&mut self, requests: [&str; 2], members: Range<u64>) -> Figures {
        let mut costs = [None; 2];
        let templates = self.parse(requests);
        for start in members.clone().step_by(SLICE as usize) {
            let slice = start..members.end.min(start + SLICE);
            for host in &mut self.hosts {
                let template = &templates[host.side as usize];
                let items = slice.clone().step_by(template.width as usize);
                let requests = template.encode(&self.data, Pick::InOrder, items);
                *costs[host.side as usize].get_or_insert(0.0) += host.run(&requests, PIPELINE);
            }
        }
        costs
    }

    /// Removes the members from this number on.
    pub fn shrink_to(&mut self, members: u64) {
        self.sweep(REMOVE_HUNDRED, members..self.data.members);
        self.data.members = members;
    }

    /// Each side's requests for that many random members.
    pub fn at_random(&self, requests: [&str; 2], uses: u64) -> [Requests; 2] {
        let encode = |template: Template| template.encode(&self.data, Pick::AtRandom, 0..uses);
        self.parse(requests).map(encode)
    }

    fn parse(&self, requests: [&str; 2]) -> [Template; 2] {
        [0, 1].map(|side| Template::parse(requests[side], &self.data, side))
    }

    /// Adds a row for each work that is wanted.
    pub fn time_all(&mut self, works: &[Work], table: &mut Table) {
        for work in works.iter().filter(|work| self.options.wants(work.name)) {
            table.add(self.time(work));
        }
    }

    /// Server CPU for one use of the work's templates, on random members.
    pub fn time(&mut self, work: &Work) -> Row {
        self.once(work.setup);
        let hash = self.load_script(work.lua);
        let texts = work.requests.map(|text| text.replace("{lua}", &hash));
        let templates = self.parse([&texts[0], &texts[1]]);
        let stride = templates[0].width.max(templates[1].width);
        let pipeline = self.options.pipeline.map_or(work.pipeline, usize::from);

        let (data, first_item) = (self.data, self.next_item);
        let mut next_item = [first_item; 2];
        let mut encode = |host: &Host, uses: u64| {
            let side = host.side as usize;
            let items = next_item[side]..next_item[side] + uses * stride;
            next_item[side] = items.end;
            (!texts[side].is_empty()).then(|| {
                templates[side].encode(&data, Pick::AtRandom, items.step_by(stride as usize))
            })
        };
        if self.options.show {
            for host in &mut self.hosts {
                encode(host, 1).iter().for_each(|one| host.show(one));
            }
        }
        let mut round = |host: &mut Host, uses: u64| {
            let requests = encode(host, uses)?;
            Some(host.run(&requests, pipeline) / uses as f64)
        };

        // The first trial warms up; the second tells how many uses fill a round.
        let mut uses = 100;
        for share in [0.2, 1.0] {
            let costs = self.hosts.iter_mut().filter_map(|host| round(host, uses));
            uses = (share * ROUND / costs.fold(0.1, f64::max)).ceil() as u64;
        }
        let figures = self.medians(work.name, self.options.rounds, |host| round(host, uses));
        self.next_item = next_item[0].max(next_item[1]);
        let row = Row::new(work.name, &work.peer(), figures, "µs").per(work.per.into());
        let has_target = self.data.per_board() > TINY;
        row.target(if has_target { work.target } else { Target::None })
    }

    fn load_script(&mut self, lua: &str) -> String {
        let load = cmd("SCRIPT LOAD").arg(lua);
        let hashes = self.hosts.iter_mut().map(|host| host.server.ok(&load));
        hashes.reduce(|_, hash| hash).expect("a host").text()
    }

    /// Each side's median over alternating rounds.
    pub fn medians(
        &mut self,
        name: &str,
        rounds: u32,
        mut round: impl FnMut(&mut Host) -> Option<f64>,
    ) -> Figures {
        let rounds: Vec<_> = (0..rounds).map(|_| self.each(&mut round)).collect();
        let host = self.hosts.last_mut().expect("a host");
        self.options.hold(name, &[host.server.pid()], || round(host).is_some());
        medians(&rounds)
    }

    pub fn each(&mut self, mut read: impl FnMut(&mut Host) -> Option<f64>) -> Figures {
        let mut figures = [None; 2];
        for host in &mut self.hosts {
            figures[host.side as usize] = read(host);
        }
        figures
    }

    /// Bytes used and bytes resident for each member, with the top rows in the reply cache.
    pub fn memory(&mut self, names: [&str; 2]) -> [Row; 2] {
        self.once(["", "( LB.TOP {key} 100 ; )x10"]);
        let mut resident = [None; 2];
        let used = self.each(|host| {
            let bytes = host.memory();
            resident[host.side as usize] = Some(bytes[1]);
            Some(bytes[0])
        });
        [(names[0], used), (names[1], resident)]
            .map(|(name, bytes)| Row::new(name, "ZSET", bytes, "B").per(self.data.members))
    }
}

pub fn medians(rounds: &[Figures]) -> Figures {
    [0, 1].map(|side| {
        let mut values: Vec<_> = rounds.iter().filter_map(|round| round[side]).collect();
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).copied()
    })
}
