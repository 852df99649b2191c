//! Reads over any number of boards, answered as one board holding all their entries would answer.
//!
//! Each read in [`reads`] is written once, as an `async fn` over the few questions of [`Boards`].
//! [`local`] answers them at once from boards on this node, one board included. [`cluster`] answers
//! them by asking the nodes that own the boards, where [`local`] answers in turn.

mod cache;
pub mod cluster;
mod local;
mod names;
mod outcome;
mod reads;
mod rows;
mod seek;
mod window;

use std::borrow::Cow;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

pub use cache::{fit_budget, render_pending};
use local::Local;
use names::Name;
pub use names::Spread;
use outcome::Outcome;
pub use outcome::Style;
pub use reads::{PageCursor, Query, Read};
pub use rows::reply_score;
use seek::{Bracket, Proposal};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use window::{Frame, Window};

use crate::engine::board::Board;
use crate::engine::ranking::Ranking;
use crate::engine::schedule::PeriodArg;
use crate::engine::value::{Entry, Order};
use crate::error::Result;
use crate::host::{Arg, Ctx, Flags, Keyspace, now};

/// Several boards in one period. Each answer reads each board at one instant.
trait Boards<'a> {
    /// How far the boards are expected to move between two answers, in ranks.
    const DRIFT: u64;

    /// `None` if none of the boards exists.
    async fn order(&self) -> Result<Option<Order>>;
    /// The period, pinned, once an answer has met a board.
    fn period(&self) -> Option<PeriodArg>;
    /// Whether entries have been, or may be, dropped.
    fn is_capped(&self) -> bool;
    /// The ranking, if all the entries are in one that is at hand.
    fn only(&self) -> Option<&'a Ranking>;

    async fn census(&self, keys: &[Entry<'_>]) -> Result<Census>;
    async fn standings(&self, members: &[Cow<'_, [u8]>], ranks: Ranks) -> Result<Standings<'a>>;
    /// `None` if the frame is anchored on a member who is not ranked.
    async fn window(&self, frame: &Frame<'_>) -> Result<Option<Window<'a>>>;
    /// `None` if no entry lies within the bracket.
    async fn propose(&self, bracket: &Bracket<'_>) -> Result<Option<Proposal<'a>>>;
}

/// How many entries there are, and how many precede each key.
#[derive(Serialize, Deserialize)]
struct Census {
    total: u64,
    ahead: SmallVec<[u64; 2]>,
}

/// PeriodArg ranks a read needs.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Ranks {
    None,
    Own,
    /// Equal scores share the best of their ranks.
    Shared,
}

impl Ranks {
    /// The key whose predecessors give `entry` its rank.
    fn key<'k>(self, entry: &'k Entry) -> Entry<'k> {
        if self == Self::Shared {
            entry.tie_start()
        } else {
            Entry::new(entry.words.clone(), &entry.member)
        }
    }
}

/// How many entries there are, and each member's if it has one.
#[derive(Serialize, Deserialize)]
struct Standings<'a> {
    total: u64,
    #[serde(borrow)]
    found: SmallVec<[Option<Found<'a>>; 1]>,
}

#[derive(Serialize, Deserialize)]
struct Found<'a> {
    #[serde(borrow)]
    entry: Entry<'a>,
    /// How many entries rank higher, if ranks were asked for. `None` for a hidden member.
    ahead: Option<u64>,
}

/// Answers `query` for `key` alone, or with the boards that a command has spread it over: now, or by
/// blocking the client.
pub fn answer(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    key: &Arg,
    spread: Option<(Spread, &str)>,
    query: Query,
) -> Result<()> {
    let local = match spread {
        None => Local::one(keyspace.board(key)?, &query.period, now)?,
        Some((spread, command)) => {
            let flags = ctx.flags();
            let (names, home) = spread.names(key.bytes())?;
            query.require_few_lookups(names.len())?;
            ctx.require_permitted(flags, command, names.iter().map(|name| &*name.key))?;
            match open_all(keyspace, flags, &names, home)? {
                Some((own, others)) => Local::many(own, &others, &query.period, now())?,
                None => {
                    return cluster::gather(
                        ctx,
                        flags.can_block(),
                        &names,
                        home,
                        query.into_owned(),
                    );
                }
            }
        }
    };
    at_once(query.answer(&local))?.reply(ctx);
    Ok(())
}

/// The board of the command's key, and the others that exist.
type Opened<'a> = (Option<&'a Board>, Vec<&'a Board>);

/// `None` if the boards must be gathered from the cluster's masters.
fn open_all<'a>(
    keyspace: &'a mut Keyspace,
    flags: Flags,
    names: &[Name],
    home: usize,
) -> Result<Option<Opened<'a>>> {
    if flags.is_cluster() && names.iter().any(|name| name.slot != names[home].slot) {
        return Ok(None);
    }
    let keys = names.iter().map(|name| &*name.key);
    let mut boards = keyspace.boards(keys, |keyspace, index, exists| {
        if exists || !flags.is_cluster() || flags.is_replica() {
            return Ok(());
        }
        cluster::require_here(keyspace, &[&names[home].key, &names[index].key])
    })?;
    // A missing board may have left with its slot, which a replica cannot know.
    if flags.is_cluster() && flags.is_replica() && boards.iter().any(Option::is_none) {
        return Ok(None);
    }
    let own = boards[home].take();
    let others = boards.into_iter().flatten().collect();
    Ok(Some((own, others)))
}

/// Nothing needs a waker: whoever delivers an answer polls the read that it is for.
fn poll<F: Future + ?Sized>(read: Pin<&mut F>) -> Poll<F::Output> {
    read.poll(&mut Context::from_waker(Waker::noop()))
}

/// The result of a read of [`Local`] boards.
fn at_once<F: Future>(read: F) -> F::Output {
    match poll(pin!(read)) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("local boards never wait"),
    }
}
