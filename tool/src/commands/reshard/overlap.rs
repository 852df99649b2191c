//! Finding a member that two boards rank in one period. A set would keep only one of its entries.

use anyhow::{Context, Result, bail};
use redis::Value;

use crate::board::command;
use crate::connection::Connection;
use crate::duplicates::Duplicates;
use crate::terminal::quoted;

const PAGE_ROWS: u64 = 1000;

/// One period of one board. The rows of all rankings are numbered in one sequence.
struct Ranking<'a> {
    key: &'a [u8],
    period: Vec<u8>,
    first_row: u64,
}

impl Ranking<'_> {
    /// A page of members, after the first `skipped`.
    fn members(&self, connection: &mut Connection, skipped: u64) -> Result<Vec<Vec<u8>>> {
        let mut range = command("LB.RANGE", self.key);
        range.arg(skipped + 1).arg(skipped + PAGE_ROWS).arg("PERIOD").arg(&self.period);
        let rows: Vec<(Value, Vec<u8>, Value)> = connection.call(&range)?;
        Ok(rows.into_iter().map(|(_, member, _)| member).collect())
    }
}

pub fn require_none(connection: &mut Connection, keys: &[Vec<u8>]) -> Result<()> {
    let (mut duplicates, mut rankings, mut first_row) = (Duplicates::new()?, Vec::new(), 0);
    for key in keys {
        let periods: Vec<(Vec<u8>, Value, Value, u64, Value)> =
            connection.call(&command("LB.PERIODS", key))?;
        for (period, _, _, count, _) in periods {
            let ranking = Ranking { key, period, first_row };
            let length = ranking.period.len().to_le_bytes();
            for skipped in (0..count).step_by(PAGE_ROWS as usize) {
                for (row, member) in (skipped..count).zip(ranking.members(connection, skipped)?) {
                    let entry = [&length[..], &ranking.period, &member].concat();
                    duplicates.add(&entry, first_row + row)?;
                }
            }
            first_row += count;
            rankings.push(ranking);
        }
    }
    let Some((row, other_row)) = duplicates.find()? else { return Ok(()) };
    let [one, other] = [row, other_row]
        .map(|row| &rankings[rankings.partition_point(|ranking| ranking.first_row <= row) - 1]);
    let member = one.members(connection, row - one.first_row)?.into_iter().next();
    let member = member
        .filter(|_| one.key != other.key)
        .context("the boards were written meanwhile; stop their writers first")?;
    bail!(
        "{} is on both {} and {} in period {}; a set has one entry for a member, so remove the other",
        quoted(member),
        quoted(one.key),
        quoted(other.key),
        quoted(&one.period)
    )
}
