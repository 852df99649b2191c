//! The rows of a read, with all that their reply needs. Whatever can fail does so while a listing is
//! made, so that no reply is left half sent.

use std::rc::Rc;

use super::boards::{Boards, RankMode, Ranked};
use super::cache;
use super::rows::{Format, Row, RowLimit, Rows, Style, data_of};
use crate::engine::tracking::DenseRanks;
use crate::engine::value::{Entry, Words, score_of};
use crate::error::{Error, Result};
use crate::host::Ctx;
use crate::limits;

pub enum Listing<R> {
    Empty,
    Plain(Format, R),
    Renumbered(Format, Renumbered<R>),
    Json(Rc<Vec<u8>>),
}

impl<R: Rows> Listing<R> {
    #[inline]
    pub async fn new<'a>(boards: &impl Boards<'a>, rows: Option<R>, style: Style) -> Result<Self> {
        if style.with_data || style.dense || style.with_move || style.json {
            return Self::with_options(boards, rows, style).await;
        }
        let format = boards.format(style).await?;
        Ok(rows.map_or(Self::Empty, |rows| Self::Plain(format, rows)))
    }

    async fn with_options<'a>(
        boards: &impl Boards<'a>,
        rows: Option<R>,
        style: Style,
    ) -> Result<Self> {
        if let Some(rows) = rows.as_ref().filter(|_| style.with_data) {
            require_few_bytes(rows)?;
        }
        // A board that keeps no such ranks says so even if there are no rows.
        let ranks = if style.dense {
            let dense = boards.dense_ranks()?;
            Some(rows.as_ref().map(|rows| dense_ranks(dense, rows)).unwrap_or_default())
        } else if style.with_move {
            Some(boards.earlier_ranks(&ranked_keys(rows.as_ref()), RankMode::from(style)).await?)
        } else {
            None
        };
        let format = boards.format(style).await?;
        Ok(match (rows, ranks) {
            (None, _) if style.json => Self::Json(Rc::new(b"[]".into())),
            (None, _) => Self::Empty,
            (Some(rows), None) if style.json => Self::Json(cache::json(format, &rows)?),
            (Some(rows), None) => Self::Plain(format, rows),
            (Some(rows), Some(ranks)) => {
                let rows = Renumbered { rows, ranks, is_dense: style.dense };
                match style.json {
                    true => Self::Json(cache::json(format, &rows)?),
                    false => Self::Renumbered(format, rows),
                }
            }
        })
    }

    #[inline]
    pub fn send(&self, ctx: Ctx) {
        match self {
            Self::Empty => ctx.array(0),
            Self::Plain(format, rows) => cache::send(ctx, *format, rows),
            Self::Renumbered(format, rows) => cache::send(ctx, *format, rows),
            Self::Json(text) => ctx.bulk(&text[..]),
        }
    }
}

fn require_few_bytes(rows: &impl Rows) -> Result<()> {
    let (most, mut bytes) = (RowLimit::configured().bytes(), 0);
    if rows.len() * (limits::NAME_BYTES + limits::DATA_BYTES) > most {
        rows.for_each(false, |row| {
            bytes += row.member.len() + data_of(row.payload).map_or(0, <[u8]>::len);
        });
    }
    if bytes > most { Err(Error::ReplyTooLarge(most)) } else { Ok(()) }
}

/// Only a row that does not directly follow the one before it takes a search.
fn dense_ranks(dense: DenseRanks, rows: &impl Rows) -> Vec<u64> {
    let (mut ranks, mut last_rank, mut last_score) =
        (Vec::with_capacity(rows.len()), 0, Words::new());
    rows.for_each(false, |row| {
        let score = score_of(row.words);
        ranks.push(match ranks.last() {
            Some(&last) if row.rank == last_rank + 1 => last + u64::from(*score != *last_score),
            _ => dense.rank(row.words),
        });
        (last_rank, last_score) = (row.rank, Words::from(score));
    });
    ranks
}

fn ranked_keys(rows: Option<&impl Rows>) -> Ranked<'static> {
    let mut keys = Ranked::default();
    if let Some(rows) = rows {
        rows.for_each(false, |row| {
            keys.entries.push(Entry::new(Words::from(row.words), row.member).into_owned());
            keys.ranks.push(row.rank);
        });
    }
    keys
}

/// Rows with a dense rank in place of their own, or with an earlier rank beside it.
pub struct Renumbered<R> {
    rows: R,
    /// One for each row, in board order. 0 stands for none.
    ranks: Vec<u64>,
    is_dense: bool,
}

impl<R: Rows> Rows for Renumbered<R> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn for_each(&self, reversed: bool, mut visit: impl FnMut(Row)) {
        let mut ranks = self.ranks.iter().copied();
        self.rows.for_each(reversed, |row| {
            let rank = if reversed { ranks.next_back() } else { ranks.next() }.expect("one a row");
            visit(match self.is_dense {
                true => Row { rank, ..row },
                false => Row { was: (rank > 0).then_some(rank), ..row },
            });
        });
    }

    fn cache_key(&self) -> u64 {
        self.rows.cache_key()
    }

    /// These ranks can change while the rows stay as they are.
    fn fingerprint(&self, mut feed: impl FnMut(&[u64], &[u8])) {
        feed(&self.ranks, &[]);
        self.rows.fingerprint(feed);
    }
}
