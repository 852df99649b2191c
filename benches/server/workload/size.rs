//! How many members there are, and how they are spread over boards.

use std::fmt;
use std::str::FromStr;

/// The most members that one command of a load adds.
const BATCH: u64 = 100;

#[derive(Clone, Copy, PartialEq)]
pub struct Size {
    /// Of all boards together.
    pub members: u64,
    pub boards: u64,
}

impl Size {
    pub const THOUSAND: Self = Self::one_board(1000);
    pub const HUNDRED_THOUSAND: Self = Self::one_board(100_000);
    pub const MILLION: Self = Self::one_board(1_000_000);
    pub const TEN_MILLION: Self = Self::one_board(10_000_000);

    pub const fn one_board(members: u64) -> Self {
        Self::boards_of(1, members)
    }

    pub const fn boards_of(boards: u64, members_each: u64) -> Self {
        Self { members: boards * members_each, boards }
    }

    pub fn per_board(self) -> u64 {
        self.members / self.boards
    }

    /// How many members one command of the load adds.
    pub fn batch(self) -> u64 {
        self.per_board().min(BATCH)
    }

    /// The batches of the load go to the boards in turn.
    pub fn board_of(self, member: u64) -> u64 {
        member / self.batch() % self.boards
    }
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = |text: &str| {
            let digits = text.replace(['k', 'K'], "000").replace(['m', 'M'], "000000");
            digits.parse::<u32>().ok().filter(|&count| count > 0).map(u64::from)
        };
        let size = match text.split_once('x') {
            None => count(text).filter(|count| count.is_multiple_of(BATCH)).map(Self::one_board),
            Some((boards, each)) => count(boards)
                .zip(count(each))
                .filter(|&(boards, each)| boards > 1 && each <= BATCH)
                .map(|(boards, each)| Self::boards_of(boards, each)),
        };
        size.ok_or("expected a multiple of 100, as in 250k, or boards of up to 100, as in 20kx30")
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |count: u64| match count {
            1_000_000.. => format!("{} million", count as f64 / 1e6),
            1_000.. => format!("{},{:03}", count / 1000, count % 1000),
            _ => count.to_string(),
        };
        match self.boards {
            1 => write!(f, "{} members", spell(self.members)),
            boards => write!(f, "{} boards of {}", spell(boards), self.per_board()),
        }
    }
}
