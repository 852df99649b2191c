//! Making a set from boards that are in none.

use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use super::{bucket_of, rows};
use crate::deployment::{Deployment, many_rows};
use crate::support::wait_until;

/// The two ends of a channel that is full of spaces, so that a write waits until they are read.
fn clogged_channel() -> (UnixStream, OwnedFd) {
    let (reader, mut writer) = UnixStream::pair().unwrap();
    writer.set_nonblocking(true).unwrap();
    while writer.write(b" ").is_ok() {}
    writer.set_nonblocking(false).unwrap();
    (reader, writer.into())
}

fn entry_count(deployment: &mut Deployment) -> i64 {
    deployment.0.nodes.iter_mut().map(|node| node.stat("rankboard_entries")).sum()
}

#[test]
fn a_board_becomes_a_set_with_the_writes_made_until_it_is_quiet() {
    for mut deployment in Deployment::both() {
        deployment.import("game", many_rows(5000));
        deployment.ok("LB.HIDE game m1");
        let mut tool = deployment.tool("reshard game --into game: --buckets 5 --quiet 1");
        // The tool counts the quiet from when it has said to switch, which it cannot until that is read.
        let (entries, (mut notes, stderr)) = (entry_count(&mut deployment), clogged_channel());
        let mut child = tool.stderr(stderr).spawn().unwrap();
        drop(tool);
        wait_until("the copy has caught up", || entry_count(&mut deployment) == 2 * entries);
        let late = |key: &str| format!("LB.INCRBY {key} 9 late ID a");
        let own = format!("game:{}", bucket_of("late", 5));
        deployment.ok(late("game"));
        deployment.check(late(&own), "TRYAGAIN ...");
        deployment.check("LB.CARD game:0", "TRYAGAIN ...");
        let notes = io::read_to_string(&mut notes).unwrap();
        for note in ["Switch the writers of game to game:0 now.", "game is unchanged"] {
            assert!(notes.contains(note), "{}", notes.trim());
        }
        assert!(child.wait().unwrap().success());

        deployment.ok(late(&own));
        assert_eq!(rows(&mut deployment, "game:3"), rows(&mut deployment, "game"));
        deployment.check(format!("LB.UNHIDE game:{} m1", bucket_of("m1", 5)), "1");
        deployment.check("LB.CARD game:0", "5001");
    }
}

#[test]
fn numbered_boards_become_one_set_unless_they_conflict() {
    for mut deployment in Deployment::both_at_noon() {
        for number in 0..3 {
            deployment.ok(format!("LB.CREATE old:{number} SEASONS 2 MOVEMENT weekly"));
            deployment.ok(format!("LB.SEASON old:{number} spring"));
            for member in 0..20 {
                deployment.ok(format!("LB.INCRBY old:{number} {member} m{number}-{member}"));
            }
        }
        let reshard = "reshard old:1 --from-buckets 4 --into game: --buckets 7";
        for (conflict, message, remedy) in [
            ("LB.ALTER old:2 SEASONS 3", "differ in their settings", "LB.ALTER old:2 SEASONS 2"),
            (
                "LB.INCRBY old:2 1 m0-0",
                "'m0-0' is on both 'old:0' and 'old:2'",
                "LB.REM old:2 m0-0",
            ),
            ("LB.SETOFFSET old:2 queue 4", "offset of 'queue'", "LB.SETOFFSET old:2 queue 5"),
        ] {
            deployment.ok("LB.SETOFFSET old:0 queue 5");
            deployment.ok(conflict);
            deployment.run(reshard).fails(message);
            deployment.ok(remedy);
        }
        deployment.run(reshard).ok();
        let read = "1 -1 PERIOD season WITHTIME WITHMOVE";
        let old = deployment.ok(format!("LB.RANGE old:0 {read} BUCKETS 3"));
        assert_eq!(old.items().len(), 60);
        assert_eq!(deployment.ok(format!("LB.RANGE game:0 {read}")), old);
        deployment.check("LB.OFFSET game:6 queue", "'5'");
    }
}

#[test]
fn no_numbered_board_or_score_is_left_out_silently() {
    for mut deployment in Deployment::both_at_noon() {
        for number in 1..=3 {
            deployment.ok(format!("LB.CREATE old:{number} DAILY 7"));
        }
        deployment.import("old:1 --period daily-2", many_rows(2500));
        deployment.ok("LB.SET old:3 9 m2499 PERIOD daily-2");
        let reshard =
            |count| format!("reshard old:1 --from-buckets {count} --into new: --buckets 2");
        let before = super::digests(&mut deployment);
        deployment.run(&reshard(3)).fails("'old:3' would be left out");
        deployment.run(&reshard(4)).fails("'m2499' is on both 'old:1' and 'old:3' in period '2");
        deployment.run("reshard old:1 --into= --buckets 2").fails("the prefix is empty");
        assert_eq!(super::digests(&mut deployment), before);

        deployment.ok("LB.REM old:3 m2499");
        deployment.ok("LB.SET old:3 9 m2499 PERIOD daily-3");
        let run = deployment.run(&reshard(4));
        assert!(run.stderr.contains("count as empty: 'old:0'."), "{run:?}");
        run.ok();
        deployment.check("LB.CARD new:0 PERIOD daily-2", "2500");
        deployment.check("LB.CARD new:0 PERIOD daily-3", "1");
    }
}
