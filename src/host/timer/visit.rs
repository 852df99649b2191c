//! What the timer does with one board.

use std::time::Instant;

use super::agenda::{Due, Plan};
use crate::engine::board::Board;
use crate::engine::stored::Action;
use crate::engine::value::Time;
use crate::host::keyspace::{Key, derive};
use crate::host::{Arg, Keyspace, OwnedArg, clock};

/// How many entries are worked on between two looks at the deadline.
const ENTRIES_AT_A_TIME: usize = 32;

/// One turn of the timer.
pub struct Step<'a> {
    pub keyspace: Keyspace<'a>,
    pub may_write: bool,
    pub is_cluster: bool,
    pub deadline: Instant,
}

impl Step<'_> {
    pub fn is_over(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// Does what is due, or a part of it. `None` if the name needs no further visit.
    pub fn visit(&mut self, due: &Due, now: Time) -> Option<Plan> {
        let name: &Arg = &OwnedArg::new(&due.name);
        let settled = clock::settled(now);
        let board = self.board(due.database, name)?;
        board.cache_periods(now);
        let has_rolled_over = !board.schedule().unchanged_during(now).contains(&due.last_seen);
        let needs_tick = board.needs_tick(now, settled);
        let ticks = needs_tick && self.may_write && self.serves(name);
        if ticks {
            let ticked = self.keyspace.write(name, Action::Tick, now, |writer| {
                writer.tick();
                Ok(())
            });
            ticked.ok()?;
        } else if has_rolled_over {
            // SAFETY: the context and the name are valid.
            unsafe { api!(RedisModule_SignalModifiedKey)(self.keyspace.ctx.0, name.0) };
        }

        let deadline = self.deadline;
        let board = self.board(due.database, name)?;
        while board.next_catch_up(now) == Some(now) {
            derive(board, |board, trash| board.catch_up(now, ENTRIES_AT_A_TIME, trash));
            if Instant::now() >= deadline {
                break;
            }
        }
        let awaits_tick = needs_tick && !ticks;
        let tick =
            if awaits_tick { board.next_boundary(now) } else { board.next_tick(now, settled) };
        let visit = tick.into_iter().chain(board.next_catch_up(now)).min();
        // A board with nothing ahead stays listed, in case the clock steps back.
        Some(Plan { visit: visit.map_or(Time(i64::MAX), |visit| visit.max(now)), awaits_tick })
    }

    /// Builds at once what a board lacks after loading, so that no read finds it missing. It lacks
    /// something if a step ended during the load, or if the AOF added a window to it.
    pub fn finish_loading(&mut self, database: i32, name: &Arg) {
        if let Some(board) = self.board(database, name) {
            derive(board, |board, _| board.catch_up_now(clock::now()));
        }
    }

    /// The board under `name`, if it is whole and follows the clock.
    fn board(&mut self, database: i32, name: &Arg) -> Option<&mut Board> {
        let ctx = self.keyspace.ctx;
        ctx.select(database).then_some(())?;
        // SAFETY: a value outlives its handle, and nothing can free it while the keyspace is borrowed.
        let board = unsafe { Key::open_unnoticed(ctx, name).board().ok()?.as_mut() };
        board.filter(|board| board.require_whole().is_ok() && board.follows_clock())
    }

    /// Whether clients' commands for the key would run here. They would not while its slot is being
    /// imported, and a tick would then conflict with the changes that the slot's owner sends.
    fn serves(&mut self, name: &Arg) -> bool {
        // `MEMORY USAGE` counts no hit, but operators may have renamed it.
        !self.is_cluster
            || self.keyspace.call(c"MEMORY", &[&OwnedArg::new(b"USAGE"), name]).is_some()
            || self.keyspace.call(c"EXISTS", &[name]).is_some()
    }
}
