//! `erase` and `rm`.

use std::fs::File;
use std::io::Write;
use std::os::fd::FromRawFd;
use std::ptr::{null, null_mut};

use crate::deployment::{Deployment, Run, many_rows};
use crate::support::cmd;

#[test]
fn erase_says_where_the_member_was_and_stays_hidden() {
    for mut deployment in Deployment::both_at_noon() {
        deployment.ok("LB.CREATE days DAILY 7");
        deployment.ok("LB.SET days 1 ann PERIOD daily-2");
        deployment.ok("LB.CREATE set:0 BUCKETS 8");
        deployment.import("set:0", "member,score\nann,1\nbob,2");
        let bucket = deployment.bucket("set:0", "ann");
        deployment.ok(format!("LB.HIDE {bucket} ann"));
        let others = Vec::from_iter((0..1500).map(|number| format!("a{number}")));
        deployment.ok(cmd("LB.HIDE bans ann").arg(&others));
        deployment.ok("LB.HIDE others anna");
        deployment.ok("LB.MSET plain 1 ann 2 bob");

        assert_eq!(deployment.run("erase ann d*").ok(), "days  removed\n");
        deployment.check("LB.CARD days PERIOD daily-2", "0");
        deployment.check("LB.SCORE plain ann", "'1'");
        deployment.run("erase ann set").fails("no board matches 'set'");
        let run = deployment.run("erase ann");
        assert!(run.stderr.contains("from 2 of 5 boards.\nThe name stays on 2 boards"), "{run:?}");
        let expected = format!(
            "bans   still hidden on 'bans'\nplain  removed\nset:0  removed; still hidden on '{bucket}'\n"
        );
        assert_eq!(run.ok(), expected);
        deployment.check(format!("LB.SCORE {bucket} ann"), "nil");
        deployment.check("LB.TOP plain 5", "[[1, 'bob', '2']]");
    }
}

#[test]
fn rm_deletes_a_whole_set_and_nothing_else() {
    for mut deployment in Deployment::both() {
        deployment.ok("LB.CREATE game:0 BUCKETS 8");
        deployment.import("game:0", many_rows(100));
        deployment.ok("LB.CREATE game:8");
        deployment.ok("LB.SET game:8 1 ann");
        deployment
            .run("rm game:3")
            .fails("add --yes to delete the set 'game:0' to 'game:7', which has 100 members");
        deployment.check("LB.CARD game:0", "100");

        deployment.ok("SET game:5 other");
        deployment.run("rm game:5 --yes").fails("something other than a board");
        deployment.run("rm game:3 --yes").ok();
        for number in 0..=8 {
            let stays = [5, 8].contains(&number);
            deployment.check(format!("EXISTS game:{number}"), if stays { "1" } else { "0" });
        }
        deployment.run("rm game:3 --yes").fails("there is no board 'game:3'");
    }
}

#[test]
fn rm_asks_on_a_terminal() {
    let mut deployment = Deployment::server();
    deployment.ok("LB.SET game 1 ann");
    for (answer, exists) in [("\n", "1"), ("no\n", "1"), ("y\n", "0")] {
        let (mut keyboard, terminal) = terminal();
        keyboard.write_all(answer.as_bytes()).unwrap();
        let run = Run::of(deployment.tool("rm game").stdin(terminal));
        assert!(run.stderr.starts_with("Delete the board 'game', with 1 member"), "{run:?}");
        assert_eq!(run.code == Some(0), exists == "0");
        deployment.check("EXISTS game", exists);
    }
}

/// Both ends of a pseudo-terminal.
#[expect(unsafe_code, reason = "the standard library opens no terminals")]
fn terminal() -> (File, File) {
    let (mut keyboard, mut terminal) = (0, 0);
    // SAFETY: null pointers decline the options, and the two new descriptors have no other owner.
    unsafe {
        assert_eq!(libc::openpty(&mut keyboard, &mut terminal, null_mut(), null(), null()), 0);
        (File::from_raw_fd(keyboard), File::from_raw_fd(terminal))
    }
}
