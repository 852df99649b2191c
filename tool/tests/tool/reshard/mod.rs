//! `rankboard reshard`, and the server commands that it is made of.

mod into;
mod live;
mod steps;

use crate::deployment::{Deployment, many_rows};
use crate::support::{Reply, cmd};

fn bucket_of(member: &str, count: usize) -> usize {
    crc32fast::hash(member.as_bytes()) as usize % count
}

/// All rows of the total, with their times.
fn rows(deployment: &mut Deployment, key: &str) -> Reply {
    deployment.ok(format!("LB.RANGE {key} 1 -1 WITHTIME"))
}

fn digests(deployment: &mut Deployment) -> Vec<String> {
    deployment.0.nodes.iter_mut().map(|node| node.digest()).collect()
}

fn key_count(deployment: &mut Deployment) -> i64 {
    deployment.0.nodes.iter_mut().map(|node| node.ok("DBSIZE").int()).sum()
}

#[test]
fn a_set_grows_twice_and_keeps_its_rows_and_expiry() {
    for mut deployment in Deployment::both() {
        deployment.ok("LB.CREATE game:0 BUCKETS 2 DAILY 7");
        deployment.import("game:0", many_rows(6000));
        deployment.ok("PEXPIREAT game:1 4000000000000");
        let before = rows(&mut deployment, "game:0");
        for count in [6, 12] {
            let run = deployment.run(&format!("reshard game:1 --buckets {count}"));
            assert!(run.stderr.contains(&format!("has {count} buckets now")), "{run:?}");
            assert_eq!(run.ok(), "");
            assert_eq!(rows(&mut deployment, &format!("game:{}", count - 1)), before);
            assert_eq!(key_count(&mut deployment), count as i64);
            let own = (0..6000).filter(|number| bucket_of(&format!("m{number}"), count) == 1);
            deployment.check("LB.CARD game:1 LOCAL", &own.count().to_string());
        }
        for (key, expiry) in [(0, "-1"), (1, "4000000000000"), (11, "4000000000000")] {
            deployment.check(format!("PEXPIRETIME game:{key}"), expiry);
        }
        assert!(deployment.run("reshard game:0 --buckets 12").stderr.contains("already"));
        deployment.check("LB.ALTER game:7 DAILY 9", "OK");
    }
}

#[test]
fn a_likely_typo_changes_nothing() {
    for mut deployment in Deployment::both() {
        deployment.ok("LB.CREATE game:0 BUCKETS 4");
        deployment.ok("LB.CREATE game:9");
        deployment.ok("LB.SET game:9 1 ann");
        deployment.ok("SET text:1 other");
        deployment.ok("LB.CREATE capped CAP 5");
        let before = digests(&mut deployment);
        for (arguments, message) in [
            ("game:0 --buckets 6", "multiple such as 8 or 12"),
            ("game:0 --buckets 2", "cannot shrink"),
            ("game:0 --buckets 2000", "2000"),
            ("game:0 --buckets 12", "'game:9', which exists already"),
            ("gmae:0 --buckets 8", "there is no board"),
            ("game:9 --buckets 8", "--into"),
            ("game:0 --buckets 8 --into new:", "in a set already"),
            ("game:9 --buckets 2 --into game:", "'game:0', which exists already"),
            ("game:9 --buckets 2 --into text:", "'text:1', which exists already"),
            ("game:9 --buckets 2 --into new2", "cannot end in a digit"),
            ("game:9 --buckets 2 --into new: --from-buckets 8", "below 8"),
            ("capped --buckets 2 --into new:", "CAP"),
            ("nothing --buckets 2 --into new:", "there is no board"),
        ] {
            deployment.run(&format!("reshard {arguments}")).fails(message);
        }
        assert_eq!(digests(&mut deployment), before);
        deployment.ok("DEL game:2");
        deployment.run("reshard game:0 --buckets 8").fails("'game:2' of the set is missing");
    }
}

#[test]
fn the_commands_follow_acl_rules_and_maxmemory() {
    let mut deployment = Deployment::server();
    deployment.ok("LB.CREATE game:0 BUCKETS 2");
    let chunk = deployment.ok("LB.SPLIT game:0 start 4")[4][1].bytes().to_vec();
    let fill = cmd("LB.FILL game:2 0").arg(chunk).arg("REPLACE");
    deployment.ok("LB.SPLIT game:0 grow 4");
    deployment.ok("ACL SETUSER careful on nopass ~* +@all -@dangerous");
    deployment.ok("ACL SETUSER narrow on nopass ~game:? +@all");
    let mut client = deployment.0.nodes[0].client();
    client.ok("AUTH careful x");
    client.check("LB.SPLIT game:0 start 4", "NOPERM ...");
    client.ok("AUTH narrow x");
    client.check("LB.SPLIT game:0 switch", "NOPERM ...game:0:split...");
    deployment.ok("CONFIG SET maxmemory 1");
    deployment.check("LB.SPLIT game:0 start 4", "OOM ...");
    deployment.check(&fill, "OOM ...");
    deployment.ok("CONFIG SET maxmemory 0");
    deployment.run("reshard game:0 --buckets 8").fails("finish it with --buckets 4");
    deployment.run("reshard game:0 --buckets 4").ok();
    deployment.check(&fill, "ERR the key holds a board that is not an unfinished bucket...");
}
