//! `LB.INCRBYALL` declares only its first key, and the module checks the others.

use std::thread;

use super::{key_on, start};
use crate::support::{Cluster, Server};

#[test]
fn io_threads_can_route_it() {
    let threads = ["io-threads 2", "io-threads-do-reads yes", "appendonly yes"];
    let mut cluster = Cluster::with(1, 0, &threads);
    for server in [&mut cluster.nodes[0], &mut Server::with(&threads)] {
        // Valkey otherwise uses its threads only under load.
        server.call("CONFIG SET io-threads-always-active yes");
        let writes = ["LB.INCRBYALL {g}a 1 {g}b 1 m", "LB.INCRBYALL {g}a 0 1 m"].repeat(50);
        thread::scope(|scope| {
            for mut client in (0..8).map(|_| server.client()) {
                let writes = &writes;
                scope.spawn(move || {
                    (0..100).for_each(|_| _ = client.all_ok(writes.iter().copied()))
                });
            }
        });
        server.session("LB.SCORE {g}a m -> '80000'\nLB.SCORE {g}b m -> '40000'");
    }
}

#[test]
fn every_spelling_of_the_count_is_routed_and_keeps_to_one_slot() {
    let mut cluster = start(0, &[]);
    let [home, near] = ["home", "near"].map(|prefix| key_on(&mut cluster, 0, prefix));
    for count in ["1", "01"] {
        cluster.nodes[0].check(format!("LB.INCRBYALL {home} {count} {near} 1 m"), "CROSSSLOT ...");
    }
    for keys in ["0", "00", "1 {KEY}b", "01 {KEY}b"] {
        let write = format!("LB.INCRBYALL {home} {} 1 m", keys.replace("KEY", &home));
        cluster.nodes[1].check(&*write, "MOVED ...");
        cluster.nodes[1].check(format!("COMMAND GETKEYS {write}"), &format!("['{home}']"));
        cluster.nodes[0].ok(write);
    }
}

#[test]
fn a_board_that_has_migrated_is_not_made_anew() {
    let mut cluster = start(0, &[]);
    let home = key_on(&mut cluster, 0, "home");
    let (slot, target) = (cluster.nodes[0].ok(format!("CLUSTER KEYSLOT {home}")), cluster.id(1));
    cluster.nodes[0].session(&format!(
        "
        LB.SET {home} 1 m
        CLUSTER SETSLOT {slot} MIGRATING {target}
        LB.INCRBYALL {home} 1 {{{home}}}gone 1 m  -> TRYAGAIN ...
        LB.INCRBYALL {home} 0 1 m                 -> [[1, '2']]
        "
    ));
}
