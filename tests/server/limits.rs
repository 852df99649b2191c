//! Every limit: a command works at it, and is refused quickly and without a trace just past it.

use rankboard::limits::LOOKUPS;

use crate::showcase::signed;
use crate::support::{Command, Server, cmd, micros, millis};

const NOW: &str = "2026-03-09T12:00Z";

/// A server that the system kills if it takes too much memory or processor time.
struct Confined(Server);

impl Confined {
    fn start() -> Self {
        let mut server = Server::start();
        server.confine(1500 << 20, 100);
        server.set_clock(micros(NOW));
        Self(server)
    }

    fn cpu_seconds(&mut self) -> f64 {
        let mut seconds = |field| self.0.info("INFO cpu", field).unwrap().parse::<f64>().unwrap();
        seconds("used_cpu_user") + seconds("used_cpu_sys")
    }

    #[track_caller]
    fn refuses(&mut self, command: impl Into<Command>, error: &str) {
        let mut command = command.into();
        let (digest, start) = (self.0.digest(), self.cpu_seconds());
        let reply = self.0.call(&command);
        let seconds = self.cpu_seconds() - start;
        command.0.truncate(6);
        command.0.iter_mut().for_each(|word| word.truncate(40));
        assert!(reply.matches(&format!("ERR ...{error}...")), "{command} -> {reply}");
        // Far above what any machine needs, and far below what work of the square of the input takes.
        assert!(seconds < 5.0, "{command} took {seconds} s to refuse");
        assert_eq!(self.0.digest(), digest);
    }

    /// The command for `limit` works, and the next is refused with the limit in the error.
    #[track_caller]
    fn holds(&mut self, limit: usize, command: impl Fn(usize) -> Command) {
        self.holds_saying(limit, &limit.to_string(), command);
    }

    #[track_caller]
    fn holds_saying(&mut self, limit: usize, error: &str, command: impl Fn(usize) -> Command) {
        self.refuses(command(limit + 1), error);
        let reply = self.0.call(command(limit));
        assert!(!reply.is_error(), "at the limit: {reply}");
    }

    /// A state at the limits is one that the loader takes.
    fn reloads(mut self) {
        let digest = self.0.digest();
        self.0.ok("DEBUG RELOAD");
        assert_eq!(self.0.digest(), digest);
    }
}

/// `line`, with `?` replaced.
fn with(line: &str, word: &str) -> Command {
    cmd(&line.replace('?', word))
}

/// `start`, and then `item` for each number below `count`.
fn listing(start: &str, item: &str, count: usize) -> Command {
    (0..count).fold(with(start, &count.to_string()), |all, n| {
        all.words(&item.replace('?', &n.to_string()))
    })
}

#[test]
fn lengths() {
    let mut server = Confined::start();
    server.0.ok("LB.CREATE k SEASONS 1");
    for line in [
        "LB.SET k 1 ? BEST",
        "LB.INCRBY k 1 ?",
        "LB.INCRBY k 1 ? ID ?",
        "LB.INCRBY k 1 ann ID ?",
        "LB.INCRBYALL k 1 other 1 ?",
        "LB.MSET k BEST 1 ann 2 ?",
        "LB.MINCRBY k 1 ?",
        "LB.FEED k ? 1 * 1 ann",
        "LB.SETOFFSET k ? 2",
        "LB.OFFSET k ?",
        "LB.RANK k ?",
        "LB.AROUND k ? 1 1",
        "LB.AMONG k MEMBERS 1 ?",
        "LB.RANKOF k 1 MEMBER ?",
        "LB.STANDINGS k ?",
        "LB.CARD k ACROSS 1 ?",
        "LB.HIDE k ?",
        "LB.UNHIDE k ?",
        "LB.MOVE k league ?",
        "LB.SET k 1 ann BEST DATA ?",
        "LB.INCRBY k 1 ann DATA ?",
        "LB.MSET k BEST WITHDATA 9 ann ?",
        "LB.SETDATA k ann ?",
        "LB.SETDATA k ? x",
        "LB.HISTORY k ? season 1",
        "LB.MERGE k ann ?",
        "LB.MERGE k ? ann",
        "LB.REM other ?",
        "LB.REMFROM other total ?",
    ] {
        server.holds(4096, |len| with(line, &"x".repeat(len)));
    }
    server.holds(128, |len| with("LB.SEASON k ?", &"x".repeat(len)));
    server.0.check(with("LB.FEED k queue 1 * 1 ?", &"x".repeat(4097)), "[0, 0, [['1', ...4096']]]");
    server.0.ok(with("ZADD zset 1 ?", &"x".repeat(4097)));
    server.refuses("LB.FROMZSET k zset", "4096");
    server.reloads();
}

#[test]
fn the_longest_cursor_is_taken_back() {
    let mut server = Confined::start();
    let (order, score) = (["asc"; 8].join("#"), ["-9223372036854775807.999999999"; 8].join("#"));
    server.0.ok(cmd("LB.CREATE k SEASONS 1 NOTOTAL ORDER").arg(order));
    server.0.ok(cmd("LB.SEASON k").arg([0xff_u8; 128].to_vec()));
    for byte in [0xfe_u8, 0xff] {
        server.0.ok(cmd("LB.SET k").arg(&score).arg(vec![byte; 4096]));
        server.0.ok(cmd("LB.HIDE bans").arg(vec![byte; 4096]));
    }
    for listing in ["LB.PAGE k", "LB.HIDDEN bans"] {
        assert_eq!(server.0.scan(|cursor| cmd(listing).arg(cursor).arg(1)).len(), 2);
    }
}

#[test]
fn settings_scores_and_times() {
    let mut server = Confined::start();
    server.holds(8, |n| with("LB.CREATE wide ORDER ?", &vec!["asc"; n].join("#")));
    server.holds(8, |n| with("LB.SET wide ? ann", &vec!["1"; n].join("#")));
    for kind in ["HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY", "SEASONS"] {
        server.holds(100_000, |n| cmd("LB.CREATE k").arg(kind).arg(n));
        server.holds(100_000, |n| cmd("LB.ALTER k").arg(kind).arg(n));
    }
    for setting in ["GRACE", "IDWINDOW"] {
        server.holds(100 * 366 * 86_400_000, |n| cmd("LB.ALTER k").arg(setting).arg(n));
    }
    for unit in ["d", "h", "m"] {
        server.holds(1440, |n| cmd("LB.ALTER k FORCE ROLLING").arg(format!("{n}{unit}")));
    }
    server.holds(4, |n| {
        cmd("LB.CREATE windows ROLLING").arg(["2d", "2h", "2m", "3d", "3h"][..n].join(","))
    });
    server.holds(1_000_000, |n| cmd("LB.ALTER k WATCHTOP").arg(n));
    server.holds(1024, |n| cmd("LB.CREATE set:0 BUCKETS").arg(n));
    server.holds(4_000_000_000, |n| cmd("LB.CREATE capped CAP").arg(n));

    server.holds(i64::MAX as usize, |n| cmd("LB.INCRBY k").arg(n).arg("high"));
    server.holds(i64::MAX as usize + 1, |n| with("LB.INCRBY k -? low", &n.to_string()));
    server.refuses("LB.INCRBY k 0.000000001 high", "overflow");
    server.refuses("LB.INCRBY k -0.000000001 low", "overflow");
    let at = |micros| cmd("LB.INCRBY k 1 ann AT").arg(millis(micros));
    server.holds_saying(600_000_000, "10 minutes", |lead| at(micros(NOW) + lead as i64));
    server.holds_saying(0, "seconds", |below| at(100_000_000_000_000 - below as i64));
    server.reloads();
}

#[test]
fn batches() {
    let mut server = Confined::start();
    for (start, item) in [
        ("LB.MSET k", "? m?"),
        ("LB.MINCRBY k", "1 m?"),
        ("LB.FEED k queue", "? * 1 m?"),
        ("LB.AMONG k MEMBERS ?", "m?"),
        ("LB.HIDE k", "m?"),
        ("LB.UNHIDE k", "m?"),
        ("LB.REMFROM k total", "m?"),
        ("LB.REM k", "m?"),
    ] {
        server.holds(10_000, |count| listing(start, item, count));
    }
    server.0.ok(listing("ZADD zset", "? m?", 100_001));
    server.holds(100_000, |to| cmd("LB.FROMZSET copy zset 1").arg(to));
    server.refuses("LB.FROMZSET copy zset", "100000");
    server.0.ok("LB.SET copy -1 last");
    server.holds(100_000, |to| cmd("LB.REMRANGE copy 1").arg(to));
}

#[test]
fn entries_that_a_store_reads() {
    let mut server = Confined::start();
    server.0.ok(listing("LB.MSET k:0", "1 m?", 10_000));
    server.0.all_ok((1..100).map(|n| format!("COPY k:0 k:{n}")));
    server.0.ok("LB.SET k:100 1 last");
    let store = |boards| listing("LB.STORE sum k:0 ACROSS ?", "k:?", boards);
    server.holds_saying(100, "1000000", store);
    server.0.check("LB.SCORE sum m9999", "'100'");
}

#[test]
fn data_counts_towards_the_bytes_of_a_write() {
    let mut server = Confined::start();
    let entry = format!("1 '' {}", "d".repeat(4096));
    server.holds_saying(4096, "too many bytes", |n| listing("LB.MSET k WITHDATA", &entry, n));
}

#[test]
fn rows() {
    let mut server = Confined::start();
    for board in ["k:0", "k:1"] {
        server.0.ok(listing(&format!("LB.MSET {board}"), &format!("? {board}:?"), 10_000));
    }
    server.0.all_ok([cmd("LB.SET k:0 -1 last"), listing("LB.HIDE bans", "m?", 10_000)]);
    server.0.ok("LB.HIDE bans last");
    for spread in ["", "BUCKETS 2"] {
        for read in ["LB.TOP k:0 ?", "LB.RANGE k:0 -? -1", "LB.PAGE k:0 0 ?"] {
            server.holds(10_000, |n| with(read, &n.to_string()).words(spread));
        }
        server.holds(10_000, |n| cmd("LB.AROUND k:0 last 0").arg(n - 1).arg("FILL").words(spread));
        server.refuses(cmd("LB.TOP k:0").arg(i64::MAX).words(spread), "LB.PAGE");
    }
    server.holds(10_000, |n| cmd("LB.RANGE k:0 -inf +inf BYSCORE LIMIT 0").arg(n));
    server.holds(10_000, |n| cmd("LB.TOP k:0").arg(n).arg("JSON"));
    server.0.ok("LB.CREATE days DAILY 100000");
    server.holds(10_000, |n| cmd("LB.HISTORY days ann daily").arg(n));
    server.holds(10_000, |n| cmd("LB.HIDDEN bans 0").arg(n));
}

#[test]
fn boards_and_sources() {
    let mut server = Confined::start();
    server.holds(1023, |n| listing("LB.INCRBYALL first ?", "k:?", n).words("1 ann"));
    server.holds(1023, |n| listing("LB.CARD first ACROSS ?", "k:?", n));
    server.holds(1024, |n| cmd("LB.TOP k:0 10 BUCKETS").arg(n));
    server.holds(LOOKUPS / 1024, |n| listing("LB.AMONG k:0 BUCKETS 1024 MEMBERS ?", "m?", n));

    server.0.all_ok((0..10_000).map(|n| format!("LB.SETOFFSET first {n} 1")));
    server.refuses("LB.SETOFFSET first another 1", "10000");
    server.refuses("LB.FEED first another 1 * 1 ann", "10000");
    server.0.check("LB.FEED first 0 2 * 1 ann", "[1, 0, []]");
    server.reloads();
}

#[test]
fn members_times_periods() {
    let mut server = Confined::start();
    let mut replica = server.0.replica();
    server.0.ok("LB.CREATE k HOURLY 100000");
    let event = |all: Command, hours: i64| {
        all.words("1 m0").arg(millis(micros(NOW) - hours * 3_600_000_000))
    };
    server.0.ok((0..999).fold(cmd("LB.MINCRBY k WITHTIME"), event));
    server.holds(LOOKUPS / 1000, |n| listing("LB.HIDE k", "other?", n));
    server.holds(LOOKUPS / 1000, |n| listing("LB.UNHIDE k", "other?", n));
    server.holds(LOOKUPS / 1000, |n| listing("LB.REM k", "m?", n));
    replica.assert_mirrors(&mut server.0);
}

#[test]
fn a_huge_argument_costs_no_more_than_reading_it() {
    let mut server = Confined::start();
    server.0.ok("LB.CREATE k DAILY 1 SEASONS 1");
    for filler in ["9", "#", "."] {
        let huge = filler.repeat(8 << 20);
        for (before, after) in [
            ("LB.INCRBY k", "ann"),
            ("LB.INCRBY k 1 ann AT", ""),
            ("LB.FEED k queue", "* 1 ann"),
            ("LB.FEED k queue AFTER", "1 * 1 ann"),
            ("LB.REMFROM k", "ann"),
            ("LB.REM k PERIOD", ""),
            ("LB.CLEAR k", ""),
            ("LB.MOVE k other ann PERIOD", ""),
            ("LB.TOP k", ""),
            ("LB.TOP k 1 PERIOD", ""),
            ("LB.TOP k 1", ""),
            ("LB.PAGE k", "1"),
            ("LB.RANGE k 1", ""),
            ("LB.REMRANGE k 1", "BYSCORE"),
            ("LB.HISTORY k ann", "1"),
            ("LB.SETDATA k ann", ""),
            ("LB.STORE new k PERIOD", ""),
            ("LB.SEASON k name UNTIL", ""),
            ("LB.CREATE new ROLLING", ""),
            ("LB.CREATE new TZ", ""),
            ("LB.CREATE new ORDER", ""),
            ("LB.IMPORT new", ""),
            ("LB.APPLY k", ""),
        ] {
            server.refuses(cmd(before).arg(&huge).words(after), "");
        }
    }
    server.refuses("LB.INCRBY k 1e999999999999 ann", "out of range");
    server.0.check("LB.INCRBY k 1e-999999999999 ann", "[1, '0']");
}

/// Each change is two or three bytes here, and dozens of times that in memory.
#[test]
fn a_flood_of_tiny_changes_is_not_held_in_memory() {
    let mut server = Confined::start();
    // Each format's journal header, and its shortest change.
    for (head, change) in
        [(&[1, 0][..], &[13, 0][..]), (&[2, 0, 0, 0, 0, 0, 0, 0, 0, 0], &[7, 0, 0])]
    {
        let flood = change.repeat(15 << 20);
        let chunk = signed(&[&head[..2], &flood, &[1]].concat());
        server.refuses(cmd("LB.IMPORT k").arg(chunk), "");
        server.0.call(cmd("LB.APPLY k").arg([head, &flood].concat()));
    }
    server.0.check("DBSIZE", "0");
}

#[test]
fn one_huge_change_is_not_held_in_memory() {
    const PERIODS: usize = 15_000_000;
    let mut server = Confined::start();
    // Format 1 and the action, then a score for the empty member in that many periods.
    let head = postcard::to_vec(&([1_u8, 0, 0, 0], PERIODS)).unwrap();
    server.refuses(cmd("LB.APPLY k").arg([head, vec![0; 3 * PERIODS]].concat()), "damaged");
}
