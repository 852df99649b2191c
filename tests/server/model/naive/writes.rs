//! The commands that write scores.

use std::collections::BTreeSet;

use super::args::Args;
use super::calendar::Period;
use super::scoring::{Event, Mode};
use super::{Model, Result, numbers, require, unspecified_if};
use crate::support::Reply;

impl Model {
    /// Writes an event, which uses up a stamp if it has no time and is not refused.
    fn write(&mut self, key: &[u8], event: &Event, mode: Mode) -> Result<Vec<Period>> {
        let (now, stamp) = (self.now, self.next_stamp);
        let periods = self.board_mut(key)?.write(event, mode, now, stamp)?;
        self.boards[key].require_own(event.member)?;
        self.next_stamp += i64::from(event.at.is_none());
        Ok(periods)
    }

    /// `[rank, score]` in the period that a write replies about.
    fn standing(&self, key: &[u8], member: &[u8], mode: Mode) -> Result<[Reply; 2]> {
        let board = self.boards.get(key).cloned().unwrap_or_default();
        let period = board.resolve(mode.only, self.now)?;
        Ok(period
            .map_or([Reply::Nil, Reply::Nil], |period| board.standing(&period, member, mode.ties)))
    }

    pub(super) fn write_one(&mut self, key: &[u8], args: &mut Args, increment: bool) -> Result {
        let (amount, member) = (args.text()?, args.member()?);
        let own = if increment { "ID=" } else { "BEST" };
        let common = "DATA= AT= PERIOD= NX XX KEEPTIME FORCE WITHPREV WITHPERIODS SHARED LOCAL";
        let options = args.options(&format!("{own} {common}"))?;
        options.exclusive("WITHPREV", "WITHPERIODS")?;
        unspecified_if(options.has("XX") && self.is_guarded(key))?;
        let mode = Mode::parse(&options, increment, &*self.board(key)?)?;
        let before = self.standing(key, member, mode)?;
        let (at, data) = (options.get("AT", Args::time)?, options.get("DATA", Args::data)?);
        let mut periods = self.write(key, &Event { amount, member, at, data }, mode)?;
        if options.has("WITHPERIODS") {
            periods.retain(|period| period.kind.is_named());
            periods.extend(self.boards[key].windows(self.now));
            return Ok(self.boards[key].labelled_standings(&periods, member, mode.ties));
        }
        let previous = before.into_iter().filter(|_| options.has("WITHPREV"));
        Ok(self.standing(key, member, mode)?.into_iter().chain(previous).collect())
    }

    pub(super) fn write_batch(&mut self, key: &[u8], args: &mut Args, increment: bool) -> Result {
        let own = if increment { "" } else { "BEST FORCE WITHDATA" };
        let options = args.options(&format!("{own} PERIOD= WITHTIME"))?;
        let mode = Mode::parse(&options, increment, &*self.board(key)?)?;
        require(!args.is_empty(), "an empty batch")?;
        let counted = self.board(key)?.resolve(mode.only, self.now)?;
        let mut added = 0;
        while !args.is_empty() {
            let (amount, member) = (args.text()?, args.member()?);
            let at = if options.has("WITHTIME") { time_or_star(args.text()?)? } else { None };
            let data = options.has("WITHDATA").then(|| args.data()).transpose()?;
            let is_in = |model: &Self| {
                let place = model.boards.get(key).zip(counted.as_ref());
                place.is_some_and(|(board, period)| board.entry(period, member).is_some())
            };
            let was_in = is_in(self);
            self.write(key, &Event { amount, member, at, data }, mode)?;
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
        let event = Event { amount, member, at: options.get("AT", Args::time)?, data: None };
        let increment = |key| {
            let mode = Mode::parse(&options, true, &*self.board(key)?)?;
            self.next_stamp = self.now;
            self.write(key, &event, mode)?;
            Ok(Reply::from_iter(self.standing(key, member, mode)?))
        };
        keys.into_iter().map(increment).collect()
    }

    /// One event of a feed: `time delta member`.
    pub(super) fn feed_event(&mut self, key: &[u8], mut fields: Args) -> Result<()> {
        let (at, amount, member) =
            (time_or_star(fields.text()?)?, fields.text()?, fields.member()?);
        self.write(key, &Event { amount, member, at, data: None }, Mode::increment()).map(drop)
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
        let mode = Mode::set_in(word.unwrap_or(default));
        let zset = self.zsets.get(zset_key).cloned().unwrap_or_default();
        let mut seen: Vec<_> = zset.iter().collect();
        if board.settings.shape.order.0[0] < 0 {
            seen.reverse();
        }
        let copied = &seen[numbers::span(from, to, seen.len())?];
        // With nothing to copy, a period or a board that could not take it may pass or not.
        let probe = Event { amount: "0", ..Event::default() };
        unspecified_if(copied.is_empty() && self.clone().write(key, &probe, mode).is_err())?;
        unspecified_if(key == zset_key || (copied.is_empty() && self.is_guarded(key)))?;
        for (score, member) in copied {
            self.write(
                key,
                &Event { amount: &numbers::show_decimal(*score), member, ..Event::default() },
                mode,
            )?;
        }
        Ok(copied.len().into())
    }
}

fn time_or_star(text: &str) -> Result<Option<i64>> {
    (text != "*").then(|| numbers::parse_time(text)).transpose()
}
