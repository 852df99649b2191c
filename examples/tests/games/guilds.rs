//! A guild's score stays the sum of what its players have contributed.

use super::{on_server_and_cluster, run};
use crate::support::micros;

#[test]
fn each_contribution_counts_once_on_both_boards() {
    on_server_and_cluster(|servers| {
        let ended = micros("2026-08-23T23:59Z") / 1000;
        servers.session("CLOCK 2026-08-23T23:59Z");
        // All players share each match, and each report comes from two threads at once.
        run(
            servers,
            &format!(
                r#"
                import guilds
                guilds.create("owls")
                guilds.create("bats")
                players = [("owls", "ann", 3), ("owls", "bob", 2), ("bats", "cy", 6)]
                reports = [(*p, f"match-{{n}}", {ended}) for n in range(10) for p in players * 2]
                at_once(lambda report: with_crashes(guilds.contribute, *report), reports)
                crash_after(1, guilds.contribute, "owls", "bob", 20, "last", {ended})
                "#
            ),
        );
        // The last report died between its writes, and is repeated in the next week.
        servers.session(
            "LB.SCORE guild:owls bob   -> '40'
             LB.SCORE guilds owls      -> '50'
             CLOCK 2026-08-24T00:01Z",
        );
        let pages = run(
            servers,
            &format!(
                r#"
                import guilds
                guilds.contribute("owls", "bob", 20, "last", {ended})
                guilds.contribute("bats", "cy", -6, "refund", {ended})
                for period in ["total", "weekly-1", "weekly"]:
                    print(*guilds.page("owls", period).values())
                "#
            ),
        );
        let full = "[[1, 'owls', '70'], [2, 'bats', '54']] [[1, 'bob', '40'], [2, 'ann', '30']]";
        assert_eq!(pages, [full, full, "[] []"]);
    });
}
