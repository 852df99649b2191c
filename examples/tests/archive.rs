//! Archiving to MariaDB, and rebuilding a lost board from it.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::mariadb::MariaDb;
use crate::support::{Reply, Server, cmd, micros, millis, wait_until};

const CREATE: &str = "LB.CREATE game DAILY 7 GRACE 60000";
const DAYS: [&str; 3] = ["2026-03-01", "2026-03-02", "2026-03-03"];

/// Names that a text column or careless quoting would merge or mangle.
const ODD_NAMES: [&[u8]; 9] = [
    b"ann",
    b"Ann",
    b"ann ",
    b"ann\0",
    b"",
    b"\xff\xfe",
    b"\xc3\xa1nn",
    b"o'\\%s",
    b"\xf0\x9f\x8f\x86",
];

/// Plays a day that is full of ties, and logs its events as an application would.
fn play(day: &str, server: &mut Server, db: &MariaDb) {
    let start = micros(&format!("{day}T00:00Z"));
    let mut random = StdRng::seed_from_u64(start as u64);
    let crowd = (0..9000).map(|_| {
        let member = format!("m{}", random.random_range(0..9000)).into_bytes();
        let delta = ["0.1", "0.2", "-0.01", "1"][random.random_range(0..4)];
        (member, delta, start + random.random_range(0..3000))
    });
    let odd = ODD_NAMES.map(|name| (name.to_vec(), "7", start + 1));
    let large = [(b"whale".to_vec(), "3333333333333333.33", start + 86_399_999_999)];
    let events: Vec<_> = crowd.chain(odd).chain(large).collect();

    server.set_clock(micros(&format!("{day}T23:59Z")));
    server.all_ok(events.iter().map(|(member, delta, time)| {
        cmd("LB.INCRBY game").arg(delta).arg(member).arg("AT").arg(millis(*time))
    }));
    let values = events.iter().map(|(member, delta, time)| {
        let hex: String = member.iter().map(|byte| format!("{byte:02x}")).collect();
        format!("('game', X'{hex}', {delta}, {})", millis(*time))
    });
    let values = values.collect::<Vec<_>>().join(",");
    db.query(&format!("INSERT INTO events (board, member, delta, at_ms) VALUES {values}"));
}

fn after_three_days() -> (Server, MariaDb) {
    let (mut server, db) = (Server::start(), MariaDb::start());
    server.session(&format!("CLOCK 2026-03-01T00:00Z \n {CREATE}"));
    DAYS.into_iter().for_each(|day| play(day, &mut server, &db));
    (server, db)
}

fn standings(server: &mut Server) -> Vec<Reply> {
    let read = |period| format!("LB.TOP game 10000 WITHTIME PERIOD {period}");
    server.all_ok(DAYS.into_iter().chain(["total"]).map(read))
}

#[test]
fn a_lost_board_comes_back_with_the_same_ties() {
    let (mut server, db) = after_three_days();

    let output = db.recipe("archive.py game", &server).succeeds();
    let count = server.ok("LB.CARD game PERIOD 2026-03-01").int();
    assert!(output.contains(&format!("{count}/{count}")), "no progress in: {output}");
    assert!(output.ends_with("archived 2 of 2 sealed periods\n"), "{output}");
    assert_eq!(
        db.recipe("archive.py game", &server).succeeds(),
        "archived 0 of 2 sealed periods\n"
    );
    assert_eq!(
        db.query("SELECT member, score, reached_ms FROM final_scores WHERE place = 1 LIMIT 1"),
        "whale\t3333333333333333.33\t1772409599999.999"
    );
    let misplaced = "SELECT COUNT(*) FROM (SELECT place, ROW_NUMBER() OVER (PARTITION BY period
        ORDER BY score DESC, reached_ms, member) AS sorted FROM final_scores) t WHERE place <> sorted";
    assert_eq!(db.query(misplaced), "0");

    // Only the archive knows of a correction, and its stamp lies after the end of the day.
    server.ok("LB.SET game 7 m1 FORCE PERIOD 2026-03-02");
    db.recipe("archive.py game 2026-03-02", &server).succeeds();

    let before = standings(&mut server);
    server.ok("DEL game");
    db.recipe("rebuild.py events game", &server).fails_with("LB.CREATE first");
    server.ok(CREATE);
    for _ in 0..2 {
        db.recipe("rebuild.py events game", &server).succeeds();
        db.recipe("rebuild.py scores game 2026-03-01 2026-03-02", &server).succeeds();
        assert!(standings(&mut server) == before);
    }
    db.recipe("rebuild.py scores game 2026-03-03", &server).fails_with("has no period");
}

#[test]
fn the_log_alone_rebuilds_every_period_although_the_job_is_killed() {
    let (mut server, db) = after_three_days();
    let before = standings(&mut server);

    server.session("DEL game \n LB.CREATE game DAILY 7");
    let job = db.recipe("rebuild.py events game", &server);
    wait_until("it has begun", || server.ok("LB.CARD game").int() > 0);
    drop(job);
    db.recipe("rebuild.py events game", &server).succeeds();
    server.ok("LB.ALTER game GRACE 60000");
    assert!(standings(&mut server) == before);
    server.check("LB.PERIODS game", "...'2026-03-02'...'sealed'], ['2026-03-03'...'open']]");
}

#[test]
fn what_would_not_come_back_the_same_is_not_archived() {
    let (mut server, db) = (Server::start(), MariaDb::start());
    server.session(&format!(
        "CLOCK 2026-03-01T12:00Z
         {CREATE}
         LB.INCRBY game 1.005 ann
         CLOCK 2026-03-02T12:00Z
         LB.MINCRBY game 2 ann 1 {long_name}
         CLOCK 2026-03-03T12:00Z
         LB.INCRBY game 1 ann
         CLOCK 2026-03-04T00:00:59Z",
        long_name = "x".repeat(256)
    ));
    let reasons = ["does not fit DECIMAL(18,2)", "Data too long", "not a sealed period"];
    for (day, reason) in DAYS.into_iter().zip(reasons) {
        db.recipe(&format!("archive.py game {day}"), &server).fails_with(reason);
    }
    assert_eq!(db.query("SELECT COUNT(*) FROM final_scores"), "0");
}
