//! Runs the tool against real servers, alone and in a cluster.

#[path = "../../../tests/support/mod.rs"]
mod support;

mod connection;
mod demo;
mod deployment;
mod export;
mod files;
mod import;
mod ls;
mod removal;
mod reshard;
mod show;
