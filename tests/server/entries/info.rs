//! What a board and its commands say about themselves.

use super::server;
use crate::support::cmd;

#[test]
fn info_gives_each_setting_and_tells_a_missing_key_from_an_empty_board() {
    server().session(
        "
        LB.INFO k
            -> [...'rolling', nil, 'movement', nil, 'watchtop', nil, 'dropzero', 0, 'dense', 0, 'buckets', nil, 'bucket', nil, 'exists', 0, 'scheduled', []]
        LB.CREATE k
        LB.INFO k  -> [...'members', 0, ...'exists', 1, ...]
        LB.CREATE k ROLLING 7D,60m:BEST MOVEMENT daily WATCHTOP 10 DROPZERO DENSE  -> 1
        LB.CREATE k ROLLING 7d MOVEMENT weekly WATCHTOP 3                          -> 0
        LB.INFO k
            -> [...'hourly', 0, 'daily', 7, ...'rolling', '7d,60m:best', 'movement', 'daily', 'watchtop', 10, 'dropzero', 1, 'dense', 1, ...]
        ",
    );
}

#[test]
fn info_lists_the_seasons_that_are_still_to_start() {
    server().session(
        "
        LB.CREATE k SEASONS 4
        LB.SEASON k summer
        LB.SEASON k autumn AT @2026-09-22T00:00Z UNTIL @2026-12-01T00:00Z
        LB.SEASON k winter AT @2026-12-21T00:00Z
        LB.INFO k
            -> [...'scheduled', [['season:autumn', '@2026-09-22T00:00Z', '@2026-12-01T00:00Z'], ['season:winter', '@2026-12-21T00:00Z', nil]]]
        CLOCK 2026-09-22T00:00Z
        LB.INFO k  -> [...'scheduled', [['season:winter', '@2026-12-21T00:00Z', nil]]]
        ",
    );
}

#[test]
fn too_few_arguments_get_the_commands_syntax() {
    let mut server = server();
    let listed = server.ok("COMMAND LIST FILTERBY MODULE rankboard");
    let names = listed.items().iter().map(|name| name.text().to_uppercase());
    for name in names.filter(|name| name != "LB.RENDER") {
        let syntax = format!("ERR wrong number of arguments; the syntax is {name} ...key...");
        server.check(cmd(&name), &syntax);
        let takes_only_a_key = ["LB.CREATE", "LB.CARD", "LB.PERIODS", "LB.INFO"].contains(&&*name);
        if !takes_only_a_key {
            server.check(cmd(&name).arg("k"), &syntax);
        }
    }
    server.check("LB.INCRBY k 5", "ERR ...the syntax is LB.INCRBY key delta member [ID id]...");
    server.check("DBSIZE", "0");
}
