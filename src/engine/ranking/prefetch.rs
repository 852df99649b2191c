//! Loading memory ahead of its use, so that cache misses overlap instead of following each other.

pub const LINE: usize = 64;

/// Starts loading the cache line in which `value` begins.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    prefetch_line(std::ptr::from_ref(value).addr());
}

/// Starts loading `value`, up to about as many lines as a core can wait for at once.
#[inline(always)]
pub fn prefetch_all<T: ?Sized>(value: &T) {
    let (start, size) = (std::ptr::from_ref(value).addr(), size_of_val(value));
    // Written out, since a loop would take three instructions for each prefetch.
    let four_lines = |first: usize| {
        (first..first + 4).for_each(|line| prefetch_line(start + line * LINE));
        size > (first + 4) * LINE
    };
    _ = four_lines(0) && four_lines(4) && four_lines(8) && four_lines(12) && four_lines(16);
}

/// Starts loading `BYTES` from `address`, which may be any number.
#[inline(always)]
pub fn prefetch_bytes<const BYTES: usize>(address: usize) {
    (0..BYTES.div_ceil(LINE)).for_each(|line| prefetch_line(address + line * LINE));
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
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch of any address has no effect on memory, registers or flags.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
