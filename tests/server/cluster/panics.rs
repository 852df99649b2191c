//! A panic in a cluster read is an error for its client, who is not left waiting.

use super::ladder::Ladder;
use super::start;

#[test]
fn a_panic_on_either_side_of_a_round_is_an_error() {
    let mut cluster = start(0, &[]);
    let home = Ladder::SPREAD.fill(&mut cluster).key_on(&mut cluster, 0);
    // The reply goes first, since rows that have been cached are sent in one piece.
    for (node, point) in [(0, "reply"), (0, "round"), (0, "serve"), (1, "serve")] {
        cluster.nodes[node].ok(format!("CONFIG SET rankboard.test-panic {point}"));
        let has_integer = |(_, reply): &(_, String)| reply != "nil" && !reply.starts_with('\'');
        for (read, _) in Ladder::reads(&home).into_iter().filter(has_integer) {
            cluster.nodes[0].check(read, "...ERR rankboard has met a fault...");
        }
        cluster.nodes[node].ok("CONFIG SET rankboard.test-panic no");
        assert_eq!(Ladder::refusals(&home, |read| cluster.nodes[0].call(read)), 0);
        assert_eq!(cluster.nodes[0].stat("rankboard_cluster_reads_waiting"), 0);
    }
}
