//! Deciding how far to believe the wall clock.
//!
//! A wall clock that leaps ahead by mistake would make boards drop and seal their periods for good.
//! So the module's time is a steady clock, which never jumps, plus an offset. The offset follows the
//! wall clock back at once, but follows a leap ahead only when the leap has lasted for the patience.
//!
//! Everything here is in microseconds, and nothing here reads a clock.

/// A jump of up to this much is an ordinary correction.
const TOLERANCE: i64 = 1_000_000;
/// A reading that took longer than this was interrupted, and says too little about the offset.
const LONGEST_READING: i64 = TOLERANCE / 10;

/// The wall clock, read between two reads of the steady clock.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub before: i64,
    pub wall: i64,
    pub after: i64,
}

impl Reading {
    /// The least and the most that the wall clock's offset can be, given that each read is rounded.
    fn offset_bounds(self) -> (i64, i64) {
        (self.wall - self.after - 1, self.wall - self.before + 1)
    }
}

/// What the wall clock has done, and by how much.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// It is this far ahead of the module's time, which does not follow.
    Leaped(i64),
    /// A leap has lasted for the patience, and the module's time has moved this far ahead.
    Accepted(i64),
    /// A leap has ended before it was accepted.
    PutRight,
    SteppedBack(i64),
    /// It stepped back so soon after start-up that it was probably wrong from the start.
    StartedAhead(i64),
}

/// A leap that is not yet believed.
#[derive(Clone, Copy)]
struct Leap {
    since: i64,
    /// The lowest that the wall clock's offset has been since. Only that much has lasted.
    offset: i64,
}

pub struct Keeper {
    /// The module's time is the steady clock plus this.
    offset: i64,
    /// The wall clock's own offset, at the last reading.
    wall_offset: i64,
    /// The highest offset believed so far. A clock that has stepped back may return to it at once.
    trusted: i64,
    leap: Option<Leap>,
    /// When the server started, until the patience has passed since then.
    started: Option<i64>,
    /// The newest stamp of the boards that the server has loaded.
    newest_loaded: Option<i64>,
}

impl Keeper {
    pub fn new(reading: Reading) -> Self {
        let (offset, trusted) = reading.offset_bounds();
        let started = Some(reading.after);
        Self { offset, wall_offset: offset, trusted, leap: None, started, newest_loaded: None }
    }

    pub fn offset(&self) -> i64 {
        self.offset
    }

    /// How far the wall clock is ahead of the module's time.
    pub fn wall_lead(&self) -> i64 {
        (self.wall_offset - self.offset).max(0)
    }

    /// How far the module's time is ahead of the time that has certainly come. A server may have
    /// started under a leaped clock, and then only the stamps of its boards tell what time it was.
    pub fn doubt(&self) -> i64 {
        let known = self.started.zip(self.newest_loaded);
        known.map_or(0, |(started, stamp)| (started + self.offset - stamp).max(0))
    }

    pub fn note_loaded(&mut self, stamp: i64) {
        self.newest_loaded = self.newest_loaded.max(Some(stamp));
    }

    pub fn update(&mut self, reading: Reading, patience: i64) -> Option<Event> {
        self.started.take_if(|started| reading.after - *started >= patience);
        if reading.after - reading.before > LONGEST_READING {
            return None;
        }
        let (least, most) = reading.offset_bounds();
        let event = if least > self.trusted + TOLERANCE {
            self.await_leap(least, reading.after, patience)
        } else {
            self.follow(least, most)
        };
        self.wall_offset = least;
        event
    }

    fn follow(&mut self, least: i64, most: i64) -> Option<Event> {
        // An offset that fits the reading stays, so that the time does not jitter.
        let old = self.offset;
        if !(least..=most).contains(&old) {
            self.offset = least;
        }
        self.trusted = self.trusted.max(self.offset);
        let (step_back, leap) = (old - self.offset, self.leap.take());
        if step_back <= TOLERANCE {
            leap.map(|_| Event::PutRight)
        } else if self.started.is_some() {
            self.trusted = self.offset;
            Some(Event::StartedAhead(step_back))
        } else {
            Some(Event::SteppedBack(step_back))
        }
    }

    fn await_leap(&mut self, offset: i64, steady: i64, patience: i64) -> Option<Event> {
        let is_news = self.leap.is_none() || offset > self.wall_offset + TOLERANCE;
        let leap = match self.leap.take() {
            Some(leap) if patience > 0 => Leap { offset: leap.offset.min(offset), ..leap },
            _ => Leap { since: steady, offset },
        };
        if steady - leap.since < patience {
            self.leap = Some(leap);
            return is_news.then_some(Event::Leaped(offset - self.offset));
        }
        let step = leap.offset - self.offset;
        (self.offset, self.trusted) = (leap.offset, leap.offset);
        Some(Event::Accepted(step))
    }
}

#[cfg(test)]
mod tests;
