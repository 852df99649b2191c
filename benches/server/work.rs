//! One job as each side does it, and the jobs that several suites time.

use crate::report::Target;

/// Deep enough that system calls hardly count.
pub const PIPELINE: usize = 1000;

#[derive(Clone, Copy)]
pub struct Work {
    pub name: &'static str,
    /// The peer's template, empty if sorted sets have no counterpart, then rankboard's.
    pub requests: [&'static str; 2],
    /// Run once, untimed.
    pub setup: [&'static str; 2],
    /// The script whose hash `{lua}` stands for.
    pub lua: &'static str,
    /// The cost of one use of the templates is divided by this.
    pub per: u32,
    /// Commands in flight.
    pub pipeline: usize,
    pub target: Target,
}

/// By default rankboard only has to be no slower.
pub const fn work(name: &'static str, peer: &'static str, ours: &'static str) -> Work {
    Work {
        name,
        requests: [peer, ours],
        setup: [""; 2],
        lua: "",
        per: 1,
        pipeline: PIPELINE,
        target: Target::TimesLess(1.0),
    }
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

    pub const fn per(self, per: u32) -> Self {
        Self { per, ..self }
    }

    pub const fn pipeline(self, pipeline: usize) -> Self {
        Self { pipeline, ..self }
    }

    pub const fn faster(self, times: f64) -> Self {
        let target = Target::TimesLess(times);
        Self { target, ..self }
    }

    /// A module pays more than the server for each element of a reply, so these have no target
    /// unless they are given one. A deep pipeline would only push their replies out of the cache.
    pub const fn long_reply(self) -> Self {
        let target = Target::None;
        Self { target, ..self }.pipeline(100)
    }

    /// The commands that the peer runs.
    pub fn peer(&self) -> String {
        let mut names = Vec::new();
        let words = [self.requests[0], self.lua]
            .into_iter()
            .flat_map(|text| text.split(|letter: char| !letter.is_ascii_uppercase()));
        for word in words {
            if word.starts_with('Z') && !names.contains(&word) {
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

pub const TOP: Work =
    work("Top 100", "ZREVRANGE {key} 0 99 WITHSCORES", "LB.TOP {key} 100").long_reply();

pub const PAGE: Work = work(
    "100 rows at a random depth",
    "ZREVRANGE {key} {start} {stop} WITHSCORES",
    "LB.RANGE {key} {from} {to}",
)
.long_reply();

pub const AROUND: Work =
    work("Around, 5 + 5", "EVALSHA {lua} 1 {key} {member}", "LB.AROUND {key} {member} 5 5").lua(
        "local rank = redis.call('ZREVRANK', KEYS[1], ARGV[1])
     local first = rank > 5 and rank - 5 or 0
     return {first + 1, redis.call('ZREVRANGE', KEYS[1], first, rank + 5, 'WITHSCORES')}",
    );

/// The peer sorts plain numbers, which needs no comparator, and is spared the scores.
pub const FRIENDS: Work = work(
    "100 friends",
    "EVALSHA {lua} 1 {key} ( {member} )x100",
    "LB.AMONG {key} MEMBERS 100 ( {member} )x100",
)
.lua(
    "local call, key, ranks, holder, rows = redis.call, KEYS[1], {}, {}, {}
     for i, member in ipairs(ARGV) do
       local rank = call('ZREVRANK', key, member)
       ranks[i], holder[rank] = rank, member
     end
     table.sort(ranks)
     for i, rank in ipairs(ranks) do rows[2 * i - 1], rows[2 * i] = rank + 1, holder[rank] end
     return rows",
)
.pipeline(100);

/// A script that increments a member on each of its keys.
pub const INCREMENT_EACH: &str = "local call, delta, member = redis.call, ARGV[1], ARGV[2]
     for i = 2, #KEYS do call('ZINCRBY', KEYS[i], delta, member) end
     return call('ZINCRBY', KEYS[1], delta, member)";

pub const REMOVE_HUNDRED: [&str; 2] =
    ["ZREM {key} ( {member} )x100", "LB.REM {key} ( {member} )x100"];
