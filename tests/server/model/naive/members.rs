//! Removing, hiding and moving members, and clearing periods.

use std::sync::Arc;

use super::Refusal::Unspecified;
use super::args::Args;
use super::calendar::Period;
use super::view::check_period_form;
use super::{Board, Model, Result, ok, require, unspecified_if};
use crate::support::Reply;

/// The rest of the arguments, among which there must be no option.
fn member_list<'a>(args: &mut Args<'a>) -> Result<Vec<&'a [u8]>> {
    let mut members = vec![args.sought()?];
    while !args.is_empty() {
        members.push(args.sought()?);
    }
    for &[word, value] in members.array_windows() {
        let keyword = word.to_ascii_uppercase();
        let is_numeric = value.first().is_some_and(|byte| b"-0123456789".contains(byte));
        let (is_option, is_doubtful) = match &keyword[..] {
            b"PERIOD" => (
                value.eq_ignore_ascii_case(b"all") || check_period_form(value).is_ok(),
                is_numeric && value.len() >= 4,
            ),
            b"BUCKETS" | b"ACROSS" => (Args::new(&[value.to_vec()]).count().is_ok(), is_numeric),
            _ => (false, false),
        };
        require(!is_option, "an option among the members")?;
        unspecified_if(is_doubtful)?;
    }
    Ok(members)
}

impl Model {
    pub(super) fn each_member(
        &mut self,
        key: &[u8],
        args: &mut Args,
        change: impl Fn(&mut Board, &[u8]) -> bool,
    ) -> Result {
        let (members, board) = (member_list(args)?, self.board_mut(key)?);
        members.iter().try_for_each(|member| board.require_own(member))?;
        Ok(members.into_iter().filter(|member| change(board, member)).count().into())
    }

    /// The period that `word` names, or `None` if the key is missing or no season has begun.
    pub(super) fn named_period(&self, key: &[u8], word: &[u8]) -> Result<Option<Period>> {
        match self.existing(key)? {
            Some(board) => board.resolve(Some(word), self.now),
            None => check_period_form(word).map(|()| None),
        }
    }

    pub(super) fn remove(&mut self, key: &[u8], args: &mut Args) -> Result {
        let periods = self.board(key)?.periods();
        self.each_member(key, args, |board, member| {
            periods.iter().filter(|period| board.remove_from(period, member)).count() > 0
        })
    }

    pub(super) fn remove_from(&mut self, key: &[u8], args: &mut Args) -> Result {
        let period = self.named_period(key, args.next()?)?;
        self.each_member(key, args, |board, member| {
            period.as_ref().is_some_and(|period| board.remove_from(period, member))
        })
    }

    pub(super) fn clear(&mut self, key: &[u8], args: &mut Args) -> Result {
        let word = args.next()?;
        if word.eq_ignore_ascii_case(b"all") {
            let board = self.board_mut(key)?;
            board.rankings.clear();
            board.past.rankings.clear();
        } else if let Some(period) = self.named_period(key, word)? {
            let board = self.board_mut(key)?;
            board.rankings.remove(&period.label);
            board.past.rankings.remove(&period.label);
        }
        Ok(ok())
    }

    pub(super) fn move_member(&mut self, key: &[u8], args: &mut Args) -> Result {
        let (target_key, member) = (args.next()?, args.sought()?);
        let word = args.options("PERIOD=")?.get("PERIOD", Args::next)?;
        require(key != target_key, "a key is named twice")?;
        unspecified_if(word.is_some_and(|word| word.eq_ignore_ascii_case(b"all")))?;
        let only = word.map(|word| self.named_period(key, word)).transpose()?;
        let (source, target) = (self.existing(key)?, self.existing(target_key)?);
        let Some(source) = source else {
            unspecified_if(self.is_guarded(target_key))?;
            return Ok(Reply::Int(0));
        };
        require(target.is_some() || source.bucket.is_none(), "a bucket makes no board")?;
        [Some(source), target]
            .into_iter()
            .flatten()
            .try_for_each(|board| board.require_own(member))?;
        let mut target = target.map_or_else(|| source.emptied(), |board| Board::clone(board));
        let mut source = Board::clone(source);
        require(source.settings.shape == target.settings.shape, "the boards differ")?;
        let only = only.map(|period| period.ok_or(Unspecified)).transpose()?;
        match &only {
            None => require(source.settings.kinds() == target.settings.kinds(), "other kinds")?,
            Some(period) => {
                require(target.settings.kinds().contains(&period.kind), "it lacks the kind")?;
                require(!source.is_sealed(period), "sealed on the source")?;
                // A period that the destination lacks may be an error, or hold nothing to move.
                let there = target.resolve(Some(&period.label), self.now).or(Err(Unspecified))?;
                require(!target.is_sealed(&there.unwrap()), "sealed on the destination")?;
            }
        }

        let changed = source.hand_over(&mut target, member, only.as_ref())?;
        unspecified_if(!changed && self.is_guarded(target_key))?;
        if changed {
            self.boards.insert(key.to_vec(), Arc::new(source));
            self.boards.insert(target_key.to_vec(), Arc::new(target));
        }
        Ok(usize::from(changed).into())
    }
}

impl Board {
    /// Returns whether either board has changed.
    fn hand_over(&mut self, to: &mut Self, member: &[u8], only: Option<&Period>) -> Result<bool> {
        let hidden = self.hidden.contains(member);
        let mut changed = hidden && to.hide(member);
        let mut stays = false;
        for period in self.periods() {
            if self.entry(&period, member).is_none() {
                continue;
            }
            let may_leave = !self.is_sealed(&period) && only.is_none_or(|only| *only == period);
            let there = may_leave.then(|| to.labelled(&period.label)).transpose()?;
            let Some(there) = there.filter(|there| to.is_writable(there)) else {
                stays = true;
                continue;
            };
            require(to.entry(&there, member).is_none(), "the destination has the member")?;
            let held = self.evict(&period, member).unwrap();
            to.count_event(&there, held.entry.time);
            to.put(&there, held);
            require(to.entry(&there, member).is_some(), "the cap drops it")?;
            changed = true;
        }
        if hidden && !stays {
            changed |= self.hidden.remove(member);
        }
        Ok(changed)
    }
}
