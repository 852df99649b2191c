//! The programs of `examples/`, run as a user would run them. `scripts/test --examples` installs
//! what they need.

#[path = "../../tests/support/mod.rs"]
mod support;

mod archive;
mod bucket_set;
mod cached_top;
mod first_calls;
mod games;
mod hot_cold;
mod jvm;
mod kafka;
mod kafka_broker;
mod mariadb;
mod migrate;
mod program;
mod spring;
mod stream;
