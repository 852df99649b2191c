//! The ACL checks that the server cannot make: of keys that a command has not declared, and of
//! categories on Redis 7.0.

use std::ffi::{CStr, c_int};
use std::ptr::{NonNull, null_mut};

use redis_module::raw::{self, RedisModuleUser};

use super::{Arg, Ctx, Flags, OK, OwnedArg, api};
use crate::error::{Error, Result};

/// What a command does with a key.
#[derive(Clone, Copy)]
pub enum KeyUse {
    Read,
    /// Writes it, and may reply with what it holds.
    Write,
}

impl Ctx<'_> {
    /// Checks that the caller may read `keys` with `command`, which has not declared them.
    pub fn require_permitted<'k>(
        self,
        flags: Flags,
        command: &str,
        keys: impl Iterator<Item = &'k Arg>,
    ) -> Result<()> {
        self.require_keys(flags, command.as_bytes(), KeyUse::Read, keys)
    }

    /// Checks that the caller may use `keys` with `command`, which has not declared them. A refusal
    /// goes into `ACL LOG`.
    pub fn require_keys<'k>(
        self,
        flags: Flags,
        command: &[u8],
        key_use: KeyUse,
        keys: impl Iterator<Item = &'k Arg>,
    ) -> Result<()> {
        let user = User::calling(self, flags);
        user.map_or(Ok(()), |user| user.require_keys(self, command, key_use, keys))
    }
}

/// The ACL rules that have lately been found to allow a read of one list of keys in one database.
///
/// A user's rights follow from the text of its rules alone. So while that text is the same, the keys
/// need not be checked one by one again.
#[derive(Default)]
pub struct Permits(Vec<(&'static str, OwnedArg)>);

impl Permits {
    const KEPT: usize = 8;

    /// As [`Ctx::require_permitted`]. The keys and the database are the same in every call.
    pub fn require<'k>(
        &mut self,
        ctx: Ctx,
        flags: Flags,
        command: &'static str,
        keys: impl Iterator<Item = &'k Arg>,
    ) -> Result<()> {
        let Some(user) = User::calling(ctx, flags) else { return Ok(()) };
        let rules = user.rules();
        let text = rules.as_deref().map(Arg::bytes);
        if !self.0.iter().any(|(held, rules)| Some(rules.bytes()) == text && *held == command) {
            user.require_keys(ctx, command.as_bytes(), KeyUse::Read, keys)?;
            self.0.splice(..0, rules.map(|rules| (command, rules)));
            self.0.truncate(Self::KEPT);
        }
        Ok(())
    }
}

/// How a user's rules are built, which decides how little has to be checked.
#[derive(PartialEq)]
pub(super) enum Shape {
    AllKeys,
    /// One list of key patterns serves all the user's commands.
    Patterns,
    /// Each selector may pair its own commands with its own keys.
    Selectors,
}

/// A handle on one of the server's users. It must not outlive the command, as the user may not.
pub(super) struct User(NonNull<RedisModuleUser>);

impl User {
    /// `None` if no ACL applies, as for a master, the AOF or another module.
    pub fn calling(ctx: Ctx, flags: Flags) -> Option<Self> {
        /// Before Redis 8 and Valkey 8.1, the first two clients are those that run scripts.
        const SCRIPT_CLIENTS: u64 = 2;
        // Those servers crash if asked for the current user of a client that has none. They can
        // look up a connected client safely, and a script has a user unless it comes from a file.
        let id = ctx.client_id();
        let can_ask = api::server().checks_for_no_user
            || id <= SCRIPT_CLIENTS && flags.is_in_script() && !flags.is_loading_alone();
        // SAFETY: the context is valid, and the name is ours to free.
        unsafe {
            let name = match can_ask {
                true => api!(RedisModule_GetCurrentUserName)(ctx.0),
                false => api!(RedisModule_GetClientUserNameById)(ctx.0, id),
            };
            let name = OwnedArg::adopt(name)?;
            NonNull::new(api!(RedisModule_GetModuleUserFromUserName)(name.0.0)).map(Self)
        }
    }

    /// The user's line of `ACL LIST`, which the server keeps ready. Early versions of Redis 7.0 give none.
    fn rules(&self) -> Option<OwnedArg> {
        // SAFETY: the user is valid, and the string is ours to free.
        unsafe {
            raw::RedisModule_GetModuleUserACLString
                .and_then(|describe| OwnedArg::adopt(describe(self.0.as_ptr())))
        }
    }

    /// Trying a few keys instead of reading the rules could not tell `~*` from patterns that happen to
    /// match them.
    pub fn shape(&self) -> Shape {
        match self.rules().as_deref().map(Arg::bytes) {
            None => Shape::Selectors,
            Some(rules) if rules.contains(&b'(') => Shape::Selectors,
            Some(rules) if rules.windows(4).any(|word| word == b" ~* ") => Shape::AllKeys,
            Some(_) => Shape::Patterns,
        }
    }

    fn require_keys<'k>(
        &self,
        ctx: Ctx,
        command: &[u8],
        key_use: KeyUse,
        mut keys: impl Iterator<Item = &'k Arg>,
    ) -> Result<()> {
        let denied = match self.shape() {
            Shape::AllKeys => None,
            // The server has checked the command and the database, and they hold for every key.
            Shape::Patterns => keys.find(|key| !self.may_use(key, key_use)),
            Shape::Selectors => {
                let command = OwnedArg::new(command);
                keys.find(|key| !self.may_run(ctx, &command, key))
            }
        };
        let Some(key) = denied else { return Ok(()) };
        self.log_refusal(ctx, key, raw::RedisModuleACLLogEntryReason_REDISMODULE_ACL_LOG_KEY);
        Err(Error::NoPermission(key.bytes().into()))
    }

    fn may_use(&self, key: &Arg, key_use: KeyUse) -> bool {
        let flags = match key_use {
            KeyUse::Read => raw::REDISMODULE_CMD_KEY_ACCESS,
            KeyUse::Write => raw::REDISMODULE_CMD_KEY_ACCESS | raw::REDISMODULE_CMD_KEY_UPDATE,
        };
        // SAFETY: the user and the key are valid.
        unsafe {
            api!(RedisModule_ACLCheckKeyPermissions)(self.0.as_ptr(), key.0, flags as c_int) == OK
        }
    }

    /// Whether the user may run `command` with `key` as its first argument, in the caller's database.
    pub fn may_run(&self, ctx: Ctx, command: &Arg, key: &Arg) -> bool {
        // Redis 8 checks the arity too, so the key is repeated to make up the longest.
        let mut argv = [command.0, key.0, key.0, key.0, key.0];
        let (user, argc, argv) = (self.0.as_ptr(), argv.len() as c_int, argv.as_mut_ptr());
        // SAFETY: the user and the strings are valid, and Valkey takes null for the reason.
        OK == unsafe {
            match api::server().check_permissions_in_database {
                Some(check) => check(user, argv, argc, ctx.database(), null_mut()),
                None => api!(RedisModule_ACLCheckCommandPermissions)(user, argv, argc),
            }
        }
    }

    /// Adds the refusal to `ACL LOG`, and returns the error for it.
    pub fn refuse_command(&self, ctx: Ctx, command: &CStr) -> Error {
        let name = command.to_bytes().to_ascii_lowercase();
        let reason = raw::RedisModuleACLLogEntryReason_REDISMODULE_ACL_LOG_CMD;
        self.log_refusal(ctx, &OwnedArg::new(&name), reason);
        Error::CommandDenied(name[..].into())
    }

    fn log_refusal(&self, ctx: Ctx, object: &Arg, reason: raw::RedisModuleACLLogEntryReason) {
        // SAFETY: the context is that of a command, and the server copies the object's name.
        unsafe { api!(RedisModule_ACLAddLogEntry)(ctx.0, self.0.as_ptr(), object.0, reason) };
    }
}

impl Drop for User {
    fn drop(&mut self) {
        // SAFETY: this frees our handle, and not the server's user.
        unsafe { api!(RedisModule_FreeModuleUser)(self.0.as_ptr()) };
    }
}
