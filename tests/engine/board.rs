//! What a board costs in memory.

use rand::distr::Alphanumeric;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rankboard::engine::board::Board;
use rankboard::engine::stored::{Action, Effects};
use rankboard::engine::value::{Decimal, Time};
use rankboard::engine::write::{Clock, Creation, Operation, Scope, Update, Writer};

/// A board whose writes are a tenth of a second apart, so that times do not pack unusually well.
struct Game {
    board: Board,
    now: Time,
    members: Vec<Vec<u8>>,
    rng: StdRng,
}

impl Game {
    /// Random 13-byte ids with skewed scores, each incremented once.
    fn played_by(count: usize) -> Self {
        let mut rng = StdRng::seed_from_u64(1);
        let members =
            (0..count).map(|_| (0..13).map(|_| rng.sample(Alphanumeric)).collect()).collect();
        let mut game =
            Self { board: Board::default(), now: Time(1_800_000_000_000_000), members, rng };
        for most in [1e6, 100.0] {
            for member in game.members.clone() {
                let value =
                    Decimal::from(1 + (game.rng.random::<f64>().powi(4) * most) as i64).into();
                let update = Update::new(Operation::Increment, value, &member);
                game.write(|writer| {
                    writer.update_all(&[update], Operation::Increment, &Scope::default()).unwrap()
                });
            }
        }
        game
    }

    fn write(&mut self, write: impl FnOnce(&mut Writer) -> u64) {
        self.now = self.now.plus_millis(100);
        let clock = Clock { now: self.now, settled: self.now, last_stamp: Time(0) };
        let effects = &mut Effects::default();
        let mut writer =
            Writer::new(&mut self.board, effects, Action::IncrBy, clock, &Creation::Allowed)
                .unwrap();
        write(&mut writer);
        writer.finish();
        assert!(effects.changed);
    }

    fn bytes_per_member(&self) -> f64 {
        self.board.bytes() as f64 / self.board.entries() as f64
    }
}

/// Half of the 68 bytes that Valkey's sorted set takes, wherever the index is in its growth.
#[test]
fn a_member_takes_at_most_34_bytes() {
    for count in [50_000, 58_000, 67_000] {
        let bytes = Game::played_by(count).bytes_per_member();
        assert!(bytes <= 34.0, "{bytes} bytes each for {count} members");
    }
}

#[test]
fn ten_members_take_one_small_allocation() {
    assert!(Game::played_by(10).board.bytes() <= 32 + 256);
}

#[test]
fn memory_returns_after_mass_removal() {
    let mut game = Game::played_by(60_000);
    for batch in game.members.split_off(1000).chunks(1000) {
        let batch: Vec<&[u8]> = batch.iter().map(Vec::as_slice).collect();
        game.write(|writer| writer.remove(&batch).unwrap());
    }
    assert_eq!(game.board.entries(), 1000);
    assert!(game.bytes_per_member() <= 45.0, "{} bytes each", game.bytes_per_member());
}
