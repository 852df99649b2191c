//! Commands that write scores.

use super::args::{self, Args, Keyword};
use crate::engine::board::{LabelledStanding, Standing};
use crate::engine::stored::Action;
use crate::engine::value::{Order, Score, Time};
use crate::engine::write::{Conditions, Force, Operation, Report, Scope, Update, Updated, Writer};
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, Keyspace, horizon, info, now};
use crate::query::reply_score;

/// What the options of a write say.
struct Options<'a> {
    operation: Operation,
    scope: Scope,
    at: Option<Time>,
    id: Option<&'a [u8]>,
    data: Option<&'a [u8]>,
}

impl<'a> Options<'a> {
    #[inline(always)]
    fn parse(args: &mut Args<'a>, operation: Operation, now: Time) -> Result<Self> {
        let mut options = Self { operation, scope: Scope::IMPLIED, at: None, id: None, data: None };
        if let Some(first) = args.keyword()? {
            options.read(first, args, now)?;
        }
        Ok(options)
    }

    /// Reads all the options, given the keyword of the first.
    #[inline(never)]
    fn read(&mut self, first: Keyword, args: &mut Args<'a>, now: Time) -> Result<()> {
        let mut next = Some(first);
        while let Some(keyword) = next {
            match keyword {
                Keyword::Best => self.operation = Operation::Best,
                Keyword::At => self.at = Some(Time::parse_event(args.text()?, horizon(now))?),
                Keyword::Id => self.id = Some(args.name("id")?),
                Keyword::Data => self.data = Some(args.name("data")?),
                Keyword::Period => {
                    (self.scope.period, self.scope.is_implied) = (args.period_or_all()?, false)
                }
                _ => {}
            }
            next = args.keyword()?;
        }
        args.require_not_both(Keyword::WithPrev, Keyword::WithPeriods)?;
        args.require_not_both(Keyword::Nx, Keyword::Xx)?;
        if args.has(Keyword::Force) {
            if self.scope.period.is_none() && self.operation != Operation::Increment {
                return Err(Error::ForceNeedsPeriod);
            }
            self.scope.force =
                if args.has(Keyword::WithTime) { Force::Restore } else { Force::Correct };
            if self.operation == Operation::Set {
                self.operation = Operation::ForcedSet;
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn parse_value_and_member<'a>(args: &mut Args<'a>) -> Result<(Score, &'a [u8])> {
    Ok((Score::parse(args.text()?)?, args.name("member")?))
}

/// Reads the options of a command that writes one score.
#[inline(always)]
fn parse_update<'a>(
    args: &mut Args<'a>,
    operation: Operation,
    value: Score,
    member: &'a [u8],
    now: Time,
) -> Result<(Update<'a>, Conditions<'a>, Scope)> {
    let Options { operation, scope, at, id, data } = Options::parse(args, operation, now)?;
    args.end()?;
    let exists = (args.has(Keyword::Nx) || args.has(Keyword::Xx)).then(|| args.has(Keyword::Xx));
    let update =
        Update { operation, value, member, at, data, keep_time: args.has(Keyword::KeepTime) };
    Ok((update, Conditions { id, exists }, scope))
}

/// An entry of a batch. Its time may be `*`, for a stamp.
#[inline(always)]
pub fn parse_entry<'a>(
    operation: Operation,
    value: &Arg,
    member: &'a Arg,
    time: Option<&Arg>,
    horizon: Time,
) -> Result<Update<'a>> {
    let update =
        Update::new(operation, Score::parse(value.bytes())?, args::name("member", member)?);
    let at = time.map(Arg::bytes).filter(|&time| time != b"*");
    Ok(Update { at: at.map(|time| Time::parse_event(time, horizon)).transpose()?, ..update })
}

/// Two elements: the rank and the score.
#[inline(always)]
pub fn reply_standing(ctx: Ctx, order: Order, standing: &Option<Standing>) {
    ctx.integer_or_nil(standing.as_ref().and_then(|standing| standing.rank));
    match standing {
        Some(standing) => reply_score(ctx, order, &standing.words),
        None => ctx.nil(),
    }
}

/// `[[label, rank, score], ...]`.
pub fn reply_by_period(ctx: Ctx, order: Order, standings: &[LabelledStanding]) {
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
    let (value, member) = parse_value_and_member(&mut args)?;
    let updated = &mut Updated::default();
    let (action, mut report) = (action_of(operation), Report::default());
    // Nearly every write has no options. Given constants, the compiler drops the code that they need.
    if args.has_more() {
        let (update, conditions, scope) = parse_update(&mut args, operation, value, member, now)?;
        [report.previous, report.each_period, report.shared, report.local] =
            [Keyword::WithPrev, Keyword::WithPeriods, Keyword::Shared, Keyword::Local]
                .map(|flag| args.has(flag));
        keyspace.write(
            key,
            action,
            now,
            #[inline(always)]
            |writer| writer.update(&update, conditions, &scope, report, updated),
        )?;
        info::REPEATS.add(updated.is_repeat.into());
    } else {
        keyspace.write(
            key,
            action,
            now,
            #[inline(always)]
            |writer| {
                let update = Update::new(operation, value, member);
                writer.update(
                    &update,
                    Conditions::default(),
                    &Scope::IMPLIED,
                    Report::default(),
                    updated,
                )
            },
        )?;
    }
    if let Some(periods) = &updated.periods {
        reply_by_period(ctx, updated.order, periods);
        return Ok(());
    }
    ctx.array(if report.previous { 4 } else { 2 });
    reply_standing(ctx, updated.order, &updated.standing);
    if report.previous {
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
    let (with_time, with_data) = (args.has(Keyword::WithTime), args.has(Keyword::WithData));
    let entries =
        args.batch(2 + usize::from(with_time) + usize::from(with_data), "entries in one command")?;
    let (mut updates, horizon) = (Vec::with_capacity(entries.size_hint().0), horizon(now));
    for (index, entry) in entries.enumerate() {
        let update = parse_entry(
            operation,
            &entry[0],
            &entry[1],
            entry.get(2).filter(|_| with_time),
            horizon,
        );
        let data =
            entry.last().filter(|_| with_data).map(|data| args::name("data", data)).transpose();
        let update = update.and_then(|update| Ok(Update { data: data?, ..update }));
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
    let (value, member) = parse_value_and_member(&mut args)?;
    let (update, conditions, _) =
        parse_update(&mut args, Operation::Increment, value, member, now)?;
    let updated = keyspace.write_all(&keys, Action::IncrBy, now, |writers| {
        let blame = |(index, error): (usize, Error)| error.on_board(keys[index].bytes());
        Writer::update_each(writers, &update, conditions).map_err(blame)
    })?;
    info::REPEATS.add(updated.iter().any(|updated| updated.is_repeat).into());
    ctx.array(updated.len());
    for updated in &updated {
        ctx.array(2);
        reply_standing(ctx, updated.order, &updated.standing);
    }
    Ok(())
}
