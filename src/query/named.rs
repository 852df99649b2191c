//! The boards of a global read beside their keys, so that an error about one of them can name it.

use super::keys::BoardKey;
use super::local::Local;
use crate::engine::board::Board;
use crate::engine::schedule::PeriodArg;
use crate::engine::value::Time;
use crate::error::{Error, Result};
use crate::host::Keyspace;

/// The boards under `names`. After each key is opened, `check` gets it and whether it exists.
pub fn open<'k>(
    keyspace: &'k mut Keyspace,
    names: &[BoardKey],
    mut check: impl FnMut(&mut Keyspace, &BoardKey, bool) -> Result<()>,
) -> Result<Vec<Option<&'k Board>>> {
    let mut next = 0;
    let boards = keyspace.boards(names.iter().map(|name| &*name.key), |keyspace, index, exists| {
        check(keyspace, &names[index], exists).inspect(|()| next = index + 1)
    });
    boards.map_err(|error| match names.get(next) {
        Some(name) => error.at_board(name.key.bytes()),
        None => error,
    })
}

pub struct Named<'n, 'k> {
    pub names: &'n [BoardKey],
    /// The result of [`open`].
    pub boards: &'n [Option<&'k Board>],
    /// The index of the command's key, which decides the period.
    pub home: Option<usize>,
    /// The index of a board to leave out.
    pub skip: Option<usize>,
}

impl<'k> Named<'_, 'k> {
    /// The indexes of the boards that exist, apart from the command's own.
    pub fn indexes(&self) -> impl Iterator<Item = usize> {
        let is_other = |index| Some(index) != self.home && Some(index) != self.skip;
        (0..self.boards.len()).filter(move |&index| self.boards[index].is_some() && is_other(index))
    }

    pub fn in_period(&self, period: &PeriodArg, now: Time) -> Result<Local<'k>> {
        let mut others = Vec::with_capacity(self.boards.len());
        others.extend(self.indexes().filter_map(|index| self.boards[index]));
        let home = self.home.and_then(|home| self.boards[home]);
        Local::many(home, &others, period, now).map_err(|error| self.blame(error, period, now))
    }

    /// Names the first board that fails by itself, or beside the one that decides the period.
    #[cold]
    fn blame(&self, error: Error, period: &PeriodArg, now: Time) -> Error {
        let all = self.home.into_iter().chain(self.indexes());
        let mut all = all.filter_map(|index| Some((index, self.boards[index]?))).peekable();
        let first = all.peek().map(|&(_, board)| board);
        let culprit = all.find_map(|(index, board)| {
            Some(
                Local::many(first, &[board], period, now)
                    .err()?
                    .at_board(self.names[index].key.bytes()),
            )
        });
        culprit.unwrap_or(error)
    }
}
