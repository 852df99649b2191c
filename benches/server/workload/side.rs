//! The two sides of a comparison.

use std::ops::{Index, IndexMut};

use clap::ValueEnum;

/// A side indexes any pair of templates or figures: the peer's comes first, then rankboard's.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Side {
    /// Sorted sets, on a server without the module
    Peer,
    Rankboard,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Peer, Self::Rankboard];
}

impl<T> Index<Side> for [T; 2] {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        &self[side as usize]
    }
}

impl<T> IndexMut<Side> for [T; 2] {
    fn index_mut(&mut self, side: Side) -> &mut T {
        &mut self[side as usize]
    }
}
