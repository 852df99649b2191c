//! The boards of a global read beside their keys, so that an error about one of them can name it.

use super::expected::{Expected, Tally};
use super::keys::BoardKey;
use super::local::Local;
use crate::engine::board::Board;
use crate::engine::schedule::PeriodArg;
use crate::engine::value::Time;
use crate::error::{Error, Result};
use crate::host::{Arg, Flags, Keyspace, slot_of};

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

/// Opens the boards on this node, for a command through `key`. `None` if the cluster's masters must be asked for them.
pub fn open_all<'a>(
    keyspace: &'a mut Keyspace,
    flags: Flags,
    key: &Arg,
    names: &[BoardKey],
) -> Result<Option<Vec<Option<&'a Board>>>> {
    if !are_here(flags, key.bytes(), names) {
        return Ok(None);
    }
    let boards = open(keyspace, names, |keyspace, name, exists| {
        if exists || !flags.is_cluster() || flags.is_replica() {
            return Ok(());
        }
        require_here(keyspace, &[key, &name.key])
    })?;
    // A missing board may have left with its slot, which a replica cannot know.
    if flags.is_cluster() && flags.is_replica() && boards.iter().any(Option::is_none) {
        return Ok(None);
    }
    Ok(Some(boards))
}

/// Whether a command through `key` can open all of `names`.
pub fn are_here(flags: Flags, key: &[u8], names: &[BoardKey]) -> bool {
    let slot = flags.is_cluster().then(|| slot_of(key));
    slot.is_none_or(|slot| names.iter().all(|name| name.slot == slot))
}

/// Fails unless this node serves `keys`, which share a slot. The server will not run a command on
/// them if the slot is another node's, or is migrating and one of them may have left.
pub fn require_here(keyspace: &mut Keyspace, keys: &[&Arg]) -> Result<()> {
    keyspace
        .call(c"EXISTS", keys)
        .map(drop)
        .ok_or(Error::TryAgain("a board is moving to another node, or its node is down"))
}

pub struct Named<'n, 'k> {
    pub names: &'n [BoardKey],
    /// The result of [`open`].
    pub boards: &'n [Option<&'k Board>],
    /// The index of the command's key, which decides the period.
    pub home: Option<usize>,
    /// The index of a board to leave out.
    pub skip: Option<usize>,
    pub expected: Expected,
}

/// The boards that a read counts, in its period.
pub struct Counted<'k> {
    pub local: Local<'k>,
    /// The index of the board that has decided the period.
    pub first: Option<usize>,
    pub tally: Option<Tally>,
}

impl<'k> Named<'_, 'k> {
    /// Calls `visit` with each board that counts, and its index. The command's own comes first.
    #[inline(always)]
    fn for_each(&self, mut visit: impl FnMut(usize, &'k Board)) -> Result<()> {
        if let Some(home) = self.home
            && let Some(board) = self.expected.admit(&self.names[home], self.boards[home])?
        {
            visit(home, board);
        }
        let [home, skip] = [self.home, self.skip].map(|index| index.unwrap_or(usize::MAX));
        for (index, (name, &board)) in self.names.iter().zip(self.boards).enumerate() {
            if index != home
                && index != skip
                && let Some(board) = self.expected.admit(name, board)?
            {
                visit(index, board);
            }
        }
        Ok(())
    }

    pub fn in_period(&self, period: &PeriodArg, now: Time) -> Result<Counted<'k>> {
        let (mut boards, mut first) = (Vec::with_capacity(self.boards.len()), None);
        self.for_each(|index, board| {
            first.get_or_insert(index);
            boards.push(board);
        })?;
        let tally = self.expected.tally(&boards, period, now)?;
        let (home, others) = boards.split_at((first.is_some() && first == self.home).into());
        let local = Local::many(home.first().copied(), others, period, now);
        Ok(Counted { local: local.map_err(|error| self.blame(error, period, now))?, first, tally })
    }

    /// Names the first board that fails by itself, or beside the one that decides the period.
    #[cold]
    fn blame(&self, error: Error, period: &PeriodArg, now: Time) -> Error {
        let (mut first, mut culprit) = (None, None);
        _ = self.for_each(|index, board| {
            let failure =
                Local::many(Some(*first.get_or_insert(board)), &[board], period, now).err();
            culprit = culprit
                .take()
                .or(failure.map(|error| error.at_board(self.names[index].key.bytes())));
        });
        culprit.unwrap_or(error)
    }
}
