//! Damaged dumps, chunks, journals and cursors, each with a checksum that lets it reach our parser.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use crc::{CRC_64_REDIS, Crc};
use rand::prelude::*;

use super::damage::damage_bytes;
use super::{EXTRA_WRITES, Fuzzer, boards, without_timer};
use crate::showcase::{self, signed};
use crate::support::{Client, Command, Reply, Server, cmd};

const INPUTS_PER_ROUND: usize = 200;

/// Offers each of the commands that `input` makes for a key of its own, and uses what they leave.
fn offer_on_new_keys(fuzzer: &mut Fuzzer, mut input: impl FnMut(&mut Fuzzer, &str) -> Command) {
    let keys: Vec<_> = (0..10).map(|number| format!("victim:{number}")).collect();
    for _ in 0..INPUTS_PER_ROUND / keys.len() {
        fuzzer.master.ok(cmd("DEL").arg(&keys));
        let inputs: Vec<_> = keys.iter().map(|key| input(fuzzer, key)).collect();
        for (key, accepted) in keys.iter().zip(fuzzer.offer(&inputs)) {
            if accepted {
                fuzzer.exercise(key);
            }
        }
    }
}

/// The one chunk of each board, without its checksum.
fn chunk_bodies(client: &mut Client) -> Vec<Vec<u8>> {
    boards().into_iter().map(|key| unsigned(client.export(key).remove(0))).collect()
}

fn unsigned(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(bytes.len() - 4);
    bytes
}

/// A `DUMP`, taken apart.
#[derive(Clone)]
struct Dump {
    /// The type, then the module's name and its 10-bit format number.
    head: Vec<u8>,
    value: Vec<u8>,
    rdb_version: Vec<u8>,
}

impl Dump {
    fn of(client: &mut Client, key: &str) -> Self {
        let dump = client.ok(cmd("DUMP").arg(key));
        let (head, rest) = dump.bytes().split_at(10);
        let (value, foot) = rest.split_at(rest.len() - 10);
        Self { head: head.into(), value: value.into(), rdb_version: foot[..2].into() }
    }

    /// With a value of just one chunk, framed as the server does.
    fn holding(&self, changes: &[u8]) -> Self {
        let (string, number, end) = (5, 2, 0);
        let len = (changes.len() as u32).to_be_bytes();
        let value = [&[string, 0x80][..], &len, changes, &[number, 1, end]].concat();
        Self { value, ..self.clone() }
    }

    fn restore(&self, key: &str) -> Command {
        let body = [&self.head[..], &self.value, &self.rdb_version].concat();
        let checksum = Crc::<u64>::new(&CRC_64_REDIS).checksum(&body).to_le_bytes();
        cmd("RESTORE").arg(key).arg(0).arg([&body[..], &checksum].concat())
    }
}

#[test]
fn damaged_dumps() {
    Fuzzer::run("damaged dumps", |fuzzer| {
        let dumps: Vec<_> =
            boards().into_iter().map(|key| Dump::of(&mut fuzzer.master, key)).collect();
        let bodies = chunk_bodies(&mut fuzzer.master);
        offer_on_new_keys(fuzzer, |Fuzzer { rng, .. }, key| {
            let (dump, body) = (dumps.choose(rng).unwrap(), bodies.choose(rng).unwrap());
            // Damage to the framing hides most of that within, so it is the rarer kind.
            if rng.random_ratio(1, 4) {
                Dump { value: damage_bytes(rng, &dump.value, &bodies), ..dump.clone() }.restore(key)
            } else {
                dump.holding(&damage_bytes(rng, &body[2..body.len() - 1], &bodies)).restore(key)
            }
        });
    });
}

#[test]
fn a_dump_that_is_cut_short_empty_or_of_a_later_format_is_refused() {
    let mut server = showcase::server(&["rdbcompression no"]);
    let dump = Dump::of(&mut server, "game");
    let cut = |len| Dump { value: dump.value[..len].into(), ..dump.clone() };
    let mut later = dump.clone();
    later.head[9] += 1;
    // The last two bytes only end the value, and the RDB version would stand in for them.
    let bad = (0..dump.value.len() - 2).map(cut).chain([dump.holding(&[]), later]);
    for reply in server.pipeline(bad.map(|dump| dump.restore("copy"))) {
        assert!(reply.matches("ERR Bad data format"), "{reply}");
    }
    assert!(server.log().contains("the data has format 3"));
    server.check(dump.restore("copy"), "OK");
}

#[test]
fn damaged_chunks() {
    Fuzzer::run("damaged chunks", |fuzzer| {
        let bodies = chunk_bodies(&mut fuzzer.master);
        offer_on_new_keys(fuzzer, |Fuzzer { rng, .. }, key| {
            let body = bodies.choose(rng).unwrap();
            cmd("LB.IMPORT").arg(key).arg(signed(&damage_bytes(rng, body, &bodies)))
        });
    });
}

#[test]
fn damaged_later_chunks() {
    Fuzzer::run("damaged later chunks", |fuzzer| {
        let bodies = chunk_bodies(&mut fuzzer.master);
        offer_on_new_keys(fuzzer, |Fuzzer { rng, master, .. }, key| {
            let [first, body] = [(); 2].map(|()| bodies.choose(rng).unwrap());
            let first = [&first[..first.len() - 1], &[0]].concat();
            master.import(key, &[signed(&first)]);
            let head = postcard::to_vec(&(body[0], Some(crc32fast::hash(&first)))).unwrap();
            let chunk = [head, damage_bytes(rng, &body[2..], &bodies)].concat();
            cmd("LB.IMPORT").arg(key).arg(signed(&chunk))
        });
    });
}

#[test]
fn damaged_chunks_of_a_reshard() {
    Fuzzer::run("damaged chunks of a reshard", |fuzzer| {
        let starts =
            fuzzer.master.all_ok(["LB.SPLIT set:1 start 4", "LB.SPLIT game start 2 new: 7"]);
        let chunks = starts.iter().flat_map(|round| round[4].items());
        let bodies: Vec<_> = chunks.map(|chunk| unsigned(chunk.bytes().to_vec())).collect();
        offer_on_new_keys(fuzzer, |Fuzzer { rng, .. }, key| {
            let body = bodies.choose(rng).unwrap();
            let chunk = signed(&damage_bytes(rng, body, &bodies));
            cmd("LB.FILL").arg(key).arg(0).arg(chunk).arg("REPLACE")
        });
    });
}

/// A replicated write, and the `DUMP` of its board just before it, unless the key was missing.
struct Logged {
    before: Option<Vec<u8>>,
    journal: Vec<u8>,
}

impl Logged {
    fn prepare(&self, key: &str) -> Command {
        match &self.before {
            Some(dump) => cmd("RESTORE").arg(key).arg(0).arg(dump).arg("REPLACE"),
            None => cmd("DEL").arg(key),
        }
    }
}

/// Each write that makes the data set, or is made on it.
fn logged_writes() -> Vec<Logged> {
    let mut server = showcase::server(&["appendonly yes", "appendfsync always"]);
    server.all_ok(EXTRA_WRITES.into_iter().chain(showcase::WRITES).chain(showcase::SET_CALLS));
    // The timer's own writes end and drop periods, and start the movement afresh.
    server.session("CLOCK 2026-03-16T12:00Z");
    server.settle();
    let (log, mut parser) =
        (std::fs::File::open(server.aof("incr")).unwrap(), redis::Parser::new());
    let mut commands = Vec::new();
    while let Ok(words) = parser.parse_value(&log).map(Reply::from) {
        let command = Command(words.items().iter().map(|word| word.bytes().to_vec()).collect());
        match &command.0[0][..] {
            b"MULTI" | b"EXEC" => {}
            b"LB.APPLY" => commands.extend([cmd("DUMP").arg(&command.0[1]), command]),
            _ => commands.push(command),
        }
    }
    commands.push(cmd("DEBUG DIGEST"));
    let replies = without_timer(&mut Server::start(), &commands);
    assert!(!replies.iter().any(Reply::is_error));
    assert_eq!(replies[replies.len() - 1].text(), server.digest());
    let applies = commands[1..].iter().zip(replies).filter(|(next, _)| next.0[0] == b"LB.APPLY");
    let logged = |(apply, dump): (&Command, Reply)| Logged {
        before: (dump != Reply::Nil).then(|| dump.bytes().to_vec()),
        journal: apply.0[2].clone(),
    };
    applies.map(logged).collect()
}

#[test]
fn a_journal_applies_only_to_the_version_that_it_was_written_for() {
    let mut server = Server::start();
    for write in logged_writes() {
        let (apply, digest) = (cmd("LB.APPLY k").arg(&write.journal), cmd("DEBUG DIGEST"));
        let commands = [&cmd("FLUSHALL"), &write.prepare("k"), &apply, &digest, &apply, &digest];
        let replies = without_timer(&mut server, commands);
        assert!(!replies[2].is_error() && replies[4].matches("ERR ..."), "{apply} -> {replies:?}");
        assert_eq!(replies[3], replies[5]);
    }
}

#[test]
fn damaged_journals() {
    let writes = logged_writes();
    let journals: Vec<_> = writes.iter().map(|write| write.journal.clone()).collect();
    Fuzzer::run("damaged journals", |fuzzer| {
        offer_on_new_keys(fuzzer, |Fuzzer { rng, setup, .. }, key| {
            // On any other board, a journal would fail at the check of its version.
            let write = writes.choose(rng).unwrap();
            setup.push(write.prepare(key));
            cmd("LB.APPLY").arg(key).arg(damage_bytes(rng, &write.journal, &journals))
        });
    });
}

#[test]
fn damaged_cursors() {
    let listings = [
        "LB.PAGE crowd 0 70",
        "LB.PAGE crowd 0 3 REV SHARED ACROSS 2 plain copied",
        "LB.PAGE game 0 1 PERIOD season",
        "LB.PAGE game 0 1 PERIOD hourly WITHTIME",
        "LB.PAGE game 0 1",
        "LB.PAGE arena 0 1 PERIOD last:3d DENSE",
        "LB.PAGE set:0 0 1 WITHMOVE",
        "LB.HIDDEN game 0 1",
        "LB.EXPORT large 0",
    ]
    .map(cmd);
    Fuzzer::run("damaged cursors", |fuzzer| {
        let Fuzzer { master, rng, .. } = fuzzer;
        master.ok("COPY game large");
        master
            .ok((0..3).fold(cmd("LB.MINCRBY large"), |all, n| all.arg(1).arg(vec![n as u8; 4096])));
        let decode =
            |page: &Reply| unsigned(BASE64_URL_SAFE_NO_PAD.decode(page[0].bytes()).unwrap());
        let cursors: Vec<_> = master.all_ok(&listings).iter().map(decode).collect();
        let input = |_| {
            let index = rng.random_range(0..listings.len());
            let mut input = listings[index].clone();
            let cursor = signed(&damage_bytes(rng, &cursors[index], &cursors));
            input.0[2] = BASE64_URL_SAFE_NO_PAD.encode(cursor).into();
            input
        };
        let inputs: Vec<_> = (0..INPUTS_PER_ROUND).map(input).collect();
        fuzzer.offer(&inputs);
    });
}

#[test]
fn a_wrong_checksum_is_refused() {
    let mut server = showcase::server(&[]);
    let (chunk, page) = (server.export("race").remove(0), server.ok("LB.PAGE crowd 0 1"));
    let cursor = BASE64_URL_SAFE_NO_PAD.decode(page[0].bytes()).unwrap();
    let flips = |bytes: Vec<u8>| {
        (0..8 * bytes.len()).map(move |bit| {
            let mut bytes = bytes.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            bytes
        })
    };
    let imports = flips(chunk).map(|chunk| cmd("LB.IMPORT copy").arg(chunk));
    let pages = flips(cursor)
        .map(|cursor| cmd("LB.PAGE crowd").arg(BASE64_URL_SAFE_NO_PAD.encode(cursor)).arg(1));
    assert!(server.pipeline(imports.chain(pages)).iter().all(Reply::is_error));
}
