//! The reads of ranks and rows.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Refusal::Invalid;
use super::args::Args;
use super::entries::Entry;
use super::settings::Shape;
use super::view::read_options;
use super::{Bytes, HORIZON, Model, Result, numbers, require, unspecified_if};
use crate::support::{Command, Reply};

pub struct Cursor {
    /// The `LB.PAGE` that goes on from here, with the model's own text for the cursor.
    pub next_page: Command,
    shape: Shape,
    label: Bytes,
    last_row: Entry,
}

impl Model {
    pub(super) fn rank<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let member = args.sought()?;
        let view = self.read(key, args, "SHARED")?;
        Ok(view.index_of(member)?.map(|index| view.rank(index)).into())
    }

    pub(super) fn score<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let member = args.sought()?;
        let view = self.read(key, args, "")?;
        Ok(view.find(member)?.map(|(entry, _)| view.shape.order.show(&entry.score)).into())
    }

    pub(super) fn get<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let member = args.sought()?;
        let view = self.read(key, args, "SHARED")?;
        let Some(index) = view.index_of(member)? else {
            return Ok(Reply::Nil);
        };
        let (entry, rank, count) = (view.entries[index], view.rank(index), view.entries.len());
        let hundredths = (10_000 * rank).div_ceil(count) as i128;
        let percentile = Reply::bulk(numbers::show_decimal(hundredths * 10_000_000));
        let fields = [
            ("rank", rank.into()),
            ("score", view.shape.order.show(&entry.score)),
            ("time", numbers::show_time(entry.time)),
            ("count", count.into()),
            ("percentile", (!view.capped).then_some(percentile).into()),
        ];
        Ok(Reply::Map(fields.map(|(name, value)| (Reply::bulk(name), value)).into()))
    }

    pub(super) fn top<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let count = args.count()?;
        let view = self.read(key, args, "SHARED WITHTIME")?;
        view.rows(0..count.min(view.entries.len()))
    }

    pub(super) fn range<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let (from, to) = (args.integer()?, args.integer()?);
        let view = self.read(key, args, "SHARED WITHTIME REV")?;
        view.rows(numbers::span(from, to, view.entries.len())?)
    }

    pub(super) fn page(&mut self, key: &[u8], args: &mut Args, command: &Command) -> Result {
        let (token, count) = (args.next()?, args.count()?);
        require(count >= 1, "an empty page")?;
        let cursor = self.cursors.iter().find(|cursor| cursor.next_page.0[2] == token);
        require(cursor.is_some() || token == b"0", "not a cursor")?;
        if let Some(cursor) = cursor {
            let same_board =
                self.boards.get(key).is_some_and(|board| board.settings.shape == cursor.shape);
            unspecified_if(!same_board || cursor.next_page.0[4..] != command.0[4..])?;
        }
        let options = read_options(args, "SHARED WITHTIME REV")?;
        let view = self.view(key, options, cursor.map(|cursor| &cursor.label[..]))?;
        let (len, last_row) = (view.entries.len(), cursor.map(|cursor| &cursor.last_row));
        last_row.map_or(Ok(()), |entry| view.check_unique(entry))?;

        let (span, last_if_more) = if view.options.has("REV") {
            let end = last_row.map_or(len, |last| view.count(|entry| entry < last));
            let start = end.saturating_sub(count);
            (start..end, (start > 0).then_some(start))
        } else {
            let start = last_row.map_or(0, |last| view.count(|entry| entry <= last));
            let end = len.min(start + count);
            (start..end, (end < len).then(|| end - 1))
        };
        let rows = view.rows(span)?;
        let Some(last) = last_if_more else {
            return Ok(Reply::Array(vec![Reply::bulk("0"), rows]));
        };
        view.check_unique(view.entries[last])?;
        let token = format!("cursor{}", self.cursors.len());
        let mut next_page = command.clone();
        next_page.0[2] = token.clone().into();
        let last_row = view.entries[last].clone();
        let cursor = Cursor { next_page, label: view.label(), shape: view.shape, last_row };
        self.cursors.push(Arc::new(cursor));
        Ok(Reply::Array(vec![Reply::bulk(token), rows]))
    }

    pub(super) fn around<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let (member, before, after) = (args.sought()?, args.count()?, args.count()?);
        let view = self.read(key, args, "SHARED WITHTIME FILL")?;
        let Some(index) = view.index_of(member)? else {
            return view.rows(0..0);
        };
        let len = view.entries.len();
        let mut span = index.saturating_sub(before)..len.min(index + after + 1);
        while view.options.has("FILL") && span.len() < len.min(before + 1 + after) {
            if span.end < len { span.end += 1 } else { span.start -= 1 }
        }
        view.rows(span)
    }

    pub(super) fn among<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let view = self.read(key, args, "SHARED WITHTIME")?;
        require(args.next()?.eq_ignore_ascii_case(b"MEMBERS"), "no list")?;
        let mut members = Args::new(args.list()?);
        unspecified_if(members.is_empty() || !args.is_empty())?;
        let mut indexes = BTreeSet::new();
        while !members.is_empty() {
            indexes.extend(view.index_of(members.sought()?)?);
        }
        let list: Vec<_> = indexes.iter().map(|&index| view.entries[index]).collect();
        let row = |(place, index)| {
            [view.row(index), vec![view.rank_within(&list, place).into()]].concat()
        };
        view.reply(indexes.into_iter().enumerate().map(row).collect())
    }

    pub(super) fn card<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        Ok(self.read(key, args, "")?.entries.len().into())
    }

    pub(super) fn count<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let range = parse_bound(args.text()?, 1)?..=parse_bound(args.text()?, -1)?;
        let view = self.read(key, args, "")?;
        Ok(view.count(|entry| range.contains(&view.shape.order.orient(&entry.score)[0])).into())
    }

    pub(super) fn rank_of<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let text = args.text()?;
        let view = self.read(key, args, "SHARED AT= MEMBER=")?;
        unspecified_if(text.contains('#') && view.entries.is_empty())?;
        let score = view.shape.order.parse_score(text)?;
        let (at, member) =
            (view.options.get("AT", Args::time)?, view.options.get("MEMBER", Args::sought)?);
        unspecified_if(at > Some(self.now + HORIZON))?;
        let after_every_member = vec![u8::MAX; 5000];
        let (time, member) = match (at, member) {
            _ if view.options.has("SHARED") => (i64::MIN, Vec::new()),
            (Some(at), member) => (at, member.map_or(after_every_member, <[u8]>::to_vec)),
            (None, _) => {
                let own = member.map(|member| view.find(member)).transpose()?.flatten();
                match own.filter(|(own, _)| own.score == score) {
                    Some((own, hidden)) => {
                        unspecified_if(hidden).map(|()| (own.time, own.member.clone()))?
                    }
                    None => (i64::MAX, Vec::new()),
                }
            }
        };
        let key = Entry { score, time, member };
        Ok((!view.is_after_floor(&key)).then(|| 1 + view.count(|entry| *entry < key)).into())
    }
}

/// An inclusive bound; `inward` is the smallest step that makes an exclusive one so.
fn parse_bound(text: &str, inward: i128) -> Result<i128> {
    let (text, step) = text.strip_prefix('(').map_or((text, 0), |rest| (rest, inward));
    match text {
        "-inf" => Ok(i128::MIN),
        "+inf" | "inf" => Ok(i128::MAX),
        _ => {
            let bound = numbers::parse_column(text);
            // A bound beyond the range of scores may be clipped or refused.
            unspecified_if(matches!(bound, Err(Invalid("out of range"))))?;
            Ok(bound? + step)
        }
    }
}
