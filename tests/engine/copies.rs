//! Every way of copying a board gives an equal one: replaying its journals, loading its snapshot, and
//! importing its export. The original builds its windows in small steps between writes, and the copies
//! build theirs at once, so equal windows also show that a half-moved one follows writes.

use std::collections::BTreeSet;

use proptest::prelude::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rankboard::engine::board::{Board, Side, View};
use rankboard::engine::schedule::{Kind, PeriodArg, Settings, Window};
use rankboard::engine::stored::{self, Action, Effects, Format, Loader};
use rankboard::engine::value::{Decimal, Entry, Time};
use rankboard::engine::write::{
    Clock, Conditions, Creation, Force, Operation, Report, Scope, Update, Updated, Writer,
};
use rankboard::error::Result;

const HOUR_MILLIS: u64 = 3_600_000;

fn settings(rng: &mut StdRng) -> Settings {
    let mut settings = Settings::PLAIN;
    settings.keep.set(Kind::Hour, rng.random_range(1..6));
    settings.keep.set(Kind::Day, 2);
    settings.grace_ms = rng.random_bool(0.3).then_some(HOUR_MILLIS);
    settings.movement = Some(Kind::Hour);
    (settings.dense, settings.drop_zero) = (true, rng.random_bool(0.3));
    if rng.random_bool(0.2) {
        settings.cap = Some(20);
        return settings;
    }
    for window in ["5h", "4h:best", "90m"] {
        settings.add_window(Window::parse(window.as_bytes()).unwrap()).unwrap();
    }
    settings.cover_windows();
    settings
}

/// Some of these are refused, which must leave the board as it was.
fn random_write(writer: &mut Writer, rng: &mut StdRng, now: Time) -> Result<()> {
    let [member, other] =
        [(); 2].map(|()| format!("member {}", rng.random_range(0..120)).into_bytes());
    let hour = PeriodArg::Back(Kind::Hour, rng.random_range(0..3));
    match rng.random_range(0..200) {
        0..6 => writer.remove(&[&member]).map(drop),
        6..10 => writer.remove_from(&hour, &[&member]).map(drop),
        10..14 => writer.set_side(&[&member], Side::Hidden).map(drop),
        14..30 => writer.set_side(&[&member], Side::Ranked).map(drop),
        30..34 => writer.merge(&member, &other, rng.random()).map(drop),
        34..38 => writer.set_data(&member, &other[..rng.random_range(0..2)], None).map(drop),
        38 => writer.remove_range(&hour, |_, ranking| 0..ranking.len() / 8).map(drop),
        39 if rng.random_bool(0.3) => writer.clear(Some(&hour)),
        40..44 => {
            writer.tick();
            Ok(())
        }
        choice => {
            let operation =
                [Operation::Increment, Operation::Increment, Operation::Set, Operation::Best]
                    [choice % 4];
            let update = Update {
                at: rng
                    .random_bool(0.3)
                    .then(|| now.horizon().minus_millis(rng.random_range(0..3 * HOUR_MILLIS))),
                data: rng.random_bool(0.2).then_some(&other),
                keep_time: rng.random_bool(0.1),
                ..Update::new(operation, Decimal::from(rng.random_range(-3..6)).into(), &member)
            };
            let scope = Scope {
                period: rng.random_bool(0.1).then_some(hour),
                is_implied: false,
                force: Force::No,
            };
            let conditions =
                Conditions { id: rng.random_bool(0.1).then_some(&other), exists: None };
            writer.update(&update, conditions, &scope, Report::default(), &mut Updated::default())
        }
    }
}

fn digest(board: &Board) -> Vec<u8> {
    let mut bytes = Vec::new();
    stored::digest(board, |chunk| bytes.extend(chunk));
    bytes
}

fn load(board: &Board) -> Board {
    let mut loader = Loader::new(Format::CURRENT);
    stored::save(board, |chunk, _| loader.read(chunk).unwrap());
    loader.finish().unwrap()
}

fn import(board: &Board) -> Board {
    let (mut copy, mut cursor) = (Board::default(), None);
    loop {
        let (chunk, next) = stored::export(board, cursor.as_ref()).unwrap();
        stored::import(&mut copy, &chunk, &mut Effects::default()).unwrap();
        let Some(next) = next else { return copy };
        cursor = Some(next);
    }
}

/// What reads show beyond the stored entries: each row of the total and the windows, with its dense rank,
/// which is checked here, and its earlier rank.
fn derived_rows(board: &Board, now: Time) -> Vec<String> {
    let rows = |view: View| {
        let (mut scores, past) = (BTreeSet::new(), view.past(now).ok());
        let row = |Entry { words, member, payload }: Entry| {
            scores.insert(words[..2].to_vec());
            assert_eq!(view.dense_ranks().unwrap().rank(&words), scores.len() as u64);
            let earlier = past.and_then(|past| {
                Some(past.count_before(&Entry::new(past.words_of(&words, &member)?, &member)))
            });
            format!("{} {words:?} {member:?} {payload:?} {earlier:?}", view.label().escape_ascii())
        };
        view.ranking
            .into_iter()
            .flat_map(|ranking| ranking.entries(0..u64::MAX))
            .map(row)
            .collect::<Vec<_>>()
    };
    let total = board.view(&PeriodArg::Default, || now).unwrap();
    [total].into_iter().chain(board.window_views(now).unwrap()).flat_map(rows).collect()
}

struct Pair {
    master: Board,
    replica: Board,
    now: Time,
}

impl Pair {
    fn write(&mut self, write: impl FnOnce(&mut Writer) -> Result<()>) {
        let (effects, now) = (&mut Effects::default(), self.now);
        let clock = Clock { now, settled: now, last_stamp: Time(0) };
        let mut writer =
            Writer::new(&mut self.master, effects, Action::Set, clock, &Creation::Allowed).unwrap();
        let result = write(&mut writer);
        writer.finish();
        assert!(result.is_ok() || !effects.changed, "{result:?} came after a change");
        if effects.changed {
            stored::replay(&mut self.replica, &effects.journal, &mut Effects::default()).unwrap();
        }
    }

    /// Returns how many rows were compared.
    fn compare_copies(&self) -> usize {
        let mut original = self.master.clone();
        original.catch_up_now(self.now);
        let rows = derived_rows(&original, self.now);
        for mut copy in [self.replica.clone(), load(&self.master), import(&self.master)] {
            assert!(digest(&copy) == digest(&self.master), "a copy has other changes");
            copy.catch_up_now(self.now);
            assert_eq!(derived_rows(&copy, self.now), rows);
        }
        rows.len()
    }
}

proptest! {
    #![proptest_config(crate::seeded(12))]

    #[test]
    fn journals_snapshots_and_exports_give_an_equal_board(seed: u64) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let mut pair = Pair { master: Board::default(), replica: Board::default(), now: Time(1_800_000_000_000_000) };
        pair.write(|writer| writer.create(settings(rng)).map(drop));
        let mut rows = 0;
        for step in 1..=3000 {
            pair.now = match rng.random_range(0..600) {
                0 => pair.now.plus_millis(rng.random_range(0..7 * HOUR_MILLIS)),
                1 => pair.now.minus_millis(rng.random_range(0..2 * HOUR_MILLIS)),
                _ => pair.now.plus_millis(rng.random_range(0..30_000)),
            };
            let now = pair.now;
            pair.master.catch_up(now, rng.random_range(0..12_usize).saturating_sub(10), &mut Vec::new());
            pair.write(|writer| random_write(writer, rng, now));
            if step % 100 == 0 {
                rows += pair.compare_copies();
            }
        }
        prop_assert!(rows > 100, "only {rows} rows were compared");
    }
}
