//! A ranking without a server: `cargo bench --bench engine`.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rankboard::engine::ranking::{Builder, CheckedLeaf, Ranking, SIDE_BY_SIDE};
use rankboard::engine::value::{Entry, Words};

/// Thirteen bytes that look random and differ for each number.
fn member(number: u64) -> [u8; 13] {
    let bits = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    std::array::from_fn(|place| b'0' + (bits >> (5 * place) & 31) as u8)
}

/// A ranking with the keys of a board of one column, where high scores lead.
#[derive(Default)]
struct Game {
    ranking: Ranking,
    time: u64,
}

impl Game {
    /// Returns the member's new position.
    fn increment(&mut self, member: &[u8], delta: u64) -> u64 {
        let old = self.ranking.find(member);
        let score = old.map_or(1 << 63, |old| self.ranking.words(old)[0]);
        self.time += 3;
        let entry = Entry::new(Words::inline([score - delta, 0, self.time]), member);
        self.ranking.put(old, &entry, &mut Vec::new())
    }
}

fn save_and_load(ranking: &Ranking) -> Ranking {
    let (mut builder, mut leaf, mut position) = (Builder::default(), Vec::new(), 0);
    while position < ranking.len() {
        leaf.clear();
        position = ranking.save_leaf(position, &mut leaf);
        builder.push(CheckedLeaf::parse(&leaf, |_| true).unwrap());
    }
    builder.finish().unwrap()
}

fn engine(criterion: &mut Criterion) {
    let rng = &mut SmallRng::seed_from_u64(1);
    for size in [30, 1000, 100_000, 10_000_000] {
        let mut game = Game::default();
        for number in 0..size {
            game.increment(&member(number), (rng.random::<f64>().powi(4) * 1e6) as u64);
        }
        let mut bench = |name: &str, run: &mut dyn FnMut(&mut SmallRng) -> u64| {
            criterion.bench_function(&format!("{name}/{size}"), |b| b.iter(|| run(rng)));
        };
        let anyone = |rng: &mut SmallRng| member(rng.random_range(0..size));
        bench("increment", &mut |rng| game.increment(&anyone(rng), rng.random_range(1..=100)));
        bench("increments side by side", &mut |rng| {
            let updates = [(); SIDE_BY_SIDE].map(|()| (anyone(rng), rng.random_range(1..=100)));
            let members = updates.iter().map(|(member, _)| &member[..]);
            game.ranking.prepare_updates(members, |index, words| {
                Some(Words::inline([words?[0] - updates[index].1, 0, game.time]))
            });
            updates.iter().map(|(member, delta)| game.increment(member, *delta)).sum()
        });
        let ranking = &game.ranking;
        bench("rank", &mut |rng| ranking.position(ranking.find(&anyone(rng)).unwrap()));
        bench("25 rows", &mut |rng| {
            let first = rng.random_range(0..=size - 25);
            ranking.for_each_row(first..first + 25, false, |words, member, _| {
                black_box((words, member));
            });
            first
        });
        if size == 100_000 {
            bench("save and load", &mut |_| save_and_load(ranking).len());
        }
    }
}

criterion_group!(benches, engine);
criterion_main!(benches);
