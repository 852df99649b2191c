//! Commands for the consumers of queues.

use super::args::Args;
use super::overview::with_board;
use super::scores::parse_entry;
use crate::engine::stored::Action;
use crate::engine::value::Offset;
use crate::engine::write::{Event, Operation};
use crate::error::Result;
use crate::host::{Ctx, Keyspace, horizon, info, now};

/// `-` stands for no offset.
fn parse_offset(args: &mut Args) -> Result<Option<Offset>> {
    Some(args.text()?).filter(|&offset| offset != b"-").map(Offset::parse).transpose()
}

pub fn feed(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, source, now) = (args.key()?, args.name("source")?, now());
    let after = args.keyword()?.map(|_| parse_offset(&mut args)).transpose()?;
    let batch = args.batch(4, "events in one command")?;
    let (mut events, horizon) = (Vec::with_capacity(batch.size_hint().0), horizon(now));
    for (index, event) in batch.enumerate() {
        events.push(Event {
            offset: Offset::parse(event[0].bytes()).map_err(|error| error.in_entry(index))?,
            update: parse_entry(
                Operation::Increment,
                &event[2],
                &event[3],
                Some(&event[1]),
                horizon,
            ),
        });
    }
    let fed =
        keyspace.write(key, Action::Feed, now, |writer| writer.feed(source, after, &events))?;
    info::REPEATS.add(fed.repeats as i64);
    info::REJECTED_EVENTS.add(fed.rejected.len() as i64);
    ctx.array(3);
    ctx.integer(fed.applied);
    ctx.integer(fed.repeats);
    ctx.array(fed.rejected.len());
    for (offset, reason) in fed.rejected {
        ctx.array(2);
        ctx.bulk(offset.to_string().as_bytes());
        ctx.bulk(reason.to_string().as_bytes());
    }
    Ok(())
}

pub fn offset(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    with_board(keyspace, args, |board, args| {
        let source = args.name("source")?;
        board.confirm_offset(source);
        ctx.bulk_or_nil(board.offset(source).map(|offset| offset.to_string()));
        Ok(())
    })
}

pub fn set_offset(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, source, offset) = (args.key()?, args.name("source")?, parse_offset(&mut args)?);
    keyspace.write(key, Action::SetOffset, now(), |writer| writer.set_offset(source, offset))?;
    ctx.ok();
    Ok(())
}
