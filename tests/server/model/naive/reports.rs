//! What a board says about itself and about one member.

use super::calendar::{Kind, Period};
use super::{ANYTHING, Board, Result, numbers, require};
use crate::support::Reply;

fn bound(time: i64) -> Reply {
    (time != i64::MIN && time != i64::MAX).then(|| numbers::show_time(time)).into()
}

impl Board {
    /// `[rank, score]`
    pub(super) fn standing(&self, period: &Period, member: &[u8]) -> [Reply; 2] {
        let entry = self.entry(period, member);
        let ranked = entry.filter(|_| !self.hidden.contains(member));
        let rank =
            ranked.map(|entry| 1 + self.ranked(period).filter(|other| *other < entry).count());
        [rank.into(), entry.map(|entry| self.settings.shape.order.show(&entry.score)).into()]
    }

    pub(super) fn labelled_standings(&self, periods: &[Period], member: &[u8]) -> Reply {
        let row = |period: &Period| {
            let [rank, score] = self.standing(period, member);
            Reply::Array(vec![Reply::bulk(&period.label), rank, score])
        };
        periods.iter().map(row).collect()
    }

    pub(super) fn standings(&self, member: &[u8], now: i64) -> Reply {
        self.labelled_standings(&self.periods_at(now), member)
    }

    pub(super) fn list_periods(&self, now: i64, max_rows: usize) -> Result {
        let row = |period: Period| {
            let count = self.ranked(&period).count();
            let state = match period.end {
                _ if self.is_sealed(&period) => "sealed",
                end if end <= now => "ended",
                _ => "open",
            };
            let (start, end) = (bound(period.start), bound(period.end));
            let row = vec![Reply::bulk(period.label), start, end, count.into(), Reply::bulk(state)];
            (count > 0).then_some(Reply::Array(row))
        };
        let rows: Vec<_> = self.periods().into_iter().filter_map(row).collect();
        require(rows.len() <= max_rows, "too many rows")?;
        Ok(Reply::Array(rows))
    }

    pub(super) fn offset(&self, source: &[u8]) -> Reply {
        let text =
            |parts: &Vec<u64>| parts.iter().map(u64::to_string).collect::<Vec<_>>().join("-");
        self.offsets.get(source).map(text).map(Reply::bulk).into()
    }

    pub(super) fn info(&self, now: i64) -> Reply {
        let (settings, calendar) = (&self.settings, &self.settings.shape.calendar);
        let milliseconds = |micros: i64| Reply::Int(micros / 1000);
        let ends =
            |period: Period| Reply::Array(vec![Reply::bulk(period.label), bound(period.end)]);
        let offsets = self.offsets.keys().map(|source| (Reply::bulk(source), self.offset(source)));
        let members =
            self.resolve(None, now).unwrap().map_or(0, |period| self.ranked(&period).count());

        let mut fields = vec![(Reply::bulk("order"), Reply::bulk(settings.shape.order.name()))];
        fields.extend(Kind::RECURRING.map(|kind| {
            let kept = settings.keep.get(&kind).copied().unwrap_or(0);
            (Reply::bulk(kind.setting().to_lowercase()), kept.into())
        }));
        let rest = [
            ("nototal", usize::from(settings.no_total).into()),
            ("tz", Reply::bulk(&calendar.zone_name)),
            ("daystart", Reply::bulk(calendar.day_start.strftime("%H:%M").to_string())),
            ("weekstart", Reply::bulk(format!("{:?}", calendar.week_start).to_lowercase())),
            ("grace", settings.grace.map(milliseconds).into()),
            ("cap", settings.cap.into()),
            ("idwindow", milliseconds(settings.id_window())),
            ("current", self.periods_at(now).into_iter().map(ends).collect()),
            ("offsets", Reply::Map(offsets.collect())),
            ("members", members.into()),
            ("hidden", self.hidden.len().into()),
            ("bytes", ANYTHING),
        ];
        fields.extend(rest.map(|(name, value)| (Reply::bulk(name), value)));
        Reply::Map(fields)
    }
}
