//! `LB.AMONG`: the rows of the members in a list.

use super::boards::{Boards, Found};
use super::listing::Listing;
use super::read::Read;
use super::rows::{Row, RowLimit, Rows, Style};
use crate::engine::value::Entry;
use crate::error::Result;
use crate::host::Ctx;

pub struct Among;

impl Read for Among {
    async fn answer<'a, B: Boards<'a>>(
        &self,
        boards: &B,
        members: &[&[u8]],
        style: Style,
    ) -> Result<impl Fn(Ctx) + use<'a, B>> {
        let found = boards.lookup(members, style.into(), style.with_data).await?.found.into_vec();
        let list = List::new(found, style);
        RowLimit::configured().check(0..list.len() as u64)?;
        let listing = Listing::new(boards, Some(list), style).await?;
        Ok(move |ctx: Ctx| listing.send(ctx))
    }
}

struct List<'a> {
    /// In the order of the command's members.
    found: Vec<Option<Found<'a>>>,
    /// For each ranked member, in board order: its index in `found`, and its rank in the list.
    rows: Vec<(usize, u64)>,
}

impl<'a> List<'a> {
    fn new(found: Vec<Option<Found<'a>>>, style: Style) -> Self {
        let mut ranked = Vec::with_capacity(found.len());
        for (index, found) in found.iter().enumerate() {
            if let Some(Found { entry, ahead: Some(_) }) = found {
                // The first word decides most comparisons.
                ranked.push((entry.words[0], entry, index));
            }
        }
        ranked.sort_unstable();
        let (mut rank, mut last_score) = (0, &[][..]);
        let rows = ranked.into_iter().zip(1..).map(|((_, entry, index), unique)| {
            let is_tied = (style.shared || style.dense) && entry.score() == last_score;
            if !is_tied {
                rank = if style.dense { rank + 1 } else { unique };
            }
            last_score = entry.score();
            (index, rank)
        });
        Self { rows: rows.collect(), found }
    }
}

impl Rows for List<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn for_each(&self, reversed: bool, mut visit: impl FnMut(Row)) {
        let mut rows = self.rows.iter();
        while let Some(&(index, list_rank)) = if reversed { rows.next_back() } else { rows.next() }
        {
            let Some(Found { entry, ahead: Some(ahead) }) = &self.found[index] else {
                unreachable!("only ranked members have rows")
            };
            let Entry { words, member, payload } = entry;
            visit(Row {
                rank: ahead + 1,
                words,
                member,
                payload,
                was: None,
                list_rank: Some(list_rank),
            });
        }
    }

    fn cache_key(&self) -> u64 {
        let times = self.found.iter().flatten().map(|found| found.entry.time().0 as u64);
        times.fold(0, u64::wrapping_add)
    }
}
