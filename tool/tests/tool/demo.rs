use crate::deployment::Deployment;

#[test]
fn fills_a_board_with_periods_a_window_arrows_and_names() {
    for mut deployment in Deployment::both_at_noon() {
        let shown = deployment.run("demo --members 300").ok();
        for part in ["demo · total · 300 members", "▲", "▼", "DATA", "█", "last:7d"] {
            assert!(shown.contains(part), "no {part} in\n{shown}");
        }
        deployment.check("LB.CARD demo PERIOD daily-5", "300");
        deployment.check("LB.CARD demo PERIOD last:7d", "300");
        assert_eq!(deployment.run("demo").ok(), shown);
    }
}

#[test]
fn leaves_any_key_that_exists_alone() {
    let mut deployment = Deployment::both_at_noon().next().unwrap();
    deployment.ok("LB.SET demo 5 ann");
    deployment.ok("SET text other");
    deployment.run("demo earlier --members 5").ok();
    let before = deployment.0.nodes[0].digest();
    for arguments in ["demo", "demo text", "demo earlier --members 9"] {
        deployment.run(arguments).fails("exists, and was left as it is");
    }
    assert_eq!(deployment.0.nodes[0].digest(), before);
}
