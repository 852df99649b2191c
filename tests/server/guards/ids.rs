//! An id that has expired stays expired, and one that has not gains from a wider window.

use super::server;
use super::transfers::across_each_transfer;

#[test]
fn an_expired_id_counts_again_after_the_window_is_raised() {
    server().session(
        "
        LB.CREATE k IDWINDOW 1000
        LB.INCRBY k 5 amy ID e1
        CLOCK 2026-08-22T12:00:01Z
        LB.ALTER k IDWINDOW 60000
        LB.INCRBY k 5 amy ID e1   -> [1, '10']
        LB.INCRBY k 5 amy ID e1   -> [1, '10']
        ",
    );
}

/// There are more expired ids here than one write frees.
#[test]
fn every_expired_id_stays_so_wherever_the_board_goes() {
    let increments = |replies: &dyn Fn(usize) -> usize| {
        let line = |n| format!("LB.INCRBY k 1 amy ID e{n} -> [1, '{}']\n", replies(n));
        (1..=100).rev().map(line).collect::<String>()
    };
    across_each_transfer(
        &format!(
            "
            LB.CREATE k IDWINDOW 1000
            {}
            CLOCK 2026-08-22T12:00:00.000001Z
            LB.INCRBY k 1 bo ID live
            CLOCK 2026-08-22T12:00:01Z
            LB.ALTER k IDWINDOW 60000
            ",
            increments(&|n| 101 - n)
        ),
        &format!(
            "
            CLOCK 2026-08-22T12:00:30Z
            LB.INCRBY k 1 bo ID live   -> [2, '1']
            {}
            ",
            increments(&|n| 201 - n)
        ),
    );
}

#[test]
fn neither_adoption_nor_a_window_that_was_briefly_short_revives_an_id() {
    let mut server = server();
    let increments = |key| (0..100).map(move |n| format!("LB.INCRBY {key} 1 amy ID e{n}"));
    server.ok("LB.CREATE altered IDWINDOW 86400000");
    server.all_ok(increments("adopted").chain(increments("altered")));
    server.session(
        "
        CLOCK 2026-08-22T13:00Z
        LB.CREATE adopted IDWINDOW 86400000
        LB.ALTER altered IDWINDOW 1000
        LB.ALTER altered IDWINDOW 86400000
        ",
    );
    for key in ["adopted", "altered"] {
        server.all_ok(increments(key));
        server.check(format!("LB.SCORE {key} amy"), "'200'");
    }
}

#[test]
fn an_id_and_its_member_are_not_confused_with_another_pair() {
    server().session(
        "
        LB.INCRBY k 1 ab ID c   -> [1, '1']
        LB.INCRBY k 1 a ID bc   -> [2, '1']
        LB.INCRBY k 1 c ID ab   -> [3, '1']
        LB.INCRBY k 1 bc ID a   -> [4, '1']
        ",
    );
}
