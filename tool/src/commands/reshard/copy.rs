//! Carrying chunks from the old boards to the new buckets.

use anyhow::{Result, ensure};
use redis::Cmd;

use super::Setback;
use super::layout::{holdings, split};
use crate::board::command;
use crate::connection::Connection;
use crate::terminal::progress;

/// A server runs a pipeline of short commands in one go, and each of these takes about a millisecond.
const STREAMS_AT_ONCE: usize = 4;
/// How many rounds in a row may end further behind the writers than the best so far.
const PATIENCE: u32 = 200;

/// The reply to `start`, `next` and `pause`.
type Round = (u64, u64, u64, u64, Vec<Vec<u8>>);

/// The copy of one board.
struct Stream {
    source: Vec<u8>,
    /// The index of the group of keys that it fills.
    group: usize,
    cursor: u64,
    unread: u64,
    backlog: u64,
}

/// Keys that each get one chunk of a round, and so have the same stamp.
struct Group {
    keys: Vec<Vec<u8>>,
    stamp: u64,
}

pub struct Copy {
    streams: Vec<Stream>,
    groups: Vec<Group>,
    /// How many changes by clients have been carried over.
    pub changes: u64,
}

impl Copy {
    /// Makes the keys of `groups` afresh. Each source has a group of its own, or all share the only one.
    pub fn start(
        connection: &mut Connection,
        sources: &[Vec<u8>],
        groups: Vec<Vec<Vec<u8>>>,
        start: impl Fn(&[u8]) -> Cmd,
    ) -> Result<Self> {
        let groups = groups.into_iter().map(|keys| Group { keys, stamp: 0 }).collect();
        let mut copy = Self { streams: Vec::new(), groups, changes: 0 };
        for (index, source) in sources.iter().enumerate() {
            let group = index % copy.groups.len();
            let (source, cursor, unread, backlog) = (source.clone(), 0, 0, 0);
            let start = start(&source);
            copy.streams.push(Stream { source, group, cursor, unread, backlog });
            if group < index {
                copy.run(connection, &[index], &[start])?;
                continue;
            }
            // The stamps are read first, so that a copy which another has overtaken replaces nothing.
            let Group { keys, stamp } = &mut copy.groups[group];
            let held = holdings(connection, keys)?;
            let (cursor, unread, _, _, chunks): Round = connection.call(&start)?;
            let fills = keys.iter().zip(held).zip(chunks).map(|((key, held), chunk)| {
                let held = held.bucket().map_or(0, |state| state.stamp);
                command("LB.FILL", key).arg(held).arg(chunk).arg("REPLACE").take()
            });
            connection.call_all::<u64>(&Vec::from_iter(fills))?;
            *stamp = cursor;
            (copy.streams[index].cursor, copy.streams[index].unread) = (cursor, unread);
        }
        Ok(copy)
    }

    /// Gives the new keys the expiry of their source, if it has one.
    pub fn copy_expiry(&self, connection: &mut Connection) -> Result<()> {
        for Stream { source, group, .. } in &self.streams {
            let expiry: i64 = connection.call(&command("PEXPIRETIME", source))?;
            let keys = self.groups[*group].keys.iter().filter(|_| expiry > 0);
            let commands = keys.map(|key| command("PEXPIREAT", key).arg(expiry).take());
            connection.call_all::<()>(&Vec::from_iter(commands))?;
        }
        Ok(())
    }

    /// Reads the boards to their ends, and then catches up with their writers.
    pub fn read_all(&mut self, connection: &mut Connection) -> Result<()> {
        let total = self.sum(|stream| stream.unread);
        let bar = progress("Copying", total);
        while self.sum(|stream| stream.unread) > 0 {
            self.round(connection, "next")?;
            bar.set_position(total.saturating_sub(self.sum(|stream| stream.unread)));
        }
        self.catch_up(connection)
    }

    /// Goes on until a round leaves no write behind.
    pub fn catch_up(&mut self, connection: &mut Connection) -> Result<()> {
        let (mut least, mut patience) = (u64::MAX, PATIENCE);
        while let backlog @ 1.. = self.sum(|stream| stream.backlog) {
            (least, patience) =
                if backlog < least { (backlog, PATIENCE) } else { (least, patience - 1) };
            ensure!(patience > 0, Setback("the writers are faster than the copy"));
            self.round(connection, "next")?;
        }
        Ok(())
    }

    /// Does `step` on every source, and passes the chunks on.
    pub fn round(&mut self, connection: &mut Connection, step: &str) -> Result<()> {
        // Streams that fill the same keys must take turns.
        let at_once = STREAMS_AT_ONCE.min(self.groups.len());
        for indexes in Vec::from_iter(0..self.streams.len()).chunks(at_once) {
            let streams = indexes.iter().map(|&index| &self.streams[index]);
            let commands =
                streams.map(|stream| split(&stream.source, step).arg(stream.cursor).take());
            self.run(connection, indexes, &Vec::from_iter(commands))?;
        }
        Ok(())
    }

    fn run(
        &mut self,
        connection: &mut Connection,
        indexes: &[usize],
        commands: &[Cmd],
    ) -> Result<()> {
        let mut fills = Vec::new();
        for (&index, round) in indexes.iter().zip(connection.call_all::<Round>(commands)?) {
            let (stream, (cursor, unread, backlog, changes, chunks)) =
                (&mut self.streams[index], round);
            (stream.cursor, stream.unread, stream.backlog) = (cursor, unread, backlog);
            self.changes += changes;
            let Group { keys, stamp } = &self.groups[stream.group];
            let fill =
                |(key, chunk): (&Vec<u8>, _)| command("LB.FILL", key).arg(stamp).arg(chunk).take();
            fills.extend(keys.iter().zip(chunks).map(fill));
        }
        let stamps: Vec<u64> = connection.call_all(&fills)?;
        for (&index, stamps) in indexes.iter().zip(stamps.chunks(self.groups[0].keys.len())) {
            self.groups[self.streams[index].group].stamp = stamps[0];
        }
        Ok(())
    }

    /// Has the server switch to the new buckets. Returns false if it has found that they lack something.
    pub fn switch(&self, connection: &mut Connection, key: &[u8]) -> Result<bool> {
        let stamps = Vec::from_iter(self.groups.iter().map(|group| group.stamp));
        connection.call(split(key, "switch").arg(stamps))
    }

    /// Whether a source has been written since the last round. The copy cannot go on after this.
    pub fn is_behind(&self, connection: &mut Connection) -> Result<bool> {
        let next = |stream: &Stream| split(&stream.source, "next").arg(stream.cursor).take();
        let rounds: Vec<Round> =
            connection.call_all(&Vec::from_iter(self.streams.iter().map(next)))?;
        Ok(rounds.iter().any(|&(_, _, _, changes, _)| changes > 0))
    }

    fn sum(&self, number: impl Fn(&Stream) -> u64) -> u64 {
        self.streams.iter().map(number).sum()
    }
}
