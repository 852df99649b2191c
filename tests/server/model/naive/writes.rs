//! The commands that change entries.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Refusal::{Invalid, Unspecified};
use super::args::{Args, Options};
use super::board::{Board, Entry, Id};
use super::calendar::Period;
use super::{ANYTHING, HORIZON, Model, Result, numbers, ok, require, unspecified_if};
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
            && self.is_repeat(event.member, id, now)?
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
            let entry = match self.entry(period, event.member) {
                None => offered.clone(),
                Some(old) => self.update(old, offered.clone(), mode, event.at.is_some())?,
            };
            if self.put(period, entry) {
                self.count_event(period, when);
            }
        }
        Ok(periods)
    }

    fn update(&self, old: &Entry, mut new: Entry, mode: Mode, dated: bool) -> Result<Entry> {
        if mode.best {
            return Ok(new.min(old.clone()));
        }
        if mode.increment {
            new.score = self.settings.shape.order.add(&old.score, &new.score)?;
            new.time = new.time.max(old.time);
        }
        let stale = dated && new.time < old.time;
        Ok(if stale || new.score == old.score { old.clone() } else { new })
    }

    /// Remembers the id if it is new.
    fn is_repeat(&mut self, member: &[u8], id: &[u8], now: i64) -> Result<bool> {
        let name = (member.to_vec(), id.to_vec());
        if let Some(held) = self.ids.get(&name)
            && now < held.arrival + self.settings.id_window()
        {
            unspecified_if(held.expired)?;
            return Ok(true);
        }
        self.ids.insert(name, Id { arrival: now, expired: false });
        Ok(false)
    }

    fn count_event(&mut self, period: &Period, time: i64) {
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

    pub(super) fn feed(&mut self, key: &[u8], args: &mut Args) -> Result {
        let mode = Mode::parse(&Options::default(), true, &*self.board(key)?)?;
        let source = args.name()?;
        require(!args.is_empty(), "an empty batch")?;
        let taken = self.board(key)?.offsets.get(source).cloned();
        let mut previous: Option<Vec<u64>> = None;
        let (mut applied, mut repeats, mut rejected) = (0_usize, 0_usize, Vec::new());
        while !args.is_empty() {
            let text = args.text()?;
            let offset = parse_offset(text)?;
            let same_form =
                [&taken, &previous].into_iter().flatten().all(|other| other.len() == offset.len());
            require(same_form, "two forms of offset")?;
            require(previous.as_ref() < Some(&offset), "the offsets do not rise")?;
            let fields = Args::new(args.take(3)?);
            previous = Some(offset);
            if previous <= taken {
                repeats += 1;
                continue;
            }
            let before = self.boards.clone();
            match self.feed_event(key, fields, mode) {
                Ok(()) => applied += 1,
                Err(Unspecified) => return Err(Unspecified),
                Err(Invalid(_)) => {
                    self.boards = before;
                    rejected.push(Reply::Array(vec![Reply::bulk(text), ANYTHING]));
                }
            }
        }
        self.board_mut(key)?.offsets.insert(source.to_vec(), previous.max(taken).unwrap());
        Ok(Reply::Array(vec![applied.into(), repeats.into(), Reply::Array(rejected)]))
    }

    fn feed_event(&mut self, key: &[u8], mut fields: Args, mode: Mode) -> Result<()> {
        let (at, amount, member) =
            (time_or_star(fields.text()?)?, fields.text()?, fields.member()?);
        self.write(key, Event { amount, member, at }, mode).map(drop)
    }

    pub(super) fn set_offset(&mut self, key: &[u8], args: &mut Args) -> Result {
        let (source, offset) = (args.name()?, args.text()?);
        let offsets = &mut self.board_mut(key)?.offsets;
        match offset {
            "-" => offsets.remove(source),
            _ => offsets.insert(source.to_vec(), parse_offset(offset)?),
        };
        Ok(ok())
    }

    pub(super) fn each_member(
        &mut self,
        key: &[u8],
        args: &mut Args,
        change: fn(&mut Board, &[u8]) -> bool,
    ) -> Result {
        require(!args.is_empty(), "no members")?;
        let board = self.board_mut(key)?;
        let mut changed = 0;
        while !args.is_empty() {
            changed += usize::from(change(board, args.sought()?));
        }
        Ok(changed.into())
    }

    pub(super) fn move_member(&mut self, key: &[u8], args: &mut Args) -> Result {
        let (target_key, member) = (args.next()?, args.sought()?);
        require(key != target_key, "a key is named twice")?;
        let (source, target) = (self.existing(key)?, self.existing(target_key)?);
        let Some(source) = source else {
            return Ok(Reply::Int(0));
        };
        let mut target = target.map_or_else(|| source.emptied(), |board| Board::clone(board));
        let mut source = Board::clone(source);
        require(source.settings.shape == target.settings.shape, "the boards differ")?;
        require(source.settings.kinds() == target.settings.kinds(), "the kinds differ")?;

        let hidden = source.hidden.contains(member);
        let mut changed = hidden && target.hide(member);
        let mut stays = false;
        for period in source.periods() {
            if source.entry(&period, member).is_none() {
                continue;
            }
            let there = if source.is_sealed(&period) {
                None
            } else {
                Some(target.labelled(&period.label)?)
            };
            let Some(there) = there.filter(|there| target.is_writable(there)) else {
                stays = true;
                continue;
            };
            require(target.entry(&there, member).is_none(), "the destination has the member")?;
            let entry = source.take(&period, member).unwrap();
            if target.put(&there, entry.clone()) {
                target.count_event(&there, entry.time);
            }
            changed = true;
        }
        if hidden && !stays {
            changed |= source.hidden.remove(member);
        }
        if changed {
            self.boards.insert(key.to_vec(), Arc::new(source));
            self.boards.insert(target_key.to_vec(), Arc::new(target));
        }
        Ok(usize::from(changed).into())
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
        unspecified_if(key == zset_key)?;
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

fn parse_offset(text: &str) -> Result<Vec<u64>> {
    let part = |digits: &str| {
        let number: u64 = digits.parse().or(Err(Invalid("not an offset")))?;
        unspecified_if(number.to_string() != digits)?;
        Ok(number)
    };
    text.splitn(2, '-').map(part).collect()
}
