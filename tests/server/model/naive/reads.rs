//! The reads of ranks and rows.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::args::Args;
use super::entries::Entry;
use super::rows::Ties;
use super::settings::Shape;
use super::spans::{Selection, percentile};
use super::view::read_options;
use super::{Bytes, HORIZON, Model, Result, numbers, require, unspecified_if};
use crate::support::{Command, Reply};

const ROW_OPTIONS: &str = "SHARED DENSE WITHTIME WITHMOVE WITHDATA JSON";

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
        let view = self.read(key, args, "SHARED DENSE ESTIMATE")?;
        Ok(view.index_of(member)?.map(|index| view.rank(index)).into())
    }

    pub(super) fn score<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let member = args.sought()?;
        let view = self.read(key, args, "")?;
        Ok(view.find(member)?.map(|(entry, _)| view.settings.shape.order.show(&entry.score)).into())
    }

    pub(super) fn get<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let member = args.sought()?;
        let view = self.read(key, args, "SHARED DENSE WITHMOVE WITHDATA ESTIMATE")?;
        let Some(index) = view.index_of(member)? else {
            return Ok(Reply::Nil);
        };
        let (entry, rank, count) = (&view.entries[index], view.rank(index), view.entries.len());
        // A dense rank does not say how many members are ahead.
        let ahead = if view.ties == Ties::Dense { Ties::Apart } else { view.ties };
        let percentile = percentile(ahead.rank(entry, view.entries.iter()), count);
        let percentile = Reply::bulk(numbers::show_decimal(percentile));
        let fields = [
            ("rank", rank.into()),
            ("score", view.settings.shape.order.show(&entry.score)),
            ("time", numbers::show_time(entry.time)),
            ("count", count.into()),
            ("percentile", view.settings.cap.is_none().then_some(percentile).into()),
        ];
        // No board here is deep enough for an estimate.
        let exact = view.options.has("ESTIMATE").then_some(("exact", Reply::Int(1)));
        let fields = fields.into_iter().chain(view.extras(index)?).chain(exact);
        Ok(Reply::Map(fields.map(|(name, value)| (Reply::bulk(name), value)).collect()))
    }

    pub(super) fn top<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let count = args.count()?;
        let view = self.read(key, args, ROW_OPTIONS)?;
        view.rows(0..count.min(view.entries.len()))
    }

    pub(super) fn range<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let ends = [args.text()?, args.text()?];
        let view = self.read(key, args, &format!("{ROW_OPTIONS} REV BYSCORE LIMIT=="))?;
        let selection = Selection::parse(ends, view.options.has("BYSCORE"))?;
        let span = selection.indexes(&view.entries, &view.settings)?;
        let limit = view.options.get("LIMIT", |args| Ok((args.count()?, args.integer()?)))?;
        require(limit.is_none() || view.options.has("BYSCORE"), "LIMIT needs BYSCORE")?;
        let (offset, count) = limit.unwrap_or((0, -1));
        let listed =
            view.listed(span).into_iter().skip(offset).take(count.try_into().unwrap_or(usize::MAX));
        view.reply(listed.map(|index| view.row(index)).collect::<Result<_>>()?)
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
        let options = read_options(args, &format!("{ROW_OPTIONS} REV"))?;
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
        view.check_unique(&view.entries[last])?;
        let token = format!("cursor{}", self.cursors.len());
        let mut next_page = command.clone();
        next_page.0[2] = token.clone().into();
        let last_row = view.entries[last].clone();
        let cursor =
            Cursor { next_page, label: view.label(), shape: view.settings.shape, last_row };
        self.cursors.push(Arc::new(cursor));
        Ok(Reply::Array(vec![Reply::bulk(token), rows]))
    }

    pub(super) fn around<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let (member, before, after) = (args.sought()?, args.count()?, args.count()?);
        let view = self.read(key, args, &format!("{ROW_OPTIONS} FILL"))?;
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
        let view = self.read(key, args, ROW_OPTIONS)?;
        require(args.next()?.eq_ignore_ascii_case(b"MEMBERS"), "no list")?;
        let mut members = Args::new(args.list()?);
        unspecified_if(members.is_empty() || !args.is_empty())?;
        let mut indexes = BTreeSet::new();
        while !members.is_empty() {
            indexes.extend(view.index_of(members.sought()?)?);
        }
        let list: Vec<_> = indexes.iter().map(|&index| &view.entries[index]).collect();
        let row = |index: usize| {
            let rank = view.ties.rank(&view.entries[index], list.iter().copied());
            Ok([view.row(index)?, vec![rank.into()]].concat())
        };
        view.reply(indexes.into_iter().map(row).collect::<Result<_>>()?)
    }

    pub(super) fn card<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        Ok(self.read(key, args, "")?.entries.len().into())
    }

    pub(super) fn count<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let selection = Selection::parse([args.text()?, args.text()?], true)?;
        let view = self.read(key, args, "")?;
        Ok(selection.indexes(&view.entries, &view.settings)?.len().into())
    }

    pub(super) fn rank_of<'a>(&'a self, key: &[u8], args: &mut Args<'a>) -> Result {
        let text = args.text()?;
        let view = self.read(key, args, "SHARED DENSE AT= MEMBER=")?;
        unspecified_if(text.contains('#') && view.entries.is_empty())?;
        let score = view.settings.shape.order.parse_score(text)?;
        let (at, member) =
            (view.options.get("AT", Args::time)?, view.options.get("MEMBER", Args::sought)?);
        unspecified_if(at > Some(self.now + HORIZON))?;
        let after_every_member = vec![u8::MAX; 5000];
        let (time, member) = match (at, member) {
            _ if view.ties != Ties::Apart => (i64::MIN, Vec::new()),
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
        Ok((!view.is_after_floor(&key)).then(|| view.ties.rank(&key, view.entries.iter())).into())
    }
}
