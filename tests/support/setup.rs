//! What the environment chooses for every server that a test starts.
//!
//! | Variable | Meaning | Default |
//! |---|---|---|
//! | `RANKBOARD_SERVER` | The server's binary | `redis-server` |
//! | `RANKBOARD_MODULE` | The module | `target/release/librankboard.so` |
//! | `RANKBOARD_RELEASED_MODULE` | Its last release, for the tests of upgrades | None |
//! | `RANKBOARD_IO_THREADS` | The server's `io-threads` | None |
//! | `RANKBOARD_TLS` | If set, replication and the cluster bus use TLS | Unset |

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

pub fn server() -> OsString {
    env::var_os("RANKBOARD_SERVER").unwrap_or("redis-server".into())
}

pub fn module() -> PathBuf {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let workspace = folders.find(|folder| folder.join("Cargo.lock").exists()).unwrap();
    let built = workspace.join("target/release/librankboard.so");
    let module = env::var_os("RANKBOARD_MODULE").map_or(built, PathBuf::from);
    module.canonicalize().unwrap_or_else(|error| {
        panic!("{}: {error}; `cargo build --release` builds it", module.display())
    })
}

pub fn released_module() -> PathBuf {
    let module =
        env::var_os("RANKBOARD_RELEASED_MODULE").and_then(|path| fs::canonicalize(path).ok());
    module.expect("RANKBOARD_RELEASED_MODULE names a file; `scripts/test --all-servers` builds it")
}

/// Redis 8 gives every client to an I/O thread. Valkey does so only under load, unless it is told
/// otherwise. Redis 7 cannot be told, and waits for twice as many busy clients as it has threads.
pub fn io_threads_config() -> &'static str {
    static CONFIG: LazyLock<String> = LazyLock::new(|| {
        let Ok(threads) = env::var("RANKBOARD_IO_THREADS") else {
            return String::new();
        };
        let version = output_of(server(), "--version");
        let is = |prefix| version.starts_with(prefix);
        let use_them = if is("Valkey server v=8.") || is("Valkey server v=9.0.") {
            "events-per-io-thread 0"
        } else if is("Valkey") {
            "io-threads-always-active yes"
        } else {
            "io-threads-do-reads yes"
        };
        format!("io-threads {threads}\n{use_them}")
    });
    &CONFIG
}

pub fn wants_tls() -> bool {
    env::var_os("RANKBOARD_TLS").is_some()
}

/// All servers share one key and its self-signed certificate, of which each gets a copy in `dir`.
pub fn tls_config(port: u16, dir: &Path) -> String {
    static PEM: LazyLock<String> = LazyLock::new(|| {
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout -";
        output_of("openssl", &format!("req -x509 -subj /CN=rankboard-test {key}"))
    });
    let path = dir.join("tls.pem");
    fs::write(&path, &*PEM).unwrap();
    let files =
        ["key", "cert", "ca-cert"].map(|kind| format!("tls-{kind}-file '{}'", path.display()));
    format!("tls-port {port}\ntls-cluster yes\ntls-replication yes\n{}", files.join("\n"))
}

fn output_of(program: impl AsRef<OsStr>, args: &str) -> String {
    let name = program.as_ref().display();
    let output = Command::new(&program).args(args.split(' ')).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {name}: {error}"));
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
