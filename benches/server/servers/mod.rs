//! Starts servers, loads them and measures them.

pub mod callgrind;
pub mod crowd;
pub mod instance;
mod testbed;
mod wire;

pub use instance::Instance;
pub use testbed::Testbed;
pub use wire::Wire;

use crate::support::Server;

/// Such as "Valkey 9.1.0".
pub fn name_and_version() -> String {
    let mut server = Server::without_module(&[]);
    let version = |name: &str| {
        let field = format!("{}_version", name.to_lowercase());
        Some(format!("{name} {}", server.info("INFO server", &field)?))
    };
    ["Valkey", "Redis"].into_iter().find_map(version).expect("a version in INFO")
}
