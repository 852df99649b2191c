//! A native leaderboard type for Redis and Valkey.
