//! The command contract, implemented as plainly as possible and sharing nothing with the module: maps
//! that are sorted for each read, and a copy of everything to fall back on when a command fails.
//!
//! Its clock must move on by [`TICK`] before each command, which makes the stamps predictable.

mod args;
mod board;
mod calendar;
mod corrections;
mod entries;
mod feeds;
mod keys;
mod members;
mod movement;
mod numbers;
mod reads;
mod reports;
mod rows;
mod scoring;
mod seasons;
mod sets;
mod settings;
mod spans;
mod store;
mod view;
mod windows;
mod writes;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::support::{Command, Reply};
use args::Args;
pub use board::Board;
pub use calendar::Kind;
pub use keys::Doubt;
pub use reads::Cursor;
pub use sets::WRONG_BUCKET;

pub type Bytes = Vec<u8>;

pub const MINUTE: i64 = 60_000_000;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
/// More microseconds than any command here draws stamps.
pub const TICK: i64 = 1000;
/// How far ahead of the clock an event may be.
pub const HORIZON: i64 = 10 * MINUTE;

/// In an expected reply, a part whose content the contract leaves open.
pub const ANYTHING: Reply = Reply::Status(String::new());

#[derive(Debug)]
pub enum Refusal {
    /// The server must reply with an error and change nothing.
    Invalid(&'static str),
    /// The contract allows more than one outcome, so the command is not to be sent.
    Unspecified,
}

type Result<T = Reply> = std::result::Result<T, Refusal>;

fn require(condition: bool, why: &'static str) -> Result<()> {
    condition.then_some(()).ok_or(Refusal::Invalid(why))
}

fn unspecified_if(condition: bool) -> Result<()> {
    (!condition).then_some(()).ok_or(Refusal::Unspecified)
}

fn ok() -> Reply {
    Reply::Status("OK".into())
}

#[derive(Clone, Default)]
pub struct Model {
    pub now: i64,
    pub boards: BTreeMap<Bytes, Arc<Board>>,
    /// Sorted sets, as (score, member).
    pub zsets: BTreeMap<Bytes, Arc<BTreeSet<(i128, Bytes)>>>,
    /// What `LB.PAGE` has handed out, oldest first.
    pub cursors: Vec<Arc<Cursor>>,
    /// `rankboard.plain-boards no`
    pub create_only: bool,
    /// The missing keys that last held a board with settings.
    retired: BTreeMap<Bytes, Doubt>,
    max_rows: usize,
    next_stamp: i64,
}

impl Model {
    pub fn new(now: i64) -> Self {
        Self { now, max_rows: 10_000, ..Self::default() }
    }

    pub fn set_clock(&mut self, now: i64) {
        assert!(now >= self.now + TICK);
        (self.now, self.next_stamp) = (now, now);
        for board in self.boards.values_mut() {
            Arc::make_mut(board).age(now);
        }
    }

    /// Whether a command has drawn a stamp since the clock last moved.
    pub fn has_drawn_stamps(&self) -> bool {
        self.next_stamp > self.now
    }

    pub fn call(&mut self, command: &Command) -> Result {
        let before = self.clone();
        let outcome = self.dispatch(command).and_then(|reply| {
            self.boards.retain(|_, board| !board.is_void());
            self.admit_new_boards(&before, &command.0[0]).map(|()| reply)
        });
        if outcome.is_err() {
            *self = before;
        }
        outcome
    }

    fn dispatch(&mut self, command: &Command) -> Result {
        let mut args = Args::new(&command.0);
        let name = args.text()?;
        if name == "FLUSHALL" {
            let Self { max_rows, create_only, now, .. } = *self;
            *self = Self { max_rows, create_only, next_stamp: now, ..Self::new(now) };
            return Ok(ok());
        }
        let key = args.next()?;
        let reply = match name {
            "LB.CREATE" => self.administer(key, &mut args, Self::create),
            "LB.ALTER" => self.administer(key, &mut args, Self::alter),
            "LB.SEASON" => self.administer(key, &mut args, Self::season),
            "LB.BUCKET" => self.bucket(key, &mut args),
            "LB.SET" => self.write_one(key, &mut args, false),
            "LB.INCRBY" => self.write_one(key, &mut args, true),
            "LB.MSET" => self.write_batch(key, &mut args, false),
            "LB.MINCRBY" => self.write_batch(key, &mut args, true),
            "LB.INCRBYALL" => self.increment_all(key, &mut args),
            "LB.FEED" => self.feed(key, &mut args),
            "LB.SETOFFSET" => self.set_offset(key, &mut args),
            "LB.REM" => self.remove(key, &mut args),
            "LB.REMFROM" => self.remove_from(key, &mut args),
            "LB.REMRANGE" => self.remove_range(key, &mut args),
            "LB.SETDATA" => self.set_data(key, &mut args),
            "LB.MERGE" => self.merge(key, &mut args),
            "LB.STORE" => self.store(key, &mut args),
            "LB.CLEAR" => self.administer(key, &mut args, Self::clear),
            "LB.HIDE" => self.each_member(key, &mut args, Board::hide),
            "LB.UNHIDE" => self.each_member(key, &mut args, Board::unhide),
            "LB.MOVE" => self.move_member(key, &mut args),
            "LB.FROMZSET" => self.copy_zset(key, &mut args),
            "LB.RANK" => self.rank(key, &mut args),
            "LB.SCORE" => self.score(key, &mut args),
            "LB.GET" => self.get(key, &mut args),
            "LB.TOP" => self.top(key, &mut args),
            "LB.RANGE" => self.range(key, &mut args),
            "LB.PAGE" => self.page(key, &mut args, command),
            "LB.AROUND" => self.around(key, &mut args),
            "LB.AMONG" => self.among(key, &mut args),
            "LB.CARD" => self.card(key, &mut args),
            "LB.COUNT" => self.count(key, &mut args),
            "LB.RANKOF" => self.rank_of(key, &mut args),
            "LB.OFFSET" => self.offset(key, &mut args),
            "LB.STANDINGS" => self.standings(key, &mut args),
            "LB.HISTORY" => self.history(key, &mut args),
            "LB.PERIODS" => {
                self.overview(key, &args.options("LOCAL")?)?.list_periods(self.now, self.max_rows)
            }
            "LB.INFO" => Ok(self.board(key)?.info(self.now)),
            "EXISTS" => self.exists(key),
            "DEL" => Ok(self.delete(key)),
            "ZADD" => self.zadd(key, &mut args),
            "CONFIG" => self.configure(&mut args),
            _ => panic!("the model does not know {name}"),
        }?;
        require(args.is_empty(), "too many arguments")?;
        Ok(reply)
    }

    /// The board at `key`, or `None` if the key is missing.
    fn existing(&self, key: &[u8]) -> Result<Option<&Arc<Board>>> {
        require(!self.zsets.contains_key(key), "wrong type")?;
        let board = self.boards.get(key);
        unspecified_if(board.is_some_and(|board| board.may_be_gone() || board.is_astray(key)))?;
        Ok(board)
    }

    /// The boards at those of `keys` that are not missing.
    fn all_existing(&self, keys: &[Bytes]) -> Result<Vec<&Board>> {
        let boards = keys.iter().filter_map(|key| self.existing(key).transpose());
        boards.map(|board| Ok(&**board?)).collect()
    }

    fn board(&self, key: &[u8]) -> Result<Arc<Board>> {
        Ok(self.existing(key)?.cloned().unwrap_or_default())
    }

    fn board_mut(&mut self, key: &[u8]) -> Result<&mut Board> {
        self.existing(key)?;
        Ok(Arc::make_mut(self.boards.entry(key.to_vec()).or_default()))
    }

    fn exists(&self, key: &[u8]) -> Result {
        Ok(usize::from(self.existing(key)?.is_some()).into())
    }

    /// Only for members that the set lacks.
    fn zadd(&mut self, key: &[u8], args: &mut Args) -> Result {
        unspecified_if(self.boards.contains_key(key))?;
        let zset = Arc::make_mut(self.zsets.entry(key.to_vec()).or_default());
        let before = zset.len();
        while !args.is_empty() {
            zset.insert((numbers::parse_column(args.text()?)?, args.next()?.to_vec()));
        }
        Ok((zset.len() - before).into())
    }

    fn configure(&mut self, args: &mut Args) -> Result {
        match args.text()? {
            "rankboard.max-reply-rows" => self.max_rows = args.count()?,
            "rankboard.plain-boards" => self.create_only = args.text()? == "no",
            setting => panic!("the model does not know {setting}"),
        }
        Ok(ok())
    }
}
