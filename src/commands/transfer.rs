//! Commands that bring data in from elsewhere, or take it there.

use super::args::Args;
use super::overview::with_board;
use crate::engine::board::{Action, Aim, ExportCursor, Force, Operation, Update};
use crate::engine::codec::Cursor;
use crate::engine::schedule::PeriodArg;
use crate::engine::value::{Decimal, Span};
use crate::error::{Error, Result};
use crate::host::{Ctx, Keyspace, now};
use crate::limits;

fn parse_copied<'a>(member: &'a [u8], score: &[u8]) -> Result<Update<'a>> {
    if member.len() > limits::NAME_BYTES {
        return Err(Error::TooLong("member", member.len()));
    }
    // Redis 7.0 prints 17 digits, more than the double means.
    let double = str::from_utf8(score).ok().and_then(|score| score.parse().ok());
    let value = Decimal::from_double(double.ok_or_else(|| Error::not_a_number(score))?)?.into();
    Ok(Update { operation: Operation::Set, value, member, at: None })
}

/// Members get their stamps in the order of the sorted set, which keeps its order among equals.
pub fn from_sorted_set<'a>(
    ctx: Ctx<'a>,
    keyspace: &mut Keyspace<'a>,
    mut args: Args<'a>,
) -> Result<()> {
    let (key, source) = (args.key()?, args.key()?);
    let span = if args.is_at_number() { args.span()? } else { Span::ALL };
    let which =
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
    let range = keyspace.sorted_set_range(source, positions, ascending)?;
    let copied = keyspace.write(key, Action::FromZset, now(), |writer| {
        let texts: Vec<_> = range.iter().flat_map(|reply| reply.texts()).collect();
        let parse = |pair: &[_]| {
            parse_copied(pair[0], pair[1])
                .map_err(|error| Error::InSortedSet(pair[0].into(), error.into()))
        };
        let updates = texts.chunks_exact(2).map(parse).collect::<Result<Vec<_>>>()?;
        writer.update_all(&updates, Operation::Set, &Aim::One(which, Force::No))?;
        Ok(updates.len())
    })?;
    ctx.integer(copied as u64);
    Ok(())
}

pub fn export(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    with_board(keyspace, args, |board, args| {
        let (chunk, next) = board.export(ExportCursor::parse(args.text()?)?.as_ref())?;
        ctx.array(2);
        ctx.bulk(ExportCursor::to_text(next.as_ref()).as_bytes());
        ctx.bulk(&chunk);
        Ok(())
    })
}

pub fn import<'a>(ctx: Ctx<'a>, keyspace: &mut Keyspace<'a>, mut args: Args<'a>) -> Result<()> {
    let (key, chunk) = (args.key()?, args.text()?);
    keyspace.absorb(key, |board| board.import(chunk))?;
    ctx.ok();
    Ok(())
}

pub fn apply<'a>(ctx: Ctx<'a>, keyspace: &mut Keyspace<'a>, mut args: Args<'a>) -> Result<()> {
    let (key, journal) = (args.key()?, args.text()?);
    keyspace.absorb(key, |board| board.replay(journal))?;
    ctx.ok();
    Ok(())
}
