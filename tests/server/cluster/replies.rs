//! A cluster replies exactly as one board does, and as the same buckets on one server do.

use rand::prelude::*;

use super::{key_on, start};
use crate::events::{self, NOW, SETTINGS, Standings};
use crate::support::{Client, Cluster, Reply, Server, micros};

const MEMBERS: usize = 5000;
const SKILLS: usize = 40;
const BUCKETS: usize = 16;
/// The buckets that exist. Reads name the others too, and go through them.
const USED: [usize; 13] = [0, 1, 2, 3, 4, 6, 7, 8, 9, 10, 12, 13, 14];
const TODAY: &str = "2026-08-22T12:00Z";
const HOUR_MS: i64 = 3_600_000;
/// Those with many entries come up more often, and the last three are errors.
const PERIODS: &[&str] = &[
    "",
    "",
    "",
    "PERIOD total",
    "PERIOD daily",
    "PERIOD daily-1",
    "PERIOD daily-6",
    "PERIOD 2026-08-20",
    "PERIOD 2027-01-01",
    "PERIOD weekly",
    "PERIOD 2026-08",
    "PERIOD hourly-2",
    "PERIOD season",
    "PERIOD season-1",
    "PERIOD season:spring",
    "PERIOD season:never",
    "PERIOD daily-7",
    "PERIOD yearly",
];

/// The same entries three times: on the board `one` and in buckets on a lone server, and in buckets
/// in a cluster.
struct Mirror {
    cluster: Cluster,
    lone: Server,
    owners: Vec<usize>,
    /// RESP2 and RESP3 connections to the lone server, and to each node.
    lone_clients: [Client; 2],
    node_clients: Vec<[Client; 2]>,
    columns: usize,
    rng: StdRng,
}

impl Mirror {
    /// `bucket_of` gives an index into [`USED`] for a member's number.
    fn new(order: &str, seed: u64, bucket_of: fn(usize) -> usize) -> Self {
        let (mut cluster, lone) = (start(1, &[]), Server::start());
        let clients = |server: &Server| [server.client(), server.resp3()];
        let mut node_clients: Vec<_> = cluster.nodes.iter().map(clients).collect();
        for client in node_clients.iter_mut().flatten() {
            client.ok("READONLY");
        }
        let mut mirror = Self {
            owners: (0..BUCKETS).map(|bucket| cluster.owner(&format!("game:{bucket}"))).collect(),
            lone_clients: clients(&lone),
            node_clients,
            cluster,
            lone,
            columns: order.split('#').count(),
            rng: StdRng::seed_from_u64(seed),
        };
        mirror.fill(order, bucket_of);
        mirror
    }

    fn fill(&mut self, order: &str, bucket_of: fn(usize) -> usize) {
        let now = micros(TODAY) / 1000;
        self.cluster.set_clock(now * 1000);
        self.lone.set_clock(now * 1000);
        let kinds = "HOURLY 99 DAILY 7 WEEKLY 2 MONTHLY 2 SEASONS 3 TZ Asia/Tokyo";
        let setup = [
            ("CREATE", format!("ORDER {order} {kinds}")),
            ("SEASON", format!("spring AT {}", now - 60 * HOUR_MS)),
            ("SEASON", format!("summer AT {}", now - 30 * HOUR_MS)),
        ];
        let mut writes = vec![setup.to_vec(); USED.len()];
        for _ in 0..2 * MEMBERS {
            let member = self.rng.random_range(0..MEMBERS);
            let (score, time) = (self.score(member % SKILLS), self.time());
            writes[bucket_of(member)].push(match self.rng.random_range(0..100) {
                0..3 => ("HIDE", format!("p{member}")),
                3..5 => ("REM", format!("p{member}")),
                5..15 => ("INCRBY", format!("{} p{member} AT {time}", self.score(0))),
                _ => ("SET", format!("{score} p{member} BEST AT {time}")),
            });
        }
        let on = |key: &str, writes: &[(&str, String)]| -> Vec<String> {
            writes.iter().map(|(name, args)| format!("LB.{name} {key} {args}")).collect()
        };
        self.lone.all_ok(on("one", &setup));
        for (bucket, writes) in USED.into_iter().zip(writes) {
            let commands = on(&format!("game:{bucket}"), &writes);
            self.lone.all_ok(on("one", &writes[setup.len()..]));
            self.lone.all_ok(commands.clone());
            self.cluster.nodes[self.owners[bucket]].all_ok(commands);
        }
        for node in 0..3 {
            let [master, replica] = self.cluster.pair(node, node + 3);
            replica.catch_up(master);
        }
    }

    /// Few different scores, so that ties span buckets and nodes.
    fn score(&mut self, skill: usize) -> String {
        let lead = skill as f64 / 2.0 + f64::from(self.rng.random_range(-1..=1)) / 4.0;
        let rest = (1..self.columns).map(|_| format!("#{}", self.rng.random_range(0..2)));
        format!("{lead}{}", rest.collect::<String>())
    }

    /// Few different times too, so that member bytes often decide.
    fn time(&mut self) -> i64 {
        micros(TODAY) / 1000 - self.rng.random_range(0..36) * 2 * HOUR_MS
    }

    /// Some of these are hidden, removed or unknown.
    fn member(&mut self) -> String {
        format!("p{}", self.rng.random_range(0..MEMBERS + 100))
    }

    fn some_of(&mut self, options: &[&str]) -> String {
        let chosen = options.iter().filter(|_| self.rng.random()).copied();
        chosen.collect::<Vec<_>>().join(" ")
    }

    fn spread(&mut self) -> String {
        if self.rng.random_bool(0.7) {
            return format!("BUCKETS {BUCKETS}");
        }
        let mut buckets = [&USED[..], &[5, 99, 3, 3, 12]].concat();
        buckets.shuffle(&mut self.rng);
        let keys: String = buckets.iter().map(|bucket| format!(" game:{bucket}")).collect();
        format!("ACROSS {}{keys}", buckets.len())
    }

    /// The reply of one board to `LB.{name} one {args} {list}`. The buckets must give the same, through
    /// any of their keys, on the lone server and on a master or a replica.
    fn read(&mut self, name: &str, args: &str, list: &str) -> Reply {
        let (home, protocol) = (self.rng.random_range(0..BUCKETS), self.rng.random_range(0..2));
        let node = self.owners[home] + 3 * self.rng.random_range(0..2);
        let read = format!("LB.{name} game:{home} {args} {} {list}", self.spread());
        let lone = &mut self.lone_clients[protocol];
        let expected = lone.call(format!("LB.{name} one {args} {list}"));
        assert_eq!(without_key(lone.call(&*read)), expected, "on one server: {read}");
        let reply = self.node_clients[node][protocol].call(&*read);
        assert_eq!(without_key(reply), expected, "node {node}: {read}");
        expected
    }

    fn random_read(&mut self) -> Reply {
        let (member, rows) = (self.member(), self.some_of(&["SHARED", "WITHTIME"]));
        let (shared, period) = (self.some_of(&["SHARED"]), PERIODS.choose(&mut self.rng).unwrap());
        let [few, more] = [(); 2].map(|()| self.rng.random_range(0..40));
        let mut list = String::new();
        let (name, args) = match self.rng.random_range(0..13) {
            0 => ("RANK", format!("{member} {shared}")),
            1 => ("SCORE", member),
            2 => ("GET", format!("{member} {shared}")),
            3 => ("TOP", format!("{} {rows}", few * more)),
            4..7 => {
                let depth = self.rng.random_range(1..=MEMBERS as i64);
                let (from, to) = match self.rng.random_range(0..8) {
                    0 => (depth, -self.rng.random_range(1..=MEMBERS as i64)),
                    1 => (depth + 1, depth),
                    2..5 => (-depth - few, -depth),
                    _ => (depth, depth + few),
                };
                ("RANGE", format!("{from} {to} {rows} {}", self.some_of(&["REV"])))
            }
            7 => ("AROUND", format!("{member} {few} {more} {rows} {}", self.some_of(&["FILL"]))),
            8 => {
                let friends: Vec<_> = (0..few).map(|_| self.member()).collect();
                list = format!("MEMBERS {} {member} {} {member}", few + 2, friends.join(" "));
                ("AMONG", rows)
            }
            9 => ("CARD", String::new()),
            10 => {
                let low = ["-inf", "3", "(3", "7.25", "(19.5"].choose(&mut self.rng).unwrap();
                let high = ["+inf", "3", "(7.25", "12", "-1"].choose(&mut self.rng).unwrap();
                ("COUNT", format!("{low} {high}"))
            }
            _ => {
                let score = self.score(member[1..].parse::<usize>().unwrap() % SKILLS);
                let options = [format!("AT {}", self.time()), format!("MEMBER {member}")];
                let options = self.some_of(&options.each_ref().map(String::as_str));
                ("RANKOF", format!("{score} {options} {shared}"))
            }
        };
        self.read(name, &format!("{args} {period}"), &list)
    }

    fn page_through(&mut self, options: &str, period: &str) {
        let (mut cursor, mut rows) = ("0".to_owned(), Vec::new());
        while rows.is_empty() || cursor != "0" {
            let count = self.rng.random_range(1..600);
            let page = self.read("PAGE", &format!("{cursor} {count} {options} {period}"), "");
            cursor = page[0].text();
            rows.extend_from_slice(page[1].items());
        }
        assert_eq!(Reply::Array(rows), self.read("RANGE", &format!("1 -1 {options} {period}"), ""));
    }

    fn assert_all_reads_agree(mut self) {
        assert!(self.read("CARD", "", "").int() > 3000, "ranges get deep");
        let answered = (0..1000).filter(|_| !self.random_read().is_error()).count();
        assert!(answered > 750, "only {answered} reads were not errors");
        for options in ["", "REV", "SHARED WITHTIME", "SHARED REV"] {
            self.page_through(options, "");
            self.page_through(options, "PERIOD season-1");
        }
        for (rank, span) in [(1, "9 9"), (3, "9 0"), (-1, "9 9"), (-3, "0 9")] {
            let member = self.read("RANGE", &format!("{rank} {rank}"), "")[0][1].text();
            self.read("AROUND", &format!("{member} {span} SHARED"), "");
            let filled = self.read("AROUND", &format!("{member} {span} SHARED FILL"), "");
            assert!(filled.items().len() >= 10);
        }
    }
}

#[test]
fn buckets_split_by_hash_reply_as_one_board() {
    Mirror::new("desc", 1, |member| member % USED.len()).assert_all_reads_agree();
}

#[test]
fn buckets_split_by_score_range_reply_as_one_board() {
    let by_skill = |member| member % SKILLS * USED.len() / SKILLS;
    Mirror::new("asc#desc#asc", 2, by_skill).assert_all_reads_agree();
}

#[test]
fn a_commit_stream_gives_the_standings_of_an_independent_computation() {
    let mut cluster = start(0, &[]);
    cluster.set_clock(micros(NOW));
    for (node, events) in events::streams().into_iter().enumerate() {
        let key = |bucket| format!("stream{node}:{bucket}");
        for bucket in 0..BUCKETS as u32 {
            let owner = cluster.owner(&key(bucket));
            let own = events.iter().filter(|event| event.bucket(BUCKETS as u32) == bucket);
            cluster.nodes[owner].ok(format!("LB.CREATE {} {SETTINGS}", key(bucket)));
            cluster.nodes[owner].all_ok(own.map(|event| event.increment(&key(bucket))));
        }
        let (owner, scope) = (cluster.owner(&key(3)), format!("BUCKETS {BUCKETS}"));
        Standings::of(&events).thinned().assert_read_from(
            &mut cluster.nodes[owner],
            &key(3),
            &scope,
        );
    }
}

#[test]
fn plain_boards_on_three_nodes_act_as_one() {
    let mut cluster = start(0, &[]);
    let [a, b, c] = [0, 1, 2].map(|node| key_on(&mut cluster, node, "board"));
    let all = format!("ACROSS 2 {b} {c}");
    cluster.nodes[0].session(&format!(
        "
        # No board exists yet.
        LB.RANK {a} ann {all}          -> nil
        LB.RANGE {a} -5 -1 {all}       -> []
        LB.PAGE {a} 0 5 {all}          -> ['0', []]
        LB.COUNT {a} -inf +inf {all}   -> 0
        LB.RANKOF {a} 5 {all}          -> 1
        "
    ));

    // The nodes share this machine's clock, so their stamps decide the tie.
    for write in [format!("{c} 50 zed"), format!("{b} 50 ann"), format!("{a} 40 bob")] {
        assert!(cluster.call(format!("LB.SET {write}")).matches("[1, ...]"));
    }
    cluster.nodes[0].session(&format!(
        "
        LB.RANK {a} zed {all}          -> 1
        LB.RANK {a} ann {all}          -> 2
        LB.TOP {a} 3 SHARED {all}      -> [[1, 'zed', '50'], [1, 'ann', '50'], [3, 'bob', '40']]

        # A member on two boards counts twice, and is looked for on the key first.
        LB.SET {a} 30 zed
        LB.CARD {a} {all}              -> 4
        LB.RANK {a} zed {all}          -> 4
        "
    ));
    cluster.nodes[1].check(format!("LB.RANK {b} zed ACROSS 2 {a} {c}"), "1");

    // The period is resolved by the asking node, whatever the clocks of the others say.
    let days = [0, 1].map(|node| key_on(&mut cluster, node, "days"));
    cluster.set_clock(micros("2026-08-22T23:59Z"));
    for (score, key) in days.iter().enumerate() {
        cluster.call(format!("LB.CREATE {key} DAILY 2 WEEKLY 2 MONTHLY 2"));
        let periods = cluster.call(format!("LB.INCRBY {key} {score} {key} WITHPERIODS"));
        assert!(periods.matches("[['total'...['2026-08', ...['2026-W34'...['2026-08-22'...]"));
    }
    cluster.nodes[1].set_clock(micros("2026-08-23T00:01Z"));
    let [here, there] = days;
    cluster.nodes[0].check(format!("LB.RANK {here} {here} PERIOD daily ACROSS 1 {there}"), "2");

    // A board that has expired is empty, even before its node has noticed.
    cluster.nodes[2]
        .session(&format!("DEBUG SET-ACTIVE-EXPIRE 0\nPEXPIRE {c} 1\nDEBUG SLEEP 0.01"));
    cluster.nodes[0].check(format!("LB.RANK {a} ann {all}"), "1");
}

/// An error of a global read ends with the key of the board that it is about.
fn without_key(reply: Reply) -> Reply {
    match reply {
        Reply::Error(line) => Reply::Error(line.split(" (board '").next().unwrap().into()),
        reply => reply,
    }
}
