//! What the service must answer, worked out from its log of changes with a plain sort.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use serde_json::{Value, json};

use super::service::Api;
use super::{MONDAY, SUNDAY};
use crate::mariadb::MariaDb;
use crate::support::{micros, wait_until};

/// All the rows of one period.
pub struct Ranking {
    period: &'static str,
    label: &'static str,
    pub rows: Vec<Value>,
}

/// The total, the week and the day.
pub fn rankings(db: &MariaDb, now: &str) -> [Ranking; 3] {
    let (week, monday, day) = match now {
        SUNDAY => ("2026-W34", "2026-08-17", "2026-08-23"),
        MONDAY => ("2026-W35", "2026-08-24", "2026-08-24"),
        _ => unreachable!("the tests use no other day"),
    };
    let start_of = |day| micros(&format!("{day}T00:00Z"));
    let log = db.query("SELECT time, HEX(player), delta FROM changes ORDER BY time");
    let periods = [("total", "total", "1970-01-01"), ("weekly", week, monday), ("daily", day, day)];
    periods.map(|(period, label, first_day)| {
        let at_midnight = standings(&log, start_of(first_day)..start_of(day));
        let present = standings(&log, start_of(first_day)..i64::MAX);
        let rows = (1..).zip(present).map(|(rank, (player, (cents, time)))| {
            let was = at_midnight.iter().position(|old| old.0 == player).map(|index| index + 1);
            let sign = if cents < 0 { "-" } else { "" };
            let score = format!("{sign}{}.{:02}", cents.abs() / 100, cents.abs() % 100);
            let cursor = format!("{score}_{time}");
            json!({"rank": rank, "player": player, "score": score, "was": was, "cursor": cursor})
        });
        Ranking { period, label, rows: rows.collect() }
    })
}

/// Each player's cents and the time when they were reached, best first.
fn standings(log: &str, span: Range<i64>) -> Vec<(String, (i64, i64))> {
    let mut players = HashMap::new();
    for line in log.lines() {
        let cells: Vec<_> = line.split('\t').collect();
        let [time, delta] = [cells[0], cells[2]].map(|n| n.replace('.', "").parse().unwrap());
        if span.contains(&time) {
            let (cents, reached) = players.entry(from_hex(cells[1])).or_insert((0, time));
            if delta != 0 {
                (*cents, *reached) = (*cents + delta, time);
            }
        }
    }
    let mut sorted: Vec<_> = players.into_iter().collect();
    sorted.sort_by_key(|(_, (cents, time))| (Reverse(*cents), *time));
    sorted
}

fn from_hex(hex: &str) -> String {
    let bytes = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16));
    String::from_utf8(bytes.map(Result::unwrap).collect()).unwrap()
}

impl Ranking {
    /// Repeats a call until `source` answers it. Every answer on the way must be right too.
    pub fn expect(&self, api: &Api, source: &str, call: &str, span: Range<usize>) {
        wait_until(&format!("{source} answers {call}"), || {
            let page = api.get(&format!("{call}&period={}", self.period)).ok();
            let mut rows = self.rows[span.start..span.end.min(self.rows.len())].to_vec();
            if page["source"] == "mariadb" {
                rows.iter_mut().for_each(|row| row["was"] = Value::Null);
            }
            let (label, players) = (self.label, self.rows.len());
            let expected = json!({"source": page["source"], "period": label, "players": players, "rows": rows});
            assert_eq!(page, expected, "{call}");
            page["source"] == source
        });
    }

    /// Pages down and up past both ends, and asks for the neighbours of each page's first player.
    pub fn walk(&self, api: &Api, source: &str) {
        const COUNT: usize = 7;
        let page = |cursor: String, span| {
            self.expect(api, source, &format!("page?count={COUNT}{cursor}"), span);
        };
        let players = self.rows.len();
        page(String::new(), 0..COUNT);
        page("&before=end".into(), players.saturating_sub(COUNT)..players);
        for at in (0..players).filter(|at| at % COUNT == 0 || at + 1 == players) {
            let [cursor, player] = ["cursor", "player"].map(|f| self.rows[at][f].as_str().unwrap());
            page(format!("&after={cursor}"), at + 1..at + 1 + COUNT);
            page(format!("&before={cursor}"), at.saturating_sub(COUNT)..at);
            let player: String = player.bytes().map(|byte| format!("%{byte:02X}")).collect();
            self.expect(
                api,
                source,
                &format!("rank?player={player}"),
                at.saturating_sub(2)..at + 3,
            );
        }
    }
}

/// Holds every period to the model, as `source` answers.
pub fn assert_answers(api: &Api, source: &str, db: &MariaDb, now: &str) {
    for ranking in rankings(db, now) {
        ranking.walk(api, source);
    }
}
