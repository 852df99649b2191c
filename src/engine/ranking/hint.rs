//! Loading memory ahead of its use, so that cache misses overlap instead of following each other.

const LINE: usize = 64;

/// Where some bytes were when it was taken. It is never dereferenced, so a stale one is harmless.
///
/// The address is rounded down to its cache line, which leaves the low bits for a count of lines.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Hint(usize);

impl Hint {
    /// About as many loads as a core can have under way.
    const MOST_LINES: usize = 24;

    pub fn of<T: ?Sized>(value: &T) -> Self {
        let address = std::ptr::from_ref(value).addr();
        let lines = (address % LINE + size_of_val(value)).div_ceil(LINE);
        Self(address - address % LINE + lines.min(Self::MOST_LINES))
    }

    /// Only the first `bytes`.
    pub fn head(self, bytes: usize) -> Self {
        Self(self.0 - (self.0 % LINE).saturating_sub(bytes.div_ceil(LINE)))
    }

    #[inline]
    pub fn prefetch(self) {
        (0..self.0 % LINE).for_each(|line| prefetch_line(self.0 + line * LINE));
    }
}

/// Starts loading the cache line in which `value` begins.
pub fn prefetch<T>(value: &T) {
    prefetch_line(std::ptr::from_ref(value).addr());
}

#[allow(unsafe_code, unused_variables)]
fn prefetch_line(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch of any address is only a hint, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch(std::ptr::without_provenance(address), _MM_HINT_T0);
    }
}
