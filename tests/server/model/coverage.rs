//! What the runs have exercised. A generator that drifted into sending only errors, or only tiny boards,
//! would prove little.

use std::collections::{BTreeMap, BTreeSet};

use super::generator;
use super::naive::{Board, Kind};
use crate::support::{Command, Reply};

/// Each must be in a command that is accepted, and whose reply is not empty.
const OPTIONS: &str = "
    LB.CREATE BUCKETS ROLLING MOVEMENT WATCHTOP DROPZERO DENSE
    LB.ALTER ROLLING MOVEMENT WATCHTOP DROPZERO DENSE FORCE
    LB.SEASON AT UNTIL
    LB.SET BEST FORCE DATA NX XX KEEPTIME SHARED WITHPREV WITHPERIODS
    LB.INCRBY ID FORCE DATA NX XX KEEPTIME SHARED WITHPREV WITHPERIODS
    LB.MSET WITHTIME WITHDATA
    LB.SETDATA PERIOD
    LB.MERGE BEST
    LB.REMRANGE BYSCORE PERIOD LOCAL
    LB.STORE PERIOD BEST ACROSS REPLACE
    LB.HISTORY SHARED DENSE LOCAL
    LB.STANDINGS LOCAL
    LB.PERIODS LOCAL
    LB.RANK SHARED DENSE ESTIMATE LOCAL BUCKETS ACROSS
    LB.RANKOF SHARED DENSE
    LB.GET ESTIMATE DENSE WITHMOVE WITHDATA
    LB.TOP DENSE WITHMOVE WITHDATA JSON
    LB.RANGE DENSE WITHMOVE WITHDATA JSON BYSCORE LIMIT REV
    LB.PAGE DENSE WITHMOVE WITHDATA JSON
    LB.AROUND DENSE WITHMOVE WITHDATA JSON
    LB.AMONG DENSE WITHMOVE WITHDATA JSON";

/// A state that some audit must find on a board.
type Sight = (&'static str, fn(&Board, i64) -> bool);

const SIGHTS: [Sight; 9] = [
    ("a ranking of over 400", |board, _| board.rankings.values().any(|r| r.entries.len() > 400)),
    ("a sum over days", |board, now| combines(board, now, "d")),
    ("a sum over hours", |board, now| combines(board, now, "h")),
    ("a sum over minutes", |board, now| combines(board, now, "m")),
    ("the best of several steps", |board, now| combines(board, now, ":best")),
    ("an entry that has moved", |board, _| {
        let mut periods = board.periods().into_iter().filter(|period| board.has_past(period.kind));
        periods.any(|period| {
            board
                .earlier(&period)
                .any(|old| board.entry(&period, &old.member).is_some_and(|new| new != old))
        })
    }),
    ("a set of over 100", |board, _| {
        board.bucket.is_some() && board.rankings.values().any(|r| r.entries.len() > 100)
    }),
    ("data", |board, _| {
        board.rankings.values().flat_map(|r| r.entries.values()).any(|held| held.data.is_some())
    }),
    ("the time after a season's end", |board, now| {
        board.period_at(Kind::Season, now).is_some_and(|season| season.end <= now)
    }),
];

/// Whether a member has entries in several steps of a window whose name ends so.
fn combines(board: &Board, now: i64, ending: &str) -> bool {
    let mut windows =
        board.windows(now).into_iter().filter(|w| w.label.ends_with(ending.as_bytes()));
    windows.any(|window| board.terms(&window).values().any(|terms| terms.len() > 1))
}

#[derive(Default)]
pub struct Coverage {
    accepted: usize,
    refused: usize,
    /// Not sent, because the contract leaves their outcome open.
    skipped: usize,
    /// For each command that has had a reply that was not empty, the keywords that it came with.
    keywords: BTreeMap<String, BTreeSet<String>>,
    sights: BTreeSet<&'static str>,
}

impl Coverage {
    pub fn add(&mut self, other: Self) {
        self.accepted += other.accepted;
        self.refused += other.refused;
        self.skipped += other.skipped;
        for (name, keywords) in other.keywords {
            self.keywords.entry(name).or_default().extend(keywords);
        }
        self.sights.extend(other.sights);
    }

    pub fn note_skipped(&mut self) {
        self.skipped += 1;
    }

    pub fn note_reply(&mut self, Command(words): &Command, reply: &Reply) {
        if reply.is_error() {
            return self.refused += 1;
        }
        self.accepted += 1;
        let empty = [Reply::Nil, Reply::Int(0), Reply::Array(Vec::new()), Reply::bulk("[]")];
        if !empty.contains(reply) {
            let text = |word: &Vec<u8>| String::from_utf8_lossy(word).to_uppercase();
            let keywords = words.iter().filter(|word| word.iter().all(u8::is_ascii_alphabetic));
            self.keywords.entry(text(&words[0])).or_default().extend(keywords.map(text));
        }
    }

    pub fn note_board(&mut self, board: &Board, now: i64) {
        for (name, is_there) in SIGHTS {
            if !self.sights.contains(name) && is_there(board, now) {
                self.sights.insert(name);
            }
        }
    }

    pub fn assert_complete(&self) {
        let Self { accepted, refused, skipped, .. } = *self;
        println!("{accepted} commands accepted, {refused} refused and {skipped} skipped");
        assert!(accepted > 2 * (refused + skipped) && refused > accepted / 20);
        let mut missing: Vec<_> = generator::command_names()
            .filter(|&name| !self.keywords.contains_key(name))
            .map(String::from)
            .collect();
        for (name, options) in OPTIONS.lines().filter_map(|line| line.trim().split_once(' ')) {
            let is_new =
                |option: &&str| self.keywords.get(name).is_none_or(|seen| !seen.contains(*option));
            missing
                .extend(options.split(' ').filter(is_new).map(|option| format!("{name} {option}")));
        }
        let unseen = SIGHTS.iter().filter(|(name, _)| !self.sights.contains(name));
        missing.extend(unseen.map(|(name, _)| name.to_string()));
        assert!(missing.is_empty(), "no run had {missing:?}");
    }
}
