//! The table of targets for CPU. To add a row, describe its work and list it in [`ROWS`].

use crate::options::Variant;
use crate::servers::Instance;
use crate::workload::Size;
use crate::workload::data::{BUCKETS, Dataset, FOUR_PERIODS, PLAIN, Shape, WEEK, WITH_DATA};
use crate::workload::work::{
    AROUND, FEED, FIRST_PAGE_UNDER_WRITES, INCREMENT, INCREMENT_EACH, RANGE, RANK,
    TOP_UNDER_WRITES, Work, work,
};

pub const COLUMNS: [Size; 4] =
    [Size::THOUSAND, Size::boards_of(20_000, 30), Size::HUNDRED_THOUSAND, Size::TEN_MILLION];

/// A cell without a target.
const NONE: f64 = f64::NAN;

/// Each row has a target for each of the [`COLUMNS`]: how many times the peer's CPU must be
/// rankboard's. Rows run in this order. The RDB is loaded last, as that lays the data out anew.
#[rustfmt::skip]
pub const ROWS: &[TargetRow] = &[
    commands(INCREMENT_AND_RANK,      [1.1,  1.6,  2.0,  5.0]).in_every_variant(),
    commands(FIRST_COME_INCREMENT,    [NONE, NONE, NONE, 8.0]).on(Data::FirstCome),
    commands(BARE_INCREMENT,          [NONE, 0.9,  1.25, 3.5]).in_every_variant(),
    commands(MINCRBY,                 [2.0,  NONE, 4.0,  8.0]).one_board(),
    commands(FEED,                    [2.0,  NONE, 4.0,  8.0]).one_board().in_every_variant(),
    commands(INCREMENT_FOUR_PERIODS,  [NONE, NONE, 5.0,  8.0]).one_board().in_every_variant().on(Data::FourPeriods),
    commands(RANK,                    [0.85, 1.1,  1.7,  4.0]).in_every_variant(),
    commands(AROUND,                  [NONE, NONE, NONE, 6.0]),
    commands(TOP_UNDER_WRITES,        [3.0,  NONE, 3.0,  4.0]).one_board(),
    commands(FIRST_PAGE_UNDER_WRITES, [3.0,  NONE, 3.0,  4.0]).one_board(),
    commands(RANGE_AS_JSON,           [2.0,  NONE, 3.0,  5.0]).one_board(),
    commands(SCREEN_WITH_DATA,        [NONE, NONE, 2.0,  3.0]).one_board().on(Data::DisplayNames),
    commands(RANK_IN_WINDOW,          [NONE, NONE, 10.0, NONE]).one_small_board().on(Data::Week),
    commands(FRIENDS,                 [NONE, NONE, NONE, 6.0]).one_board(),
    commands(GLOBAL_RANK,             [NONE, NONE, NONE, 9.0]).large_board().on(Data::Buckets),
    commands(GLOBAL_TOP,              [NONE, NONE, NONE, 20.0]).large_board().on(Data::Buckets),
    row(BULK_LOAD,                    [NONE, NONE, NONE, 5.0]).large_board(),
    row(RDB_SAVE,                     [NONE, NONE, NONE, 2.0]).large_board(),
    row(RDB_LOAD,                     [NONE, NONE, NONE, 3.0]).large_board(),
];

const INCREMENT_AND_RANK: Work = work(
    "Increment with its rank",
    "ZINCRBY {key} {delta} {member} ; ZREVRANK {key} {member}",
    INCREMENT.requests[1],
);

const FIRST_COME_INCREMENT: Work = work(
    "Increment, beside first-come Lua",
    "EVALSHA {lua} 1 {key} {delta} {member} {countdown}",
    INCREMENT.requests[1],
)
.lua(
    "local key, member = KEYS[1], ARGV[2]
     local score = math.floor((redis.call('ZSCORE', key, member) or 0) / 1e9) + ARGV[1]
     redis.call('ZADD', key, score * 1e9 + ARGV[3], member)
     return {redis.call('ZREVRANK', key, member) + 1, score}",
);

const BARE_INCREMENT: Work = INCREMENT.named("Increment, beside a bare ZINCRBY");

const MINCRBY: Work = work(
    "LB.MINCRBY, per member of 100",
    FEED.requests[0],
    "LB.MINCRBY {key} ( {delta} {member} )x100",
)
.per(100);

const INCREMENT_FOUR_PERIODS: Work = work(
    "Four periods, a quarter of the size each",
    "EVALSHA {lua} 4 total month week day {delta} {member}",
    INCREMENT.requests[1],
)
.lua(INCREMENT_EACH);

const RANGE_AS_JSON: Work = work(
    "100 rows at a random depth, as JSON",
    RANGE.requests[0],
    "LB.RANGE {key} {depth+1} {depth+100} JSON",
)
.long_reply();

/// The peer's requests cannot follow from its replies, so they are made to cost the same: the names of
/// the top are always those of the same members, and only one of the two searches for me is cold.
const SCREEN_WITH_DATA: Work = work(
    "Top 50 with data, my rank and 5 + 5 around me",
    "ZREVRANGE {key} 0 49 WITHSCORES ; HMGET names ( {fixed-id} )x50 ; ZREVRANK {key} {fixed-id} ;
     ZREVRANGE {key} {depth} {depth+10} WITHSCORES ; HMGET names ( {member} )x11",
    "LB.TOP {key} 50 WITHDATA ; LB.AROUND {key} {member} 5 5 WITHDATA",
)
.long_reply();

/// The peer's ranks are stale by up to a thousand writes. The figure is for a read and its share of the rest.
const RANK_IN_WINDOW: Work = work(
    "A rank in the last 7 days, under writes",
    "ZUNIONSTORE week 7 ( day:{repetition} )x7 ; ( ZREVRANK week {member} ; )x10000
     ( ZINCRBY day:0 {delta} {member} ; )x1000",
    "( LB.RANK {key} {member} PERIOD last:7d ; )x10000 ( LB.INCRBY {key} {delta} {member} ; )x1000",
)
.per(10_000);

/// The peer sorts plain numbers, which needs no comparator, and is spared the scores.
const FRIENDS: Work = work(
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
.long_reply();

/// The script ignores ties, in the peer's favour.
const GLOBAL_RANK: Work = work(
    "Global rank, 128 buckets",
    "EVALSHA {lua} 129 {key} ( {bucket} )x128 {member}",
    "LB.RANK {key} {member} BUCKETS 128",
)
.lua(
    "local call, keys, rank = redis.call, KEYS, 1
     local above = '(' .. call('ZSCORE', keys[1], ARGV[1])
     for i = 2, #keys do rank = rank + call('ZCOUNT', keys[i], above, '+inf') end
     return rank",
);

/// The script favours the peer: it reads only ten rows of each bucket, which need not hold the true
/// top 100, and it sorts plain numbers, which needs no comparator.
const GLOBAL_TOP: Work = work(
    "Global top 100, 128 buckets",
    "EVALSHA {lua} 128 ( {bucket} )x128",
    "LB.TOP {key} 100 BUCKETS 128",
)
.lua(
    "local call, order, members, n, top = redis.call, {}, {}, 0, {}
     for _, key in ipairs(KEYS) do
       local rows = call('ZREVRANGE', key, '0', '9', 'WITHSCORES')
       for i = 1, #rows, 2 do
         n = n + 1
         order[n], members[n] = rows[i + 1] * 2048 + n, rows[i]
       end
     end
     table.sort(order)
     for i = 1, 100 do
       local packed = order[n + 1 - i]
       top[2 * i - 1], top[2 * i] = members[packed % 2048], math.floor(packed / 2048)
     end
     return top",
)
.long_reply();

const BULK_LOAD: Measure = Measure::Load("Bulk load, per member");
const RDB_SAVE: Measure = Measure::Job("RDB save, per member", Instance::time_save);
const RDB_LOAD: Measure = Measure::Job("RDB load, per member", Instance::time_reload);

/// The data set that a row runs on. Each is loaded once for all its rows of one size.
#[derive(Clone, Copy, PartialEq)]
pub enum Data {
    Plain,
    /// The peer packs a falling clock into the last nine digits of each score.
    FirstCome,
    /// The size counts the entries of all four periods together.
    FourPeriods,
    Buckets,
    DisplayNames,
    Week,
}

impl Data {
    pub const ALL: [Self; 6] = [
        Self::Plain,
        Self::FirstCome,
        Self::FourPeriods,
        Self::Buckets,
        Self::DisplayNames,
        Self::Week,
    ];

    pub fn dataset(self, variant: Variant, size: Size) -> Dataset {
        let mut shape = match self {
            Self::Plain | Self::Buckets => PLAIN,
            Self::FirstCome => Shape { score: ["{points}{countdown}", "{points}"], ..PLAIN },
            Self::FourPeriods => FOUR_PERIODS,
            Self::DisplayNames => WITH_DATA,
            Self::Week => WEEK,
        };
        // The usual scores lie so far apart on a smaller board that few increments would change a rank.
        if !is_large(size) {
            shape = shape.with_lognormal_scores();
        }
        if variant == Variant::MixedIds {
            shape = shape.with_mixed_ids();
        }
        shape.sized(match self {
            Self::Plain | Self::FirstCome | Self::DisplayNames | Self::Week => size,
            Self::FourPeriods => Size::one_board(size.members / 4),
            Self::Buckets => Size { boards: BUCKETS, ..size },
        })
    }
}

fn is_large(size: Size) -> bool {
    size.per_board() > 100_000
}

#[derive(Clone, Copy)]
pub enum Measure {
    Commands(Work),
    /// The load of the data set itself, per member.
    Load(&'static str),
    /// A job on the whole data set that returns its microseconds of server CPU, shown per member.
    Job(&'static str, fn(&mut Instance) -> f64),
}

#[derive(Clone, Copy)]
pub struct TargetRow {
    pub measure: Measure,
    pub data: Data,
    targets: [f64; 4],
    fits: fn(Size) -> bool,
    in_every_variant: bool,
}

const fn row(measure: Measure, targets: [f64; 4]) -> TargetRow {
    TargetRow { measure, data: Data::Plain, targets, fits: |_| true, in_every_variant: false }
}

const fn commands(work: Work, targets: [f64; 4]) -> TargetRow {
    row(Measure::Commands(work), targets)
}

impl TargetRow {
    const fn on(self, data: Data) -> Self {
        Self { data, ..self }
    }

    /// For work that takes a hundred members from the same board.
    const fn one_board(self) -> Self {
        Self { fits: |size| size.boards == 1, ..self }
    }

    /// For work that would take the peer seconds at a time on a large board.
    const fn one_small_board(self) -> Self {
        Self { fits: |size| size.boards == 1 && !is_large(size), ..self }
    }

    const fn large_board(self) -> Self {
        Self { fits: is_large, ..self }
    }

    const fn in_every_variant(self) -> Self {
        Self { in_every_variant: true, ..self }
    }

    pub fn name(&self) -> &'static str {
        match self.measure {
            Measure::Commands(Work { name, .. }) | Measure::Load(name) | Measure::Job(name, _) => {
                name
            }
        }
    }

    pub fn applies_to(&self, variant: Variant, size: Size) -> bool {
        (self.fits)(size) && (self.in_every_variant || variant == Variant::Plain)
    }

    pub fn target(&self, size: Size) -> Option<f64> {
        let column = COLUMNS.iter().position(|&column| column == size)?;
        Some(self.targets[column]).filter(|target| !target.is_nan())
    }
}
