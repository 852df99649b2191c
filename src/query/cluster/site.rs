//! What can be asked of the node that has some keys, besides the questions of a read.
//!
//! To ask something new, implement [`Call`] and list the type in `query/events.rs`.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::protocol::{MALFORMED, Purpose, encode, key_list};
use crate::engine::board::Board;
use crate::error::{Error, Result};
use crate::host::{Ctx, Keyspace, known_sets, lasting};
use crate::limits;
use crate::query::expected::Expected;
use crate::query::keys::{BoardKey, BoardKeys};
use crate::query::named::{self, require_here};
use crate::query::recent::Recent;

/// A call must be safe to repeat, since it is sent again if its answer is lost.
pub trait Call: Serialize + DeserializeOwned {
    /// Tells it from other calls on the bus.
    const NAME: &'static str;
    type Answer: Serialize + DeserializeOwned;

    fn answer(&self, site: &mut Site) -> Result<Self::Answer>;
}

/// Answers the encoded calls of one type.
#[derive(Clone, Copy)]
pub struct Handler {
    name: &'static str,
    answer: fn(&[u8], &mut Site) -> Result<Vec<u8>>,
}

impl Handler {
    pub const fn of<C: Call>() -> Self {
        let answer = |call: &[u8], site: &mut Site| {
            let call: C = postcard::from_bytes(call).map_err(|_| MALFORMED)?;
            Ok(encode(&Ok::<_, &str>(call.answer(site)?)))
        };
        Self { name: C::NAME, answer }
    }
}

/// The body of the request for `call`.
pub fn encode_call<C: Call>(database: i32, call: &C) -> Vec<u8> {
    encode(&(Purpose::Call, database, C::NAME, call))
}

/// Answers a request whose purpose is a call.
pub fn answer_call(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    handlers: &[Handler],
    keys: &[u8],
    body: &[u8],
    is_in_command: bool,
) -> Result<Vec<u8>> {
    let ((_, database, name), call) =
        postcard::take_from_bytes::<(Purpose, i32, &str)>(body).map_err(|_| MALFORMED)?;
    let handler = handlers.iter().find(|handler| handler.name == name).ok_or(MALFORMED)?;
    let names = names_of(keys).ok_or(MALFORMED)?;
    if !is_in_command {
        enter(ctx, database)?;
    }
    (handler.answer)(call, &mut Site { ctx, keyspace, names: &names, is_in_command })
}

/// Making the names costs about as much as opening the keys, so those of the last few lists are kept.
pub fn names_of(list: &[u8]) -> Option<BoardKeys> {
    const CACHED_LIST_BYTES: usize = 64 << 10;
    lasting!(static RECENT: Recent<BoardKeys, 16>);
    if let Some(names) = RECENT.with(|lists| lists.under(list).next().cloned()) {
        return Some(names);
    }
    let names: BoardKeys = key_list::parse(list)?.into_iter().map(BoardKey::new).collect();
    if names.len() > 1 && list.len() <= CACHED_LIST_BYTES {
        RECENT.with(|lists| lists.add(list, names.clone()));
    }
    Some(names)
}

/// Checks that this node may answer for its keys, and selects their database.
pub fn enter(ctx: Ctx, database: i32) -> Result<()> {
    let flags = ctx.flags();
    if flags.is_loading() || flags.is_replica() {
        return Err(Error::TryAgain(
            "the node of a board is loading its data, or is no longer a master",
        ));
    }
    ctx.select(database).ok_or(MALFORMED)
}

/// Notes those of `names` that the asker takes for buckets, and that hold none.
pub fn note_lost(
    database: i32,
    expected: Expected,
    names: &[BoardKey],
    boards: &[Option<&Board>],
) -> Result<()> {
    let Expected::Set { shares, .. } = expected else { return Ok(()) };
    if !(2..=limits::BOARDS).contains(&shares.count.into()) {
        return Err(MALFORMED);
    }
    for (name, board) in names.iter().zip(boards) {
        if board.and_then(Board::bucket).is_none() {
            known_sets::note_lost(database, name.key.bytes(), shares.count);
        }
    }
    Ok(())
}

/// The keys of a call, on the node that answers for them.
pub struct Site<'s, 'k> {
    ctx: Ctx<'s>,
    pub keyspace: &'s mut Keyspace<'k>,
    pub names: &'s [BoardKey],
    /// Whether the caller's command is running, for which the server has made its own checks.
    is_in_command: bool,
}

impl Site<'_, '_> {
    /// The boards under the keys. Fails unless this node serves each of them at this instant.
    pub fn open(&mut self) -> Result<Vec<Option<&Board>>> {
        let (flags, is_in_command) = (self.ctx.flags(), self.is_in_command);
        named::open(self.keyspace, self.names, |keyspace, name, exists| {
            let is_certain = !flags.is_cluster() || is_in_command && (exists || flags.is_replica());
            if is_certain { Ok(()) } else { require_here(keyspace, &[&name.key]) }
        })
    }

    /// Those of the boards that a read counts. Fails unless they are as `expected`.
    pub fn open_expected(&mut self, expected: Expected) -> Result<Vec<&Board>> {
        let (database, names) = (self.ctx.database(), self.names);
        let boards = self.open()?;
        note_lost(database, expected, names, &boards)?;
        expected.admit_all(names, boards)
    }

    /// Makes the checks that the server makes before a write command. `takes_memory` is whether that
    /// command would be refused at `maxmemory`.
    pub fn require_writable(&mut self, takes_memory: bool) -> Result<()> {
        self.open()?;
        let refusal = match self.is_in_command {
            true => None,
            false if self.ctx.are_writes_paused() => {
                Some(Error::TryAgain("writes are paused on the node of a bucket"))
            }
            false => {
                (takes_memory && self.ctx.flags().is_out_of_memory()).then_some(Error::OutOfMemory)
            }
        };
        let name = self.names.first();
        refusal.zip(name).map_or(Ok(()), |(error, name)| Err(error.at_board(name.key.bytes())))
    }
}
