//! `LB.STORE`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Refusal::Unspecified;
use super::args::Args;
use super::calendar::{Kind, Period};
use super::entries::{Held, Ranking};
use super::view::check_period_form;
use super::{Board, Bytes, Model, Result, require};

impl Model {
    pub(super) fn store(&mut self, destination: &[u8], args: &mut Args) -> Result {
        let key = args.next()?;
        let options = args.options("PERIOD= BEST ACROSS* REPLACE LOCAL")?;
        let words = match options.get("PERIOD", Args::text)? {
            Some(text) => text.splitn(2, "..").map(|word| Some(word.as_bytes())).collect(),
            None => vec![None],
        };
        let boards = self.scope(key, &options)?;
        let mut stored = Board { created: true, ..Board::default() };
        let mut entries = BTreeMap::<Bytes, Held>::new();
        match boards.first() {
            Some(first) => stored.settings.shape.order = first.settings.shape.order.clone(),
            None => words.iter().flatten().try_for_each(|word| check_period_form(word))?,
        }
        for board in &boards {
            require(board.settings.shape == boards[0].settings.shape, "the boards differ")?;
            let is_whole = boards.len() == 1 && words.len() == 1;
            require(is_whole || board.settings.cap.is_none(), "a capped board")?;
            for period in self.periods_to_store(board, boards[0], &words)? {
                for (member, held) in &board.ranking(&period).entries {
                    let mut term = held.clone();
                    match entries.get(member) {
                        _ if board.hidden.contains(member) => continue,
                        Some(held) if options.has("BEST") && held.entry < term.entry => continue,
                        Some(Held { entry: sum, .. }) if !options.has("BEST") => {
                            let order = &board.settings.shape.order;
                            term.entry.score = order.add(&sum.score, &term.entry.score)?;
                            term.entry.time = term.entry.time.max(sum.time);
                        }
                        _ => {}
                    }
                    entries.insert(member.clone(), Held { as_of: term.entry.time, ..term });
                }
            }
        }
        require(self.existing(destination)?.is_none() || options.has("REPLACE"), "it exists")?;
        require(self.board(destination)?.bucket.is_none(), "the destination is a bucket")?;
        require(!boards.is_empty() || self.existing(destination)?.is_none(), "no source")?;
        let is_source = boards.iter().any(|&board| {
            self.boards.get(destination).is_some_and(|held| std::ptr::eq(&**held, board))
        });
        require(
            !is_source || self.board(destination)?.settings.kinds() == [Kind::Total],
            "a source",
        )?;
        let count = entries.len();
        stored.rankings.insert(Period::total().label, Arc::new(Ranking { entries, floor: None }));
        self.boards.insert(destination.to_vec(), Arc::new(stored));
        Ok(count.into())
    }

    /// The periods of `board` that one word or the span between two means on `first`, oldest first.
    fn periods_to_store(
        &self,
        board: &Board,
        first: &Board,
        words: &[Option<&[u8]>],
    ) -> Result<Vec<Period>> {
        let mut ends = Vec::new();
        for &word in words {
            let meant = first.resolve_for_read(word, self.now)?.ok_or(Unspecified)?;
            ends.extend(board.resolve_for_read(Some(&meant.label), self.now)?);
        }
        let [from, to] = &ends[..] else { return Ok(ends) };
        require(from.kind == to.kind && from.kind != Kind::Window && from <= to, "not a span")?;
        Ok(board.periods().range(from..=to).cloned().collect())
    }
}
