//! Years of events, replayed with their own times, against an independent computation.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::events::{self, Event, NOW, SETTINGS, Standings};
use crate::support::{Client, Reply, Server, cmd, micros};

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

const DAY_MS: i64 = 86_400_000;
const HOUR_MS: i64 = 3_600_000;

/// Each window's name, the length of a step, the number of steps, and whether it takes the best.
const WINDOWS: [(&str, i64, i64, bool); 4] = [
    ("7d", DAY_MS, 7, false),
    ("30d:best", DAY_MS, 30, true),
    ("24h", HOUR_MS, 24, false),
    ("90m", 60_000, 90, false),
];

/// A negated score, a time and a member, so that it sorts as a board does.
type Entry<'a> = (Reverse<i64>, i64, &'a str);

/// Adds up the events of each member within each step, and keeps each member's best step.
fn ranking<'a>(events: impl Iterator<Item = &'a Event>, step_ms: i64) -> Vec<Entry<'a>> {
    let mut sums = BTreeMap::<_, (i64, i64)>::new();
    for event in events {
        let (score, time) = sums.entry((&*event.member, event.time_ms / step_ms)).or_default();
        (*score, *time) = (*score + event.delta, event.time_ms.max(*time));
    }
    let entry = |((member, _), (score, time))| (Reverse(score), time, member);
    let mut entries: Vec<_> = sums.into_iter().map(entry).collect();
    entries.sort();
    let mut seen = BTreeSet::new();
    entries.retain(|entry| seen.insert(entry.2));
    entries
}

/// As `WITHTIME` gives them.
fn rows(entries: &[Entry]) -> Vec<Vec<Reply>> {
    let number = |number: i64| Reply::bulk(number.to_string());
    let row = |(rank, &(Reverse(score), time, member))| {
        vec![Reply::Int(rank), Reply::bulk(member), number(score), number(time)]
    };
    (1..).zip(entries).map(row).collect()
}

/// `events` have arrived by `now_ms`, and the first `yesterday` of them before its day began.
fn assert_windows_and_arrows(client: &mut Client, events: &[Event], yesterday: usize, now_ms: i64) {
    let mut expected = Vec::new();
    for (name, step_ms, steps, best) in WINDOWS {
        let within =
            events.iter().filter(|event| now_ms / step_ms - event.time_ms / step_ms < steps);
        let entries = ranking(within, if best { step_ms } else { i64::MAX });
        expected.push((format!("PERIOD last:{name}"), rows(&entries)));
    }
    let [before, total] = [&events[..yesterday], events].map(|all| ranking(all.iter(), i64::MAX));
    let ranks: BTreeMap<_, usize> = before.iter().map(|entry| entry.2).zip(1..).collect();
    let mut arrows = rows(&total);
    for (row, entry) in arrows.iter_mut().zip(&total) {
        row.push(ranks.get(entry.2).copied().into());
    }
    expected.push(("WITHMOVE".into(), arrows));

    for (options, rows) in expected {
        let rows: Reply = rows.into_iter().map(Reply::Array).collect();
        for key in ["one", "set:3"] {
            let read = format!("LB.RANGE {key} 1 -1 WITHTIME {options}");
            assert_eq!(client.ok(&*read), rows, "{read} at {now_ms}");
        }
    }
}

/// The clock is at the latest time seen so far, so an event that is out of order arrives late.
#[test]
fn windows_and_arrows_are_right_under_a_moving_clock() {
    for events in events::streams() {
        let mut master = Server::start();
        let (mut now_ms, mut yesterday) = (events[0].time_ms, 0);
        master.set_clock(now_ms * 1000);
        let settings =
            format!("ROLLING {} MOVEMENT daily", WINDOWS.map(|window| window.0).join(","));
        master.ok(format!("LB.CREATE one {settings}"));
        master.ok(format!("LB.CREATE set:0 BUCKETS {BUCKETS} {settings}"));
        let mut replica = master.replica();

        let mut count = 0;
        for (round, some) in events.chunks(149).enumerate() {
            let mut commands = Vec::new();
            for event in some {
                if event.time_ms / DAY_MS > now_ms / DAY_MS {
                    yesterday = count;
                }
                (now_ms, count) = (now_ms.max(event.time_ms), count + 1);
                commands.push(cmd("CONFIG SET rankboard.test-clock").arg(now_ms * 1000));
                let bucket = format!("set:{}", event.bucket(BUCKETS));
                commands.extend([event.increment("one"), event.increment(&bucket)]);
            }
            master.all_ok(commands);
            assert_windows_and_arrows(&mut master, &events[..count], yesterday, now_ms);
            if round % 10 == 0 {
                replica.set_clock(now_ms * 1000);
                master.settle();
                replica.assert_mirrors(&mut master);
                assert_windows_and_arrows(&mut replica, &events[..count], yesterday, now_ms);
            }
        }
        master.set_clock(now_ms * 1000);
        drop(replica);
        master.restart();
        assert_windows_and_arrows(&mut master, &events, yesterday, now_ms);
    }
}
