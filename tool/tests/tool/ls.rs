use crate::deployment::{Deployment, many_rows};
use crate::support::cmd;

/// Each line without its memory, which depends on the server's allocator.
fn without_memory(listing: &str) -> Vec<String> {
    let line = |line: &str| {
        let mut words: Vec<_> = line.split_whitespace().collect();
        assert!(words[2].parse::<f64>().unwrap() > 0.0 && words[3].ends_with('B'), "{line}");
        words.drain(2..4);
        words.join(" ")
    };
    listing.lines().skip(1).map(line).collect()
}

#[test]
fn lists_the_boards_of_every_node_with_their_settings() {
    for mut deployment in Deployment::both() {
        deployment.ok("LB.CREATE laps ORDER asc DAILY 7 NOTOTAL GRACE 0 TZ Europe/Paris");
        deployment.ok("LB.MSET league:a 1 ann 2 bob");
        deployment.ok("LB.MSET 'league:\\x1b[2J' 1 ann");
        deployment.ok("SET league:text other");
        let laps = "laps 0 ORDER asc DAILY 7 NOTOTAL TZ Europe/Paris GRACE 0";
        let all = [laps, "league:\\x1b[2J 1", "league:a 2"];
        assert_eq!(without_memory(&deployment.run("ls").ok()), all);
        assert_eq!(without_memory(&deployment.run("ls league:*").ok()), all[1..]);
        assert_eq!(deployment.run("ls nothing").ok(), "");
    }
}

#[test]
fn a_set_is_one_board() {
    for mut deployment in Deployment::both() {
        deployment.ok("LB.CREATE game:0 BUCKETS 12 DAILY 7");
        deployment.import("game:0", many_rows(1500));
        for pattern in ["*", "game:7"] {
            let listing = deployment.run(&format!("ls {pattern}")).ok();
            assert_eq!(without_memory(&listing), ["game:0 1,500 BUCKETS 12 DAILY 7"]);
        }
        deployment.ok("DEL game:0");
        assert!(deployment.run("ls").ok().ends_with("BUCKETS 12 DAILY 7 (1 bucket missing)\n"));
    }
}

#[test]
fn a_board_that_cannot_be_read_hides_no_other() {
    let mut deployment = Deployment::server();
    deployment.import("whole", many_rows(12_000));
    let chunk = deployment.ok("LB.EXPORT whole 0");
    deployment.ok(cmd("LB.IMPORT half").arg(chunk[1].bytes()));
    let run = deployment.run("ls");
    assert_eq!(without_memory(&run.stdout), ["whole 12,000"]);
    run.fails("'half': the board is only partly imported");
    deployment.run("erase m1").fails("'half'...1 board may still have the member");
    deployment.check("LB.SCORE whole m1", "nil");
}
