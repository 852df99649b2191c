//! The cluster bus, timers and blocked clients: what a read across nodes is made of.

use std::ffi::{c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::sync::OnceLock;

use redis_module::raw::{self, RedisModuleBlockedClient, RedisModuleCtx, RedisModuleString};

use super::{Ctx, Keyspace, OK, OwnedArg, context, reply, timer};
use crate::engine::value::digits;
use crate::error::{Error, Result};

pub type NodeId = [u8; 40];

const MESSAGE_TYPE: u8 = 1;

/// What the module does when the server calls back.
pub struct Events {
    /// May come in the middle of a slow script or of loading, so it must not look at keys.
    pub message: fn(Ctx, NodeId, &[u8]),
    /// The timer of [`Ctx::wake_soon`]. No command is running, so keys of any slot can be opened.
    pub wake: fn(Ctx, &mut Keyspace),
    /// Called `hz` times a second in a cluster, between commands. The server's timers go by the wall
    /// clock and stall if it steps back, whereas this goes by a monotonic one.
    pub tick: fn(Ctx, &mut Keyspace),
    /// Called as often on any server, to free what reads have left behind.
    pub sweep: fn(),
    /// The blocked client with this id has gone, or has had `CLIENT UNBLOCK` and needs a reply.
    pub abandoned: fn(Ctx, usize, bool),
}

static EVENTS: OnceLock<&Events> = OnceLock::new();

/// Everything behind these events only reads, so the server can outlive a panic in it. The clients
/// concerned then time out.
///
/// # Safety
/// `ctx` is valid for the call.
unsafe fn dispatch(ctx: *mut RedisModuleCtx, event: impl FnOnce(&Events, Ctx)) {
    // SAFETY: the caller vouches for the context.
    let ctx = unsafe { Ctx::new(ctx) };
    _ = catch_unwind(AssertUnwindSafe(|| EVENTS.get().map(|events| event(events, ctx))));
}

pub(super) fn listen(ctx: Ctx, events: &'static Events) {
    unsafe extern "C" fn receive(
        ctx: *mut RedisModuleCtx,
        sender: *const c_char,
        _: u8,
        payload: *const u8,
        len: u32,
    ) {
        // SAFETY: the server passes 40 bytes of id, with no NUL after them, and `len` of payload.
        unsafe {
            let (sender, payload) =
                (*sender.cast::<NodeId>(), std::slice::from_raw_parts(payload, len as usize));
            dispatch(ctx, |events, ctx| (events.message)(ctx, sender, payload));
        }
    }
    unsafe extern "C" fn tick(
        ctx: *mut RedisModuleCtx,
        _: raw::RedisModuleEvent,
        _: u64,
        _: *mut c_void,
    ) {
        timer::poll();
        // SAFETY: the context is valid, and this is the only keyspace of the callback.
        unsafe {
            dispatch(ctx, |events, _| (events.sweep)());
            if Ctx::new(ctx).flags().is_cluster() {
                dispatch(ctx, |events, ctx| (events.tick)(ctx, &mut Keyspace::new(ctx)));
            }
        }
    }
    EVENTS.get_or_init(|| events);
    let cron = raw::RedisModuleEvent { id: raw::REDISMODULE_EVENT_CRON_LOOP, dataver: 1 };
    // SAFETY: the context is that of the load. A module has one subscriber for each event.
    unsafe { api!(RedisModule_SubscribeToServerEvent)(ctx.0, cron, Some(tick)) };
    // SAFETY: the context is valid. Outside a cluster, this does nothing.
    unsafe { api!(RedisModule_RegisterClusterMessageReceiver)(ctx.0, MESSAGE_TYPE, Some(receive)) }
}

type Replier = Box<dyn Fn(Ctx)>;

/// A client that waits for its reply. The server holds it until this is dropped.
pub struct Blocked {
    handle: *mut RedisModuleBlockedClient,
    reply: Option<Box<Replier>>,
}

impl Blocked {
    /// No two clients that are blocked at one time have the same id.
    pub fn id(&self) -> usize {
        self.handle.addr()
    }

    pub fn finish(mut self, reply: impl Fn(Ctx) + 'static) {
        self.reply = Some(Box::new(Box::new(reply)));
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        let reply = self.reply.take().map_or(null_mut(), Box::into_raw);
        // SAFETY: a handle is valid until it is unblocked, which happens only here. The server
        // gives `reply` back to the callbacks in `Ctx::block`.
        unsafe { api!(RedisModule_UnblockClient)(self.handle, reply.cast()) };
    }
}

impl Ctx<'_> {
    /// Blocks the caller, which the server's flags must have allowed.
    ///
    /// It gets no time-out from the server. If that fell due just after an unblocking, the server
    /// would call neither callback, and the client would get no reply.
    pub fn block(self) -> Result<Blocked> {
        unsafe extern "C" fn reply(
            ctx: *mut RedisModuleCtx,
            _: *mut *mut RedisModuleString,
            _: c_int,
        ) -> c_int {
            // SAFETY: the context is valid, and the data is what `Blocked::drop` passed.
            unsafe {
                let reply =
                    api!(RedisModule_GetBlockedClientPrivateData)(ctx).cast::<Replier>().as_ref();
                let ctx = Ctx::new(ctx);
                ctx.reply_with(|| reply.map(|reply| reply(ctx)).ok_or(Error::Panicked));
            }
            OK
        }
        unsafe extern "C" fn free(_: *mut RedisModuleCtx, reply: *mut c_void) {
            if !reply.is_null() {
                // SAFETY: this is the box that `Blocked::drop` passed, and the server frees it once.
                drop(unsafe { Box::from_raw(reply.cast::<Replier>()) });
            }
        }
        unsafe extern "C" fn dismissed(
            ctx: *mut RedisModuleCtx,
            _: *mut *mut RedisModuleString,
            _: c_int,
        ) -> c_int {
            // SAFETY: the context is valid.
            unsafe {
                let id = api!(RedisModule_GetBlockedClientHandle)(ctx).addr();
                dispatch(ctx, |events, ctx| (events.abandoned)(ctx, id, true));
            }
            OK
        }
        unsafe extern "C" fn disconnected(
            ctx: *mut RedisModuleCtx,
            handle: *mut RedisModuleBlockedClient,
        ) {
            // SAFETY: the context is valid.
            unsafe { dispatch(ctx, |events, ctx| (events.abandoned)(ctx, handle.addr(), false)) }
        }
        // SAFETY: the context is that of a command.
        unsafe {
            let handle =
                api!(RedisModule_BlockClient)(self.0, Some(reply), Some(dismissed), Some(free), 0);
            // Valkey will not block a subscriber.
            if handle.is_null() {
                return Err(Error::CannotBlock);
            }
            reply::count_element(0);
            api!(RedisModule_SetDisconnectCallback)(handle, Some(disconnected));
            Ok(Blocked { handle, reply: None })
        }
    }

    /// Has [`Events::wake`] called as soon as the server is between commands.
    pub fn wake_soon(self) {
        unsafe extern "C" fn wake(ctx: *mut RedisModuleCtx, _: *mut c_void) {
            // SAFETY: the context is valid, and this is the only keyspace of the callback.
            unsafe { dispatch(ctx, |events, ctx| (events.wake)(ctx, &mut Keyspace::new(ctx))) }
        }
        // SAFETY: the context is valid.
        unsafe { api!(RedisModule_CreateTimer)(self.0, 0, Some(wake), null_mut()) };
    }

    /// Has [`Events::wake`] called once the server has written the messages and replies that it holds.
    /// A timer that is set from within [`Events::wake`] would take a millisecond.
    pub fn wake_next_turn(self) {
        extern "C" fn next_turn(_: *mut c_void) {
            context::detached().wake_soon();
        }
        // SAFETY: the server only passes the pointer on.
        unsafe { api!(RedisModule_EventLoopAddOneShot)(Some(next_turn), null_mut()) };
    }

    /// Whether `CLIENT PAUSE`, a failover or a slot migration forbids any write for now.
    pub fn are_writes_paused(self) -> bool {
        // SAFETY: the function takes no arguments.
        unsafe { api!(RedisModule_AvoidReplicaTraffic)() != 0 }
    }

    /// Whether this node holds another to have failed, or no longer knows it.
    pub fn is_node_down(self, node: NodeId) -> bool {
        let (name, mut flags) = (terminated(node), 0);
        // SAFETY: the name ends in NUL, and the server skips the results that are null.
        let found = unsafe {
            let (id, none) = (name.as_ptr().cast(), null_mut());
            api!(RedisModule_GetClusterNodeInfo)(self.0, id, none, none, null_mut(), &mut flags)
        };
        found != OK
            || flags as u32 & (raw::REDISMODULE_NODE_PFAIL | raw::REDISMODULE_NODE_FAIL) != 0
    }

    /// `cluster-link-sendbuf-limit`, if there is one.
    pub fn link_buffer_limit(self) -> Option<usize> {
        let [get, name] = [&b"GET"[..], b"cluster-link-sendbuf-limit"].map(OwnedArg::new);
        let reply = self.call(c"CONFIG", &[&get, &name])?;
        digits(reply.texts().nth(1)?).filter(|&limit| limit > 0)
    }

    /// This node's id, if it is part of a cluster.
    pub fn node_id(self) -> Option<NodeId> {
        // SAFETY: the server gives null or 40 bytes.
        unsafe { api!(RedisModule_GetMyClusterID)().cast::<NodeId>().as_ref().copied() }
    }

    /// Returns whether there is a link to the node. Nothing says whether the message arrives.
    pub fn send(self, to: NodeId, message: &[u8]) -> bool {
        let name = terminated(to);
        // SAFETY: the context is valid, the name ends in NUL, and the server copies the message.
        unsafe {
            api!(RedisModule_SendClusterMessage)(
                self.0,
                name.as_ptr().cast(),
                MESSAGE_TYPE,
                message.as_ptr().cast(),
                message.len() as u32,
            ) == OK
        }
    }
}

/// The server gives a node's id without a NUL, and wants it back with one.
fn terminated(node: NodeId) -> [u8; size_of::<NodeId>() + 1] {
    let mut name = [0; _];
    name[..node.len()].copy_from_slice(&node);
    name
}
