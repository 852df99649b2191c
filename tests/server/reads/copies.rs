//! Reads of entries that several boards share.

use super::Call;
use crate::support::{Cluster, Reply, Server};

/// Each of these keys is in another third of a cluster's slots.
const BOARDS: [&str; 3] = ["a", "b", "c"];
const ACROSS: &str = "ACROSS 2 b c";
/// Each member with its score and its boards, best first. All have the same time.
const ENTRIES: [(&str, u32, &str); 7] = [
    ("zoe", 30, "abc"),
    ("bob", 20, "b"),
    ("amy", 10, "ab"),
    ("cy", 10, "abc"),
    ("dee", 10, "c"),
    ("eve", 5, "bc"),
    ("fay", 1, "abc"),
];

/// Runs `check` on one server and in a cluster, both of which hold [`ENTRIES`].
fn with_equal_entries(check: impl Fn(Call)) {
    let mut server = Server::start();
    let mut cluster = Cluster::start(3, 0);
    let mut owners = BOARDS.map(|key| cluster.owner(key));
    owners.sort();
    assert_eq!(owners, [0, 1, 2]);
    let calls: [Call; 2] = [&mut |read| server.call(read), &mut |read| cluster.call(read)];
    for call in calls {
        for (member, score, boards) in ENTRIES {
            for key in boards.chars() {
                assert!(
                    !call(format!("LB.SET {key} {score} {member} AT 1700000000000")).is_error()
                );
            }
        }
        check(call);
    }
}

/// The rows of all the boards, with a row for each copy of an entry.
fn all_rows(shared: bool) -> Vec<Reply> {
    let copies = |&(member, score, boards): &(_, _, &str)| vec![(member, score); boards.len()];
    let entries: Vec<_> = ENTRIES.iter().flat_map(copies).collect();
    let row = |(position, &(member, score)): (usize, &(&str, u32))| {
        let better = entries.iter().filter(|other| other.1 > score).count();
        let rank = 1 + if shared { better } else { position };
        Reply::Array(vec![rank.into(), Reply::bulk(member), Reply::bulk(score.to_string())])
    };
    entries.iter().enumerate().map(row).collect()
}

/// The pages of a whole listing.
fn pages(call: Call, size: usize, options: &str) -> Vec<Vec<Reply>> {
    let (mut cursor, mut pages) = ("0".to_owned(), Vec::new());
    while pages.is_empty() || cursor != "0" {
        assert!(pages.len() < 100, "the listing does not end");
        let reply = call(format!("LB.PAGE a {cursor} {size} {options}"));
        cursor = reply[0].text();
        pages.push(reply[1].items().to_vec());
    }
    pages
}

#[test]
fn pages_list_equal_entries_once_for_each_board() {
    with_equal_entries(|call| {
        for options in ["", "REV", "SHARED", "SHARED REV"] {
            let mut rows = all_rows(options.contains("SHARED"));
            if options.contains("REV") {
                rows.reverse();
            }
            for size in 1..=rows.len() + 1 {
                let expected: Vec<_> = rows.chunks(size).collect();
                let listed = pages(call, size, &format!("{options} {ACROSS}"));
                assert_eq!(listed, expected, "pages of {size} {options}");
            }
        }
    });
}

#[test]
fn a_page_goes_on_when_the_equal_entries_at_its_cursor_have_moved() {
    let mut server = Server::start();
    server.session("LB.INCRBYALL a 1 b 10 amy \n LB.SET a 5 bob");
    let first = server.ok("LB.PAGE a 0 1 ACROSS 1 b");
    assert_eq!(first[1].to_string(), "[[1, 'amy', '10']]");
    let next = format!("LB.PAGE a {} 1 ACROSS 1 b", first[0].text());
    server.check(&*next, "['...', [[2, 'amy', '10']]]");
    server.ok("LB.INCRBYALL a 1 b 1 amy");
    server.check(&*next, "['0', [[3, 'bob', '5']]]");
}

#[test]
fn the_other_reads_count_equal_entries_once_for_each_board() {
    with_equal_entries(|call| {
        for option in ["", "SHARED"] {
            let rows = all_rows(option == "SHARED");
            let mut read = |read: String| call(format!("{read} {option} {ACROSS}"));
            for from in 1..=rows.len() {
                assert_eq!(read(format!("LB.TOP a {from}")).items(), &rows[..from]);
                assert_eq!(read(format!("LB.RANGE a {from} -1")).items(), &rows[from - 1..]);
                assert_eq!(
                    read(format!("LB.RANGE a {from} {from}")).items(),
                    &rows[from - 1..from]
                );
            }
            // A member has the rank of its first copy.
            for (member, score, _) in ENTRIES {
                let first = rows.iter().position(|row| row[1].text() == member).unwrap();
                assert_eq!(read(format!("LB.RANK a {member}")), rows[first][0]);
                assert_eq!(read(format!("LB.RANKOF a {score} MEMBER {member}")), rows[first][0]);
                let around = &rows[first.saturating_sub(1)..first + 2];
                assert_eq!(read(format!("LB.AROUND a {member} 1 1")).items(), around);
            }
        }
        for (read, expected) in [
            ("LB.CARD a ACROSS 2 b c", "15"),
            ("LB.COUNT a 10 10 ACROSS 2 b c", "6"),
            (
                "LB.AMONG a ACROSS 2 b c MEMBERS 2 eve cy",
                "[[7, 'cy', '10', 1], [11, 'eve', '5', 2]]",
            ),
        ] {
            assert_eq!(call(read.into()).to_string(), expected, "{read}");
        }
    });
}

/// More copies than a range reads past its anchor, so the search has to stop among them.
#[test]
fn a_deep_range_finds_its_rows_among_many_equal_entries() {
    let mut server = Server::start();
    let set = |n| format!("LB.MSET k{n} WITHTIME 2 amy 1700000000000 1 bob 1700000000000");
    server.all_ok((0..1000).map(set));
    server.session(
        "LB.RANGE k0 500 500 BUCKETS 1000           -> [[500, 'amy', '2']]
         LB.RANGE k0 1000 1001 BUCKETS 1000         -> [[1000, 'amy', '2'], [1001, 'bob', '1']]
         LB.RANGE k0 1500 1500 SHARED BUCKETS 1000  -> [[1001, 'bob', '1']]",
    );
}

#[test]
fn a_cursor_of_the_first_release_still_works() {
    Server::start().session(
        "LB.MSET game WITHTIME 3 ann 1700000000000 2 bob 1700000000000
         LB.PAGE game UAIAAAEAA_z_________fwCAgPnAwcSCAwNhbm56OHOy 1  -> ['0', [[2, 'bob', '2']]]",
    );
}
