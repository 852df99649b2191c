//! The answers stay right whatever happens to Redis or to the service.

use std::thread;

use super::model::{assert_answers, rankings};
use super::service::Service;
use super::{BOARD, MONDAY, SUNDAY, calls};
use crate::mariadb::MariaDb;
use crate::support::{Cluster, Server, cmd, micros, wait_until};

fn wait_until_fed(server: &mut Server, db: &MariaDb) {
    let last = format!("'{}'", db.query("SELECT MAX(time) FROM changes"));
    let offset = format!("LB.OFFSET {BOARD} mariadb");
    wait_until("the board has the last change", || server.call(&*offset).matches(&last));
}

#[test]
fn on_one_server() {
    let (mut server, db) = (Server::start(), MariaDb::start());
    server.set_clock(micros(SUNDAY));
    let service = Service::on_server(&db, &server, SUNDAY);
    let api = &service.api.clone();
    let answers_from = |source| assert_answers(api, source, &db, SUNDAY);
    answers_from("redis");
    calls::scores_are_exact_and_ties_go_to_the_first(api);
    calls::bad_input_changes_nothing(api, &db);
    answers_from("redis");

    // The board is deleted under writes, and later replaced by an older copy of itself.
    calls::concurrent_writes_count_once([api, api], &db, || _ = server.ok(format!("DEL {BOARD}")));
    answers_from("redis");
    let old = server.ok(format!("DUMP {BOARD}"));
    api.add("stale", "zoe", "1000").shows("1 zoe 1100.00");
    server.ok(cmd(&format!("RESTORE {BOARD} 0")).arg(old.bytes()).arg("REPLACE"));
    api.get("page?count=1").shows("1 zoe 1100.00");
    answers_from("redis");

    // Redis hangs, dies, and comes back empty.
    server.pause();
    api.add("hung", "Ann", "401").shows("3 Ann 501.00");
    answers_from("mariadb");
    server.kill();
    api.set("down", "zoe", "501").shows("3 zoe 501.00");
    api.get("rank?player=nobody").fails(404, "nobody has no score");
    answers_from("mariadb");
    server.relaunch();
    answers_from("redis");

    // The service dies between its commit and its write to Redis.
    server.ok("SAVE");
    server.pause();
    let request = api.post_request("add", "crash", r#"{"player": "Ann", "points": 7}"#);
    let client = thread::spawn(|| request.send());
    let is_committed =
        || db.query("SELECT delta FROM changes WHERE request_key = 'crash'") == "7.00";
    wait_until("the write is committed", is_committed);
    drop(service);
    _ = client.join().unwrap();
    server.relaunch();
    server.check(format!("LB.SCORE {BOARD} Ann"), "'501'");

    // It starts again while Redis is down, in a new day and week, and the client retries.
    server.kill();
    let mut service = Service::on_server(&db, &server, MONDAY);
    let api = &service.api.clone();
    let answers_from = |source| assert_answers(api, source, &db, MONDAY);
    api.add("crash", "Ann", "7").shows("1 Ann 508.00");
    answers_from("mariadb");
    server.relaunch();
    wait_until_fed(&mut server, &db);
    server.set_clock(micros(MONDAY));
    api.set("monday", "zoe", "600").shows("1 zoe 600.00");
    api.get("page?period=weekly").shows("1 zoe 99.00");
    assert_eq!(rankings(&db, MONDAY)[0].rows[0]["was"], 3);
    answers_from("redis");

    // A score that fits the total would overflow the week, so no period takes it.
    api.add("large", "max", "9999999999999999.99").ok();
    api.add("larger", "max", "0.01").fails(400, "the new score for 2026-W35 is out of range");
    answers_from("redis");

    // A server whose clock is a day behind rejects a change.
    server.set_clock(micros(SUNDAY));
    api.add("skew", "ann", "200").shows("1 ann 701.00");
    service.program.run_until("the cause is logged", |log| log.contains("rejected a change"));
    answers_from("mariadb");
    server.set_clock(micros(MONDAY));
    answers_from("redis");

    // The board has a change that MariaDB lacks, as after MariaDB is restored from a backup.
    server.ok(format!("LB.FEED {BOARD} mariadb {} * 5 ghost", micros(MONDAY) + 1000));
    wait_until_fed(&mut server, &db);
    answers_from("redis");
}

/// A change for each minute from Saturday's start, so that midnight falls in the second batch.
fn fill_ledger(db: &MariaDb) {
    db.query(include_str!("../../spring/src/main/resources/schema.sql"));
    let [saturday, sunday] = ["2026-08-22T00:00Z", "2026-08-23T00:00Z"].map(micros);
    db.query(&format!(
        "INSERT INTO changes SELECT {saturday} + seq * 60000000, CONCAT('old', seq), 'ADD',
             CONCAT('p', CRC32(seq) % 30), 0.25, 0.25 FROM seq_0_to_2100;
         INSERT INTO scores SELECT label, player, SUM(delta), MAX(time) FROM changes JOIN
             (SELECT 'total' label, 0 start UNION SELECT '2026-W34', 0
              UNION SELECT '2026-08-23', {sunday}) periods ON time >= start
             GROUP BY label, player;
         UPDATE last_change SET time = (SELECT MAX(time) FROM changes);"
    ));
}

#[test]
fn two_instances_on_a_cluster() {
    let (mut cluster, db) =
        (Cluster::with(3, 1, &["rankboard.cluster-timeout 1000"]), MariaDb::start());
    cluster.set_clock(micros(SUNDAY));
    fill_ledger(&db);
    let services = [(); 2].map(|()| Service::on_cluster(&db, &cluster, SUNDAY));
    let apis = [&services[0].api, &services[1].api];
    assert_answers(apis[0], "redis", &db, SUNDAY);

    // The replica takes over under writes, without waiting for the last of them.
    let master = cluster.owner(BOARD);
    let [master, replica] = cluster.pair(master, master + 3);
    replica.catch_up(master);
    calls::concurrent_writes_count_once(apis, &db, || {
        master.kill();
        assert_eq!(apis[1].get("page").ok()["source"], "mariadb");
        replica.ok("CLUSTER FAILOVER TAKEOVER");
    });
    wait_until_fed(replica, &db);
    for api in apis {
        assert_answers(api, "redis", &db, SUNDAY);
    }
}
