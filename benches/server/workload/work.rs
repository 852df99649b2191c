//! One job as each side does it, and the jobs that several suites measure.

use super::data::Dataset;
use super::side::Side;
use super::template::Template;

/// Deep enough that system calls hardly count.
pub const PIPELINE: usize = 1000;

#[derive(Clone, Copy)]
pub struct Work {
    pub name: &'static str,
    /// The peer's template, empty if sorted sets have no counterpart, then rankboard's.
    pub requests: [&'static str; 2],
    /// Runs once, untimed.
    pub setup: [&'static str; 2],
    /// The script whose hash `{lua}` stands for.
    pub lua: &'static str,
    /// How many commands, events or members one use of the templates stands for.
    pub per: u64,
    /// Commands in flight.
    pub pipeline: usize,
}

pub const fn work(name: &'static str, peer: &'static str, ours: &'static str) -> Work {
    Work { name, requests: [peer, ours], setup: [""; 2], lua: "", per: 1, pipeline: PIPELINE }
}

impl Work {
    pub const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub const fn setup(self, peer: &'static str, ours: &'static str) -> Self {
        let setup = [peer, ours];
        Self { setup, ..self }
    }

    pub const fn lua(self, lua: &'static str) -> Self {
        Self { lua, ..self }
    }

    pub const fn per(self, per: u64) -> Self {
        Self { per, ..self }
    }

    pub const fn pipeline(self, pipeline: usize) -> Self {
        Self { pipeline, ..self }
    }

    /// A deep pipeline would push long replies out of the CPU's cache.
    pub const fn long_reply(self) -> Self {
        self.pipeline(100)
    }

    pub fn is_done_by(&self, side: Side) -> bool {
        !self.requests[side].is_empty()
    }

    pub fn template(&self, data: Dataset, side: Side, script_hash: &str) -> Template {
        Template::parse(&self.requests[side].replace("{lua}", script_hash), data, side)
    }

    /// The names of the commands that the peer runs.
    pub fn peer(&self) -> String {
        let mut names = Vec::new();
        let words = [self.requests[Side::Peer], self.lua]
            .into_iter()
            .flat_map(|text| text.split(|letter: char| !letter.is_ascii_uppercase()));
        for word in words {
            if (word.starts_with('Z') || word == "HMGET") && !names.contains(&word) {
                names.push(word);
            }
        }
        let prefix = if self.lua.is_empty() { "" } else { "Lua: " };
        format!("{prefix}{}", names.join(", "))
    }
}

pub const INCREMENT: Work =
    work("Increment", "ZINCRBY {key} {delta} {member}", "LB.INCRBY {key} {delta} {member}");

pub const RANK: Work = work("Rank", "ZREVRANK {key} {member}", "LB.RANK {key} {member}");

pub const SCORE: Work = work("Score", "ZSCORE {key} {member}", "LB.SCORE {key} {member}");

pub const FEED: Work = work(
    "LB.FEED, per event of 100",
    "( ZINCRBY {key} {delta} {member} ; )x100",
    "LB.FEED {key} queue ( {item} * {delta} {member} )x100",
)
.per(100);

pub const MSET: Work = work(
    "LB.MSET, per member of 100",
    "ZADD {key} ( {score} {member} )x100",
    "LB.MSET {key} ( {score} {member} )x100",
)
.per(100);

/// One command in ten is an increment, and the figure is the average of all ten.
pub const TOP_UNDER_WRITES: Work = work(
    "Top 100 under writes",
    "( ZREVRANGE {key} 0 99 WITHSCORES ; )x9 ZINCRBY {key} {delta} {member}",
    "( LB.TOP {key} 100 ; )x9 LB.INCRBY {key} {delta} {member}",
)
.per(10)
.long_reply();

pub const FIRST_PAGE_UNDER_WRITES: Work = work(
    "First page of 100 under writes",
    TOP_UNDER_WRITES.requests[0],
    "( LB.PAGE {key} 0 100 ; )x9 LB.INCRBY {key} {delta} {member}",
)
.per(10)
.long_reply();

pub const RANGE: Work = work(
    "100 rows at a random depth",
    "ZREVRANGE {key} {depth} {depth+99} WITHSCORES",
    "LB.RANGE {key} {depth+1} {depth+100}",
)
.long_reply();

pub const AROUND: Work =
    work("Around, 5 + 5", "EVALSHA {lua} 1 {key} {member}", "LB.AROUND {key} {member} 5 5").lua(
        "local rank = redis.call('ZREVRANK', KEYS[1], ARGV[1])
     local first = rank > 5 and rank - 5 or 0
     return {first + 1, redis.call('ZREVRANGE', KEYS[1], first, rank + 5, 'WITHSCORES')}",
    );

/// A script that increments a member on each of its keys.
pub const INCREMENT_EACH: &str = "local call, delta, member = redis.call, ARGV[1], ARGV[2]
     for i = 2, #KEYS do call('ZINCRBY', KEYS[i], delta, member) end
     return call('ZINCRBY', KEYS[1], delta, member)";

pub const REMOVE_HUNDRED: [&str; 2] =
    ["ZREM {key} ( {member} )x100", "LB.REM {key} ( {member} )x100"];
