//! The first calls from the `redis` crate. Usage: cargo run --example first_calls -- URL [--cluster]

use std::env;
use std::error::Error;

use redis::cluster::ClusterClient;
use redis::{Client, ConnectionLike, RedisResult, cmd};

fn main() -> Result<(), Box<dyn Error>> {
    let url = env::args().nth(1).ok_or("give a URL, such as redis://127.0.0.1:6379")?;
    if env::args().any(|argument| argument == "--cluster") {
        play(&mut ClusterClient::new([url])?.get_connection()?)?;
    } else {
        play(&mut Client::open(url)?.get_connection()?)?;
    }
    Ok(())
}

fn play(redis: &mut impl ConnectionLike) -> RedisResult<()> {
    // With an ID, an increment counts once however often it is sent.
    for (board, member, points) in
        [("game:0", "zoe", 50), ("game:0", "bob", 50), ("game:1", "ann", 70)]
    {
        cmd("LB.CREATE").arg((board, "DAILY", 7)).exec(redis)?;
        let (rank, score): (u64, String) =
            cmd("LB.INCRBY").arg((board, points, member, "ID", "match-1")).query(redis)?;
        println!("{member} has {score} and is number {rank} on {board}");
    }

    let rows: Vec<(u64, String, String)> =
        cmd("LB.TOP").arg(("game:0", 10, "PERIOD", "daily")).query(redis)?;
    for (rank, member, score) in rows {
        println!("today {rank}. {member} {score}");
    }

    let rank: u64 = cmd("LB.RANK").arg(("game:0", "bob", "BUCKETS", 4)).query(redis)?;
    println!("bob is number {rank} of all");
    Ok(())
}
