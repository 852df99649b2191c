use crate::deployment::Deployment;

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
