//! Commands that write scores.

use super::args::{self, Args, Keyword};
use crate::engine::board::Standing;
use crate::engine::schedule::PeriodArg;
use crate::engine::stored::Action;
use crate::engine::value::{Order, Score, Time};
use crate::engine::write::{Force, Operation, Report, Scope, Update, Writer};
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, Keyspace, horizon, info, now};
use crate::query::reply_score;

/// The options of a write that take a value, or that only make sense together.
struct Options<'a> {
    operation: Operation,
    scope: Scope,
    at: Option<Time>,
    id: Option<&'a [u8]>,
}

impl<'a> Options<'a> {
    #[inline]
    fn parse(args: &mut Args<'a>, operation: Operation, now: Time) -> Result<Self> {
        let mut options = Self { operation, scope: Scope::Unspecified, at: None, id: None };
        while let Some(keyword) = args.keyword()? {
            options.take(keyword, args, now)?;
        }
        args.require_not_both(Keyword::WithPrev, Keyword::WithPeriods)?;
        if args.has(Keyword::Force) {
            let Scope::One(_, force) = &mut options.scope else {
                return Err(Error::ForceNeedsPeriod);
            };
            *force = if args.has(Keyword::WithTime) { Force::Restore } else { Force::Correct };
            if options.operation == Operation::Set {
                options.operation = Operation::ForcedSet;
            }
        }
        Ok(options)
    }

    fn take(&mut self, keyword: Keyword, args: &mut Args<'a>, now: Time) -> Result<()> {
        match keyword {
            Keyword::Best => self.operation = Operation::Best,
            Keyword::At => self.at = Some(Time::parse_event(args.text()?, horizon(now))?),
            Keyword::Id => self.id = Some(args.name("id")?),
            Keyword::Period => {
                self.scope = match args.text()? {
                    all if all.eq_ignore_ascii_case(b"all") => Scope::All,
                    period => Scope::One(PeriodArg::parse(period)?, Force::No),
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The rest of a command that writes one score: `value member [options]`.
#[inline]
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
#[inline]
pub fn parse_entry<'a>(
    operation: Operation,
    value: &Arg,
    member: &'a Arg,
    time: Option<&Arg>,
    horizon: Time,
) -> Result<Update<'a>> {
    let at = time.map(Arg::bytes).filter(|&time| time != b"*");
    Ok(Update {
        operation,
        value: Score::parse(value.bytes())?,
        member: args::name("member", member)?,
        at: at.map(|time| Time::parse_event(time, horizon)).transpose()?,
    })
}

/// Two elements: the rank and the score.
#[inline]
pub fn reply_standing(ctx: Ctx, order: Order, standing: &Option<Standing>) {
    ctx.integer_or_nil(standing.as_ref().and_then(|standing| standing.rank));
    match standing {
        Some(standing) => reply_score(ctx, order, &standing.words),
        None => ctx.nil(),
    }
}

/// `[[label, rank, score], ...]`.
pub fn reply_by_period(ctx: Ctx, order: Order, standings: &[(Vec<u8>, Option<Standing>)]) {
    ctx.array(standings.len());
    for (label, standing) in standings {
        ctx.array(3);
        ctx.bulk(label);
        reply_standing(ctx, order, standing);
    }
}

fn action_of(operation: Operation) -> Action {
    if operation == Operation::Increment { Action::IncrBy } else { Action::Set }
}

fn write_one(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    mut args: Args,
    operation: Operation,
) -> Result<()> {
    let (key, now) = (args.key()?, now());
    let (update, Options { scope, id, .. }) = parse_update(&mut args, operation, now)?;
    let report = match (args.has(Keyword::WithPrev), args.has(Keyword::WithPeriods)) {
        (true, _) => Report::WithPrevious,
        (_, true) => Report::EachPeriod,
        _ => Report::Standing,
    };
    let write = |writer: &mut Writer| writer.update(&update, id, &scope, report);
    let updated = &keyspace.write(key, action_of(operation), now, write)?;
    info::REPEATS.add(updated.is_repeat.into());
    if report == Report::EachPeriod {
        reply_by_period(ctx, updated.order, &updated.periods);
        return Ok(());
    }
    ctx.array(if report == Report::WithPrevious { 4 } else { 2 });
    reply_standing(ctx, updated.order, &updated.standing);
    if report == Report::WithPrevious {
        reply_standing(ctx, updated.order, &updated.previous);
    }
    Ok(())
}

pub fn set(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    write_one(ctx, keyspace, args, Operation::Set)
}

pub fn increment(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    write_one(ctx, keyspace, args, Operation::Increment)
}

fn write_many(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    mut args: Args,
    operation: Operation,
) -> Result<()> {
    let (key, now) = (args.key()?, now());
    let Options { operation, scope, .. } = Options::parse(&mut args, operation, now)?;
    let entries =
        args.batch(2 + usize::from(args.has(Keyword::WithTime)), "entries in one command")?;
    let (mut updates, horizon) = (Vec::with_capacity(entries.size_hint().0), horizon(now));
    for (index, entry) in entries.enumerate() {
        let update = parse_entry(operation, &entry[0], &entry[1], entry.get(2), horizon);
        updates.push(update.map_err(|error| error.in_entry(index))?);
    }
    let write = |writer: &mut Writer| writer.update_all(&updates, operation, &scope);
    ctx.integer(keyspace.write(key, action_of(operation), now, write)?);
    Ok(())
}

pub fn set_many(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    write_many(ctx, keyspace, args, Operation::Set)
}

pub fn increment_many(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    write_many(ctx, keyspace, args, Operation::Increment)
}

pub fn increment_all(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (first, now) = (args.key()?, now());
    let keys: Vec<_> = [first].into_iter().chain(args.other_keys()?).collect();
    let (update, Options { id, .. }) = parse_update(&mut args, Operation::Increment, now)?;
    let updated = keyspace.write_all(&keys, Action::IncrBy, now, |writers| {
        let blame = |(index, error): (usize, Error)| {
            Error::OnBoard(keys[index].bytes().into(), error.into())
        };
        Writer::update_each(writers, &update, id).map_err(blame)
    })?;
    info::REPEATS.add(updated.iter().any(|updated| updated.is_repeat).into());
    ctx.array(updated.len());
    for updated in &updated {
        ctx.array(2);
        reply_standing(ctx, updated.order, &updated.standing);
    }
    Ok(())
}
