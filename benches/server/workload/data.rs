//! Data sets: what their members and scores look like, and how they are loaded.

use super::size::Size;

/// How many boards a global read spans.
pub const BUCKETS: u64 = 128;

/// Noon of 22 March 2026 in Unix microseconds, at which data sets with days set the test clock.
pub const SUNDAY: u64 = 1_774_180_800_000_000;
/// The length of the data in [`WITH_DATA`].
pub const DATA_BYTES: usize = "name:".len() + 13;

#[derive(Clone, Copy)]
pub struct Dataset {
    pub shape: Shape,
    pub size: Size,
}

/// A kind of data, at any size. Its texts are templates, and those in pairs are one for each side.
#[derive(Clone, Copy)]
pub struct Shape {
    /// What `{member}`, `{score}` and `{delta}` stand for.
    pub member: &'static str,
    pub score: [&'static str; 2],
    pub delta: [&'static str; 2],
    /// What `{points}`, a random whole score, stands for.
    pub points: &'static str,
    /// Runs once, before the load.
    pub create: [&'static str; 2],
    /// Adds one batch of members.
    pub load: [&'static str; 2],
    /// Nine requests in ten go to the same ten members.
    pub hot: bool,
}

/// Random 13-byte ids with skewed scores.
pub const PLAIN: Shape = Shape {
    member: "{id}",
    score: ["{points}"; 2],
    delta: ["{gain}"; 2],
    points: "{skewed}",
    create: [""; 2],
    load: ["ZADD {key} ( {score} {member} )x{batch}", "LB.MSET {key} ( {score} {member} )x{batch}"],
    hot: false,
};

/// Every member is in the total, the month, the week and the day. The peer has a key for each.
pub const FOUR_PERIODS: Shape = Shape {
    create: ["", "LB.CREATE {key} MONTHLY 2 WEEKLY 2 DAILY 2"],
    load: [
        "ZADD total ( {score} {member} )x{batch} ; ZADD month ( {score} {member} )x{batch} ;
         ZADD week ( {score} {member} )x{batch} ; ZADD day ( {score} {member} )x{batch}",
        "LB.MSET {key} PERIOD all ( {score} {member} )x{batch}",
    ],
    ..PLAIN
};

/// Each member has an entry in one of the last seven days, which keeps the peer's union at its smallest.
pub const WEEK: Shape = Shape {
    create: [
        "",
        "CONFIG SET rankboard.test-clock {sunday} ; LB.CREATE {key} DAILY 7 NOTOTAL ROLLING 7d",
    ],
    load: [
        "ZADD day:{days-ago} ( {score} {member} )x{batch}",
        "LB.MSET {key} PERIOD daily-{days-ago} ( {score} {member} )x{batch}",
    ],
    ..PLAIN
};

/// Each member has a display name, which the peer keeps in a hash.
pub const WITH_DATA: Shape = Shape {
    load: [
        "ZADD {key} ( {score} {member} )x{batch} ; HSET names ( {member} name:{id} )x{batch}",
        "LB.MSET {key} WITHDATA ( {score} {member} name:{id} )x{batch}",
    ],
    ..PLAIN
};

impl Shape {
    pub const fn with_mixed_ids(self) -> Self {
        Self { member: "{mixed-id}", ..self }
    }

    /// These scores lie closer together, so an increment passes more members.
    pub const fn with_lognormal_scores(self) -> Self {
        Self { points: "{lognormal}", ..self }
    }

    pub const fn sized(self, size: Size) -> Dataset {
        Dataset { shape: self, size }
    }
}
