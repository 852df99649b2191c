//! `LB.HIDDEN`: the hidden members, in byte order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Overview, most_rows};
use crate::engine::board::Board;
use crate::engine::value::{Entry, Time, Words};
use crate::error::{Error, Result};
use crate::limits;
use crate::query::sets::{Inquirer, Topic};

#[derive(Clone, Serialize, Deserialize)]
pub struct Hidden {
    /// The last member of the page before.
    after: Option<ByteBuf>,
    count: usize,
}

pub struct HiddenPage {
    pub members: Vec<ByteBuf>,
    pub has_more: bool,
}

impl Hidden {
    pub fn new(after: Option<Vec<u8>>, count: u64) -> Self {
        Self { after: after.map(ByteBuf::from), count: count.min(most_rows() as u64 + 1) as usize }
    }

    fn page(&self, mut members: Vec<ByteBuf>) -> Result<HiddenPage> {
        let has_more = members.len() > self.count;
        members.truncate(self.count);
        if members.len() > most_rows() {
            return Err(Error::TooMany(
                "members in one reply (rankboard.max-reply-rows)",
                most_rows(),
            ));
        }
        Ok(HiddenPage { members, has_more })
    }
}

impl Topic for Hidden {
    const NAME: &'static str = "hidden";
    type Answer = Vec<ByteBuf>;

    /// The first members of `boards` from the cursor on. One extra shows whether more follow.
    fn answer(&self, boards: &[&Board], _: Time) -> Result<Vec<ByteBuf>> {
        let from = self.after.as_ref().map(|last| Entry::new(Words::new(), last).successor());
        let lists = boards.iter().filter_map(|board| board.hidden()).map(|hidden| {
            hidden.members(from.as_ref().map_or(0, |from| hidden.count_before(from))..hidden.len())
        });
        let mut lists: Vec<_> = lists.collect();
        let count = lists.len();
        let mut next_of = |list: usize| lists[list].next().map(|member| Reverse((member, list)));
        let mut heads: BinaryHeap<_> = (0..count).filter_map(&mut next_of).collect();
        let merged = std::iter::from_fn(|| {
            let Reverse((member, list)) = heads.pop()?;
            heads.extend(next_of(list));
            Some(ByteBuf::from(member))
        });
        Ok(merged.take(self.count.min(limits::REPLY_ROWS as usize) + 1).collect())
    }
}

impl Overview for Hidden {
    type Reply = HiddenPage;

    fn of_board(&self, board: &Board, now: Time) -> Result<HiddenPage> {
        self.page(self.answer(&[board], now)?)
    }

    async fn of_set(&self, set: &Inquirer<'_>) -> Result<HiddenPage> {
        let parts = set.ask(self.clone()).await?;
        let mut members: Vec<_> = parts.into_iter().flatten().collect();
        members.sort();
        self.page(members)
    }
}
