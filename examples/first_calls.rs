//! The first calls from the `redis` crate. Usage: cargo run --example first_calls -- URL [--cluster]

use std::error::Error;
use std::time::Duration;
use std::{env, thread};

use redis::cluster::ClusterClient;
use redis::{Client, Cmd, ConnectionLike, FromRedisValue, RedisResult, cmd};

const TRIES: u32 = 100;

struct Game {
    redis: Box<dyn ConnectionLike>,
    buckets: u32,
}

impl Game {
    /// Sends a command, and repeats it after TRYAGAIN with a longer wait each time.
    fn call<Reply: FromRedisValue>(&mut self, command: &Cmd) -> RedisResult<Reply> {
        for attempt in 1..TRIES {
            match command.query(&mut *self.redis) {
                Err(error) if error.code() == Some("TRYAGAIN") => {
                    thread::sleep(Duration::from_millis(10) * attempt);
                }
                reply => return reply,
            }
        }
        command.query(&mut *self.redis)
    }

    fn bucket_of(&self, member: &str) -> String {
        format!("game:{}", crc32fast::hash(member.as_bytes()) % self.buckets)
    }

    /// Returns the new score. With an ID, an increment counts once however often it is sent.
    fn add(&mut self, member: &str, points: i64, id: &str) -> RedisResult<String> {
        loop {
            let arguments = (self.bucket_of(member), points, member, "ID", id);
            match self.call::<(Option<u64>, String)>(cmd("LB.INCRBY").arg(arguments)) {
                // The set has grown, and the error ends with its new count.
                Err(error) if error.code() == Some("WRONGBUCKET") => {
                    let count = error.detail().and_then(|text| text.rsplit(' ').next());
                    self.buckets = count.and_then(|count| count.parse().ok()).ok_or(error)?;
                }
                reply => return reply.map(|(_rank, score)| score),
            }
        }
    }
}

fn connect(url: String) -> RedisResult<Box<dyn ConnectionLike>> {
    if !env::args().any(|argument| argument == "--cluster") {
        return Ok(Box::new(Client::open(url)?.get_connection()?));
    }
    // By default, the cluster client waits for over a second after each TRYAGAIN.
    let builder = ClusterClient::builder([url]).min_retry_wait(10).max_retry_wait(100);
    Ok(Box::new(builder.connection_timeout(Duration::from_secs(30)).build()?.get_connection()?))
}

fn main() -> Result<(), Box<dyn Error>> {
    let url = env::args().nth(1).ok_or("give a URL, such as redis://127.0.0.1:6379")?;
    let mut game = Game { redis: connect(url)?, buckets: 4 };

    game.call::<()>(cmd("LB.CREATE").arg(("game:0", "BUCKETS", game.buckets, "DAILY", 7)))?;
    for (member, points) in [("zoë", 50), ("bob", 50), ("ann", 70)] {
        println!("{member} has {}", game.add(member, points, "match-1")?);
    }
    let rows: Vec<(u64, String, String)> =
        game.call(cmd("LB.TOP").arg(("game:0", 10, "PERIOD", "daily")))?;
    for (rank, member, score) in rows {
        println!("today {rank}. {member} {score}");
    }
    let rank: u64 = game.call(cmd("LB.RANK").arg((game.bucket_of("bob"), "bob")))?;
    println!("bob is number {rank}");
    Ok(())
}
