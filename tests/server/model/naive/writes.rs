//! The commands that write scores.

use std::collections::BTreeSet;

use super::Refusal::Invalid;
use super::args::{Args, Options};
use super::board::{Board, Id};
use super::calendar::Period;
use super::entries::{Entry, Held};
use super::{HORIZON, Model, Result, numbers, require, unspecified_if};
use crate::support::Reply;

/// One score or delta for one member.
#[derive(Clone, Copy)]
struct Event<'a> {
    amount: &'a str,
    member: &'a [u8],
    at: Option<i64>,
}

/// How a command's events are to be written.
#[derive(Clone, Copy, Default)]
struct Mode<'a> {
    increment: bool,
    best: bool,
    force: bool,
    /// A forced batch restores an archive, whose times may be stamps from outside the period.
    restoring: bool,
    /// The one period that is named, if any.
    only: Option<&'a [u8]>,
    id: Option<&'a [u8]>,
}

impl<'a> Mode<'a> {
    fn parse(options: &Options<'a>, increment: bool, board: &Board) -> Result<Self> {
        let period = options.get("PERIOD", Args::next)?;
        let mode = Self {
            increment,
            best: options.has("BEST"),
            force: options.has("FORCE"),
            restoring: options.has("FORCE") && options.has("WITHTIME"),
            only: period.filter(|word| !word.eq_ignore_ascii_case(b"all")),
            id: options.get("ID", Args::name)?,
        };
        let deliberate = increment || mode.best || period.is_some();
        require(deliberate || board.settings.kinds().len() == 1, "a set must say PERIOD")?;
        require(!mode.force || mode.only.is_some(), "FORCE needs one period")?;
        require(!increment || board.settings.cap.is_none(), "a capped board takes no increments")?;
        Ok(mode)
    }
}

impl Board {
    /// Returns the periods that the event went to, or that a repeat would have gone to.
    fn write(&mut self, event: Event, mode: Mode, now: i64, stamp: i64) -> Result<Vec<Period>> {
        let amount = self.settings.shape.order.parse_score(event.amount)?;
        let when = event.at.unwrap_or(now);
        require(when <= now + HORIZON, "in the future")?;
        let mut periods = match mode.only {
            None => self.periods_at(when),
            named => {
                let period = self.resolve(named, now)?.ok_or(Invalid("before the first season"))?;
                require(period.start <= now + HORIZON, "the period is in the future")?;

                vec![period]
            }
        };
        periods.retain(|period| mode.force || self.is_writable(period));
        if let Some(id) = mode.id
            && self.is_repeat(event.member, id, now)
        {
            unspecified_if(
                event.at.is_some_and(|at| periods.iter().any(|period| !period.contains(at))),
            )?;
            return Ok(periods);
        }
        require(!periods.is_empty(), "no period takes it")?;
        let fits =
            |at| periods[0].contains(at) || (mode.restoring && at + HORIZON >= periods[0].start);
        require(event.at.is_none_or(fits), "AT is outside the period")?;

        let offered =
            Entry { score: amount, time: event.at.unwrap_or(stamp), member: event.member.to_vec() };
        for period in &periods {
            let held = match self.held(period, event.member) {
                None => Held { entry: offered.clone(), as_of: offered.time },
                Some(old) => self.update(old, offered.clone(), mode, event.at.is_some())?,
            };
            if self.put(period, held) {
                self.count_event(period, when);
            }
        }
        Ok(periods)
    }

    /// `dated` says that the time of `new` is an `AT`, and not a stamp.
    fn update(&self, old: &Held, mut new: Entry, mode: Mode, dated: bool) -> Result<Held> {
        let time = new.time;
        if mode.increment {
            new.score = self.settings.shape.order.add(&old.entry.score, &new.score)?;
            new.time = time.max(old.entry.time);
        }
        let same_score = new.score == old.entry.score;
        Ok(if mode.best || mode.increment {
            let changes = if mode.best { new < old.entry } else { !same_score };
            if changes { Held { entry: new, as_of: time.max(old.as_of) } } else { old.clone() }
        } else if dated && mode.force {
            Held { entry: new, as_of: time }
        } else if (dated && time < old.as_of) || (!dated && same_score) {
            old.clone()
        } else {
            Held { entry: if same_score { old.entry.clone() } else { new }, as_of: time }
        })
    }

    /// Remembers the id if it is new.
    fn is_repeat(&mut self, member: &[u8], id: &[u8], now: i64) -> bool {
        let name = (member.to_vec(), id.to_vec());
        if self.ids.get(&name).is_some_and(|held| !held.expired) {
            return true;
        }
        self.ids.insert(name, Id { arrival: now, expired: false });
        false
    }

    pub(super) fn count_event(&mut self, period: &Period, time: i64) {
        let season = self.seasons.iter_mut().find(|season| season.label == period.label);
        if let Some(season) = season.filter(|_| period.contains(time)) {
            season.last_event = season.last_event.max(Some(time));
        }
    }
}

impl Model {
    /// Writes an event, which uses up a stamp if it has no time and is not refused.
    fn write(&mut self, key: &[u8], event: Event, mode: Mode) -> Result<Vec<Period>> {
        let (now, stamp) = (self.now, self.next_stamp);
        let periods = self.board_mut(key)?.write(event, mode, now, stamp)?;
        self.next_stamp += i64::from(event.at.is_none());
        Ok(periods)
    }

    /// `[rank, score]` in the period that a write replies about.
    fn standing(&self, key: &[u8], member: &[u8], mode: Mode) -> Result<[Reply; 2]> {
        let board = self.boards.get(key).cloned().unwrap_or_default();
        let period = board.resolve(mode.only, self.now)?;
        Ok(period.map_or([Reply::Nil, Reply::Nil], |period| board.standing(&period, member)))
    }

    pub(super) fn write_one(&mut self, key: &[u8], args: &mut Args, increment: bool) -> Result {
        let (amount, member) = (args.text()?, args.member()?);
        let own = if increment { "ID=" } else { "BEST FORCE" };
        let options = args.options(&format!("{own} AT= PERIOD= WITHPREV WITHPERIODS"))?;
        require(!(options.has("WITHPREV") && options.has("WITHPERIODS")), "two forms of reply")?;
        let mode = Mode::parse(&options, increment, &*self.board(key)?)?;
        let before = self.standing(key, member, mode)?;
        let at = options.get("AT", Args::time)?;
        let periods = self.write(key, Event { amount, member, at }, mode)?;
        if options.has("WITHPERIODS") {
            return Ok(self.boards[key].labelled_standings(&periods, member));
        }
        let previous = before.into_iter().filter(|_| options.has("WITHPREV"));
        Ok(self.standing(key, member, mode)?.into_iter().chain(previous).collect())
    }

    pub(super) fn write_batch(&mut self, key: &[u8], args: &mut Args, increment: bool) -> Result {
        let own = if increment { "" } else { "BEST FORCE" };
        let options = args.options(&format!("{own} PERIOD= WITHTIME"))?;
        let mode = Mode::parse(&options, increment, &*self.board(key)?)?;
        require(!args.is_empty(), "an empty batch")?;
        let counted = self.board(key)?.resolve(mode.only, self.now)?;
        let mut added = 0;
        while !args.is_empty() {
            let (amount, member) = (args.text()?, args.member()?);
            let at = if options.has("WITHTIME") { time_or_star(args.text()?)? } else { None };
            let is_in = |model: &Self| {
                let place = model.boards.get(key).zip(counted.as_ref());
                place.is_some_and(|(board, period)| board.entry(period, member).is_some())
            };
            let was_in = is_in(self);
            self.write(key, Event { amount, member, at }, mode)?;
            added += usize::from(!was_in && is_in(self));
        }
        Ok(added.into())
    }

    pub(super) fn increment_all(&mut self, key: &[u8], args: &mut Args) -> Result {
        let keys: Vec<_> =
            [key].into_iter().chain(args.list()?.iter().map(Vec::as_slice)).collect();
        require(BTreeSet::from_iter(&keys).len() == keys.len(), "a key is named twice")?;
        let (amount, member) = (args.text()?, args.member()?);
        let options = args.options("ID= AT=")?;
        let event = Event { amount, member, at: options.get("AT", Args::time)? };
        let increment = |key| {
            let mode = Mode::parse(&options, true, &*self.board(key)?)?;
            self.next_stamp = self.now;
            self.write(key, event, mode)?;
            Ok(Reply::from_iter(self.standing(key, member, mode)?))
        };
        keys.into_iter().map(increment).collect()
    }

    /// One event of a feed: `time delta member`.
    pub(super) fn feed_event(&mut self, key: &[u8], mut fields: Args) -> Result<()> {
        let (at, amount, member) =
            (time_or_star(fields.text()?)?, fields.text()?, fields.member()?);
        let mode = Mode { increment: true, ..Mode::default() };
        self.write(key, Event { amount, member, at }, mode).map(drop)
    }

    pub(super) fn copy_zset(&mut self, key: &[u8], args: &mut Args) -> Result {
        let zset_key = args.next()?;
        require(!self.boards.contains_key(zset_key), "wrong type")?;
        let mut options = args.options("PERIOD=")?;
        let (mut from, mut to) = (1, -1);
        if !args.is_empty() && !options.has("PERIOD") {
            (from, to, options) = (args.integer()?, args.integer()?, args.options("PERIOD=")?);
        }
        let board = self.board(key)?;
        let word = options.get("PERIOD", Args::next)?;
        let default = board.settings.kinds()[0].name().as_bytes();
        let mode = Mode { only: word.or(Some(default)), ..Mode::default() };
        let zset = self.zsets.get(zset_key).cloned().unwrap_or_default();
        let mut seen: Vec<_> = zset.iter().collect();
        if board.settings.shape.order.0[0] < 0 {
            seen.reverse();
        }
        let copied = &seen[numbers::span(from, to, seen.len())?];
        // With nothing to copy, a period or a board that could not take it may pass or not.
        let probe = Event { amount: "0", member: b"", at: None };
        unspecified_if(copied.is_empty() && self.clone().write(key, probe, mode).is_err())?;
        unspecified_if(key == zset_key || (copied.is_empty() && self.is_guarded(key)))?;
        for (score, member) in copied {
            self.write(
                key,
                Event { amount: &numbers::show_decimal(*score), member, at: None },
                mode,
            )?;
        }
        Ok(copied.len().into())
    }
}

fn time_or_star(text: &str) -> Result<Option<i64>> {
    (text != "*").then(|| numbers::parse_time(text)).transpose()
}
