//! The manual tells the truth: its examples are replayed, and its syntax lines are the module's.

use crate::support::{Command, Reply, Server, cmd, micros};

const REFERENCE: [&str; 7] = [
    include_str!("../../docs/commands/members.md"),
    include_str!("../../docs/commands/overviews.md"),
    include_str!("../../docs/commands/queues.md"),
    include_str!("../../docs/commands/reads.md"),
    include_str!("../../docs/commands/scores.md"),
    include_str!("../../docs/commands/settings.md"),
    include_str!("../../docs/commands/transfer.md"),
];
const GUIDES: [&str; 4] = [
    include_str!("../../README.md"),
    include_str!("../../docs/commands.md"),
    include_str!("../../docs/periods.md"),
    include_str!("../../docs/buckets.md"),
];

/// Stand for opaque values: one that a reply gave, and a later command passes back.
const OPAQUE: [(&str, usize); 2] = [("CURSOR", 0), ("CHUNK", 1)];

fn replay(example: &str) {
    let mut server = Server::start();
    server.set_clock(micros("2026-08-22T12:00Z"));
    // It has a connection of its own, since an example may be in a transaction.
    let (mut observer, mut held) = (server.client(), Vec::new());
    for line in example.replace("\n    -> ", " -> ").lines().filter(|line| !line.starts_with('#')) {
        let (command, expected) = line.split_once(" -> ").expect("every line shows its reply");
        let is_opaque = |word: &[u8]| OPAQUE.iter().any(|(name, _)| name.as_bytes() == word);
        let words = cmd(command).0.into_iter();
        let reply = server.call(Command(
            words.map(|word| if is_opaque(&word) { held.clone() } else { word }).collect(),
        ));
        observer.settle();
        let mut expected = expected.to_owned();
        for (name, index) in
            OPAQUE.into_iter().filter(|(name, _)| line.contains(&format!("'{name}'")))
        {
            held = reply[index].bytes().to_vec();
            expected = expected.replace(name, "...");
        }
        // A reply shows a double quote with a backslash, which the manual leaves out.
        assert!(reply.matches(&expected.replace('"', "\\\"")), "{line}\nbut the reply is {reply}");
    }
}

#[test]
fn every_example_gives_the_reply_that_it_shows() {
    for page in REFERENCE.into_iter().chain(GUIDES) {
        let (mut examples, mut setup) = (0, "");
        for block in page.split("```").skip(1).step_by(2) {
            match block.split_once('\n') {
                Some(("session-setup", lines)) => setup = lines,
                Some(("session", lines)) => {
                    replay(&format!("{setup}{lines}"));
                    examples += 1;
                }
                _ => {}
            }
        }
        assert!(examples > 0, "a page has lost its examples");
    }
}

#[test]
fn every_command_has_its_syntax_complexity_reply_and_example() {
    let mut server = Server::start();
    let names = server.ok("COMMAND LIST FILTERBY MODULE rankboard");
    let names: Vec<_> = names.items().iter().map(|name| name.text().to_uppercase()).collect();
    let public: Vec<_> =
        names.iter().filter(|name| !["LB.APPLY", "LB.RENDER"].contains(&&name[..])).collect();
    let reference = REFERENCE.concat();
    assert_eq!(public.len(), reference.matches("\n## LB.").count());
    for name in public {
        let (_, rest) = reference.split_once(&format!("\n## {name}\n")).expect(name);
        let section = rest.split("\n## ").next().unwrap();
        for part in ["**Complexity:**", "**Reply:**", "```session\n"] {
            assert!(section.contains(part), "{name} lacks {part}");
        }
        // A common form may come first, and a long line goes on with a deeper indent.
        let section = section.replace("\n        ", " ");
        let syntax = section.lines().rfind(|line| line.starts_with("    LB.")).unwrap().trim();
        let docs = server.ok(cmd("COMMAND DOCS").arg(name));
        assert_eq!(syntax, format!("{name} {}", notation(docs[1].field("arguments"), " ")));
    }
}

/// Writes the arguments of `COMMAND DOCS` as a syntax line does. `separator` is `|` for choices.
fn notation(arguments: &Reply, separator: &str) -> String {
    let one = |argument: &Reply| {
        let has = |flag: &str| {
            let flags = argument.items().chunks(2).find(|pair| pair[0].bytes() == b"flags");
            flags.is_some_and(|pair| pair[1].items().iter().any(|held| held.text() == flag))
        };
        let kind = argument.field("type").text();
        let text = match kind.as_str() {
            "pure-token" => argument.field("token").text(),
            "block" => notation(argument.field("arguments"), " "),
            "oneof" => notation(argument.field("arguments"), "|"),
            _ => argument.field("name").text(),
        };
        let repeats = if has("multiple") { " ..." } else { "" };
        if has("optional") {
            format!("[{text}{repeats}]")
        } else if ["block", "oneof"].contains(&kind.as_str()) && separator != "|" {
            format!("({text}){repeats}")
        } else {
            format!("{text}{repeats}")
        }
    };
    arguments.items().iter().map(one).collect::<Vec<_>>().join(separator)
}
