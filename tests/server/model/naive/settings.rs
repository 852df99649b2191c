//! `LB.CREATE`, `LB.ALTER` and `LB.SEASON`.

use std::collections::BTreeMap;

use super::Refusal::Invalid;
use super::args::{Args, Options};
use super::board::{Board, Season};
use super::calendar::{Calendar, Kind};
use super::numbers::Order;
use super::{HOUR, Model, Result, ok, require, unspecified_if};
use crate::support::Reply;

const ALTERABLE: &str = "HOURLY= DAILY= WEEKLY= MONTHLY= YEARLY= SEASONS= GRACE= IDWINDOW=";
const FIXED: &str = "ORDER= NOTOTAL TZ= DAYSTART= WEEKSTART= CAP=";

/// What boards must share to be read together.
#[derive(Clone, Default, PartialEq)]
pub struct Shape {
    pub order: Order,
    pub calendar: Calendar,
}

/// Durations are in microseconds.
#[derive(Clone, Default)]
pub struct Settings {
    pub shape: Shape,
    pub no_total: bool,
    pub cap: Option<usize>,
    pub keep: BTreeMap<Kind, usize>,
    pub grace: Option<i64>,
    id_window: Option<i64>,
}

impl Settings {
    fn parse(options: &Options) -> Result<Self> {
        let text = |keyword| options.get(keyword, Args::text);
        let order = Order::parse(text("ORDER")?.unwrap_or("desc"))?;
        let calendar = Calendar::new(text("TZ")?, text("DAYSTART")?, text("WEEKSTART")?)?;
        let mut settings = Self {
            shape: Shape { order, calendar },
            no_total: options.has("NOTOTAL"),
            cap: options.get("CAP", Args::count)?,
            ..Self::default()
        };
        settings.alter(options)?;
        require(settings.cap != Some(0), "a cap keeps somebody")?;
        require(!settings.kinds().is_empty(), "no kind of period")?;
        Ok(settings)
    }

    fn alter(&mut self, options: &Options) -> Result<()> {
        for kind in Kind::RECURRING {
            if let Some(count) = options.get(&kind.setting(), Args::count)? {
                require((1..=100_000).contains(&count), "retention out of range")?;
                self.keep.insert(kind, count);
            }
        }
        let duration = |keyword| Ok(options.get(keyword, Args::count)?.map(|ms| ms as i64 * 1000));
        self.grace = duration("GRACE")?.or(self.grace);
        self.id_window = duration("IDWINDOW")?.or(self.id_window);
        unspecified_if(self.id_window == Some(0))
    }

    /// Longest first.
    pub fn kinds(&self) -> Vec<Kind> {
        let total = (!self.no_total).then_some(Kind::Total);
        total.into_iter().chain(self.keep.keys().copied()).collect()
    }

    pub fn id_window(&self) -> i64 {
        self.id_window.unwrap_or(HOUR)
    }
}

impl Model {
    pub(super) fn create(&mut self, key: &[u8], args: &mut Args) -> Result {
        let new = Settings::parse(&args.options(&format!("{ALTERABLE} {FIXED}"))?)?;

        let board = self.board_mut(key)?;
        let old = &board.settings;
        if board.created {
            let same = (&old.shape, old.no_total, old.cap) == (&new.shape, new.no_total, new.cap);
            require(same, "a fixed setting differs")?;
            let kinds = old.keep.len();
            for (kind, count) in new.keep {
                board.settings.keep.entry(kind).or_insert(count);
            }
            return Ok(usize::from(board.settings.keep.len() > kinds).into());
        }
        let fits = old.shape.order == new.shape.order && !new.no_total;
        require(fits || !board.has_entries(), "the entries do not fit")?;
        board.adopt(new);
        Ok(Reply::Int(1))
    }

    pub(super) fn alter(&mut self, key: &[u8], args: &mut Args) -> Result {
        require(self.existing(key)?.is_some(), "no such board")?;
        unspecified_if(args.is_empty())?;
        let options = args.options(&format!("{ALTERABLE} FORCE"))?;
        let changes = ALTERABLE.split(' ').any(|form| options.has(form.trim_end_matches('=')));
        require(changes, "no setting")?;
        let (now, board) = (self.now, self.board_mut(key)?);
        let entries =
            |board: &Board| board.rankings.values().map(|r| r.entries.len()).sum::<usize>();
        let before = entries(board);
        board.settings.alter(&options)?;
        board.created = true;
        board.age(now);
        require(entries(board) == before || options.has("FORCE"), "it would drop entries")?;
        Ok(ok())
    }

    pub(super) fn season(&mut self, key: &[u8], args: &mut Args) -> Result {
        let now = self.now;
        let name = args.next()?;
        require((1..=128).contains(&name.len()), "bad length of name")?;
        let at = args.options("AT=")?.get("AT", Args::time)?;
        let board = self.board_mut(key)?;
        require(board.settings.keep.contains_key(&Kind::Season), "no seasons")?;
        let seasons = &mut board.seasons;
        let label = [b"season:", name].concat();
        let index =
            seasons.iter().position(|season| season.label == label).unwrap_or(seasons.len());
        let next_start = seasons.get(index + 1).map_or(i64::MAX, |next| next.start);
        let after = seasons[..index]
            .last()
            .map_or(0, |before| before.start.max(before.last_event.unwrap_or(0)));
        let start = at.unwrap_or(now.max(after + 1));
        match seasons.get_mut(index) {
            Some(named) if named.start <= now => {
                return (at.is_none() && now < next_start)
                    .then(ok)
                    .ok_or(Invalid("the name is used"));
            }
            Some(named) => {
                require(
                    named.last_event.is_none() || start <= named.start,
                    "it has counted an event",
                )?;
                named.start = start;
            }
            None => seasons.push(Season { label, start, last_event: None }),
        }
        require(after < start && start < next_start, "not between its neighbours")?;
        Ok(ok())
    }
}
