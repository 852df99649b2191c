//! The requests and answers of a read. The bus checks only that the sender is a known node, so all of it
//! is parsed as untrusted.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

use crate::engine::codec;
use crate::engine::schedule::{PeriodArg, Settings};
use crate::engine::value::{Entry, Order, Time};
use crate::error::Error;
use crate::limits;
use crate::query::boards::{Counts, Found, Interval, Lookup, Pivot, RankMode};
use crate::query::earlier::Formers;
use crate::query::expected::{Expected, Tally};
use crate::query::slice::{Slice, SliceRequest};

pub const MALFORMED: Error = Error::TryAgain("a node sent a message that cannot be read");
/// More than any count of entries, and small enough to add up and scale without overflow.
const MOST_ENTRIES: u64 = limits::ENTRIES * 2 * limits::BOARDS as u64;

/// Keys back to back, each after its length.
pub mod key_list {
    use crate::limits;

    pub fn push(list: &mut Vec<u8>, key: &[u8]) {
        list.extend((key.len() as u16).to_le_bytes());
        list.extend_from_slice(key);
    }

    /// The keys must rise, which rules out one that is named twice.
    pub fn parse(mut bytes: &[u8]) -> Option<Vec<&[u8]>> {
        let mut keys = Vec::with_capacity(limits::BOARDS.min(bytes.len() / 4));
        while let Some((len, rest)) = bytes.split_first_chunk() {
            let (key, rest) = rest.split_at_checked(u16::from_le_bytes(*len).into())?;
            (keys.len() < limits::BOARDS && keys.last().is_none_or(|&last| last < key))
                .then_some(())?;
            keys.push(key);
            bytes = rest;
        }
        Some(keys)
    }
}

/// The start of the body of a request.
#[derive(PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    /// A [`Subject`] and a [`Question`] follow.
    Read,
    /// A database, the name of a call and the call follow.
    Call,
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(128);
    codec::encode(value, &mut bytes);
    bytes
}

/// The error that another node has answered with.
pub fn relayed(line: &str) -> Error {
    let is_printable = line.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_printable { Error::Relayed(line.into()) } else { MALFORMED }
}

/// The boards that a question is about.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Subject<'a> {
    pub database: i32,
    /// The index of a key of the request that is to be left out.
    pub skip: Option<u16>,
    /// Every node resolves the period at the asker's time.
    pub period: Cow<'a, PeriodArg>,
    pub now: Time,
    pub expected: Expected,
}

#[derive(Serialize, Deserialize)]
pub enum Question<'a> {
    Counts(#[serde(borrow)] Cow<'a, [Entry<'a>]>),
    /// The last field says whether the entries' data is wanted.
    Lookup(Vec<&'a Bytes>, RankMode, bool),
    Slice(SliceRequest<'a>),
    Pivot(Interval<'a>),
    Formers(Cow<'a, [Entry<'a>]>),
    EarlierCounts(Cow<'a, [Entry<'a>]>),
}

impl Question<'_> {
    /// Whether a command within the limits could have asked this about so many boards.
    pub fn is_within_limits(&self, boards: usize) -> bool {
        let is_few = |len: usize| len <= limits::BATCH && len * boards <= limits::LOOKUPS;
        match self {
            Self::Counts(keys) => is_few(keys.len()),
            Self::Lookup(members, ..) => is_few(members.len()),
            Self::Slice(request) => request.before.max(request.after) <= 2 * limits::REPLY_ROWS,
            Self::Pivot(_) => true,
            // These have a limit of their own, with an error for the client.
            Self::Formers(_) | Self::EarlierCounts(_) => true,
        }
    }
}

/// What the boards of a read must agree on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Scope {
    /// The index, among the keys of the request, of the board that this was taken from.
    pub board: u16,
    pub order: Order,
    /// Checksums of the texts of `TZ`, `DAYSTART` and `WEEKSTART`.
    calendar: [u32; 3],
    pub period: PeriodArg,
    /// If the boards are buckets of a set.
    pub tally: Option<Tally>,
}

impl Scope {
    pub fn new(
        board: u16,
        Settings { order, calendar, .. }: &Settings,
        period: PeriodArg,
        tally: Option<Tally>,
    ) -> Self {
        let texts = [&*calendar.zone.name(), &calendar.day_start(), calendar.week_start()];
        Self {
            board,
            order: *order,
            calendar: texts.map(|text| crc32fast::hash(text.as_bytes())),
            period,
            tally,
        }
    }

    /// The first setting in which the two differ.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let calendar = (0..3).find(|&index| self.calendar[index] != other.calendar[index]);
        (self.order != other.order)
            .then_some("ORDER")
            .or(calendar.map(|index| ["TZ", "DAYSTART", "WEEKSTART"][index]))
    }
}

/// An answer is the line of an error, or the scope of the boards if any exists and then the reply
/// to the question.
pub type Answer<'a, T> = Result<(Option<Scope>, T), Cow<'a, str>>;

/// A reply to a [`Question`].
pub trait Reply: Sized {
    /// The same reply, borrowing from the message that it came in.
    type Received<'a>: Deserialize<'a>;

    /// Checks a reply from another node. `order` is `None` if it has none of the boards.
    fn accept(received: Self::Received<'_>, order: Option<Order>) -> Option<Self>;
}

fn accept_entry(entry: Entry, order: Option<Order>) -> Option<Entry<'static>> {
    order?.admits(&entry.words).then(|| entry.into_owned())
}

impl Reply for Counts {
    type Received<'a> = Self;

    fn accept(counts: Self, _: Option<Order>) -> Option<Self> {
        (counts.total <= MOST_ENTRIES && counts.ahead.iter().all(|&ahead| ahead <= counts.total))
            .then_some(counts)
    }
}

impl Reply for Formers {
    type Received<'a> = Self;

    fn accept(formers: Self, order: Option<Order>) -> Option<Self> {
        formers.are_all(|words| order.is_some_and(|order| order.admits(words))).then_some(formers)
    }
}

/// Counts of entries.
impl Reply for Vec<u64> {
    type Received<'a> = Self;

    fn accept(counts: Self, _: Option<Order>) -> Option<Self> {
        counts.iter().all(|&count| count <= MOST_ENTRIES).then_some(counts)
    }
}

impl Reply for Lookup<'static> {
    type Received<'a> = Lookup<'a>;

    fn accept(Lookup { total, found }: Lookup, order: Option<Order>) -> Option<Self> {
        let accept = |found: Option<Found>| match found {
            None => Some(None),
            Some(found) if found.ahead >= Some(total) => None,
            Some(found) => {
                Some(Some(Found { entry: accept_entry(found.entry, order)?, ahead: found.ahead }))
            }
        };
        let found = found.into_iter().map(accept).collect::<Option<_>>()?;
        (total <= MOST_ENTRIES).then_some(Lookup { total, found })
    }
}

impl Reply for Option<Slice<'static>> {
    type Received<'a> = Option<Slice<'a>>;

    fn accept(slice: Option<Slice>, order: Option<Order>) -> Option<Self> {
        let Some(Slice { total, anchor, first, better, rows }) = slice else {
            return Some(None);
        };
        let marks = [
            better.unwrap_or(0),
            first,
            anchor,
            first.saturating_add(rows.len() as u64),
            total,
            MOST_ENTRIES,
        ];
        (marks.is_sorted() && rows.is_sorted()).then_some(())?;
        let rows = rows.into_iter().map(|row| accept_entry(row, order)).collect::<Option<_>>()?;
        Some(Some(Slice { total, anchor, first, better, rows }))
    }
}

impl Reply for Option<Pivot<'static>> {
    type Received<'a> = Option<Pivot<'a>>;

    fn accept(pivot: Option<Pivot>, order: Option<Order>) -> Option<Self> {
        let Some(Pivot { entry, weight }) = pivot else {
            return Some(None);
        };
        (weight <= MOST_ENTRIES)
            .then_some(Some(Pivot { entry: accept_entry(entry, order)?, weight }))
    }
}
