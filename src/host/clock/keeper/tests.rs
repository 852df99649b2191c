use proptest::prelude::*;

use super::Event::*;
use super::{Event, Keeper, Reading};

const SECOND: i64 = 1_000_000;
const HOUR: i64 = 3600 * SECOND;
const YEAR: i64 = 365 * 24 * HOUR;
/// The offset of a wall clock that is right.
const RIGHT: i64 = 56 * YEAR;

/// A machine whose clocks do as a test says.
struct Machine {
    keeper: Keeper,
    steady: i64,
    patience: i64,
}

/// A reading that shows the offset to be at least `RIGHT + error`.
fn reading(steady: i64, error: i64) -> Reading {
    Reading { before: steady, wall: steady + RIGHT + error + 1, after: steady }
}

impl Machine {
    fn starting(error: i64) -> Self {
        Self { keeper: Keeper::new(reading(HOUR, error)), steady: HOUR, patience: HOUR }
    }

    fn long_running() -> Self {
        let mut machine = Self::starting(0);
        machine.expect(HOUR, 0, None, 0);
        machine
    }

    /// After `wait`, the wall clock is wrong by `error`. The module's time must be wrong by `kept`.
    #[track_caller]
    fn expect(&mut self, wait: i64, error: i64, event: Option<Event>, kept: i64) {
        self.steady += wait;
        let seen = self.keeper.update(reading(self.steady, error), self.patience);
        assert_eq!((seen, self.keeper.offset() - RIGHT), (event, kept));
        assert_eq!(self.keeper.wall_lead(), error - kept);
    }
}

#[test]
fn a_small_correction_is_followed_in_silence() {
    let mut machine = Machine::long_running();
    machine.expect(SECOND, SECOND, None, SECOND);
    machine.expect(SECOND, 10, None, 10);
}

#[test]
fn a_step_back_and_the_return_from_it_are_followed_at_once() {
    let mut machine = Machine::long_running();
    machine.expect(SECOND, -YEAR, Some(SteppedBack(YEAR)), -YEAR);
    machine.expect(2 * HOUR, 0, None, 0);
}

#[test]
fn a_leap_is_accepted_when_it_has_lasted_without_a_break() {
    let mut machine = Machine::long_running();
    machine.expect(SECOND, YEAR, Some(Leaped(YEAR)), 0);
    machine.expect(HOUR - 1, 0, Some(PutRight), 0);
    machine.expect(SECOND, YEAR, Some(Leaped(YEAR)), 0);
    machine.expect(HOUR - 1, YEAR, None, 0);
    machine.expect(1, YEAR, Some(Accepted(YEAR)), YEAR);
    machine.expect(1, YEAR, None, YEAR);
}

#[test]
fn a_second_leap_gains_nothing_from_the_wait_of_the_first() {
    let mut machine = Machine::long_running();
    machine.expect(SECOND, 5 * SECOND, Some(Leaped(5 * SECOND)), 0);
    machine.expect(HOUR - 1, YEAR, Some(Leaped(YEAR)), 0);
    machine.expect(1, YEAR, Some(Accepted(5 * SECOND)), 5 * SECOND);
    machine.expect(1, YEAR, Some(Leaped(YEAR - 5 * SECOND)), 5 * SECOND);
}

#[test]
fn no_patience_accepts_every_leap_so_far() {
    let mut machine = Machine::long_running();
    machine.expect(SECOND, HOUR, Some(Leaped(HOUR)), 0);
    machine.expect(SECOND, YEAR, Some(Leaped(YEAR)), 0);
    machine.patience = 0;
    machine.expect(1, YEAR, Some(Accepted(YEAR)), YEAR);
}

#[test]
fn the_start_is_doubted_for_the_patience_as_far_as_it_is_past_the_newest_stamp() {
    let mut machine = Machine::starting(YEAR);
    assert_eq!(machine.keeper.doubt(), 0);
    for age in [9, 5, 7] {
        machine.keeper.note_loaded(machine.steady + RIGHT - age);
    }
    machine.expect(HOUR - 1, YEAR, None, YEAR);
    assert_eq!(machine.keeper.doubt(), YEAR + 5);
    machine.expect(1, YEAR, None, YEAR);
    assert_eq!(machine.keeper.doubt(), 0);
}

#[test]
fn a_start_under_a_leaped_clock_earns_that_clock_no_trust() {
    let mut machine = Machine::starting(YEAR);
    machine.expect(SECOND, 0, Some(StartedAhead(YEAR)), 0);
    machine.expect(SECOND, HOUR, Some(Leaped(HOUR)), 0);
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

    /// Each step is the wall clock's lead, and the delays before and after it is read. The wall clock
    /// never leads for long enough to be believed.
    #[test]
    fn neither_leaps_nor_slow_readings_move_the_time_back_or_past_the_truth(
        steps in prop::collection::vec(
            (prop_oneof![Just(0), 2 * SECOND..YEAR], delay(), delay()),
            1..200,
        ),
        first in (delay(), delay()),
    ) {
        let mut steady = 0;
        let mut read = |lead, (to_wall, to_after)| {
            let before = steady;
            steady += to_wall + to_after;
            Reading { before, wall: before + to_wall + RIGHT + lead, after: steady }
        };
        let mut keeper = Keeper::new(read(0, (first.0.min(SECOND / 2), first.1)));
        for (lead, to_wall, to_after) in steps {
            let old = keeper.offset();
            keeper.update(read(lead, (to_wall, to_after)), HOUR);
            prop_assert!((old..=RIGHT).contains(&keeper.offset()));
        }
        keeper.update(read(0, (0, 0)), HOUR);
        prop_assert_eq!(keeper.offset(), RIGHT - 1);
    }
}

fn delay() -> impl Strategy<Value = i64> {
    prop_oneof![0..3_i64, 0..SECOND / 10, 0..5 * SECOND]
}
