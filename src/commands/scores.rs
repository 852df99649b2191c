//! Commands that write scores.

use super::args::{self, Args, Keyword};
use crate::engine::board::{Action, Aim, Event, Force, Operation, Standing, Update, Writer};
use crate::engine::schedule::PeriodArg;
use crate::engine::value::{Offset, Order, Score, Time};
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, Keyspace, info, now};

/// The options of a write that take a value, or that only make sense together.
struct Options<'a> {
    operation: Operation,
    aim: Aim,
    at: Option<Time>,
    id: Option<&'a [u8]>,
}

impl<'a> Options<'a> {
    fn parse(args: &mut Args<'a>, operation: Operation, now: Time) -> Result<Self> {
        let mut options = Self { operation, aim: Aim::Unsaid, at: None, id: None };
        while let Some(keyword) = args.keyword()? {
            match keyword {
                Keyword::Best => options.operation = Operation::Best,
                Keyword::At => {
                    options.at = Some(Time::parse_event(args.text()?, crate::host::horizon(now))?)
                }
                Keyword::Id => options.id = Some(args.name("id")?),
                Keyword::Period => {
                    options.aim = match args.text()? {
                        all if all.eq_ignore_ascii_case(b"all") => Aim::All,
                        period => Aim::One(PeriodArg::parse(period)?, Force::No),
                    }
                }
                _ => {}
            }
        }
        args.require_not_both(Keyword::WithPrev, Keyword::WithPeriods)?;
        match &mut options.aim {
            _ if !args.has(Keyword::Force) => {}
            Aim::One(_, force) if args.has(Keyword::WithTime) => *force = Force::Restore,
            Aim::One(_, force) => *force = Force::Correct,
            _ => return Err(Error::ForceNeedsPeriod),
        }
        Ok(options)
    }
}

/// The rest of a command that writes one score: `value member [options]`.
fn parse_update<'a>(
    args: &mut Args<'a>,
    operation: Operation,
    now: Time,
) -> Result<(Update<'a>, Options<'a>)> {
    let (value, member) = (Score::parse(args.text()?)?, args.name("member")?);
    let options = Options::parse(args, operation, now)?;
    args.end()?;
    Ok((Update { operation: options.operation, value, member, at: options.at }, options))
}

/// An entry of a batch. Its time may be `*`, for a stamp.
fn parse_entry<'a>(
    operation: Operation,
    value: &Arg,
    member: &'a Arg,
    time: Option<&Arg>,
    now: Time,
) -> Result<Update<'a>> {
    let at = time
        .map(Arg::bytes)
        .filter(|&time| time != b"*")
        .map(|time| Time::parse_event(time, crate::host::horizon(now)));
    Ok(Update {
        operation,
        value: Score::parse(value.bytes())?,
        member: args::name("member", member)?,
        at: at.transpose()?,
    })
}

/// Two elements: the rank and the score.
pub fn reply_standing(ctx: Ctx, order: Order, standing: Option<Standing>) {
    ctx.integer_or_nil(standing.as_ref().and_then(|standing| standing.rank));
    standing.map_or_else(
        || ctx.nil(),
        |standing| crate::query::reply_score(ctx, order, &standing.words),
    );
}

fn action_of(operation: Operation) -> Action {
    if operation == Operation::Increment { Action::IncrBy } else { Action::Set }
}

fn write_one<'a>(
    ctx: Ctx<'a>,
    keyspace: &mut Keyspace<'a>,
    mut args: Args<'a>,
    operation: Operation,
) -> Result<()> {
    let (key, now) = (args.key()?, now());
    let (update, Options { aim, id, .. }) = parse_update(&mut args, operation, now)?;
    keyspace.write(key, action_of(operation), now, |writer| {
        let (target, order) =
            (writer.target(&aim, update.operation)?, writer.board().settings().order);
        let mut plan = writer.plan(&update, id, &aim, target)?;
        let previous = args
            .has(Keyword::WithPrev)
            .then(|| writer.board().standing(target.shown, update.member));
        writer.execute(&mut plan);
        info::REPEATS.add(plan.is_repeat.into());
        if args.has(Keyword::WithPeriods) {
            ctx.array(plan.periods().count());
            for period in plan.periods() {
                ctx.array(3);
                ctx.bulk(&writer.board().schedule().label(period));
                reply_standing(ctx, order, writer.standing(&plan, period));
            }
        } else {
            ctx.array(if previous.is_some() { 4 } else { 2 });
            reply_standing(ctx, order, writer.standing(&plan, target.shown));
            previous.into_iter().for_each(|previous| reply_standing(ctx, order, previous));
        }
        Ok(())
    })
}

pub fn set<'a>(ctx: Ctx<'a>, keyspace: &mut Keyspace<'a>, args: Args<'a>) -> Result<()> {
    write_one(ctx, keyspace, args, Operation::Set)
}

pub fn increment<'a>(ctx: Ctx<'a>, keyspace: &mut Keyspace<'a>, args: Args<'a>) -> Result<()> {
    write_one(ctx, keyspace, args, Operation::Increment)
}

fn write_many<'a>(
    ctx: Ctx<'a>,
    keyspace: &mut Keyspace<'a>,
    mut args: Args<'a>,
    operation: Operation,
) -> Result<()> {
    let (key, now) = (args.key()?, now());
    let Options { operation, aim, .. } = Options::parse(&mut args, operation, now)?;
    let entries =
        args.batch(2 + usize::from(args.has(Keyword::WithTime)), "entries in one command")?;
    let parse = |(index, entry): (usize, &'a [Arg])| {
        parse_entry(operation, &entry[0], &entry[1], entry.get(2), now)
            .map_err(|error| error.in_entry(index))
    };
    let updates = entries.enumerate().map(parse).collect::<Result<Vec<_>>>()?;
    ctx.integer(keyspace.write(key, action_of(operation), now, |writer| {
        writer.update_all(&updates, operation, &aim)
    })?);
    Ok(())
}

pub fn set_many<'a>(ctx: Ctx<'a>, keyspace: &mut Keyspace<'a>, args: Args<'a>) -> Result<()> {
    write_many(ctx, keyspace, args, Operation::Set)
}

pub fn increment_many<'a>(ctx: Ctx<'a>, keyspace: &mut Keyspace<'a>, args: Args<'a>) -> Result<()> {
    write_many(ctx, keyspace, args, Operation::Increment)
}

pub fn increment_all<'a>(
    ctx: Ctx<'a>,
    keyspace: &mut Keyspace<'a>,
    mut args: Args<'a>,
) -> Result<()> {
    let (first, now) = (args.key()?, now());
    let keys: Vec<_> = [first].into_iter().chain(args.other_keys()?).collect();
    let (update, Options { aim, id, .. }) = parse_update(&mut args, Operation::Increment, now)?;
    keyspace.write_all(&keys, Action::IncrBy, now, |writers| {
        Writer::share_stamp(writers);
        let plan = |(writer, key): (&Writer, &&Arg)| {
            let plan = writer
                .target(&aim, update.operation)
                .and_then(|target| Ok((writer.plan(&update, id, &aim, target)?, target)));
            plan.map_err(|error| Error::OnBoard(key.bytes().into(), error.into()))
        };
        let plans = writers.iter().zip(&keys).map(plan).collect::<Result<Vec<_>>>()?;
        info::REPEATS.add(plans.iter().any(|(plan, _)| plan.is_repeat).into());
        ctx.array(writers.len());
        for (writer, (mut plan, target)) in writers.iter_mut().zip(plans) {
            writer.execute(&mut plan);
            ctx.array(2);
            reply_standing(
                ctx,
                writer.board().settings().order,
                writer.standing(&plan, target.shown),
            );
        }
        Ok(())
    })
}

pub fn feed<'a>(ctx: Ctx<'a>, keyspace: &mut Keyspace<'a>, mut args: Args<'a>) -> Result<()> {
    let (key, source, now) = (args.key()?, args.name("source")?, now());
    let parse = |(index, event): (usize, &'a [Arg])| {
        let offset = Offset::parse(event[0].bytes()).map_err(|error| error.in_entry(index))?;
        Ok(Event {
            offset,
            update: parse_entry(Operation::Increment, &event[2], &event[3], Some(&event[1]), now),
        })
    };
    let events = args
        .batch(4, "events in one command")?
        .enumerate()
        .map(parse)
        .collect::<Result<Vec<_>>>()?;
    let fed = keyspace.write(key, Action::Feed, now, |writer| writer.feed(source, &events))?;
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
