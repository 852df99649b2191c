//! The counters of `INFO rankboard`.

use std::ffi::CStr;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use crate::engine::board::Board;

pub struct Counter(&'static CStr, AtomicI64);

impl Counter {
    pub(super) fn field(&self) -> &'static CStr {
        self.0
    }

    pub fn get(&self) -> i64 {
        self.1.load(Relaxed)
    }

    pub fn add(&self, amount: i64) {
        if amount != 0 {
            self.1.fetch_add(amount, Relaxed);
        }
    }
}

macro_rules! counters {
    ($($counter:ident $field:literal,)*) => {
        $(pub static $counter: Counter = Counter($field, AtomicI64::new(0));)*
        pub(super) static ALL: &[&Counter] = &[$(&$counter),*];
    };
}

counters! {
    BOARDS c"boards",
    ENTRIES c"entries",
    BYTES c"bytes",
    REPEATS c"repeats",
    REJECTED_EVENTS c"rejected_events",
    REPLY_CACHE_BYTES c"reply_cache_bytes",
    REPLY_CACHE_HITS c"reply_cache_hits",
    TIMER_STEPS c"timer_steps",
    ESTIMATES c"estimates",
    SUMMARIES c"estimate_summaries",
    PANICS c"panics",
    CLUSTER_READS c"cluster_reads",
    CLUSTER_READS_WAITING c"cluster_reads_waiting",
    CLUSTER_TIMEOUTS c"cluster_timeouts",
    CLUSTER_REFUSALS c"cluster_refusals",
    CLUSTER_PROBES c"cluster_probes",
    CLUSTER_RESENDS c"cluster_resends",
    CLUSTER_MEMORY c"cluster_memory",
}

/// What one board adds to the counters.
#[derive(Clone, Copy, Default)]
pub(super) struct Share([i64; 3]);

impl Share {
    #[inline(always)]
    pub fn of(board: &Board) -> Self {
        Self([1, board.entries() as i64, board.bytes() as i64])
    }

    /// A quicker [`Share::of`] for a board that has not changed since that was last called.
    #[inline(always)]
    pub fn counted(board: &Board) -> Self {
        Self([1, board.entries() as i64, board.measured_bytes() as i64])
    }

    #[inline(always)]
    pub fn change_to(self, new: Self) {
        for (index, counter) in [&BOARDS, &ENTRIES, &BYTES].into_iter().enumerate() {
            counter.add(new.0[index] - self.0[index]);
        }
    }
}
