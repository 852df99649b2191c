//! One period of one or more boards, as a single sorted list.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::args::{Args, Options};
use super::board::{self, Board};
use super::calendar::{Calendar, Kind, Period};
use super::entries::{Entry, Ranking};
use super::rows::Ties;
use super::settings::Settings;
use super::windows::Window;
use super::{Bytes, Model, Result, require, unspecified_if};

/// One board's share of a view.
pub struct Part<'a> {
    pub board: &'a Board,
    pub period: Period,
    pub ranking: Arc<Ranking>,
}

pub struct View<'a> {
    /// The boards that exist. The command's own key comes first.
    pub parts: Vec<Part<'a>>,
    starts_with_key: bool,
    /// Those of the first board.
    pub settings: Settings,
    pub entries: Vec<Entry>,
    /// As `entries`, when the hour, day or week began. Empty without `WITHMOVE`.
    pub earlier: Vec<&'a Entry>,
    pub options: Options<'a>,
    pub ties: Ties,
    pub max_rows: usize,
}

/// The options of every read, besides its `own`.
pub fn read_options<'a>(args: &mut Args<'a>, own: &str) -> Result<Options<'a>> {
    args.options(&format!("PERIOD= LOCAL BUCKETS= ACROSS* {own}"))
}

/// The keys with the prefix of `key` and each number below `count`.
pub fn numbered(key: &[u8], count: usize) -> Result<Vec<Bytes>> {
    require(count <= 1024, "too many buckets")?;
    let digits = key.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let prefix = &key[..key.len() - digits];
    let keys: Vec<_> =
        (0..count).map(|index| [prefix, index.to_string().as_bytes()].concat()).collect();
    require(keys.iter().any(|other| other == key), "the key is not one of the buckets")?;
    Ok(keys)
}

/// A missing board has every period that some board could have.
pub fn check_period_form(word: &[u8]) -> Result<()> {
    if word.eq_ignore_ascii_case(b"total")
        || word.starts_with(b"season:")
        || Window::named(word)?.is_some()
        || board::relative(word)?.is_some()
    {
        return Ok(());
    }
    unspecified_if(word.ends_with(b"Z"))?;
    Calendar::default().labelled(&String::from_utf8_lossy(word)).map(drop)
}

impl Model {
    /// The boards that a read covers, its own first and the others in the order of their keys.
    pub(super) fn scope(&self, key: &[u8], options: &Options) -> Result<Vec<&Board>> {
        options.exclusive("BUCKETS", "ACROSS")?;
        options.exclusive("BUCKETS", "LOCAL")?;
        options.exclusive("ACROSS", "LOCAL")?;
        let (set, is_bucket) = (self.set_of(key)?, self.board(key)?.bucket.is_some());
        let others = match (options.get("BUCKETS", Args::count)?, options.list("ACROSS")) {
            (Some(count), _) => numbered(key, count)?,
            (_, Some(others)) => others.to_vec(),
            _ if options.has("LOCAL") => return self.all_existing(&[key.to_vec()]),
            _ => set.clone(),
        };
        require(!is_bucket || others == set && !options.has("ACROSS"), "not the set")?;
        let others = BTreeSet::from_iter(others).into_iter().filter(|other| other != key);
        let boards =
            self.all_existing(&Vec::from_iter([key.to_vec()].into_iter().chain(others)))?;
        require(
            is_bucket || boards.iter().all(|board| board.bucket.is_none()),
            "a bucket among boards",
        )?;
        Ok(boards)
    }

    pub(super) fn read<'a>(
        &'a self,
        key: &[u8],
        args: &mut Args<'a>,
        own: &str,
    ) -> Result<View<'a>> {
        self.view(key, read_options(args, own)?, None)
    }

    /// `pinned` is a cursor's label, which overrides `PERIOD`.
    pub(super) fn view<'a>(
        &'a self,
        key: &[u8],
        options: Options<'a>,
        pinned: Option<&[u8]>,
    ) -> Result<View<'a>> {
        let (boards, ties) = (self.scope(key, &options)?, Ties::parse(&options)?);
        let settings = boards.first().map(|board| board.settings.clone()).unwrap_or_default();
        let is_global = boards.len() > 1 || options.has("BUCKETS") || options.has("ACROSS");
        require(!is_global || ties != Ties::Dense, "dense ranks are not global")?;
        for Board { settings: own, .. } in &boards {
            require(own.shape == settings.shape, "the boards differ")?;
            require(!is_global || own.cap.is_none(), "a capped board")?;
            require(own.dense || ties != Ties::Dense, "no dense ranks")?;
            require(
                own.movement == settings.movement || !options.has("WITHMOVE"),
                "other movement",
            )?;
        }

        let word = pinned.or(options.get("PERIOD", Args::next)?);
        let mut parts = Vec::new();
        match boards.first().map(|first| first.resolve_for_read(word, self.now)).transpose()? {
            None => word.map_or(Ok(()), check_period_form)?,
            Some(None) => {
                require(settings.movement.is_some() || !options.has("WITHMOVE"), "no movement")?;
                // The time before the first season has no name by which boards could match it.
                let progress = |board: &Board| {
                    let started =
                        board.seasons.iter().filter(|season| season.start <= self.now).count();
                    (
                        started,
                        board.settings.keep.contains_key(&Kind::Season),
                        board.resolve(word, self.now).is_ok_and(|period| period.is_none()),
                    )
                };
                unspecified_if(boards.iter().any(|board| progress(board) != progress(boards[0])))?;
            }
            Some(Some(period)) => {
                for board in boards {
                    require(
                        board.has_past(period.kind) || !options.has("WITHMOVE"),
                        "no movement",
                    )?;
                    let period = board.resolve_for_read(Some(&period.label), self.now)?.unwrap();
                    parts.push(Part { board, ranking: board.ranking(&period), period });
                }
            }
        }
        let mut entries: Vec<_> =
            parts.iter().flat_map(|part| part.board.shown(Some(&part.ranking))).cloned().collect();
        entries.sort();
        let with_move = parts.iter().filter(|_| options.has("WITHMOVE"));
        let mut earlier: Vec<_> =
            with_move.flat_map(|part| part.board.earlier(&part.period)).collect();
        earlier.sort();
        let starts_with_key = self.boards.contains_key(key);
        Ok(View {
            parts,
            starts_with_key,
            settings,
            ties,
            entries,
            earlier,
            options,
            max_rows: self.max_rows,
        })
    }
}

impl View<'_> {
    pub fn label(&self) -> Bytes {
        self.parts[0].period.label.clone()
    }

    pub fn is_after_floor(&self, key: &Entry) -> bool {
        self.parts.iter().any(|part| part.board.is_after_floor(&part.period, key))
    }

    /// The member's entry and whether it is hidden.
    pub fn find<'a>(&'a self, member: &[u8]) -> Result<Option<(&'a Entry, bool)>> {
        let on = |part: &'a Part| {
            Some((&part.ranking.entries.get(member)?.entry, part.board.hidden.contains(member)))
        };
        let own = self.parts.first().filter(|_| self.starts_with_key).and_then(on);
        let all: Vec<_> = self.parts.iter().filter_map(on).collect();
        // Among several other boards, or past a hidden entry, the search has no set order.
        unspecified_if(all.len() > 1 && own.is_none_or(|(_, hidden)| hidden))?;
        Ok(all.first().copied())
    }

    /// Where the member is in `entries`, if it is ranked.
    pub fn index_of(&self, member: &[u8]) -> Result<Option<usize>> {
        let Some((entry, false)) = self.find(member)? else {
            return Ok(None);
        };
        self.check_unique(entry)?;
        Ok(self.entries.iter().position(|other| other == entry))
    }

    /// Identical entries on two boards have no order between them.
    pub fn check_unique(&self, entry: &Entry) -> Result<()> {
        unspecified_if(self.count(|other| other == entry) > 1)
    }

    pub fn count(&self, holds: impl Fn(&Entry) -> bool) -> usize {
        self.entries.iter().filter(|entry| holds(entry)).count()
    }
}
