//! Reads about a board as a whole, rather than one of its periods. A bucket answers for its set.

mod hidden;
mod periods;
mod standings;

pub use hidden::{Hidden, HiddenPage};
pub use periods::{PeriodRow, Periods};
pub(super) use standings::Ahead;
pub use standings::{ByPeriod, Standings};

use super::expected::Expected;
use super::read::Outcome;
use super::route::Query;
use super::sets::{self, Inquirer, Set};
use crate::engine::board::Board;
use crate::engine::value::Time;
use crate::error::{Error, Result};
use crate::host::{Ctx, Keyspace, config, now};
use crate::limits;

pub trait Overview: 'static {
    type Reply;

    fn of_board(&self, board: &Board, now: Time) -> Result<Self::Reply>;
    async fn of_set(&self, set: &Inquirer<'_>) -> Result<Self::Reply>;
}

impl Query<'_> {
    /// Replies by `send`. If buckets are on other nodes, this blocks the client and replies later.
    pub fn overview<O: Overview>(
        &self,
        ctx: Ctx,
        keyspace: &mut Keyspace,
        overview: O,
        send: fn(Ctx, &O::Reply),
    ) -> Result<()> {
        let (key, now) = (self.key.bytes(), now());
        let outcome = move |reply| -> Outcome { Box::new(move |ctx| send(ctx, &reply)) };
        let Some(board) = keyspace.board(self.key)? else {
            let empty = || overview.of_board(&Board::default(), now).map(outcome);
            let reply = (!self.local).then(|| sets::unless_mistaken(ctx, keyspace, key, empty));
            return reply.flatten().unwrap_or_else(|| empty().map(|send| send(ctx)));
        };
        let Some(bucket) = board.bucket().filter(|_| !self.local) else {
            return overview.of_board(board, now).map(|reply| send(ctx, &reply));
        };
        let (set, expected) = (Set::of(bucket, key)?, Expected::set_of(bucket));
        ctx.require_permitted(ctx.flags(), self.command, set.keys())?;
        set.call(ctx, keyspace, async move |_, nodes| {
            overview.of_set(&Inquirer { nodes, expected, now }).await.map(outcome)
        })
    }
}

fn most_rows() -> usize {
    config::MAX_REPLY_ROWS.get() as usize
}

/// Checks that a reply may list so many periods, and that they are quick to read on so many boards.
fn require_few_periods(periods: usize, boards: usize) -> Result<()> {
    if periods > most_rows() {
        Err(Error::TooMany("periods in one reply (rankboard.max-reply-rows)", most_rows()))
    } else if periods * boards > limits::LOOKUPS {
        Err(Error::TooMany("periods at once for so many buckets", limits::LOOKUPS / boards))
    } else {
        Ok(())
    }
}
