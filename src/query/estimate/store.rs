//! The summaries that a node keeps, and when it takes new ones.
//!
//! Only reads start that work, so there is none while nobody asks for estimates.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::summary::Summary;
use crate::engine::schedule::{Period, Window};
use crate::engine::value::Time;
use crate::query::cluster::Errand;

const SLOTS: usize = 32;
const FRESH_FOR: Duration = Duration::from_secs(5);
const RENEW_AFTER: Duration = Duration::from_secs(3);
/// A summary costs as much as a hundred exact ranks, so a few reads are not worth one.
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
    last_read: Cell<Instant>,
    /// Reads since the last summary was begun, with no long pause between them.
    demand: Cell<u32>,
    begun: Cell<Option<(Instant, Time)>>,
    /// The errand that takes the next one fills this.
    pub summary: Rc<RefCell<Option<Summary>>>,
    pub errand: Cell<Option<Errand>>,
}

thread_local! {
    /// Never dropped: the server may be gone by the time that the thread's values are.
    static STORE: &'static RefCell<Vec<Rc<Slot>>> = Box::leak(Box::default());
}

/// By whichever clock says that it is longer.
fn age(then: (Instant, Time), now: (Instant, Time)) -> Duration {
    (now.0 - then.0).max(Duration::from_micros(now.1.0.abs_diff(then.1.0)))
}

pub fn is_fresh(summary: &Summary, now: (Instant, Time)) -> bool {
    age(summary.taken, now) < FRESH_FOR
}

/// Frees the summaries that nobody has asked for lately.
pub fn sweep() {
    let mut slots = STORE.with(|slots| slots.borrow_mut());
    slots.retain(|slot| slot.last_read.get().elapsed() < FRESH_FOR);
}

impl Slot {
    /// Counts a read of `subject`. `None` if every slot has a summary of something else.
    pub fn for_read(subject: Subject, now: Instant) -> Option<Rc<Self>> {
        let mut slots = STORE.with(|slots| slots.borrow_mut());
        if let Some(slot) = slots.iter().find(|slot| slot.subject == subject) {
            slot.last_read.set(now);
            slot.demand.set(slot.demand.get().saturating_add(1));
            return Some(slot.clone());
        }
        if slots.len() == SLOTS {
            let unbegun = (0..SLOTS).filter(|&index| slots[index].begun.get().is_none());
            let least_wanted = unbegun.min_by_key(|&index| slots[index].demand.get())?;
            slots.remove(least_wanted);
        }
        slots.push(Rc::new(Self {
            subject,
            last_read: now.into(),
            demand: 1.into(),
            begun: None.into(),
            summary: Rc::default(),
            errand: None.into(),
        }));
        slots.last().cloned()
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
