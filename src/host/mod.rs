//! The server's module API, made safe.
//!
//! Only the raw bindings of `redis-module` are used. Its upper layer allocates for every argument
//! and reply, cannot document commands on Redis 7.0, and has panics that a client can reach.
//!
//! Two facts carry most of the `unsafe` here. The server calls commands, timers and receivers on
//! its main thread, one at a time. And the pointers that it passes to a callback are valid until
//! the callback returns, which is what the lifetime of a [`Ctx`] stands for.
#![allow(unsafe_code)]

#[macro_use]
mod api;

mod acl;
mod alloc;
mod bus;
mod categories;
mod clock;
mod command;
mod command_docs;
pub mod config;
mod context;
mod cork;
mod databases;
mod datatype;
pub mod fault;
mod former_boards;
pub mod info;
mod keyspace;
pub mod known_sets;
mod lasting;
mod load;
pub mod nagle;
mod names;
mod reply;
mod report;
mod slot;
mod sorted_set;
mod string;
mod timer;
mod write;

pub use acl::{KeyUse, Permits};
pub use bus::{Blocked, Events, NodeId};
pub use clock::{horizon, now};
pub use command::{Access, Command, Declared, Keys, Registration};
pub use context::{Ctx, Flags, Reply, call_own};
pub use cork::Socket;
pub use keyspace::Keyspace;
pub use lasting::Lasting;
pub(crate) use lasting::lasting;
pub use load::load;
pub use slot::{SLOTS, slot_of};
pub use string::{Arg, OwnedArg};

/// Defines the function that the server calls to load the module.
macro_rules! module {
    ($commands:expr, $events:expr, $on_config_change:expr) => {
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn RedisModule_OnLoad(
            ctx: *mut redis_module::raw::RedisModuleCtx,
            argv: *mut *mut redis_module::raw::RedisModuleString,
            argc: std::ffi::c_int,
        ) -> std::ffi::c_int {
            // SAFETY: these are the server's own arguments.
            unsafe { $crate::host::load(ctx, argv, argc, $commands, &$events, $on_config_change) }
        }
    };
}
pub(crate) use module;

const OK: std::ffi::c_int = 0;
const ERR: std::ffi::c_int = 1;
/// Exactly nine characters, as a type's name must be, and as cluster messages need of a module's.
const NAME: &std::ffi::CStr = c"rankboard";
