//! The digest, on which every comparison of a replica or a reloaded server rests.

use std::collections::HashMap;

use crate::support::Server;

/// Settings and writes. Each leaves a state that differs from some other here in just one part.
const VARIANTS: [(&str, &str); 32] = [
    ("", ""),
    ("ORDER asc", ""),
    ("ORDER desc#desc", ""),
    ("DAILY 7", ""),
    ("DAILY 8", ""),
    ("WEEKLY 7", ""),
    ("DAILY 7 NOTOTAL", ""),
    ("TZ Asia/Tokyo", ""),
    ("DAYSTART 01:00", ""),
    ("WEEKSTART friday", ""),
    ("GRACE 5", ""),
    ("IDWINDOW 5", ""),
    ("", "LB.SET k 1 ann"),
    ("", "LB.SET k 1.000000001 ann"),
    ("", "LB.SET k 1 bob"),
    ("", "LB.SET k 1 ann AT @2026-03-09T11:00Z"),
    ("DAILY 7", "LB.SET k 1 ann PERIOD daily"),
    ("DAILY 7", "LB.SET k 1 ann PERIOD daily-1"),
    ("", "LB.HIDE k ann"),
    ("", "LB.SET k 1 ann; LB.HIDE k ann"),
    ("", "LB.INCRBY k 1 ann ID a"),
    ("", "LB.INCRBY k 1 ann ID b"),
    ("", "LB.SETOFFSET k queue 1"),
    ("", "LB.SETOFFSET k queue 2"),
    // The best entry that the cap has dropped.
    ("CAP 1", "LB.MSET k 5 ann"),
    ("CAP 1", "LB.MSET k 5 ann 4 bob"),
    // A season's name, its start and the last event that it has counted.
    ("SEASONS 1", "LB.SEASON k spring"),
    ("SEASONS 1", "LB.SEASON k summer"),
    ("SEASONS 1", "LB.SEASON k spring AT @2026-03-09T11:00Z"),
    ("SEASONS 1", "LB.SEASON k spring; LB.INCRBY k 1 ann; LB.REM k ann"),
    // What was dropped or sealed under earlier settings.
    ("DAILY 1", "LB.ALTER k DAILY 7"),
    ("DAILY 2", "LB.ALTER k DAILY 7"),
];

/// Starts afresh and ends with the same write, since the last stamp alone would tell boards apart.
fn digest_of(server: &mut Server, (settings, writes): (&str, &str)) -> String {
    server.relaunch();
    server.session(&format!(
        "CLOCK 2026-03-09T11:59Z
         LB.CREATE k {settings}
         CLOCK 2026-03-09T12:00Z
         {}
         CLOCK 2026-03-09T12:01Z
         LB.SETOFFSET k end 0",
        writes.replace(';', "\n")
    ));
    server.digest()
}

#[test]
fn the_digest_covers_every_part_of_the_state_and_nothing_else() {
    let mut server = Server::start();
    let mut seen = HashMap::new();
    for variant in VARIANTS {
        let twin = seen.insert(digest_of(&mut server, variant), variant);
        assert_eq!(twin, None, "the same digest as {variant:?}");
    }
    let undone = ("", "LB.SET k 1 ann; LB.HIDE k ann; LB.UNHIDE k ann; LB.REM k ann");
    assert_eq!(seen[&digest_of(&mut server, undone)], VARIANTS[0]);

    let digest = server.digest();
    server.all_ok(["LB.HIDE k ann", "LB.UNHIDE k ann"]);
    assert_ne!(server.digest(), digest, "the last stamp is part of the state");
}
