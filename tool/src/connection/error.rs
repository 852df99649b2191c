//! What went wrong with a command, in the server's words where it gave any.

use std::fmt;

use redis::{ErrorKind, RedisError};

/// How the errors of a server without the module start.
const MODULE_MISSING: [&str; 2] = ["unknown command", "unknown type name"];

#[derive(Debug)]
pub struct CallError(pub(super) RedisError);

impl CallError {
    /// The first word of the server's error, such as `WRONGBUCKET`, if `error` is one.
    pub fn code_of(error: &anyhow::Error) -> Option<&str> {
        error.downcast_ref::<Self>()?.0.code()
    }

    /// Whether the same command may succeed in a moment, as during a failover or a reshard.
    pub(super) fn is_temporary(&self) -> bool {
        let codes = ["TRYAGAIN", "CLUSTERDOWN", "LOADING", "MASTERDOWN", "MOVED", "ASK"];
        self.is_lost_link() || self.0.code().is_some_and(|code| codes.contains(&code))
    }

    pub(super) fn is_lost_link(&self) -> bool {
        self.0.is_io_error() || self.0.kind() == ErrorKind::ClusterConnectionNotFound
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let detail = self.0.detail().unwrap_or_default();
        match self.0.code() {
            Some("NOAUTH") => f.write_str("it needs a password, in the URL or in REDISCLI_AUTH"),
            code if code == Some("WRONGPASS")
                || self.0.kind() == ErrorKind::AuthenticationFailed =>
            {
                f.write_str("it refused the user name or password")
            }
            Some("WRONGTYPE") => f.write_str("the key holds something other than a board"),
            // After the comma come the command's arguments, which may hold a password.
            Some("ERR") if MODULE_MISSING.iter().any(|start| detail.starts_with(start)) => {
                let unknown = detail.split(',').next().unwrap_or(detail);
                write!(f, "{unknown}; has the server loaded this version of the rankboard module?")
            }
            Some("ERR") => f.write_str(detail),
            Some(code) => write!(f, "{code} {detail}"),
            None if self.0.is_timeout() => f.write_str("the server did not answer in time"),
            None => self.0.fmt(f),
        }
    }
}

impl std::error::Error for CallError {}
