//! What a callback can ask of the server: its state, the caller's rights, and other commands.

use std::ffi::{CStr, CString, c_int};
use std::marker::PhantomData;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use redis_module::raw::{self, RedisModuleCallReply, RedisModuleCtx};

use super::{Arg, OK, OwnedArg};
use crate::error::{Error, Result};

/// The server, for the length of one callback.
#[derive(Clone, Copy)]
pub struct Ctx<'a>(pub(super) *mut RedisModuleCtx, PhantomData<&'a ()>);

/// The server's state. Asking for it is slow enough to do only once.
#[derive(Clone, Copy)]
pub struct Flags(u32);

impl Flags {
    pub fn is_cluster(self) -> bool {
        self.0 & raw::REDISMODULE_CTX_FLAGS_CLUSTER != 0
    }

    pub fn is_replica(self) -> bool {
        self.0 & raw::REDISMODULE_CTX_FLAGS_SLAVE != 0
    }

    pub fn can_block(self) -> bool {
        self.0
            & (raw::REDISMODULE_CTX_FLAGS_DENY_BLOCKING
                | raw::REDISMODULE_CTX_FLAGS_MULTI
                | raw::REDISMODULE_CTX_FLAGS_LUA)
            == 0
    }

    pub fn is_loading(self) -> bool {
        self.0 & (raw::REDISMODULE_CTX_FLAGS_LOADING | raw::REDISMODULE_CTX_FLAGS_ASYNC_LOADING)
            != 0
    }
}

/// The reply to a command that the module has called.
pub struct Reply(pub(super) NonNull<RedisModuleCallReply>);

/// # Safety
/// `reply` is null or outlives `'a`.
unsafe fn text_of<'a>(reply: *mut RedisModuleCallReply) -> Option<&'a [u8]> {
    let mut len = 0;
    // SAFETY: the caller vouches for the reply, and its text lives as long as it does.
    unsafe {
        (api!(RedisModule_CallReplyType)(reply) == raw::REDISMODULE_REPLY_STRING as c_int)
            .then_some(())?;
        let start = api!(RedisModule_CallReplyStringPtr)(reply, &mut len);
        Some(std::slice::from_raw_parts(start.cast(), len))
    }
}

impl Reply {
    pub fn text(&self) -> Option<&[u8]> {
        // SAFETY: `self` owns the reply.
        unsafe { text_of(self.0.as_ptr()) }
    }

    /// The strings of an array.
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        // SAFETY: `self` owns the reply and its elements. Past the last, the server gives null.
        (0..).map_while(|index| unsafe {
            text_of(api!(RedisModule_CallReplyArrayElement)(self.0.as_ptr(), index))
        })
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        // SAFETY: `self` owns the reply.
        unsafe { api!(RedisModule_FreeCallReply)(self.0.as_ptr()) }
    }
}

impl Ctx<'_> {
    /// # Safety
    /// `raw` is a context that stays valid for the lifetime chosen.
    pub(super) unsafe fn new(raw: *mut RedisModuleCtx) -> Self {
        Self(raw, PhantomData)
    }

    pub fn flags(self) -> Flags {
        // SAFETY: the context is valid.
        Flags(unsafe { api!(RedisModule_GetContextFlags)(self.0) } as u32)
    }

    pub fn database(self) -> i32 {
        // SAFETY: the context is valid.
        unsafe { api!(RedisModule_GetSelectedDb)(self.0) }
    }

    /// Returns whether there is such a database.
    pub fn select(self, database: i32) -> bool {
        // SAFETY: the context is valid, and the server checks the number.
        unsafe { api!(RedisModule_SelectDb)(self.0, database) == OK }
    }

    /// Runs a command that only reads. `None` if the server will not run it, as when a key belongs
    /// to another node.
    pub(super) fn call(self, command: &CStr, args: &[&Arg]) -> Option<Reply> {
        let args: smallvec::SmallVec<[_; 4]> = args.iter().map(|arg| arg.0).collect();
        // SAFETY: the format `v` takes a vector of strings and its length.
        let reply = unsafe {
            api!(RedisModule_Call)(
                self.0,
                command.as_ptr(),
                c"v".as_ptr(),
                args.as_ptr(),
                args.len(),
            )
        };
        NonNull::new(reply).map(Reply)
    }

    /// The text of `CLUSTER NODES`.
    pub fn cluster_nodes(self) -> Option<Reply> {
        self.call(c"CLUSTER", &[&OwnedArg::new(b"NODES")])
    }

    /// Checks that the caller may run `command` on keys that it has not declared, which the server
    /// therefore has not checked.
    pub fn require_permitted<'k>(
        self,
        flags: Flags,
        command: &str,
        mut keys: impl Iterator<Item = &'k Arg>,
    ) -> Result<()> {
        let (user, command) = (User::calling(self, flags), OwnedArg::new(command.as_bytes()));
        let may_read = |key: &Arg| user.as_ref().is_some_and(|user| user.may_run(&command, key));
        // Only `allkeys` and the empty pattern match the empty key, and only the first of them
        // matches any other.
        if [&b""[..], b"\0"].iter().all(|probe| may_read(&OwnedArg::new(probe))) {
            return Ok(());
        }
        keys.find(|key| !may_read(key))
            .map_or(Ok(()), |key| Err(Error::NoPermission(key.bytes().into())))
    }
}

/// A context that is never freed, since a reply must not outlive the context of its call.
static DETACHED: AtomicPtr<RedisModuleCtx> = AtomicPtr::new(null_mut());

pub(super) fn detach(ctx: Ctx) {
    // SAFETY: the context is valid.
    DETACHED.store(unsafe { api!(RedisModule_GetDetachedThreadSafeContext)(ctx.0) }, Relaxed);
}

/// Calls one of the module's own commands that opens no key. The reply may be held for any time.
pub fn call_own(command: &CStr) -> Option<Reply> {
    // SAFETY: the detached context is never freed, and this is the main thread.
    unsafe { Ctx::new(DETACHED.load(Relaxed)) }.call(command, &[])
}

struct User(NonNull<raw::RedisModuleUser>);

impl User {
    fn calling(ctx: Ctx, flags: Flags) -> Option<Self> {
        // SAFETY: the context is valid, and the name is ours to free. Redis 7.0 crashes if asked for
        // the current user of a client that has none; a script always has one.
        unsafe {
            let name = match flags.0 & raw::REDISMODULE_CTX_FLAGS_LUA {
                0 => api!(RedisModule_GetClientUserNameById)(
                    ctx.0,
                    api!(RedisModule_GetClientId)(ctx.0),
                ),
                _ => api!(RedisModule_GetCurrentUserName)(ctx.0),
            };
            let name = (!name.is_null()).then(|| OwnedArg(Arg(name)))?;
            NonNull::new(api!(RedisModule_GetModuleUserFromUserName)(name.0.0)).map(Self)
        }
    }

    /// Command and key are checked together, since each of a user's selectors pairs its own.
    fn may_run(&self, command: &Arg, key: &Arg) -> bool {
        // Redis 8 checks the arity too, so the key is repeated to make up the longest.
        let mut argv = [command.0, key.0, key.0, key.0, key.0];
        // SAFETY: the user and both strings are valid.
        unsafe {
            api!(RedisModule_ACLCheckCommandPermissions)(
                self.0.as_ptr(),
                argv.as_mut_ptr(),
                argv.len() as c_int,
            ) == OK
        }
    }
}

impl Drop for User {
    fn drop(&mut self) {
        // SAFETY: this frees our handle, and not the server's user.
        unsafe { api!(RedisModule_FreeModuleUser)(self.0.as_ptr()) };
    }
}

pub fn warn(message: &str) {
    let message =
        CString::new(format!("rankboard: {message}").replace('\0', " ")).expect("no NUL is left");
    // SAFETY: logging needs no context, works on any thread, and `%s` takes one C string.
    unsafe {
        api!(RedisModule_Log)(null_mut(), c"warning".as_ptr(), c"%s".as_ptr(), message.as_ptr())
    }
}
