//! Takes the generator's steps on the model and on a server, and compares the two.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, mem};

use super::coverage::Coverage;
use super::generator::{Generator, SET, Step, Vehicle};
use super::naive::{ANYTHING, Bytes, Doubt, Model, Refusal, TICK};
use crate::support::{Client, Command, Reply, cmd, micros};

/// Starts from an empty server. It holds no connection, so the server may be restarted or replaced by
/// its replica between steps: [`Run::change_server`] tells it so.
pub struct Run {
    seed: u64,
    generator: Generator,
    model: Model,
    /// The server's text for each of the model's cursors.
    cursors: BTreeMap<Bytes, Bytes>,
    /// What was sent since the last `FLUSHALL`.
    transcript: Vec<String>,
    pub coverage: Coverage,
}

impl Run {
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            generator: Generator::new(seed),
            model: Model::new(micros("2012-03-01T00:00Z")),
            cursors: BTreeMap::new(),
            transcript: Vec::new(),
            coverage: Coverage::default(),
        }
    }

    /// Moves the clock and takes one random step.
    pub fn step(&mut self, client: &mut Client) {
        let now = self.generator.clock(&self.model);
        self.set_clock(now);
        match self.generator.step(&self.model) {
            Step::Call(command) => self.call(client, command),
            Step::ListHidden { key, count } => self.list_hidden(client, &key, count),
            Step::Copy { from, to, by } => self.copy(client, &from, &to, by),
            Step::Reload => {
                self.send(client, &cmd("DEBUG RELOAD"));
                self.model.reload(Doubt::Certain);
            }
            Step::Audit => self.audit(client),
            Step::AuditBoard(key) => self.audit_board(client, key.as_bytes()),
        }
    }

    /// The next step may go to another server process, which has the same data.
    pub fn change_server(&mut self) {
        self.model.reload(Doubt::Uncertain);
    }

    /// Compares all that can be read, on every board.
    pub fn audit(&mut self, client: &mut Client) {
        self.set_clock(self.model.now + TICK);
        self.call(client, cmd("CONFIG SET rankboard.max-reply-rows 10000"));
        self.call(client, cmd("CONFIG SET rankboard.plain-boards yes"));
        for key in self.model.boards.clone().keys() {
            self.audit_board(client, key);
        }
        self.settle(client);
    }

    fn audit_board(&mut self, client: &mut Client, key: &[u8]) {
        let Some(board) = self.model.whole(key).ok().filter(|board| !board.is_void()) else {
            return;
        };
        self.coverage.note_board(&board, self.model.now);
        self.call(client, cmd("LB.INFO").arg(key));
        self.call(client, cmd("LB.PERIODS").arg(key));
        self.list_hidden(client, key, 10);
        let periods = board.periods().into_iter().filter(|period| period.kind.is_named());
        for period in periods.chain(board.windows(self.model.now)) {
            let all = cmd("LB.RANGE").arg(key).words("1 -1 PERIOD").arg(period.label);
            let with_move = board.has_past(period.kind).then_some("WITHMOVE");
            self.call(client, all.clone().words("WITHTIME WITHDATA").arg(with_move));
            if board.settings.dense {
                self.call(client, all.words("DENSE LOCAL"));
            }
        }
    }

    /// The server's clock follows with the next command.
    fn set_clock(&mut self, now: i64) {
        self.model.set_clock(now);
        self.transcript.push(format!("CONFIG SET rankboard.test-clock {now}"));
    }

    pub fn now(&self) -> i64 {
        self.model.now
    }

    /// Lets the timer do all that is due, so that nothing changes until the next command.
    pub fn settle(&self, client: &mut Client) {
        client.set_clock(self.model.now);
    }

    fn send(&mut self, client: &mut Client, command: &Command) -> Reply {
        if command.0[0] == b"FLUSHALL" {
            self.transcript.clear();
            self.cursors.clear();
        }
        self.transcript.push(command.to_string());
        let clock = cmd("CONFIG SET rankboard.test-clock").arg(self.model.now);
        if !self.model.has_drawn_stamps() {
            return client.pipeline([&clock, command]).remove(1);
        }
        // The timer's writes draw stamps too, so it must not run between the two.
        client.all_ok([&cmd("MULTI"), &clock, command, &cmd("EXEC")])[3][1].clone()
    }

    fn call(&mut self, client: &mut Client, mut command: Command) {
        let name = String::from_utf8_lossy(&command.0[0]).into_owned();
        let expected = match self.model.call(&command) {
            Ok(reply) => reply,
            Err(Refusal::Unspecified) => return self.coverage.note_skipped(),
            Err(Refusal::Invalid(why)) => Reply::Error(format!("ERR {why}")),
        };
        let pages = name == "LB.PAGE";
        if let Some(cursor) = command.0.get_mut(2).filter(|_| pages) {
            *cursor = self.cursors.get(cursor).unwrap_or(cursor).clone();
        }
        let mut actual = self.send(client, &command);

        self.coverage.note_reply(&command, &expected);
        let agreed = if expected.is_error() {
            let mixes_types = command.0.iter().any(|word| self.model.zsets.contains_key(word))
                || name == "LB.FROMZSET";
            // A write to the wrong bucket may have other faults too.
            let names_bucket =
                command.0.iter().any(|word| SET.iter().any(|key| key.as_bytes() == word));
            actual.matches("ERR ...")
                || (names_bucket && actual.matches("WRONGBUCKET set:... 3"))
                || (mixes_types && actual.matches("WRONGTYPE ..."))
        } else {
            if pages {
                self.swap_cursor(&expected, &mut actual);
            }
            agrees(&expected, &actual)
        };
        if !agreed {
            self.fail(&format!("{command}\nserver: {actual}\n model: {expected}"));
        }
    }

    /// Where both sides have another page, puts the model's cursor in place of the server's.
    fn swap_cursor(&mut self, expected: &Reply, actual: &mut Reply) {
        let ours = expected[0].bytes();
        if let Reply::Array(parts) = actual
            && let Some(Reply::Bulk(theirs)) = parts.first_mut()
            && theirs.iter().all(u8::is_ascii_graphic)
            && theirs != b"0"
            && ours != b"0"
        {
            self.cursors.insert(ours.to_vec(), mem::replace(theirs, ours.to_vec()));
        }
    }

    fn list_hidden(&mut self, client: &mut Client, key: &[u8], count: usize) {
        let Ok(board) = self.model.whole(key) else { return self.coverage.note_skipped() };
        let pages = client.scan(|cursor| cmd("LB.HIDDEN").arg(key).arg(cursor).arg(count));
        let mut actual: Vec<_> = pages.iter().flat_map(Reply::items).cloned().collect();
        actual.sort_by(|a, b| a.bytes().cmp(b.bytes()));
        let expected: Vec<_> = board.hidden.iter().map(Reply::bulk).collect();
        if actual != expected {
            self.fail(&format!(
                "LB.HIDDEN {}\nserver: {actual:?}\n model: {expected:?}",
                key.escape_ascii()
            ));
        }
    }

    fn copy(&mut self, client: &mut Client, from: &str, to: &str, by: Vehicle) {
        self.call(client, cmd("DEL").arg(to));
        self.settle(client);
        let board = self.model.boards.get(from.as_bytes()).cloned();
        self.transcript.push(format!("COPY {from} {to}"));
        match by {
            Vehicle::Dump if board.as_ref().is_some_and(|board| !board.may_be_gone()) => {
                client.dump_and_restore(from, to)
            }
            Vehicle::Dump | Vehicle::Copy => drop(client.ok(cmd("COPY").arg(from).arg(to))),
            Vehicle::Export => {
                let chunks = client.export(from);
                client.import(to, &chunks);
            }
        }
        if let Some(board) = board {
            // `COPY` stays on the server, so it may or may not keep a source confirmed.
            let doubt = if matches!(by, Vehicle::Copy) { Doubt::Uncertain } else { Doubt::Certain };
            self.model.install(to.as_bytes(), &board, doubt);
        }
        let [original, copy] = [from, to].map(|key| client.ok(cmd("DEBUG DIGEST-VALUE").arg(key)));
        if original != copy {
            self.fail(&format!("the digest of {from} changed in a copy by {by:?}"));
        }
    }

    fn fail(&self, difference: &str) -> ! {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("model-{}.txt", self.seed));
        fs::write(&path, self.transcript.join("\n") + "\n").unwrap();
        panic!("seed {}, at the end of {}:\n{difference}", self.seed, path.display());
    }
}

fn agrees(expected: &Reply, actual: &Reply) -> bool {
    let flat = |pairs: &[(Reply, Reply)]| pairs.iter().cloned().flat_map(<[_; 2]>::from).collect();
    match (expected, actual) {
        (Reply::Map(ours), Reply::Map(theirs)) => agrees(&flat(ours), &flat(theirs)),
        // RESP2 has no maps.
        (Reply::Map(ours), _) => agrees(&flat(ours), actual),
        (Reply::Array(ours), Reply::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| agrees(a, b))
        }
        _ => expected == actual || (*expected == ANYTHING && !actual.is_error()),
    }
}
