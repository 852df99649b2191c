//! Years of events go to a set while its masters fail and its slots move.

use super::{insist, three_masters};
use crate::cluster::is_refusal;
use crate::cluster::migration::{Method, Migration};
use crate::events::{self, Event, NOW, SETTINGS, Standings};
use crate::support::{Cluster, micros, wait_until};

const BUCKETS: u32 = 8;

/// Writes a stream a little at a time, and changes the set meanwhile.
struct Feeder<'a> {
    events: &'a [Event],
    written: usize,
    changes: u64,
}

impl Feeder<'_> {
    fn write(&mut self, cluster: &mut Cluster, count: usize) {
        let events = &self.events[self.written..self.events.len().min(self.written + count)];
        for bucket in 0..BUCKETS {
            let key = format!("g:{bucket}");
            let own = events.iter().filter(|event| event.bucket(BUCKETS) == bucket);
            let writes: Vec<_> = own.map(|event| event.increment(&key)).collect();
            let owner = cluster.owner(&key);
            // A write that is redirected or refused has changed nothing, and is sent again.
            for (reply, write) in cluster.nodes[owner].pipeline(&writes).iter().zip(&writes) {
                assert!(!reply.is_error() || !insist(cluster, write).is_error(), "{write}");
            }
        }
        self.written += events.len();
    }

    /// The change may be refused, or reach only some buckets. A read is then right or refused.
    fn step(&mut self, cluster: &mut Cluster) {
        self.write(cluster, 20);
        self.changes += 1;
        let key = format!("g:{}", self.changes % u64::from(BUCKETS));
        let reply = cluster.call(format!("LB.ALTER {key} IDWINDOW {}", self.changes));
        assert!(reply.matches("OK") || is_refusal(&reply), "{reply}");
        let mut members: Vec<_> =
            self.events[..self.written].iter().map(|event| &event.member).collect();
        members.sort_unstable();
        members.dedup();
        let reply = cluster.call(format!("LB.CARD {key}"));
        assert!(reply == members.len().into() || is_refusal(&reply), "{reply}");
    }

    fn move_slots(&mut self, cluster: &mut Cluster, method: Method, from: usize, to: usize) {
        let keys = (0..BUCKETS).map(|number| format!("g:{number}"));
        let keys: Vec<_> = keys.filter(|key| cluster.owner(key) == from).take(2).collect();
        method(&Migration::of(cluster, &keys, to), cluster, &mut |cluster| self.step(cluster));
        wait_until("node 0 knows", || keys.iter().all(|key| cluster.owner(key) == to));
    }
}

fn configure_survivors(cluster: &mut Cluster, setting: &str) {
    for node in [0, 1, 3, 4, 5] {
        cluster.nodes[node].ok(format!("CONFIG SET {setting}"));
    }
}

#[test]
fn a_set_gives_the_standings_of_an_independent_computation_through_failovers_and_slot_moves() {
    for events in events::streams() {
        let mut cluster = three_masters(1, &[]);
        cluster.set_clock(micros(NOW));
        cluster.session(&format!("LB.CREATE g:0 BUCKETS {BUCKETS} {SETTINGS}"));
        let (mut feeder, share) =
            (Feeder { events: &events, written: 0, changes: 0 }, events.len() / 6);

        feeder.write(&mut cluster, share);
        feeder.move_slots(&mut cluster, Migration::classic, 0, 2);
        feeder.write(&mut cluster, share);
        feeder.move_slots(&mut cluster, Migration::atomic, 2, 1);
        feeder.write(&mut cluster, share);

        cluster.fail_over(1, 4, |cluster| feeder.step(cluster));
        feeder.write(&mut cluster, share);

        let [master, replica] = cluster.pair(2, 5);
        replica.assert_mirrors(master);
        master.kill();
        configure_survivors(&mut cluster, "rankboard.cluster-timeout 300");
        assert!(is_refusal(&cluster.call("LB.ALTER g:1 IDWINDOW 1")));
        cluster.nodes[5].ok("CLUSTER FAILOVER TAKEOVER");
        for node in [0, 1, 3, 4] {
            let new_master = format!("...:{}", cluster.nodes[5].port());
            let knows = || cluster.nodes[node].call("EXISTS g:3").matches(&new_master);
            wait_until("the nodes know the new master", knows);
        }
        // A node goes by its last view of the cluster for a moment longer.
        for key in ["g:1", "g:5"] {
            insist(&mut cluster, format!("LB.CARD {key}"));
        }
        configure_survivors(&mut cluster, Cluster::PATIENT);
        assert!(insist(&mut cluster, "LB.ALTER g:1 IDWINDOW 77").matches("OK"));
        feeder.write(&mut cluster, events.len());

        for number in 0..BUCKETS {
            cluster.session(&format!("LB.INFO g:{number} -> [...'idwindow', 77, ...]"));
        }
        insist(&mut cluster, "LB.CARD g:5");
        let owner = cluster.owner("g:5");
        Standings::of(&events).thinned().assert_read_from(&mut cluster.nodes[owner], "g:5", "");
        let [master, replica] = cluster.pair(4, 1);
        replica.assert_mirrors(master);
    }
}
