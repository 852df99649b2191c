//! `LB.CLEAR` empties periods, and keeps all else that a board holds.

use super::transfers::across_each_transfer;
use super::{assert_refused, server};
use crate::support::{cmd, wait_until};

#[test]
fn a_reset_keeps_the_ban_and_the_zone() {
    server().session(
        "
        LB.CREATE k DAILY 7 TZ Asia/Tokyo
        LB.MINCRBY k 5 amy 99 cheat
        LB.HIDE k cheat
        LB.CLEAR k all         -> OK
        LB.PERIODS k           -> []
        LB.SCORE k cheat       -> nil
        LB.INCRBY k 1 cheat    -> [nil, '1']
        LB.INFO k              -> [...'daily', 7, ...'tz', 'Asia/Tokyo', ...]
        ",
    );
}

#[test]
fn seasons_seals_ids_offsets_and_the_ttl_stay() {
    across_each_transfer(
        "
        LB.CREATE k DAILY 7 SEASONS 2 GRACE 0
        LB.SEASON k summer
        LB.INCRBY k 5 amy ID e1
        LB.FEED k queue 7 * 1 bo
        LB.SET k 9 amy PERIOD daily-1 FORCE
        LB.HIDE k bo
        PEXPIREAT k @2200-01-01T00:00Z
        LB.CLEAR k ALL    -> OK
        PEXPIRETIME k     -> @2200-01-01T00:00Z
        ",
        "
        LB.PERIODS k                        -> []
        LB.INCRBY k 5 amy ID e1             -> [nil, nil]
        LB.FEED k queue 7 * 1 bo            -> [0, 1, []]
        LB.INCRBY k 1 amy PERIOD daily-1    -> ERR ...sealed...
        LB.INCRBY k 2 bo WITHPERIODS
            -> [['total', nil, '2'], ['season:summer', nil, '2'], ['2026-08-22', nil, '2']]
        ",
    );
}

#[test]
fn one_period_is_emptied_even_if_it_is_sealed() {
    across_each_transfer(
        "
        LB.CREATE k DAILY 7 GRACE 0
        LB.MINCRBY k 5 amy 4 bo
        LB.HIDE k bo
        CLOCK 2026-08-23T12:00Z
        LB.INCRBY k 1 amy
        LB.CLEAR k daily-1   -> OK
        ",
        "
        CLOCK 2026-08-23T12:00Z
        LB.UNHIDE k bo                     -> 1
        LB.TOP k 9 PERIOD daily-1          -> []
        LB.TOP k 9 PERIOD daily            -> [[1, 'amy', '1']]
        LB.TOP k 9                         -> [[1, 'amy', '6'], [2, 'bo', '4']]
        LB.INCRBY k 1 amy PERIOD daily-1   -> ERR ...sealed...
        ",
    );
}

#[test]
fn a_cap_forgets_its_floor_in_the_cleared_period() {
    across_each_transfer(
        "
        LB.CREATE k DAILY 2 CAP 1
        LB.MSET k BEST 30 amy 20 bo
        # Today's period is left with a floor and no entry.
        LB.REM k amy
        LB.CLEAR k daily
        ",
        "
        LB.SET k 5 cy BEST WITHPERIODS   -> [['total', nil, nil], ['2026-08-22', 1, '5']]
        LB.CLEAR k all
        LB.SET k 1 cy BEST WITHPERIODS   -> [['total', 1, '1'], ['2026-08-22', 1, '1']]
        ",
    );
}

#[test]
fn a_plain_board_goes_away_unless_it_holds_more_than_entries() {
    server().session(
        "
        LB.INCRBYALL one 2 every banning 5 amy
        LB.HIDE banning cheat
        LB.CLEAR one total       -> OK
        LB.CLEAR every all       -> OK
        LB.CLEAR banning all     -> OK
        LB.CLEAR missing all     -> OK
        LB.CLEAR missing daily   -> OK
        KEYS *                   -> ['banning']
        LB.INCRBY one 1 amy      -> [1, '1']
        ",
    );
}

#[test]
fn the_period_must_be_named() {
    let mut server = server();
    server.session("LB.CREATE k DAILY 2 \n LB.INCRBY k 5 amy");
    for line in ["LB.CLEAR k", "LB.CLEAR k PERIOD daily", "LB.CLEAR k daily total"] {
        assert_refused(&mut server, line, "wrong number of arguments");
    }
}

#[test]
fn a_large_board_is_cleared_by_a_short_message_and_gives_its_memory_back() {
    let mut master = server();
    master.ok("LB.CREATE k DAILY 2");
    for from in (0..20_000).step_by(5000) {
        let members = (from..from + 5000).map(|n| format!("{n:0200}"));
        master.ok(members.fold(cmd("LB.MINCRBY k"), |all, member| all.arg(1).arg(member)));
    }
    let mut replica = master.replica();
    for period in ["daily", "all"] {
        let (used, sent) = (master.stat("used_memory"), master.stat("master_repl_offset"));
        master.ok(cmd("LB.CLEAR k").arg(period));
        assert!(master.stat("master_repl_offset") - sent < 1000);
        wait_until("the entries are freed", || master.stat("used_memory") < used - 3_000_000);
        replica.assert_mirrors(&mut master);
    }
    assert_eq!([master.stat("rankboard_entries"), replica.stat("rankboard_entries")], [0, 0]);
}
