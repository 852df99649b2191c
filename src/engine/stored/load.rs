//! Building a board from the untrusted chunks of an RDB file or a `DUMP`.

use super::format::Format;
use super::journal::Effects;
use crate::engine::board::{Board, Change, Origin};
use crate::engine::ranking::{Builder, Ranking};
use crate::engine::schedule::Period;
use crate::error::{Error, Result};

/// Leaves are checked and then built into a tree from the bottom up, which is several times faster
/// than putting their entries.
pub struct Loader {
    format: Format,
    board: Board,
    building: Option<(Period, Builder)>,
}

impl Loader {
    pub fn new(format: Format) -> Self {
        Self { format, board: Board::default(), building: None }
    }

    pub fn read(&mut self, chunk: &[u8]) -> Result<()> {
        let is_leaf = |change: &Change| matches!(change, Change::Leaf(..));
        for run in self.format.chunk_changes(chunk)?.chunk_by(|a, b| !is_leaf(a) && !is_leaf(b)) {
            let leaf =
                if let [Change::Leaf(period, leaf)] = *run { Some((period, leaf)) } else { None };
            if self.building.as_ref().map(|(period, _)| *period) != leaf.map(|(period, _)| period) {
                self.finish_ranking()?;
            }
            self.board.validate(Origin::Snapshot, run.iter().map(Ok))?;
            match leaf {
                Some((period, leaf)) => {
                    self.building.get_or_insert_with(|| (period, Builder::default())).1.push(leaf)
                }
                None => Effects::default().apply(&mut self.board, run.iter().cloned()),
            }
        }
        Ok(())
    }

    fn finish_ranking(&mut self) -> Result<()> {
        let Some((period, builder)) = self.building.take() else {
            return Ok(());
        };
        let ranking =
            builder.finish().ok_or(Error::Damaged("entries are repeated or out of order"))?;
        let board = &mut self.board;
        let overlaps = |hidden: &Ranking| {
            let (few, many) =
                if hidden.len() < ranking.len() { (hidden, &ranking) } else { (&ranking, hidden) };
            few.members(0..u64::MAX).any(|member| many.find(member).is_some())
        };
        let fits = board.ranking(period).is_none()
            && board.floor(period).is_none()
            && board.settings().cap.is_none_or(|cap| ranking.len() <= cap)
            && !board.hidden().is_some_and(overlaps);
        if !fits {
            return Err(Error::Damaged("a ranking does not fit the board"));
        }
        board.adopt(period, ranking);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Board> {
        self.finish_ranking()?;
        Some(self.board)
            .filter(|board| !board.is_void())
            .ok_or(Error::Damaged("the board is empty"))
    }
}
