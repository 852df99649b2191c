//! What format 2 can hold beyond the showcase: a bucket set, and each form of an entry's payload.
//!
//! The files in `tests/fixtures/format-2` hold it in database 1, so what [`fill`] writes must not change.

use crate::support::{Client, Command, cmd};

const MEMBERS: usize = 300;

/// None, text, bytes that begin as flags do, and more bytes than one byte can count.
fn data(number: usize) -> Vec<u8> {
    match number % 4 {
        0 => Vec::new(),
        1 => format!("name {number}").into(),
        2 => vec![0xf8 + (number % 7) as u8, 0, 1],
        _ if number % 100 == 3 => vec![b'x'; 300],
        _ => vec![0; 2],
    }
}

pub fn fill(client: &mut Client) {
    client.session(
        "
        SELECT 1
        LB.CREATE world:0 BUCKETS 4 DAILY 2 SEASONS 2 WATCHTOP 3
        LB.INCRBY world:3 1 zoe
        LB.CLEAR world:0 all
        LB.SEASON world:0 first
        LB.INCRBY world:3 50 zoe
        LB.INCRBY world:0 250.5 bob

        LB.SET levels 7 ann AT @2026-03-09T09:00Z DATA fr
        LB.SET levels 7 ann AT @2026-03-09T11:00Z
        ",
    );
    let entry = |all: Command, n| all.arg(n).arg(format!("m{n}")).arg(data(n));
    client.ok((0..MEMBERS).fold(cmd("LB.MSET named WITHDATA"), entry));
    client.ok("SELECT 0");
    client.settle();
}

#[track_caller]
pub fn check_and_write(client: &mut Client) {
    client.session(
        "
        SELECT 1
        DBSIZE                                  -> 6
        LB.TOP world:1 9 PERIOD season:first    -> [[1, 'bob', '250.5'], [2, 'zoe', '50']]
        LB.INFO world:2                         -> ...'watchtop', 3,...
        LB.INCRBY world:1 1 zoe                 -> WRONGBUCKET ...
        LB.SET levels 2 ann AT @2026-03-09T10:00Z
        LB.TOP levels 9 WITHTIME WITHDATA       -> [[1, 'ann', '7', '@2026-03-09T09:00Z', 'fr']]
        ",
    );
    let rows = client.ok("LB.RANGE named 1 -1 REV WITHDATA");
    assert_eq!(rows.items().len(), MEMBERS);
    for (number, row) in rows.items().iter().enumerate() {
        assert_eq!(row[1].text(), format!("m{number}"));
        let held = if row[3].matches("nil") { &[][..] } else { row[3].bytes() };
        assert_eq!(held, data(number));
    }
    client.ok("SELECT 0");
}
