//! The settings that `LB.CREATE` and `LB.ALTER` take.

use super::args::{Args, Keyword};
use crate::engine::schedule::{Calendar, Kind, Settings, Window, Zone};
use crate::engine::value::Order;
use crate::error::{Error, Result};
use crate::limits;

type Edit = Box<dyn Fn(&mut Settings)>;

/// What a command's arguments say. It is kept apart from the settings that it will change, since
/// those of a set are known only once its buckets have answered.
#[derive(Default)]
pub struct Amendment {
    edits: Vec<Edit>,
    windows: Vec<Window>,
}

impl Amendment {
    /// Reads the remaining arguments. `other` gets each keyword that is no setting, and reads its value.
    pub fn parse(
        args: &mut Args,
        mut other: impl FnMut(Keyword, &mut Args) -> Result<()>,
    ) -> Result<Self> {
        let mut amendment = Self::default();
        while let Some(keyword) = args.keyword()? {
            if keyword == Keyword::Rolling {
                amendment.windows = parse_windows(args.text()?)?;
            } else if let Some(edit) = parse_edit(keyword, args)? {
                amendment.edits.push(edit);
            } else {
                other(keyword, args)?;
            }
        }
        args.end()?;
        // A list that leaves out a window is more often a stale deploy than a wish to lose it.
        let replaces = args.has(Keyword::Force) && args.command() == "LB.ALTER";
        if args.has(Keyword::Rolling) && replaces {
            amendment.edits.push(Box::new(|settings| settings.windows.clear()));
        } else if args.has(Keyword::Rolling) && amendment.windows.is_empty() {
            return Err(Error::Needs("ROLLING none", "LB.ALTER with FORCE"));
        }
        Ok(amendment)
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.windows.is_empty()
    }

    pub fn apply(&self, mut settings: Settings) -> Result<Settings> {
        self.edits.iter().for_each(|edit| edit(&mut settings));
        self.windows.iter().try_for_each(|&window| settings.add_window(window))?;
        settings.cover_windows();
        Ok(settings)
    }
}

fn edit<T: Clone + 'static>(value: T, set: fn(&mut Settings, T)) -> Edit {
    Box::new(move |settings| set(settings, value.clone()))
}

/// `None` if `keyword` is no setting.
fn parse_edit(keyword: Keyword, args: &mut Args) -> Result<Option<Edit>> {
    let (name, mut calendar) = (keyword.name(), Calendar::DEFAULT);
    Ok(Some(match keyword {
        Keyword::Order => edit(Order::parse(args.text()?)?, |to, order| to.order = order),
        Keyword::NoTotal => edit(0, |to, count| to.keep.set(Kind::Total, count)),
        Keyword::Tz => edit(Zone::parse(args.text()?)?, |to, zone| to.calendar.zone = zone),
        Keyword::DayStart => {
            calendar.set_day_start(args.text()?)?;
            edit(calendar.day_start_minutes, |to, minutes| to.calendar.day_start_minutes = minutes)
        }
        Keyword::WeekStart => {
            calendar.set_week_start(args.text()?)?;
            edit(calendar.week_start_day, |to, day| to.calendar.week_start_day = day)
        }
        Keyword::Grace => {
            edit(args.integer(name, 0..=limits::DURATION_MS)?, |to, ms| to.grace_ms = Some(ms))
        }
        Keyword::IdWindow => {
            edit(args.integer(name, 1..=limits::DURATION_MS)?, |to, ms| to.id_window_ms = ms)
        }
        Keyword::Cap => {
            edit(args.integer(name, 1..=limits::ENTRIES)?, |to, cap| to.cap = Some(cap))
        }
        Keyword::Movement => {
            edit(parse_movement(args.text()?)?, |to, kind| to.movement = Some(kind))
        }
        Keyword::WatchTop => {
            edit(args.integer(name, 1..=limits::REPLY_ROWS)? as u32, |to, rows| {
                to.watch_top = Some(rows)
            })
        }
        Keyword::DropZero => edit(true, |to, is_set| to.drop_zero = is_set),
        Keyword::Dense => edit(true, |to, is_set| to.dense = is_set),
        _ => match Kind::NAMED.iter().find(|kind| kind.setting().eq_ignore_ascii_case(name)) {
            Some(&kind) => {
                let count = args.integer(name, 1..=limits::KEPT_PERIODS)? as u32;
                edit((kind, count), |to, (kind, count)| to.keep.set(kind, count))
            }
            None => return Ok(None),
        },
    }))
}

fn parse_windows(text: &[u8]) -> Result<Vec<Window>> {
    let mut listed = Settings::PLAIN;
    if !text.eq_ignore_ascii_case(b"none") {
        for window in text.split(|&byte| byte == b',') {
            listed.add_window(Window::parse(window.trim_ascii())?)?;
        }
    }
    Ok(listed.windows.to_vec())
}

fn parse_movement(text: &[u8]) -> Result<Kind> {
    let kind = Kind::named(text).filter(|kind| Settings::MOVEMENT_KINDS.contains(kind));
    kind.ok_or_else(|| Error::expected("MOVEMENT", "hourly, daily or weekly", text))
}
