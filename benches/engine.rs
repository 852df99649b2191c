//! The engine without a server: `cargo bench --bench engine`.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rankboard::engine::board::{Action, Aim, Board, Clock, Loader, Operation, Update, Writer};
use rankboard::engine::schedule::Period;
use rankboard::engine::value::{Decimal, Time};

/// Thirteen bytes that look random and differ for each number.
fn member(number: u64) -> [u8; 13] {
    let bits = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    std::array::from_fn(|place| b'0' + (bits >> (5 * place) & 31) as u8)
}

/// What `LB.INCRBY` does, and the rank that it replies with.
fn increment(board: &mut Board, member: &[u8], delta: i64) -> Option<u64> {
    let clock = Clock { now: Time(1_800_000_000_000_000), last_stamp: Time(0) };
    let (operation, value) = (Operation::Increment, Decimal::from(delta).into());
    let mut writer = Writer::new(board, Action::IncrBy, clock).ok()?;
    let target = writer.target(&Aim::All, operation).ok()?;
    let update = Update { operation, value, member, at: None };
    let mut plan = writer.plan(&update, None, &Aim::All, target).ok()?;
    writer.execute(&mut plan);
    let rank = writer.standing(&plan, Period::TOTAL)?.rank;
    black_box(writer.finish());
    rank
}

fn engine(criterion: &mut Criterion) {
    let rng = &mut SmallRng::seed_from_u64(1);
    for size in [100, 100_000, 10_000_000] {
        let mut board = Board::default();
        for number in 0..size {
            increment(&mut board, &member(number), (rng.random::<f64>().powi(4) * 1e6) as i64);
        }
        let mut bench = |name: &str, run: &mut dyn FnMut(&mut SmallRng) -> Option<u64>| {
            criterion.bench_function(&format!("{name}/{size}"), |b| b.iter(|| run(rng).unwrap()));
        };
        bench("increment", &mut |rng| {
            increment(&mut board, &member(rng.random_range(0..size)), rng.random_range(1..=100))
        });
        bench("rank", &mut |rng| {
            board.standing(Period::TOTAL, &member(rng.random_range(0..size)))?.rank
        });
        bench("100 rows", &mut |rng| {
            let first = rng.random_range(0..=size - 100);
            Some(board.ranking(Period::TOTAL)?.entries(first..first + 100).map(black_box).count()
                as u64)
        });
        if size == 100_000 {
            bench("save and load", &mut |_| {
                let mut loader = Loader::default();
                board.save(|chunk, _| loader.read(chunk).unwrap());
                Some(loader.finish().ok()?.entries())
            });
        }
    }
}

criterion_group!(benches, engine);
criterion_main!(benches);
