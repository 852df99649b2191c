//! Commands with which support staff put entries right.

use super::args::{Args, Keyword, Selection};
use crate::engine::ranking::Ranking;
use crate::engine::schedule::PeriodArg;
use crate::engine::stored::Action;
use crate::engine::value::Order;
use crate::error::{Error, Result};
use crate::host::{Ctx, Keyspace, now};

pub fn set_data(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, member, data) = (args.key()?, args.name("member")?, args.name("data")?);
    let period = args.keyword()?.map(|_| args.period_or_all()).transpose()?.flatten();
    args.end()?;
    ctx.integer(keyspace.write(key, Action::SetData, now(), |writer| {
        writer.set_data(member, data, period.as_ref())
    })?);
    Ok(())
}

pub fn merge(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, from, into) = (args.key()?, args.name("member")?, args.name("member")?);
    let best = args.keyword()?.is_some();
    args.end()?;
    ctx.integer(
        keyspace.write(key, Action::Merge, now(), |writer| writer.merge(from, into, best))?,
    );
    Ok(())
}

pub fn remove_range(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, ends, mut period) = (args.key()?, [args.text()?, args.text()?], PeriodArg::Default);
    while let Some(keyword) = args.keyword()? {
        if keyword == Keyword::Period {
            period = PeriodArg::parse(args.text()?)?;
        }
    }
    args.end()?;
    let selection = Selection::parse(ends, args.has(Keyword::ByScore))?;
    let pick = |order: Order, ranking: &Ranking| match selection {
        Selection::Ranks(span) => span.positions(ranking.len()),
        Selection::Scores(min, max) => {
            let [start, end] = order.enclose(min, max).map(|key| ranking.count_before(&key));
            start..end
        }
    };
    let removed = keyspace.write(key, Action::RemRange, now(), |writer| {
        if writer.board().settings().bucket.is_some() && !args.has(Keyword::Local) {
            return Err(Error::RangeOfSet);
        }
        if matches!(selection, Selection::Ranks(span) if span.has_percent())
            && writer.board().settings().cap.is_some()
        {
            return Err(Error::CappedPercent);
        }
        writer.remove_range(&period, pick)
    })?;
    ctx.integer(removed);
    Ok(())
}
