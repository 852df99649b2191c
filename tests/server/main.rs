//! Tests of the module inside real servers, one file per concern.

#[path = "../support/mod.rs"]
mod support;

mod calendar;
mod cases;
mod cluster;
mod durability;
mod entries;
mod events;
mod fuzz;
mod guards;
mod harness;
mod limits;
mod manual;
mod model;
mod native;
mod reads;
mod replay;
mod sets;
mod showcase;
mod soak;
mod timer;
mod windows;
