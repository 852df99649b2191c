//! In a cluster, the master that serves a board's slot ticks it.

use super::{NOTIFY, create_daily, noon};
use crate::cluster::migration::{Method, Migration};
use crate::support::{Cluster, wait_until};

fn start(replicas: usize) -> Cluster {
    let mut cluster = Cluster::with(2, replicas, &[NOTIFY, "appendonly yes"]);
    cluster.set_clock(noon(2));
    cluster
}

/// One step's ticks reach the replicas and the AOF as one transaction, whatever their slots.
#[test]
fn ticks_in_many_slots_reach_the_replica_and_the_aof() {
    let mut cluster = start(1);
    let keys = (0..200).map(|number| format!("game{number}"));
    let keys: Vec<_> = keys.filter(|key| cluster.owner(key) == 0).collect();
    let [master, replica] = cluster.pair(0, 2);
    keys.iter().for_each(|key| create_daily(master, key));
    master.ok("CONFIG RESETSTAT");
    master.set_clock(noon(9));
    master.settle();
    assert_eq!([master.stat("rankboard_entries"), master.stat("keyspace_hits")], [0, 0]);
    replica.assert_mirrors(master);
    let digest = master.digest();
    master.ok("DEBUG LOADAOF");
    assert_eq!(master.digest(), digest);
}

/// Hours pass all through the migration, and the board has an entry in each. `spare_ticks` may be
/// repeated on the target without the write that they follow.
fn migrate_while_hours_end(method: Method, spare_ticks: usize) {
    const HOUR: i64 = 3_600_000_000;
    let mut cluster = start(1);
    let (from, mut clock, mut hours) = (cluster.owner("game"), noon(2), 0);
    let to = 1 - from;
    cluster.call("LB.CREATE game HOURLY 2");
    let [mut on_source, mut on_target] = [from, to].map(|node| cluster.nodes[node].subscriber());
    let mut pass_an_hour = |cluster: &mut Cluster| {
        assert!(!cluster.call("LB.INCRBY game 1 ann").is_error());
        (clock, hours) = (clock + HOUR, hours + 1);
        cluster.nodes.iter_mut().for_each(|node| _ = node.set_clock_unsettled(clock));
    };
    let migration = Migration::of(&mut cluster, &["game".into()], to);
    method(&migration, &mut cluster, &mut pass_an_hour);
    wait_until("node 0 knows", || cluster.owner("game") == to);
    pass_an_hour(&mut cluster);
    cluster.nodes.iter_mut().for_each(|node| node.settle());

    cluster.nodes[to].check("LB.SCORE game ann", &format!("'{hours}'"));
    let [on_source, on_target] = [on_source.events(), on_target.events()];
    let count = |events: &[String], name| events.iter().filter(|event| *event == name).count();
    // An atomic import repeats the source's last changes on the target, with their events.
    let repeats = count(&on_source, "lb.incrby game") + count(&on_target, "lb.incrby game") - hours;
    let ended =
        count(&on_source, "lb.ended.hourly game") + count(&on_target, "lb.ended.hourly game");
    let most = hours + repeats + repeats.min(1) + spare_ticks;
    assert!((hours..=most).contains(&ended), "{ended} of {hours}");
    assert_eq!(on_target.last().unwrap(), "lb.ended.hourly game");
    let [master, replica] = cluster.pair(to, to + 2);
    replica.assert_mirrors(master);
}

#[test]
fn a_board_follows_the_clock_through_a_classic_migration() {
    migrate_while_hours_end(Migration::classic, 0);
}

#[test]
fn a_board_follows_the_clock_through_an_atomic_migration() {
    // The snapshot can fall between a write and its tick.
    migrate_while_hours_end(Migration::atomic, 1);
}

#[test]
fn a_board_in_a_slot_that_is_being_imported_waits() {
    let mut cluster = start(0);
    let (from, ids) = (cluster.owner("game"), [cluster.id(0), cluster.id(1)]);
    let [source, target] = cluster.pair(from, 1 - from);
    create_daily(source, "game");
    let set_slot = format!("CLUSTER SETSLOT {}", source.ok("CLUSTER KEYSLOT game"));
    target.ok(format!("{set_slot} IMPORTING {}", ids[from]));
    source.ok(format!("{set_slot} MIGRATING {}", ids[1 - from]));
    source.ok(format!("MIGRATE 127.0.0.1 {} game 0 60000", target.peer_port()));
    target.settle();

    let (mut subscriber, mut cache) = (target.subscriber(), target.resp3());
    cache.ok("CLIENT TRACKING on BCAST");
    target.set_clock_unsettled(noon(3));
    wait_until("the timer has seen the board", || cache.invalidations() == ["game"]);
    assert!(subscriber.events().is_empty());
    target.ok(format!("{set_slot} NODE {}", ids[1 - from]));
    target.settle();
    assert_eq!(subscriber.events(), ["lb.ended.daily game"]);
}
