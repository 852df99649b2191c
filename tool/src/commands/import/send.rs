//! The second pass: checked rows go to the board in batches, each row to its member's bucket.
//!
//! Both ways of sending can be repeated. A forced set stores the same entry again. An event goes
//! through `LB.FEED`, whose source is the file's fingerprint and whose offset is `round-row`, so the
//! board itself remembers how far each file has got. `--again` starts the next round.

use anyhow::{Context, Result, bail, ensure};
use redis::{Cmd, ToRedisArgs};

use super::batches::Batches;
use super::check::Checked;
use crate::board::{Board, Row, command};
use crate::connection::{CallError, Connection};
use crate::terminal::{counted, note, progress, quoted};

const REJECTIONS_SHOWN: usize = 10;
/// With `XX`, a write for this member is checked like any other but changes nothing.
const NOBODY: &[u8] = b"\0rankboard import probe\0";
const INTERRUPTED: &str = "the import was interrupted; run the same command again to finish it";

pub fn set(
    connection: &mut Connection,
    board: &Board,
    checked: &Checked,
    now: i64,
    period: &str,
    force: bool,
) -> Result<()> {
    match rehearse(connection, board, "LB.SET", ("PERIOD", period, force.then_some("FORCE"))) {
        Err(error) if error.to_string().contains("is sealed") => {
            bail!("period {} is sealed; add --force to change its scores", quoted(period))
        }
        result => result.context("nothing was imported")?,
    }

    // FORCE makes the file win over entries that were written after its times.
    let start = |key: &[u8], with_time: bool| {
        let mut batch = command("LB.MSET", key);
        batch.arg(&["FORCE", "PERIOD", period]).arg(with_time.then_some("WITHTIME"));
        batch.arg(checked.has_data.then_some("WITHDATA")).take()
    };
    let append = |batch: &mut Cmd, row: &Row, time: Option<i64>| {
        batch.arg(&row.score).arg(&row.member).arg(time.map(millis));
        batch.arg(checked.has_data.then_some(&row.data));
    };
    // If the period takes the earliest time, it takes them all.
    if let Some(row) = &checked.earliest {
        let first = follow_buckets(connection, board, |connection, board| {
            let mut batch = start(&board.keys[board.bucket_of(&row.member)], true);
            append(&mut batch, row, Some(row.time));
            connection.call::<()>(&batch)
        });
        match first {
            Err(error) if error.to_string().contains("outside period") => bail!(
                "nothing was imported: line {}: the time is before period {}; choose another \
                 --period, or use --time-column none",
                row.line,
                quoted(period)
            ),
            result => result?,
        }
    }
    follow_buckets(connection, board, |connection, board| {
        let mut batches = Batches::new(board);
        for_each_row(checked, |index, row| {
            let (bucket, time) = (board.bucket_of(&row.member), time_of(board, row, index, now));
            append(batches.extend(bucket, row, |key| start(key, time.is_some())), row, time);
            batches.send::<()>(connection, index + 1 == checked.count).map(drop)
        })
    })
    .context(INTERRUPTED)
}

/// An offset: the round, and the row counted from 1.
type Offset = (u64, u64);
type Fed = (u64, u64, Vec<(String, String)>);

/// Returns how many rows this run has added.
pub fn add(
    connection: &mut Connection,
    board: &Board,
    checked: &Checked,
    now: i64,
    again: bool,
) -> Result<u64> {
    let at = checked.earliest.as_ref().map(|row| ("AT", millis(row.time)));
    rehearse(connection, board, "LB.INCRBY", at)
        .map_err(|error| match &checked.earliest {
            Some(row) if error.to_string().contains("too late") => {
                error.context(format!("line {}", row.line))
            }
            _ => error,
        })
        .context("nothing was imported")?;

    let source = format!("import:{:032x}", checked.fingerprint);
    let (round, missing) = plan(&offsets(connection, board, &source)?, board, checked, again)?;
    let (mut rejected, mut examples) = (0, Vec::new());
    follow_buckets(connection, board, |connection, board| {
        let (mut offsets, mut batches) =
            (offsets(connection, board, &source)?, Batches::new(board));
        for_each_row(checked, |index, row| {
            let (bucket, offset) = (board.bucket_of(&row.member), (round, index + 1));
            if Some(offset) > offsets[bucket] {
                // AFTER makes the board refuse the batch if a failover has lost the one before.
                let after = offsets[bucket].replace(offset);
                let start = |key: &[u8]| {
                    let after = after.map_or("-".into(), offset_text);
                    command("LB.FEED", key).arg(&source).arg("AFTER").arg(after).take()
                };
                let time = time_of(board, row, index, now).map_or("*".into(), millis);
                let batch = batches.extend(bucket, row, start);
                batch.arg(offset_text(offset)).arg(time).arg(&row.score).arg(&row.member);
            }
            for (_, _, rejections) in batches.send::<Fed>(connection, index + 1 == checked.count)? {
                rejected += rejections.len() as u64;
                examples.extend(rejections.into_iter().take(REJECTIONS_SHOWN - examples.len()));
            }
            Ok(())
        })
    })
    .context(INTERRUPTED)?;

    for (offset, reason) in examples {
        let (_, number) = parse_offset(&offset)?;
        note(format!("line {}: {reason}", checked.find(|index, _| index + 1 == number)?.line));
    }
    ensure!(rejected == 0, "the board refused {}; all others were added", counted(rejected, "row"));
    Ok(missing)
}

/// The round to send, and how many of its rows the board lacks.
fn plan(
    offsets: &[Option<Offset>],
    board: &Board,
    checked: &Checked,
    again: bool,
) -> Result<(u64, u64)> {
    let Some(&(round, _)) = offsets.iter().flatten().max() else {
        return Ok((1, checked.count));
    };
    let mut missing = 0;
    for_each_row(checked, |index, row| {
        missing += u64::from(Some((round, index + 1)) > offsets[board.bucket_of(&row.member)]);
        Ok(())
    })?;
    if missing > 0 {
        note(format!(
            "An earlier run has added {} of this file.",
            counted(checked.count - missing, "row")
        ));
        return Ok((round, missing));
    }
    ensure!(
        again,
        "all these rows have been added to {} before, so nothing was changed; use --again to count \
         them once more",
        quoted(board.key())
    );
    Ok((round + 1, checked.count))
}

fn offsets(
    connection: &mut Connection,
    board: &Board,
    source: &str,
) -> Result<Vec<Option<Offset>>> {
    let reads =
        Vec::from_iter(board.keys.iter().map(|key| command("LB.OFFSET", key).arg(source).take()));
    let offsets: Vec<Option<String>> = connection.call_all(&reads)?;
    offsets.iter().map(|offset| offset.as_deref().map(parse_offset).transpose()).collect()
}

fn parse_offset(text: &str) -> Result<Offset> {
    let (round, row) =
        text.split_once('-').context("the file's offset was not set by an import")?;
    Ok((round.parse()?, row.parse()?))
}

fn offset_text((round, row): Offset) -> String {
    format!("{round}-{row}")
}

fn millis(micros: i64) -> String {
    format!("{}.{:03}", micros / 1000, micros % 1000)
}

/// Without times, ties rank in the order of the file. One board's stamps see to that, but the buckets
/// of a set get their rows out of order.
fn time_of(board: &Board, row: &Row, index: u64, now: i64) -> Option<i64> {
    Some(row.time).filter(|&time| time != 0).or(board.is_set().then_some(now + index as i64))
}

/// Has the board check a write with these options, which then changes nothing.
fn rehearse(
    connection: &mut Connection,
    board: &Board,
    name: &str,
    options: impl ToRedisArgs,
) -> Result<()> {
    let zero = vec!["0"; board.info.ascending().len()].join("#");
    follow_buckets(connection, board, |connection, board| {
        let mut write = command(name, &board.keys[board.bucket_of(NOBODY)]);
        connection.call(write.arg(&zero).arg(NOBODY).arg("XX").arg(&options))
    })
}

/// Starts `work` over, with the new buckets, whenever the set has grown under it.
fn follow_buckets(
    connection: &mut Connection,
    board: &Board,
    mut work: impl FnMut(&mut Connection, &Board) -> Result<()>,
) -> Result<()> {
    let mut grown = None;
    loop {
        let board = grown.as_ref().unwrap_or(board);
        let error = match work(connection, board) {
            Err(error) if CallError::code_of(&error) == Some("WRONGBUCKET") => error,
            result => return result,
        };
        // The count waits until all the buckets agree on their number.
        connection.call::<()>(&command("LB.CARD", board.key()))?;
        let current = Board::existing(connection, board.key())?;
        if current.keys == board.keys {
            return Err(error);
        }
        grown = Some(current);
    }
}

fn for_each_row(checked: &Checked, mut visit: impl FnMut(u64, &Row) -> Result<()>) -> Result<()> {
    let (bar, mut rows, mut index) =
        (progress("Importing", checked.count), checked.rows.rows(), 0_u64);
    while let Some(row) = rows.advance()? {
        visit(index, row)?;
        index += 1;
        if index.is_multiple_of(1024) {
            bar.set_position(index);
        }
    }
    Ok(())
}
