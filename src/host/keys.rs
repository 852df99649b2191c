//! Opening boards, and the one place where a write is committed.

use std::ffi::CStr;
use std::ops::Range;

use redis_module::raw;
use smallvec::SmallVec;

use super::context::Reply;
use super::info::Share;
use super::keyspace::Key;
use super::{Arg, Ctx, Keyspace, OwnedArg, alloc, clock, datatype};
use crate::engine::board::{Action, Board, Commit, Writer};
use crate::engine::value::Time;
use crate::error::{Error, Result};

/// A key that is open for writing. If it is missing, a new board stands in, which is stored only if
/// the write leaves something in it.
struct Writable<'a> {
    key: Key,
    name: &'a Arg,
    stored: Option<&'a mut Board>,
    new: Board,
    share: Share,
}

impl<'a> Writable<'a> {
    fn open(ctx: Ctx<'a>, name: &'a Arg) -> Result<Self> {
        let key = Key::open(ctx, name, raw::REDISMODULE_READ | raw::REDISMODULE_WRITE);
        // SAFETY: the board lives until `commit`, and no key is open for writing twice.
        let stored = unsafe { key.board()?.as_mut() };
        let share = stored.as_deref().map(Share::of).unwrap_or_default();
        Ok(Self { key, name, stored, new: Board::default(), share })
    }

    fn board(&mut self) -> &mut Board {
        self.stored.as_deref_mut().unwrap_or(&mut self.new)
    }

    /// Stores or deletes the key, replicates the write, and tells watching clients.
    fn commit(mut self, ctx: Ctx, commit: Commit, now: Time) -> Notice<'a> {
        let (exists, is_void) = (self.stored.is_some(), self.board().is_void());
        match commit.follows_server {
            true => clock::advance(self.board().stamp()),
            false => clock::observe(self.board().stamp(), now),
        }
        if let Some(stored) = self.stored.take() {
            self.share.change_to(Share::of(stored));
        }
        // SAFETY: the context, key and name are valid, and no reference to a stored board is left.
        // The format `sb` takes a string, and then a buffer and its length.
        unsafe {
            match (exists, is_void) {
                (true, true) => api!(RedisModule_DeleteKey)(self.key.0),
                (false, false) => api!(RedisModule_ModuleTypeSetValue)(
                    self.key.0,
                    datatype::id(),
                    datatype::into_value(self.new),
                ),
                _ => super::OK,
            };
            match &commit.journal {
                Some(journal) => api!(RedisModule_Replicate)(
                    ctx.0,
                    c"LB.APPLY".as_ptr(),
                    c"sb".as_ptr(),
                    self.name.0,
                    journal.as_ptr(),
                    journal.len(),
                ),
                None => api!(RedisModule_ReplicateVerbatim)(ctx.0),
            };
            api!(RedisModule_SignalModifiedKey)(ctx.0, self.name.0);
        }
        alloc::dispose(commit.trash);
        Notice { name: self.name, action: commit.action, deleted: exists && is_void }
    }
}

/// A keyspace event. Other modules' subscribers may do anything, so it is sent when no key is open.
struct Notice<'a> {
    name: &'a Arg,
    action: Action,
    deleted: bool,
}

impl Notice<'_> {
    fn send(self, ctx: Ctx) {
        let event = match self.action {
            Action::Create => c"lb.create",
            Action::Alter => c"lb.alter",
            Action::Season => c"lb.season",
            Action::Set => c"lb.set",
            Action::IncrBy => c"lb.incrby",
            Action::Feed => c"lb.feed",
            Action::SetOffset => c"lb.setoffset",
            Action::Rem => c"lb.rem",
            Action::Hide => c"lb.hide",
            Action::Unhide => c"lb.unhide",
            Action::Move => c"lb.move",
            Action::FromZset => c"lb.fromzset",
            Action::Import => c"lb.import",
        };
        // SAFETY: the context and the name are valid.
        let notify = |class, event: &CStr| unsafe {
            api!(RedisModule_NotifyKeyspaceEvent)(ctx.0, class, event.as_ptr(), self.name.0)
        };
        notify(raw::REDISMODULE_NOTIFY_MODULE, event);
        if self.deleted {
            notify(raw::REDISMODULE_NOTIFY_GENERIC, c"del");
        }
    }
}

impl<'a> Keyspace<'a> {
    pub fn sorted_set_len(&mut self, name: &Arg) -> Result<u64> {
        let key = Key::open(self.ctx, name, raw::REDISMODULE_READ);
        if ![raw::REDISMODULE_KEYTYPE_ZSET, raw::REDISMODULE_KEYTYPE_EMPTY].contains(&key.kind()) {
            return Err(Error::WrongType);
        }
        // SAFETY: the handle is open or null, and the server takes either.
        Ok(unsafe { api!(RedisModule_ValueLength)(key.0) } as u64)
    }

    /// The members and scores at the 0-based positions of a sorted set, if there are any.
    pub fn sorted_set_range(
        &mut self,
        name: &Arg,
        positions: Range<u64>,
        ascending: bool,
    ) -> Result<Option<Reply>> {
        if positions.is_empty() {
            return Ok(None);
        }
        let texts =
            [positions.start.to_string(), (positions.end - 1).to_string(), "WITHSCORES".into()];
        let [first, last, scores] = texts.map(|text| OwnedArg::new(text.as_bytes()));
        let reply = self.call(
            if ascending { c"ZRANGE" } else { c"ZREVRANGE" },
            &[name, &first, &last, &scores],
        );
        reply.map(Some).ok_or(Error::TryAgain("the server would not read the sorted set"))
    }

    /// Runs `write` on a board, and commits what it has changed. If it fails, it has changed nothing.
    pub fn write<T>(
        &mut self,
        name: &'a Arg,
        action: Action,
        now: Time,
        write: impl FnOnce(&mut Writer) -> Result<T>,
    ) -> Result<T> {
        let mut key = Writable::open(self.ctx, name)?;
        let mut writer = Writer::new(key.board(), action, clock::at(now))?;
        let result = write(&mut writer)?;
        if let Some(commit) = writer.finish() {
            key.commit(self.ctx, commit, now).send(self.ctx);
        }
        Ok(result)
    }

    /// As [`Ctx::write`], on several boards at once.
    pub fn write_all<T>(
        &mut self,
        names: &[&'a Arg],
        action: Action,
        now: Time,
        write: impl FnOnce(&mut [Writer]) -> Result<T>,
    ) -> Result<T> {
        let mut sorted: SmallVec<[_; 4]> = names.iter().map(|name| name.bytes()).collect();
        sorted.sort_unstable();
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::RepeatedKey(pair[0].into()));
        }
        let mut keys =
            names.iter().map(|name| Writable::open(self.ctx, name)).collect::<Result<Vec<_>>>()?;
        let writers = keys.iter_mut().map(|key| Writer::new(key.board(), action, clock::at(now)));
        let mut writers = writers.collect::<Result<Vec<_>>>()?;
        let result = write(&mut writers)?;
        let commits: Vec<_> = writers.into_iter().map(Writer::finish).collect();
        let notices = keys
            .into_iter()
            .zip(commits)
            .filter_map(|(key, commit)| Some(key.commit(self.ctx, commit?, now)));
        notices.collect::<Vec<_>>().into_iter().for_each(|notice| notice.send(self.ctx));
        Ok(result)
    }

    /// Commits changes that come ready-made, from a master, an AOF or an export.
    pub fn absorb(
        &mut self,
        name: &'a Arg,
        absorb: impl FnOnce(&mut Board) -> Result<Commit>,
    ) -> Result<()> {
        let mut key = Writable::open(self.ctx, name)?;
        let commit = absorb(key.board())?;
        if key.stored.is_some() || !key.new.is_void() {
            key.commit(self.ctx, commit, clock::now()).send(self.ctx);
        }
        Ok(())
    }
}
