//! The `LB.*` commands. A handler parses all its arguments, calls the engine, and replies.

mod admin;
mod args;
mod corrections;
mod info;
mod members;
mod overview;
mod queues;
mod reads;
mod scores;
mod settings;
mod split;
mod store;
mod transfer;

use args::{Args, Syntax};

use crate::host::{Access, Command, Declared, Keys, Registration};

const fn c_text(text: &str) -> &std::ffi::CStr {
    match std::ffi::CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("one NUL, at the end"),
    }
}

/// Each row is: name, access, keys, arity, handler; arguments; complexity; summary.
macro_rules! table {
    ($($name:literal $access:ident $keys:ident $arity:literal $handler:path; $($arguments:literal)*; $complexity:literal; $summary:literal;)*) => {
        &[$({
            const LINE: &str = concat!($name $(, " ", $arguments)*);
            struct Row;
            impl Declared for Row {
                const COMMAND: Command = Command {
                    name: c_text(concat!($name, "\0")),
                    access: Access::$access,
                    keys: Keys::$keys,
                    arity: -1,
                    syntax: LINE,
                    summary: $summary,
                    complexity: $complexity,
                    handler: |ctx, keyspace, args| $handler(ctx, keyspace, Args::new(args, &const { Syntax::new(LINE) }, $arity)?),
                };
            }
            Row::REGISTRATION
        }),*]
    };
}

pub static TABLE: &[Registration] = table! {
    "LB.CREATE" Grow First -2 admin::create;
        "key [BUCKETS n] [ORDER directions] [HOURLY n] [DAILY n] [WEEKLY n] [MONTHLY n] [YEARLY n] [SEASONS n] [NOTOTAL]"
        "[TZ zone] [DAYSTART hh:mm] [WEEKSTART day] [GRACE ms] [CAP n] [IDWINDOW ms]"
        "[ROLLING windows] [MOVEMENT kind] [WATCHTOP n] [DROPZERO] [DENSE] [FORCE]";
        c"O(1) for each board, or O(n) to adopt a plain board with CAP n"; c"Creates a board or a bucket set with settings, or adds those that it lacks.";
    "LB.ALTER" Trim First -3 admin::alter;
        "key [HOURLY n] [DAILY n] [WEEKLY n] [MONTHLY n] [YEARLY n] [SEASONS n] [GRACE ms] [IDWINDOW ms]"
        "[ROLLING windows] [MOVEMENT kind] [WATCHTOP n] [DROPZERO] [DENSE] [FORCE]";
        c"O(P) for P periods"; c"Changes a board's settings, or adds to them.";
    "LB.SEASON" Grow First -3 admin::season;
        "key name [AT start] [UNTIL end]";
        c"O(log S) for S seasons"; c"Starts, schedules or ends a season.";
    "LB.BUCKET" Read First 3 admin::bucket;
        "key member";
        c"O(1)"; c"Returns the key of a member's bucket in a set.";

    "LB.SET" Grow First -4 scores::set;
        "key score member [BEST] [DATA bytes] [AT time] [PERIOD period] [NX|XX] [KEEPTIME] [FORCE]"
        "[WITHPREV|WITHPERIODS] [SHARED] [LOCAL]";
        c"O(log N) for each period written"; c"Sets a member's score, and returns its rank.";
    "LB.INCRBY" Grow First -4 scores::increment;
        "key delta member [ID id] [DATA bytes] [AT time] [PERIOD period] [NX|XX] [KEEPTIME] [FORCE]"
        "[WITHPREV|WITHPERIODS] [SHARED] [LOCAL]";
        c"O(log N) for each period written"; c"Adds to a member's score in every period, and returns its rank.";
    "LB.MSET" Grow First -4 scores::set_many;
        "key [BEST] [FORCE] [PERIOD period] [WITHTIME] [WITHDATA] (score member [time] [data]) ...";
        c"O(log N) for each entry and period"; c"Sets many scores, all or none.";
    "LB.MINCRBY" Grow First -4 scores::increment_many;
        "key [PERIOD period] [WITHTIME] (delta member [time]) ...";
        c"O(log N) for each entry and period"; c"Adds to many scores, all or none.";
    "LB.INCRBYALL" Grow FirstAndCounted -5 scores::increment_all;
        "key n [other-key ...] delta member [ID id] [AT time]";
        c"O(log N) for each board and period"; c"Adds to a member's score on several boards, all or none.";
    "LB.FEED" Grow First -7 queues::feed;
        "key source [AFTER offset] (offset time delta member) ...";
        c"O(log N) for each event and period"; c"Takes increments from a queue, each exactly once.";
    "LB.OFFSET" Read First 3 queues::offset;
        "key source";
        c"O(log S) for S sources"; c"Returns the last offset taken from a source.";
    "LB.SETOFFSET" Grow First 4 queues::set_offset;
        "key source offset";
        c"O(log S) for S sources"; c"Sets the last offset taken from a source, or forgets the source.";

    "LB.REM" Trim First -3 members::remove;
        "key member ...";
        c"O(log N) for each member and period"; c"Removes members from every period.";
    "LB.REMFROM" Trim First -4 members::remove_from;
        "key period member ...";
        c"O(log N) for each member"; c"Removes members from one period.";
    "LB.REMRANGE" Trim First -4 corrections::remove_range;
        "key from to [BYSCORE] [PERIOD period] [LOCAL]";
        c"O(log N) for each entry removed"; c"Removes a span of ranks or scores from one period.";
    "LB.SETDATA" Grow First -4 corrections::set_data;
        "key member data [PERIOD period]";
        c"O(log N) for each period"; c"Sets the data of a member's entries.";
    "LB.MERGE" Grow First -4 corrections::merge;
        "key from-member into-member [BEST]";
        c"O(log N) for each period"; c"Folds one member into another in every period.";
    "LB.CLEAR" Trim First 3 admin::clear;
        "key period";
        c"O(1) for each period"; c"Empties one period or all of them, and keeps the board's settings.";
    "LB.HIDE" Grow First -3 members::hide;
        "key member ...";
        c"O(log N) for each member and period"; c"Takes members out of all ranks, while their scores still count up.";
    "LB.UNHIDE" Trim First -3 members::unhide;
        "key member ...";
        c"O(log N) for each member and period"; c"Puts hidden members back in their places.";
    "LB.MOVE" Grow Pair -4 members::move_member;
        "source-key destination-key member [PERIOD period]";
        c"O(log N) for each period"; c"Moves a member's entries to another board.";

    "LB.RANK" Read First -3 reads::rank;
        "key member [PERIOD period] [SHARED|DENSE] [ESTIMATE] [LOCAL|BUCKETS n|ACROSS n board ...]";
        c"O(log N) for each board"; c"Returns a member's rank, from 1.";
    "LB.SCORE" Read First -3 reads::score;
        "key member [PERIOD period] [LOCAL|BUCKETS n|ACROSS n board ...]";
        c"O(1) for each board"; c"Returns a member's score.";
    "LB.GET" Read First -3 reads::get;
        "key member [PERIOD period] [SHARED|DENSE] [WITHMOVE] [WITHDATA] [ESTIMATE]"
        "[LOCAL|BUCKETS n|ACROSS n board ...]";
        c"O(log N) for each board"; c"Returns a member's rank, score, time and percentile.";
    "LB.TOP" Read First -3 reads::top;
        "key count [PERIOD period] [SHARED|DENSE] [WITHTIME] [WITHMOVE] [WITHDATA] [JSON]"
        "[LOCAL|BUCKETS n|ACROSS n board ...]";
        c"O(log N) for each board, plus the rows"; c"Returns the leading rows.";
    "LB.RANGE" Read First -4 reads::range;
        "key from to [BYSCORE] [LIMIT offset count] [REV] [PERIOD period] [SHARED|DENSE] [WITHTIME] [WITHMOVE] [WITHDATA] [JSON]"
        "[LOCAL|BUCKETS n|ACROSS n board ...]";
        c"O(log N) plus the rows; O(log^2 N) for each of several boards"; c"Returns the rows between two ranks, percentiles or scores.";
    "LB.PAGE" Read First -4 reads::page;
        "key cursor count [REV] [PERIOD period] [SHARED|DENSE] [WITHTIME] [WITHMOVE] [WITHDATA] [JSON]"
        "[LOCAL|BUCKETS n|ACROSS n board ...]";
        c"O(log N) for each board, plus the rows"; c"Returns the next rows after a cursor.";
    "LB.AROUND" Read First -5 reads::around;
        "key member before after [FILL] [PERIOD period] [SHARED|DENSE] [WITHTIME] [WITHMOVE] [WITHDATA] [JSON]"
        "[LOCAL|BUCKETS n|ACROSS n board ...]";
        c"O(log N) for each board, plus the rows"; c"Returns the rows around a member.";
    "LB.AMONG" Read First -4 reads::among;
        "key [PERIOD period] [SHARED|DENSE] [WITHTIME] [WITHMOVE] [WITHDATA] [JSON]"
        "[LOCAL|BUCKETS n|ACROSS n board ...] MEMBERS n member ...";
        c"O(log N) for each member and board"; c"Ranks a list of members, such as friends.";
    "LB.CARD" Read First -2 reads::card;
        "key [PERIOD period] [LOCAL|BUCKETS n|ACROSS n board ...]";
        c"O(1) for each board"; c"Returns how many members are ranked.";
    "LB.COUNT" Read First -4 reads::count;
        "key min max [PERIOD period] [LOCAL|BUCKETS n|ACROSS n board ...]";
        c"O(log N) for each board"; c"Counts the members with scores between two bounds.";
    "LB.RANKOF" Read First -3 reads::rank_of;
        "key score [AT time] [MEMBER member] [PERIOD period] [SHARED|DENSE] [LOCAL|BUCKETS n|ACROSS n board ...]";
        c"O(log N) for each board"; c"Returns the rank that a score has or would take.";

    "LB.STANDINGS" Read First -3 overview::standings;
        "key member [LOCAL]";
        c"O(log N) for each kind of period"; c"Returns a member's rank and score in each current period.";
    "LB.HISTORY" Read First -5 overview::history;
        "key member kind count [SHARED|DENSE] [LOCAL]";
        c"O(log N) for each period"; c"Returns a member's rank and score in the last periods of a kind.";
    "LB.PERIODS" Read First -2 overview::periods;
        "key [LOCAL]";
        c"O(P) for P periods"; c"Lists the kept periods that have entries.";
    "LB.HIDDEN" Read First -4 overview::hidden;
        "key cursor count [LOCAL]";
        c"O(log N) plus the members returned"; c"Lists the hidden members.";
    "LB.INFO" Read First 2 info::info;
        "key";
        c"O(S) for S sources"; c"Returns a board's settings and size.";

    "LB.STORE" Grow FirstAndSource -3 store::store;
        "destination-key key [PERIOD period] [BEST] [LOCAL|ACROSS n board ...] [REPLACE]";
        c"O(N log N) for N entries read"; c"Makes a board from a period or a span of periods.";
    "LB.FROMZSET" Grow FirstAndSource -3 transfer::from_sorted_set;
        "key zset-key [from to] [PERIOD period]";
        c"O(log N) for each member copied"; c"Copies a sorted set, or some of its ranks, into one period.";
    "LB.EXPORT" Read First 3 transfer::export;
        "key cursor";
        c"O(log N) plus one chunk"; c"Returns the next chunk of a board's whole state.";
    "LB.IMPORT" Load First 3 transfer::import;
        "key chunk";
        c"O(log N) for each entry of the chunk"; c"Takes the next chunk from LB.EXPORT.";
    "LB.SPLIT" Raw First -3 split::split;
        "key step [argument ...]";
        c"O(log N) for each entry of the chunks"; c"Does one step of a reshard on a board or an old bucket.";
    "LB.FILL" Load First -4 split::fill;
        "key stamp chunk [REPLACE]";
        c"O(log N) for each entry of the chunk"; c"Gives a new bucket the next chunk from LB.SPLIT.";
    "LB.APPLY" Raw First 3 transfer::apply;
        "key changes";
        c"O(log N) for each change"; c"Internal: repeats a write on a replica or from the AOF.";
    "LB.RENDER" Private None 1 reads::render;
        ;
        c"O(1) for each row"; c"Internal: prepares a reply for the module's cache.";
};
