//! `LB.CREATE` and `LB.ALTER`.

use std::collections::BTreeMap;

use super::Refusal::Invalid;
use super::args::{Args, Options};
use super::board::Board;
use super::calendar::{Calendar, Kind};
use super::numbers::Order;
use super::windows::Window;
use super::{HOUR, Model, Result, ok, require, unspecified_if};
use crate::support::Reply;

const ALTERABLE: &str = "HOURLY= DAILY= WEEKLY= MONTHLY= YEARLY= SEASONS= GRACE= IDWINDOW= \
    ROLLING= MOVEMENT= WATCHTOP= DROPZERO DENSE";
const FIXED: &str = "ORDER= NOTOTAL TZ= DAYSTART= WEEKSTART= CAP=";

/// What boards must share to be read together.
#[derive(Clone, Default, PartialEq)]
pub struct Shape {
    pub order: Order,
    pub calendar: Calendar,
}

/// Durations are in microseconds.
#[derive(Clone, Default, PartialEq)]
pub struct Settings {
    pub shape: Shape,
    pub no_total: bool,
    pub cap: Option<usize>,
    pub keep: BTreeMap<Kind, usize>,
    pub grace: Option<i64>,
    id_window: Option<i64>,
    pub windows: Vec<Window>,
    pub movement: Option<Kind>,
    pub watch_top: Option<usize>,
    pub drop_zero: bool,
    pub dense: bool,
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
        require(!settings.named_kinds().is_empty(), "no kind of period")?;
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
        unspecified_if(self.id_window == Some(0))?;

        if let Some(word) = options.get("MOVEMENT", Args::text)? {
            let mut kinds = [Kind::Hour, Kind::Day, Kind::Week].into_iter();
            let kind = kinds.find(|kind| kind.name().eq_ignore_ascii_case(word));
            self.movement = Some(kind.ok_or(Invalid("no such movement"))?);
        }
        self.watch_top = options.get("WATCHTOP", Args::count)?.or(self.watch_top);
        require(self.watch_top != Some(0), "no rows to watch")?;
        self.drop_zero |= options.has("DROPZERO");
        self.dense |= options.has("DENSE");
        let list = options.get("ROLLING", Args::text)?;
        if list.is_some() && options.has("FORCE") {
            self.windows.clear();
        }
        let windows = list.into_iter().flat_map(|list| list.split(',')).map(Window::parse);
        self.add_windows(windows.collect::<Result<_>>()?)
    }

    /// Also keeps enough steps for every window.
    fn add_windows(&mut self, windows: Vec<Window>) -> Result<()> {
        for window in windows {
            if !self.windows.contains(&window) {
                self.windows.push(window);
            }
        }
        self.keep.remove(&Kind::Minute);
        for window in &self.windows {
            let kept = self.keep.entry(window.step).or_default();
            *kept = window.steps.max(*kept);
        }
        require(self.windows.len() <= if self.cap.is_some() { 0 } else { 4 }, "too many windows")
    }

    /// Takes from `new` whatever is not set yet.
    fn extend(&mut self, new: Self) -> Result<()> {
        let same = (&self.shape, self.no_total, self.cap) == (&new.shape, new.no_total, new.cap);
        require(same, "a fixed setting differs")?;
        for (kind, count) in new.keep {
            self.keep.entry(kind).or_insert(count);
        }
        self.movement = self.movement.or(new.movement);
        self.watch_top = self.watch_top.or(new.watch_top);
        self.drop_zero |= new.drop_zero;
        self.dense |= new.dense;
        self.add_windows(new.windows)
    }

    pub fn named_kinds(&self) -> Vec<Kind> {
        self.kinds().into_iter().filter(|kind| kind.is_named()).collect()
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
        let options = args.options(&format!("{ALTERABLE} {FIXED} BUCKETS= FORCE"))?;
        let new = Settings::parse(&options)?;
        if self.create_buckets(key, &options, &new)? {
            return Ok(Reply::Int(1));
        }
        let (now, board) = (self.now, self.board_mut(key)?);
        let (old, was_created) = (board.settings.clone(), board.created);
        if was_created {
            board.settings.extend(new)?;
        } else {
            let fits = old.shape.order == new.shape.order && !new.no_total;
            require(fits || !board.has_entries(), "the entries do not fit")?;
            board.adopt(new);
        }
        board.age(now);
        Ok(Reply::from(usize::from(!was_created || board.settings != old)))
    }

    pub(super) fn alter(&mut self, key: &[u8], args: &mut Args) -> Result {
        require(self.existing(key)?.is_some(), "no such board")?;
        unspecified_if(args.is_empty())?;
        let options = args.options(&format!("{ALTERABLE} FORCE"))?;
        let changes =
            ALTERABLE.split_whitespace().any(|form| options.has(form.trim_end_matches('=')));
        unspecified_if(!changes && options.has("FORCE"))?;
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
}
