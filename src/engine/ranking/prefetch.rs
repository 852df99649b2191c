//! Loading memory ahead of its use, so that cache misses overlap instead of following each other.

const LINE: usize = 64;

/// Starts loading the cache line in which `value` begins.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    prefetch_line(std::ptr::from_ref(value).addr());
}

/// Starts loading `value`, up to about as many lines as a core can wait for at once.
#[inline(always)]
pub fn prefetch_all<T: ?Sized>(value: &T) {
    const MOST_LINES: usize = 24;
    const GROUP: usize = 2;
    let start = std::ptr::from_ref(value).addr();
    for line in (0..MOST_LINES).step_by(GROUP) {
        if line * LINE >= size_of_val(value) {
            break;
        }
        (line..line + GROUP).for_each(|line| prefetch_line(start + line * LINE));
    }
}

#[allow(unsafe_code, unused_variables)]
#[inline(always)]
fn prefetch_line(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch of any address has no effect on memory, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch(std::ptr::without_provenance(address), _MM_HINT_T0);
    }
}
