//! One board: which periods it has, and who is in them.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use std::sync::Arc;

use super::Refusal::Invalid;
use super::calendar::{Kind, Period};
use super::numbers::Score;
use super::settings::Settings;
use super::{Bytes, Result, require, unspecified_if};

/// Sorts best first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub score: Score,
    pub time: i64,
    pub member: Bytes,
}

#[derive(Clone, Default)]
pub struct Ranking {
    /// Hidden members too.
    pub entries: BTreeMap<Bytes, Entry>,
    best_dropped: Option<Entry>,
}

#[derive(Clone)]
pub struct Season {
    pub label: Bytes,
    pub start: i64,
    pub last_event: Option<i64>,
}

#[derive(Clone)]
pub struct Id {
    pub arrival: i64,
    /// It has been outside the window, after which the server may or may not hold it.
    pub expired: bool,
}

#[derive(Clone, Default)]
pub struct Board {
    pub created: bool,
    pub settings: Settings,
    pub seasons: Vec<Season>,
    /// By label.
    pub rankings: BTreeMap<Bytes, Arc<Ranking>>,
    pub hidden: BTreeSet<Bytes>,
    /// By member and id.
    pub ids: BTreeMap<(Bytes, Bytes), Id>,
    /// One number, or the two of `ms-seq`.
    pub offsets: BTreeMap<Bytes, Vec<u64>>,
    kept_from: BTreeMap<Kind, i64>,
    /// A kind that is added later has no seals from an earlier, shorter grace.
    sealed_through: BTreeMap<Kind, i64>,
}

impl Board {
    /// Drops and seals periods, and expires ids, for good.
    pub fn age(&mut self, now: i64) {
        let before = self.kept_from.clone();
        for (&kind, &count) in &self.settings.keep {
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
            for &kind in self.settings.keep.keys() {
                let through = self.sealed_through.entry(kind).or_default();
                *through = (now - grace).max(*through);
            }
        }
        for id in self.ids.values_mut() {
            id.expired |= now >= id.arrival + self.settings.id_window();
        }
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
            ..Self::default()
        }
    }

    pub fn adopt(&mut self, settings: Settings) {
        (self.created, self.settings) = (true, settings);
        self.enforce_cap(&Period::total());
    }

    fn season(&self, index: usize) -> Period {
        let Season { label, start, .. } = self.seasons[index].clone();
        let end = self.seasons.get(index + 1).map_or(i64::MAX, |next| next.start);
        Period { kind: Kind::Season, start, end, label }
    }

    /// `None` before the first season.
    pub fn period_at(&self, kind: Kind, time: i64) -> Option<Period> {
        match kind {
            Kind::Total => Some(Period::total()),
            Kind::Season => {
                self.seasons.iter().rposition(|s| s.start <= time).map(|i| self.season(i))
            }
            _ => Some(self.settings.shape.calendar.period_at(kind, time)),
        }
    }

    fn counting_back(&self, kind: Kind, now: i64, count: usize) -> Option<Period> {
        successors(self.period_at(kind, now), |period| self.period_at(kind, period.start - 1))
            .nth(count)
    }

    /// The periods that `time` falls in, longest first, whether they are kept or not.
    pub fn periods_at(&self, time: i64) -> Vec<Period> {
        self.settings.kinds().into_iter().filter_map(|kind| self.period_at(kind, time)).collect()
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
        self.kept_from.get(&period.kind).is_none_or(|&from| period.start >= from)
    }

    fn is_first_season_kept(&self) -> bool {
        self.seasons.is_empty() || self.is_kept(&self.season(0))
    }

    pub fn is_sealed(&self, period: &Period) -> bool {
        self.sealed_through.get(&period.kind).is_some_and(|&through| period.end <= through)
    }

    pub fn is_writable(&self, period: &Period) -> bool {
        self.is_kept(period) && !self.is_sealed(period)
    }

    pub fn entry(&self, period: &Period, member: &[u8]) -> Option<&Entry> {
        self.rankings.get(&period.label)?.entries.get(member)
    }

    /// The entries that are not hidden, in no particular order.
    pub fn ranked(&self, period: &Period) -> impl Iterator<Item = &Entry> + use<'_> {
        let entries = self.rankings.get(&period.label).into_iter().flat_map(|r| r.entries.values());
        entries.filter(|entry| !self.hidden.contains(&entry.member))
    }

    fn ranking_mut(&mut self, period: &Period) -> &mut Ranking {
        Arc::make_mut(self.rankings.entry(period.label.clone()).or_default())
    }

    /// Stores an entry in place of its member's last one, as far as the cap allows. Returns whether
    /// that changed anything.
    pub fn put(&mut self, period: &Period, entry: Entry) -> bool {
        let hidden = self.hidden.contains(&entry.member);
        let ranking = self.ranking_mut(period);
        if !hidden && ranking.best_dropped.as_ref().is_some_and(|dropped| entry >= *dropped) {
            return ranking.entries.remove(&entry.member).is_some();
        }
        let old = ranking.entries.insert(entry.member.clone(), entry.clone());
        self.enforce_cap(period);
        old != Some(entry)
    }

    fn enforce_cap(&mut self, period: &Period) {
        while self.settings.cap.is_some_and(|cap| self.ranked(period).count() > cap) {
            let worst = self.ranked(period).max().unwrap().clone();
            self.ranking_mut(period).best_dropped = self.take(period, &worst.member);
        }
    }

    pub fn take(&mut self, period: &Period, member: &[u8]) -> Option<Entry> {
        self.entry(period, member)?;
        self.ranking_mut(period).entries.remove(member)
    }

    pub fn remove(&mut self, member: &[u8]) -> bool {
        let holders =
            self.rankings.values_mut().filter(|ranking| ranking.entries.contains_key(member));
        holders.filter_map(|ranking| Arc::make_mut(ranking).entries.remove(member)).count() > 0
    }

    pub fn hide(&mut self, member: &[u8]) -> bool {
        self.hidden.insert(member.to_vec())
    }

    pub fn unhide(&mut self, member: &[u8]) -> bool {
        if !self.hidden.remove(member) {
            return false;
        }
        for period in self.periods() {
            if let Some(entry) = self.take(&period, member) {
                self.put(&period, entry);
            }
        }
        true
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
