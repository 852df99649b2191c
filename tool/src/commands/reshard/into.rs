//! Making a set from boards that are in none. They cannot redirect their writers, so a person must.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::copy::Copy;
use super::grow::in_use;
use super::layout::{Holding, Layout, Replicas, holdings, split};
use super::{Setback, overlap, with_attempts};
use crate::board::{Board, Info, bucket_key, command};
use crate::connection::Connection;
use crate::terminal::{note, printable, quoted};

/// The keys of the boards to copy: `key`, or with a count the numbered keys that it is one of.
pub fn sources(
    connection: &mut Connection,
    key: &[u8],
    count: Option<u16>,
) -> Result<Vec<Vec<u8>>> {
    let Some(count) = count else { return Ok(vec![key.to_vec()]) };
    let digits = key.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let prefix = &key[..key.len() - digits];
    let (keys, next) = (Layout::new(prefix, count.into()).keys, bucket_key(prefix, count.into()));
    ensure!(
        Board::find(connection, &next)?.is_none(),
        "the board {} would be left out, since --from-buckets {count} means the numbers 0 to {}; raise it, or rename that board",
        quoted(&next),
        count - 1
    );
    ensure!(keys.iter().any(|own| own == key), "the key must end in a number below {count}");
    Ok(keys)
}

pub fn run(
    connection: &mut Connection,
    sources: &[Vec<u8>],
    prefix: &[u8],
    count: usize,
    quiet: Duration,
) -> Result<()> {
    ensure!(!prefix.is_empty(), "the prefix is empty; give one such as --into game:");
    ensure!(
        !prefix.last().is_some_and(u8::is_ascii_digit),
        "the prefix cannot end in a digit, since each bucket's number follows it"
    );
    let layout = Layout::new(prefix, count);
    let sources = &check_sources(connection, sources)?;
    check_targets(connection, &layout)?;
    if sources.len() > 1 {
        overlap::require_none(connection, sources)?;
    }
    with_attempts(|| {
        if !layout.settle(connection)? {
            copy_and_open(connection, sources, &layout, prefix, quiet)?;
        }
        layout.finish(connection)
    })?;
    let (old, new) = (printable(&sources[0]), printable(&layout.keys[0]));
    note(format!(
        "{new} is a set of {count} buckets now. Send all reads and writes there.\n\
         {old} is unchanged, and a write to it no longer reaches the set."
    ));
    Ok(())
}

/// The sources that exist. A numbered board that has never had a member is missing.
fn check_sources(connection: &mut Connection, keys: &[Vec<u8>]) -> Result<Vec<Vec<u8>>> {
    let mut sources: Vec<(&Vec<u8>, Info)> = Vec::new();
    let (mut offsets, mut missing) = (HashMap::new(), Vec::new());
    for key in keys {
        let Board { info, .. } = Board::at(connection, key)?;
        let name = quoted(key);
        ensure!(info.buckets().is_none(), "{name} is in a set already, which grows without --into");
        ensure!(info.number("cap") == 0, "{name} has a CAP, which a set cannot have");
        for (source, offset) in info.get::<HashMap<Vec<u8>, String>>("offsets").unwrap_or_default()
        {
            ensure!(
                *offsets.entry(source.clone()).or_insert(offset.clone()) == offset,
                "the boards differ in the offset of {}; once its consumer has stopped, give all the highest with LB.SETOFFSET",
                quoted(source)
            );
        }
        if !info.exists() {
            missing.push(name);
            continue;
        } else if let Some((first, own)) = sources.first() {
            let first = quoted(first);
            ensure!(
                own.settings() == info.settings(),
                "{first} and {name} differ in their settings"
            );
        }
        sources.push((key, info));
    }
    ensure!(
        !sources.is_empty(),
        "there is no board {}; `rankboard ls` lists them",
        quoted(&keys[0])
    );
    if !missing.is_empty() {
        note(format!("These boards do not exist, and count as empty: {}.", missing.join(", ")));
    }
    Ok(sources.into_iter().map(|(key, _)| key.clone()).collect())
}

/// Each key must be free, or be left by an earlier run that did not finish.
fn check_targets(connection: &mut Connection, layout: &Layout) -> Result<()> {
    let held = holdings(connection, &layout.keys)?;
    let states = held.iter().filter_map(Holding::bucket);
    let unfinished = Vec::from_iter(states.filter(|state| state.from == Some(1)));
    if let Some(other) = unfinished.iter().find(|state| state.count != layout.keys.len()) {
        bail!(
            "a set of {0} buckets is being made there; finish it with --buckets {0}, or delete its keys",
            other.count
        );
    }
    for (key, held) in layout.keys.iter().zip(&held) {
        let is_left = |id: &String| unfinished.iter().any(|state| state.set_id == *id);
        let is_own = held.bucket().is_some_and(|state| is_left(&state.set_id));
        ensure!(is_own || matches!(held, Holding::Nothing), "{}", in_use(key));
    }
    Ok(())
}

fn copy_and_open(
    connection: &mut Connection,
    sources: &[Vec<u8>],
    layout: &Layout,
    prefix: &[u8],
    quiet: Duration,
) -> Result<()> {
    let set_id = RandomState::new().hash_one(prefix);
    let start =
        |key: &[u8]| split(key, "start").arg(layout.keys.len()).arg(prefix).arg(set_id).take();
    let mut copy = Copy::start(connection, sources, vec![layout.keys.clone()], start)?;
    copy.read_all(connection)?;
    copy.copy_expiry(connection)?;
    let (old, new) = (printable(&sources[0]), printable(&layout.keys[0]));
    if sources.len() == 1 {
        note(format!(
            "The copy has caught up. Switch the writers of {old} to {new} now.\n\
             They get TRYAGAIN there until {old} has had no write for {} s.",
            quiet.as_secs()
        ));
        follow_until_quiet(connection, &mut copy, quiet)?;
    } else {
        require_disjoint(connection, sources, layout)?;
        copy.round(connection, "next")?;
        // A member that moves from one board to another could be lost.
        ensure!(copy.changes == 0, "the boards were written meanwhile; stop their writers first");
    }
    Replicas::of(connection, &layout.keys)?.wait(connection)?;
    ensure!(copy.switch(connection, &layout.keys[0])?, Setback("a new bucket has lost a chunk"));
    if copy.is_behind(connection)? {
        layout.finish(connection)?;
        bail!(
            "{old} was written as the set opened, and the set lacks that write; stop the writers and delete the set"
        );
    }
    let ends = Vec::from_iter(sources.iter().map(|key| split(key, "end")));
    connection.call_all::<()>(&ends).map(drop)
}

fn follow_until_quiet(connection: &mut Connection, copy: &mut Copy, quiet: Duration) -> Result<()> {
    let mut last_write = Instant::now();
    loop {
        let changes = copy.changes;
        copy.round(connection, "next")?;
        copy.catch_up(connection)?;
        if copy.changes > changes {
            last_write = Instant::now();
        } else if last_write.elapsed() >= quiet {
            return Ok(());
        }
        thread::sleep(Duration::from_millis(20));
    }
}

/// Catches a member who has joined a second board since the search for overlaps.
fn require_disjoint(
    connection: &mut Connection,
    sources: &[Vec<u8>],
    layout: &Layout,
) -> Result<()> {
    let mut members = |keys: &[Vec<u8>]| -> Result<u64> {
        let commands = Vec::from_iter(keys.iter().map(|key| command("LB.INFO", key)));
        Ok(connection.call_all::<Info>(&commands)?.iter().map(|info| info.number("members")).sum())
    };
    let (before, after) = (members(sources)?, members(&layout.keys)?);
    ensure!(
        before == after,
        "the boards have {before} members and the set would have {after}; is a member on two of them, or are they being written?"
    );
    Ok(())
}
