//! One call creates or changes all the buckets of a set.

use super::{FILL, both, digests, snapshot, three_masters};

#[test]
fn create_makes_every_bucket_once() {
    for mut servers in both() {
        servers.session(
            "
            LB.CREATE g:2 BUCKETS 4 ORDER asc DAILY 7  -> 1
            LB.INFO g:3                                -> ['order', 'asc', ...'daily', 7, ...'bucket', 3...]
            EXISTS g:4                                 -> 0
            ",
        );
        let before = digests(&mut servers);
        servers.session(
            "
            LB.CREATE g:0 BUCKETS 4 ORDER asc DAILY 9  -> 0
            LB.CREATE g:1 ORDER asc                    -> 0
            LB.CREATE g:1 BUCKETS 4                    -> ERR the board exists with a different ORDER...
            LB.CREATE h:4 BUCKETS 4                    -> ERR with BUCKETS 4 the key must end in...
            LB.CREATE h:01 BUCKETS 4                   -> ERR with BUCKETS 4 the key must end in...
            LB.CREATE h:0 BUCKETS 1                    -> ERR BUCKETS must be an integer from 2 to 1024...
            LB.CREATE h:0 BUCKETS 1025                 -> ERR BUCKETS must be an integer from 2 to 1024...
            LB.CREATE h:0 BUCKETS 4 CAP 5              -> ERR CAP and BUCKETS cannot be combined
            LB.CREATE h:0 DAILY 7 FORCE                -> ERR FORCE ... needs BUCKETS
            ",
        );
        assert_eq!(digests(&mut servers), before);
        servers.session(
            "
            LB.CREATE g:1 ORDER asc WEEKLY 2           -> 1
            LB.INFO g:3                                -> [...'daily', 7, 'weekly', 2, ...'bucket', 3...]
            LB.CREATE big:0 BUCKETS 1024               -> 1
            LB.CARD big:1023                           -> 0
            ",
        );
    }
}

#[test]
fn a_key_that_is_in_use_is_never_adopted() {
    for mut servers in both() {
        servers.session(
            "
            LB.SET g:2 5 amy
            LB.CREATE g:0 BUCKETS 4        -> ERR key 'g:2' holds a board ... rankboard reshard
            LB.CREATE g:0 BUCKETS 4 FORCE  -> ERR key 'g:2' holds a board ... rankboard reshard
            SET g:2 text
            LB.CREATE g:0 BUCKETS 4 FORCE  -> WRONGTYPE ...'g:2'...
            DEL g:2
            LB.CREATE g:2 ORDER asc
            LB.CREATE g:0 BUCKETS 4        -> ERR the board exists with a different ORDER...'g:2'...
            EXISTS g:0                     -> 0
            LB.CREATE g:0 BUCKETS 4 ORDER asc -> 1
            LB.BUCKET g:2 amy              -> 'g:3'
            ",
        );
    }
}

#[test]
fn alter_changes_every_bucket_or_none() {
    for mut servers in both() {
        servers.session(FILL);
        servers.session("LB.INCRBY g:3 5 zoe AT @2026-08-19T12:00Z");
        let before = digests(&mut servers);
        servers
            .session("LB.ALTER g:0 DAILY 2 -> ERR that would drop period '2026-08-19'...'g:3'...");
        assert_eq!(digests(&mut servers), before);
        servers.session(
            "
            LB.ALTER g:0 DAILY 2 FORCE         -> OK
            LB.ALTER g:2 ROLLING 3d            -> OK
            LB.INFO g:1                        -> [...'daily', 3, ...'rolling', '3d', ...]
            LB.CARD g:3 PERIOD last:3d         -> 4
            LB.ALTER g:2 DAILY 7               -> OK
            LB.CARD g:3 PERIOD 2026-08-19 LOCAL -> ERR ... no longer kept...
            ",
        );
    }
}

#[test]
fn one_call_starts_a_season_on_all_buckets() {
    for mut servers in both() {
        servers.session(FILL);
        servers.session(
            "
            CLOCK 2026-08-22T13:00Z
            LB.SEASON g:3 two                          -> OK
            LB.CARD g:0 PERIOD season                  -> 0
            LB.CARD g:0 PERIOD season:one              -> 4
            CLOCK 2026-08-22T14:00Z
            LB.SEASON g:2 two UNTIL @2026-08-22T15:00Z -> OK
            LB.SEASON g:2 one                          -> ERR season 'one' has already started...
            LB.INCRBY g:1 1 ivy
            LB.PERIODS g:1
                -> [...['season:two', '@2026-08-22T13:00Z', '@2026-08-22T15:00Z', 1, 'open']...]
            LB.SEASON g:0 three AT @2026-08-22T13:30Z  -> ERR the start must be later than '@2026-08-22T14:00Z'...
            LB.SEASON g:0 three AT @2026-08-24T00:00Z  -> OK
            LB.SEASON g:0 three AT @2026-08-25T00:00Z  -> OK
            LB.INFO g:3                                -> [...[['season:three', '@2026-08-25T00:00Z', nil]]...]
            LB.SEASON g:0 three AT @2026-08-23T00:00Z  -> OK
            LB.INFO g:2                                -> [...[['season:three', '@2026-08-23T00:00Z', nil]]...]
            ",
        );
    }
}

#[test]
fn a_season_on_some_buckets_is_an_error_until_it_is_repeated() {
    for mut servers in both() {
        servers.session(FILL);
        let missed = snapshot(&mut servers, "g:2", "g:2");
        servers.session("CLOCK 2026-08-22T13:00Z \n LB.SEASON g:0 two");
        servers.call(missed);
        servers.session(
            "
            LB.TOP g:2 9 PERIOD season        -> TRYAGAIN the buckets of the set differ in their season...
            LB.RANK g:0 eve PERIOD season     -> TRYAGAIN the buckets of the set differ in their season...
            LB.TOP g:0 9 PERIOD season:two    -> ERR the board has no season 'two'...'g:2'...
            LB.CARD g:2 PERIOD daily          -> 4
            CLOCK 2026-08-22T13:10Z
            LB.INCRBY g:2 1 eve
            LB.INCRBY g:0 2 bob
            CLOCK 2026-08-22T13:20Z
            LB.SEASON g:2 two                 -> OK
            LB.INCRBY g:2 3 eve
            LB.TOP g:2 9 PERIOD season        -> [[1, 'eve', '3'], [2, 'bob', '2']]
            LB.SCORE g:2 eve PERIOD season:one -> '21'
            LB.INCRBY g:0 1 bob AT @2026-08-22T13:00Z
            LB.SCORE g:0 bob PERIOD season    -> '3'
            LB.INCRBY g:2 1 fay AT @2026-08-22T13:10:00.001Z
            LB.SCORE g:2 fay PERIOD season    -> '1'
            LB.SEASON g:2 two AT @2026-08-22T13:00Z -> OK
            ",
        );
    }
}

#[test]
fn clear_empties_a_period_of_every_bucket_each_time() {
    for mut servers in both() {
        servers.session(FILL);
        servers.session(
            "
            LB.CLEAR g:2 daily         -> OK
            LB.CARD g:0 PERIOD daily   -> 0
            LB.CARD g:0                -> 4
            LB.INCRBY g:3 1 amy
            LB.CLEAR g:0 daily         -> OK
            LB.CARD g:0 PERIOD daily   -> 0
            LB.CLEAR g:0 weekly        -> ERR the board has no weekly period...
            LB.CLEAR g:1 all           -> OK
            LB.CARD g:3                -> 0
            LB.INCRBY g:3 1 amy
            LB.ALTER g:0 DAILY 9
            LB.CARD g:0                -> 1
            ",
        );
    }
}

#[test]
fn a_bucket_that_missed_a_change_fails_only_the_reads_that_it_affects() {
    for mut servers in both() {
        servers.session(FILL);
        servers.session("LB.ALTER g:0 ROLLING 2d");
        let missed = snapshot(&mut servers, "g:2", "g:2");
        servers.session("LB.ALTER g:0 DROPZERO");
        servers.call(missed);
        servers.session(
            "
            LB.CARD g:2 PERIOD last:2d  -> TRYAGAIN the buckets of the set differ...
            LB.CARD g:2 PERIOD daily    -> 4
            LB.CREATE g:0 BUCKETS 4     -> 1
            LB.CARD g:2 PERIOD last:2d  -> 4
            ",
        );
        let missed = snapshot(&mut servers, "g:2", "g:2");
        servers.session("LB.CLEAR g:0 daily");
        servers.call(missed);
        servers.session(
            "
            LB.CARD g:2 PERIOD daily    -> TRYAGAIN LB.CLEAR has reached only some buckets...
            LB.CARD g:0 PERIOD last:2d  -> TRYAGAIN LB.CLEAR has reached only some buckets...
            LB.CARD g:2                 -> 4
            LB.CARD g:2 PERIOD daily-1  -> 0
            LB.INCRBY g:0 1 bob
            LB.CLEAR g:3 daily          -> OK
            LB.TOP g:2 9 PERIOD daily   -> [[1, 'bob', '1']]
            ",
        );
    }
}

#[test]
fn changes_through_different_nodes_at_once_end_as_one_set() {
    let mut cluster = three_masters(0, &[]);
    let mut clients: Vec<_> = cluster.nodes.iter().map(|node| node.client()).collect();
    for round in 0..10 {
        let keys: Vec<_> = (0..16).map(|number| format!("race{round}:{number}")).collect();
        let key_on = |node| keys.iter().find(|key| cluster.owner(key) == node).unwrap();
        let homes = [0, 1, 2].map(key_on);
        let mut race = |commands: [String; 3]| {
            clients
                .iter_mut()
                .zip(commands)
                .for_each(|(client, command)| _ = client.send([command]));
            for client in &mut clients {
                let reply = client.receive();
                assert!(!reply.is_error(), "{reply}");
            }
        };
        race(homes.map(|home| format!("LB.CREATE {home} BUCKETS 16 SEASONS 9")));
        race(
            [0, 1, 2].map(|at| {
                format!("LB.ALTER {} {} 5", homes[at], ["HOURLY", "DAILY", "WEEKLY"][at])
            }),
        );
        race(homes.map(|home| format!("LB.SEASON {home} one")));
        for key in &keys {
            cluster.session(&format!(
                "
                LB.INFO {key}                    -> [...'hourly', 5, 'daily', 5, 'weekly', 5, ...]
                LB.CARD {key} PERIOD season:one  -> 0
                "
            ));
        }
    }
}
