//! Taking a queue's events exactly once, by their offsets.

use super::scope::Scope;
use super::update::{Operation, Update};
use super::writer::Writer;
use crate::engine::board::Change;
use crate::engine::value::Offset;
use crate::error::{Error, Result};
use crate::limits;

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
    /// Applies the events that are new. A bad one is skipped, so that it cannot block the queue.
    ///
    /// `after` is what `AFTER` says, if it is given: the last offset that the consumer has had taken.
    pub fn feed(
        &mut self,
        source: &[u8],
        after: Option<Option<Offset>>,
        events: &[Event],
    ) -> Result<Fed> {
        let scope = self.resolve(&Scope::default(), Operation::Increment)?;
        self.require_source(source)?;
        let (repeats, new) = events.split_at(self.count_repeats(source, events)?);
        self.require_no_gap(source, after, events[0].offset)?;
        let updates = new.iter().filter_map(|event| event.update.as_ref().ok());
        let bytes = updates.clone().map(Update::bytes).sum();
        Self::require_few_bytes(bytes, self.most_periods(scope))?;
        self.require_few_window_lookups(new.len())?;
        // Since a reshard, an event that looks like a repeat here may be new to its member's bucket.
        let mut all = events.iter().filter_map(|event| event.update.as_ref().ok());
        all.try_for_each(|update| self.board.require_own(update.member))?;

        let mut failures = Vec::new();
        self.run_batch(updates, scope, |index, plan| {
            failures.extend(plan.err().map(|error| (index, error)))
        });
        if let Some(event) = new.last() {
            self.change(Change::Offset(source, Some(event.offset)));
        }
        self.board.confirm_offset(source);

        let is_whole = failures.is_empty() && new.iter().all(|event| event.update.is_ok());
        let rejected = if is_whole { Vec::new() } else { rejections(new, failures) };
        Ok(Fed {
            applied: (new.len() - rejected.len()) as u64,
            repeats: repeats.len() as u64,
            rejected,
        })
    }

    /// Checks that the offsets rise, and counts those that have been taken before.
    fn count_repeats(&self, source: &[u8], events: &[Event]) -> Result<usize> {
        let last = self.board.offset(source);
        let is_new = |event: &Event| last.map_or(Ok(true), |last| event.offset.is_after(last));
        is_new(&events[0]).map_err(|error| error.in_entry(0))?;
        for (index, pair) in events.array_windows().enumerate() {
            let [earlier, later] = pair.each_ref().map(|event| event.offset);
            if !later.is_after(earlier).map_err(|error| error.in_entry(index + 1))? {
                return Err(
                    Error::OffsetsFall(earlier.quoted(), later.quoted()).in_entry(index + 1)
                );
            }
        }
        Ok(events.partition_point(|event| is_new(event) == Ok(false)))
    }

    /// A failover or a restart can lose the last batches. A consumer that has not noticed would go on
    /// from where it was, and the events in between would never count.
    fn require_no_gap(
        &self,
        source: &[u8],
        after: Option<Option<Offset>>,
        first: Offset,
    ) -> Result<()> {
        let last = self.board.offset(source);
        let has_gap = match (after, self.board.unconfirmed_offset(source)) {
            (Some(Some(believed)), _) => last.map_or(Ok(true), |last| believed.is_after(last))?,
            (None, Some(last)) => first.is_after(last)? && !first.directly_follows(last),
            (Some(None), _) | (None, None) => false,
        };
        let state = |last: Offset| format!("the offset {last}");
        if has_gap {
            return Err(Error::FeedGap(last.map_or("no offset".into(), state).into()));
        }
        Ok(())
    }

    /// `None` forgets the source.
    pub fn set_offset(&mut self, source: &[u8], offset: Option<Offset>) -> Result<()> {
        if self.board.offset(source) != offset {
            self.board.bucket().map_or(Ok(()), |bucket| bucket.require_open())?;
            self.require_source(source)?;
            self.change(Change::Offset(source, offset));
        }
        self.board.confirm_offset(source);
        Ok(())
    }

    fn require_source(&self, source: &[u8]) -> Result<()> {
        if self.board.offset(source).is_some() {
            Ok(())
        } else if self.board.source_count() >= limits::SOURCES {
            Err(Error::TooMany("sources on one board", limits::SOURCES))
        } else {
            self.require_growth()
        }
    }
}

/// The events that could not be read or applied. `failures` counts only those that could be read.
fn rejections(events: &[Event], failures: Vec<(usize, Error)>) -> Vec<(Offset, Error)> {
    let (mut failures, mut readable) = (failures.into_iter().peekable(), 0..);
    let rejection = |event: &Event| match &event.update {
        Err(error) => Some((event.offset, error.clone())),
        Ok(_) => {
            let index = readable.next()?;
            failures.next_if(|(failed, _)| *failed == index).map(|(_, error)| (event.offset, error))
        }
    };
    events.iter().filter_map(rejection).collect()
}
