use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::deployment::{Deployment, many_rows};
use crate::support::micros;

#[test]
fn shows_arrows_data_and_the_spread_of_scores() {
    for mut deployment in Deployment::both() {
        deployment.0.set_clock(micros("2026-08-21T12:00Z"));
        deployment.ok("LB.CREATE game DAILY 7 MOVEMENT daily");
        deployment.ok("LB.MINCRBY game 4 ann 3 bob 2 cy");
        deployment.ok("LB.SETDATA game ann Ann");
        deployment.0.set_clock(micros("2026-08-22T12:00Z"));
        deployment.ok("LB.MINCRBY game 2 cy 1 名前");
        let expected = "\
game · total · 4 members

RANK       MEMBER  SCORE  DATA
   1       ann         4  Ann
   2  ▲1   cy          4
   3  ▼1   bob         3
   4  new  名前        1

                                    ████████████
████████████            ████████████████████████
1                                              4

Periods: total, daily
";
        assert_eq!(deployment.run("show game").ok(), expected);
        let yesterday = deployment.run("show game --period daily-1 --around bob --rows 1").ok();
        assert!(
            yesterday.starts_with(
                "game · 2026-08-21 · 3 members\n\nRANK  MEMBER  SCORE\n   2  bob         3  ◀\n\n"
            ),
            "{yesterday}"
        );
        deployment.run("show game --around dee").fails("'dee' has no rank in period 'total'");
        deployment.run("show game --period weekly").fails("the board has no weekly period");
        deployment.run("show gmae").fails("there is no board 'gmae'");
    }
}

#[test]
fn shows_a_set_through_any_bucket() {
    for mut deployment in Deployment::both() {
        deployment.ok("LB.CREATE game:0 BUCKETS 4");
        deployment.import("game:0", many_rows(70));
        let shown = deployment.run("show game:3 -n 2").ok();
        let expected = "game:0 · total · 70 members · 4 buckets\n\nRANK  MEMBER  SCORE\n   1  m6          7\n   2  m13         7\n\n";
        assert!(shown.starts_with(expected), "{shown}");
    }
}

#[test]
fn charts_scores_at_both_ends_of_the_range() {
    let mut deployment = Deployment::server();
    deployment.ok("LB.MSET wide 9223372036854775807 ann -9223372036854775808 bob");
    assert!(deployment.run("show wide").ok().contains(&format!("█{}█", " ".repeat(46))));
    deployment.ok("LB.MSET narrow -0.000000001 ann 0.000000001 bob");
    assert!(deployment.run("show narrow").ok().contains(&format!("█{}█", " ".repeat(16))));
}

#[test]
fn control_characters_never_reach_the_output() {
    let mut deployment = Deployment::server();
    let text = r"'\x1b[2J\x07\r\n\x7f\xc2\x9b\xe2\x80\xae\xff'";
    deployment.ok(format!("LB.SET game 1 {text} DATA {text}"));
    deployment.ok(r"LB.SET game 2 '\x7f\xc2\x9b\xe2\x80\xae'");
    for arguments in ["show game", "export game", "export game --format jsonl"] {
        let output = deployment.run(arguments).ok();
        let is_control = |character: char| {
            character != '\n' && character.is_control() || character == '\u{202e}'
        };
        assert!(output.contains("1b") && !output.contains(is_control), "{output:?}");
    }
    deployment.run_with_input("import game -", "member,score\nann,\x1b[2J").fails(r"'\x1b[2J'");
}

#[test]
fn watching_draws_each_change() {
    let mut deployment = Deployment::server();
    deployment.ok("LB.SET game 1 ann");
    let mut watcher = deployment.tool("show game --watch").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watcher.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("ann")));
    deployment.ok("LB.SET game 2 bob");
    assert!(lines.any(|line| line.contains("bob")));
    drop(lines);
    deployment.ok("LB.SET game 3 cy");
    assert!(watcher.wait().unwrap().success());
}
