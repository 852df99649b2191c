//! Reads about a whole board, through any bucket of a set.

use rand::prelude::*;

use super::{Place, bucket_of};
use crate::support::{Reply, micros};

const SETTINGS: &str = "DAILY 3 WEEKLY 2 SEASONS 2 GRACE 1000 ROLLING 2d";
const BUCKETS: usize = 6;
const MEMBERS: usize = 40;

/// Gives the set `k0` to `k5` the same history as the board `one`.
fn load(place: &mut Place) {
    let mut rng = StdRng::seed_from_u64(2);
    let start = micros("2026-03-07T12:00Z");
    place.set_clock(start);
    place.check(&format!("LB.CREATE one {SETTINGS}"), "1");
    place.check(&format!("LB.CREATE k0 BUCKETS {BUCKETS} {SETTINGS}"), "1");
    for day in 0..4 {
        let now = start + day * 86_400_000_000;
        place.set_clock(now);
        for key in ["one", "k1"] {
            place.check(&format!("LB.SEASON {key} s{day} AT {}", now / 1000 - 60_000), "...");
        }
        for number in 0..MEMBERS {
            let member = format!("m{number}");
            let write = match rng.random_range(0..12) {
                0 => format!("LB.HIDE # {member}"),
                1..5 => continue,
                delta => format!("LB.INCRBY # {delta} {member} AT {}", now / 1000 - delta % 2),
            };
            for key in ["one".into(), format!("k{}", bucket_of(&member, BUCKETS))] {
                assert!(!place.call(write.replace('#', &key)).is_error(), "{write}");
            }
        }
    }
}

fn hidden_pages(place: &mut Place, key: &str, size: usize, options: &str) -> Vec<Reply> {
    let mut pages = vec![place.call(format!("LB.HIDDEN {key} 0 {size} {options}"))];
    while let cursor = pages.last().unwrap()[0].text()
        && cursor != "0"
    {
        pages.push(place.call(format!("LB.HIDDEN {key} {cursor} {size} {options}")));
    }
    pages
}

#[test]
fn a_set_answers_as_one_board_would() {
    for mut place in [Place::server(), Place::cluster()] {
        load(&mut place);
        let about =
            ["LB.STANDINGS # @", "LB.HISTORY # @ daily 9", "LB.HISTORY # @ season 2 SHARED"];
        let reads =
            (0..=MEMBERS).flat_map(|n| about.map(|read| read.replace('@', &format!("m{n}"))));
        for (read, through) in reads.chain(["LB.PERIODS #".into()]).zip((0..BUCKETS).cycle()) {
            let expected = place.call(read.replace('#', "one"));
            assert!(expected.items().len() >= 2, "{read}");
            assert_eq!(place.call(read.replace('#', &format!("k{through}"))), expected, "{read}");
        }
        for size in [1, 3, 99] {
            let expected = hidden_pages(&mut place, "one", size, "");
            assert!(expected.len() >= 4 / size);
            assert_eq!(hidden_pages(&mut place, "k3", size, ""), expected);
        }
        place.check("LB.HISTORY k0 m1 hourly 1", "ERR ...the board has no hourly period...");
        place.check(
            "LB.HISTORY k0 m1 daily 1 DENSE",
            "ERR DENSE cannot be part of a global read...",
        );
    }
}

#[test]
fn local_answers_for_the_bucket_alone() {
    for mut place in [Place::server(), Place::cluster()] {
        load(&mut place);
        let (mut members, mut hidden) = (0, 0);
        for key in (0..BUCKETS).map(|number| format!("k{number}")) {
            members += place.call(format!("LB.PERIODS {key} LOCAL"))[0][3].int();
            hidden += hidden_pages(&mut place, &key, 1, "LOCAL")
                .iter()
                .flat_map(|page| page[1].items())
                .count();
            let leader = place.call(format!("LB.TOP {key} 1 LOCAL"))[0][1].text();
            place.check(&format!("LB.STANDINGS {key} {leader} LOCAL"), "[['total', 1, ...");
            place.check(&format!("LB.HISTORY {key} {leader} total 1 LOCAL"), "[['total', 1, ...");
        }
        assert_eq!(members, place.call("LB.CARD one").int());
        assert_eq!(hidden, place.call("LB.HIDDEN one 0 99")[1].items().len());
    }
}

#[test]
fn every_bucket_must_be_there_and_be_permitted() {
    let reads = ["LB.STANDINGS # m1", "LB.HISTORY # m1 daily 1", "LB.PERIODS #", "LB.HIDDEN # 0 1"];
    for mut place in [Place::server(), Place::cluster()] {
        load(&mut place);
        let node = place.owner("k0");
        let node = &mut place.nodes()[node];
        node.ok("ACL SETUSER reader on nopass +@all ~k0");
        let mut reader = node.client();
        reader.ok("AUTH reader any");
        for read in reads.map(|read| read.replace('#', "k0")) {
            reader.check(&*read, "NOPERM ...'k1'...");
            reader.ok(format!("{read} LOCAL"));
        }
        place.check("DEL k4", "1");
        for read in reads {
            place.check(&read.replace('#', "k0"), "ERR ...'k4'...");
            place.check(&read.replace('#', "k4"), "ERR ...'k4'...");
        }
    }
}

/// Requests about the same buckets share a message, whatever they ask.
#[test]
fn overviews_and_other_reads_may_wait_together() {
    let mut place = Place::cluster();
    place.check("LB.CREATE k0 BUCKETS 6", "1");
    let node = place.owner("k0");
    let reads = ["LB.CARD k0", "LB.PERIODS k0"].repeat(4);
    let mut clients: Vec<_> = reads.iter().map(|_| place.nodes()[node].client()).collect();
    clients.iter_mut().zip(reads).for_each(|(client, read)| _ = client.send([read; 30]));
    for client in &mut clients {
        let replies: Vec<_> = (0..30).map(|_| client.receive()).collect();
        assert!(!replies.iter().any(Reply::is_error), "{replies:?}");
    }
}
