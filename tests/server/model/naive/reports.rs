//! What a board says about itself and about one member.

use super::Refusal::Invalid;
use super::args::Args;
use super::calendar::{Kind, Period};
use super::rows::Ties;
use super::{ANYTHING, Board, Model, Result, numbers, require, unspecified_if};
use crate::support::Reply;

fn bound(time: i64) -> Reply {
    (time != i64::MIN && time != i64::MAX).then(|| numbers::show_time(time)).into()
}

impl Board {
    /// `[rank, score]`
    pub(super) fn standing(
        &self,
        period: &Period,
        member: &[u8],
        ties: Option<Ties>,
    ) -> [Reply; 2] {
        let ranking = self.ranking(period);
        let entry = ranking.entries.get(member).map(|held| &held.entry);
        let ranked = entry.filter(|_| !self.hidden.contains(member));
        let rank =
            ranked.zip(ties).map(|(entry, ties)| ties.rank(entry, self.shown(Some(&ranking))));
        [rank.into(), entry.map(|entry| self.settings.shape.order.show(&entry.score)).into()]
    }

    pub(super) fn labelled_standings(
        &self,
        periods: &[Period],
        member: &[u8],
        ties: Option<Ties>,
    ) -> Reply {
        let row = |period: &Period| {
            let [rank, score] = self.standing(period, member, ties);
            Reply::Array(vec![Reply::bulk(&period.label), rank, score])
        };
        periods.iter().map(row).collect()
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
            (count > 0 && period.kind.is_named()).then_some(Reply::Array(row))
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
        let windows: Vec<_> = settings.windows.iter().map(|window| &window.name[..]).collect();
        let seasons = (0..self.seasons.len()).map(|index| self.season(index));
        let scheduled = seasons.filter(|season| season.start > now).map(|season| {
            Reply::Array(vec![Reply::bulk(season.label), bound(season.start), bound(season.end)])
        });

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
            ("current", self.named_periods_at(now).into_iter().map(ends).collect()),
            ("offsets", Reply::Map(offsets.collect())),
            ("members", members.into()),
            ("hidden", self.hidden.len().into()),
            ("bytes", ANYTHING),
            ("rolling", (!windows.is_empty()).then(|| Reply::bulk(windows.join(","))).into()),
            ("movement", settings.movement.map(|kind| Reply::bulk(kind.name())).into()),
            ("watchtop", settings.watch_top.into()),
            ("dropzero", usize::from(settings.drop_zero).into()),
            ("dense", usize::from(settings.dense).into()),
            ("buckets", self.bucket.as_ref().map(|bucket| bucket.keys.len()).into()),
            ("bucket", self.bucket.as_ref().map(|bucket| bucket.number).into()),
            ("exists", usize::from(!self.is_void()).into()),
            ("scheduled", scheduled.collect()),
        ];
        fields.extend(rest.map(|(name, value)| (Reply::bulk(name), value)));
        Reply::Map(fields)
    }
}

impl Model {
    pub(super) fn standings(&self, key: &[u8], args: &mut Args) -> Result {
        let (member, board) = (args.sought()?, self.overview(key, &args.options("LOCAL")?)?);
        let periods = [board.named_periods_at(self.now), board.windows(self.now)].concat();
        Ok(board.labelled_standings(&periods, member, Some(Ties::Apart)))
    }

    pub(super) fn history(&self, key: &[u8], args: &mut Args) -> Result {
        let (member, word, count) = (args.sought()?, args.text()?, args.count()?);
        let options = args.options("SHARED DENSE LOCAL")?;
        let mut kinds = Kind::RECURRING.into_iter().chain([Kind::Total]);
        let kind = kinds.find(|kind| kind.name().eq_ignore_ascii_case(word));
        let (kind, ties) = (kind.ok_or(Invalid("not a kind"))?, Ties::parse(&options)?);
        require(count >= 1, "no periods")?;
        let board = self.overview(key, &options)?;
        if board.is_void() {
            return Ok(Reply::Array(Vec::new()));
        }
        require(board.settings.kinds().contains(&kind), "the board lacks the kind")?;
        let count = if kind == Kind::Total { 1 } else { count };
        let periods = (0..count).map_while(|back| board.counting_back(kind, self.now, back));
        let periods: Vec<_> = periods.take_while(|period| board.is_kept(period)).collect();
        require(periods.len() <= self.max_rows, "too many rows")?;
        unspecified_if(ties == Ties::Dense && periods.is_empty())?;
        require(ties != Ties::Dense || board.settings.dense, "no dense ranks")?;
        let is_global = board.bucket.is_some() && !options.has("LOCAL");
        require(ties != Ties::Dense || !is_global, "dense ranks are not global")?;
        Ok(board.labelled_standings(&periods, member, Some(ties)))
    }
}
