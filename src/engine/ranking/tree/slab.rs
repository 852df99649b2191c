//! Tree nodes by number.

use std::ops::{Index, IndexMut};

/// A vector in chunks, so that growing never copies more than one of them.
#[derive(Clone)]
pub struct Slab<T, const CHUNK: usize> {
    chunks: Vec<Vec<T>>,
    len: u32,
}

impl<T, const CHUNK: usize> Slab<T, CHUNK> {
    pub fn new() -> Self {
        Self { chunks: Vec::new(), len: 0 }
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    pub fn bytes(&self) -> usize {
        let room =
            self.chunks.last().map_or(0, |last| (self.chunks.len() - 1) * CHUNK + last.capacity());
        room * size_of::<T>() + self.chunks.capacity() * size_of::<Vec<T>>()
    }

    /// Returns the number of the new item.
    pub fn push(&mut self, item: T) -> u32 {
        let number = self.len();
        if (number as usize).is_multiple_of(CHUNK) {
            self.chunks.reserve_exact(1);
            self.chunks.push(Vec::new());
        }
        let last = self.chunks.last_mut().expect("a chunk with room");
        if last.len() == last.capacity() {
            last.reserve_exact((last.len() / 4).clamp(1, CHUNK - last.len()));
        }
        last.push(item);
        self.len += 1;
        number
    }

    /// Removes item `number`. If it was not the last, the last takes over its number.
    pub fn swap_remove(&mut self, number: u32) {
        let chunk = self.chunks.last_mut().expect("an item");
        let last = chunk.pop().expect("chunks are never empty");
        self.len -= 1;
        if chunk.is_empty() {
            self.chunks.pop();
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
        &self.chunks[number as usize / CHUNK][number as usize % CHUNK]
    }
}

impl<T, const CHUNK: usize> IndexMut<u32> for Slab<T, CHUNK> {
    fn index_mut(&mut self, number: u32) -> &mut T {
        &mut self.chunks[number as usize / CHUNK][number as usize % CHUNK]
    }
}
