//! Counting each increment exactly once: ids for clients that retry, and offsets for queues.
//!
//! The ids are a ranking ordered by arrival, which finds a repeat by hash and the oldest by
//! position, and grows and shrinks without a stall.

use super::Writer;
use super::change::Change;
use super::scoring::{Aim, Operation, Plan, Target, Update};
use crate::engine::value::{Entry, Offset, Time};
use crate::error::{Error, Result};
use crate::limits;

pub const ID_KEY_BYTES: usize = 2 + 2 * limits::NAME_BYTES;

/// An increment from a queue, or the reason why it could not be read.
pub struct Event<'a> {
    pub offset: Offset,
    pub update: Result<Update<'a>>,
}

#[derive(Default)]
pub struct Fed {
    pub applied: u64,
    pub repeats: u64,
    pub rejected: Vec<(Offset, Error)>,
}

impl Writer<'_> {
    /// Works out what `update` would do, which is nothing if `id` has been seen lately.
    pub fn plan<'a>(
        &self,
        update: &Update<'a>,
        id: Option<&[u8]>,
        aim: &Aim,
        target: Target,
    ) -> Result<Plan<'a>> {
        let Some(id) = id else {
            return self.plan_new(update, aim, target);
        };
        // The length keeps ("ab", "c") apart from ("a", "bc").
        let key = [&(id.len() as u16).to_le_bytes(), id, update.member].concat();
        let ids = self.board.extras.as_ref().map(|extras| &extras.ids);
        let arrival = ids.and_then(|ids| Some(ids.entry(ids.find(&key)?).time()));
        if arrival.is_some_and(|arrival| arrival > self.ids_expired_through()) {
            self.board.settings().order.check(&update.value)?;
            return Ok(self.plan_repeat(update, aim, target));
        }
        let mut plan = self.plan_new(update, aim, target)?;
        plan.id = Some(Entry {
            words: [self.now.0 as u64][..].into(),
            member: key.into(),
            payload: Default::default(),
        });
        Ok(plan)
    }

    pub(super) fn ids_expired_through(&self) -> Time {
        self.now.minus_millis(self.board.settings().id_window_ms)
    }

    /// Has several boards give one event the same stamp.
    pub fn share_stamp(writers: &mut [Self]) {
        let latest = writers.iter().map(|writer| writer.stamp).max().unwrap_or_default();
        writers.iter_mut().for_each(|writer| writer.follow(latest));
    }

    /// Applies the events that are new. A bad one is skipped, so that it cannot block the queue.
    pub fn feed(&mut self, source: &[u8], events: &[Event]) -> Result<Fed> {
        let aim = &Aim::All;
        let target = self.target(aim, Operation::Increment)?;
        self.require_source(source)?;
        let last = self.board.offset(source);
        let mut repeats = 0;
        for (index, event) in events.iter().enumerate() {
            let check = || match events[..index].last() {
                Some(previous) if !event.offset.is_after(previous.offset)? => {
                    Err(Error::OffsetsFall([previous.offset, event.offset].into()))
                }
                _ => last.map_or(Ok(true), |last| event.offset.is_after(last)),
            };
            repeats += usize::from(!check().map_err(|error| error.in_entry(index))?);
        }

        let mut fed = Fed { repeats: repeats as u64, ..Fed::default() };
        let new = &events[repeats..];
        for (index, event) in new.iter().enumerate() {
            self.look_ahead(
                index,
                new[index..].iter().map_while(|event| event.update.as_ref().ok()),
                aim,
                target,
            );
            let update = event.update.as_ref().map_err(Error::clone);
            match update.and_then(|update| self.plan_new(update, aim, target)) {
                Ok(mut plan) => {
                    self.execute(&mut plan);
                    fed.applied += 1;
                }
                Err(reason) => fed.rejected.push((event.offset, reason)),
            }
        }
        if let Some(event) = new.last() {
            self.change(Change::Offset(source, Some(event.offset)));
        }
        Ok(fed)
    }

    /// `None` forgets the source.
    pub fn set_offset(&mut self, source: &[u8], offset: Option<Offset>) -> Result<()> {
        if self.board.offset(source) != offset {
            self.require_source(source)?;
            self.change(Change::Offset(source, offset));
        }
        Ok(())
    }

    fn require_source(&self, source: &[u8]) -> Result<()> {
        let sources = self.board.extras.as_ref().map_or(0, |extras| extras.offsets.len());
        if sources >= limits::SOURCES && self.board.offset(source).is_none() {
            return Err(Error::TooMany("sources on one board", limits::SOURCES));
        }
        Ok(())
    }
}
