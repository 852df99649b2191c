//! The commands that `rankboard reshard` is made of.

use super::args::{Args, Keyword};
use crate::engine::board::Board;
use crate::engine::schedule::Step;
use crate::engine::stored::{self, Action};
use crate::engine::value::Time;
use crate::engine::write::{Copied, Writer};
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, Keyspace, now};
use crate::limits;
use crate::query::sets::Switch;

fn parse_stamp(args: &mut Args) -> Result<Time> {
    let stamp = Time(args.count("stamp", 0)? as i64);
    stamp.is_valid().then_some(stamp).ok_or(Error::CopyLost)
}

fn parse_count(args: &mut Args) -> Result<u16> {
    args.integer("the number of buckets", 2..=limits::BOARDS as u64).map(|count| count as u16)
}

pub fn split(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, step) = (args.key()?, args.text()?);
    let has_more = |args: &Args| args.end().is_err();
    match &step.to_ascii_lowercase()[..] {
        b"state" => {
            args.end()?;
            reply_state(ctx, keyspace.board(key)?);
        }
        b"grow" => {
            let count = parse_count(&mut args)?;
            write(keyspace, key, args, |writer| writer.grow(count))?;
            ctx.ok();
        }
        b"start" => {
            let count = parse_count(&mut args)?;
            let copied = if has_more(&args) {
                let (prefix, id) = (args.name("prefix")?, args.integer("id", 0..=u64::MAX)?);
                write(keyspace, key, args, |writer| writer.start_new_set(count, prefix, id))
            } else {
                write(keyspace, key, args, |writer| writer.start_split(count))
            };
            reply_copied(ctx, &copied?);
        }
        step @ (b"next" | b"pause") => {
            let (cursor, pause) = (parse_stamp(&mut args)?, step == b"pause");
            let copied = write(keyspace, key, args, |writer| writer.copy_next(cursor, pause))?;
            reply_copied(ctx, &copied);
        }
        b"switch" => {
            let mut stamps = Vec::new();
            while has_more(&args) && stamps.len() < limits::BOARDS {
                stamps.push(parse_stamp(&mut args)?);
            }
            args.end()?;
            Switch::run(ctx, keyspace, key, stamps)?;
        }
        b"end" => {
            write(keyspace, key, args, |writer| writer.end_split())?;
            ctx.ok();
        }
        _ => {
            let steps = "state, grow, start, next, pause, switch or end";
            return Err(Error::expected("step", steps, step));
        }
    }
    Ok(())
}

fn write<T>(
    keyspace: &mut Keyspace,
    key: &Arg,
    args: Args,
    write: impl FnOnce(&mut Writer) -> Result<T>,
) -> Result<T> {
    args.end()?;
    keyspace.write(key, Action::Tick, now(), write)
}

fn reply_state(ctx: Ctx, board: Option<&Board>) {
    let Some((board, bucket)) = board.zip(board.and_then(Board::bucket)) else {
        return ctx.nil();
    };
    ctx.array(6);
    ctx.bulk(bucket.set_id.to_string().as_bytes());
    ctx.integer(bucket.number.into());
    ctx.integer(bucket.count.into());
    ctx.integer_or_nil(bucket.growth.map(|growth| growth.from.into()));
    ctx.bulk_or_nil(board.step().map(|step| match step {
        Step::Unsplit => "unsplit",
        Step::Paused => "paused",
        Step::Filling => "filling",
        Step::Switching => "switching",
        Step::Split => "split",
    }));
    ctx.integer(board.stamp().0 as u64);
}

fn reply_copied(ctx: Ctx, Copied { cursor, unread, backlog, changes, chunks }: &Copied) {
    ctx.array(5);
    for number in [cursor.0 as u64, *unread, *backlog as u64, *changes] {
        ctx.integer(number);
    }
    ctx.array(chunks.len());
    chunks.iter().for_each(|chunk| ctx.bulk(chunk));
}

pub fn fill(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, mut stamp, chunk) = (args.key()?, parse_stamp(&mut args)?, args.text()?);
    let is_first = args.keyword()? == Some(Keyword::Replace);
    args.end()?;
    keyspace.restore(key, true, |board, effects| {
        let fill = if is_first { stored::start_filling } else { stored::fill };
        fill(board, stamp, chunk, effects).inspect(|_| stamp = board.stamp())
    })?;
    ctx.integer(stamp.0 as u64);
    Ok(())
}
