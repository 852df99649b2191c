//! Reads of a whole set that are not about the ranks of one period. Each node answers for its own
//! buckets, and the answers must cover the set once and agree.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::engine::board::Board;
use crate::engine::schedule::{Bucket, Kind, Period, PeriodArg, Window};
use crate::engine::value::Time;
use crate::error::Result;
use crate::query::cluster::{Call, MALFORMED, Nodes, Site};
use crate::query::expected::{Expected, HALF_CHANGED, HALF_CLEARED, Tally};

/// What an inquiry is about.
pub trait Topic: Serialize + DeserializeOwned {
    /// Tells it from other calls on the bus.
    const NAME: &'static str;
    type Answer: Serialize + DeserializeOwned;

    /// The answer for the buckets of one node.
    fn answer(&self, buckets: &[&Board], now: Time) -> Result<Self::Answer>;

    /// The period that the buckets must agree on.
    fn period(&self) -> PeriodArg {
        PeriodArg::Exactly(Period::TOTAL)
    }

    /// The periods that the reply lists, which the buckets must agree on too.
    fn listed(&self) -> Option<PeriodList> {
        None
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum PeriodList {
    /// The current period of each kind, and then the windows.
    Current,
    /// Up to so many of one kind, from the current one back.
    Last(Kind, u64),
}

#[derive(Serialize, Deserialize)]
pub struct Inquiry<T> {
    expected: Expected,
    now: Time,
    topic: T,
}

/// What buckets must agree on, if a read lists their periods.
#[derive(PartialEq, Serialize, Deserialize)]
struct Timetable {
    clears: u32,
    current: Vec<Period>,
    windows: Vec<Window>,
    drops_zero: bool,
}

impl Timetable {
    fn of(board: &Board, list: PeriodList, now: Time) -> Self {
        let (current, settings) = (board.schedule().current_periods(now), board.settings());
        let (current, windows) = match list {
            PeriodList::Current => (current.collect(), settings.windows.to_vec()),
            PeriodList::Last(kind, _) => (current.filter(|own| own.kind == kind).collect(), vec![]),
        };
        let clears = board.bucket().map_or(0, Bucket::clears);
        Self { clears, current, drops_zero: settings.drop_zero && !windows.is_empty(), windows }
    }

    /// Checks that all are the same, and returns one of them.
    fn agreed(mut all: impl Iterator<Item = Self>) -> Result<Option<Self>> {
        let Some(first) = all.next() else { return Ok(None) };
        match all.find(|other| *other != first) {
            Some(other) if other.clears != first.clears => Err(HALF_CLEARED),
            Some(_) => Err(HALF_CHANGED),
            None => Ok(Some(first)),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Agreement(Option<Tally>, Option<Timetable>);

impl<T: Topic> Call for Inquiry<T> {
    const NAME: &'static str = T::NAME;
    type Answer = (Agreement, T::Answer);

    fn answer(&self, site: &mut Site) -> Result<Self::Answer> {
        let &Self { expected, now, ref topic } = self;
        if !now.is_valid() {
            return Err(MALFORMED);
        }
        let boards = site.open_expected(expected)?;
        let list = topic.listed();
        let timetables = boards.iter().filter_map(|board| Some(Timetable::of(board, list?, now)));
        let agreement = Agreement(
            expected.tally(&boards, &topic.period(), now)?,
            Timetable::agreed(timetables)?,
        );
        Ok((agreement, topic.answer(&boards, now)?))
    }
}

/// Puts inquiries to the nodes of a set, all as of one time.
pub struct Inquirer<'n> {
    pub nodes: &'n Nodes,
    pub expected: Expected,
    pub now: Time,
}

impl Inquirer<'_> {
    /// The answer of each node.
    pub async fn ask<T: Topic>(&self, topic: T) -> Result<Vec<T::Answer>> {
        let call = Inquiry { expected: self.expected, now: self.now, topic };
        let answers = self.nodes.ask_all(&call).await?;
        let (agreements, answers): (Vec<_>, _) = answers.into_iter().unzip();
        let mut tallies = agreements.iter().filter_map(|agreement| agreement.0);
        let sum = tallies.try_fold(None, |sum, tally| tally.plus(sum).map(Some))?;
        self.expected.require_complete(sum)?;
        Timetable::agreed(agreements.into_iter().filter_map(|agreement| agreement.1))?;
        Ok(answers)
    }
}
