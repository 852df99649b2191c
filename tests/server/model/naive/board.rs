//! One board, and which periods it has.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use std::mem;
use std::sync::Arc;

use super::Refusal::Invalid;
use super::calendar::{Kind, Period};
use super::entries::Ranking;
use super::movement::Past;
use super::seasons::Season;
use super::sets::Bucket;
use super::settings::Settings;
use super::{Bytes, Doubt, MINUTE, Result, require, unspecified_if};

#[derive(Clone)]
pub struct Id {
    pub arrival: i64,
    /// It has been outside the window, and a wider window does not bring it back.
    pub expired: bool,
}

#[derive(Clone, Default)]
pub struct Board {
    pub created: bool,
    pub settings: Settings,
    pub bucket: Option<Bucket>,
    pub seasons: Vec<Season>,
    /// By label.
    pub rankings: BTreeMap<Bytes, Arc<Ranking>>,
    pub past: Past,
    pub hidden: BTreeSet<Bytes>,
    /// By member and id.
    pub ids: BTreeMap<(Bytes, Bytes), Id>,
    /// One number, or the two of `ms-seq`.
    pub offsets: BTreeMap<Bytes, Vec<u64>>,
    /// The sources whose offset came from elsewhere, and has not been asked for since.
    pub unconfirmed: BTreeMap<Bytes, Doubt>,
    pub(super) kept_from: BTreeMap<Kind, i64>,
    /// The minute and the retention for which that was worked out.
    pub(super) last_counted: (i64, BTreeMap<Kind, usize>),
    /// A kind that is added later has no seals from an earlier, shorter grace.
    pub(super) sealed_through: BTreeMap<Kind, i64>,
}

impl Board {
    /// Drops and seals periods, and expires ids, for good.
    pub fn age(&mut self, now: i64) {
        let before = self.kept_from.clone();
        self.kept_from.retain(|kind, _| self.settings.keep.contains_key(kind));
        // Counting back is slow, and calendar periods start only on whole minutes.
        let counted = (now / MINUTE, self.settings.keep.clone());
        let is_news = mem::replace(&mut self.last_counted, counted.clone()) != counted;
        for (&kind, &count) in
            counted.1.iter().filter(|(kind, _)| is_news || **kind == Kind::Season)
        {
            if let Some(oldest) = self.counting_back(kind, now, count - 1) {
                let from = self.kept_from.entry(kind).or_insert(oldest.start);
                *from = oldest.start.max(*from);
            }
        }
        if self.kept_from != before {
            let labels: Vec<_> = self.periods().into_iter().map(|period| period.label).collect();
            self.rankings.retain(|label, _| labels.contains(label));
        }
        if let Some(grace) = self.settings.grace {
            for index in 0..self.seasons.len() {
                self.seasons[index].is_sealed |= self.season(index).end <= now - grace;
            }
            for &kind in self.settings.keep.keys().filter(|kind| kind.is_named()) {
                let through = self.sealed_through.entry(kind).or_default();
                *through = (now - grace).max(*through);
            }
        }
        for id in self.ids.values_mut() {
            id.expired |= now >= id.arrival + self.settings.id_window();
        }
        self.renew_past(now);
    }

    pub fn has_entries(&self) -> bool {
        self.rankings.values().any(|ranking| !ranking.entries.is_empty())
    }

    /// Whether nothing but expired ids could be keeping the key alive.
    pub fn may_be_gone(&self) -> bool {
        !self.created
            && !self.has_entries()
            && self.hidden.is_empty()
            && self.offsets.is_empty()
            && self.ids.values().all(|id| id.expired)
    }

    pub fn is_void(&self) -> bool {
        self.may_be_gone() && self.ids.is_empty()
    }

    /// A board with the same settings, seasons and seals, and nobody on it.
    pub fn emptied(&self) -> Self {
        Self {
            created: self.created,
            settings: self.settings.clone(),
            seasons: self
                .seasons
                .iter()
                .map(|season| Season { last_event: None, ..season.clone() })
                .collect(),
            kept_from: self.kept_from.clone(),
            sealed_through: self.sealed_through.clone(),
            past: self.past.emptied(),
            ..Self::default()
        }
    }

    pub fn unconfirm_sources(&mut self, doubt: Doubt) {
        self.unconfirmed = self.offsets.keys().map(|source| (source.clone(), doubt)).collect();
    }

    pub fn adopt(&mut self, settings: Settings) {
        (self.created, self.settings) = (true, settings);
        self.enforce_cap(&Period::total());
    }

    pub(super) fn season(&self, index: usize) -> Period {
        let Season { label, start, until, .. } = self.seasons[index].clone();
        let end = self.seasons.get(index + 1).map_or(i64::MAX, |next| next.start);
        Period { kind: Kind::Season, start, end: end.min(until.unwrap_or(end)), label }
    }

    /// For seasons, the last that has begun, and `None` before the first.
    pub fn period_at(&self, kind: Kind, time: i64) -> Option<Period> {
        match kind {
            Kind::Total => Some(Period::total()),
            Kind::Season => {
                self.seasons.iter().rposition(|s| s.start <= time).map(|i| self.season(i))
            }
            _ => Some(self.settings.shape.calendar.period_at(kind, time)),
        }
    }

    pub(super) fn counting_back(&self, kind: Kind, now: i64, count: usize) -> Option<Period> {
        let before = |period: &Period| self.period_at(kind, period.start.saturating_sub(1));
        successors(self.period_at(kind, now), before).nth(count)
    }

    /// The periods that `time` falls in, longest first, whether they are kept or not.
    pub fn periods_at(&self, time: i64) -> Vec<Period> {
        self.settings.kinds().into_iter().filter_map(|kind| self.period_at(kind, time)).collect()
    }

    /// Those of them that replies show.
    pub fn named_periods_at(&self, time: i64) -> Vec<Period> {
        self.periods_at(time).into_iter().filter(|period| period.kind.is_named()).collect()
    }

    /// The kept periods that have been written to, in the order of `LB.PERIODS`.
    pub fn periods(&self) -> BTreeSet<Period> {
        let periods = self.rankings.keys().filter_map(|label| self.labelled(label).ok());
        periods.filter(|period| self.is_kept(period)).collect()
    }

    pub fn labelled(&self, label: &[u8]) -> Result<Period> {
        if label == b"total" {
            Ok(Period::total())
        } else if let Some(index) = self.seasons.iter().position(|season| season.label == label) {
            Ok(self.season(index))
        } else {
            self.settings.shape.calendar.labelled(&String::from_utf8_lossy(label))
        }
    }

    /// What `PERIOD word`, or its absence, means now. `None` is the time before the first season.
    pub fn resolve(&self, word: Option<&[u8]>, now: i64) -> Result<Option<Period>> {
        let kinds = self.settings.kinds();
        let Some(word) = word else {
            return Ok(self.period_at(kinds[0], now));
        };
        let (kind, period) = if word.eq_ignore_ascii_case(b"total") {
            (Kind::Total, Some(Period::total()))
        } else if let Some((kind, back)) = relative(word)? {
            require(self.settings.keep.get(&kind).is_some_and(|&kept| back < kept), "not kept")?;
            let period = self.counting_back(kind, now, back);
            require(period.is_some() || self.is_first_season_kept(), "no longer kept")?;
            (kind, period)
        } else {
            let period = self.labelled(word)?;
            (period.kind, Some(period))
        };
        require(kinds.contains(&kind), "the board lacks the kind")?;
        require(period.as_ref().is_none_or(|period| self.is_kept(period)), "no longer kept")?;
        Ok(period)
    }

    pub fn is_kept(&self, period: &Period) -> bool {
        let from = self.kept_from.get(&period.kind);
        self.settings.kinds().contains(&period.kind)
            && from.is_none_or(|&from| period.start >= from)
    }

    fn is_first_season_kept(&self) -> bool {
        self.seasons.is_empty() || self.is_kept(&self.season(0))
    }

    pub fn is_sealed(&self, period: &Period) -> bool {
        match self.seasons.iter().find(|season| season.label == period.label) {
            Some(season) => season.is_sealed,
            None => {
                self.sealed_through.get(&period.kind).is_some_and(|&through| period.end <= through)
            }
        }
    }

    pub fn is_writable(&self, period: &Period) -> bool {
        self.is_kept(period) && !self.is_sealed(period)
    }
}

/// `daily` or `daily-2`, as a kind and how far back.
pub fn relative(word: &[u8]) -> Result<Option<(Kind, usize)>> {
    let word = String::from_utf8_lossy(word).to_lowercase();
    let (name, back) = word.split_once('-').unwrap_or((&word, "0"));
    let Some(kind) = Kind::RECURRING.into_iter().find(|kind| kind.name() == name) else {
        return Ok(None);
    };
    unspecified_if(word.ends_with("-0"))?;
    Ok(Some((kind, back.parse().or(Err(Invalid("not a distance")))?)))
}
