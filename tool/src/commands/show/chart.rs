//! A histogram of the first column of a period's scores.

use anyhow::Result;
use console::style;

use crate::board::{Board, command};
use crate::connection::Connection;
use crate::decimal::{self, ONE};

const WIDTH: i128 = 48;
const HEIGHT: u64 = 2;
const BLOCKS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// `None` if all the scores are equal.
pub fn render(connection: &mut Connection, board: &Board, period: &str) -> Result<Option<String>> {
    let read = |name, from: &str, to: &str| {
        command(name, board.key()).arg(from).arg(to).arg("PERIOD").arg(period).take()
    };
    let ends: Vec<Vec<(u64, Vec<u8>, String)>> =
        connection.call_all(&["1", "-1"].map(|rank| read("LB.RANGE", rank, rank)))?;
    let ends =
        ends.iter().flatten().filter_map(|(_, _, score)| decimal::parse(score.split('#').next()?));
    let Some((low, high)) = ends.clone().min().zip(ends.max()).filter(|(low, high)| low < high)
    else {
        return Ok(None);
    };

    // With whole scores, a step with a fraction would give some bars one more score than others.
    let unit = if low % ONE == 0 && high % ONE == 0 { ONE } else { 1 };
    let step = ((high - low) / unit / WIDTH + 1) * unit;
    let count = |start: i128| {
        let end = Some(start + step).filter(|&end| end <= high);
        let end = end.map_or("+inf".into(), |end| format!("({}", decimal::text(end)));
        read("LB.COUNT", &decimal::text(start), &end)
    };
    let starts = (0..=(high - low) / step).map(|bar| low + bar * step);
    let counts: Vec<u64> = connection.call_all(&Vec::from_iter(starts.map(count)))?;

    let bar_width = WIDTH as usize / counts.len();
    let (low, high) = (decimal::text(low), decimal::text(high));
    let gap = (bar_width * counts.len()).saturating_sub(low.len() + high.len()).max(1);
    let axis = style(format!("{low}{}{high}", " ".repeat(gap))).dim();
    Ok(Some(format!("{}\n{axis}", style(bars(&counts, bar_width)).cyan())))
}

/// Heights are rounded up, so that a single member still shows.
fn bars(counts: &[u64], bar_width: usize) -> String {
    let most = counts.iter().copied().max().unwrap_or(0).max(1);
    let line = |level: u64| {
        let block = |count: &u64| {
            let eighths = (count * 8 * HEIGHT).div_ceil(most).saturating_sub(8 * level).min(8);
            BLOCKS[eighths as usize].to_string().repeat(bar_width)
        };
        String::from_iter(counts.iter().map(block)).trim_end().to_owned()
    };
    Vec::from_iter((0..HEIGHT).rev().map(line)).join("\n")
}
