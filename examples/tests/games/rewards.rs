//! Paying a sealed period once, although jobs are killed and overlap.

use std::collections::BTreeMap;

use super::on_server_and_cluster;
use crate::mariadb::MariaDb;
use crate::program::Program;
use crate::support::{Cluster, cmd};

const JOB: &str = "rewards.py game:0";
const WALLETS: &str = "SELECT coins, COUNT(*) FROM wallets GROUP BY coins ORDER BY coins DESC";

/// Ranks `p1` to `p2400` in that order in week 34, on a bucket set.
fn play(servers: &mut Cluster) {
    servers.session(
        "CLOCK 2026-08-22T12:00Z
         LB.CREATE game:0 BUCKETS 4 WEEKLY 4 GRACE 60000",
    );
    let owner = servers.owner("game:0");
    let buckets = servers.nodes[owner].all_ok((1..=2400).map(|n| format!("LB.BUCKET game:0 p{n}")));
    let mut batches = BTreeMap::<_, Vec<_>>::new();
    for (n, bucket) in (1..).zip(buckets) {
        batches.entry(bucket.text()).or_default().push((5000 - n, format!("p{n}")));
    }
    for (bucket, batch) in batches {
        assert!(servers.call(cmd("LB.MINCRBY").arg(bucket).arg(batch)).int() > 0);
    }
}

/// Starts a job that stops in its second page, at a wallet that a prepared transaction has locked.
fn stuck_job(db: &MariaDb, servers: &Cluster) -> Program {
    db.query("XA START 'x'; INSERT INTO wallets VALUES ('p1100', 0); XA END 'x'; XA PREPARE 'x'");
    let mut job = db.recipe(JOB, &servers.nodes[0]);
    job.run_until("it waits for the wallet", |_| lock_waits(db, 1));
    job
}

fn lock_waits(db: &MariaDb, count: usize) -> bool {
    db.query("SHOW STATUS LIKE 'Innodb_row_lock_current_waits'").ends_with(&format!("\t{count}"))
}

#[test]
fn a_sealed_period_is_paid_once() {
    let db = MariaDb::start();
    db.query("SET GLOBAL innodb_lock_wait_timeout = 1000");
    on_server_and_cluster(|servers| {
        db.query("DELETE FROM payouts; DELETE FROM rewards; DELETE FROM wallets");
        db.recipe(JOB, &servers.nodes[0]).fails_with("is missing or has no GRACE");
        play(servers);
        servers.session("CLOCK 2026-08-24T00:00:59Z");
        assert_eq!(db.recipe(JOB, &servers.nodes[0]).succeeds(), "");
        servers.session("CLOCK 2026-08-24T00:01Z");

        drop(stuck_job(&db, servers));
        db.query("XA ROLLBACK 'x'");
        // A locking read waits until the killed job's transaction has ended.
        assert_eq!(db.query("SELECT COUNT(*) FROM payouts FOR UPDATE"), "0");
        assert_eq!(db.query(WALLETS), "");

        let first = stuck_job(&db, servers);
        let mut second = db.recipe(JOB, &servers.nodes[0]);
        second.run_until("it waits for the first job", |_| lock_waits(&db, 2));
        db.query("XA ROLLBACK 'x'");
        assert_eq!([first.succeeds(), second.succeeds()], ["paid 2026-W34\n", ""]);
        assert_eq!(db.query(WALLETS), "1000\t1\n250\t9\n50\t230\n10\t960");
        assert_eq!(db.query("SELECT SUM(member = CONCAT('p', place)) FROM rewards"), "1200");

        // A job that was down for two weeks pays both, and a later ban reopens nothing.
        let bucket = servers.call("LB.BUCKET game:0 p1").text();
        let runner_up = servers.call("LB.BUCKET game:0 p2").text();
        servers.session(&format!(
            "LB.HIDE {bucket} p1
             LB.INCRBY {runner_up} 1 p2
             CLOCK 2026-08-31T12:00Z
             LB.INCRBY {runner_up} 1 p2
             CLOCK 2026-09-07T12:00Z"
        ));
        assert_eq!(db.recipe(JOB, &servers.nodes[0]).succeeds(), "paid 2026-W35\npaid 2026-W36\n");
        assert_eq!(db.query("SELECT coins FROM wallets WHERE member = 'p2'"), "2250");
    });
}
