//! Boards move between nodes whole, and count exactly once while they do.

use super::ladder::{BUCKETS, CROWD, Ladder, global};
use super::start;
use super::writer::Writer;
use crate::support::{Cluster, cmd, micros, wait_until};

/// Slots on their way from one master to another.
pub struct Migration {
    from: usize,
    to: usize,
    slots: Vec<i64>,
}

/// Moves the slots, and calls back between any two steps.
pub type Method = fn(&Migration, &mut Cluster, &mut dyn FnMut(&mut Cluster));

impl Migration {
    pub fn of(cluster: &mut Cluster, keys: &[String], to: usize) -> Self {
        let slot = |key| cluster.nodes[0].ok(cmd("CLUSTER KEYSLOT").arg(key)).int();
        let mut slots: Vec<_> = keys.iter().map(slot).collect();
        slots.sort_unstable();
        Self { from: cluster.owner(&keys[0]), to, slots }
    }

    /// As `redis-cli --cluster reshard` does it, one key at a time.
    pub fn classic(&self, cluster: &mut Cluster, between: &mut dyn FnMut(&mut Cluster)) {
        let (source, target) = (cluster.id(self.from), cluster.id(self.to));
        let port = cluster.nodes[self.to].peer_port();
        // Valkey has its replicas confirm each step, and would wait only two seconds for that.
        let is_valkey = cluster.nodes[0].info("INFO server", "valkey_version").is_some();
        let patience = if is_valkey { "TIMEOUT 600000" } else { "" };
        for slot in &self.slots {
            let keys = cluster.nodes[self.from].ok(format!("CLUSTER GETKEYSINSLOT {slot} 100"));
            let migrate = |key: String| format!("MIGRATE 127.0.0.1 {port} {key} 0 60000");
            let set = |state, id| format!("CLUSTER SETSLOT {slot} {state} {id} {patience}");
            let steps =
                [(self.to, set("IMPORTING", &source)), (self.from, set("MIGRATING", &target))]
                    .into_iter()
                    .chain(keys.items().iter().map(|key| (self.from, migrate(key.text()))))
                    .chain([self.to, self.from].map(|node| (node, set("NODE", &target))));
            for (node, step) in steps {
                cluster.nodes[node].ok(step);
                between(cluster);
            }
        }
    }

    /// By the server's own atomic command. A server that has none moves the slots the classic way.
    pub fn atomic(&self, cluster: &mut Cluster, between: &mut dyn FnMut(&mut Cluster)) {
        let help = cluster.nodes[0].ok("CLUSTER HELP").to_string();
        let ranges: String = self.slots.iter().map(|slot| format!("{slot} {slot} ")).collect();
        let (node, command) = if help.contains("MIGRATESLOTS") {
            (self.from, format!("MIGRATESLOTS SLOTSRANGE {ranges} NODE {}", cluster.id(self.to)))
        } else if help.contains("MIGRATION IMPORT") {
            (self.to, format!("MIGRATION IMPORT {ranges}"))
        } else {
            // Redis 8.4 and Valkey 9 brought the commands.
            let version = cluster.nodes[0].info("INFO server", "redis_version").unwrap();
            let valkey = cluster.nodes[0].info("INFO server", "valkey_version").unwrap_or_default();
            assert!(
                version.as_str() < "8.4" && valkey.as_str() < "9",
                "no atomic migration: {help}"
            );
            return self.classic(cluster, between);
        };
        // A slow snapshot leaves writes to be forwarded after it.
        cluster.nodes[self.from].ok("CONFIG SET rdb-key-save-delay 20000");
        cluster.nodes[node].ok(format!("CLUSTER {command}"));
        let count = format!("CLUSTER COUNTKEYSINSLOT {}", self.slots.last().unwrap());
        wait_until("the slots have left", || {
            between(cluster);
            cluster.nodes[self.from].ok(&*count).int() == 0
        });
    }
}

/// Gives a board every kind of state, and more entries than one chunk holds.
fn create_rich_board(cluster: &mut Cluster, key: &str) {
    let owner = cluster.owner(key);
    cluster.nodes[owner].session(&format!(
        "
        LB.CREATE {key} ORDER desc#asc DAILY 7 SEASONS 3 TZ Asia/Tokyo GRACE 60000
        LB.SEASON {key} spring
        LB.INCRBY {key} 7#1 m ID e1
        LB.FEED {key} queue 41 * 7#1 z 42 * 7#1 a
        LB.HIDE {key} cheat
        LB.INCRBY {key} 99#1 cheat
        EXPIRE {key} 86400
        "
    ));
    let batch = |batch| {
        let entries: String =
            (0..5000).map(|n| format!("-{n}#{batch} filler{batch}-{n} ")).collect();
        format!("LB.MINCRBY {key} {entries}")
    };
    cluster.nodes[owner].all_ok((0..4).map(batch));
}

fn digest(cluster: &mut Cluster, key: &str) -> String {
    let owner = cluster.owner(key);
    cluster.nodes[owner].ok(cmd("DEBUG DIGEST-VALUE").arg(key))[0].text()
}

fn reshard_under_writes(method: Method) {
    let mut cluster = start(1, &[]);
    cluster.set_clock(micros("2026-08-22T12:00Z"));
    let ladder = Ladder::SPREAD.fill(&mut cluster);
    let rich = format!("{{{}}}rich", ladder.key_on(&mut cluster, 1));
    create_rich_board(&mut cluster, &rich);
    let rich_digest = digest(&mut cluster, &rich);
    let lower = move |step| format!("LB.INCRBY {} -1 crowd{}", ladder.key(step), step % CROWD);
    let writer = Writer::start(&cluster, lower);

    // Reads go through every bucket in turn, those that are moving too.
    let mut turn = 0;
    for (from, to) in [(1, 0), (0, 2)] {
        let keys: Vec<_> =
            ladder.buckets_on(&mut cluster, from).into_iter().map(|b| ladder.key(b)).collect();
        method(&Migration::of(&mut cluster, &keys, to), &mut cluster, &mut |cluster| {
            writer.await_more(BUCKETS);
            turn += 1;
            Ladder::refusals(&ladder.key(turn), |read| cluster.call(read));
        });
        wait_until("node 0 knows", || keys.iter().all(|key| cluster.owner(key) == to));
        for key in &keys {
            Ladder::await_answers(&mut cluster, key);
        }
    }

    let writes = writer.stop();
    let crowd = cluster.call(global("RANGE", &ladder.key(0), &format!("-{CROWD} -1")));
    let losses = crowd.items().iter().map(|row| row[2].text()[1..].parse::<usize>().unwrap());
    assert_eq!(losses.sum::<usize>(), CROWD + writes, "each write counts once");

    assert_eq!(digest(&mut cluster, &rich), rich_digest);
    cluster.nodes[2].session(&format!(
        "
        LB.INCRBY {rich} 7#1 m ID e1         -> [1, '7#1']
        LB.OFFSET {rich} queue               -> '42'
        LB.SCORE {rich} cheat                -> '99#1'
        LB.INCRBY {rich} 7#1 b               -> [4, '7#1']
        LB.TOP {rich} 3 PERIOD season:spring -> [[1, 'm', '7#1'], [2, 'z', '7#1'], [3, 'a', '7#1']]
        PERSIST {rich}                       -> 1
        "
    ));
    let [master, replica] = cluster.pair(2, 5);
    replica.assert_mirrors(master);
}

#[test]
fn classic_resharding_under_writes_loses_nothing_and_misleads_nobody() {
    reshard_under_writes(Migration::classic);
}

#[test]
fn atomic_resharding_under_writes_loses_nothing_and_misleads_nobody() {
    reshard_under_writes(Migration::atomic);
}

/// Moves the one slot of all the buckets from node 1 to node 2, and calls back after each step.
fn move_the_only_slot(replicas: usize, mut check: impl FnMut(&mut Cluster)) {
    let mut cluster = start(replicas, &[]);
    let first = Ladder::ONE_SLOT.fill(&mut cluster).key(0);
    let migration = Migration::of(&mut cluster, std::slice::from_ref(&first), 2);
    assert_eq!(migration.from, 1);
    migration.classic(&mut cluster, &mut check);
    Ladder::await_answers(&mut cluster, &first);
}

#[test]
fn a_half_migrated_slot_is_an_error_on_both_masters() {
    let mut refused = 0;
    move_the_only_slot(0, |cluster| {
        for bucket in [0, 7, 23] {
            let key = Ladder::ONE_SLOT.key(bucket);
            refused += Ladder::refusals(&key, |read| cluster.call(read));
        }
    });
    let while_split = (BUCKETS - 1) * 3 * Ladder::reads("").len();
    assert!(refused >= while_split, "{refused} reads were refused");
}

#[test]
fn a_half_migrated_slot_is_an_error_on_a_replica() {
    move_the_only_slot(1, |cluster| {
        let [master, replica] = cluster.pair(1, 4);
        replica.catch_up(master);
        replica.ok("READONLY");
        for bucket in [0, 7, 23] {
            Ladder::refusals(&Ladder::ONE_SLOT.key(bucket), |read| cluster.call_via(4, read));
        }
    });
}
