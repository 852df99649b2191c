//! The first calls from each client, on one server and on a cluster.

use std::process::Command;

use super::bucket_set::{BucketSet, Reshard};
use super::jvm;
use super::program::{Program, ROOT, python};

const EXPECTED: &str = "\
zoë has 50
bob has 50
ann has 70
today 1. ann 70
today 2. zoë 50
today 3. bob 50
bob is number 3
";

/// Each program, and how often its client sends a command before it passes on a `TRYAGAIN`: on
/// one server, and on a cluster.
fn programs(set: &BucketSet) -> [(Command, [u32; 2]); 7] {
    let node = |file| {
        let mut node = Command::new("node");
        node.arg(format!("{ROOT}/examples/node/{file}"));
        node
    };
    [
        (python("first_calls.py", &set.masters[0]), [1, 16]),
        (node("first-calls.js"), [1, 1]),
        (node("first-calls-ioredis.js"), [1, 17]),
        (Command::new(env!("CARGO_BIN_EXE_first_calls")), [1, 17]),
        (Command::new(format!("{ROOT}/.tools/go/first-calls")), [4, 4]),
        (jvm::example("JedisFirstCalls"), [1, 1]),
        (jvm::example("LettuceFirstCalls"), [1, 1]),
    ]
}

fn check_each_program(mut set: BucketSet) {
    for (mut command, tries) in programs(&set) {
        println!("{:?}", command.args(set.arguments()));
        set.on_each_master("FLUSHALL");
        set.on_each_master("CONFIG RESETSTAT");
        assert_prints_the_standings(Program::start(&mut command));
        assert_eq!(set.total("count", "errorstat_WRONGBUCKET"), 0, "it picked a wrong bucket");
        assert_eq!(set.total("count", "errorstat_MOVED"), 0, "it picked a wrong node");

        // The second run meets a reshard that moves zoë. Its ids keep the scores as they are.
        let mut reshard = Reshard::start(&mut set);
        reshard.pause(&mut set, 0);
        set.on_each_master("CONFIG RESETSTAT");
        let mut program = Program::start(&mut command);
        let tries = tries[usize::from(set.is_cluster())];
        program.run_until("it outlasts its client's retries", |_| {
            set.total("failed_calls", "cmdstat_LB.INCRBY") > tries
        });
        assert!(set.total("count", "errorstat_TRYAGAIN") > tries);
        reshard.switch(&mut set);
        assert_prints_the_standings(program);
        assert!(set.total("count", "errorstat_WRONGBUCKET") > 0);
    }
}

/// A client may first warn of a slow connection.
#[track_caller]
fn assert_prints_the_standings(program: Program) {
    let output = program.succeeds();
    assert!(output.ends_with(EXPECTED), "{output}");
}

#[test]
fn on_one_server() {
    check_each_program(BucketSet::on_one_server());
}

#[test]
fn on_a_cluster() {
    check_each_program(BucketSet::on_a_cluster());
}
