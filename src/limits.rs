//! The stated limits, which keep every command short. `docs/commands.md` lists them for users.

/// Bytes in a member, an id or a source.
pub const NAME_BYTES: usize = 4096;
pub const SEASON_NAME_BYTES: usize = 128;
pub const COLUMNS: usize = 8;
/// Periods of one kind that a board can keep.
pub const KEPT_PERIODS: u64 = 100_000;
/// Entries, events or members in one command.
pub const BATCH: usize = 10_000;
/// Members that one `LB.FROMZSET` copies.
pub const ZSET_STEP: u64 = 100_000;
/// The highest value of `rankboard.max-reply-rows`.
pub const REPLY_ROWS: u64 = 1_000_000;
/// Boards in one global read or one `LB.INCRBYALL`.
pub const BOARDS: usize = 1024;
/// Feed sources of one board.
pub const SOURCES: usize = 10_000;
/// Members times rankings, for commands that look for each member in every period or board.
pub const LOOKUPS: usize = 1_000_000;
/// Entries of one board. Counts in a tree are 32 bits wide, and no one command fills the rest.
pub const ENTRIES: u64 = 4_000_000_000;
/// `GRACE` and `IDWINDOW` in milliseconds: a hundred years.
pub const DURATION_MS: u64 = 100 * 366 * 86_400_000;
/// The bytes of the members in one write, times the periods that each goes to.
pub const WRITE_BYTES: usize = 16 << 20;
/// The changes that a client may give `LB.APPLY`: more than any write within the limits leaves.
pub const JOURNAL_BYTES: usize = 4 * WRITE_BYTES;
/// The fewest names of deleted boards with settings that a server remembers.
pub const FORMER_BOARDS: usize = 100_000;
/// Bytes in an entry's data.
pub const DATA_BYTES: usize = NAME_BYTES;
/// Rolling windows of one board.
pub const WINDOWS: usize = 4;
/// Entries of one write times the steps of the windows in which each may have to be looked for.
pub const WINDOW_LOOKUPS: usize = 3_000_000;
/// Entries that one `LB.REMRANGE` removes.
pub const RANGE_REMOVALS: u64 = 100_000;
/// Entries that one `LB.STORE` reads.
pub const STORE_ENTRIES: u64 = 1_000_000;
/// The bytes of their members and data: enough for a million UUIDs.
pub const STORE_BYTES: usize = 36 << 20;
/// `ESTIMATE` gives the ranks up to this exactly.
pub const EXACT_RANKS: u64 = 10_000;
