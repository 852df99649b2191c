//! The commands that have no target, each beside its nearest counterpart on a sorted set.

use crate::options::Options;
use crate::report::{Row, Table};
use crate::servers::{Instance, Testbed};
use crate::support::cmd;
use crate::workload::data::PLAIN;
use crate::workload::fields::key;
use crate::workload::work::{INCREMENT_EACH, MSET, RANGE, SCORE, Work, work};
use crate::workload::{Side, Size};

/// Reads come first, and whatever leaves settings or other state on the board comes last. A write
/// that would change the size of the board is paired with its opposite.
#[rustfmt::skip]
const WORKS: &[Work] = &[
    work("LB.RANK SHARED", "", "LB.RANK {key} {member} SHARED"),
    SCORE.named("LB.SCORE"),
    work("LB.GET", "ZREVRANK {key} {member} ; ZSCORE {key} {member} ; ZCARD {key}", "LB.GET {key} {member}"),
    work("LB.TOP, 10 rows", "ZREVRANGE {key} 0 9 WITHSCORES", "LB.TOP {key} 10"),
    RANGE.named("LB.RANGE, 100 rows"),
    work("LB.CARD", "ZCARD {key}", "LB.CARD {key}"),
    work("LB.COUNT", "ZCOUNT {key} {score} 1000000", "LB.COUNT {key} {score} 1000000"),
    work("LB.RANKOF", "ZCOUNT {key} {score} +inf", "LB.RANKOF {key} {score}"),
    work("LB.STANDINGS", "ZREVRANK {key} {member} ; ZSCORE {key} {member}", "LB.STANDINGS {key} {member}"),
    work("LB.PERIODS", "", "LB.PERIODS {key}"),
    work("LB.INFO", "", "LB.INFO {key}"),

    work("LB.SET", "ZADD {key} {score} {member}", "LB.SET {key} {score} {member}"),
    MSET,
    work("LB.SET BEST", "ZADD {key} GT {score} {member}", "LB.SET {key} {score} {member} BEST"),
    work("LB.REM, then LB.SET", "ZREM {key} {member} ; ZADD {key} {score} {member}", "LB.REM {key} {member} ; LB.SET {key} {score} {member}"),
    work("LB.INCRBYALL, with two more boards", "EVALSHA {lua} 3 {key} region guild {delta} {member}", "LB.INCRBYALL {key} 2 region guild {delta} {member}")
        .lua(INCREMENT_EACH),
    work("LB.MOVE, there and back", "EVALSHA {lua} 2 {key} league {member} ; EVALSHA {lua} 2 league {key} {member}", "LB.MOVE {key} league {member} ; LB.MOVE league {key} {member}")
        .setup("ZADD league 1 resident", "LB.SET league 1 resident")
        .lua("redis.call('ZADD', KEYS[2], redis.call('ZSCORE', KEYS[1], ARGV[1]), ARGV[1])
              return redis.call('ZREM', KEYS[1], ARGV[1])"),
    work("LB.FROMZSET of 100, then DEL", "ZRANGESTORE copy source 0 -1 ; DEL copy", "LB.FROMZSET copy source ; DEL copy")
        .setup(SOURCE, SOURCE),
    work("LB.CREATE, then DEL", "", "LB.CREATE created DAILY 7 TZ Europe/Paris ; DEL created"),

    work("LB.HIDE, then LB.UNHIDE", "", "LB.HIDE {key} {member} ; LB.UNHIDE {key} {member}"),
    work("LB.HIDDEN, 100 members", "", "LB.HIDDEN {key} 0 100").setup("", "LB.HIDE {key} ( banned:{item} )x100"),
    work("LB.SETOFFSET", "", "LB.SETOFFSET {key} stream {item}"),
    work("LB.OFFSET", "", "LB.OFFSET {key} stream").setup("", "LB.SETOFFSET {key} stream 1"),
    work("LB.INCRBY ID", "", "LB.INCRBY {key} {delta} {member} ID event:{item}"),
    work("LB.ALTER", "", "LB.ALTER {key} GRACE {countdown}"),
    work("LB.SEASON, moving its start", "", "LB.SEASON {key} next AT 4{countdown}000").setup("", "LB.ALTER {key} SEASONS 2"),
];

const SOURCE: &str = "ZADD source ( {score} {member} )x100";
const TRANSFER: [&str; 2] = ["LB.EXPORT, per member", "LB.IMPORT, per member"];

pub fn run(options: &Options) {
    if !options.wants_any(WORKS.iter().map(|work| work.name).chain(TRANSFER)) {
        return;
    }
    for size in
        options.one_board_sizes(&[Size::THOUSAND, Size::HUNDRED_THOUSAND, Size::TEN_MILLION])
    {
        let mut table = Table::new(options, format!("Commands, {size}"));
        let mut testbed = Testbed::loaded(options, PLAIN.sized(size));
        if options.wants_any(TRANSFER) {
            transfer(&mut testbed, &mut table);
        }
        for work in WORKS.iter().filter(|work| options.wants(work.name)) {
            table.add(testbed.time(work));
        }
    }
}

fn transfer(testbed: &mut Testbed, table: &mut Table) {
    let members = testbed.data.size.members;
    // A small board goes many times, to outweigh the cost of reading the server's clock.
    let copies = 100_000u64.div_ceil(members);
    let mut chunks = Vec::new();
    let exporting = testbed.medians(TRANSFER[0], 3, |instance| {
        let job = |instance: &mut Instance| (0..copies).for_each(|_| chunks = export(instance));
        (instance.side == Side::Rankboard).then(|| instance.cost_of(job))
    });
    let importing = testbed.medians(TRANSFER[1], 3, |instance| {
        (instance.side == Side::Rankboard).then(|| {
            let cost = instance.cost_of(|instance| {
                for copy in 0..copies {
                    let import = |chunk| cmd(&format!("LB.IMPORT copy:{copy}")).arg(chunk);
                    instance.server.all_ok(chunks.iter().map(import));
                }
            });
            let delete = (0..copies).map(|copy| format!("DEL copy:{copy}"));
            instance.server.all_ok(delete);
            cost
        })
    });
    for (name, cost) in TRANSFER.into_iter().zip([exporting, importing]) {
        table.add(Row::new(name, "", cost, "µs").per(members * copies));
    }
}

fn export(instance: &mut Instance) -> Vec<Vec<u8>> {
    let (mut chunks, mut cursor) = (Vec::new(), "0".to_owned());
    loop {
        let reply = instance.server.ok(cmd("LB.EXPORT").arg(key(0)).arg(cursor));
        chunks.push(reply[1].bytes().to_vec());
        cursor = reply[0].text();
        if cursor == "0" {
            return chunks;
        }
    }
}
