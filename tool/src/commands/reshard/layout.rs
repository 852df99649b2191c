//! The keys of the set that a reshard leads to, and how far each has got.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use redis::{Cmd, InfoDict, cmd};

use super::Setback;
use crate::board::{bucket_key, command};
use crate::connection::{CallError, Connection};
use crate::terminal::quoted;

/// How long replicas may take to acknowledge what a master has.
const REPLICA_MILLIS: u64 = 10_000;

/// What a key holds.
pub enum Holding {
    Nothing,
    Bucket(State),
    Other,
}

/// The reply to `LB.SPLIT key state`.
pub struct State {
    pub set_id: String,
    pub number: usize,
    pub count: usize,
    /// The count that the set had, while it grows. It is 1 for a new set.
    pub from: Option<usize>,
    pub step: Option<String>,
    pub stamp: u64,
}

impl Holding {
    pub fn bucket(&self) -> Option<&State> {
        if let Self::Bucket(state) = self { Some(state) } else { None }
    }
}

pub fn split(key: &[u8], step: &str) -> Cmd {
    command("LB.SPLIT", key).arg(step).take()
}

pub fn holdings(connection: &mut Connection, keys: &[Vec<u8>]) -> Result<Vec<Holding>> {
    let ask = |command: fn(&[u8]) -> Cmd| Vec::from_iter(keys.iter().map(|key| command(key)));
    let states = connection.call_each(&ask(|key| split(key, "state")))?;
    let exist: Vec<bool> = connection.call_all(&ask(|key| command("EXISTS", key)))?;
    let holding = |((state, exists), key): ((_, bool), &Vec<u8>)| match state {
        Ok(Some((set_id, number, count, from, step, stamp))) => {
            Ok(Holding::Bucket(State { set_id, number, count, from, step, stamp }))
        }
        Ok(None) if !exists => Ok(Holding::Nothing),
        Err(error) if CallError::code_of(&error) != Some("WRONGTYPE") => {
            Err(error).with_context(|| quoted(key))
        }
        _ => Ok(Holding::Other),
    };
    states.into_iter().zip(exist).zip(keys).map(holding).collect()
}

pub struct Layout {
    pub keys: Vec<Vec<u8>>,
}

impl Layout {
    pub fn new(prefix: &[u8], count: usize) -> Self {
        Self { keys: (0..count).map(|number| bucket_key(prefix, number)).collect() }
    }

    /// Completes a switch that has begun, or else ends all pauses. Returns whether the set is switched.
    pub fn settle(&self, connection: &mut Connection) -> Result<bool> {
        let held = holdings(connection, &self.keys)?;
        let states =
            || self.keys.iter().zip(&held).filter_map(|(key, held)| Some((key, held.bucket()?)));
        match states().find(|(_, state)| state.step.is_some()) {
            Some((key, _)) => connection.call(&split(key, "switch")),
            None => Ok(states().any(|(_, state)| state.count == self.keys.len())),
        }
    }

    /// Makes the buckets of a switched set ordinary ones. That waits until the replicas have the
    /// switch, since a bucket's step is what lets a later attempt complete it.
    pub fn finish(&self, connection: &mut Connection) -> Result<()> {
        for (step, reached) in [(None, Some("split")), (Some("end"), None)] {
            if let Some(step) = step {
                self.tell_all(connection, |key| split(key, step))?;
            }
            self.tell_all(connection, |key| split(key, "grow").arg(self.keys.len()).take())?;
            Replicas::of(connection, &self.keys)?.wait(connection)?;
            for (key, held) in self.keys.iter().zip(holdings(connection, &self.keys)?) {
                let state = held.bucket().with_context(|| format!("{} is lost", quoted(key)))?;
                let has_reached = state.step.is_none() || state.step.as_deref() == reached;
                ensure!(has_reached, Setback("a failover has undone a step"));
            }
        }
        Ok(())
    }

    fn tell_all(&self, connection: &mut Connection, command: impl Fn(&[u8]) -> Cmd) -> Result<()> {
        let commands = Vec::from_iter(self.keys.iter().map(|key| command(key)));
        connection.call_all::<()>(&commands).map(drop)
    }
}

/// For each master of some keys that has replicas: one of its keys, and how many are online.
pub struct Replicas(Vec<(Vec<u8>, usize)>);

impl Replicas {
    pub fn of(connection: &mut Connection, keys: &[Vec<u8>]) -> Result<Self> {
        let mut masters = HashMap::new();
        for key in keys {
            let info: InfoDict = connection.call_at(key, cmd("INFO").arg("replication"))?;
            let replicas = (0..).map_while(|index| info.get::<String>(&format!("slave{index}")));
            let online = replicas.filter(|replica| replica.contains("state=online")).count();
            masters.insert(info.get::<String>("master_replid"), (key.clone(), online));
        }
        Ok(Self(masters.into_values().filter(|&(_, online)| online > 0).collect()))
    }

    /// Waits until they have all that this connection has written, so that no failover can lose it.
    pub fn wait(&self, connection: &mut Connection) -> Result<()> {
        for (key, online) in &self.0 {
            let wait = cmd("WAIT").arg(online).arg(REPLICA_MILLIS).take();
            let acknowledged: usize = connection.call_at(key, &wait)?;
            ensure!(acknowledged >= *online, Setback("a replica does not keep up with its master"));
        }
        Ok(())
    }
}
