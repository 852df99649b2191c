//! Commands that change a board's settings and seasons.

use super::args::{Args, Keyword};
use crate::engine::schedule::{Kind, Settings, Zone};
use crate::engine::stored::Action;
use crate::engine::value::{Order, Time};
use crate::error::Result;
use crate::host::{Ctx, Keyspace, now};
use crate::limits;

/// `settings`, with what the remaining arguments say.
fn amend(mut settings: Settings, args: &mut Args) -> Result<Settings> {
    while let Some(keyword) = args.keyword()? {
        let name = keyword.name();
        match keyword {
            Keyword::Order => settings.order = Order::parse(args.text()?)?,
            Keyword::NoTotal => settings.keep.set(Kind::Total, 0),
            Keyword::Force => {}
            Keyword::Tz => settings.calendar.zone = Zone::parse(args.text()?)?,
            Keyword::DayStart => settings.calendar.set_day_start(args.text()?)?,
            Keyword::WeekStart => settings.calendar.set_week_start(args.text()?)?,
            Keyword::Grace => {
                settings.grace_ms = Some(args.integer(name, 0..=limits::DURATION_MS)?)
            }
            Keyword::IdWindow => {
                settings.id_window_ms = args.integer(name, 1..=limits::DURATION_MS)?
            }
            Keyword::Cap => settings.cap = Some(args.integer(name, 1..=limits::ENTRIES)?),
            _ => {
                let kind =
                    Kind::ALL.into_iter().find(|kind| kind.setting().eq_ignore_ascii_case(name));
                let kept = args.integer(name, 1..=limits::KEPT_PERIODS)?;
                settings.keep.set(kind.expect("the other keywords are kinds"), kept as u32);
            }
        }
    }
    args.end()?;
    Ok(settings)
}

pub fn create(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let key = args.key()?;
    let settings = amend(Settings::PLAIN, &mut args)?;
    let created = keyspace.write(key, Action::Create, now(), |writer| writer.create(settings))?;
    ctx.integer(created.into());
    Ok(())
}

pub fn alter(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    keyspace.write(args.key()?, Action::Alter, now(), |writer| {
        let settings = amend(writer.board().settings().clone(), &mut args)?;
        writer.alter(settings, args.has(Keyword::Force))
    })?;
    ctx.ok();
    Ok(())
}

pub fn season(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, name) = (args.key()?, args.text()?);
    let start = args.keyword()?.map(|_| Time::parse(args.text()?)).transpose()?;
    args.end()?;
    keyspace.write(key, Action::Season, now(), |writer| writer.start_season(name, start))?;
    ctx.ok();
    Ok(())
}
