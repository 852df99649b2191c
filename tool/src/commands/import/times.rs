//! Times as ISO dates, as Unix numbers, or in a form that the user names.

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime;
use jiff::fmt::temporal::{DateTimeParser, Pieces};
use jiff::tz::{Offset, TimeZone};

use super::Dialect;
use crate::board::Info;
use crate::decimal::{self, ONE};
use crate::terminal::quoted;

/// The server takes no time before this one, in 1973, since it would look like seconds.
const EARLIEST_MICROS: i64 = 100_000_000_000_000;
/// How far ahead of its clock the server lets a time be.
const LEAD_MICROS: i64 = 600_000_000;

pub struct Times<'a> {
    format: Option<&'a str>,
    zone: TimeZone,
    /// A date alone means the start of the board's day of that name.
    day_start: Time,
    now: i64,
}

impl<'a> Times<'a> {
    pub fn new(dialect: &'a Dialect, board: &Info, now: i64) -> Result<Self> {
        let name = dialect.tz.clone().unwrap_or_else(|| board.text("tz"));
        let zone = DateTimeParser::new().parse_time_zone(&name).map_err(|_| {
            anyhow!("{} is not a time zone such as Europe/Paris or +08:00", quoted(&name))
        })?;
        let day_start = board.text("daystart").parse()?;
        Ok(Self { format: dialect.time_format.as_deref(), zone, day_start, now })
    }

    /// In Unix microseconds.
    pub fn read(&self, text: &str) -> Result<i64> {
        ensure!(!text.is_empty(), "the time is empty; fill it in, or use --time-column none");
        let micros = self.parse(text).with_context(|| format!("the time {}", quoted(text)))?;
        ensure!(micros >= EARLIEST_MICROS, "the time {} is before 1973", quoted(text));
        ensure!(micros <= self.now + LEAD_MICROS, "the time {} is in the future", quoted(text));
        Ok(micros)
    }

    fn parse(&self, text: &str) -> Result<i64> {
        if let Some(format) = self.format {
            let parts = strtime::parse(format, text)
                .map_err(|_| anyhow!("it does not fit --time-format"))?;
            if let Some(instant) = parts.timestamp() {
                return Ok(instant.as_microsecond());
            }
            let time = parts.hour().map(|_| parts.to_time()).transpose()?;
            return self.locate(parts.to_date()?, time, parts.offset());
        } else if let Some(micros) = self.iso(text) {
            return micros;
        } else if let Some(micros) = decimal::parse(&text.replace(',', ".")).and_then(unix) {
            return Ok(micros);
        }
        respelled(text).and_then(|text| self.iso(&text)).context(
            "it is neither an ISO date such as 2026-08-22 14:30 nor a Unix time; describe it, as \
             in --time-format '%d/%m/%Y %H:%M', or use --time-column none",
        )?
    }

    fn iso(&self, text: &str) -> Option<Result<i64>> {
        let pieces = Pieces::parse(text).ok()?;
        let offset = pieces.to_numeric_offset();
        // A zone in brackets is followed only through the offset that comes with it.
        let is_located = offset.is_some() || pieces.time_zone_annotation().is_none();
        is_located.then(|| self.locate(pieces.date(), pieces.time(), offset))
    }

    fn locate(&self, date: Date, time: Option<Time>, offset: Option<Offset>) -> Result<i64> {
        let local = date.to_datetime(time.unwrap_or(self.day_start));
        let instant: Timestamp = match (offset, self.zone.to_ambiguous_timestamp(local)) {
            (Some(offset), _) => offset.to_timestamp(local)?,
            (None, instants) if time.is_some() && instants.is_ambiguous() => {
                bail!("a change of the clocks skips or repeats it; add its offset, such as +02:00")
            }
            (None, instants) => instants.compatible()?,
        };
        Ok(instant.as_microsecond())
    }
}

/// The ISO form of a time whose date leaves no doubt about which number is the month.
fn respelled(text: &str) -> Option<String> {
    let forms =
        ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y"];
    forms.into_iter().find_map(|form| {
        let (parts, length) = strtime::BrokenDownTime::parse_prefix(form, text).ok()?;
        let date = parts.to_date().ok().filter(|date| date.year() >= 1000)?;
        let clock = text[length..].replace(" UTC", "Z").replace(" +", "+").replace(" -", "-");
        Some(format!("{date}{clock}"))
    })
}

/// Between 1973 and 5138, a number's size tells seconds from milli-, micro- and nanoseconds.
fn unix(number: i128) -> Option<i64> {
    let years = i128::from(EARLIEST_MICROS)..i128::from(EARLIEST_MICROS) * 1000;
    let readings =
        [ONE / 1_000_000, ONE / 1000, ONE, ONE * 1000].map(|unit| (number + unit / 2) / unit);
    readings.into_iter().find(|micros| years.contains(micros)).map(|micros| micros as i64)
}
