//! The model's random commands for many minutes, among saves, rewrites, failovers and kills.
//!
//! Two servers take turns as the master and are never restarted, so that a leak in either role adds
//! up. A third is killed again and again, and comes back from its AOF.

use std::time::{Duration, Instant};
use std::{env, mem, thread};

use crate::model::Run;
use crate::support::{Server, cmd};

const STEPS_PER_ROUND: usize = 250;
/// Resting this many times as long as it works, the test leaves the machine to others.
const REST: u32 = 2;

const CONFIG: [&str; 6] = [
    "appendonly yes",
    // With `everysec`, a slow disk can hold back a write, which a kill then loses.
    "appendfsync no",
    // These fill up slowly, which would look like a leak.
    "repl-backlog-size 256kb",
    "rankboard.reply-cache-bytes 128kb",
    "latency-tracking no",
    "slowlog-max-len 0",
];

fn follow(replica: &mut Server, master: &Server) {
    replica.ok(format!("REPLICAOF 127.0.0.1 {}", master.port()));
}

/// The allocated and the resident bytes that no board accounts for.
fn overhead(server: &mut Server) -> [i64; 2] {
    ["used_memory", "used_memory_rss"]
        .map(|field| server.stat(field) - server.stat("rankboard_bytes"))
}

/// Compares the last quarter of the run with the second, by their lowest samples, since buffers
/// come and go.
fn assert_flat(what: &str, samples: Vec<i64>, slack: i64) {
    let lowest = |quarter| samples.chunks(samples.len().div_ceil(4)).nth(quarter)?.iter().min();
    let (early, late) = lowest(1).zip(lowest(3)).expect("a run long enough to judge");
    println!("{what} outside boards: {early} in the second quarter, {late} in the last");
    assert!(*late <= early + slack, "{what} grow");
}

#[test]
#[ignore = "takes ten minutes; scripts/soak runs it"]
fn soak() {
    let number = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    let length = Duration::from_secs(number("RANKBOARD_SOAK_SECONDS", 600));
    let mut run = Run::new(number("RANKBOARD_SOAK_SEED", 0));
    let mut master = Server::with(&CONFIG);
    let mut heir = master.replica_with(&CONFIG);
    let mut victim = master.replica_with(&[&CONFIG[..], &["aof-use-rdb-preamble no"]].concat());

    let (start, mut samples) = (Instant::now(), Vec::new());
    while start.elapsed() < length {
        let (round, round_start) = (samples.len(), Instant::now());
        (0..STEPS_PER_ROUND).for_each(|_| run.step(&mut master));
        // An audit also leaves the settings as the model will expect them of the next master.
        run.audit(&mut master);
        // Either may be a master next, and its timer then goes by its own clock.
        heir.set_clock(run.now());
        victim.set_clock(run.now());
        heir.assert_mirrors(&mut master);
        victim.assert_mirrors(&mut master);
        master.wait_for_saves();
        victim.wait_for_saves();
        let pair = [overhead(&mut master), overhead(&mut heir)];
        samples.push([0, 1].map(|kind| pair[0][kind] + pair[1][kind]));

        // Five kinds of trouble, so that each meets every phase of the model's eras.
        match round % 5 {
            0 => drop(master.ok("BGSAVE")),
            1 => [&mut master, &mut victim].into_iter().for_each(|s| drop(s.ok("BGREWRITEAOF"))),
            2 => {
                master.ok(cmd("FAILOVER TO 127.0.0.1").arg(heir.port()));
                master.assert_mirrors(&mut heir);
                mem::swap(&mut master, &mut heir);
                follow(&mut victim, &master);
            }
            3 => {
                victim.relaunch();
                assert_eq!(victim.digest(), master.digest(), "its AOF differs");
                follow(&mut victim, &master);
            }
            _ => drop(master.ok("CLIENT KILL TYPE replica")),
        }
        run.change_server();
        thread::sleep(round_start.elapsed().min(Duration::from_secs(1)) * REST);
    }

    heir.assert_mirrors(&mut master);
    victim.assert_mirrors(&mut master);
    let rounds = samples.len();
    println!("{} steps, and about {} of each trouble", rounds * STEPS_PER_ROUND, rounds / 5);
    println!("all three digests are {}", master.digest());
    assert_flat("allocated bytes", samples.iter().map(|sample| sample[0]).collect(), 256 << 10);
    assert_flat("resident bytes", samples.iter().map(|sample| sample[1]).collect(), 8 << 20);
}
