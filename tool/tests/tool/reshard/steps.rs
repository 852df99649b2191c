//! A reshard from 2 to 6 buckets that is driven by hand, so that things can happen between its steps.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{bucket_of, rows};
use crate::deployment::Deployment;
use crate::support::{Command, Reply, cmd, micros, millis, wait_until};

const HOUR: i64 = 3_600_000_000;

/// The cursor of each old bucket.
struct Split([i64; 2]);

impl Split {
    fn start(deployment: &mut Deployment) -> Self {
        let mut split = Self([0; 2]);
        split.round(deployment, "start");
        (0..2).for_each(|parent| _ = deployment.ok(format!("LB.SPLIT game:{parent} grow 6")));
        split
    }

    /// Returns whether anything is left to copy.
    fn round(&mut self, deployment: &mut Deployment, step: &str) -> bool {
        let mut has_more = false;
        for (parent, cursor) in self.0.iter_mut().enumerate() {
            let (argument, replace) = if step == "start" { (6, "REPLACE") } else { (*cursor, "") };
            let round = deployment.ok(format!("LB.SPLIT game:{parent} {step} {argument}"));
            let spare = format!("game:{parent}:split{{game:{parent}}}");
            let keys = [spare, format!("game:{}", parent + 2), format!("game:{}", parent + 4)];
            for (key, chunk) in keys.iter().zip(round[4].items()) {
                deployment.ok(cmd("LB.FILL")
                    .arg(key)
                    .arg(*cursor)
                    .arg(chunk.bytes())
                    .words(replace));
            }
            *cursor = round[0].int();
            has_more |= round[1].int() + round[2].int() > 0;
        }
        has_more
    }

    fn pause(&mut self, deployment: &mut Deployment) {
        while self.round(deployment, "next") {}
        assert!(!self.round(deployment, "pause"));
    }

    fn switch(&self) -> Command {
        cmd("LB.SPLIT game:0 switch").arg(&self.0)
    }
}

/// A set of two buckets, under a clock that stands still.
fn filled(mut deployment: Deployment) -> Deployment {
    deployment.0.set_clock(micros("2026-08-22T12:00Z"));
    deployment.ok("LB.CREATE game:0 BUCKETS 2");
    for bucket in 0..2 {
        let members = (0..300).map(|number| format!("m{number}"));
        let own = members.filter(|member| bucket_of(member, 2) == bucket);
        deployment.ok(
            own.fold(cmd(&format!("LB.MSET game:{bucket}")), |all, member| all.arg(1).arg(member))
        );
    }
    deployment
}

/// A member that goes from bucket 0 to bucket 2.
fn mover() -> String {
    (0..).map(|number| format!("m{number}")).find(|member| bucket_of(member, 6) == 2).unwrap()
}

/// Gives the set and the board `twin` the same random writes.
struct Twins {
    rng: StdRng,
    now: i64,
    /// The increments that had an id, with `KEY` for their key.
    with_ids: Vec<(String, String)>,
}

impl Twins {
    fn write(deployment: &mut Deployment, count: usize, member: &str, line: &str) {
        let keys = ["twin".into(), format!("game:{}", bucket_of(member, count))];
        let [twin, set] = keys.map(|key| deployment.0.call(line.replace("KEY", &key)));
        assert_eq!(twin.is_error(), set.is_error(), "{line}: {twin}, but {set}");
    }

    fn write_some(&mut self, deployment: &mut Deployment, writes: usize) {
        for _ in 0..writes {
            self.now += 100;
            let member = format!("m{}", self.rng.random_range(0..1200));
            let (score, at) = (self.rng.random_range(1..50), millis(self.now - HOUR));
            let recent = millis(self.now - 100_000);
            let line = match self.rng.random_range(0..24) {
                0 => format!("LB.HIDE KEY {member}"),
                1 | 2 => format!("LB.UNHIDE KEY {member}"),
                3 => format!("LB.REM KEY {member}"),
                4 => format!("LB.REMFROM KEY total {member}"),
                5 => format!("LB.SETDATA KEY {member} d{score}"),
                6 | 7 => format!("LB.SET KEY {score} {member} AT {at} DATA s{score} PERIOD all"),
                8..14 => format!("LB.INCRBY KEY {score} {member} AT {at} ID {at}"),
                _ => format!("LB.INCRBY KEY {score} {member} AT {recent}"),
            };
            Self::write(deployment, 2, &member, &line);
            if line.contains(" ID ") {
                self.with_ids.push((member, line));
            }
        }
    }

    fn pass(&mut self, deployment: &mut Deployment, time: i64) {
        self.now += time;
        deployment.0.set_clock(self.now);
    }
}

fn assert_twins_agree(deployment: &mut Deployment) {
    let periods = ["daily", "daily-1", "last:2d", "last:30m"].map(String::from);
    for period in
        ["total", "season"].map(|period| format!("{period} WITHMOVE")).iter().chain(&periods)
    {
        let read = |key| format!("LB.RANGE {key} 1 -1 WITHTIME WITHDATA PERIOD {period}");
        let [twin, set] = ["twin", "game:5"].map(|key| deployment.ok(read(key)));
        assert!(twin.items().len() > 100 && twin.items().len() == set.items().len(), "{period}");
        twin.items()
            .iter()
            .zip(set.items())
            .for_each(|(twin, set)| assert_eq!(twin, set, "{period}"));
    }
}

#[test]
fn everything_moves_whatever_is_written_between_two_rounds() {
    for crosses_midnight in [false, true] {
        let mut deployment = Deployment::server();
        let (rng, now) = (StdRng::seed_from_u64(7), micros("2026-08-20T23:59:40Z"));
        let mut twins = Twins { rng, now, with_ids: Vec::new() };
        twins.pass(&mut deployment, 0);
        let settings =
            "DAILY 2 SEASONS 2 GRACE 5400000 IDWINDOW 999000000 ROLLING 2d,30m MOVEMENT daily";
        for (key, buckets) in [("twin", ""), ("game:0", "BUCKETS 2")] {
            deployment.ok(format!("LB.CREATE {key} {settings} {buckets}"));
            deployment.ok(format!("LB.SEASON {key} summer AT 1787000000000"));
            deployment.ok(format!("LB.SEASON {key} autumn AT 1790000000000"));
        }
        for _ in 0..2 {
            twins.write_some(&mut deployment, 2000);
            twins.pass(&mut deployment, 24 * HOUR);
        }
        twins.write_some(&mut deployment, 1000);
        let mut replica = deployment.0.nodes[0].replica();

        let (mut split, mut rounds) = (Split::start(&mut deployment), 0);
        while split.round(&mut deployment, "next") {
            rounds += 1;
            if crosses_midnight && rounds == 2 {
                twins.pass(&mut deployment, 20_000_000);
            }
            twins.write_some(&mut deployment, 150);
        }
        assert!(rounds > 2, "the scan was written under");
        twins.write_some(&mut deployment, 400);
        split.pause(&mut deployment);
        deployment.check(split.switch(), "1");
        deployment.run("reshard game:0 --buckets 6").ok();
        assert_twins_agree(&mut deployment);
        replica.assert_mirrors(&mut deployment.0.nodes[0]);

        // Ids, bans, as-of times and seals show only in what later writes do.
        for (member, line) in &twins.with_ids {
            Twins::write(&mut deployment, 6, member, line);
        }
        let (stale, sealed) = (millis(twins.now - 2 * HOUR), millis(twins.now - 24 * HOUR));
        for member in (0..1200).map(|number| format!("m{number}")) {
            for line in [
                format!("LB.UNHIDE KEY {member}"),
                format!("LB.SET KEY 1 {member} AT {stale} PERIOD total XX"),
                format!("LB.INCRBY KEY 1 {member} AT {sealed} PERIOD daily-1"),
            ] {
                Twins::write(&mut deployment, 6, &member, &line);
            }
        }
        assert_twins_agree(&mut deployment);
    }
}

#[test]
fn a_pause_ends_by_itself_and_the_copy_can_go_on() {
    for mut deployment in Deployment::both().map(filled) {
        let mut split = Split::start(&mut deployment);
        split.pause(&mut deployment);
        let write = format!("LB.SET game:0 99 {}", mover());
        deployment.check(&*write, "TRYAGAIN ...");
        deployment.check("LB.CARD game:0", "300");
        deployment.0.set_clock(micros("2026-08-22T12:00:01.5Z"));
        wait_until("the pause ends", || !deployment.0.call(&*write).is_error());
        deployment.check(split.switch(), "0");

        split.pause(&mut deployment);
        deployment.check(split.switch(), "1");
        deployment.check(&*write, "WRONGBUCKET game:2 6");
        deployment.check("LB.TOP game:3 1", &format!("[[1, '{}', '99']]", mover()));
    }
}

#[test]
fn a_switch_is_completed_though_its_client_has_gone() {
    let mut deployment = filled(Deployment::cluster());
    let mut split = Split::start(&mut deployment);
    split.pause(&mut deployment);
    let home = deployment.0.owner("game:0");
    let other = (1..6)
        .map(|number| deployment.0.owner(&format!("game:{number}")))
        .find(|&node| node != home);
    let [home, other] = deployment.0.pair(home, other.unwrap());
    other.pause();
    let mut client = home.client();
    client.send([split.switch()]);
    wait_until("the switch waits", || home.stat("blocked_clients") == 1);
    drop(client);
    wait_until("the client has gone", || home.stat("blocked_clients") == 0);
    other.resume();
    wait_until("the new bucket opens", || {
        !deployment.0.call(format!("LB.SET game:2 99 {}", mover())).is_error()
    });
}

/// Puts a key back as it is now, as a failover to a replica that lags would.
fn backup(deployment: &mut Deployment, key: &str) -> Command {
    let dump = deployment.ok(cmd("DUMP").arg(key));
    cmd("RESTORE").arg(key).arg(0).arg(dump.bytes()).arg("REPLACE")
}

#[test]
fn no_parent_switches_if_a_child_has_lost_a_chunk() {
    for mut deployment in Deployment::both().map(filled) {
        let before = rows(&mut deployment, "game:0");
        let mut split = Split::start(&mut deployment);
        let empty = backup(&mut deployment, "game:5");
        split.pause(&mut deployment);
        deployment.ok(empty);
        deployment.check(split.switch(), "0");
        assert_eq!(rows(&mut deployment, "game:0"), before);
        let next = deployment.ok(format!("LB.SPLIT game:1 next {}", split.0[1]));
        deployment
            .check(cmd("LB.FILL game:5").arg(split.0[1]).arg(next[4][2].bytes()), "COPYLOST ...");
        deployment.run("reshard game:0 --buckets 6").ok();
        assert_eq!(rows(&mut deployment, "game:0"), before);
    }
}

#[test]
fn a_switch_that_one_master_has_lost_is_completed_without_losing_a_write() {
    for lost in [&["game:0", "game:0:split{game:0}"][..], &["game:4"]] {
        let mut deployment = filled(Deployment::cluster());
        let mut split = Split::start(&mut deployment);
        split.pause(&mut deployment);
        let backups = Vec::from_iter(lost.iter().map(|key| backup(&mut deployment, key)));
        deployment.check(split.switch(), "1");
        deployment.ok(format!("LB.SET game:2 99 {}", mover()));
        let before = rows(&mut deployment, "game:0");
        backups.iter().for_each(|backup| _ = deployment.ok(backup));
        deployment.0.set_clock(micros("2026-08-22T13:00Z"));
        deployment.0.nodes.iter_mut().for_each(|node| node.settle());
        assert!(deployment.0.call(format!("LB.SET game:0 1 {}", mover())).is_error());
        deployment.check("LB.CARD game:0", "TRYAGAIN ...");
        deployment.run("reshard game:0 --buckets 6").ok();
        assert_eq!(rows(&mut deployment, "game:0"), before);
    }
}

#[test]
fn a_feed_that_is_sent_on_after_wrongbucket_counts_each_event_once() {
    let (mut deployment, member) = (filled(Deployment::server()), mover());
    deployment.ok(format!("LB.SET game:0 0 {member}"));
    let feed = |key: &str, after: &str, offsets: &[u32]| {
        let events = offsets.iter().map(|offset| format!("{offset} * 1 {member} "));
        format!("LB.FEED {key} queue {after} {}", String::from_iter(events))
    };
    let mut split = Split::start(&mut deployment);
    deployment.check(feed("game:0", "AFTER -", &[3, 5]), "[2, 0, []]");
    split.pause(&mut deployment);
    deployment.check(feed("game:0", "AFTER 5", &[8]), "TRYAGAIN ...");
    deployment.check(split.switch(), "1");
    deployment.check(feed("game:0", "AFTER 5", &[8]), "WRONGBUCKET game:2 6");
    // The old bucket takes its own part of the batch first, which must not make 8 a repeat.
    deployment.ok("LB.SETOFFSET game:0 queue 9");
    deployment.check(feed("game:0", "AFTER 5", &[8]), "WRONGBUCKET game:2 6");
    deployment.check(feed("game:2", "", &[8]), "ERR ...the offset 5...");
    deployment.check(feed("game:2", "AFTER 3", &[5, 8]), "[1, 1, []]");
    assert_eq!(deployment.ok(format!("LB.SCORE game:0 {member}")), Reply::bulk("3"));
}

#[test]
fn erase_and_ls_tell_of_an_unfinished_reshard() {
    for mut deployment in Deployment::both().map(filled) {
        let mut split = Split::start(&mut deployment);
        while split.round(&mut deployment, "next") {}
        let listed = deployment.run("ls").ok();
        assert!(listed.lines().count() == 2 && listed.contains("(unfinished reshard)"), "{listed}");
        let erase = format!("erase {}", mover());
        for pattern in ["*", "game:0", "*split*"] {
            deployment.run(&format!("{erase} {pattern}")).fails("an unfinished reshard may have");
        }
        deployment.run("reshard game:0 --buckets 6").ok();
        deployment.check("LB.CARD game:0", "299");
        assert_eq!(deployment.run(&erase).ok(), "");
    }
}

#[test]
fn rm_deletes_the_keys_of_an_unfinished_reshard_and_no_others() {
    for (named, maxmemory) in [("game:0", 0), ("game:4", 0), ("game:1", 1)] {
        for mut deployment in Deployment::both() {
            // The last bucket of an earlier set stays behind.
            deployment.ok("LB.CREATE game:0 BUCKETS 8");
            (0..7).for_each(|number| _ = deployment.ok(format!("DEL game:{number}")));
            deployment.ok("RENAME game:7 {game:7}aside");
            let mut deployment = filled(deployment);
            deployment.ok("RENAME {game:7}aside game:7");
            deployment.ok("SET game:6 other");
            Split::start(&mut deployment).round(&mut deployment, "next");
            for node in &mut deployment.0.nodes {
                node.ok(format!("CONFIG SET maxmemory {maxmemory}"));
            }
            assert!(deployment.run(&format!("rm {named} -y")).ok().contains("unfinished reshard"));
            assert_eq!(super::key_count(&mut deployment), 2);
            (6..8).for_each(|number| deployment.check(format!("EXISTS game:{number}"), "1"));
        }
    }
}
