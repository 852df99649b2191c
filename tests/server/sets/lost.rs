//! A bucket that is missing, or is not of the set, never counts as empty.

use super::{FILL, both, insist, snapshot, three_masters};
use crate::support::{Cluster, Server, micros};

fn assert_set_fails(servers: &mut Cluster, through: &str, error: &str) {
    for command in [
        "LB.RANK ? amy",
        "LB.SCORE ? eve",
        "LB.TOP ? 3",
        "LB.CARD ? BUCKETS 4",
        "LB.CREATE ? BUCKETS 4 DAILY 7",
        "LB.CREATE ? DAILY 7",
        "LB.ALTER ? DAILY 9",
        "LB.SEASON ? two",
        "LB.CLEAR ? all",
    ] {
        servers.session(&format!("{} -> {error}", command.replace('?', through)));
    }
}

const MISSING: &str = "ERR bucket 'g:2' of the set is missing...";
const FOREIGN: &str = "ERR key 'g:2' holds a board that is not its bucket of the set...";

const REMAKE: &str = "
    LB.SCORE g:0 amy                -> '10'
    LB.CREATE g:2 BUCKETS 4 FORCE   -> 1
    LB.INFO g:2                     -> [...'daily', 7, ...'season:one'...'buckets', 4, 'bucket', 2...]
    LB.INCRBY g:2 35 fay
    LB.TOP g:2 9 PERIOD season      -> [[1, 'bob', '40'], [2, 'fay', '35'], [3, 'ivy', '30'], [4, 'amy', '10']]
    LB.CREATE g:0 BUCKETS 4 FORCE   -> 0
    LB.CARD g:0                     -> 4
";

#[test]
fn a_deleted_bucket_is_an_error_until_it_is_remade() {
    for mut servers in both() {
        servers.session(FILL);
        servers.session("DEL g:2");
        assert_set_fails(&mut servers, "g:0", MISSING);
        assert_set_fails(&mut servers, "g:2", MISSING);
        servers.session(&format!("LB.BUCKET g:2 amy -> {MISSING}"));
        servers.session(&format!("LB.INCRBY g:2 1 eve -> {MISSING}"));
        servers.session(REMAKE);
    }
}

#[test]
fn a_copied_or_foreign_bucket_is_an_error_until_it_is_replaced() {
    for mut servers in both() {
        servers.session("LB.CREATE g:0 BUCKETS 4 DAILY 7 SEASONS 3");
        let of_an_older_set = snapshot(&mut servers, "g:2", "g:2");
        servers.session("DEL g:0 \n DEL g:1 \n DEL g:2 \n DEL g:3");
        servers.session(FILL);

        let copy = snapshot(&mut servers, "g:1", "g:2");
        servers.call(copy);
        assert_set_fails(&mut servers, "g:0", FOREIGN);
        servers.session(
            "
            LB.TOP g:2 9        -> ERR key 'g:2' holds the bucket 'g:1' of a set, renamed or copied...
            LB.SCORE g:2 ivy    -> ERR key 'g:2' holds the bucket 'g:1' of a set, renamed or copied...
            LB.CLEAR g:2 all    -> ERR key 'g:2' holds the bucket 'g:1' of a set, renamed or copied...
            LB.TOP g:2 9 LOCAL  -> [[1, 'ivy', '30']]
            ",
        );
        servers.session(REMAKE);

        // Through the stray bucket too, FORCE replaces it and not the other three.
        servers.call(of_an_older_set);
        assert_set_fails(&mut servers, "g:0", FOREIGN);
        servers.session("LB.CARD g:2 -> ERR key 'g:...' holds a board that is not its bucket...");
        servers.session(REMAKE);
    }
}

#[test]
fn a_master_that_restarts_empty_has_lost_its_buckets() {
    let mut cluster = three_masters(0, &[]);
    cluster.session(FILL);
    cluster.nodes[1].relaunch();
    cluster.wait_until_formed();
    cluster.set_clock(micros(super::NOON));
    cluster.session("LB.CARD g:2 LOCAL -> 0");
    assert!(insist(&mut cluster, "LB.CARD g:0").matches(MISSING));
    assert_set_fails(&mut cluster, "g:0", MISSING);

    // The other nodes' questions have told it what it has lost.
    assert!(insist(&mut cluster, "LB.CARD g:2").matches(MISSING));
    assert_set_fails(&mut cluster, "g:2", MISSING);
    cluster.session(&format!("LB.INCRBY g:2 1 eve -> {MISSING}"));
    cluster.session(REMAKE);
}

#[test]
fn a_server_that_loads_part_of_a_set_knows_of_the_rest() {
    let mut server = Server::start();
    server.session("LB.CREATE g:0 BUCKETS 4 \n DEL g:2");
    server.restart();
    server.check("LB.INCRBY g:2 1 eve", MISSING);
    server.check("LB.TOP g:2 3", MISSING);
    server.session(
        "
        LB.TOP g:4 3  -> ERR there is no board 'g:4'...
        SELECT 1
        LB.TOP g:2 3  -> []
        SELECT 0
        LB.TOP g:2 3  -> ERR bucket 'g:2' of the set is missing...
        ",
    );
}

#[test]
fn the_keys_of_a_deleted_set_are_ordinary_again() {
    for mut servers in both() {
        servers.session(FILL);
        servers.session(
            "
            DEL g:0 \n DEL g:1 \n DEL g:2 \n DEL g:3
            LB.TOP g:2 3           -> []
            LB.CLEAR g:3 all       -> OK
            LB.CARD g:0 BUCKETS 4  -> 0
            ",
        );
        assert!(insist(&mut servers, "LB.CREATE g:1 DAILY 7").matches("1"));
        servers.session("LB.INCRBY g:1 1 amy -> [1, '1']");
    }
}
