//! One board's part in a reshard. [`Growth`] has the order of the steps.

use super::writer::Writer;
use crate::engine::board::{Board, Capture, Scan, Section};
use crate::engine::schedule::{Bucket, Growth, Revision, Settings, Step};
use crate::engine::stored::Round;
use crate::engine::value::Time;
use crate::error::{Error, Result};

/// Writers wait no longer than this for a tool that may have been killed.
const PAUSE_MILLIS: u64 = 1500;
/// A copy that nobody asks for is given up after this.
const IDLE_MILLIS: u64 = 30_000;

/// One round of a copy.
pub struct Copied {
    /// The next round must name this.
    pub cursor: Time,
    /// About how many entries are still to be read. It is 0 only when there are none.
    pub unread: u64,
    /// The bytes of the writes that are still to be sent.
    pub backlog: usize,
    /// How many changes by clients the chunks reflect.
    pub changes: u64,
    /// One for each new bucket, in the order of their numbers.
    pub chunks: Vec<Vec<u8>>,
}

impl Board {
    #[inline]
    pub fn step(&self) -> Option<Step> {
        Some(self.bucket()?.growth?.step)
    }

    /// Whether the timer must leave the board as it is, since a reshard relies on its stamp.
    pub(super) fn is_frozen(&self) -> bool {
        self.is_receiving() || self.step() == Some(Step::Paused)
    }

    /// When the timer must end a pause, or give up a copy.
    pub(super) fn copy_deadline(&self) -> Option<Time> {
        Some(self.capture()?.deadline)
    }
}

impl Bucket {
    fn require_growable_to(&self, count: u16) -> Result<()> {
        let fits = match self.growth {
            Some(_) => count == self.count,
            None => count > self.count && count.is_multiple_of(self.count),
        };
        fits.ok_or(Error::CannotGrow(self.count, count))
    }
}

impl Writer<'_> {
    /// Tells a bucket that its set will have `count` buckets. It is a write even if the bucket knows,
    /// so that a `WAIT` after it covers all that the bucket has taken.
    pub fn grow(&mut self, count: u16) -> Result<()> {
        let bucket = self.board.bucket().ok_or(Error::SplitNeedsBucket)?.clone();
        if count != bucket.count {
            bucket.require_growable_to(count)?;
            let growth = Some(Growth { from: bucket.count, step: Step::Unsplit });
            self.set_bucket(Bucket { count, growth, ..bucket });
        }
        self.start_changing();
        Ok(())
    }

    /// Starts to copy a bucket into the `count` buckets that its set will have.
    pub fn start_split(&mut self, count: u16) -> Result<Copied> {
        let parent = self.board.bucket().ok_or(Error::SplitNeedsBucket)?.clone();
        parent.require_growable_to(count)?;
        if self.board.step().is_some_and(|step| step != Step::Unsplit) {
            return Err(Error::CopyLost);
        }
        self.start_copy(parent.own_count(), Bucket { count, ..parent })
    }

    /// Starts to copy a board that is in no set into all the buckets of a new one.
    pub fn start_new_set(&mut self, count: u16, prefix: &[u8], set_id: u64) -> Result<Copied> {
        let (prefix, revision) = (prefix.into(), Revision { number: 1, nonce: 0 });
        let first =
            Bucket { set_id, prefix, count, number: 0, growth: None, revision, last_clear: None };
        if self.board.is_void() {
            return Err(Error::NoSuchBoard);
        } else if self.board.bucket().is_some() {
            return Err(Error::AlreadyInSet);
        } else if !first.is_valid() {
            return Err(Error::BadPrefix);
        }
        Settings { bucket: Some(first.clone().into()), ..self.board.settings().clone() }.check()?;
        self.start_copy(1, first)
    }

    /// The new buckets are `first`, and every one whose number is a multiple of `from` higher.
    fn start_copy(&mut self, from: u16, first: Bucket) -> Result<Copied> {
        let (cursor, board) = (self.draw_cursor(), &*self.board);
        let names = [board.hidden(), board.ids()].into_iter().flatten().map(|names| names.len());
        let capture = Capture {
            settings: board.settings().clone(),
            count: first.count,
            from,
            log: Default::default(),
            scan: Some(Scan { section: Section::HiddenMembers, last: None }),
            unread: board.entries() + names.sum::<u64>(),
            cursor,
            deadline: self.now.plus_millis(IDLE_MILLIS),
            is_complete: false,
        };
        let mut round = Round::new(board, &capture);
        round.start((first.number..first.count).step_by(from.into()).map(|number| {
            // Only a child has a parent to send writers to.
            let step = if from > 1 && number >= from { Step::Filling } else { Step::Switching };
            Bucket { number, growth: Some(Growth { from, step }), ..first.clone() }
        }));
        let copied = copied(&capture, round);
        self.board.set_capture(capture.into());
        self.effects.reschedules = true;
        Ok(copied)
    }

    /// The round after the one that gave `cursor`. With `pause`, writers must wait from now on.
    pub fn copy_next(&mut self, cursor: Time, pause: bool) -> Result<Copied> {
        let goes_on = self.board.capture().is_some_and(|capture| capture.cursor == cursor);
        if !goes_on || pause && self.board.step() != Some(Step::Unsplit) {
            return Err(Error::CopyLost);
        }
        let mut capture = self.board.take_capture().expect("it was just checked");
        if pause {
            self.set_step(Step::Paused);
            capture.deadline = self.now.plus_millis(PAUSE_MILLIS);
        } else if self.board.step() != Some(Step::Paused) {
            capture.deadline = self.now.plus_millis(IDLE_MILLIS);
        }
        capture.cursor = self.draw_cursor();
        let mut round = Round::new(self.board, &capture);
        if let Err(error) = round.go_on(&mut capture) {
            self.resume();
            return Err(error);
        }
        let copied = copied(&capture, round);
        let is_paused = self.board.step() == Some(Step::Paused);
        capture.is_complete = is_paused && copied.unread == 0 && copied.backlog == 0;
        self.board.set_capture(capture);
        Ok(copied)
    }

    fn draw_cursor(&mut self) -> Time {
        self.start_changing();
        self.draw_stamp();
        self.stamp
    }

    /// Moves a bucket of a growing set to `step`.
    pub fn set_step(&mut self, step: Step) {
        let bucket = self.board.bucket().expect("only a bucket has steps").clone();
        let growth = bucket.growth.map(|growth| Growth { step, ..growth });
        self.set_bucket(Bucket { growth, ..bucket });
    }

    /// Makes a pause last until the switch has been made or called off.
    pub fn hold_pause(&mut self) {
        self.board.take_capture();
    }

    /// Ends a pause, if there is one. The copy can go on.
    pub fn resume(&mut self) {
        if self.board.step() == Some(Step::Paused) {
            self.set_step(Step::Unsplit);
            if let Some(mut capture) = self.board.take_capture() {
                (capture.deadline, capture.is_complete) =
                    (self.now.plus_millis(IDLE_MILLIS), false);
                self.board.set_capture(capture);
            }
        }
    }

    /// Ends a pause or gives up a copy, if its time has come.
    pub(super) fn keep_copy_deadline(&mut self) {
        if self.board.copy_deadline().is_some_and(|deadline| deadline <= self.now) {
            match self.board.step() {
                Some(Step::Paused) => self.resume(),
                _ => self.drop_capture(),
            }
        }
    }

    fn drop_capture(&mut self) {
        self.start_changing();
        self.effects.trash.push(Box::new(self.board.take_capture()));
    }

    /// Makes a split bucket an ordinary one, or stops copying a board that is in no set.
    pub fn end_split(&mut self) -> Result<()> {
        match (self.board.bucket().cloned(), self.board.step()) {
            (Some(bucket), Some(Step::Split)) => self.set_bucket(Bucket { growth: None, ..bucket }),
            (_, Some(_)) => return Err(Error::CopyLost),
            (_, None) if self.board.capture().is_some() => self.drop_capture(),
            (_, None) => {}
        }
        Ok(())
    }
}

fn copied(capture: &Capture, round: Round) -> Copied {
    Copied {
        cursor: capture.cursor,
        unread: capture.scan.as_ref().map_or(0, |_| capture.unread.max(1)),
        backlog: capture.log.bytes(),
        changes: round.changes,
        chunks: round.finish(),
    }
}
