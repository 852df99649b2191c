//! Rows as JSON.

use serde_json::Value;

use crate::support::{Reply, Server, cmd};

/// The JSON that says the same as a reply of nested arrays.
pub fn as_json(reply: &Reply) -> Value {
    match reply {
        Reply::Nil => Value::Null,
        Reply::Int(number) => (*number).into(),
        Reply::Array(items) => items.iter().map(as_json).collect(),
        text => text.text().into(),
    }
}

#[test]
fn any_text_comes_through_at_any_place_in_a_member_or_its_data() {
    let mut server = Server::start();
    let specials = (0..=0x7f).map(char::from).chain(['é', '\u{2028}', '🏆']);
    for special in specials {
        let text = |(len, at): (usize, usize)| {
            "x".repeat(at) + &special.to_string() + &"y".repeat(len - at)
        };
        let lens = [0, 1, 2, 3, 4, 6, 7, 8, 14, 15, 16, 23, 31, 32, 47, 48, 70];
        let places =
            lens.into_iter().flat_map(|len| [0, len / 3, len / 2, len].map(|at| (len, at)));
        let set = |text: String| cmd("LB.SET k -1.5").arg(&text).arg("DATA").arg(&text);
        server.ok("DEL k");
        server.all_ok(places.map(text).map(set));
        let json: Value =
            serde_json::from_slice(server.ok("LB.TOP k 99 WITHDATA JSON").bytes()).unwrap();
        assert_eq!(json, as_json(&server.ok("LB.TOP k 99 WITHDATA")), "{special:?}");
    }
}

#[test]
fn bytes_that_are_not_utf8_are_an_error_that_names_the_member() {
    let mut server = Server::start();
    server.ok("LB.MSET k 9 ann 8 bob 7 cy 6 dee 5 eve");
    server.ok(cmd("LB.SET k 1").arg(b"bad\xff"));
    server.ok(cmd("LB.SETDATA k bob").arg(b"\xc3"));
    // The repeats would come from the cache, and a half reply would put later ones out of step.
    for _ in 0..10 {
        server.check("LB.PAGE k 0 9 JSON", r"ERR the name of member 'bad\xff' is not UTF-8...");
        server.check("LB.PAGE k 0 5 WITHDATA JSON", "ERR the data of member 'bob' is not UTF-8...");
        assert_eq!(server.ok("LB.TOP k 2 JSON").text(), r#"[[1,"ann","9"],[2,"bob","8"]]"#);
    }
}

#[test]
fn no_rows_are_an_empty_array() {
    Server::start().session(
        "LB.TOP k 5 JSON               -> '[]'
         LB.PAGE k 0 5 JSON            -> ['0', '[]']
         LB.AMONG k JSON MEMBERS 1 a   -> '[]'
         LB.SET k 1 ann
         LB.AROUND k bob 1 1 JSON      -> '[]'",
    );
}
