//! How a set grows from `n` to `k * n` buckets while it is read and written.
//!
//! The members of the old bucket `p`, the *parent*, go to `p` and to its *children* `p + n`, `p + 2n`
//! and so on. Together they are a *family*. Each line below must be done on all the buckets that it
//! names before the next begins. All families switch together: a consumer that fed by the new count
//! while some parent was unsplit would have events taken for repeats there.
//!
//! | | Buckets | [`Step`] | Reads | Writes |
//! |---|---|---|---|---|
//! | 1 | all children are made | `Filling` | count it as empty | `WRONGBUCKET` to the parent, with `n` |
//! | 2 | all parents, which are then copied | `Unsplit` | now open `k * n` keys | as before |
//! | 3 | all parents, for the last writes | `Paused` | as before | `TRYAGAIN` |
//! | 4 | the children | `Switching` | count it as empty | `TRYAGAIN` |
//! | 5 | all parents, replaced by their own shares | `Split` | `TRYAGAIN` | by `k * n` |
//! | 6 | the children | `Split` | exact again | by `k * n` |
//! | 7 | all buckets | none | | |
//!
//! From line 1 or 2 on, a bucket's `count` is `k * n`. A parent's own share is gathered under a
//! spare key, where it is `Switching`. A parent is split before its children are, so that no member
//! can ever be written in one bucket and read in another.
//!
//! `LB.CREATE`, `LB.ALTER`, `LB.SEASON` and `LB.CLEAR` change no set while one of its buckets has a
//! step. One that is under way at line 1 makes the copy of a parent start again when it arrives.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Growth {
    /// The count that the set had, or 1 for a new set that is filled from other boards.
    pub from: u16,
    pub step: Step,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Unsplit,
    Paused,
    Filling,
    Switching,
    Split,
}

impl Growth {
    pub(super) fn is_valid(self, number: u16, count: u16) -> bool {
        let fits = match self.step {
            Step::Unsplit | Step::Paused => number < self.from,
            Step::Filling => number >= self.from,
            Step::Switching | Step::Split => true,
        };
        fits && (1..count).contains(&self.from) && count.is_multiple_of(self.from)
    }
}
