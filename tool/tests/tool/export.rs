use std::collections::HashSet;
use std::io::Read;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::deployment::{Deployment, many_rows};
use crate::support::{cmd, micros, wait_until};

#[test]
fn writes_csv_and_json_lines() {
    for mut deployment in Deployment::both() {
        deployment.0.set_clock(micros("2026-08-22T12:00Z"));
        deployment.ok("LB.CREATE game DAILY 7");
        deployment.ok(r#"LB.INCRBY game 2.5 =1+1 DATA 'a,"b"' AT 1787300000000.001"#);
        deployment.ok(r"LB.INCRBY game -1 '\xff' AT 1787300000000");
        deployment.ok("LB.INCRBY game 9 today");
        deployment.ok("LB.HIDE game cheat");
        let run = deployment.run("export game --period daily-1");
        assert_eq!(run.stderr, "The export leaves out the board's 1 hidden member.\n");
        let csv = r#"rank,member,score,time,data
1,'=1+1,2.5,2026-08-21T08:13:20.000001Z,"a,""b"""
2,'\xff,-1,2026-08-21T08:13:20.000000Z,
"#;
        assert_eq!(run.ok(), csv);
        let json = r#"{"rank":1,"member":"=1+1","score":"2.5","time":"2026-08-21T08:13:20.000001Z","data":"a,\"b\""}
{"rank":2,"member":null,"member_hex":"ff","score":"-1","time":"2026-08-21T08:13:20.000000Z","data":null}
"#;
        assert_eq!(deployment.run("export game --period daily-1 --format jsonl").ok(), json);
        assert_eq!(deployment.run("export game --period last").stdout, "");
    }
}

#[test]
fn an_export_comes_back_with_the_same_members_data_and_ties() {
    let odd = [
        "",
        " ",
        "=1+1",
        "'=1+1",
        "''",
        "'",
        "'Tis",
        "\"ann\"",
        " ann",
        "ann ",
        "ann",
        "\u{a0}ann",
        "-5",
        "+1",
        "@x",
        "a;=1",
        "a,b",
        "\\x41",
        "'\\x41",
        "=\\x41",
        "a\r\nb",
        "\t",
        "\u{feff}x",
        "名前",
        "7.65612E+16",
        "007",
        "member",
        "\0end",
        "total",
    ];
    let texts = odd.map(|text| text.as_bytes().to_vec()).into_iter();
    let texts =
        Vec::from_iter(texts.chain((0..=255).map(|byte| vec![byte, 0xff])).chain([vec![1; 4096]]));
    for mut deployment in Deployment::both() {
        deployment.ok("LB.CREATE old ORDER desc#asc");
        for (index, text) in texts.iter().enumerate().rev() {
            let score = ["5#-0.125", "5#1.234", "-9223372036854775808#0"][index % 3];
            deployment.ok(cmd("LB.SET old").arg(score).arg(text).arg("DATA").arg(text));
        }
        let (file, rows) =
            (deployment.run("export old").ok(), deployment.ok("LB.TOP old 999 WITHTIME WITHDATA"));
        deployment.ok("LB.CREATE new ORDER desc#asc");
        deployment.ok("LB.SET new 99#0 ann DATA newer");
        deployment.ok("LB.CREATE set:0 BUCKETS 5 ORDER desc#asc");
        for key in ["new", "set:2"] {
            deployment.import(key, &file);
            assert_eq!(deployment.ok(format!("LB.TOP {key} 999 WITHTIME WITHDATA")), rows);
            assert_eq!(deployment.run(&format!("export {key}")).ok(), file);
        }
    }
}

/// Runs `work` while a writer throws members of `key` from one end of the board to the other.
fn under_writes(deployment: &mut Deployment, key: &str, work: impl FnOnce(&Deployment)) {
    let member = |number: usize| format!("m{number}");
    let is_set = key.ends_with('0');
    let keys = (0..40)
        .map(|number| if is_set { deployment.bucket(key, &member(number)) } else { key.into() });
    let keys = Vec::from_iter(keys);
    let owners = Vec::from_iter(keys.iter().map(|key| deployment.0.owner(key)));
    let mut clients = Vec::from_iter(deployment.0.nodes.iter().map(|node| node.client()));
    let is_done = AtomicBool::new(false);
    struct Done<'a>(&'a AtomicBool);
    impl Drop for Done<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    thread::scope(|scope| {
        scope.spawn(|| {
            for step in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                let (number, score) = (step % 40, (step * 7919 % 197) as i64 - 98);
                clients[owners[number]].ok(format!(
                    "LB.SET {} {score} {}",
                    keys[number],
                    member(number)
                ));
            }
        });
        let _done = Done(&is_done);
        work(deployment);
    });
}

fn copies_made(deployment: &Deployment) -> bool {
    deployment
        .0
        .nodes
        .iter()
        .any(|node| node.client().info("INFO commandstats", "cmdstat_copy").is_some())
}

#[test]
fn lists_every_member_once_while_the_board_is_written() {
    const MEMBERS: usize = 12_000;
    for (key, settings, keys) in [("game", "", 1), ("game:0", "BUCKETS 2", 2)] {
        for mut deployment in Deployment::both() {
            deployment.ok(format!("LB.CREATE {key} {settings}"));
            deployment.import(key, many_rows(MEMBERS));
            deployment.run(&format!("export {key}")).ok();
            assert!(!copies_made(&deployment), "a board at rest needs no copy");
            under_writes(&mut deployment, key, |deployment| {
                while !copies_made(deployment) {
                    let file = deployment.run(&format!("export {key}")).ok();
                    let rows = Vec::from_iter(
                        file.lines().skip(1).map(|line| Vec::from_iter(line.split(','))),
                    );
                    let members: HashSet<_> = rows.iter().map(|row| row[1]).collect();
                    assert_eq!((rows.len(), members.len()), (MEMBERS, MEMBERS));
                    assert!(rows.is_sorted_by_key(|row| (-row[2].parse::<i64>().unwrap(), row[3])));
                }
            });
            let left: i64 = deployment.0.nodes.iter_mut().map(|node| node.ok("DBSIZE").int()).sum();
            assert_eq!(left, keys, "a copy was left behind");
        }
    }
}

#[test]
fn says_so_when_it_cannot_list_every_member_once() {
    let mut deployment = Deployment::server();
    deployment.import("game", many_rows(20_000));
    let await_failure = |deployment: &Deployment, arguments, message| {
        wait_until("a write meets an export", || {
            let run = deployment.run(arguments);
            let has_failed = run.code != Some(0);
            if has_failed {
                assert_eq!(run.stdout, "");
                run.fails(message);
            }
            has_failed
        });
    };
    under_writes(&mut deployment, "game", |deployment| {
        await_failure(deployment, "export game --no-copy", "is being written...--no-copy");
        deployment.0.nodes[0].client().ok("ACL SETUSER default -copy");
        await_failure(deployment, "export game", "is being written...NOPERM");
    });
}

#[test]
fn keeps_to_the_servers_limit_on_rows() {
    let mut deployment = Deployment::server();
    deployment.import("game", many_rows(500));
    deployment.ok("CONFIG SET rankboard.max-reply-rows 100");
    assert_eq!(deployment.run("export game").ok().lines().count(), 501);
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let deployment = Deployment::server();
    deployment.import("game", many_rows(9000));
    let mut tool = deployment.tool("export game");
    let mut export = tool.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    export.stdout.take().unwrap().read_exact(&mut [0; 4]).unwrap();
    let output = export.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
