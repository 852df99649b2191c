//! Opening boards for writing, and the one place where a write is committed.

use std::cell::Cell;
use std::ffi::CStr;
use std::mem::{ManuallyDrop, take};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use redis_module::raw;
use smallvec::SmallVec;

use super::context::warn;
use super::fault::{self, Point};
use super::info::Share;
use super::keyspace::{AbortOnPanic, Key, board_type};
use super::{Arg, Ctx, Keyspace, alloc, clock, config, datatype, former_boards, known_sets, timer};
use crate::engine::board::{Board, Condition};
use crate::engine::schedule::Bucket;
use crate::engine::stored::{self, Action, Effects};
use crate::engine::value::Time;
use crate::engine::write::{Creation, Writer};
use crate::error::{Error, Quoted, Result};

const READ_WRITE: u32 = raw::REDISMODULE_READ | raw::REDISMODULE_WRITE;
/// A journal buffer that has grown beyond this is freed after its write.
const SPARE_JOURNAL_BYTES: usize = 64 << 10;

thread_local! {
    /// The emptied effects of the last write. Making and dropping new ones would cost each write a
    /// hundred instructions. They are never dropped, since the server may be gone by then.
    static SPARE: Cell<ManuallyDrop<Option<Box<Effects>>>> = const { Cell::new(ManuallyDrop::new(None)) };
}

#[inline(always)]
fn swap_spare(effects: Option<Box<Effects>>) -> Option<Box<Effects>> {
    ManuallyDrop::into_inner(SPARE.replace(ManuallyDrop::new(effects)))
}

/// A board that is being written. If its key is missing, a new board stands in, which is stored only
/// if the write leaves something in it.
struct OpenBoard<'n> {
    name: &'n Arg,
    /// A stored board is valid until the server is next asked to open a key, or to send an event.
    /// A stand-in is a box that this value owns.
    board: NonNull<Board>,
    is_stored: bool,
    creation: Creation,
    /// What the board added to `INFO` before the write.
    share: Share,
    effects: ManuallyDrop<Box<Effects>>,
    is_emptied: bool,
}

/// Whether a write may make a board under a name that is free.
fn creation_of(ctx: Ctx, name: &Arg) -> Creation {
    if let Some(error) = known_sets::objection(ctx.database(), name.bytes()) {
        Creation::Refused(error.into())
    } else if !config::plain_boards() {
        Creation::Forbidden
    } else if former_boards::contains(ctx.database(), name.bytes()) {
        Creation::OnlyWithSettings
    } else {
        Creation::Allowed
    }
}

/// No read of its set would count what is added to a bucket that has been renamed or copied.
#[inline(never)]
fn growth_of(bucket: &Bucket, name: &Arg) -> Creation {
    let refusal = bucket.require_under(name.bytes()).err();
    refusal.map_or(Creation::Allowed, |error| Creation::Refused(error.into()))
}

#[cold]
fn add_key(ctx: Ctx, name: &Arg, board: Board) {
    if let Some(bucket) = board.bucket() {
        known_sets::note_arrival(ctx.database(), name.bytes(), bucket);
    }
    let (key, value) = (Key::open(ctx, name, READ_WRITE), datatype::into_value(board));
    // SAFETY: the key is open, and the value is of the module's type.
    unsafe { api!(RedisModule_ModuleTypeSetValue)(key.0, board_type(), value) };
}

impl<'n> OpenBoard<'n> {
    #[inline(always)]
    fn open(ctx: Ctx, name: &'n Arg, is_tick: bool) -> Result<Self> {
        let stored = NonNull::new(match is_tick {
            true => Key::open_unnoticed(ctx, name).board()?,
            false => Key::open(ctx, name, READ_WRITE).current_board()?,
        });
        let (board, creation, share) = match stored {
            Some(pointer) => {
                // SAFETY: the key has just been looked up.
                let board = unsafe { pointer.as_ref() };
                let creation = board.bucket().map_or(Creation::Allowed, |own| growth_of(own, name));
                (pointer, creation, Share::counted(board))
            }
            None => (
                Box::leak(Box::<Board>::default()).into(),
                creation_of(ctx, name),
                Share::default(),
            ),
        };
        let effects = ManuallyDrop::new(swap_spare(None).unwrap_or_default());
        let is_stored = stored.is_some();
        Ok(Self { name, board, is_stored, creation, share, effects, is_emptied: false })
    }

    #[inline(always)]
    fn parts(&mut self) -> (&mut Board, &mut Effects) {
        // SAFETY: the methods of `Keyspace` below open no key twice, and call this only while `board`
        // is valid. Their closures cannot reach the keyspace.
        (unsafe { self.board.as_mut() }, &mut self.effects)
    }

    /// The new board, if the key is missing and the write has left something in it.
    #[inline(always)]
    fn new_board(&mut self) -> Option<&mut Board> {
        let (is_stored, board) = (self.is_stored, self.parts().0);
        (!is_stored && !board.is_void()).then_some(board)
    }

    #[inline(always)]
    fn writer(&mut self, action: Action, now: Time) -> Result<Writer<'_>> {
        fault::inject(Point::Validate);
        // SAFETY: as in `parts`.
        let board = unsafe { self.board.as_mut() };
        Writer::new(board, &mut self.effects, action, clock::at(now), &self.creation)
    }

    /// The first half of a commit, in which the server runs no other module's code.
    #[inline(always)]
    fn replicate(&mut self, ctx: Ctx, now: Time, follows_server: bool) {
        fault::inject(Point::Write);
        if self.effects.reschedules {
            timer::note(ctx.database(), self.name, self.parts().0);
        }
        let (name, exists, share) = (self.name.0, self.is_stored, self.share);
        let (board, Effects { journal, .. }) = self.parts();
        match follows_server {
            true => clock::advance(board.stamp()),
            false => clock::observe(board.stamp(), now),
        }
        if exists {
            share.change_to(Share::of(board));
        }
        // SAFETY: the context and the name are valid. The format `sb` takes a string, and then a
        // buffer and its length.
        unsafe {
            if journal.is_empty() {
                api!(RedisModule_ReplicateVerbatim)(ctx.0);
            } else {
                let (command, format) = (c"LB.APPLY".as_ptr(), c"sb".as_ptr());
                api!(RedisModule_Replicate)(
                    ctx.0,
                    command,
                    format,
                    name,
                    journal.as_ptr(),
                    journal.len(),
                );
            }
        }
        self.is_emptied = exists && board.is_void();
        self.effects.changed = false;
    }

    /// The second half: stores or deletes the key if need be, and tells clients that watch it.
    #[inline(always)]
    fn store(&mut self, ctx: Ctx) {
        if self.is_emptied {
            // SAFETY: the key is open, and no reference to its board is left.
            unsafe { api!(RedisModule_DeleteKey)(Key::open(ctx, self.name, READ_WRITE).0) };
        } else if let Some(board) = self.new_board().map(take) {
            add_key(ctx, self.name, board);
        }
        // SAFETY: the context and the name are valid.
        unsafe { api!(RedisModule_SignalModifiedKey)(ctx.0, self.name.0) };
        if !self.effects.trash.is_empty() {
            alloc::dispose(take(&mut self.effects.trash));
        }
    }

    #[inline(always)]
    fn notify(&self, ctx: Ctx, action: Action) {
        // SAFETY: the context and the name are valid.
        let notify = |class, event: &CStr| unsafe {
            api!(RedisModule_NotifyKeyspaceEvent)(ctx.0, class, event.as_ptr(), self.name.0)
        };
        if let Some(event) = action.event() {
            notify(raw::REDISMODULE_NOTIFY_MODULE, event);
        }
        for event in &self.effects.events {
            notify(raw::REDISMODULE_NOTIFY_MODULE, &event.name());
        }
        if self.is_emptied {
            notify(raw::REDISMODULE_NOTIFY_GENERIC, c"del");
        }
    }

    #[inline(always)]
    fn commit(&mut self, ctx: Ctx, action: Action, now: Time, follows_server: bool) {
        self.replicate(ctx, now, follows_server);
        self.store(ctx);
        self.notify(ctx, action);
    }
}

impl Drop for OpenBoard<'_> {
    /// Only a panic leaves a board changed and not replicated. Serving or saving it would be worse
    /// than a restart from the last good state.
    #[inline(always)]
    fn drop(&mut self) {
        if self.effects.changed {
            drop(AbortOnPanic);
        }
        if !self.is_stored {
            // SAFETY: `open` has made this box, and nothing uses it after this.
            drop(unsafe { Box::from_raw(self.board.as_ptr()) });
        }
        // SAFETY: nothing uses the field after this.
        let mut effects = unsafe { ManuallyDrop::take(&mut self.effects) };
        if effects.journal.capacity() <= SPARE_JOURNAL_BYTES && effects.trash.is_empty() {
            effects.clear();
            swap_spare(Some(effects));
        }
    }
}

impl Keyspace<'_> {
    /// Runs `write` on a board, and commits what it has changed. If it fails, it has changed nothing.
    #[inline]
    pub fn write<T>(
        &mut self,
        name: &Arg,
        action: Action,
        now: Time,
        write: impl FnOnce(&mut Writer) -> Result<T>,
    ) -> Result<T> {
        let mut board = OpenBoard::open(self.ctx, name, matches!(action, Action::Tick))?;
        let mut writer = board.writer(action, now)?;
        let result = write(&mut writer);
        let follows_server = writer.finish();
        if board.effects.changed {
            board.commit(self.ctx, action, now, follows_server);
        }
        result
    }

    /// As [`Keyspace::write`], on several boards at once.
    pub fn write_all<T>(
        &mut self,
        names: &[&Arg],
        action: Action,
        now: Time,
        write: impl FnOnce(&mut [Writer]) -> Result<T>,
    ) -> Result<T> {
        let mut sorted: SmallVec<_, 4> = names.iter().map(|name| name.bytes()).collect();
        sorted.sort_unstable();
        if let Some(&[name, _]) = sorted.array_windows().find(|[name, next]| name == next) {
            return Err(Error::RepeatedKey(name.into()));
        }
        let ctx = self.ctx;
        let open_all =
            |_: &mut Self| names.iter().map(|name| OpenBoard::open(ctx, name, false)).collect();
        let mut boards: Vec<_> = self.without_removals(open_all)?;
        let writers = boards.iter_mut().map(|board| board.writer(action, now));
        let mut writers = writers.collect::<Result<Vec<_>>>()?;
        let result = write(&mut writers);
        let follows: SmallVec<_, 8> = writers.iter_mut().map(Writer::finish).collect();

        let changed = boards.iter_mut().zip(follows).filter(|(board, _)| board.effects.changed);
        let mut changed: SmallVec<_, 4> = changed.collect();
        changed.iter_mut().for_each(|(board, follows)| board.replicate(ctx, now, *follows));
        changed.iter_mut().for_each(|(board, _)| board.store(ctx));
        changed.iter().for_each(|(board, _)| board.notify(ctx, action));
        result
    }

    /// Commits changes that come ready-made, from a master, an AOF or an export. `may_create` says
    /// whether a client may make a plain board with them where a write could not.
    pub fn restore(
        &mut self,
        name: &Arg,
        may_create: bool,
        restore: impl FnOnce(&mut Board, &mut Effects) -> Result<Action>,
    ) -> Result<()> {
        let (ctx, mut open) = (self.ctx, OpenBoard::open(self.ctx, name, false)?);
        let creation = if may_create { Creation::Allowed } else { take(&mut open.creation) };
        let (board, effects) = open.parts();
        let result = catch_unwind(AssertUnwindSafe(|| {
            fault::inject(Point::Validate);
            restore(board, effects)
        }));
        match result.unwrap_or(Err(Error::Panicked)) {
            Ok(action) => {
                let makes_plain =
                    open.new_board().is_some_and(|board| !board.schedule().configured);
                if let Err(error) = creation.check()
                    && makes_plain
                    && !ctx.must_obey()
                {
                    open.effects.changed = false;
                    return Err(error);
                }
                if open.effects.changed {
                    open.commit(ctx, action, clock::now(), false);
                }
                Ok(())
            }
            Err(error) if !open.effects.changed && ctx.must_obey() => open.diverge(ctx, error),
            Err(error) => Err(error),
        }
    }
}

impl OpenBoard<'_> {
    /// By default a server only logs a command of its master or its AOF that fails. The board would then
    /// give wrong answers for ever, so it is marked, and gives none.
    #[cold]
    fn diverge(&mut self, ctx: Ctx, error: Error) -> Result<()> {
        let name = Quoted::from(self.name.bytes());
        let (board, effects) = self.parts();
        if board.condition() == Condition::Diverged {
            // The server would log each of the master's further writes.
            return Ok(());
        }
        warn(&format!(
            "the board {name} has missed a write, and answers no more commands: {error}"
        ));
        stored::mark_diverged(board, effects);
        // The command goes into this server's AOF, where it will fail again and leave the same mark.
        self.replicate(ctx, clock::now(), false);
        self.store(ctx);
        Err(error)
    }
}
