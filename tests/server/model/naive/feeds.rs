//! Queues and their offsets.

use std::sync::Arc;

use super::Refusal::{Invalid, Unspecified};
use super::args::Args;
use super::{ANYTHING, Board, Model, Result, WRONG_BUCKET, ok, require, unspecified_if};
use crate::support::Reply;

impl Board {
    /// Refuses a batch that starts at `first` if events before it may be missing.
    fn require_no_gap(&self, source: &[u8], after: Option<&str>, first: &[u64]) -> Result<()> {
        let taken = self.offsets.get(source);
        match (after, taken.zip(self.unconfirmed.get(source))) {
            (Some("-"), _) | (None, None) => Ok(()),
            (Some(after), _) => {
                let after = parse_offset(after)?;
                let is_reached = |taken: &Vec<u64>| taken.len() == after.len() && *taken >= after;
                require(taken.is_some_and(is_reached), "the board is behind AFTER")
            }
            (None, Some((taken, doubt))) => {
                let mut next = taken.clone();
                *next.last_mut().unwrap() = taken.last().unwrap().saturating_add(1);
                if *first <= *next { Ok(()) } else { Err(doubt.refusal("a gap")) }
            }
        }
    }
}

impl Model {
    pub(super) fn feed(&mut self, key: &[u8], args: &mut Args) -> Result {
        let (board, source) = (self.board(key)?, args.name()?);
        require(board.settings.cap.is_none(), "a capped board takes no increments")?;
        let after = args.options("AFTER=")?.get("AFTER", Args::text)?;
        board.require_no_gap(source, after, &parse_offset(args.clone().text()?)?)?;
        let taken = board.offsets.get(source).cloned();
        let mut previous: Option<Vec<u64>> = None;
        let (mut applied, mut repeats, mut rejected) = (0_usize, 0_usize, Vec::new());
        while !args.is_empty() {
            let text = args.text()?;
            let offset = parse_offset(text)?;
            let same_form =
                [&taken, &previous].into_iter().flatten().all(|other| other.len() == offset.len());
            require(same_form, "two forms of offset")?;
            require(previous.as_ref() < Some(&offset), "the offsets do not rise")?;
            let words = args.take(3)?;
            previous = Some(offset);
            // A misrouted event refuses its batch even if this bucket has taken that offset.
            let is_own = board.owns(&words[2]);
            if previous <= taken && is_own {
                repeats += 1;
                continue;
            }
            let before = self.boards.clone();
            match self.feed_event(key, Args::new(words)) {
                Ok(()) => applied += 1,
                Err(Unspecified) => return Err(Unspecified),
                Err(Invalid(WRONG_BUCKET)) => return Err(Invalid(WRONG_BUCKET)),
                Err(Invalid(_)) => {
                    // An event that is both bad and misrouted may be listed, or refuse the batch.
                    unspecified_if(!is_own)?;
                    self.boards = before;
                    rejected.push(Reply::Array(vec![Reply::bulk(text), ANYTHING]));
                }
            }
        }
        let board = self.board_mut(key)?;
        board.offsets.insert(source.to_vec(), previous.max(taken).unwrap());
        board.unconfirmed.remove(source);
        Ok(Reply::Array(vec![applied.into(), repeats.into(), Reply::Array(rejected)]))
    }

    pub(super) fn set_offset(&mut self, key: &[u8], args: &mut Args) -> Result {
        let (source, offset) = (args.name()?, args.text()?);
        unspecified_if(offset == "-" && self.is_guarded(key))?;
        let board = self.board_mut(key)?;
        board.unconfirmed.remove(source);
        match offset {
            "-" => board.offsets.remove(source),
            _ => board.offsets.insert(source.to_vec(), parse_offset(offset)?),
        };
        Ok(ok())
    }

    pub(super) fn offset(&mut self, key: &[u8], args: &mut Args) -> Result {
        let source = args.name()?;
        let offset = self.board(key)?.offset(source);
        if let Some(board) = self.boards.get_mut(key) {
            Arc::make_mut(board).unconfirmed.remove(source);
        }
        Ok(offset)
    }
}

fn parse_offset(text: &str) -> Result<Vec<u64>> {
    let part = |digits: &str| {
        let number: u64 = digits.parse().or(Err(Invalid("not an offset")))?;
        unspecified_if(number.to_string() != digits)?;
        Ok(number)
    };
    text.splitn(2, '-').map(part).collect()
}
