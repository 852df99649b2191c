//! Declaring commands to the server, and entering their handlers.

use std::ffi::{CStr, CString, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use redis_module::raw::{self, RedisModuleCommandKeySpec, RedisModuleCtx, RedisModuleString};

use super::{Arg, Ctx, Keyspace, NAME, OK, command_docs};
use crate::engine::value::digits;
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    /// A write that can take memory, and so is refused at `maxmemory`.
    Grow,
    /// A write that still works at `maxmemory`.
    Trim,
    /// A write that can do what any other can, as `RESTORE` does.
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
    /// The first argument, then a count and that many more.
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
    // SAFETY: the context and the arguments last until this function returns.
    let (ctx, args) = unsafe { (Ctx::new(ctx), &Arg::slice(argv, argc)[1..]) };
    // SAFETY: the context is valid.
    let wants_keys = || unsafe { api!(RedisModule_IsKeysPositionRequest)(ctx.0) } != 0;
    if command.keys == Keys::FirstAndCounted && wants_keys() {
        report_counted_keys(ctx, args);
        return OK;
    }
    // SAFETY: this is the only keyspace of the callback.
    let mut keyspace = unsafe { Keyspace::new(ctx) };
    let mut run = || (command.handler)(ctx, &mut keyspace, args);
    let result = match command.access {
        Access::Read => catch_unwind(AssertUnwindSafe(run)).unwrap_or(Err(Error::Panicked)),
        // A panic here aborts the server. Going on with a board half written and not replicated
        // would be worse than a restart from the last good state.
        _ => run(),
    };
    if let Err(error) = result {
        ctx.error(&error);
    }
    OK
}

const WRITTEN: u32 =
    raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_UPDATE | raw::REDISMODULE_CMD_KEY_ACCESS;
const READ: u32 = raw::REDISMODULE_CMD_KEY_RO | raw::REDISMODULE_CMD_KEY_ACCESS;

/// Routing and client tracking ignore a key spec with a count, and ask the handler.
fn report_counted_keys(ctx: Ctx, args: &[Arg]) {
    let count = args.get(1).and_then(|count| digits::<usize>(count.bytes())).unwrap_or(0);
    for position in (1..=args.len()).filter(|&position| position != 2).take(count.saturating_add(1))
    {
        // SAFETY: the context is valid, and the position is that of an argument.
        unsafe { api!(RedisModule_KeyAtPosWithFlags)(ctx.0, position as c_int, WRITTEN as c_int) };
    }
}

fn key_spec(position: c_int, flags: u32, counted: bool) -> RedisModuleCommandKeySpec {
    // SAFETY: the spec is integers and pointers, and all zeros mean "the one key at the position".
    let mut spec: RedisModuleCommandKeySpec = unsafe { std::mem::zeroed() };
    spec.flags = flags.into();
    spec.begin_search_type = raw::RedisModuleKeySpecBeginSearchType_REDISMODULE_KSPEC_BS_INDEX;
    spec.bs.index.pos = position;
    if counted {
        spec.find_keys_type = raw::RedisModuleKeySpecFindKeysType_REDISMODULE_KSPEC_FK_KEYNUM;
        spec.fk.keynum.firstkey = 1;
        spec.fk.keynum.keystep = 1;
    }
    spec
}

impl Command {
    fn key_specs(&self) -> Vec<RedisModuleCommandKeySpec> {
        let first = key_spec(1, if self.access == Access::Read { READ } else { WRITTEN }, false);
        let mut specs = match self.keys {
            Keys::None => vec![],
            Keys::First => vec![first],
            Keys::Pair => vec![first, key_spec(2, WRITTEN, false)],
            Keys::FirstAndSource => vec![first, key_spec(2, READ, false)],
            Keys::FirstAndCounted => vec![first, key_spec(2, WRITTEN, true)],
        };
        // SAFETY: all zeros end the list.
        specs.push(unsafe { std::mem::zeroed() });
        specs
    }
}

impl Registration {
    pub(super) fn register(&self, ctx: Ctx, has_own_category: bool) -> bool {
        let command = self.command;
        let (flags, category) = match command.access {
            Access::Read => ("readonly", "read"),
            Access::Grow => ("write deny-oom", "write"),
            Access::Trim => ("write", "write"),
            Access::Raw => ("write deny-oom", "write dangerous"),
            Access::Private => ("no-monitor no-slowlog", "slow"),
        };
        let join = |first: &str, second: Option<&str>| {
            CString::new([first, second.unwrap_or("")].join(" ").trim()).expect("no NUL")
        };
        let flags = join(flags, (command.keys == Keys::FirstAndCounted).then_some("getkeys-api"));
        let categories = join(category, NAME.to_str().ok().filter(|_| has_own_category));
        let version = raw::RedisModuleCommandInfoVersion {
            version: 1,
            sizeof_historyentry: size_of::<raw::RedisModuleCommandHistoryEntry>(),
            sizeof_keyspec: size_of::<RedisModuleCommandKeySpec>(),
            sizeof_arg: size_of::<raw::RedisModuleCommandArg>(),
        };
        let (mut key_specs, mut hints) =
            (command.key_specs(), command_docs::Hints::parse(command.syntax));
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
        // Redis 7.0 puts a module's commands in no ACL category.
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
            api!(RedisModule_SetCommandInfo)(created, &info) == OK
                && set_categories.is_none_or(|set| set(created, categories.as_ptr()) == OK)
        }
    }
}
