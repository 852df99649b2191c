//! Where the server is, and how to log in to it.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use redis::{
    ClientTlsConfig, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, ProtocolVersion,
    TlsCertificates,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
#[group(skip)]
pub struct Options {
    /// redis://[user:password@]host[:port][/db], rediss://... for TLS, or unix:///path.
    /// The password may be in REDISCLI_AUTH instead
    #[arg(long, global = true, env = "REDIS_URL", hide_env_values = true)]
    #[arg(default_value = "redis://127.0.0.1:6379")]
    url: String,
    /// Trust this authority's certificate, and not the system's
    #[arg(long, global = true, value_name = "FILE")]
    cacert: Option<PathBuf>,
    /// The client's certificate, for a server that asks for one
    #[arg(long, global = true, value_name = "FILE", requires = "private_key")]
    cert: Option<PathBuf>,
    /// The private key of --cert
    #[arg(long = "key", global = true, value_name = "FILE", requires = "cert")]
    private_key: Option<PathBuf>,
    /// How long to wait for a reply, or for a cluster to recover
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

impl Options {
    pub(super) fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout.into())
    }

    pub(super) fn server(&self) -> Result<ConnectionInfo> {
        // The parser's own message could quote the URL, and so the password.
        let server = self.url.as_str().into_connection_info().map_err(|_| {
            anyhow!(
                "the server's URL is not valid; write redis://[user:password@]host[:port][/db], \
                 with any / ? or # of the password as %2F %3F or %23"
            )
        })?;
        let is_tls = matches!(server.addr(), ConnectionAddr::TcpTls { .. });
        let has_files = self.cacert.is_some() || self.cert.is_some();
        ensure!(is_tls || !has_files, "certificates need a URL that starts with rediss://");
        let mut login = server.redis_settings().clone().set_protocol(ProtocolVersion::RESP2);
        if let (None, Ok(password)) = (login.password(), env::var("REDISCLI_AUTH")) {
            login = login.set_password(password);
        }
        Ok(server.set_redis_settings(login))
    }

    pub(super) fn certificates(&self) -> Result<Option<TlsCertificates>> {
        let read = |path: &Option<PathBuf>| {
            let read = |path| fs::read(path).with_context(|| format!("cannot read {path:?}"));
            path.as_ref().map(read).transpose()
        };
        let root_cert = read(&self.cacert)?;
        let client_tls = read(&self.cert)?
            .zip(read(&self.private_key)?)
            .map(|(client_cert, client_key)| ClientTlsConfig { client_cert, client_key });
        let has_any = root_cert.is_some() || client_tls.is_some();
        Ok(has_any.then_some(TlsCertificates { client_tls, root_cert }))
    }
}
