//! The Spring Boot service, through its REST calls and its page.

mod browser;
mod calls;
mod failures;
mod model;
mod page;
mod service;

/// Every test freezes the clocks of Redis and of the service at one of these instants.
const SUNDAY: &str = "2026-08-23T12:00:00Z";
const MONDAY: &str = "2026-08-24T12:00:00Z";

const BOARD: &str = "spring:leaderboard";
