//! The settings that `LB.CREATE` and `LB.ALTER` take.

use super::args::{Args, Keyword};
use crate::engine::schedule::{Kind, Settings, Window, Zone};
use crate::engine::value::Order;
use crate::error::{Error, Result};
use crate::limits;

/// `settings`, with what the remaining arguments say. `other` gets each keyword that is no setting,
/// and reads its value.
pub fn amend(
    mut settings: Settings,
    args: &mut Args,
    mut other: impl FnMut(Keyword, &mut Args) -> Result<()>,
) -> Result<Settings> {
    let mut windows = None;
    while let Some(keyword) = args.keyword()? {
        let name = keyword.name();
        match keyword {
            Keyword::Order => settings.order = Order::parse(args.text()?)?,
            Keyword::NoTotal => settings.keep.set(Kind::Total, 0),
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
            Keyword::Rolling => windows = Some(args.text()?),
            Keyword::Movement => settings.movement = Some(parse_movement(args.text()?)?),
            Keyword::WatchTop => {
                settings.watch_top = Some(args.integer(name, 1..=limits::REPLY_ROWS)? as u32)
            }
            Keyword::DropZero => settings.drop_zero = true,
            Keyword::Dense => settings.dense = true,
            _ => match Kind::NAMED.iter().find(|kind| kind.setting().eq_ignore_ascii_case(name)) {
                Some(&kind) => {
                    settings.keep.set(kind, args.integer(name, 1..=limits::KEPT_PERIODS)? as u32)
                }
                None => other(keyword, args)?,
            },
        }
    }
    args.end()?;
    if let Some(windows) = windows {
        // A list that leaves out a window is more often a stale deploy than a wish to lose it.
        if args.has(Keyword::Force) {
            settings.windows.clear();
        }
        for window in windows.split(|&byte| byte == b',') {
            settings.add_window(Window::parse(window.trim_ascii())?)?;
        }
    }
    settings.cover_windows();
    Ok(settings)
}

fn parse_movement(text: &[u8]) -> Result<Kind> {
    let kind = Kind::named(text).filter(|kind| Settings::MOVEMENT_KINDS.contains(kind));
    kind.ok_or_else(|| Error::expected("MOVEMENT", "hourly, daily or weekly", text))
}
