//! Commands that change a board's settings and seasons, or empty it.

use super::args::{Args, Keyword};
use super::settings::amend;
use crate::engine::schedule::Settings;
use crate::engine::stored::Action;
use crate::engine::value::Time;
use crate::error::Result;
use crate::host::{Ctx, Keyspace, now};

pub fn create(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let key = args.key()?;
    let settings = amend(Settings::PLAIN, &mut args, |_, _| Ok(()))?;
    let created = keyspace.write(key, Action::Create, now(), |writer| writer.create(settings))?;
    ctx.integer(created.into());
    Ok(())
}

pub fn alter(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    keyspace.write(args.key()?, Action::Alter, now(), |writer| {
        let settings = amend(writer.board().settings().clone(), &mut args, |_, _| Ok(()))?;
        writer.alter(settings, args.has(Keyword::Force))
    })?;
    ctx.ok();
    Ok(())
}

pub fn season(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, name) = (args.key()?, args.text()?);
    let (mut start, mut end) = (None, None);
    while let Some(keyword) = args.keyword()? {
        *(if keyword == Keyword::At { &mut start } else { &mut end }) =
            Some(Time::parse(args.text()?)?);
    }
    args.end()?;
    keyspace.write(key, Action::Season, now(), |writer| writer.start_season(name, start, end))?;
    ctx.ok();
    Ok(())
}

pub fn clear(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, period) = (args.key()?, args.period_or_all()?);
    keyspace.write(key, Action::Clear, now(), |writer| writer.clear(period.as_ref()))?;
    ctx.ok();
    Ok(())
}
