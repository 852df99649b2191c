//! Changing entries other than by a score: their data, and whose they are.

use super::writer::Writer;
use crate::engine::board::Change;
use crate::engine::schedule::{Period, PeriodArg};
use crate::engine::value::{Entry, Order, Payload, Time, Words, time_of};
use crate::error::{Error, Result};

/// All that an entry holds but its member.
struct Version<'a> {
    words: Words,
    /// When the score was last known to hold.
    as_of: Time,
    data: &'a [u8],
}

impl<'a> Version<'a> {
    fn new(words: Words, payload: &'a [u8]) -> Self {
        let Payload { as_of, data } = Payload::of(payload);
        Self { as_of: as_of.unwrap_or(time_of(&words)), words, data }
    }

    fn into_entry(self, member: &[u8]) -> Entry<'_> {
        let payload =
            Payload { as_of: Some(self.as_of), data: self.data }.for_entry(&self.words).to_bytes();
        Entry { words: self.words, member: member.into(), payload }
    }
}

/// How many of `periods` a user can name.
fn count_named(periods: &[Period]) -> u64 {
    periods.iter().filter(|period| period.kind.is_named()).count() as u64
}

impl Writer<'_> {
    /// The kept periods in which `member` has an entry.
    pub(super) fn kept_periods_of(&self, member: &[u8]) -> Vec<Period> {
        let mut periods = self.board.periods_of(member);
        periods.retain(|&period| self.board.schedule().is_kept(period, self.now));
        periods
    }

    /// Gives `data` to the member's entry in one period, or in each. Returns how many there are.
    pub fn set_data(
        &mut self,
        member: &[u8],
        data: &[u8],
        only: Option<&PeriodArg>,
    ) -> Result<u64> {
        self.board.require_own(member)?;
        let mut periods = self.kept_periods_of(member);
        if let Some(only) = only {
            let only = self.period_named(only)?;
            periods.retain(|&period| Some(period) == only);
        }
        Self::require_few_bytes(member.len() + data.len(), periods.len())?;
        for &period in &periods {
            let old = self.board.copy_entry(period, member).expect("the member is in the period");
            let payload = Payload { data, ..Payload::of(&old.payload) }.to_bytes();
            if payload != old.payload {
                self.change(Change::Put(period, Entry { payload, ..old }));
            }
        }
        Ok(count_named(&periods))
    }

    /// Folds each entry of `from` into that of `into`, by their sum or by the better of them, and
    /// removes `from`. Returns how many periods changed.
    pub fn merge(&mut self, from: &[u8], into: &[u8], best: bool) -> Result<u64> {
        let (board, settings) = (&*self.board, self.board.settings());
        if from == into {
            return Err(Error::MergeWithSelf);
        }
        board.require_together(from, into)?;
        if board.side_of(from) != board.side_of(into) {
            return Err(Error::MergeHalfHidden);
        } else if !best && settings.cap.is_some() {
            return Err(Error::CappedIncrement);
        }
        let version_of = |period, member| {
            let (ranking, spot) = board.find(period, board.side_of(member), member)?;
            let (words, payload) = ranking.words_and_payload(spot);
            Some(Version::new(words, payload))
        };
        let (periods, mut merged, mut bytes) = (self.kept_periods_of(from), Vec::new(), 0);
        for &period in &periods {
            let from = version_of(period, from).expect("the member is in the period");
            let version = fold(settings.order, from, version_of(period, into), best)?;
            bytes += into.len() + version.data.len();
            Self::require_few_bytes(bytes, 1)?;
            merged.push(match settings.drop_zero && settings.order.is_zero(&version.words) {
                true => Change::RemoveFrom(period, into),
                false => Change::Put(period, version.into_entry(into)),
            });
        }
        // The first member goes first, so that the two never take two places under a cap.
        self.erase(from);
        merged.into_iter().for_each(|change| self.change(change));
        Ok(count_named(&periods))
    }
}

/// A sum has the later of the two times, and the data of `into` if that has any.
fn fold<'a>(
    order: Order,
    from: Version<'a>,
    into: Option<Version<'a>>,
    best: bool,
) -> Result<Version<'a>> {
    let Some(into) = into else { return Ok(from) };
    let as_of = from.as_of.max(into.as_of);
    if best {
        return Ok(Version { as_of, ..if from.words < into.words { from } else { into } });
    }
    let words = order.checked_sum(
        &from.words,
        &into.words,
        time_of(&from.words).max(time_of(&into.words)),
    )?;
    Ok(Version { words, as_of, data: if into.data.is_empty() { from.data } else { into.data } })
}
