//! A data set that uses every feature of the first release, on boards of many leaves.
//!
//! The files in `tests/fixtures/format-1/large` hold it, so what [`data_set`] writes must not change.

use super::ledger::{Ledger, text};
use crate::support::{Client, cmd, micros, millis};

/// A board of several chunks, whose tree has more than one level above its leaves.
pub const LARGE: &str = "ladder";
const RUNGS: i128 = 4500;
const PLAYERS: i128 = 70;
const CAP: usize = 100;

/// The periods of `game` at three instants. Its days start at 04:00 in New York, and weeks on Sunday.
const MARCH_2: [&str; 7] =
    ["total", "season:winter", "2026", "2026-03", "2026-W10", "2026-03-02", "2026-03-02T12:00Z"];
const MARCH_8: [&str; 7] =
    ["total", "season:spring", "2026", "2026-03", "2026-W11", "2026-03-08", "2026-03-08T12:00Z"];
const MARCH_9: [&str; 7] =
    ["total", "season:spring", "2026", "2026-03", "2026-W11", "2026-03-09", "2026-03-09T12:00Z"];

fn member(number: i128) -> Vec<u8> {
    format!("m{number}").into()
}

pub fn data_set() -> Ledger {
    let mut ledger = Ledger::default();
    write_game(&mut ledger);
    write_ladder(&mut ledger);
    write_columns(&mut ledger);
    write_small_boards(&mut ledger);
    ledger
}

/// Increments on `key`, in one command.
fn add_all(
    ledger: &mut Ledger,
    key: &'static str,
    periods: &[&'static str],
    deltas: impl Iterator<Item = (i128, i128)>,
) {
    let mut command = cmd("LB.MINCRBY").arg(key);
    for (number, delta) in deltas {
        let stamp = ledger.stamp();
        ledger.board(key).add(periods, &member(number), delta, stamp);
        command = command.arg(text(&[delta])).arg(member(number));
    }
    ledger.run(command);
}

fn set_hidden(
    ledger: &mut Ledger,
    key: &'static str,
    is_hidden: bool,
    numbers: impl Iterator<Item = i128>,
) {
    let members: Vec<_> = numbers.map(member).collect();
    let hidden = &mut ledger.board(key).hidden;
    for member in &members {
        _ = if is_hidden { hidden.insert(member.clone()) } else { hidden.remove(member) };
    }
    ledger.run(cmd(if is_hidden { "LB.HIDE" } else { "LB.UNHIDE" }).arg(key).arg(members));
}

fn remove(ledger: &mut Ledger, key: &'static str, members: Vec<Vec<u8>>) {
    members.iter().for_each(|member| ledger.board(key).remove(member));
    ledger.run(cmd("LB.REM").arg(key).arg(members));
}

/// Gives a player of `game` one point, unless the id is a repeat.
fn add_with_id(ledger: &mut Ledger, periods: &[&'static str], number: i128, id: &str) {
    let stamp = ledger.stamp();
    ledger.board("game").add(periods, &member(number), 100, stamp);
    ledger.run(format!("LB.INCRBY game 1 m{number} ID {id}"));
}

fn write_game(ledger: &mut Ledger) {
    ledger.set_clock("2026-03-02T12:00Z");
    let kinds = "HOURLY 2 DAILY 3 WEEKLY 4 MONTHLY 5 YEARLY 6 SEASONS 7";
    let calendar = "TZ America/New_York DAYSTART 04:00 WEEKSTART sunday";
    ledger.create("game", "desc", &format!("{kinds} {calendar} GRACE 3600000 IDWINDOW 3600000"));
    ledger.run("LB.SEASON game winter");
    add_all(ledger, "game", &MARCH_2, (0..PLAYERS).map(|n| (n, 100 + n % 9 * 25)));
    add_with_id(ledger, &MARCH_2, 0, "expired");

    ledger.set_clock("2026-03-08T12:00Z");
    ledger.run("LB.SEASON game spring");
    set_hidden(ledger, "game", true, [3, 4, 5, 999].into_iter());
    add_all(ledger, "game", &MARCH_8, (0..PLAYERS).step_by(3).map(|n| (n, n % 7 * 100 - 250)));
    set_hidden(ledger, "game", false, 5..6);

    ledger.set_clock("2026-03-09T12:00Z");
    for number in 0..PLAYERS {
        add_with_id(ledger, &MARCH_9, number % 20, &format!("order-{number}"));
    }
    for dropped in [MARCH_2[5], MARCH_2[6], MARCH_8[6]] {
        ledger.board("game").periods.remove(dropped);
    }

    let ahead = micros("2026-03-09T12:05Z");
    ledger.board("game").add(&MARCH_9, b"m1", 25, ahead);
    ledger.run(format!("LB.FEED game stream 1700000000000-3 {} 0.25 m1", millis(ahead)));
    // This event is too late for its day and its hour.
    let late = micros("2026-03-08T20:00Z");
    ledger.board("game").add(&MARCH_8[..5], b"m2", 200, late);
    ledger.run(format!("LB.FEED game kafka 41 {} 2 m2 42 * oops m2", millis(late)));
    ledger.run("LB.SETOFFSET game skipped 18446744073709551615");
    ledger.run("LB.SETOFFSET game retired 5");
    ledger.run("LB.SETOFFSET game retired -");
    let stamp = ledger.stamp();
    ledger.board("game").set("2026-03-08", b"m6", vec![5000], stamp);
    ledger.run("LB.SET game 50 m6 FORCE PERIOD 2026-03-08");

    add_all(ledger, "game", &MARCH_9, [(500, 700)].into_iter());
    for period in MARCH_9 {
        let entries = ledger.board("game").periods.get_mut(period).unwrap();
        let (score, time) = entries.remove(&member(500)).unwrap();
        ledger.board("league").set(period, &member(500), score, time);
    }
    ledger.run("LB.MOVE game league m500");

    // What has been dropped or sealed stays so under these settings.
    ledger.run("LB.ALTER game DAILY 30 GRACE 864000000");
    ledger.run(format!("LB.SEASON game summer AT {}", millis(micros("2026-06-01T00:00Z"))));
}

fn write_ladder(ledger: &mut Ledger) {
    let longest = [128, 300, 4095, 4096, 4096, 4096].into_iter().zip(b'a'..);
    let odd = longest.map(|(len, byte)| vec![byte; len]).chain([vec![], vec![0, 255, 13, 10]]);
    let limits = [i64::MIN, i64::MAX].map(|limit| i128::from(limit) * 100);
    let scores = [0, 1, -1, 5000, 5000, 12_345].into_iter().chain(limits);
    let rungs = (0..RUNGS).map(|n| (n * 7919 % 601 * 50 - 5000, member(n)));
    let mut command = cmd("LB.MSET").arg(LARGE);
    for (score, member) in rungs.chain(scores.zip(odd)) {
        let stamp = ledger.stamp();
        ledger.board(LARGE).set("total", &member, vec![score], stamp);
        command = command.arg(text(&[score])).arg(member);
    }
    ledger.run(command);
    add_all(ledger, LARGE, &["total"], (0..RUNGS).step_by(50).map(|n| (n, n + 1)));
    remove(ledger, LARGE, (0..RUNGS).step_by(41).map(member).collect());
    set_hidden(ledger, LARGE, true, (0..RUNGS).step_by(31));
}

/// Sets entries that are new to `key`, with their own times.
fn set_columns(
    ledger: &mut Ledger,
    key: &'static str,
    entries: impl Iterator<Item = (i128, Vec<i128>)>,
) {
    let mut command = cmd("LB.MSET").arg(key).words("BEST WITHTIME");
    for (number, score) in entries {
        let time = micros("2026-03-01T00:00Z") + (number % 3 * 1_000_001) as i64;
        command = command.arg(text(&score)).arg(member(number)).arg(millis(time));
        ledger.board(key).set("total", &member(number), score, time);
    }
    ledger.run(command);
}

fn write_columns(ledger: &mut Ledger) {
    ledger.create("wide", "desc#asc#desc#asc#asc#desc#desc#asc", "");
    let columns =
        |n: i128| (0..8).map(|column| ((n * 37) >> column & 1) * (column * 999 - 2500)).collect();
    set_columns(ledger, "wide", (0..150).map(|n| (n, columns(n))));

    // The cap drops all from 60 seconds on, and remembers that when there is room again.
    ledger.create("race", "asc#desc", &format!("CAP {CAP}"));
    set_columns(ledger, "race", (0..160).map(|n| (n, vec![4000 + n * 7 % 160 / 5 * 100, n % 2])));
    let ranked = ledger.board("race").ranked("total");
    ranked[CAP..].iter().for_each(|member| ledger.board("race").remove(member));
    remove(ledger, "race", ranked[..10].to_vec());
}

fn write_small_boards(ledger: &mut Ledger) {
    ledger.create("weeks", "desc", "NOTOTAL WEEKLY 2 TZ +05:30");
    let stamp = ledger.stamp();
    ledger.board("weeks").add(&["2026-W11"], b"ann", 400, stamp);
    ledger.board("plain").add(&["total"], b"ann", 400, stamp);
    ledger.run("LB.INCRBYALL weeks 1 plain 4 ann ID both");

    ledger.run("ZADD zset 1 a 1 b 0.1 c");
    for (member, score) in [(b"b", 100), (b"a", 100), (b"c", 10)] {
        let stamp = ledger.stamp();
        ledger.board("copied").set("total", member, vec![score], stamp);
    }
    ledger.run("LB.FROMZSET copied zset");
    ledger.create("empty", "desc", "DAILY 1");
    set_hidden(ledger, "bans", true, 0..2);
    ledger.run("LB.SET gone 1 ann");
    ledger.run("LB.REM gone ann");
}

/// Holds the server to have the ledger's rows, and the state of [`data_set`] that is not in rows.
pub fn check(ledger: &Ledger, client: &mut Client) {
    ledger.check(client);
    client.session(
        "
        LB.INFO game
            -> ['order', 'desc', 'hourly', 2, 'daily', 30, 'weekly', 4, 'monthly', 5, 'yearly', 6, 'seasons', 7, 'nototal', 0, 'tz', 'America/New_York', 'daystart', '04:00', 'weekstart', 'sunday', 'grace', 864000000, 'cap', nil, 'idwindow', 3600000, ...
        LB.INFO game            -> ...['season:spring', '@2026-06-01T00:00Z']...
        LB.INFO league          -> ...'daily', 3,...'tz', 'America/New_York'...'grace', 3600000,...
        LB.INFO race            -> ['order', 'asc#desc', ...'cap', 100, ...]
        LB.INFO weeks           -> ...'weekly', 2,...'nototal', 1, 'tz', '+05:30'...
        LB.INFO empty           -> ...'daily', 1,...
        LB.PERIODS game         -> ...['2026-03-08', '@2026-03-08T08:00Z', '@2026-03-09T08:00Z', 23, 'sealed']...
        LB.CARD game PERIOD 2026-03-02  -> ERR ...no longer kept...
        LB.OFFSET game kafka    -> '42'
        LB.OFFSET game stream   -> '1700000000000-3'
        LB.OFFSET game skipped  -> '18446744073709551615'
        LB.OFFSET game retired  -> nil
        EXISTS gone             -> 0
        ",
    );
}

/// Plays writes that reveal the rest of the state and reshape the trees. Rounds count from 0.
pub fn write_more(ledger: &mut Ledger, client: &mut Client, round: i128) {
    for number in 0..PLAYERS {
        add_with_id(ledger, &[], number % 20, &format!("order-{number}"));
    }
    ledger.run("LB.INCRBYALL weeks 1 plain 4 ann ID both");
    add_with_id(ledger, if round == 0 { &MARCH_9 } else { &[] }, 0, "expired");
    ledger.run("LB.FEED game kafka 42 * 5 m2");
    add_all(ledger, "game", &MARCH_9, (0..2 * PLAYERS).map(|n| (n, 1 + n)));
    set_hidden(ledger, "game", false, 999..1000);

    set_hidden(ledger, LARGE, false, (round * 31..RUNGS).step_by(62));
    add_all(ledger, LARGE, &["total"], (0..2 * RUNGS).step_by(3).map(|n| (n, 1 + n % 977)));
    let ranked = ledger.board(LARGE).ranked("total");
    remove(ledger, LARGE, ranked[1000..2000].to_vec());

    // There is room for both, but the second is below what the cap has dropped.
    set_columns(ledger, "race", [(1000 + round, vec![5999, 0]), (2000, vec![6001, 0])].into_iter());
    ledger.board("race").remove(&member(2000));
    set_columns(ledger, "wide", (0..100).map(|n| (1000 * (round + 1) + n, vec![n; 8])));
    ledger.play(client);
    client.session(
        "
        LB.INCRBY game 1 m1 PERIOD 2026-03-08        -> ERR ...sealed...
        LB.SEASON game winter                        -> ERR ...already started...
        LB.SEASON game summer AT @2026-03-09T12:04Z  -> ERR ...later than '@2026-03-09T12:05Z'...
        ",
    );
}
