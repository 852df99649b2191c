//! Any arguments to any command, on keys of any type.

use rand::prelude::*;

use super::damage::{damage, damage_bytes};
use super::{Fuzzer, boards};
use crate::showcase::{self, READS, SET_CALLS, WRITES};
use crate::support::{Client, Command, cmd};

const OPAQUE: [&str; 10] = [
    "LB.SPLIT set:0 start 4",
    "LB.SPLIT game start 2 new: 7",
    "LB.SPLIT set:1 grow 4",
    "LB.SPLIT set:0 pause 1",
    "LB.SPLIT set:0 switch 1 2",
    "LB.SPLIT set:1 end",
    "LB.FILL game 0 chunk REPLACE",
    "LB.IMPORT game chunk",
    "LB.APPLY game changes",
    "LB.RENDER",
];

const ODD_WORDS: &str = r"
    '' ' ' '\x00' 'a\x00b' '\xe4\xb8\x80' '\xc4\x80' '\xff\xfe' '\r\n+OK' %s%n * - + ( # . e 0x10 1,5
    0 -0 1 -1 2 3 00 01 +1 255 1023 1024 10000 100000 65536 16777216 4294967295 4294967296
    9223372036854775807 9223372036854775808 -9223372036854775808 -9223372036854775809
    18446744073709551615 18446744073709551616 9223372036854775806.999999999 0.0000000005 .5 5.
    1e18 1e19 1e-400 1e400 0e99999999999999999999 1e-9223372036854775808 nan inf -inf (inf (-0
    1#1 1# #1 1#2#3#4#5#6#7#8 1#2#3#4#5#6#7#8#9 asc asc#desc desc#desc#desc#desc#desc#desc#desc#asc
    99999999999 100000000000 1772452800000 1772971200000.0005 1773058200000 253339228800000
    253339228800001 3162240000000 0-0 1-18446744073709551615 18446744073709551615-0
    total total-1 all hourly-1 daily-29 daily-4294967295 weekly-2147483648 monthly-1 yearly-2025
    yearly-2026 season season-1 season-6 season: season:winter season:summer winter spring summer
    0000 0001 9998 9999 0001-W01 9998-W53 9999-W52 2026-W53 2026-00 2026-02-30 2026-03-08 9999-12-31
    0001-01-01T00:00Z 2026-03-09T11:00Z 2026-03-09T11:30Z 9999-12-31T23:59Z
    UTC Z +23:59 -23:59 +24:00 Pacific/Apia Australia/Lord_Howe Factory Etc/Unknown 23:59 24:00 sunday
    0% -0% 100% 100.000000001% 1e-400% % 2d 1440m 1441h 65538d 0m 7d, , 2d,2h,2m,3d,3h 1440d:best :best
    last: last:1440d last:3d:best .. daily.. total..total daily-29..daily 0001..9998 season-1..season
    hourly DENSE NX LIMIT set:2 set:00
    ALL period BUCKETS NOTOTAL WEEKSTART WEEKLY MONTHLY YEARLY IDWINDOW {} {a}1 bucket:0 bucket:00 pending";

/// Makes a key of every type that the server has, named after it.
fn other_types(client: &mut Client) -> Vec<&'static str> {
    let has_arrays = !client.ok("COMMAND INFO ARSET").matches("[nil]");
    let writes = [
        "SET string x",
        "RPUSH list x",
        "SADD set x",
        "HSET hash x x",
        "ZADD zset 1 a",
        "XADD stream 1-1 x x",
    ];
    let writes: Vec<_> =
        writes.into_iter().chain(has_arrays.then_some("ARSET array 0 x")).collect();
    client.all_ok(writes.iter().copied());
    writes.iter().map(|write| write.split(' ').nth(1).unwrap()).collect()
}

fn calls() -> Vec<Command> {
    READS.into_iter().chain(WRITES).chain(SET_CALLS).chain(OPAQUE).map(cmd).collect()
}

#[test]
fn every_key_of_every_command_refuses_every_other_type() {
    let mut server = showcase::server(&[]);
    let (types, chunk) = (other_types(&mut server), server.export("plain").remove(0));
    let digest = server.digest();
    let is_board = |word: &[u8]| showcase::BOARDS[..4].iter().any(|key| key.as_bytes() == word);
    let calls = READS.into_iter().chain(WRITES).map(cmd).chain([cmd("LB.IMPORT game").arg(chunk)]);
    for call in calls.filter(|call| call.0[1] != b"bucket:1") {
        for position in (1..call.0.len()).filter(|&at| at == 1 || is_board(&call.0[at])) {
            for &key in &types {
                let mut call = call.clone();
                call.0[position] = key.into();
                server.check(call, "WRONGTYPE ...");
            }
        }
    }
    for key in types.into_iter().filter(|&key| key != "zset").chain(["game"]) {
        server.check(cmd("LB.FROMZSET new").arg(key), "WRONGTYPE ...");
    }
    for line in ["LB.MOVE game game ann", "LB.INCRBYALL new 2 game new 1 ann"] {
        server.check(line, "ERR ...named twice");
    }
    assert_eq!(server.digest(), digest);
}

#[test]
fn every_argument_takes_a_nul_and_any_character() {
    let mut inputs = Vec::new();
    for call in calls() {
        for position in 1..call.0.len() {
            inputs.extend(["\0", "a\0b", "\u{4e00}", "\u{100}"].map(|odd| {
                let mut call = call.clone();
                call.0[position] = odd.into();
                call
            }));
        }
    }
    Fuzzer::run("odd characters", |fuzzer| {
        let some: Vec<_> =
            inputs.iter().skip(fuzzer.round as usize % 5).step_by(5).cloned().collect();
        fuzzer.offer(&some);
    });
}

#[test]
fn damaged_arguments() {
    let calls = calls();
    let mut words = cmd(ODD_WORDS).arg(&["x".repeat(4096), "9".repeat(4097)]).0;
    words.extend(calls.iter().flat_map(|call| call.0[1..].to_vec()));
    Fuzzer::run("damaged arguments", |fuzzer| {
        let keys = [&other_types(&mut fuzzer.master)[..], &boards()].concat();
        let fresh = |rng: &mut StdRng| {
            let (word, call) = (words.choose(rng).unwrap(), calls.choose(rng).unwrap());
            match rng.random_range(0..10) {
                0 => vec![damage_bytes(rng, word, &words)],
                1 => vec![keys.choose(rng).unwrap().as_bytes().to_vec()],
                2 => call.0[call.0.len().saturating_sub(2)..].to_vec(),
                _ => vec![word.clone()],
            }
        };
        let input = |rng: &mut StdRng| {
            let (name, arguments) = calls.choose(rng).unwrap().0.split_first().unwrap();
            let mut arguments = arguments.to_vec();
            if let Some(key) = arguments.first_mut().filter(|_| rng.random_ratio(1, 3)) {
                *key = keys.choose(rng).unwrap().as_bytes().to_vec();
            }
            Command(vec![name.clone()]).arg(damage(rng, arguments, fresh))
        };
        for _ in 0..10 {
            let inputs: Vec<_> = (0..200).map(|_| input(&mut fuzzer.rng)).collect();
            fuzzer.offer(&inputs);
            // The server asks the module for the keys of LB.INCRBYALL, in a call of another kind.
            let counted = inputs.iter().filter(|input| input.0[0] == b"LB.INCRBYALL");
            fuzzer.master.pipeline(counted.map(|input| cmd("COMMAND GETKEYS").arg(&input.0)));
        }
        boards().into_iter().for_each(|key| fuzzer.exercise(key));
    });
}
