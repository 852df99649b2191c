//! `LB.SEASON`.

use super::args::Args;
use super::calendar::Kind;
use super::{Board, Bytes, Model, Result, ok, require};

#[derive(Clone, Default)]
pub struct Season {
    pub label: Bytes,
    pub start: i64,
    pub until: Option<i64>,
    pub last_event: Option<i64>,
    pub is_sealed: bool,
}

impl Season {
    /// Its end, and the start of the next, must be later than this.
    fn latest(&self) -> i64 {
        self.start.max(self.last_event.unwrap_or(0))
    }
}

impl Board {
    /// Returns the season's index.
    fn start_season(&mut self, label: &[u8], at: Option<i64>, now: i64) -> Result<usize> {
        require(self.settings.keep.contains_key(&Kind::Season), "no seasons")?;
        let seasons = &mut self.seasons;
        let index = seasons.iter().position(|s| s.label == label).unwrap_or(seasons.len());
        let next_start = seasons.get(index + 1).map_or(i64::MAX, |next| next.start);
        let after = seasons[..index].last().map_or(0, Season::latest);
        let start = at.unwrap_or(now.max(after + 1));
        match seasons.get_mut(index) {
            Some(named) if named.start <= now => {
                let is_repeat = at.is_none_or(|at| at == named.start) && now < next_start;
                return require(is_repeat, "the name is used").map(|()| index);
            }
            Some(named) => {
                require(named.last_event.is_none() || start <= named.start, "it has an event")?;
                named.start = start;
            }
            None => seasons.push(Season { label: label.to_vec(), start, ..Season::default() }),
        }
        require(after < start && start < next_start, "not between its neighbours")?;
        Ok(index)
    }
}

impl Model {
    pub(super) fn season(&mut self, key: &[u8], args: &mut Args) -> Result {
        let (now, name) = (self.now, args.next()?);
        require((1..=128).contains(&name.len()), "bad length of name")?;
        let options = args.options("AT= UNTIL=")?;
        let (at, until) = (options.get("AT", Args::time)?, options.get("UNTIL", Args::time)?);
        let board = self.board_mut(key)?;
        let label = [b"season:", name].concat();
        let scheduled = board.seasons.iter().find(|s| s.label == label && s.start > now);
        let at = at.or(until.and(scheduled).map(|season| season.start));
        let index = board.start_season(&label, at, now)?;
        let season = &mut board.seasons[index];
        let until = until.or(season.until);
        require(until == season.until || season.until.is_none_or(|end| now < end), "it is over")?;
        require(until.is_none_or(|until| season.latest() < until), "it would end too early")?;
        season.until = until;
        Ok(ok())
    }
}
