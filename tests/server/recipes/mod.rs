//! The programs of `examples/`, run as a user would run them. `scripts/test` installs what they need.

mod archive;
mod cached_top;
mod first_calls;
mod hot_cold;
mod mariadb;
mod migrate;
mod program;
mod stream;
