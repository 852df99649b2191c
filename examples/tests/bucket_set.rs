//! The set `game:0`, `game:1` and so on, on one server or on a cluster.

use super::program::url;
use crate::support::{Cluster, Command, Reply, Server, cmd, micros, wait_until};

/// The clock stands still here, so the day does not end and a reshard's pause does not run out.
pub const NOW: &str = "2026-03-04T12:00Z";

pub struct BucketSet {
    pub masters: Vec<Server>,
}

impl BucketSet {
    pub fn on(mut masters: Vec<Server>) -> Self {
        masters.iter_mut().for_each(|master| master.set_clock(micros(NOW)));
        Self { masters }
    }

    pub fn on_one_server() -> Self {
        Self::on(vec![Server::start()])
    }

    pub fn on_a_cluster() -> Self {
        Self::on(Cluster::start(3, 0).nodes)
    }

    pub fn is_cluster(&self) -> bool {
        self.masters.len() > 1
    }

    /// The arguments that aim an example at these servers.
    pub fn arguments(&self) -> Vec<String> {
        let flag = self.is_cluster().then(|| "--cluster".into());
        [url(&self.masters[0])].into_iter().chain(flag).collect()
    }

    /// Asks each master in turn, until one answers.
    #[track_caller]
    pub fn ok(&mut self, command: impl Into<Command>) -> Reply {
        let (command, mut answer) = (command.into(), None);
        let refusals = ["MOVED ...", "TRYAGAIN ...", "CLUSTERDOWN ..."];
        wait_until(&format!("{command} is answered"), || {
            let mut replies = self.masters.iter_mut().map(|master| master.call(&command));
            answer = replies.find(|reply| !refusals.iter().any(|refusal| reply.matches(refusal)));
            answer.is_some()
        });
        let answer = answer.unwrap();
        assert!(!answer.is_error(), "{command} -> {answer}");
        answer
    }

    pub fn on_each_master(&mut self, command: &str) {
        self.masters.iter_mut().for_each(|master| _ = master.ok(command));
    }

    /// The masters' sum of one counter in a line of `INFO`, such as `count` in `errorstat_MOVED`.
    pub fn total(&mut self, counter: &str, field: &str) -> u32 {
        let number = |master: &mut Server| {
            let line = master.info("INFO commandstats errorstats", field)?;
            let value =
                line.split(',').find_map(|pair| pair.strip_prefix(counter)?.strip_prefix('='));
            Some(value.unwrap().parse::<u32>().unwrap())
        };
        self.masters.iter_mut().filter_map(number).sum()
    }

    pub fn count(&mut self) -> usize {
        self.ok("LB.INFO game:0").field("buckets").int() as usize
    }
}

/// Doubles the set by the steps of `rankboard reshard`, so that a test can act between them.
pub struct Reshard {
    /// How far each old bucket has been copied.
    cursors: Vec<i64>,
}

impl Reshard {
    pub fn start(set: &mut BucketSet) -> Self {
        let count = set.count();
        let mut reshard = Self { cursors: vec![0; count] };
        (0..count).for_each(|bucket| _ = reshard.round(set, bucket, "start"));
        (0..count).for_each(|bucket| _ = set.ok(split(bucket, "grow").arg(2 * count)));
        reshard
    }

    /// The bucket's writers get `TRYAGAIN` from now until the switch.
    pub fn pause(&mut self, set: &mut BucketSet, bucket: usize) {
        let mut has_more = self.round(set, bucket, "pause");
        while has_more {
            has_more = self.round(set, bucket, "next");
        }
    }

    /// Writers who use the old count get `WRONGBUCKET` from now on.
    pub fn switch(&mut self, set: &mut BucketSet) {
        for bucket in 0..self.cursors.len() {
            if !set.ok(split(bucket, "state"))[4].matches("'paused'") {
                self.pause(set, bucket);
            }
        }
        assert_eq!(set.ok(split(0, "switch").arg(&self.cursors)), Reply::Int(1));
    }

    pub fn end(self, set: &mut BucketSet) {
        (0..2 * self.cursors.len()).for_each(|bucket| _ = set.ok(split(bucket, "end")));
    }

    /// Returns whether anything is left to copy.
    fn round(&mut self, set: &mut BucketSet, bucket: usize, step: &str) -> bool {
        let (count, cursor) = (self.cursors.len(), self.cursors[bucket]);
        let (argument, option) =
            if step == "start" { (2 * count as i64, "REPLACE") } else { (cursor, "") };
        let round = set.ok(split(bucket, step).arg(argument));
        let keys =
            [format!("game:{bucket}:split{{game:{bucket}}}"), format!("game:{}", bucket + count)];
        for (key, chunk) in keys.iter().zip(round[4].items()) {
            set.ok(cmd("LB.FILL").arg((key, cursor, chunk.bytes())).words(option));
        }
        self.cursors[bucket] = round[0].int();
        round[1].int() + round[2].int() > 0
    }
}

fn split(bucket: usize, step: &str) -> Command {
    cmd(&format!("LB.SPLIT game:{bucket} {step}"))
}
