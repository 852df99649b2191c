//! What a callback can ask of the server: its state, and other commands.

use std::ffi::{CStr, CString, c_int};
use std::marker::PhantomData;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use redis_module::raw::{self, RedisModuleCallReply, RedisModuleCtx};

use super::{Arg, OK, OwnedArg, info};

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

    pub fn is_resp3(self) -> bool {
        self.0 & raw::REDISMODULE_CTX_FLAGS_RESP3 != 0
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

    /// Whether the server is loading, and runs no client's commands meanwhile.
    pub(super) fn is_loading_alone(self) -> bool {
        self.0 & raw::REDISMODULE_CTX_FLAGS_LOADING != 0
    }

    pub(super) fn is_in_script(self) -> bool {
        self.0 & raw::REDISMODULE_CTX_FLAGS_LUA != 0
    }

    /// Whether the server uses more than three quarters of `maxmemory`.
    pub fn is_short_of_memory(self) -> bool {
        self.0 & raw::REDISMODULE_CTX_FLAGS_OOM_WARNING != 0
    }

    /// Whether the server is over a `maxmemory` that it enforces.
    pub fn is_out_of_memory(self) -> bool {
        const BOTH: u32 = raw::REDISMODULE_CTX_FLAGS_MAXMEMORY | raw::REDISMODULE_CTX_FLAGS_OOM;
        self.0 & BOTH == BOTH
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

    pub fn client_id(self) -> u64 {
        // SAFETY: the context is valid.
        unsafe { api!(RedisModule_GetClientId)(self.0) }
    }

    /// Whether the command comes from a master, the AOF or a slot import. It has then taken effect
    /// elsewhere, and refusing it would make this server's data differ.
    pub fn must_obey(self) -> bool {
        self.must_obey_with(self.flags())
    }

    /// As [`Self::must_obey`], for a caller that has the flags already.
    pub fn must_obey_with(self, flags: Flags) -> bool {
        const AOF_CLIENT: u64 = u64::MAX;
        flags.0 & raw::REDISMODULE_CTX_FLAGS_REPLICATED != 0 || self.client_id() == AOF_CLIENT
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
        self.call_in(command, args, false)
    }

    fn call_in(self, command: &CStr, args: &[&Arg], is_resp3: bool) -> Option<Reply> {
        self.call_with(command, args, if is_resp3 { c"v3" } else { c"v" })
    }

    /// Runs a write command and replicates it. Returns whether it replied `OK`.
    pub(super) fn call_to_write(self, command: &CStr, args: &[&Arg]) -> bool {
        self.call_with(command, args, c"v!").is_some_and(|reply| reply.text() == Some(b"OK"))
    }

    fn call_with(self, command: &CStr, args: &[&Arg], format: &CStr) -> Option<Reply> {
        let args: smallvec::SmallVec<_, 4> = args.iter().map(|arg| arg.0).collect();
        // SAFETY: the format `v` takes a vector of strings and its length, and `3` and `!` take nothing.
        let reply = unsafe {
            api!(RedisModule_Call)(
                self.0,
                command.as_ptr(),
                format.as_ptr(),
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
}

/// A context that is never freed, since a reply must not outlive the context of its call.
static DETACHED: AtomicPtr<RedisModuleCtx> = AtomicPtr::new(null_mut());

pub(super) fn detach(ctx: Ctx) {
    // SAFETY: the context is valid.
    DETACHED.store(unsafe { api!(RedisModule_GetDetachedThreadSafeContext)(ctx.0) }, Relaxed);
}

/// A context for callbacks that get none. It is for the main thread, once the module has loaded.
pub(super) fn detached() -> Ctx<'static> {
    // SAFETY: the detached context is never freed.
    unsafe { Ctx::new(DETACHED.load(Relaxed)) }
}

/// Calls one of the module's own commands that opens no key. The reply may be held for any time.
/// There is none if the command panics, since errors would stand for a part of it.
pub fn call_own(command: &CStr, is_resp3: bool) -> Option<Reply> {
    let panics = info::PANICS.get();
    let reply = detached().call_in(command, &[], is_resp3);
    reply.filter(|_| info::PANICS.get() == panics)
}

pub fn warn(message: &str) {
    let message =
        CString::new(format!("rankboard: {message}").replace('\0', " ")).expect("no NUL is left");
    // SAFETY: logging needs no context, works on any thread, and `%s` takes one C string.
    unsafe {
        api!(RedisModule_Log)(null_mut(), c"warning".as_ptr(), c"%s".as_ptr(), message.as_ptr())
    }
}
