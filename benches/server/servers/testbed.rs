//! Both sides' servers, which hold the same data and take turns at the same work.

use std::ops::Range;
use std::thread;
use std::time::Duration;

use super::instance::Instance;
use crate::options::Options;
use crate::report::{Figures, Row, medians};
use crate::support::cmd;
use crate::workload::data::Dataset;
use crate::workload::work::{INCREMENT, PIPELINE, REMOVE_HUNDRED, Work};
use crate::workload::{Pick, Side, Template};

/// Members that one side adds before the other takes its turn, in a timed load.
const TURN: u64 = 100_000;

pub struct Testbed<'a> {
    options: &'a Options,
    pub data: Dataset,
    pub instances: Vec<Instance>,
    /// Items are never reused, or a round would find the members of an earlier one in the CPU's cache.
    next_item: u64,
}

impl<'a> Testbed<'a> {
    pub fn empty(options: &'a Options, data: Dataset) -> Self {
        let instances = options.sides().into_iter().map(Instance::start).collect();
        let mut testbed = Self { options, data, instances, next_item: data.size.members };
        testbed.run_once(data.shape.create);
        testbed
    }

    pub fn loaded(options: &'a Options, data: Dataset) -> Self {
        let mut testbed = Self::empty(options, data);
        testbed.load();
        testbed
    }

    /// Loads both sides at once.
    pub fn load(&mut self) {
        self.run(self.data.shape.load, Pick::InOrder, 0..self.data.size.members);
        self.in_parallel(Instance::finish_loading);
    }

    /// Loads the sides in turns, and returns the microseconds of server CPU that each took.
    pub fn timed_load(&mut self) -> Figures {
        let (templates, members) = (self.parse(self.data.shape.load), self.data.size.members);
        let mut costs = [None; 2];
        for start in (0..members).step_by(TURN as usize) {
            for instance in &mut self.instances {
                let items = start..members.min(start + TURN);
                let requests = templates[instance.side].encode(Pick::InOrder, items);
                *costs[instance.side].get_or_insert(0.0) += instance.time(&requests, PIPELINE);
            }
        }
        self.in_parallel(Instance::finish_loading);
        costs
    }

    /// Runs the templates over these items, untimed.
    pub fn run(&mut self, texts: [&str; 2], pick: Pick, items: Range<u64>) {
        let templates = self.parse(texts);
        self.in_parallel(|instance| {
            instance.wire.run(&templates[instance.side], pick, items.clone());
        });
    }

    pub fn run_once(&mut self, texts: [&str; 2]) {
        self.run(texts, Pick::InOrder, 0..1);
    }

    /// Gives so many random members an increment, untimed.
    pub fn churn(&mut self, increments: u64) {
        let members = self.data.size.members;
        // A load stamps faster than the clock runs. Until that has caught up, entries also note its time.
        thread::sleep(Duration::from_micros(members));
        self.run(INCREMENT.requests, Pick::AtRandom, members..members + increments);
    }

    /// Removes the members from this number on.
    pub fn shrink_to(&mut self, members: u64) {
        // Members are removed a hundred at a time.
        let members = members.next_multiple_of(100);
        self.run(REMOVE_HUNDRED, Pick::InOrder, members..self.data.size.members);
        self.data.size.members = members;
    }

    pub fn parse(&self, texts: [&str; 2]) -> [Template; 2] {
        Side::BOTH.map(|side| Template::parse(texts[side], self.data, side))
    }

    /// Server CPU for the work, on random members. Both sides get the same number of requests, so
    /// that their data stays the same.
    pub fn time(&mut self, work: &Work) -> Row {
        self.run_once(work.setup);
        let hash = self.load_script(work.lua);
        let templates = Side::BOTH.map(|side| work.template(self.data, side, &hash));
        let width = templates[Side::Peer].width.max(templates[Side::Rankboard].width);
        let pipeline = self.options.pipeline.map_or(work.pipeline, usize::from);

        let mut next_item = [self.next_item; 2];
        let mut encode = |side: Side, uses: u64| {
            let items = next_item[side]..next_item[side] + uses * width;
            next_item[side] = items.end;
            let items = items.step_by(width as usize);
            work.is_done_by(side).then(|| templates[side].encode_each(Pick::AtRandom, items))
        };
        for instance in self.instances.iter_mut().filter(|_| self.options.show) {
            encode(instance.side, 1).iter().for_each(|one| instance.show(one));
        }
        // The other side's round has pushed this side's data out of the CPU's cache, which would cost
        // the peer more, as its data is larger. So the first third of a round is not timed.
        let mut round = |instance: &mut Instance, uses: u64| {
            let warm_up = encode(instance.side, uses / 2)?;
            let requests = encode(instance.side, uses)?;
            instance.wire.pipeline(&warm_up, pipeline);
            Some(instance.time(&requests, pipeline) / uses as f64)
        };

        // Two short trials tell how many uses fill a round on the slower side.
        let (mut uses, micros) = (20, self.round_micros());
        for share in [0.2, 1.0] {
            let costs = self.instances.iter_mut().filter_map(|instance| round(instance, uses));
            uses = (share * micros / costs.fold(0.1, f64::max)).ceil() as u64;
        }
        let figures = self.medians(work.name, self.options.rounds, |each| round(each, uses));
        self.next_item = next_item[Side::Peer].max(next_item[Side::Rankboard]);
        Row::new(work.name, &work.peer(), figures, "µs").per(work.per)
    }

    /// The timed part of a round on the slower side. More data needs a longer warm-up to get back
    /// into the CPU's cache.
    fn round_micros(&self) -> f64 {
        match self.data.size.members {
            ..=10_000 => 40_000.0,
            10_001..=1_000_000 => 100_000.0,
            _ => 140_000.0,
        }
    }

    fn load_script(&mut self, lua: &str) -> String {
        let load = cmd("SCRIPT LOAD").arg(lua);
        let hashes = self.instances.iter_mut().map(|instance| instance.server.ok(&load));
        hashes.reduce(|_, hash| hash).expect("a server").text()
    }

    /// Each side's median over alternating rounds.
    pub fn medians(
        &mut self,
        row: &str,
        rounds: u32,
        mut round: impl FnMut(&mut Instance) -> Option<f64>,
    ) -> Figures {
        let rounds: Vec<_> = (0..rounds).map(|_| self.in_turn(&mut round)).collect();
        let last = self.instances.last_mut().expect("a server");
        self.options.hold(row, &[last.server.pid()], || round(last).is_some());
        medians(&rounds)
    }

    /// Measures one side while the other is idle.
    pub fn in_turn(&mut self, mut measure: impl FnMut(&mut Instance) -> Option<f64>) -> Figures {
        let mut figures = [None; 2];
        for instance in &mut self.instances {
            figures[instance.side] = measure(instance);
        }
        figures
    }

    /// For jobs that are not timed.
    pub fn in_parallel(&mut self, job: impl Fn(&mut Instance) + Sync) {
        thread::scope(|scope| {
            for instance in &mut self.instances {
                scope.spawn(|| job(instance));
            }
        });
    }

    /// Rows with these names for the bytes used and the bytes resident, in all. The top rows are in
    /// rankboard's reply cache by then.
    pub fn memory(&mut self, names: [&str; 2]) -> [Row; 2] {
        self.run_once(["", "( LB.TOP {key} 100 ; )x10"]);
        let mut resident = [None; 2];
        let used = self.in_turn(|instance| {
            let memory = instance.memory();
            resident[instance.side] = Some(memory.resident);
            Some(memory.used)
        });
        [(names[0], used), (names[1], resident)]
            .map(|(name, bytes)| Row::new(name, "ZSET", bytes, "B"))
    }
}
