//! A tournament's entry list, attempts and closing time.

use super::{on_server_and_cluster, run};
use crate::support::micros;

const CLOSED: &str = "no period takes the event";

#[test]
fn entrants_get_three_attempts_while_it_runs() {
    on_server_and_cluster(|servers| {
        let [start, end] = ["2026-08-22T18:00Z", "2026-08-22T20:00Z"].map(|at| micros(at) / 1000);
        servers.session("CLOCK 2026-08-22T17:59Z");
        let before = run(
            servers,
            &format!(
                r#"
                from tournament import *
                with_crashes(create, "cup", {start}, {end})
                print(enter("cup", "ann"), enter("cup", "bob"))
                numbers = at_once(lambda n: enter("cup", f"p{{n // 2}}"), range(196))
                print(sorted(numbers) == sorted([*range(3, 101)] * 2), enter("cup", "reserve"))
                print(outcome(start, "cup", "ann", "early"))
                "#
            ),
        );
        assert_eq!(before, ["1 2", "True 101", CLOSED]);

        servers.session("CLOCK 2026-08-22T18:00Z");
        let during = run(
            servers,
            r#"
            from tournament import *
            print(*(outcome(start, "cup", player, "x") for player in ["reserve", "ghost"]), sep="|")
            for run, score in [("a", 50), ("b", 80), ("c", 60)]:
                attempt = with_crashes(start, "cup", "ann", run)
                print(attempt, with_crashes(finish, "cup", "ann", run, score))
            print(outcome(start, "cup", "ann", "d"), outcome(finish, "cup", "ann", "d", 99), sep="|")
            finish("cup", "ann", "a", 99)
            raced = at_once(lambda n: outcome(start, "cup", "bob", f"run-{n}"), range(16))
            print(sorted(attempt for attempt in raced if attempt != "no attempts left"))
            print(finish("cup", "bob", f"run-{raced.index(2)}", 80))
            send("LB.REM", "cup:entrants", "p0")
            print(start("cup", "reserve", "x"))
            "#,
        );
        let no_place = "no place on the entry list|no place on the entry list";
        let fourth = "no attempts left|this run was not started";
        assert_eq!(during, [no_place, "1 1", "2 1", "3 1", fourth, "[1, 2, 3]", "2", "1"]);

        servers.session("CLOCK 2026-08-22T20:00Z");
        let script =
            "\n from tournament import *\n print(outcome(finish, 'cup', 'reserve', 'x', 99))";
        assert_eq!(run(servers, script), [CLOSED]);
        servers.session(
            "LB.TOP cup 9 WITHDATA
                 -> [[1, 'ann', '80', 'b'], [2, 'bob', '80', 'run-...'], [3, 'reserve', '0', nil]]
             LB.PERIODS cup   -> [['season:main', ..., 3, 'sealed']]",
        );
    });
}
