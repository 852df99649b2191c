//! Only a master that may write ticks, and each period is announced once across changes of role.

use super::{NONE, NOTIFY, cache, create_daily, events_at, noon, start};
use crate::support::{Server, wait_until};

const ENDED: [&str; 1] = ["lb.ended.daily game"];

fn master_and_replica(config: &[&str]) -> (Server, Server) {
    let mut master = start(&[]);
    create_daily(&mut master, "game");
    let replica = master.replica_with(&[&[NOTIFY], config].concat());
    (master, replica)
}

#[test]
fn a_replica_waits_for_its_master_and_then_sends_the_same_events() {
    let (mut master, mut replica) = master_and_replica(&["replica-read-only no"]);
    assert_eq!(events_at(&mut replica, noon(9)), NONE);
    replica.assert_mirrors(&mut master);
    let mut subscriber = replica.subscriber();
    assert_eq!(events_at(&mut master, noon(9)), ENDED);
    replica.assert_mirrors(&mut master);
    assert_eq!(subscriber.events(), ENDED);
    assert_eq!(replica.stat("rankboard_entries"), 0);
}

#[test]
fn a_promoted_replica_announces_only_what_its_master_had_not() {
    for load in ["repl-diskless-load disabled", "repl-diskless-load swapdb"] {
        for master_has_announced in [false, true] {
            let (mut master, mut replica) = master_and_replica(&[load]);
            let mut subscriber = replica.subscriber();
            events_at(&mut replica, noon(3));
            if master_has_announced {
                events_at(&mut master, noon(3));
            }
            replica.take_over(&mut master);
            replica.settle();
            assert_eq!(subscriber.events(), ENDED, "{load}, {master_has_announced}");
        }
    }
}

#[test]
fn a_second_full_sync_replaces_the_boards_that_are_followed() {
    for load in ["repl-diskless-load disabled", "repl-diskless-load swapdb"] {
        let (mut master, mut replica) = master_and_replica(&[load]);
        replica.ok("REPLICAOF NO ONE");
        create_daily(&mut replica, "stray");
        create_daily(&mut master, "late");
        replica.follow(&mut master);
        replica.take_over(&mut master);
        assert_eq!(events_at(&mut replica, noon(3)), [ENDED[0], "lb.ended.daily late"]);
    }
}

#[test]
fn a_restart_announces_nothing_again() {
    for config in [&[][..], &["appendonly yes"]] {
        let mut server = start(config);
        create_daily(&mut server, "game");
        assert_eq!(events_at(&mut server, noon(3)), ENDED);
        server.restart();
        let loaded = server.stat("rdb_changes_since_last_save");
        assert_eq!(events_at(&mut server, noon(3) + 1), NONE);
        // A tick made before anyone could subscribe would have been a change too.
        assert_eq!(server.stat("rdb_changes_since_last_save"), loaded);
        assert!(loaded <= if config.is_empty() { 0 } else { 3 }, "{loaded} changes");
    }
}

#[test]
fn a_write_pause_holds_back_ticks_but_not_invalidations() {
    let (mut master, mut replica) = master_and_replica(&[]);
    master.settle();
    let (mut subscriber, mut cache) = (master.subscriber(), cache(&master, &["LB.CARD game"]));
    master.ok("CLIENT PAUSE 600000 WRITE");
    master.set_clock_unsettled(noon(3));
    wait_until("the cache is invalidated", || cache.invalidations() == ["game"]);
    assert_eq!(subscriber.events(), NONE);
    assert_eq!(master.stat("rankboard_boards_due"), 1);
    master.ok("CLIENT UNPAUSE");
    master.settle();
    assert_eq!(subscriber.events(), ENDED);
    replica.assert_mirrors(&mut master);
}
