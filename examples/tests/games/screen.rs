//! The leaderboard screen, from a board and from a bucket set.

use serde_json::{Value, json};

use super::{on_server_and_cluster, run, start};
use crate::support::{Cluster, micros};

const SETTINGS: &str = "WEEKLY 4 DAILY 7 ROLLING 7d MOVEMENT daily";

/// On Friday `p1` to `p20` rank in that order. On Saturday `p20` climbs to rank 15.
fn play(servers: &mut Cluster, create: &str) {
    servers.session(&format!("CLOCK 2026-08-21T12:00Z \n LB.CREATE {create} {SETTINGS}"));
    let friday = (1..=20).map(|n| ("2026-08-21T12:00Z", n, 210 - 10 * n));
    for (now, n, points) in friday.chain([("2026-08-22T12:00Z", 20, 55)]) {
        servers.set_clock(micros(now));
        let mut key = create.to_owned();
        if let Some((first, _)) = create.split_once(' ') {
            key = servers.call(format!("LB.BUCKET {first} p{n}")).text();
        }
        servers.session(&format!("LB.INCRBY {key} {points} p{n} DATA 'Player {n}'"));
    }
}

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

#[test]
fn a_board_and_a_set_show_the_same_screens() {
    on_server_and_cluster(|servers| {
        play(servers, "game");
        play(servers, "world:0 BUCKETS 4");
        let lines = run(
            servers,
            r#"
            import json
            from screen import SETTINGS, screen
            assert send("LB.CREATE", "game", *SETTINGS) == 0
            views = [("p20", "weekly"), ("p20", "daily"), ("p10", "last:7d"), ("new", "total")]
            for board in ["game", "world:0"]:
                print(json.dumps([screen(board, *view, ["p18", "ghost", "p2"]) for view in views]))
            "#,
        );
        assert_eq!(lines[0], lines[1]);
        let [week, day, window, newcomer]: [Value; 4] = serde_json::from_str(&lines[0]).unwrap();

        assert_eq!(week["tabs"], json!({"total": 15, "weekly": 15, "daily": 1, "last:7d": 15}));
        assert_eq!(week["ends_ms"], (micros("2026-08-24T00:00Z") / 1000).to_string());
        assert_eq!(week["top_percent"], "75");
        assert_eq!(column(&week["leaders"], "rank"), Value::from_iter(1..=10));
        assert_eq!(column(&week["nearby"], "player"), json!(["p13", "p14", "p20", "p15", "p16"]));
        assert_eq!(
            week["nearby"][2],
            json!({"rank": 15, "player": "p20", "score": "65", "was": 20, "name": "Player 20"})
        );
        assert_eq!(column(&week["friends"], "rank"), json!([2, 15, 19]));
        assert_eq!(column(&week["friends"], "place"), json!([1, 2, 3]));

        let only_row = json!({"rank": 1, "player": "p20", "score": "55", "name": "Player 20"});
        assert_eq!(day["leaders"], json!([only_row]));
        assert_eq!(column(&window["nearby"], "player"), json!(["p11", "p12"]));
        assert_eq!([&newcomer["top_percent"], &newcomer["nearby"]], [&Value::Null, &json!([])]);
    });
}

#[test]
fn a_screen_outlasts_a_tryagain_that_the_client_gives_up_on() {
    let mut cluster = Cluster::with(3, 0, &["rankboard.cluster-timeout 1000"]);
    play(&mut cluster, "world:0 BUCKETS 4");
    let asked = cluster.owner("world:0");
    let mut owners = (1..4).map(|bucket| cluster.owner(&format!("world:{bucket}")));
    let silent = owners.find(|&node| node != asked).unwrap();
    let mut script = start(
        &cluster,
        r#"
        import time
        from screen import screen
        while not send("EXISTS", "{world:0}go"):
            print("connected", flush=True)
            time.sleep(0.02)
        print(screen("world:0", "p20", "total", [])["tabs"]["total"])
        "#,
    );
    script.run_until("it has connected", |output| output.contains("connected"));
    cluster.nodes[silent].pause();
    let node = &mut cluster.nodes[asked];
    node.ok("SET {world:0}go 1");
    // redis-py gives up after 16 tries.
    script.run_until("it has tried more often", |_| {
        let stat = node.info("INFO errorstats", "errorstat_TRYAGAIN").unwrap_or_default();
        stat.strip_prefix("count=").is_some_and(|count| count.parse::<u32>().unwrap() > 16)
    });
    cluster.nodes[silent].resume();
    assert!(script.succeeds().ends_with("connected\n15\n"));
}
