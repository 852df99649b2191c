//! Years of events, replayed with their own times, against an independent computation.

use std::collections::BTreeMap;

use crate::events::{self, Event, NOW, SETTINGS, Standings};
use crate::support::{Client, Reply, Server, micros};

const BUCKETS: u32 = 8;

/// Into the board `one`, and split over the buckets `part:0` and up.
fn replay(client: &mut Client, events: &[Event]) {
    client.all_ok(events.iter().flat_map(|event| {
        let bucket = format!("part:{}", event.bucket(BUCKETS));
        [event.increment("one"), event.increment(&bucket)]
    }));
}

fn assert_standings(client: &mut Client, standings: &Standings) {
    standings.assert_read_from(client, "one", "");
    standings.assert_read_from(client, "part:3", &format!("BUCKETS {BUCKETS}"));

    // No period has entries but those that were read.
    let periods = client.ok("LB.PERIODS one");
    let listed = periods.items().iter().map(|period| (period[0].text(), period[3].clone()));
    let sizes = standings.0.iter().map(|(label, rows)| (label.clone(), Reply::from(rows.len())));
    assert_eq!(listed.collect::<BTreeMap<_, _>>(), sizes.collect());
}

#[test]
fn every_period_is_right_on_master_and_replica_and_after_a_restart() {
    for events in events::streams() {
        let standings = Standings::of(&events);
        assert!(standings.0.len() > 2000, "a stream spans years");
        let mut master = Server::start();
        master.set_clock(micros(NOW));
        master.ok(format!("LB.CREATE one {SETTINGS}"));
        master.all_ok((0..BUCKETS).map(|bucket| format!("LB.CREATE part:{bucket} {SETTINGS}")));

        // The replica gets one half in a snapshot and the other as it is written.
        let (first, second) = events.split_at(events.len() / 2);
        replay(&mut master, first);
        let mut replica = master.replica();
        replay(&mut master, second);

        assert_standings(&mut master, &standings);
        replica.assert_mirrors(&mut master);
        assert_standings(&mut replica, &standings);
        drop(replica);
        master.restart();
        assert_standings(&mut master, &standings);
    }
}
