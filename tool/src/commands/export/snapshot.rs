//! Reading one key's rows as they stood at one instant.
//!
//! `LB.PAGE` can miss or repeat a member whose score changes between pages. So a listing counts only
//! if the board was not written meanwhile. Otherwise it is read again from a `COPY`.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{HumanBytes, ProgressBar};
use redis::{InfoDict, Value, cmd};

use crate::board::{Board, Row, command};
use crate::connection::Connection;
use crate::decimal;
use crate::spool::Spool;

/// A copy expires this long after its last page was read, in case the tool is killed.
const COPY_SECONDS: u64 = 60;

type Page = (String, Vec<(u64, Vec<u8>, String, String, Option<Vec<u8>>)>);

pub struct Reader<'a> {
    period: &'a str,
    is_bucket: bool,
    may_copy: bool,
    page_rows: u32,
    bar: ProgressBar,
}

impl<'a> Reader<'a> {
    pub fn new(board: &Board, period: &'a str, may_copy: bool, bar: ProgressBar) -> Self {
        Self { period, is_bucket: board.info.buckets().is_some(), may_copy, page_rows: 2000, bar }
    }

    /// Adds the key's rows to the spool, and returns where they lie.
    pub fn read(
        &mut self,
        connection: &mut Connection,
        key: &[u8],
        spool: &mut Spool,
    ) -> Result<Range<u64>> {
        let (start, progress) = (spool.end(), self.bar.position());
        if !self.read_in_place(connection, key, spool)? {
            spool.truncate(start)?;
            self.bar.set_position(progress);
            self.read_copy(connection, key, spool)
                .context("the board is being written, so only a copy can list every member once")?;
        }
        Ok(start..spool.end())
    }

    /// Returns whether the board stayed as it was.
    fn read_in_place(
        &mut self,
        connection: &mut Connection,
        key: &[u8],
        spool: &mut Spool,
    ) -> Result<bool> {
        // The cursor of LB.EXPORT names the board's version. A small board comes whole instead.
        let version = |connection: &mut Connection| {
            connection.call::<Value>(command("LB.EXPORT", key).arg(0))
        };
        let before = version(connection)?;
        self.read_pages(connection, key, spool, |connection, pages, is_last| {
            // One page is one instant. Checks before the last only save reading on in vain.
            let needs_check = pages > 1 && (is_last || pages.is_power_of_two());
            Ok(!needs_check || version(connection)? == before)
        })
    }

    fn read_copy(
        &mut self,
        connection: &mut Connection,
        key: &[u8],
        spool: &mut Spool,
    ) -> Result<()> {
        ensure!(self.may_copy, "--no-copy forbids one");
        require_room(connection, key)?;
        let copy = &copy_name(key);
        let keep = command("EXPIRE", copy).arg(COPY_SECONDS).take();
        let make = command("COPY", key).arg(copy).arg("REPLACE").take();
        connection.transaction::<()>(&[make, keep.clone()])?;
        let is_whole =
            self.read_pages(connection, copy, spool, |connection, _, _| connection.call(&keep));
        connection.call::<()>(&command("UNLINK", copy))?;
        ensure!(is_whole?, "the copy was lost while it was read; run the export again");
        Ok(())
    }

    /// Stops with `false` when `is_valid` says so, given the pages read and whether they are all.
    fn read_pages(
        &mut self,
        connection: &mut Connection,
        key: &[u8],
        spool: &mut Spool,
        mut is_valid: impl FnMut(&mut Connection, u64, bool) -> Result<bool>,
    ) -> Result<bool> {
        let (mut cursor, mut pages) = (String::from("0"), 0);
        loop {
            let (next, rows) = self.page(connection, key, &cursor)?;
            self.bar.inc(rows.len() as u64);
            for (_, member, score, millis, data) in rows {
                let Some(time) = decimal::parse(&millis) else {
                    bail!("the server sent a time that is no number");
                };
                let (time, data) = ((time * 1000 / decimal::ONE) as i64, data.unwrap_or_default());
                spool.push(&Row { member, score, time, data, line: 0 })?;
            }
            (cursor, pages) = (next, pages + 1);
            let is_valid = is_valid(connection, pages, cursor == "0")?;
            if cursor == "0" || !is_valid {
                return Ok(is_valid);
            }
        }
    }

    fn page(&mut self, connection: &mut Connection, key: &[u8], cursor: &str) -> Result<Page> {
        let mut page = command("LB.PAGE", key);
        page.arg(cursor).arg(self.page_rows).arg(&["PERIOD", self.period, "WITHTIME", "WITHDATA"]);
        match connection.call(page.arg(self.is_bucket.then_some("LOCAL"))) {
            Err(error) if self.page_rows > 1 && error.to_string().contains("max-reply-rows") => {
                self.page_rows /= 2;
                self.page(connection, key, cursor)
            }
            page => page,
        }
    }
}

/// A copy that passed `maxmemory` would make the server evict other keys, or refuse writes.
fn require_room(connection: &mut Connection, key: &[u8]) -> Result<()> {
    let bytes = Board::existing(connection, key)?.info.number("bytes");
    let memory: InfoDict = connection.call_at(key, cmd("INFO").arg("memory"))?;
    let [used, most] = ["used_memory", "maxmemory"].map(|field| memory.get(field).unwrap_or(0_u64));
    ensure!(
        most == 0 || used + bytes < most,
        "its {} do not fit under maxmemory",
        HumanBytes(bytes)
    );
    Ok(())
}

/// A new key in the same slot. It starts like `key` where it can, so that the same ACL rules cover it.
fn copy_name(key: &[u8]) -> Vec<u8> {
    let unique = RandomState::new().hash_one(key);
    let name = |attempt: u64| [key, format!(":{unique:x}-{attempt}:export").as_bytes()].concat();
    let slot = redis::cluster_routing::Slot::for_key;
    // With a hash tag the first name fits. Without one, about one in 16,384 does.
    (0..)
        .map(name)
        .find(|name| slot(name.clone()) == slot(key.to_vec()))
        .expect("the search has no end")
}
