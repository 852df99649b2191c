//! Declaring commands to the server, and entering their handlers.

use std::ffi::{CStr, CString, c_int};
use std::ptr::null_mut;

use redis_module::raw::{self, RedisModuleCommandKeySpec, RedisModuleCtx, RedisModuleString};

use super::acl::KeyUse;
use super::fault::{self, Point};
use super::{Arg, Ctx, Keyspace, NAME, OK, categories, command_docs, slot};
use crate::engine::value::digits;
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    /// A write that can take memory, and so is refused at `maxmemory`.
    Grow,
    /// A write that still works at `maxmemory`.
    Trim,
    /// A write of stored data. It is refused at `maxmemory` unless it must be obeyed, whereas the
    /// server would refuse a `Grow` on a full replica even from its master.
    Load,
    /// A `Load` that can do what any other write can, as `RESTORE` does.
    Raw,
    /// Called only by the module itself.
    Private,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Keys {
    None,
    First,
    /// The first two arguments, both written.
    Pair,
    /// The first argument, and a second that is only read.
    FirstAndSource,
    /// The first argument, then a count and that many more, all written.
    ///
    /// Only the first is declared, and the module checks the others. A server finds no key at all
    /// if a key spec's count is `0` or `01`, and its I/O threads crash in a `getkeys-api` handler.
    FirstAndCounted,
}

pub struct Command {
    pub name: &'static CStr,
    pub access: Access,
    pub keys: Keys,
    /// As the server counts: the name included, and negative for "at least".
    pub arity: i32,
    /// The name and its arguments. [`command_docs`] says what forms it may use.
    pub syntax: &'static str,
    pub summary: &'static CStr,
    pub complexity: &'static CStr,
    /// Gets the arguments after the name. It replies, or returns an error.
    pub handler: for<'a> fn(Ctx<'a>, &mut Keyspace<'a>, &'a [Arg]) -> Result<()>,
}

/// The server passes a handler no data of ours, so each command needs a function of its own. A type
/// for each gets them generated.
pub trait Declared: Sized {
    const COMMAND: Command;
    const REGISTRATION: Registration =
        Registration { command: &Self::COMMAND, enter: enter::<Self> };
}

pub struct Registration {
    command: &'static Command,
    enter: unsafe extern "C" fn(*mut RedisModuleCtx, *mut *mut RedisModuleString, c_int) -> c_int,
}

unsafe extern "C" fn enter<D: Declared>(
    ctx: *mut RedisModuleCtx,
    argv: *mut *mut RedisModuleString,
    argc: c_int,
) -> c_int {
    let command = D::COMMAND;
    // SAFETY: the context and the arguments last until this function returns, and the first
    // argument is always there: it is the command's name.
    let (ctx, args) = unsafe {
        std::hint::assert_unchecked(argc > 0);
        (Ctx::new(ctx), &Arg::slice(argv, argc)[1..])
    };
    // A write that panics with a board changed and not committed aborts before it unwinds to here.
    ctx.reply_with(|| {
        fault::inject(Point::Parse);
        command.admit(ctx, args)?;
        // SAFETY: this is the only keyspace of the callback.
        (command.handler)(ctx, &mut unsafe { Keyspace::new(ctx) }, args)
    });
    OK
}

const WRITTEN: u32 =
    raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_UPDATE | raw::REDISMODULE_CMD_KEY_ACCESS;
const READ: u32 = raw::REDISMODULE_CMD_KEY_RO | raw::REDISMODULE_CMD_KEY_ACCESS;

fn key_spec(position: c_int, flags: u32) -> RedisModuleCommandKeySpec {
    // SAFETY: the spec is integers and pointers, and all zeros mean "the one key at the position".
    let mut spec: RedisModuleCommandKeySpec = unsafe { std::mem::zeroed() };
    spec.flags = flags.into();
    spec.begin_search_type = raw::RedisModuleKeySpecBeginSearchType_REDISMODULE_KSPEC_BS_INDEX;
    spec.bs.index.pos = position;
    spec
}

impl Command {
    /// Makes the checks that the server leaves to the module. The command is a constant wherever
    /// this is inlined, so it pays only for those that apply to it.
    #[inline(always)]
    fn admit(&self, ctx: Ctx, args: &[Arg]) -> Result<()> {
        if !matches!(self.access, Access::Read | Access::Private) {
            categories::require_write(ctx, self.name, self.access == Access::Raw, args)?;
        }
        if matches!(self.access, Access::Load | Access::Raw) {
            let flags = ctx.flags();
            if flags.is_out_of_memory() && !ctx.must_obey_with(flags) {
                return Err(Error::OutOfMemory);
            }
        }
        match self.keys {
            Keys::FirstAndCounted => require_counted_keys(ctx, self.name, args),
            _ => Ok(()),
        }
    }

    fn key_specs(&self) -> Vec<RedisModuleCommandKeySpec> {
        let first = key_spec(1, if self.access == Access::Read { READ } else { WRITTEN });
        match self.keys {
            Keys::None => vec![],
            Keys::First | Keys::FirstAndCounted => vec![first],
            Keys::Pair => vec![first, key_spec(2, WRITTEN)],
            Keys::FirstAndSource => vec![first, key_spec(2, READ)],
        }
    }
}

/// Checks the caller's rights to the keys that follow a count, and their slots.
fn require_counted_keys(ctx: Ctx, command: &CStr, args: &[Arg]) -> Result<()> {
    let [first, count, rest @ ..] = args else { return Ok(()) };
    // The handler reads the count with `digits` too, and has the error for a bad one.
    let others = digits::<usize>(count.bytes()).and_then(|count| rest.get(..count));
    let Some(others @ [_, ..]) = others else { return Ok(()) };
    let flags = ctx.flags();
    if ctx.must_obey_with(flags) {
        return Ok(());
    }
    ctx.require_keys(flags, command.to_bytes(), KeyUse::Write, others.iter())?;
    if flags.is_cluster() { slot::require_together(ctx, first, others) } else { Ok(()) }
}

impl Registration {
    pub(super) fn register(&self, ctx: Ctx, has_own_category: bool) -> bool {
        let command = self.command;
        let (flags, category) = match command.access {
            Access::Read => (c"readonly", "read"),
            Access::Grow => (c"write deny-oom", "write"),
            Access::Trim | Access::Load => (c"write", "write"),
            Access::Raw => (c"write", "write dangerous"),
            Access::Private => (c"no-monitor no-slowlog", "slow"),
        };
        let own_category = NAME.to_str().ok().filter(|_| has_own_category).unwrap_or("");
        let categories = CString::new([category, own_category].join(" ").trim()).expect("no NUL");
        let version = raw::RedisModuleCommandInfoVersion {
            version: 1,
            sizeof_historyentry: size_of::<raw::RedisModuleCommandHistoryEntry>(),
            sizeof_keyspec: size_of::<RedisModuleCommandKeySpec>(),
            sizeof_arg: size_of::<raw::RedisModuleCommandArg>(),
        };
        let mut key_specs = command.key_specs();
        let mut hints = command_docs::Hints::parse(command.syntax, key_specs.len());
        // SAFETY: a spec is integers and pointers, and all zeros end the list.
        key_specs.push(unsafe { std::mem::zeroed() });
        let info = raw::RedisModuleCommandInfo {
            version: &version,
            summary: command.summary.as_ptr(),
            complexity: command.complexity.as_ptr(),
            since: c"0.1.0".as_ptr(),
            history: null_mut(),
            tips: null_mut(),
            arity: command.arity,
            key_specs: key_specs.as_mut_ptr(),
            args: hints.as_mut_ptr(),
        };
        let first_key = c_int::from(command.keys != Keys::None);
        // SAFETY: the context is that of the load, and the server copies all that it is given.
        unsafe {
            let name = command.name.as_ptr();
            if api!(RedisModule_CreateCommand)(
                ctx.0,
                name,
                Some(self.enter),
                flags.as_ptr(),
                first_key,
                first_key,
                first_key,
            ) != OK
            {
                return false;
            }
            let created = api!(RedisModule_GetCommand)(ctx.0, name);
            let set_categories = raw::RedisModule_SetCommandACLCategories;
            !created.is_null()
                && api!(RedisModule_SetCommandInfo)(created, &info) == OK
                && set_categories.is_none_or(|set| set(created, categories.as_ptr()) == OK)
        }
    }
}
