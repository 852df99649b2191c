//! A few values that were costly to make, and are likely to be needed again.

use std::collections::VecDeque;

/// The last `N` values, each under a name.
pub struct Recent<T, const N: usize>(VecDeque<(Box<[u8]>, T)>);

impl<T, const N: usize> Default for Recent<T, N> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T, const N: usize> Recent<T, N> {
    /// The values under `name`, the newest first.
    #[inline]
    pub fn under(&self, name: &[u8]) -> impl Iterator<Item = &T> {
        self.0.iter().filter(move |(held, _)| **held == *name).map(|(_, value)| value)
    }

    pub fn add(&mut self, name: &[u8], value: T) {
        self.0.truncate(N - 1);
        self.0.push_front((name.into(), value));
    }
}
