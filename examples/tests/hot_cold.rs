//! A capped board for the top, and MariaDB for the tail.

use super::mariadb::MariaDb;
use crate::support::Server;

/// Holds the ranks around the top, the cap and the bottom to those of a sort of the whole table.
#[track_caller]
fn assert_ranks(db: &MariaDb, server: &Server, hot: usize) {
    let sorted = db.query("SELECT member FROM totals ORDER BY score DESC, reached_ms, member");
    let ranked = (1..).zip(sorted.lines());
    let sample = ranked.filter(|(rank, _)| matches!(rank, 1..=6 | 9995..=10_005 | 11_998..));
    let (mut line, mut expected) = ("hot_cold.py rank game".to_owned(), String::new());
    for (rank, member) in sample {
        line += &format!(" {member}");
        expected += &format!("{member} {rank} {}\n", if rank <= hot { "hot" } else { "cold" });
    }
    let output = db.recipe(&format!("{line} nobody"), server).succeeds();
    assert_eq!(output, expected + "nobody None cold\n");
}

#[test]
fn ranks_are_exact_on_both_sides_of_the_cap() {
    let (mut server, db) = (Server::start(), MariaDb::start());
    // The cap falls among equal scores, with equal times too.
    db.query(
        "INSERT INTO totals SELECT 'game', CONCAT(IF(seq % 2, 'm', 'M'), seq),
             1 + seq % 7 * 0.01, 1700000000000 + seq % 5 * 0.001 FROM seq_1_to_12000",
    );
    let add = |entry, server: &Server| db.recipe(&format!("hot_cold.py add game {entry}"), server);

    // A write before the first warm-up, or after a loss, must not make anybody first.
    add("new 0.5", &server).succeeds();
    assert_ranks(&db, &server, 0);
    db.recipe("hot_cold.py warm game", &server).succeeds();
    server.check("LB.CARD game", "10000");
    assert_ranks(&db, &server, 10_000);

    let entries = ["m7 2", "m7 2", "m7 0.25", "M14 4.25", "m21 0.01", "newer 1.01", "new 0.01"];
    let warming = db.recipe("hot_cold.py warm game", &server);
    for writer in entries.map(|entry| add(entry, &server)).into_iter().chain([warming]) {
        writer.succeeds();
    }
    server.check("LB.SCORE game m7", "'5.25'");
    assert_ranks(&db, &server, 10_000);

    // After a ban the board is one short, and the tail must not take the free place.
    db.query("DELETE FROM totals WHERE member = 'm7'");
    server.ok("LB.REM game m7");
    add("new 0.01", &server).succeeds();
    assert_ranks(&db, &server, 9999);
    add("new -1", &server).fails_with("a score must rise");

    db.query("UPDATE totals SET score = 0.01 WHERE member = 'M14'");
    db.recipe("hot_cold.py reload game", &server).succeeds();
    assert_ranks(&db, &server, 10_000);

    server.ok("DEL game");
    add("new 9", &server).succeeds();
    assert_ranks(&db, &server, 0);
    db.recipe("hot_cold.py warm game", &server).succeeds();
    server.check("LB.RANK game new", "1");
}
