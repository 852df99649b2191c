//! Ranks, and the rows of a reply.

use std::collections::BTreeSet;
use std::ops::Range;

use serde_json::Value;

use super::Refusal::Invalid;
use super::args::Options;
use super::entries::Entry;
use super::view::View;
use super::{Result, numbers, require, unspecified_if};
use crate::support::Reply;

/// How equal scores are ranked.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Ties {
    #[default]
    Apart,
    Shared,
    Dense,
}

impl Ties {
    pub fn parse(options: &Options) -> Result<Self> {
        options.exclusive("DENSE", "SHARED")?;
        options.exclusive("DENSE", "WITHMOVE")?;
        Ok(match () {
            () if options.has("DENSE") => Self::Dense,
            () if options.has("SHARED") => Self::Shared,
            () => Self::Apart,
        })
    }

    pub fn rank<'a>(self, entry: &Entry, among: impl Iterator<Item = &'a Entry>) -> usize {
        let ahead = among.filter(|other| *other < entry).map(|other| &other.score);
        1 + match self {
            Self::Apart => ahead.count(),
            Self::Shared => ahead.filter(|score| **score != entry.score).count(),
            Self::Dense => BTreeSet::from_iter(ahead.filter(|score| **score != entry.score)).len(),
        }
    }
}

impl View<'_> {
    pub fn rank(&self, index: usize) -> usize {
        let upto = &self.entries[..=index];
        match self.ties {
            Ties::Apart => index + 1,
            Ties::Shared => 1 + upto.partition_point(|other| other.score < upto[index].score),
            Ties::Dense => upto.chunk_by(|a, b| a.score == b.score).count(),
        }
    }

    /// The earlier rank and the data, as far as they are asked for.
    pub fn extras(&self, index: usize) -> Result<Vec<(&'static str, Reply)>> {
        let (entry, mut extras) = (&self.entries[index], Vec::new());
        let mut holders = self.parts.iter().filter_map(|part| {
            let held = part.ranking.entries.get(&entry.member)?;
            (held.entry == *entry && !part.board.hidden.contains(&entry.member))
                .then_some((part, held))
        });
        let (part, held) = holders.next().unwrap();
        if self.options.has("WITHMOVE") {
            let earlier = part.board.earlier_entry(&part.period, &entry.member);
            let rank = earlier.map(|entry| {
                self.ties
                    .rank(entry, self.earlier.iter().copied().take_while(|other| *other < entry))
            });
            extras.push(("was", rank.into()));
        }
        if self.options.has("WITHDATA") {
            extras.push(("data", held.data.as_ref().map(Reply::bulk).into()));
        }
        // Identical entries on two boards have no order between them.
        unspecified_if(!extras.is_empty() && holders.next().is_some())?;
        Ok(extras)
    }

    pub fn row(&self, index: usize) -> Result<Vec<Reply>> {
        let Entry { score, time, member } = &self.entries[index];
        let time = self.options.has("WITHTIME").then(|| numbers::show_time(*time));
        let row =
            [self.rank(index).into(), Reply::bulk(member), self.settings.shape.order.show(score)];
        let extras = self.extras(index)?.into_iter().map(|(_, value)| value);
        Ok(row.into_iter().chain(time).chain(extras).collect())
    }

    /// The indexes in the order in which the reply lists them.
    pub fn listed(&self, span: Range<usize>) -> Vec<usize> {
        if self.options.has("REV") { span.rev().collect() } else { span.collect() }
    }

    pub fn rows(&self, span: Range<usize>) -> Result {
        self.reply(
            self.listed(span).into_iter().map(|index| self.row(index)).collect::<Result<_>>()?,
        )
    }

    pub fn reply(&self, rows: Vec<Vec<Reply>>) -> Result {
        require(rows.len() <= self.max_rows, "too many rows")?;
        let rows = rows.into_iter().map(Reply::Array).collect();
        Ok(if self.options.has("JSON") { Reply::bulk(json(&rows)?.to_string()) } else { rows })
    }
}

fn json(reply: &Reply) -> Result<Value> {
    Ok(match reply {
        Reply::Nil => Value::Null,
        Reply::Int(number) => (*number).into(),
        Reply::Array(items) => items.iter().map(json).collect::<Result<_>>()?,
        text => str::from_utf8(text.bytes()).or(Err(Invalid("not UTF-8")))?.into(),
    })
}
