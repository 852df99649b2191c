//! What the calls answer, in steps that need no service of their own.

use std::thread;

use serde_json::json;

use super::service::{Answer, Api};
use crate::mariadb::MariaDb;
use crate::support::wait_until;

/// Needs an empty leaderboard.
pub fn scores_are_exact_and_ties_go_to_the_first(api: &Api) {
    api.get("page").shows("");
    api.set("1", "zoe", "100").shows("1 zoe 100.00");
    api.add("2", "ann", "99.9").shows("2 ann 99.90");
    api.add("3", "ann", "0.1").shows("2 ann 100.00");
    api.set("4", "zoe", "100").shows("1 zoe 100.00");
    // A text collation would take these for ann.
    api.add("5", "Ann", "100").shows("3 Ann 100.00");
    api.add("6", "ann ", "-0.5").shows("4 ann  -0.50");
    api.add("7", &"🏆".repeat(64), "-1").ok();
    api.add("8", "a/b?c='%", "-1").ok();
    // A double has too few digits for this JSON number.
    let number = r#"{"player": "max", "score": 9999999999999999.99}"#;
    api.post("set", "9", number).shows("1 max 9999999999999999.99");
    api.set("10", "max", "-9999999999999999.99").shows("7 max -9999999999999999.99");
    api.get("rank?player=ann&neighbours=1").shows("1 zoe 100.00, 2 ann 100.00, 3 Ann 100.00");

    // The next page follows on from the old place, although that player has left it.
    let top = api.get("page?count=2").shows("1 zoe 100.00, 2 ann 100.00");
    api.set("11", "ann", "500").shows("1 ann 500.00");
    let cursor = top["rows"][1]["cursor"].as_str().unwrap();
    api.get(&format!("page?count=1&after={cursor}")).shows("3 Ann 100.00");

    // Retries change nothing, even after later writes.
    api.add("12", "ann", "1").shows("1 ann 501.00");
    api.add("12", "ann", "1.00").shows("1 ann 501.00");
    api.set("11", "ann", "500").shows("1 ann 501.00");
}

/// Follows [`scores_are_exact_and_ties_go_to_the_first`].
pub fn bad_input_changes_nothing(api: &Api, db: &MariaDb) {
    let tables = || db.query("CHECKSUM TABLE changes, scores, last_change");
    let before = tables();
    for (amount, reason) in [
        ("1.005", "more than two decimals"),
        ("1e-999", "more than two decimals"),
        ("10000000000000000", "out of range"),
        ("-1e999", "out of range"),
        ("1e999999999", "must be a decimal number"),
        ("NaN", "must be a decimal number"),
        ("1,5", "must be a decimal number"),
        ("", "must be a decimal number"),
    ] {
        api.set("bad", "ann", amount).fails(400, reason);
        api.add("bad", "ann", amount).fails(400, reason);
    }
    api.add("bad", "max", "-0.01").fails(400, "the new score for total is out of range");
    api.add("bad", "", "1").fails(400, "player is missing or blank");
    api.add("bad", " ", "1").fails(400, "player is missing or blank");
    api.add("bad", &"x".repeat(65), "1").fails(400, "more than 64 characters");
    api.add("bad", "a\nb", "1").fails(400, "control or invalid character");
    api.post("add", "bad", r#"{"player": "\ud800", "points": 1}"#).fails(400, "invalid character");
    api.post("add", "bad", r#"{"points": 1}"#).fails(400, "player is missing");
    api.post("add", "bad", r#"{"player": "ann", "score": 1}"#).fails(400, "points must be");
    api.post("add", "bad", "{").fails(400, "Failed to read");
    api.add(&"k".repeat(65), "ann", "1").fails(400, "Idempotency-Key has more than 64");
    Answer::to(minreq::post(format!("{}/api/demo", api.url))).fails(400, "Idempotency-Key");
    api.add("12", "ann", "2").fails(409, "different request");
    api.add("12", "Ann", "1").fails(409, "different request");
    api.set("12", "ann", "1").fails(409, "different request");
    assert_eq!(tables(), before);

    api.get("rank?player=nobody").fails(404, "nobody has no score");
    for (call, reason) in [
        ("rank?player=ann&neighbours=-1", "neighbours must be from 0 to 100"),
        ("page?count=0", "count must be from 1 to 100"),
        ("page?count=101", "count must be from 1 to 100"),
        ("page?period=monthly", "period must be"),
        ("page?after=7", "the cursor is damaged"),
        ("page?before=1.00_9000000000000000", "the cursor is from the future"),
        ("page?after=7&before=end", "not both"),
    ] {
        api.get(call).fails(400, reason);
    }
}

/// Four threads add to one player and set another, and a twin of each sends the same requests.
/// `disturb` runs while they are at work.
pub fn concurrent_writes_count_once(apis: [&Api; 2], db: &MariaDb, disturb: impl FnOnce()) {
    let count_of_mixed = || -> usize {
        db.query("SELECT COUNT(*) FROM changes WHERE player = 'mixed'").parse().unwrap()
    };
    thread::scope(|scope| {
        for (api, writer) in apis.iter().flat_map(|api| (0..4).map(move |writer| (api, writer))) {
            scope.spawn(move || {
                for round in 0..16 {
                    let key = |call| format!("{call}-{writer}-{round}");
                    api.add(&key("add"), "adder", "0.01").ok();
                    api.set(&key("set"), "mixed", &format!("{writer}.{round:02}")).ok();
                    api.add(&key("mix"), "mixed", "1").ok();
                }
            });
        }
        wait_until("the writers are under way", || count_of_mixed() >= 16);
        disturb();
    });

    let score = |player| {
        apis[0].get(&format!("rank?player={player}&neighbours=0")).ok()["rows"][0]["score"].take()
    };
    // A write that follows all the others makes this instance know of them.
    apis[0].add("last", "adder", "0.01").ok();
    assert_eq!(score("adder"), "0.65");
    let last_set = "SELECT MAX(time) FROM changes WHERE player = 'mixed' AND operation = 'SET'";
    let since = format!("FROM changes WHERE player = 'mixed' AND time >= ({last_set})");
    assert_eq!(score("mixed"), json!(db.query(&format!("SELECT SUM(amount) {since}"))));
    assert_eq!(count_of_mixed(), 128);
}
