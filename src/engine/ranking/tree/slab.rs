//! Tree nodes by number.

use std::ops::{Index, IndexMut};

/// A vector in chunks, so that growing never copies more than one of them.
#[derive(Clone)]
pub struct Slab<T, const CHUNK: usize>(Vec<Vec<T>>);

impl<T, const CHUNK: usize> Slab<T, CHUNK> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn len(&self) -> u32 {
        self.0.last().map_or(0, |last| (self.0.len() - 1) * CHUNK + last.len()) as u32
    }

    pub fn bytes(&self) -> usize {
        let room = self.0.last().map_or(0, |last| (self.0.len() - 1) * CHUNK + last.capacity());
        room * size_of::<T>() + self.0.capacity() * size_of::<Vec<T>>()
    }

    /// Returns the number of the new item.
    pub fn push(&mut self, item: T) -> u32 {
        let number = self.len();
        if (number as usize).is_multiple_of(CHUNK) {
            self.0.reserve_exact(1);
            self.0.push(Vec::new());
        }
        let last = self.0.last_mut().expect("a chunk with room");
        if last.len() == last.capacity() {
            last.reserve_exact((last.len() / 4).clamp(1, CHUNK - last.len()));
        }
        last.push(item);
        number
    }

    /// Removes item `number`. If it was not the last, the last takes over its number.
    pub fn swap_remove(&mut self, number: u32) {
        let chunk = self.0.last_mut().expect("an item");
        let last = chunk.pop().expect("chunks are never empty");
        if chunk.is_empty() {
            self.0.pop();
        } else if chunk.len() < chunk.capacity() / 2 {
            chunk.shrink_to_fit();
        }
        if number < self.len() {
            self[number] = last;
        }
    }
}

impl<T, const CHUNK: usize> Index<u32> for Slab<T, CHUNK> {
    type Output = T;

    fn index(&self, number: u32) -> &T {
        &self.0[number as usize / CHUNK][number as usize % CHUNK]
    }
}

impl<T, const CHUNK: usize> IndexMut<u32> for Slab<T, CHUNK> {
    fn index_mut(&mut self, number: u32) -> &mut T {
        &mut self.0[number as usize / CHUNK][number as usize % CHUNK]
    }
}
