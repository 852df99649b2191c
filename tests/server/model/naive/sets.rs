//! Bucket sets: boards that share their settings, and each hold the members that hash to them.

use std::sync::Arc;

use super::Refusal::Invalid;
use super::args::{Args, Options};
use super::settings::Settings;
use super::view::numbered;
use super::{Board, Bytes, Model, Result, require, unspecified_if};
use crate::support::Reply;

pub const WRONG_BUCKET: &str = "the member belongs to another bucket";

#[derive(Clone)]
pub struct Bucket {
    /// Of the whole set.
    pub keys: Vec<Bytes>,
    pub number: usize,
}

impl Bucket {
    fn number_of(&self, member: &[u8]) -> usize {
        crc32fast::hash(member) as usize % self.keys.len()
    }
}

impl Board {
    pub fn owns(&self, member: &[u8]) -> bool {
        self.bucket.as_ref().is_none_or(|bucket| bucket.number_of(member) == bucket.number)
    }

    pub(super) fn require_own(&self, member: &[u8]) -> Result<()> {
        require(self.owns(member), WRONG_BUCKET)
    }

    /// Whether it is a copy of a bucket, under another key.
    pub fn is_astray(&self, key: &[u8]) -> bool {
        self.bucket.as_ref().is_some_and(|bucket| bucket.keys[bucket.number] != key)
    }
}

impl Model {
    /// The keys of the set that `key` is a bucket of, or else just `key`.
    pub(super) fn set_of(&self, key: &[u8]) -> Result<Vec<Bytes>> {
        Ok(self
            .board(key)?
            .bucket
            .as_ref()
            .map_or(vec![key.to_vec()], |bucket| bucket.keys.clone()))
    }

    /// Runs a command on every bucket, each of which knows of the others' events.
    pub(super) fn administer(
        &mut self,
        key: &[u8],
        args: &mut Args,
        command: fn(&mut Self, &[u8], &mut Args) -> Result,
    ) -> Result {
        let (seasons, start) = (self.whole(key)?.seasons.clone(), *args);
        let mut reply = Reply::Nil;
        for key in self.set_of(key)? {
            if let Some(board) = self.boards.get_mut(&key) {
                Arc::make_mut(board).seasons = seasons.clone();
            }
            *args = start;
            reply = command(self, &key, args)?;
        }
        Ok(reply)
    }

    /// Makes the set that `BUCKETS` asks for, unless it exists.
    pub(super) fn create_buckets(
        &mut self,
        key: &[u8],
        options: &Options,
        settings: &Settings,
    ) -> Result<bool> {
        let held = self.board(key)?.bucket.clone();
        unspecified_if(options.has("FORCE"))?;
        require(
            settings.cap.is_none() || held.is_none() && !options.has("BUCKETS"),
            "a capped set",
        )?;
        let Some(count) = options.get("BUCKETS", Args::count)? else { return Ok(false) };
        require((2..=1024).contains(&count), "too few or too many buckets")?;
        let keys = numbered(key, count)?;
        if let Some(held) = held {
            return require(held.keys == keys, "another count").map(|()| false);
        }
        for (number, key) in keys.iter().enumerate() {
            unspecified_if(self.existing(key)?.is_some())?;
            let (now, board) = (self.now, self.board_mut(key)?);
            board.adopt(settings.clone());
            board.bucket = Some(Bucket { keys: keys.clone(), number });
            board.age(now);
        }
        Ok(true)
    }

    /// One board with all that the buckets of a set hold, or else the board at `key`.
    pub fn whole(&self, key: &[u8]) -> Result<Arc<Board>> {
        let mut whole = self.board(key)?;
        for other in self.set_of(key)?.iter().filter(|other| *other != key) {
            let (whole, other) = (Arc::make_mut(&mut whole), self.board(other)?);
            whole.hidden.extend(other.hidden.clone());
            for (label, ranking) in &other.rankings {
                let sum = whole.rankings.entry(label.clone()).or_default();
                Arc::make_mut(sum).entries.extend(ranking.entries.clone());
            }
            for (season, other) in whole.seasons.iter_mut().zip(&other.seasons) {
                season.last_event = season.last_event.max(other.last_event);
            }
        }
        Ok(whole)
    }

    /// What a read of several periods is about.
    pub(super) fn overview(&self, key: &[u8], options: &Options) -> Result<Arc<Board>> {
        if options.has("LOCAL") { self.board(key) } else { self.whole(key) }
    }

    pub(super) fn bucket(&self, key: &[u8], args: &mut Args) -> Result {
        let bucket = self.board(key)?.bucket.clone().ok_or(Invalid("in no set"))?;
        Ok(Reply::bulk(&bucket.keys[bucket.number_of(args.member()?)]))
    }
}
