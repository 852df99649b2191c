//! Reads of a whole set that are not about the ranks of one period. Each node answers for its own
//! buckets, and the answers must cover the set once and agree.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::check::{HALF_CHANGED, HALF_CLEARED};
use super::{Call, Expected, Tally};
use crate::engine::board::Board;
use crate::engine::schedule::{Bucket, Period, PeriodArg, Window};
use crate::engine::value::{Time, Words};
use crate::error::Result;
use crate::query::cluster::{MALFORMED, Nodes, Site, encode_answer};
use crate::query::estimate::SampleRequest;
use crate::query::overview::{Hidden, PeriodList, Periods, Standings};

#[derive(Serialize, Deserialize)]
pub enum Topic {
    Entries(Standings),
    /// How many entries precede these, which are the member's.
    Ahead(Standings, Vec<Option<Words>>),
    Periods,
    Hidden(Hidden),
    Samples(SampleRequest),
}

#[derive(Serialize, Deserialize)]
pub struct Inquiry {
    expected: Expected,
    now: Time,
    topic: Topic,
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
struct Agreement(Option<Tally>, Option<Timetable>);

impl Inquiry {
    pub(super) fn answer(&self, site: &mut Site) -> Result<Vec<u8>> {
        let (&Self { expected, now, ref topic }, names) = (self, site.names);
        if !now.is_valid() {
            return Err(MALFORMED);
        }
        let admitted =
            names.iter().zip(site.open()?).map(|(name, board)| expected.admit(name, board));
        let boards: Vec<_> = admitted.filter_map(Result::transpose).collect::<Result<_>>()?;
        let total = PeriodArg::Exactly(Period::TOTAL);
        let (period, list) = match topic {
            Topic::Entries(read) | Topic::Ahead(read, _) => (&total, Some(read.periods)),
            Topic::Periods => (&total, Some(PeriodList::Current)),
            Topic::Hidden(_) => (&total, None),
            Topic::Samples(request) => (&request.period, None),
        };
        let timetables = boards.iter().filter_map(|board| Some(Timetable::of(board, list?, now)));
        let agreement =
            Agreement(expected.tally(&boards, period, now)?, Timetable::agreed(timetables)?);
        Ok(match topic {
            Topic::Entries(read) => encode_answer((agreement, read.entries(&boards, now)?)),
            Topic::Ahead(read, own) => encode_answer((agreement, read.ahead(&boards, own, now)?)),
            Topic::Periods => encode_answer((agreement, Periods::list(&boards, now)?)),
            Topic::Hidden(read) => encode_answer((agreement, read.members(&boards))),
            Topic::Samples(request) => encode_answer((agreement, request.take(&boards, now)?)),
        })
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
    pub async fn ask<T: DeserializeOwned>(&self, topic: Topic) -> Result<Vec<T>> {
        let call = Call::Inquire(Inquiry { expected: self.expected, now: self.now, topic });
        let answers: Vec<(Agreement, T)> = self.nodes.ask_all(&call).await?;
        let (agreements, answers): (Vec<_>, _) = answers.into_iter().unzip();
        let mut tallies = agreements.iter().filter_map(|agreement| agreement.0);
        let sum = tallies.try_fold(None, |sum, tally| tally.plus(sum).map(Some))?;
        self.expected.require_complete(sum)?;
        Timetable::agreed(agreements.into_iter().filter_map(|agreement| agreement.1))?;
        Ok(answers)
    }
}
