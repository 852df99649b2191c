//! Commands that bring data in from elsewhere, or take it there.

use std::ops::Range;

use super::args::Args;
use super::overview::with_board;
use crate::engine::codec::Cursor;
use crate::engine::schedule::PeriodArg;
use crate::engine::stored::{self, Action, ExportCursor};
use crate::engine::value::{Decimal, Span};
use crate::engine::write::{Operation, Scope, Update};
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, Keyspace, Reply, now};
use crate::limits;

/// Reads a little at a time, so that a span with too many bytes is refused before it is all copied.
fn read_sorted_set(
    keyspace: &mut Keyspace,
    name: &Arg,
    positions: Range<u64>,
    ascending: bool,
) -> Result<Vec<Reply>> {
    const STEP: u64 = 128;
    let (mut replies, mut bytes) = (Vec::new(), 0);
    for start in positions.clone().step_by(STEP as usize) {
        let reply =
            keyspace.sorted_set_range(name, start..positions.end.min(start + STEP), ascending)?;
        for member in reply.texts().step_by(2) {
            if member.len() > limits::NAME_BYTES {
                return Err(Error::InSortedSet(
                    member.into(),
                    Error::TooLong("member", member.len()).into(),
                ));
            }
            bytes += member.len();
        }
        if bytes > limits::WRITE_BYTES {
            return Err(Error::TooManyBytes);
        }
        replies.push(reply);
    }
    Ok(replies)
}

fn parse_copied<'a>(member: &'a [u8], score: &[u8]) -> Result<Update<'a>> {
    // Redis 7.0 prints 17 digits, more than the double means.
    let double = str::from_utf8(score).ok().and_then(|score| score.parse().ok());
    let value = Decimal::from_double(double.ok_or_else(|| Error::not_a_number(score))?)?.into();
    Ok(Update::new(Operation::Set, value, member))
}

/// Members get their stamps in the order of the sorted set, which keeps its order among equals.
pub fn from_sorted_set(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, source) = (args.key()?, args.key()?);
    let span = if args.is_at_number() { args.span()? } else { Span::ALL };
    let period =
        args.keyword()?.map(|_| PeriodArg::parse(args.text()?)).transpose()?.unwrap_or_default();
    args.end()?;
    let positions = span.positions(keyspace.sorted_set_len(source)?);
    if positions.end - positions.start > limits::ZSET_STEP {
        return Err(Error::TooMany(
            "members for one step (give from and to)",
            limits::ZSET_STEP as usize,
        ));
    }
    let ascending = keyspace.board(key)?.is_some_and(|board| board.settings().order.ascends(0));
    let replies = read_sorted_set(keyspace, source, positions, ascending)?;
    let texts: Vec<_> = replies.iter().flat_map(Reply::texts).collect();
    let parse = |&[member, score]: &[_; 2]| {
        parse_copied(member, score).map_err(|error| Error::InSortedSet(member.into(), error.into()))
    };
    let updates = texts.as_chunks().0.iter().map(parse).collect::<Result<Vec<_>>>()?;
    let scope = Scope { period: Some(period), ..Scope::default() };
    keyspace.write(key, Action::FromZset, now(), |writer| {
        writer.update_all(&updates, Operation::Set, &scope)
    })?;
    ctx.integer(updates.len() as u64);
    Ok(())
}

pub fn export(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    with_board(keyspace, args, |board, args| {
        let (chunk, next) = stored::export(board, ExportCursor::parse(args.text()?)?.as_ref())?;
        ctx.array(2);
        ctx.bulk(ExportCursor::to_text(next.as_ref()).as_bytes());
        ctx.bulk(&chunk);
        Ok(())
    })
}

pub fn import(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, chunk) = (args.key()?, args.text()?);
    keyspace.restore(key, true, |board, effects| stored::import(board, chunk, effects))?;
    ctx.ok();
    Ok(())
}

pub fn apply(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, journal) = (args.key()?, args.text()?);
    // A master of an earlier version had no such limit.
    if journal.len() > limits::JOURNAL_BYTES && !ctx.must_obey() {
        return Err(Error::TooMany("bytes of changes", limits::JOURNAL_BYTES));
    }
    keyspace.restore(key, false, |board, effects| stored::replay(board, journal, effects))?;
    ctx.ok();
    Ok(())
}
