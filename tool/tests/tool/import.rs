//! What an import writes. `files.rs` has the forms of file that it reads.

use std::fs;
use std::process::{Child, Stdio};

use crate::deployment::{Deployment, many_rows};
use crate::support::{micros, wait_until};

#[test]
fn sets_one_period_and_respects_its_seal() {
    for mut deployment in Deployment::both() {
        deployment.0.set_clock(micros("2024-08-22T12:00Z"));
        deployment.ok("LB.CREATE game DAILY 7 GRACE 0");
        let summary = deployment.import("game", "member,score\nann,5");
        assert_eq!(summary, "Set 1 score in period total of 'game'.\n");
        deployment.check("LB.STANDINGS game ann", "[['total', 1, '5'], ['2024-08-22', nil, nil]]");

        let file = "member,score,time\nbob,7,2024-08-22 09:00\ncy,7,2024-08-20 09:00";
        let refused = |arguments: &str| {
            deployment.run_with_input(&format!("import game - {arguments}"), file)
        };
        refused("--period daily-2").fails("'2024-08-20' is sealed; add --force");
        refused("--period daily-1 --force").fails("line 3: the time is before period '2024-08-21'");
        refused("--period weekly").fails("no weekly period");
        deployment.check("LB.PERIODS game", "[['total', nil, nil, 1, 'open']]");
        deployment.import("game --period daily-2 --force", file);
        deployment.check("LB.TOP game 5 PERIOD 2024-08-20", "[[1, 'cy', '7'], [2, 'bob', '7']]");
    }
}

#[test]
fn without_times_ties_rank_in_the_order_of_the_file() {
    for mut deployment in Deployment::both() {
        for (key, settings, options) in
            [("one", "", ""), ("set:0", "BUCKETS 6", ""), ("sum:0", "BUCKETS 6", "--add")]
        {
            deployment.ok(format!("LB.CREATE {key} {settings}"));
            deployment.import(&format!("{key} {options}"), many_rows(2800));
            let leaders = deployment.ok(format!("LB.TOP {key} 400"));
            let expected = (0..400).map(|index| format!("m{}", 7 * index + 6));
            assert!(leaders.items().iter().map(|row| row[1].text()).eq(expected), "{key}");
        }
    }
}

#[test]
fn a_bad_last_line_leaves_the_board_untouched() {
    let mut deployment = Deployment::server();
    for options in ["", "--add"] {
        let run = deployment
            .run_with_input(&format!("import game - {options}"), many_rows(9000) + "ann,x");
        run.fails("nothing was imported: line 9002: the score 'x' is not a number");
        deployment.check("DBSIZE", "0");
    }
}

#[test]
fn a_file_is_added_once_unless_again_is_meant() {
    for mut deployment in Deployment::both_at_noon() {
        deployment.ok("LB.CREATE game:0 BUCKETS 4 DAILY 7");
        let file = "member,delta\nann,5\nbob,1\nann,2";
        assert_eq!(deployment.import("game:0 --add", file), "Added 3 rows to 'game:0'.\n");
        for same in [file, "Member;Delta\r\nann;5\r\nbob;1\r\nann;2\r\n"] {
            deployment
                .run_with_input("import game:1 - --add", same)
                .fails("have been added...--again");
        }
        deployment.check("LB.SCORE game:0 ann PERIOD daily", "'7'");
        deployment.import("game:0 --add --again", file);
        deployment.import("game:0 --add", "member,delta\nann,5\nbob,1\nann,3");
        deployment.check("LB.TOP game:0 5", "[[1, 'ann', '22'], [2, 'bob', '3']]");
    }
}

#[test]
fn events_that_the_board_refuses_are_named() {
    let mut deployment = Deployment::server();
    deployment.ok("LB.CREATE days DAILY 2 NOTOTAL");
    let run =
        deployment.run_with_input("import days - --add", "member,delta,time\n\nann,1,2020-01-01");
    run.fails("nothing was imported: line 3: no period takes the event");
    deployment.ok("LB.CREATE capped CAP 5");
    deployment
        .run_with_input("import capped - --add", "member,delta\nann,1")
        .fails("nothing was imported: a capped board");
    deployment.ok("LB.SET full 9223372036854775807 ann");
    let run = deployment.run_with_input("import full - --add", "member,delta\nbob,1\n\nann,1");
    run.fails("line 4: the sum would overflow...refused 1 row; all others were added");
    deployment.check("LB.SCORE full bob", "'1'");
}

const EVENTS: usize = 40_000;

/// Starts to add events that give each of 100 members 400 points, and returns once some have arrived.
fn start_adding(deployment: &mut Deployment, arguments: &str) -> Child {
    let mut tool = deployment.tool(arguments);
    let import = tool.stdout(Stdio::null()).spawn().unwrap();
    wait_until("the import has begun", || deployment.insist("LB.CARD game:0").int() > 0);
    import
}

/// The arguments that add a file of [`EVENTS`] rows to `game:0`.
fn events_in(folder: &tempfile::TempDir) -> String {
    let (path, rows) =
        (folder.path().join("events.csv"), (0..EVENTS).map(|row| format!("m{},1\n", row % 100)));
    fs::write(&path, String::from("member,delta\n") + &String::from_iter(rows)).unwrap();
    format!("import game:0 {} --add", path.display())
}

/// Runs an import again, unless it turns out to have finished before it was interrupted.
fn finish(deployment: &mut Deployment, arguments: &str) {
    let run = deployment.run(arguments);
    if run.code != Some(0) {
        run.fails("have been added");
    }
    assert_eq!(deployment.insist("LB.COUNT game:0 400 400").int(), 100);
}

#[test]
fn a_killed_import_is_finished_by_running_it_again() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = events_in(&folder);
    for mut deployment in Deployment::both() {
        deployment.ok("LB.CREATE game:0 BUCKETS 3");
        let mut import = start_adding(&mut deployment, &arguments);
        import.kill().unwrap();
        import.wait().unwrap();
        finish(&mut deployment, &arguments);
    }
}

#[test]
fn only_the_rows_that_a_board_lacks_are_added() {
    let mut deployment = Deployment::server();
    let file = "member,delta\nann,1\nann,10\nann,100";
    deployment.import("whole --add", file);
    let source = deployment.ok("LB.INFO whole").field("offsets")[0].text();
    deployment.ok(format!("LB.FEED part {source} 1-1 * 1 ann"));
    assert_eq!(deployment.import("part --add --again", file), "Added 2 rows to 'part'.\n");
    deployment.check("LB.SCORE part ann", "'111'");
}

#[test]
fn an_import_outlasts_lost_connections() {
    let folder = tempfile::tempdir().unwrap();
    for mut deployment in Deployment::both() {
        deployment.ok("LB.CREATE game:0 BUCKETS 3");
        let mut import = start_adding(&mut deployment, &events_in(&folder));
        deployment.0.nodes.iter_mut().for_each(|node| _ = node.ok("CLIENT KILL TYPE normal"));
        assert!(import.wait().unwrap().success());
        deployment.check("LB.COUNT game:0 400 400", "100");
    }
}

#[test]
fn a_failover_loses_and_repeats_no_row() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = events_in(&folder);
    let mut deployment = Deployment::for_failover();
    deployment.insist("LB.CREATE game:0 BUCKETS 6");
    let [master, replica] = deployment.0.pair(1, 4);
    replica.catch_up(master);
    let mut import = start_adding(&mut deployment, &arguments);
    deployment.0.nodes[1].kill();
    deployment.0.nodes[4].ok("CLUSTER FAILOVER TAKEOVER");
    import.wait().unwrap();
    finish(&mut deployment, &arguments);
}

#[test]
fn a_file_is_the_same_however_its_numbers_are_written() {
    let mut deployment = Deployment::server();
    let file = |[ann, bob]: [&str; 2]| format!("member,delta\nann,{ann}\nbob,{bob}");
    deployment.import("game --add", file(["-5.50", "7"]));
    for same in [["-5.5", "7.00"], ["-55E-1", "007"], ["(5.5)", "6.99999999999999"]] {
        deployment.run_with_input("import game - --add", file(same)).fails("have been added");
    }
    for other in [["5.5", "7"], ["-5.5", "70"], ["-5.5", "7.000000001"]] {
        deployment.import("game --add", file(other));
    }
    deployment.check("LB.SCORE game bob", "'91.000000001'");
}

#[test]
fn members_that_look_like_a_spreadsheets_leavings_survive_an_export() {
    let mut deployment = Deployment::server();
    deployment.ok("LB.MSET old 3 #N/A 2 #REF!");
    deployment.ok(crate::support::cmd("LB.SET old 1").arg("Total Result"));
    deployment.import("new", deployment.run("export old").ok());
    assert_eq!(deployment.ok("LB.TOP new 5"), deployment.ok("LB.TOP old 5"));
}

#[test]
fn a_mistyped_key_or_column_is_named() {
    for mut deployment in Deployment::both() {
        deployment.ok("LB.CREATE game:0 BUCKETS 2");
        for (arguments, message) in [
            ("game -", "there is the set 'game:0'"),
            ("game: -", "there is the set 'game:0'"),
            ("game:0 - --score-column Scroe", "no column 'Scroe'; line 1 has 'member', 'score'"),
        ] {
            deployment.run_with_input(&format!("import {arguments}"), many_rows(1)).fails(message);
        }
        deployment.check("EXISTS game", "0");
        deployment.ok("LB.CREATE game");
        deployment.import("game", many_rows(1));
    }
}
