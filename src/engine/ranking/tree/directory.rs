//! Leaves by number. The index knows a leaf by its number, which outlasts changes to the branches.

use std::cell::Cell;
use std::collections::BTreeSet;

use super::Link;
use crate::engine::ranking::page::Page;
use crate::engine::ranking::prefetch::{LINE, prefetch};

/// The listings are kept in chunks of so many, so that growing never copies more than one chunk.
const CHUNK: usize = 4096;

#[derive(Clone)]
struct Listing {
    /// [`Link::ROOT`] if no leaf has this number.
    link: Link,
    /// Where the leaf's page was last seen, in cache lines from the directory's `origin`. It lets the
    /// page be loaded alongside its branch, and not after it. It is only ever prefetched, so it may
    /// be wrong, as it is after a copy or defragmentation. The next lookup corrects it.
    line: Cell<i32>,
}

/// Leaf 0 is the first.
#[derive(Clone)]
pub struct Directory {
    chunks: Vec<Vec<Listing>>,
    len: u32,
    unused: BTreeSet<u32>,
    origin: usize,
}

impl Directory {
    /// A directory for pages that are allocated as `page` was.
    pub fn near(page: &Page) -> Self {
        Self { chunks: Vec::new(), len: 0, unused: BTreeSet::new(), origin: page.address() }
    }

    /// How many numbers there are, including unused ones.
    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len
    }

    pub fn unused(&self) -> &BTreeSet<u32> {
        &self.unused
    }

    pub fn bytes(&self) -> usize {
        let room =
            self.chunks.last().map_or(0, |last| (self.chunks.len() - 1) * CHUNK + last.capacity());
        room * size_of::<Listing>()
            + self.chunks.capacity() * size_of::<Vec<Listing>>()
            + 2 * size_of::<u32>() * self.unused.len()
    }

    #[inline(always)]
    fn listing(&self, number: u32) -> &Listing {
        &self.chunks[number as usize / CHUNK][number as usize % CHUNK]
    }

    #[inline(always)]
    pub fn link(&self, number: u32) -> Link {
        self.listing(number).link
    }

    #[inline(always)]
    fn line_of(&self, page: &Page) -> i32 {
        (page.address().wrapping_sub(self.origin) / LINE) as i32
    }

    #[inline(always)]
    pub fn set(&mut self, number: u32, link: Link, page: &Page) {
        let line = self.line_of(page).into();
        self.chunks[number as usize / CHUNK][number as usize % CHUNK] = Listing { link, line };
    }

    #[inline(always)]
    pub fn prefetch_listing(&self, number: u32) {
        prefetch(self.listing(number));
    }

    /// Starts loading the page of a leaf, and returns its link.
    #[inline(always)]
    pub fn prefetch_page(&self, number: u32) -> Link {
        let listing = self.listing(number);
        Page::prefetch_leaf_at(
            self.origin.wrapping_add_signed(listing.line.get() as isize * LINE as isize),
        );
        listing.link
    }

    /// Notes where the page of a leaf is.
    #[inline(always)]
    pub fn correct(&self, number: u32, page: &Page) {
        let line = &self.listing(number).line;
        // A needless write would make a forked server copy the memory.
        if line.get() != self.line_of(page) {
            line.set(self.line_of(page));
            page.prefetch_leaf();
        }
    }

    /// The lowest number that no leaf has.
    pub fn new_number(&mut self) -> u32 {
        if let Some(number) = self.unused.pop_first() {
            return number;
        }
        if (self.len as usize).is_multiple_of(CHUNK) {
            self.chunks.reserve_exact(1);
            self.chunks.push(Vec::new());
        }
        let last = self.chunks.last_mut().expect("a chunk with room");
        if last.len() == last.capacity() {
            last.reserve_exact((last.len() / 4).clamp(1, CHUNK - last.len()));
        }
        last.push(Listing { link: Link::ROOT, line: 0.into() });
        self.len += 1;
        self.len - 1
    }

    pub fn release(&mut self, number: u32) {
        self.set(number, Link::ROOT, &Page::default());
        self.unused.insert(number);
    }

    /// Drops the highest numbers while too many are unused. Stops at one that a leaf had, and returns
    /// it with the leaf's link. The caller gives that leaf a new number.
    pub fn shrink(&mut self) -> Option<(u32, Link)> {
        while self.unused.len() > self.len as usize / 8 {
            let chunk = self.chunks.last_mut().expect("a listing");
            let last = chunk.pop().expect("chunks are never empty");
            if chunk.is_empty() {
                self.chunks.pop();
            } else if chunk.len() < chunk.capacity() / 2 {
                chunk.shrink_to_fit();
            }
            self.len -= 1;
            if !self.unused.remove(&self.len) {
                return Some((self.len, last.link));
            }
        }
        None
    }
}
