//! A read takes several rounds, and the boards are written between them.

use std::collections::HashSet;

use super::ladder::{CROWD, Ladder, RUNGS, global, rows_behind, score};
use super::writer::Writer;
use super::{is_refusal, start};

const READS: usize = 150;

#[test]
fn a_member_who_keeps_rising_is_never_ahead_of_itself() {
    let mut cluster = start(0, &[]);
    let ladder = Ladder::SPREAD.fill(&mut cluster);
    let board = ladder.key_on(&mut cluster, 1);
    // It never gets as far as the next rung, so its rank stays the same.
    cluster.nodes[1].ok(format!("LB.SET {board} {}.1 climber", score(1000)));
    let writer = Writer::start(&cluster, move |_| format!("LB.INCRBY {board} 1e-9 climber"));
    for turn in 0..READS {
        writer.await_more(1);
        for (name, args, expected) in [
            ("RANK", "climber", "1000"),
            ("RANK", "climber SHARED", "1000"),
            ("GET", "climber", "['rank', 1000, ...]"),
            ("AMONG", "MEMBERS 2 m1000 climber", "[[1000, 'climber'...], [1001, 'm1000'...]]"),
            ("AROUND", "climber 1 1", "[[999, 'm999'...[1000, 'climber'...[1001, 'm1000'...]]"),
            ("RANGE", "999 1001", "[[999, 'm999'...[1000, 'climber'...[1001, 'm1000'...]]"),
        ] {
            let read = global(name, &ladder.key(turn), args);
            let reply = cluster.call(&*read);
            assert!(reply.matches(expected), "{read} -> {reply}");
        }
    }
    writer.stop();
}

#[test]
fn a_deep_range_is_of_one_moment_while_ranks_shift() {
    const LEADERS: usize = 500;
    let mut cluster = start(0, &[]);
    let ladder = Ladder::SPREAD.fill(&mut cluster);
    let board = ladder.key_on(&mut cluster, 1);
    let list = |prefix| (0..LEADERS).map(|n| format!("{prefix} leader{n} ")).collect::<String>();
    let tide =
        [format!("LB.MSET {board} {}", list("9999")), format!("LB.REM {board} {}", list(""))];
    let writers = [
        Writer::start(&cluster, move |step| tide[step % 2].clone()),
        Writer::start(&cluster, move |step| {
            format!("LB.SET {} -{} crowd{}", ladder.key(step), 1 + step * 7919 % 97, step % CROWD)
        }),
    ];
    let (mut seen, mut turns) = ([0; 2], 0);
    while turns < READS || seen.contains(&0) {
        writers.iter().for_each(|writer| writer.await_more(1));
        let turn = turns % READS;
        turns += 1;
        // All the leaders are there, or none.
        let from = LEADERS + 1 + turn * 16;
        let args = format!("{from} {}", from + 20);
        let rungs = cluster.call(global("RANGE", &ladder.key(turn), &args));
        if !is_refusal(&rungs) {
            let fits = |&leaders: &usize| rungs.matches(&rows_behind(leaders, from..=from + 20));
            seen[[0, LEADERS].iter().position(fits).unwrap_or_else(|| panic!("{rungs}"))] += 1;
        }

        let from = RUNGS + LEADERS + 1 + turn * 3;
        let args = format!("{from} {}", from + 99);
        let crowd = cluster.call(global("RANGE", &ladder.key(turn), &args));
        if !is_refusal(&crowd) {
            let rows = crowd.items();
            assert!(rows.iter().map(|row| row[0].int() as usize).eq(from..from + 100), "{crowd}");
            assert!(rows.is_sorted_by_key(|row| -row[2].text().parse::<i64>().unwrap()), "{crowd}");
            let members: HashSet<_> = rows.iter().map(|r| r[1].text()).collect();
            assert_eq!(members.len(), 100, "{crowd}");
        }
    }

    assert!(seen.iter().sum::<usize>() > turns * 9 / 10, "few reads were refused: {seen:?}");
    for writer in writers {
        writer.stop();
    }
}
