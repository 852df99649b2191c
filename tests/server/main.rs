//! Tests of the module inside real servers, one file per concern.

#[path = "../support/mod.rs"]
mod support;

mod harness;
mod recipes;
