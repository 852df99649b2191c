//! Seeded bad input. Whatever it is, the server lives, an error changes nothing, and what was
//! accepted can be read, written, copied, saved and replicated.
//!
//! `RANKBOARD_FUZZ_ROUNDS` sets the length of each test. A round's number is its seed.

mod arguments;
mod damage;
mod payloads;

use rand::prelude::*;

use crate::showcase;
use crate::support::{Client, Command, Reply, Server, cmd};

const CODES: [&str; 6] = [
    "ERR ...",
    "COPYLOST ...",
    "WRONGTYPE ...",
    "WRONGBUCKET ...",
    "TRYAGAIN ...set...",
    "TRYAGAIN ...being split...",
];

/// Adds state that the data set lacks: the times of repeated sets, a floor without its name,
/// and a cap with all that can follow it.
const EXTRA_WRITES: [&str; 9] = [
    "LB.SET plain 10 ann AT 1773057000000",
    "LB.MSET crowd WITHTIME 0 m0 1773057000000 50 m100 1773057000000 50 m101 1773057600000",
    "LB.SET game 9 eve PERIOD total AT 1773057000000",
    "LB.REM race cy",
    "LB.CREATE empty WEEKLY 2",
    "LB.CLEAR league all",
    "LB.ALTER race MOVEMENT hourly WATCHTOP 1 DENSE",
    "LB.MSET race WITHDATA 10#0 dee fr 11#0 eve de",
    "LB.ALTER crowd ROLLING 2h MOVEMENT weekly DENSE",
];

/// The keys of the boards that each round starts with.
fn boards() -> Vec<&'static str> {
    [&showcase::BOARDS[..], &["set:0", "set:1"]].concat()
}

/// Options with which a board must answer a read, by what its `LB.INFO` says.
fn listings(info: &Reply) -> Vec<String> {
    let setting =
        |name| Some(info.field(name)).filter(|&value| *value != Reply::Nil).map(Reply::text);
    let dense = if info.field("dense").int() == 1 { "DENSE" } else { "" };
    let has_total = info.field("nototal").int() == 0;
    let mut listings = vec![dense.to_owned()];
    listings.extend(setting("movement").filter(|_| has_total).map(|_| "WITHMOVE".into()));
    let windows = setting("rolling").unwrap_or_default();
    listings
        .extend(windows.split_terminator(',').map(|name| format!("PERIOD last:{name} {dense}")));
    listings
}

/// The replies to `commands`. They run in one transaction, so the timer changes nothing between them.
fn without_timer<'a>(
    client: &mut Client,
    commands: impl IntoIterator<Item = &'a Command>,
) -> Vec<Reply> {
    client.ok("MULTI");
    client.all_ok(commands);
    client.ok("EXEC").items().into()
}

struct Fuzzer {
    master: Server,
    replica: Server,
    rng: StdRng,
    /// What is to run just before the next inputs.
    setup: Vec<Command>,
    round: u64,
    tried: u64,
    accepted: u64,
}

impl Fuzzer {
    /// Calls `round` again and again, each time on the data set of [`showcase`].
    fn run(inputs: &str, mut round: impl FnMut(&mut Self)) {
        let rounds = std::env::var("RANKBOARD_FUZZ_ROUNDS").map_or(10, |n| n.parse().unwrap());
        let mut master = Server::with(&["rdbcompression no"]);
        let (replica, rng) = (master.replica(), StdRng::seed_from_u64(0));
        let mut fuzzer =
            Self { master, replica, rng, setup: Vec::new(), round: 0, tried: 0, accepted: 0 };
        for number in 0..rounds {
            (fuzzer.round, fuzzer.rng) = (number, StdRng::seed_from_u64(number));
            fuzzer.master.ok("FLUSHALL");
            showcase::fill(&mut fuzzer.master);
            fuzzer.master.all_ok(EXTRA_WRITES.into_iter().chain(showcase::SET_CALLS));
            fuzzer.master.ok("DEL new");
            fuzzer.master.settle();
            round(&mut fuzzer);
            fuzzer.audit();
        }
        let Self { tried, accepted, master, replica, .. } = fuzzer;
        println!("{inputs}: {tried} tried, {accepted} accepted");
        assert!(!(master.log() + &replica.log()).contains("panicked"));
        // Inputs that all fail at the first check, or are hardly damaged, would prove little.
        assert!((tried / 50..tried * 9 / 10).contains(&accepted));
    }

    /// Returns which of `inputs` were accepted.
    fn offer(&mut self, inputs: &[Command]) -> Vec<bool> {
        let (setup, digest) = (std::mem::take(&mut self.setup), cmd("DEBUG DIGEST"));
        let commands = inputs.iter().flat_map(|input| [&digest, input]).chain([&digest]);
        let replies = without_timer(&mut self.master, setup.iter().chain(commands));
        let (prepared, replies) = replies.split_at(setup.len());
        assert!(!prepared.iter().any(Reply::is_error), "{prepared:?}");
        self.master.settle();
        let judge = |(input, seen): (&Command, &[Reply])| {
            self.assert_orderly(input, &seen[1]);
            let unchanged = seen[0] == seen[2];
            assert!(
                unchanged || !seen[1].is_error(),
                "round {}: {input} failed halfway",
                self.round
            );
            !seen[1].is_error()
        };
        let accepted: Vec<_> =
            inputs.iter().zip(replies.windows(3).step_by(2)).map(judge).collect();
        self.tried += inputs.len() as u64;
        self.accepted += accepted.iter().filter(|&&accepted| accepted).count() as u64;
        accepted
    }

    /// A caught panic is an error too, but no input may cause one.
    fn assert_orderly(&self, input: &Command, reply: &Reply) {
        let is_refusal = CODES.iter().any(|code| reply.matches(code));
        assert!(
            !reply.is_error() || is_refusal && !reply.matches("...fault of its own..."),
            "round {}: {input} -> {reply}",
            self.round
        );
    }

    /// Uses a board that has taken bad input.
    fn exercise(&mut self, key: &str) {
        if !self.master.ok(cmd("TYPE").arg(key)).matches("rankboard") {
            return;
        }
        if !self.master.call(cmd("LB.INFO").arg(key)).is_error() {
            let chunks = self.master.export(key);
            self.master.ok("DEL twin");
            self.master.import("twin", &chunks);
            self.assert_twin_of(key);
            let reply = self.master.call(cmd("LB.HIDE").arg(key).arg("newcomer"));
            let is_fit = !reply.is_error()
                || reply.matches("WRONGBUCKET ...")
                || reply.matches("ERR ...renamed or copied...")
                || reply.matches("TRYAGAIN ...");
            assert!(is_fit, "round {}: {key} takes no write: {reply}", self.round);
        }
        let calls = showcase::READS.into_iter().chain(showcase::WRITES).map(|line| {
            let mut call = cmd(line);
            call.0[1] = key.into();
            call
        });
        let calls: Vec<_> = calls.collect();
        for (call, reply) in calls.iter().zip(self.master.pipeline(&calls)) {
            self.assert_orderly(call, &reply);
        }
        self.master.settle();
        if self.master.ok(cmd("EXISTS").arg(key)).int() == 1 {
            self.master.dump_and_restore(key, "twin");
            self.assert_twin_of(key);
        }
    }

    fn assert_twin_of(&mut self, key: &str) {
        let commands = [cmd("PERSIST").arg(key), cmd("DEBUG DIGEST-VALUE twin").arg(key)];
        let digests = self.master.all_ok(commands).remove(1);
        assert_eq!(digests[0], digests[1], "round {}: a copy of {key} differs", self.round);

        // Windows and dense ranks are in no digest. The copy has built its own from its entries.
        let info = self.master.call(cmd("LB.INFO").arg(key));
        if info.is_error() {
            return;
        }
        for options in listings(&info) {
            let read = |key| {
                cmd("LB.RANGE").arg(key).words("1 -1 LOCAL WITHTIME WITHDATA").words(&options)
            };
            let rows = self.master.all_ok([key, "twin"].map(read));
            assert_eq!(
                rows[0], rows[1],
                "round {}: {options} of {key} differs in a copy",
                self.round
            );
        }
    }

    fn audit(&mut self) {
        self.master.settle();
        let digest = self.master.digest();
        self.master.ok("DEBUG RELOAD");
        assert_eq!(self.master.digest(), digest, "round {}: a reload differs", self.round);
        self.replica.assert_mirrors(&mut self.master);
    }
}
