//! An option in a list of members is an error, not two more members.

use super::{assert_refused, server};

const LISTS: [&str; 4] = ["LB.REM k", "LB.REMFROM k daily", "LB.HIDE k", "LB.UNHIDE k"];

#[test]
fn removing_with_a_period_does_not_remove_from_every_period() {
    server().session(
        "
        LB.CREATE k DAILY 7
        LB.INCRBY k 5 amy
        LB.REM k amy PERIOD daily   -> ERR ...LB.REMFROM...
        LB.STANDINGS k amy          -> [['total', 1, '5'], ['2026-08-22', 1, '5']]
        LB.REMFROM k daily amy      -> 1
        LB.STANDINGS k amy          -> [['total', 1, '5'], ['2026-08-22', nil, nil]]
        ",
    );
}

#[test]
fn every_list_refuses_every_option_in_every_place() {
    let mut server = server();
    server.session("LB.CREATE k DAILY 7 \n LB.MINCRBY k 5 amy 3 bo \n LB.HIDE k bo");
    let periods = "total all ALL daily Daily-1 weekly season season:spring 2026 2026-08 2026-W34 \
        2026-08-22 2026-08-22T12:00Z";
    let periods = periods.split(' ').map(|period| (format!("PERIOD {period}"), "LB.REMFROM"));
    let others = [
        ("period daily", "LB.REMFROM"),
        ("BUCKETS 4", "own board"),
        ("buckets 1024", "own board"),
        ("ACROSS 1 other", "own board"),
        ("Across 0", "own board"),
    ];
    for (option, advice) in periods.chain(others.map(|(option, advice)| (option.into(), advice))) {
        for list in LISTS {
            for members in ["amy bo ?", "amy ? bo", "? amy bo", "?"] {
                let line = format!("{list} {}", members.replace('?', &option));
                assert_refused(&mut server, line, advice);
            }
        }
    }
    assert_refused(&mut server, "LB.HIDE missing amy PERIOD daily", "LB.REMFROM");
}

#[test]
fn a_keyword_without_its_value_is_a_member() {
    let mut server = server();
    server.ok("LB.CREATE k DAILY 7");
    for members in
        ["PERIOD", "BUCKETS", "ACROSS", "daily PERIOD", "PERIOD amy", "PERIOD 7", "4 BUCKETS amy"]
    {
        let count = members.split(' ').count().to_string();
        server.all_ok(members.split(' ').map(|member| format!("LB.INCRBY k 1 {member}")));
        for list in ["LB.HIDE k", "LB.UNHIDE k", "LB.REMFROM k daily", "LB.REM k"] {
            server.check(format!("{list} {members}"), &count);
        }
    }
}
