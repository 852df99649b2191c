//! The summaries that a node keeps, and when it takes new ones.
//!
//! Only reads start that work, so there is none while nobody asks for estimates.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::summary::Summary;
use crate::engine::schedule::{Bucket, Period, Window};
use crate::engine::value::Time;
use crate::error::Result;
use crate::host::{Permits, lasting};
use crate::query::cluster::Errand;
use crate::query::sets::Set;

const SLOTS: usize = 32;
const FRESH_FOR: Duration = Duration::from_secs(5);
const RENEW_AFTER: Duration = Duration::from_secs(3);
/// A summary costs as much as dozens of exact ranks, so a few reads are not worth one.
const LEAST_DEMAND: u32 = 32;

/// What a summary is of.
#[derive(Clone, Copy, PartialEq)]
pub struct Subject {
    pub set_id: u64,
    pub database: i32,
    pub buckets: u16,
    pub clears: u32,
    pub period: (Period, Option<Window>),
}

pub struct Slot {
    subject: Subject,
    prefix: Box<[u8]>,
    pub set: Set,
    pub permits: RefCell<Permits>,
    last_read: Cell<Instant>,
    /// Reads since the last summary was begun, with no long pause between them.
    demand: Cell<u32>,
    begun: Cell<Option<(Instant, Time)>>,
    /// The errand that takes the next one fills this.
    pub summary: Rc<RefCell<Option<Summary>>>,
    pub errand: Cell<Option<Errand>>,
}

lasting!(static STORE: Vec<Rc<Slot>>);

/// By whichever clock says that it is longer.
fn age(then: (Instant, Time), now: (Instant, Time)) -> Duration {
    (now.0 - then.0).max(Duration::from_micros(now.1.0.abs_diff(then.1.0)))
}

pub fn is_fresh(summary: &Summary, now: (Instant, Time)) -> bool {
    age(summary.taken, now) < FRESH_FOR
}

/// Frees the summaries that nobody has asked for lately.
pub fn sweep() {
    STORE.with(|slots| slots.retain(|slot| slot.last_read.get().elapsed() < FRESH_FOR));
}

impl Slot {
    /// The slot for `subject`, which is about the set of `bucket`. The bucket lies under its own key.
    /// `None` if every slot has a summary of something else.
    pub fn of(subject: Subject, bucket: &Bucket, key: &[u8]) -> Result<Option<Rc<Self>>> {
        STORE.with(|slots| {
            // A client can choose the id of a set, so only the prefix shows that the keys are the same.
            let is_same =
                |slot: &&Rc<Self>| slot.subject == subject && slot.prefix == bucket.prefix;
            match slots.iter().find(is_same) {
                Some(slot) => Ok(Some(slot.clone())),
                None => Self::add(slots, subject, bucket, key),
            }
        })
    }

    #[cold]
    fn add(
        slots: &mut Vec<Rc<Self>>,
        subject: Subject,
        bucket: &Bucket,
        key: &[u8],
    ) -> Result<Option<Rc<Self>>> {
        if slots.len() == SLOTS {
            let unbegun = (0..SLOTS).filter(|&index| slots[index].begun.get().is_none());
            let least_wanted = unbegun.min_by_key(|&index| slots[index].demand.get());
            let Some(least_wanted) = least_wanted else { return Ok(None) };
            slots.remove(least_wanted);
        }
        slots.push(Rc::new(Self {
            subject,
            prefix: bucket.prefix.clone(),
            set: Set::of(bucket, key)?,
            permits: RefCell::default(),
            last_read: Instant::now().into(),
            demand: 0.into(),
            begun: None.into(),
            summary: Rc::default(),
            errand: None.into(),
        }));
        Ok(slots.last().cloned())
    }

    pub fn count_read(&self, now: Instant) {
        self.last_read.set(now);
        self.demand.set(self.demand.get().saturating_add(1));
    }

    /// Whether a new summary is due. If so, the caller begins it.
    pub fn take_turn(&self, now: (Instant, Time)) -> bool {
        let is_due = self.demand.get() >= LEAST_DEMAND
            && self.begun.get().is_none_or(|begun| age(begun, now) >= RENEW_AFTER);
        if is_due {
            self.begun.set(Some(now));
            self.demand.set(0);
        }
        is_due
    }
}
