//! `LB.SETDATA`, `LB.MERGE` and `LB.REMRANGE`.

use super::args::Args;
use super::entries::Held;
use super::spans::Selection;
use super::{Board, Model, Result, require};

impl Board {
    /// What the entry of `into` becomes.
    fn merged(&self, mut from: Held, into: Option<&Held>, best: bool) -> Result<Held> {
        let Some(into) = into else { return Ok(from) };
        from.as_of = from.as_of.max(into.as_of);
        if best && into.entry <= from.entry {
            return Ok(Held { as_of: from.as_of, ..into.clone() });
        } else if !best {
            from.entry.score =
                self.settings.shape.order.add(&from.entry.score, &into.entry.score)?;
            from.entry.time = from.entry.time.max(into.entry.time);
            from.data = into.data.clone().or(from.data);
        }
        Ok(from)
    }
}

impl Model {
    pub(super) fn set_data(&mut self, key: &[u8], args: &mut Args) -> Result {
        let (member, data) = (args.sought()?, args.data()?);
        let word = args.options("PERIOD=")?.get("PERIOD", Args::next)?;
        let word = word.filter(|word| !word.eq_ignore_ascii_case(b"all"));
        let only = word.map(|word| self.named_period(key, word)).transpose()?;
        let (board, mut count) = (self.board_mut(key)?, 0_usize);
        board.require_own(member)?;
        for period in board.periods() {
            let is_meant = only.as_ref().is_none_or(|only| only.as_ref() == Some(&period));
            if let Some(held) = board.held_mut(&period, member).filter(|_| is_meant) {
                held.data = data.clone();
                count += usize::from(period.kind.is_named());
            }
        }
        Ok(count.into())
    }

    pub(super) fn merge(&mut self, key: &[u8], args: &mut Args) -> Result {
        let (from, into, best) =
            (args.sought()?, args.member()?, args.options("BEST")?.has("BEST"));
        let (board, mut count) = (self.board_mut(key)?, 0_usize);
        require(board.owns(from) && board.owns(into), "a member belongs elsewhere")?;
        require(from != into, "one member")?;
        require(board.hidden.contains(from) == board.hidden.contains(into), "one is hidden")?;
        require(best || board.settings.cap.is_none(), "a capped board takes no sums")?;
        for period in board.periods() {
            let held = board.held(&period, from).cloned();
            board.remove_from(&period, from);
            if let Some(mut held) = held {
                held.entry.member = into.to_vec();
                let merged = board.merged(held, board.held(&period, into), best)?;
                if board.drops(&merged.entry.score) {
                    board.evict(&period, into);
                } else {
                    board.put(&period, merged);
                }
                count += usize::from(period.kind.is_named());
            }
        }
        Ok(count.into())
    }

    pub(super) fn remove_range(&mut self, key: &[u8], args: &mut Args) -> Result {
        let ends = [args.text()?, args.text()?];
        let options = args.options("BYSCORE PERIOD= LOCAL")?;
        let selection = Selection::parse(ends, options.has("BYSCORE"))?;
        let board = self.board(key)?;
        require(board.bucket.is_none() || options.has("LOCAL"), "a span of a set")?;
        let period = match options.get("PERIOD", Args::next)? {
            Some(word) => self.named_period(key, word)?,
            None => board.resolve(None, self.now)?,
        };
        let mut entries: Vec<_> = period.iter().flat_map(|p| board.ranked(p)).cloned().collect();
        entries.sort();
        let span = selection.indexes(&entries, &board.settings)?;
        for entry in &entries[span.clone()] {
            self.board_mut(key)?.evict(period.as_ref().unwrap(), &entry.member);
        }
        Ok(span.len().into())
    }
}
