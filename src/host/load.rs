//! Loading the module.

use std::ffi::c_int;

use redis_module::raw::{self, RedisModuleCtx, RedisModuleString};

use super::context::warn;
use super::{Arg, Ctx, ERR, Events, NAME, OK, Registration};
use super::{
    api, bus, categories, clock, config, context, databases, datatype, fault, info, report,
};

/// Spares `Replicate` a lookup of the command, which is always one of ours.
const VALKEY_SKIP_COMMAND_VALIDATION: c_int = 1 << 4;
/// Valkey refuses `CLUSTER MIGRATESLOTS` unless every module sets this. The bindings lack it.
const VALKEY_ATOMIC_SLOT_MIGRATION: c_int = 1 << 5;

/// As `MODULE LIST` shows it: 1.2.3 is 10203.
fn version() -> c_int {
    let parts = [
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR"),
        env!("CARGO_PKG_VERSION_PATCH"),
    ];
    parts.iter().fold(0, |version, part| version * 100 + part.parse().unwrap_or(0))
}

/// # Safety
/// The first three arguments are those of `RedisModule_OnLoad`.
pub unsafe fn load(
    ctx: *mut RedisModuleCtx,
    argv: *mut *mut RedisModuleString,
    argc: c_int,
    commands: &[Registration],
    events: &'static Events,
    on_config_change: fn(),
) -> c_int {
    // SAFETY: the caller vouches for the arguments. Nothing is allocated before the API is bound.
    let (ctx, args) = unsafe {
        if raw::Export_RedisModule_Init(
            ctx,
            NAME.as_ptr(),
            version(),
            raw::REDISMODULE_APIVER_1 as c_int,
        ) != OK
        {
            return ERR;
        }
        (Ctx::new(ctx), Arg::slice(argv, argc))
    };
    if let Err(missing) = api::check() {
        // SAFETY: the API's pointers are written only while it is being bound.
        if unsafe { raw::RedisModule_Log }.is_some() {
            warn(&format!("the module needs Redis 7.0 or later, or Valkey; {missing} is missing"));
        }
        return ERR;
    }
    match start(ctx, args, commands, events, on_config_change) {
        Ok(()) => OK,
        Err(reason) => {
            warn(reason);
            ERR
        }
    }
}

fn start(
    ctx: Ctx,
    args: &[Arg],
    commands: &[Registration],
    events: &'static Events,
    on_config_change: fn(),
) -> Result<(), &'static str> {
    let require = |holds: bool, reason| holds.ok_or(reason);
    // SAFETY: the API's pointers are written only while it is being bound.
    let (set_categories, add_category) =
        unsafe { (raw::RedisModule_SetCommandACLCategories, raw::RedisModule_AddACLCategory) };
    require(
        args.iter().all(|arg| arg.bytes() == b"test-clock"),
        "unknown argument; settings go in the config, as rankboard.*",
    )?;
    std::panic::set_hook(Box::new(|panic| {
        info::PANICS.add(1);
        warn(&panic.to_string());
    }));

    set_options(ctx);
    require(
        (args.is_empty() || fault::register(ctx))
            && config::register(ctx, !args.is_empty(), [follow_clock_settings, on_config_change]),
        "a rankboard.* setting is invalid",
    )?;
    // SAFETY: the context is that of the load.
    let has_category = add_category.is_some_and(|add| unsafe { add(ctx.0, NAME.as_ptr()) } == OK);
    require(
        commands.iter().all(|command| command.register(ctx, has_category)),
        "an LB command's name is taken",
    )?;
    require(set_categories.is_some() || categories::emulate(ctx), "no command filter can be set")?;
    require(datatype::register(ctx), "the type's name is taken")?;
    // SAFETY: the context is that of the load.
    unsafe { api!(RedisModule_RegisterInfoFunc)(ctx.0, Some(report::report)) };
    bus::listen(ctx, events);
    context::detach(ctx);
    databases::watch(ctx);
    Ok(())
}

fn follow_clock_settings() {
    clock::check();
    super::timer::poll();
}

fn set_options(ctx: Ctx) {
    // A damaged RESTORE is an error and not a crash. Only real changes abort a WATCH. All state is
    // inside values, so a replica may load a new data set while it serves the old.
    let options = raw::REDISMODULE_OPTIONS_HANDLE_IO_ERRORS
        | raw::REDISMODULE_OPTION_NO_IMPLICIT_SIGNAL_MODIFIED
        | raw::REDISMODULE_OPTIONS_HANDLE_REPL_ASYNC_LOAD;
    // SAFETY: the context is that of the load.
    unsafe {
        // Redis gives these bits other meanings.
        let all = raw::RedisModule_GetModuleOptionsAll.filter(|_| api::server().is_valkey);
        let of_valkey = all.map_or(0, |all| all())
            & (VALKEY_SKIP_COMMAND_VALIDATION | VALKEY_ATOMIC_SLOT_MIGRATION);
        api!(RedisModule_SetModuleOptions)(ctx.0, options as c_int | of_valkey);
    }
}
