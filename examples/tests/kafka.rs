//! The Kafka consumer, on a real broker. JVMs are slow to start, so one story has all the mishaps.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::{fs, mem, thread};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use super::bucket_set::{BucketSet, NOW, Reshard};
use super::jvm;
use super::kafka_broker::Broker;
use super::program::Program;
use crate::support::{Cluster, Reply, Server, cmd, micros};

const PARTITIONS: usize = 3;

/// Sends events to a topic, one to a millisecond, and adds them up by itself.
struct Producer<'a> {
    broker: &'a Broker,
    topic: &'a str,
    random: StdRng,
    time: i64,
    /// The next offset of each partition.
    ends: [i64; PARTITIONS],
    /// Each member's score, and the time of its last event.
    totals: HashMap<String, (i64, i64)>,
}

impl<'a> Producer<'a> {
    fn new(broker: &'a Broker, topic: &'a str) -> Self {
        broker.complete(&format!("create {topic} {PARTITIONS}"));
        let (random, time) = (StdRng::seed_from_u64(7), micros(NOW) / 1000 - 3_600_000);
        Self { broker, topic, random, time, ends: [0; PARTITIONS], totals: HashMap::new() }
    }

    /// A member's events go to any partition, so they reach the board out of order.
    fn send(&mut self, count: usize) {
        for _ in 0..count {
            let partition = self.random.random_range(0..PARTITIONS);
            let member = format!("zoë{}", self.random.random_range(0..500));
            let delta = self.random.random_range(1..4);
            self.record("send", partition, &format!("{member} {delta}"));
            let total = self.totals.entry(member).or_default();
            *total = (total.0 + delta, self.time);
        }
    }

    fn record(&mut self, order: &str, partition: usize, key_and_value: &str) {
        self.time += 1;
        // The marker that ends a transaction takes an offset too.
        self.ends[partition] += if order == "abort" { 2 } else { 1 };
        let Self { topic, time, .. } = self;
        self.broker.order(&format!("{order} {topic} {partition} {time} {key_and_value}"));
    }

    fn standings(&self) -> Vec<Reply> {
        let mut totals = Vec::from_iter(&self.totals);
        totals.sort_by_key(|&(_, &(score, time))| (Reverse(score), time));
        let row = |(rank, (member, (score, time))): (usize, (&String, &(i64, i64)))| {
            let texts = [member.clone(), score.to_string(), time.to_string()].map(Reply::bulk);
            [Reply::from(rank)].into_iter().chain(texts).collect()
        };
        (1..).zip(totals).map(row).collect()
    }
}

struct Story<'a> {
    producer: Producer<'a>,
    set: BucketSet,
    /// It follows the first master until the failover, and is the dead master after that.
    standby: Server,
    dir: TempDir,
}

impl Story<'_> {
    /// Small batches leave many moments for a mishap. A short session finds a dead member soon.
    fn consumer(&self, group: &str) -> Program {
        let settings = format!(
            "bootstrap.servers={}
             group.id={group}-{}
             max.poll.records=50
             fetch.max.wait.ms=100
             heartbeat.interval.ms=300
             session.timeout.ms=3000",
            self.producer.broker.address(),
            self.producer.topic,
        );
        let file = self.dir.path().join(group);
        if !file.exists() {
            fs::write(&file, settings).unwrap();
        }
        let mut command = jvm::example("feed.KafkaFeed");
        command.arg(file).args([self.producer.topic, "game:"]).args(self.set.arguments());
        Program::start(&mut command)
    }

    /// How many of the topic's offsets a bucket has yet to pass.
    fn lag(&mut self, bucket: usize) -> i64 {
        let Producer { topic, ends, .. } = self.producer;
        let lag = |(partition, end): (usize, i64)| {
            let last = self.set.ok(format!("LB.OFFSET game:{bucket} {topic}/{partition}"));
            if last == Reply::Nil { end } else { end - 1 - last.text().parse::<i64>().unwrap() }
        };
        ends.into_iter().enumerate().map(lag).sum()
    }

    #[track_caller]
    fn assert_counted_once(&mut self, consumer: &mut Program) {
        for bucket in 0..self.set.count() {
            consumer.run_until("the topic is consumed", |_| self.lag(bucket) == 0);
        }
        let expected = self.producer.standings();
        for period in ["total", "daily"] {
            let rows = self.set.ok(format!("LB.TOP game:0 1000 WITHTIME PERIOD {period}"));
            assert_eq!(rows.items().len(), expected.len());
            rows.items().iter().zip(&expected).for_each(|(row, due)| assert_eq!(row, due));
        }
    }

    fn bad_and_aborted_records_do_not_count(&mut self, consumer: &mut Program) {
        self.producer.record("abort", 0, "cheat 1000");
        for key_and_value in ["ann 1,5", "null 3", "bob null"] {
            self.producer.record("send", 1, key_and_value);
        }
        self.producer.send(1000);
        self.assert_counted_once(consumer);
        let output = consumer.output();
        for offset in 0..3 {
            let report = format!("rejected {}/1 at {offset}: ", self.producer.topic);
            assert!(output.contains(&report), "{output}");
        }
    }

    fn a_second_consumer_joins_under_traffic(&mut self) -> Program {
        let mut second = self.consumer("group");
        let mut sends = 0..2000;
        second.run_until("it has a partition", |output| {
            self.producer.send(sends.next().map_or(0, |_| 3));
            output.contains("reading")
        });
        self.producer.send(500);
        self.assert_counted_once(&mut second);
        second
    }

    /// A reshard has paused the last bucket, so each batch stops halfway. The survivor inherits
    /// buckets with different offsets, and twice as many of them.
    fn one_is_killed_within_a_batch(&mut self, mut victim: Program, survivor: &mut Program) {
        let mut reshard = Reshard::start(&mut self.set);
        reshard.pause(&mut self.set, 3);
        self.producer.send(1000);
        victim.run_until("it has fed half a batch", |output| {
            output.contains("is being split") && self.lag(0) < self.lag(3)
        });
        drop(victim);
        reshard.switch(&mut self.set);
        reshard.end(&mut self.set);
        self.assert_counted_once(survivor);
    }

    fn a_failover_loses_acknowledged_writes(&mut self, consumer: &mut Program) {
        let master = &mut self.set.masters[0];
        self.standby.catch_up(master);
        // With an unknown user, the replica cannot connect again.
        self.standby.ok("CONFIG SET masteruser nobody masterauth none");
        self.standby.ok("CLIENT KILL TYPE master");
        self.producer.send(1000);
        self.assert_counted_once(consumer);

        let master = &mut self.set.masters[0];
        assert_ne!(master.digest(), self.standby.digest(), "the replica has missed nothing");
        master.kill();
        mem::swap(master, &mut self.standby);
        if self.set.is_cluster() {
            self.set.masters[0].ok("CLUSTER FAILOVER TAKEOVER");
        } else {
            // The new master takes over the address, as it would behind a proxy.
            self.set.masters[0].ok("REPLICAOF NO ONE");
            self.set.masters[0].ok(format!("CONFIG SET port {}", self.standby.port()));
        }
        self.producer.send(1000);
        self.assert_counted_once(consumer);
    }

    /// No connection breaks, so only the offsets can show the loss.
    fn a_bucket_goes_back_to_a_backup(&mut self, consumer: &mut Program, later_events: usize) {
        let backup = self.set.ok("DUMP game:1");
        self.producer.send(300);
        self.assert_counted_once(consumer);
        self.set.ok(cmd("RESTORE game:1 0").arg(backup.bytes()).arg("REPLACE"));
        self.producer.send(later_events);
        self.assert_counted_once(consumer);
    }

    fn the_set_grows_unannounced(&mut self, consumer: &mut Program) {
        let mut reshard = Reshard::start(&mut self.set);
        reshard.switch(&mut self.set);
        reshard.end(&mut self.set);
        self.producer.send(1000);
        self.assert_counted_once(consumer);
    }

    /// That is what a consumer does if it has lost its partitions and not yet heard of it.
    fn two_consumers_feed_the_same_partitions(&mut self) {
        let mut rival = self.consumer("rival");
        rival.run_until("it reads", |output| output.matches("reading").count() >= PARTITIONS);
        self.producer.send(2000);
        self.assert_counted_once(&mut rival);
    }

    fn deleted_records_stop_the_consumer(&mut self, consumer: Program) {
        let topic = self.producer.topic;
        self.producer.broker.complete(&format!("trim {topic} 0 100"));
        self.set.ok(format!("LB.SETOFFSET game:1 {topic}/0 50"));
        consumer.fails_with(&format!("offsets that Kafka does not have: {{{topic}-0=51}}"));
    }

    fn a_lost_bucket_stops_the_consumer(&mut self, consumer: Program) {
        self.set.ok("DEL game:2");
        consumer.fails_with("game:2 is not a bucket of a set");
        assert_eq!(self.set.ok("EXISTS game:2"), Reply::Int(0));
    }
}

/// The `ending` is a mishap that must stop the consumer.
fn tell<'a>(
    producer: Producer<'a>,
    (masters, mut standby): (Vec<Server>, Server),
    ending: fn(&mut Story<'a>, Program),
) {
    standby.set_clock(micros(NOW));
    let (set, dir) = (BucketSet::on(masters), tempfile::tempdir().unwrap());
    let mut story = Story { producer, set, standby, dir };
    story.set.ok("LB.CREATE game:0 BUCKETS 4 DAILY 7");

    let mut first = story.consumer("group");
    story.bad_and_aborted_records_do_not_count(&mut first);
    let mut second = story.a_second_consumer_joins_under_traffic();
    story.one_is_killed_within_a_batch(first, &mut second);
    story.a_bucket_goes_back_to_a_backup(&mut second, 300);
    story.a_bucket_goes_back_to_a_backup(&mut second, 0);
    story.the_set_grows_unannounced(&mut second);
    story.two_consumers_feed_the_same_partitions();
    story.a_failover_loses_acknowledged_writes(&mut second);
    ending(&mut story, second);
}

fn server_and_replica() -> (Vec<Server>, Server) {
    let mut master = Server::start();
    let replica = master.replica();
    (vec![master], replica)
}

/// Only the test fails over, however long a node is silent.
fn cluster_and_replica() -> (Vec<Server>, Server) {
    let node = || Server::with(&["cluster-enabled yes", "cluster-replica-no-failover yes"]);
    let mut nodes = Cluster::of([(); 4].map(|()| node()).into(), 3).nodes;
    let replica = nodes.pop().unwrap();
    (nodes, replica)
}

#[test]
fn every_event_counts_once_on_one_server_and_on_a_cluster() {
    let broker = &Broker::start();
    thread::scope(|scope| {
        scope.spawn(|| {
            let servers = server_and_replica();
            tell(Producer::new(broker, "alone"), servers, Story::deleted_records_stop_the_consumer);
        });
        let servers = cluster_and_replica();
        tell(Producer::new(broker, "cluster"), servers, Story::a_lost_bucket_stops_the_consumer);
    });
}
