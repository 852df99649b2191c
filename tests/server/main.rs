//! Tests of the module inside real servers, one file per concern.

#[path = "../support/mod.rs"]
mod support;

mod calendar;
mod cases;
mod cluster;
mod events;
mod harness;
mod model;
mod recipes;
mod replay;
