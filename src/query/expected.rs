//! The check that the boards of a read are the buckets of one set, and that they agree.

use serde::{Deserialize, Serialize};

use super::keys::BoardKey;
use crate::engine::board::Board;
use crate::engine::schedule::{Bucket, Clear, Kind, Period, PeriodArg, Shares};
use crate::engine::value::Time;
use crate::error::{Error, Result};

const HALF_SWITCHED: Error = Error::TryAgain("a bucket of the set is being split");
pub const HALF_CLEARED: Error = Error::TryAgain(
    "LB.CLEAR has reached only some buckets of the set; if it did not reply OK, repeat it",
);
pub const HALF_CHANGED: Error = Error::TryAgain(
    "the buckets of the set differ in their season or settings; if LB.SEASON, LB.ALTER or LB.CREATE did not reply OK, repeat it",
);

/// What the boards of a read must be.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Expected {
    /// Boards in no set. With `BUCKETS` through a missing key, this has the key's number.
    Loose(Option<u16>),
    Set {
        id: u64,
        shares: Shares,
    },
}

/// What some buckets of a set say about their state. Tallies add up over nodes.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The weight of the shares that they hold.
    pub weight: u64,
    rules: Rules,
    /// The fewest clears that any has taken, and how many all must have taken for this read.
    clears_taken: u32,
    clears_needed: u32,
}

/// What decides a bucket's answer, and would not be missed if it differed from that of the others.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Rules {
    /// The period from which the read's is counted, unless the calendar alone decides it.
    current: Option<Period>,
    drops_zero: bool,
}

impl Expected {
    /// For a read of all the buckets of a set.
    pub fn set_of(bucket: &Bucket) -> Self {
        Self::Set { id: bucket.set_id, shares: Shares { count: bucket.count, only: None } }
    }

    /// Checks what was found under `name`. Returns the board if the read counts it.
    #[inline(always)]
    pub fn admit<'b>(self, name: &BoardKey, board: Option<&'b Board>) -> Result<Option<&'b Board>> {
        match (self, board.and_then(Board::bucket)) {
            (Self::Loose(_), None) => Ok(board),
            // The buckets of a set have one prefix, which the command's key has been checked for.
            (Self::Set { id, .. }, Some(bucket))
                if bucket.set_id == id && Some(bucket.number) == name.number =>
            {
                Ok(board.filter(|_| bucket.is_counted()))
            }
            _ => Err(self.refusal(name.key.bytes(), board)),
        }
    }

    /// [`Expected::admit`] for each of `names`. Returns the boards that the read counts.
    pub fn admit_all<'b>(
        self,
        names: &[BoardKey],
        boards: Vec<Option<&'b Board>>,
    ) -> Result<Vec<&'b Board>> {
        let admitted = names.iter().zip(boards).map(|(name, board)| self.admit(name, board));
        admitted.filter_map(Result::transpose).collect()
    }

    #[cold]
    fn refusal(self, key: &[u8], board: Option<&Board>) -> Error {
        match (self, board.and_then(Board::bucket)) {
            (Self::Loose(Some(missing)), Some(bucket))
                if missing < bucket.count && bucket.belongs_under(key) =>
            {
                Error::LostBucket(bucket.key(missing)[..].into())
            }
            (Self::Loose(_), _) => Error::BucketAmongBoards(key.into()),
            (Self::Set { .. }, _) if board.is_none() => Error::LostBucket(key.into()),
            (Self::Set { .. }, _) => Error::ForeignBucket(key.into()),
        }
    }

    /// The tally of admitted boards for a read of `period`. `None` if no bucket is among them.
    pub fn tally(self, boards: &[&Board], period: &PeriodArg, now: Time) -> Result<Option<Tally>> {
        let (Self::Set { shares, .. }, Some(first)) = (self, boards.first()) else {
            return Ok(None);
        };
        let read = first.schedule().resolve(period, now).ok();
        let is_affected = |clear: Clear| match (clear.period, period) {
            (None, _) => true,
            (Some(cleared), PeriodArg::Window(window)) => cleared.kind == window.step,
            (cleared, _) => cleared == read,
        };
        let mut sum = None;
        for (board, bucket) in boards.iter().filter_map(|board| Some((board, board.bucket()?))) {
            let schedule = board.schedule();
            let current = match period {
                PeriodArg::Default => Some(schedule.default_period(now)),
                PeriodArg::Back(Kind::Season, _) => Some(schedule.period_at(Kind::Season, now)),
                _ => None,
            };
            let drops_zero = schedule.settings.drop_zero && matches!(period, PeriodArg::Window(_));
            let needed = |clear: Clear| clear.number - u32::from(!is_affected(clear));
            let tally = Tally {
                weight: shares.weight_in(bucket),
                rules: Rules { current, drops_zero },
                clears_taken: bucket.clears(),
                clears_needed: bucket.last_clear.map_or(0, needed),
            };
            sum = Some(tally.plus(sum)?);
        }
        Ok(sum)
    }

    /// Checks the tally of all the boards of a read.
    pub fn require_complete(self, tally: Option<Tally>) -> Result<()> {
        match self {
            Self::Set { shares, .. } if tally.is_none_or(|sum| sum.weight != shares.weight()) => {
                Err(HALF_SWITCHED)
            }
            _ => Ok(()),
        }
    }

    /// Whether `tally` is that of the one bucket that can hold `member`.
    pub fn is_home_of(self, member: &[u8], tally: Option<Tally>) -> bool {
        matches!((self, tally), (Self::Set { shares, .. }, Some(tally)) if tally.weight == shares.weight_of(member))
    }
}

/// For a read of several periods, any of which the last clear may have emptied.
pub fn require_cleared_alike(boards: &[&Board]) -> Result<()> {
    let clears = |board: &Board| board.bucket().map(Bucket::clears);
    let is_alike = boards.array_windows().all(|&[one, next]| clears(one) == clears(next));
    is_alike.ok_or(HALF_CLEARED)
}

impl Tally {
    /// Fails if the two disagree in something that the read depends on.
    #[inline]
    pub fn plus(self, other: Option<Self>) -> Result<Self> {
        let Some(other) = other else { return Ok(self) };
        let sum = Self {
            weight: self.weight.wrapping_add(other.weight),
            rules: self.rules,
            clears_taken: self.clears_taken.min(other.clears_taken),
            clears_needed: self.clears_needed.max(other.clears_needed),
        };
        if self.rules != other.rules {
            Err(HALF_CHANGED)
        } else if sum.clears_taken < sum.clears_needed {
            Err(HALF_CLEARED)
        } else {
            Ok(sum)
        }
    }

    /// Checks that the same buckets, asked again, have not changed in what the read depends on.
    pub fn require_same(earlier: Option<Self>, later: Option<Self>) -> Result<()> {
        if earlier.map(|tally| tally.weight) != later.map(|tally| tally.weight) {
            return Err(HALF_SWITCHED);
        }
        earlier.map_or(Ok(()), |earlier| earlier.plus(later).map(drop))
    }
}
