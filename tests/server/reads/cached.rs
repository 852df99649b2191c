//! A cached reply follows data, earlier ranks and dense ranks, in both protocols.

use crate::support::{Client, Server};

/// Runs each change. After it, `read` must come from the cache and end in a new way, as given.
#[track_caller]
fn check_after_each(read: &str, changes: &[(&str, &str)]) {
    let mut server = Server::start();
    let mut resp3 = server.resp3();
    let hits = |client: &mut Client| client.stat("rankboard_reply_cache_hits");
    for (change, last_row) in changes {
        server.session(change);
        let json =
            format!(",{}]", last_row.replace(' ', "").replace('\'', "\"").replace("nil", "null"));
        for client in [&mut *server, &mut resp3] {
            let hits_before = hits(client);
            for reply in client.all_ok([read; 100]) {
                assert!(reply.matches(&format!("[..., {last_row}]")), "{change}: {reply}");
            }
            assert!(hits(client) > hits_before + 50, "{change}: not cached");
            for reply in client.all_ok(vec![format!("{read} JSON"); 100]) {
                assert!(reply.text().ends_with(&json), "{change}: {reply}");
            }
            assert!(hits(client) > hits_before + 150, "{change}: JSON is not cached");
        }
    }
}

/// Enough members that the best and the worst lie in different leaves.
fn ladder() -> String {
    let entries: Vec<_> = (1..=300).map(|score| format!("{score} m{score}")).collect();
    format!("LB.MSET k {}", entries.join(" "))
}

#[test]
fn a_cached_reply_follows_data() {
    for read in ["LB.TOP k 4 WITHDATA", "LB.TOP k 4 WITHDATA ACROSS 1 other"] {
        let changes = [
            ("LB.MSET k 4 a 3 b 2 c 1 d", "[4, 'd', '1', nil]"),
            ("LB.SETDATA k d red", "[4, 'd', '1', 'red']"),
            ("LB.SETDATA k d tan", "[4, 'd', '1', 'tan']"),
            ("LB.SETDATA k d ''", "[4, 'd', '1', nil]"),
        ];
        check_after_each(read, &changes);
    }
}

#[test]
fn a_cached_reply_follows_earlier_ranks_while_its_rows_stay() {
    let start = format!("CLOCK 2026-03-09T12:00Z \n LB.CREATE k MOVEMENT daily \n {}", ladder());
    for read in ["LB.TOP k 4 WITHMOVE", "LB.TOP k 4 WITHMOVE ACROSS 1 other"] {
        let changes = [
            (&*start, "[4, 'm297', '297', nil]"),
            ("CLOCK 2026-03-10T12:00Z", "[4, 'm297', '297', 4]"),
            ("LB.SET k 0 m300", "[4, 'm296', '296', 5]"),
            ("LB.REM k m300", "[4, 'm296', '296', 4]"),
        ];
        check_after_each(read, &changes);
    }
}

#[test]
fn a_cached_reply_follows_dense_ranks_while_its_rows_stay() {
    let start = format!("LB.CREATE k DENSE \n {}", ladder());
    let changes = [(&*start, "[300, 'm1', '1']"), ("LB.SET k 299 m300", "[299, 'm1', '1']")];
    check_after_each("LB.RANGE k -4 -1 DENSE", &changes);
}

/// The tests' parser reads both nils alike, so this looks at the bytes.
#[test]
fn a_cached_nil_is_that_of_the_clients_protocol() {
    use std::io::{Read, Write};

    let mut server = Server::start();
    server.ok("LB.MSET k 4 a 3 b 2 c 1 d");
    for (protocol, nils) in [(2, [80, 0]), (3, [0, 80]), (2, [80, 0])] {
        let mut stream = std::net::TcpStream::connect(("127.0.0.1", server.port())).unwrap();
        let reads = "LB.TOP k 4 WITHDATA\r\n".repeat(20);
        write!(stream, "HELLO {protocol}\r\n{reads}QUIT\r\n").unwrap();
        let mut replies = String::new();
        stream.read_to_string(&mut replies).unwrap();
        assert_eq!(["\n$-1\r", "\n_\r"].map(|nil| replies.matches(nil).count()), nils);
    }
    assert!(server.stat("rankboard_reply_cache_hits") > 40);
}
