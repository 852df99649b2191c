//! Growing a set while it is read and written.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use redis::cluster_routing::{Route, SlotAddr};

use super::copy::Copy;
use super::layout::{Holding, Layout, Replicas, State, holdings, split};
use super::{Setback, with_attempts};
use crate::board::spare_key;
use crate::connection::Connection;
use crate::terminal::{note, printable, quoted};

/// How often writers may be paused in vain before the copy starts again.
const PAUSES: usize = 3;

pub fn run(connection: &mut Connection, key: &[u8], count: usize) -> Result<()> {
    let state = match holdings(connection, &[key.to_vec()])?.remove(0) {
        Holding::Bucket(state) => state,
        Holding::Nothing => bail!("there is no board {}; `rankboard ls` lists them", quoted(key)),
        Holding::Other => {
            bail!("{} is in no set; `--into PREFIX` makes a set from a board", quoted(key))
        }
    };
    let prefix = key
        .strip_suffix(state.number.to_string().as_bytes())
        .with_context(|| format!("{} is a bucket that was renamed or copied", quoted(key)))?;
    let layout = Layout::new(prefix, count);
    let Some(from) = check(connection, &layout, prefix, &state)? else {
        note(format!("{} has {count} buckets already.", printable(key)));
        return Ok(());
    };
    let mut waited = None;
    with_attempts(|| {
        if !layout.settle(connection)? {
            waited = Some(copy_and_switch(connection, &layout, from)?);
        }
        layout.finish(connection)
    })?;
    let waited = waited.map(|waited| format!(" Writers waited {} ms.", waited.as_millis()));
    note(format!("{} has {count} buckets now.{}", printable(key), waited.unwrap_or_default()));
    Ok(())
}

/// The count that the set grows from, or `None` if it has grown already. It changes nothing.
fn check(
    connection: &mut Connection,
    layout: &Layout,
    prefix: &[u8],
    own: &State,
) -> Result<Option<usize>> {
    let count = layout.keys.len();
    let keys = Layout::new(prefix, count.max(own.count)).keys;
    let held = holdings(connection, &keys)?;
    let of_set = |held: &Holding| held.bucket().is_some_and(|state| state.set_id == own.set_id);
    let mut states = held.iter().filter(|held| of_set(held)).filter_map(Holding::bucket);
    let from = match states.find_map(|state| Some((state.from?, state.count))) {
        Some((from, wanted)) if wanted == count => from,
        Some((_, wanted)) => {
            bail!(
                "a reshard of this set to {wanted} buckets has begun; finish it with --buckets {wanted}"
            )
        }
        None if count < own.count => {
            bail!("the set has {} buckets, and a set cannot shrink", own.count)
        }
        None => own.count,
    };
    ensure!(
        count.is_multiple_of(from),
        "the set has {from} buckets, so it can grow only to a multiple such as {} or {}",
        count / from * from + from,
        count / from * from + 2 * from
    );
    for (number, (key, held)) in keys.iter().zip(&held).enumerate() {
        let is_own = of_set(held) && held.bucket().is_some_and(|state| state.number == number);
        if number < from {
            ensure!(is_own, "bucket {} of the set is missing; restore it first", quoted(key));
        } else {
            ensure!(is_own || matches!(held, Holding::Nothing), "{}", in_use(key));
        }
    }
    if from == count {
        return Ok(None);
    }
    ensure!(from > 1, "this set is still being made; finish that with --into");
    let spares = Vec::from_iter(keys[..from].iter().map(|key| spare_key(key)));
    for ((key, spare), held) in keys.iter().zip(&spares).zip(holdings(connection, &spares)?) {
        let [slot, spare_slot] = [key, spare].map(|key| Route::with_key(key, SlotAddr::Master));
        ensure!(
            slot == spare_slot || !connection.is_cluster(),
            "the braces in {} make no hash tag, so its slot can have no second key",
            quoted(key)
        );
        ensure!(of_set(&held) || matches!(held, Holding::Nothing), "{}", in_use(spare));
    }
    Ok(Some(from))
}

pub fn in_use(key: &[u8]) -> String {
    format!("the reshard needs the key {}, which exists already", quoted(key))
}

/// Returns how long the pause before the switch has lasted.
fn copy_and_switch(connection: &mut Connection, layout: &Layout, from: usize) -> Result<Duration> {
    let (parents, count) = (&layout.keys[..from], layout.keys.len());
    let family = |(number, parent): (usize, &Vec<u8>)| {
        let children = layout.keys[number + from..].iter().step_by(from).cloned();
        [spare_key(parent)].into_iter().chain(children).collect()
    };
    let families = parents.iter().enumerate().map(family).collect();
    let with_count = |key: &[u8], step| split(key, step).arg(count).take();
    let mut copy = Copy::start(connection, parents, families, |key| with_count(key, "start"))?;
    // Reads are about to need the new buckets, so a failover must not lose one.
    Replicas::of(connection, &layout.keys)?.wait(connection)?;
    let grow = Vec::from_iter(parents.iter().map(|key| with_count(key, "grow")));
    connection.call_all::<()>(&grow)?;
    copy.read_all(connection)?;
    copy.copy_expiry(connection)?;

    for _ in 0..PAUSES {
        // Whatever can be done before the pause is done first.
        let replicas = Replicas::of(connection, &layout.keys)?;
        replicas.wait(connection)?;
        copy.round(connection, "next")?;
        copy.catch_up(connection)?;
        let paused = Instant::now();
        copy.round(connection, "pause")?;
        copy.catch_up(connection)?;
        // The switch drops the old buckets, so the new ones must be safe from a failover.
        replicas.wait(connection)?;
        if copy.switch(connection, &parents[0])? {
            return Ok(paused.elapsed());
        }
    }
    bail!(Setback("the switch did not fit into the time that writers may wait"))
}
