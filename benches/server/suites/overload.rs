//! Global reads from far more clients than a cluster can serve, all through one node.

use std::thread::sleep;
use std::time::Duration;

use crate::options::Options;
use crate::report::{Row, Table, Target};
use crate::servers::Wire;
use crate::servers::crowd::{Crowd, Habit, Replies};
use crate::servers::instance::{cpu, start_server};
use crate::support::Cluster;
use crate::workload::data::{Dataset, PLAIN};
use crate::workload::fields::{id, key, random_member};
use crate::workload::{Pick, Requests, Side, Size, Template};

const MASTERS: usize = 3;
const DATA: Dataset = PLAIN.sized(Size { boards: 1024, members: 512_000 });
const WARM_UP: Duration = Duration::from_millis(600);
const ROUND: Duration = Duration::from_millis(1500);
const ROUNDS: usize = 3;

/// Ten rows at a random depth, so that no two reads can share their work.
const RANGES: Habit = Habit {
    clients: 50,
    request: |requests, number| {
        let first = 1 + random_member(&DATA, number).min(DATA.size.members - 10);
        ask(requests, "LB.RANGE", &[&first.to_string(), &(first + 9).to_string()]);
    },
    lines: 1 + 10 * 6,
    patience: Duration::ZERO,
};
const RANKS: Habit = Habit {
    clients: 10,
    request: |requests, number| {
        ask(requests, "LB.RANK", &[&id(random_member(&DATA, number)).collect::<String>()]);
    },
    lines: 1,
    patience: Duration::ZERO,
};
const FLOOD: Habit = Habit { clients: 40 * RANGES.clients, ..RANGES };

/// The first is the peak.
const LOADS: [(&str, &[Habit]); 4] = [
    ("50 clients", &[RANGES]),
    ("2,000 that wait 100 ms", &[Habit { patience: Duration::from_millis(100), ..FLOOD }]),
    ("2,000 that retry at once", &[FLOOD]),
    ("The same, and 10 that ask ranks", &[FLOOD, RANKS]),
];

fn ask(requests: &mut Requests, command: &str, arguments: &[&str]) {
    let (key, buckets) = (key(0), DATA.size.boards.to_string());
    requests.push(&[&[command, &key], arguments, &["BUCKETS", &buckets]].concat());
}

struct Round {
    /// For each habit.
    replies: Vec<Replies>,
    /// Microseconds, of all nodes together.
    cpu: f64,
    /// What the waiting reads held as the round ended.
    bytes: f64,
}

pub fn run(options: &Options) {
    let files = 2 * FLOOD.clients as u64;
    let allowed = rlimit::increase_nofile_limit(files).expect("the limit on open files");
    assert!(allowed >= files, "this suite needs `ulimit -Hn` of {files} or more");
    let mut deployment = Deployment::start();
    let mut rounds = LOADS.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        for ((_, habits), rounds) in LOADS.iter().zip(&mut rounds) {
            rounds.push(deployment.round(habits));
        }
    }
    let typical = rounds.map(|mut rounds| {
        rounds.sort_by_key(|round| round.replies[0].answers);
        rounds.swap_remove(ROUNDS / 2)
    });

    let title = format!("Deep ranges under overload, 1,024 buckets on {MASTERS} masters");
    let mut table = Table::new(options, title);
    let mut add = |load: &str, name: &str, figure: f64, unit, target| {
        let figures = Side::BOTH.map(|side| (side == Side::Rankboard).then_some(figure));
        table.add(Row::new(&format!("{load}: {name}"), "", figures, unit).target(target));
    };
    let rate = |count: u32| f64::from(count) / ROUND.as_secs_f64();
    let peak = rate(typical[0].replies[0].answers);
    for ((load, habits), Round { replies, cpu, bytes }) in LOADS.iter().zip(&typical) {
        let Replies { answers, refusals } = replies[0];
        add(load, "answers", rate(answers), "a second", Target::None);
        if let Some(ranks) = replies.get(1) {
            add(load, "ranks", rate(ranks.answers), "a second", Target::None);
            continue;
        }
        add(load, "server CPU per answer", cpu / f64::from(answers), "µs", Target::None);
        if habits[0].clients == FLOOD.clients {
            let loss = 100.0 * (1.0 - rate(answers) / peak).max(0.0);
            add(load, "below the peak by", loss, "%", Target::AtMost(20.0));
            add(load, "refusals", rate(refusals), "a second", Target::None);
            add(
                load,
                "memory of waiting reads",
                bytes / f64::from(1 << 20),
                "MB",
                Target::AtMost(8.0),
            );
        }
    }
    let refusals = deployment.burst(Habit { clients: 500, ..RANKS }).refusals;
    add("500 ranks in one instant", "refusals", refusals.into(), "in all", Target::AtMost(0.0));
}

struct Deployment {
    cluster: Cluster,
    /// The node that the clients ask.
    entry: usize,
}

impl Deployment {
    fn start() -> Self {
        let nodes = (0..MASTERS).map(|_| start_server(Side::Rankboard, &["cluster-enabled yes"]));
        let mut cluster = Cluster::of(nodes.collect(), MASTERS);
        let owners: Vec<_> =
            (0..DATA.size.boards).map(|board| cluster.owner(&key(board))).collect();
        let load = Template::parse(DATA.shape.load[Side::Rankboard], DATA, Side::Rankboard);
        for (node, server) in cluster.nodes.iter().enumerate() {
            let batches = (0..DATA.size.members).step_by(load.width as usize);
            let batches =
                batches.filter(|&first| owners[DATA.size.board_of(first) as usize] == node);
            Wire::connect(server.port()).pipeline(&load.encode_each(Pick::InOrder, batches), 100);
        }
        Self { cluster, entry: owners[0] }
    }

    fn cpu(&mut self) -> f64 {
        self.cluster.nodes.iter_mut().map(|node| cpu(node)).sum()
    }

    fn round(&mut self, habits: &[Habit]) -> Round {
        let mut crowd = Crowd::connect(self.cluster.nodes[self.entry].port(), habits);
        crowd.keep_asking(WARM_UP);
        let before = self.cpu();
        let replies = crowd.keep_asking(ROUND);
        let bytes = self.cluster.nodes[self.entry].stat("rankboard_cluster_memory") as f64;
        Round { replies, cpu: self.cpu() - before, bytes }
    }

    /// The node is stopped while the clients send, so that it finds all their requests at once.
    fn burst(&mut self, habit: Habit) -> Replies {
        // A node that has just been overloaded lets no burst in.
        sleep(Duration::from_millis(1500));
        let node = &mut self.cluster.nodes[self.entry];
        let crowd = Crowd::connect(node.port(), &[habit]);
        node.pause();
        crowd.ask_once(|| node.resume())[0]
    }
}
