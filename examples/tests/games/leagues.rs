//! Weekly leagues: seating under concurrent callers and crashes, and the move between tiers.

use super::{on_server_and_cluster, run};

#[test]
fn leagues_fill_to_30_and_their_ranks_decide_the_next_tier() {
    on_server_and_cluster(|servers| {
        servers.session("CLOCK 2026-08-22T12:00Z");
        // Each player joins from two threads at once, and all but `idle` score their own number.
        let seated = run(
            servers,
            r#"
            import collections, leagues
            leagues.create()
            send("LB.SET", "league:tiers", 4, "champion")
            for n in range(1, 31):
                send("LB.SET", "league:tiers", 2, f"p{n}")
            def play(n):
                league = with_crashes(leagues.join, f"p{n}")
                with_crashes(leagues.add_points, league, f"p{n}", n, "match-1")
                return n, league.board
            seats = set(at_once(play, [n for n in range(1, 66) for _ in range(2)]))
            print(sorted(collections.Counter(board for _, board in seats).items()))
            leagues.add_points(leagues.join("champion"), "champion", 1, "match-1")
            leagues.join("idle")
            # These two die before they have a seat, and before their league has a board.
            for player, tier, commands in [("unseated", 1, 1), ("boardless", 3, 2)]:
                send("LB.SET", "league:tiers", tier, player)
                assert crash_after(commands, leagues.join, player) is Crash
            "#,
        );
        assert_eq!(seated, ["[('league:0:0', 30), ('league:0:1', 5), ('league:2:0', 30)]"]);
        servers.session(
            "LB.RANGE league:2:0 1 1     -> [[1, 'p30', '30']]
             LB.RANGE league:2:0 -1 -1   -> [[30, 'p1', '1']]
             CLOCK 2026-08-24T00:00Z",
        );

        let next_week = run(
            servers,
            r#"
            import leagues
            late = leagues.League("2026-W34", 2, "league:2:0")
            print(outcome(leagues.add_points, late, "p1", 99, "match-2"))
            tier = lambda player: with_crashes(leagues.join, player).tier
            print(*at_once(tier, [f"p{n}" for n in range(1, 30)]), sep="")
            print(*map(tier, ["champion", "idle", "unseated", "boardless"]))
            # A ban in last week's league moves nobody who has a seat.
            send("LB.HIDE", "league:2:0", "p29")
            print(tier("p23"))
            "#,
        );
        let tiers = ["1".repeat(5), "2".repeat(18), "3".repeat(6)].concat();
        assert_eq!(next_week, ["period '2026-W34' is sealed", &tiers, "4 0 1 3", "2"]);

        // Eight weeks after week 34, its winner is still promoted. A tier of week 33 is forgotten.
        servers.session(
            "LB.SET league:tiers 3 lapsed PERIOD 2026-W33 FORCE
             CLOCK 2026-10-12T00:00Z",
        );
        let script = "\n import leagues\n print(*leagues.join('p30'), leagues.join('lapsed').tier)";
        assert_eq!(run(servers, script), ["2026-W42 3 league:3:0 0"]);
    });
}
