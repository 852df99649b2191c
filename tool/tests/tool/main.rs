//! Runs the tool against real servers, alone and in a cluster.

#[path = "../../../tests/support/mod.rs"]
mod support;

mod deployment;
mod ls;
