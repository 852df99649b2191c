//! A script of commands, and the rows that it must leave, worked out with maps and a sort.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::{Client, Command, Reply, cmd, micros, millis};

/// Each column in hundredths.
pub type Score = Vec<i128>;
type Member = Vec<u8>;
/// A score, and the Unix microseconds at which it was reached.
type Entries = BTreeMap<Member, (Score, i64)>;

#[derive(Clone, Default)]
pub struct Board {
    /// For each column, 1 if low scores lead and -1 if high ones do.
    signs: Vec<i128>,
    /// By label.
    pub periods: BTreeMap<&'static str, Entries>,
    pub hidden: BTreeSet<Member>,
}

impl Board {
    pub fn set(&mut self, period: &'static str, member: &[u8], score: Score, time: i64) {
        self.periods.entry(period).or_default().insert(member.into(), (score, time));
    }

    pub fn add(&mut self, periods: &[&'static str], member: &[u8], delta: i128, time: i64) {
        for period in periods {
            let entries = self.periods.entry(period).or_default();
            let entry = entries.entry(member.into()).or_insert((vec![0], 0));
            *entry = (vec![entry.0[0] + delta], entry.1.max(time));
        }
    }

    pub fn remove(&mut self, member: &[u8]) {
        self.periods.values_mut().for_each(|entries| _ = entries.remove(member));
    }

    /// The members of a period that are not hidden, best first.
    pub fn ranked(&self, period: &str) -> Vec<Member> {
        let entries = &self.periods[period];
        let mut members: Vec<_> = entries.keys().filter(|m| !self.hidden.contains(*m)).collect();
        members.sort_by_cached_key(|&member| {
            let (score, time) = &entries[member];
            let columns: Score = score.iter().zip(&self.signs).map(|(a, b)| a * b).collect();
            (columns, *time, member)
        });
        members.into_iter().cloned().collect()
    }

    fn check(&self, client: &mut Client, key: &str) {
        let listed = client.ok(cmd("LB.PERIODS").arg(key));
        let labels: BTreeSet<_> = listed.items().iter().map(|period| period[0].text()).collect();
        assert!(labels.iter().eq(self.periods.keys()), "{key} has the periods {labels:?}");
        let hidden = client.ok(cmd("LB.HIDDEN").arg(key).words("0 10000"));
        assert_eq!(hidden[1], self.hidden.iter().map(Reply::bulk).collect(), "{key}");

        for (period, entries) in &self.periods {
            let read = |name: &str, member: &[u8]| {
                cmd(name).arg(key).arg(member).arg("PERIOD").arg(period)
            };
            let ranked = self.ranked(period);
            let rows = client.ok(format!("LB.RANGE {key} 1 -1 WITHTIME PERIOD {period}"));
            let ranks = client.pipeline(ranked.iter().map(|member| read("LB.RANK", member)));
            assert_eq!(rows.items().len(), ranked.len(), "{key} {period}");
            for (index, member) in ranked.iter().enumerate() {
                let (rank, (score, time)) = (Reply::from(index + 1), &entries[member]);
                let texts =
                    [Reply::bulk(member), Reply::bulk(text(score)), Reply::bulk(millis(*time))];
                assert_eq!(ranks[index], rank, "{key} {period}");
                assert_eq!(
                    rows[index],
                    [rank].into_iter().chain(texts).collect(),
                    "{key} {period}"
                );
            }
            for member in &self.hidden {
                let score = entries.get(member).map(|entry| Reply::bulk(text(&entry.0)));
                assert_eq!(client.call(read("LB.SCORE", member)), score.into(), "{key} {period}");
            }
        }
    }
}

/// A score as commands take and give it.
pub fn text(score: &[i128]) -> String {
    let column = |hundredths: &i128| {
        let (sign, size) = (if *hundredths < 0 { "-" } else { "" }, hundredths.abs());
        let text = format!("{sign}{}.{:02}", size / 100, size % 100);
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    };
    score.iter().map(column).collect::<Vec<_>>().join("#")
}

#[derive(Default)]
pub struct Ledger {
    pub boards: BTreeMap<&'static str, Board>,
    /// The commands that are yet to be played, each with the test clock at which it runs.
    script: Vec<(i64, Command)>,
    clock: i64,
    stamps_drawn: i64,
}

impl Ledger {
    /// A board of one column with high scores first, unless [`Ledger::create`] has said otherwise.
    pub fn board(&mut self, key: &'static str) -> &mut Board {
        self.boards.entry(key).or_insert_with(|| Board { signs: vec![-1], ..Board::default() })
    }

    pub fn create(&mut self, key: &'static str, order: &str, settings: &str) {
        self.board(key).signs =
            order.split('#').map(|way| if way == "asc" { 1 } else { -1 }).collect();
        self.run(format!("LB.CREATE {key} ORDER {order} {settings}"));
    }

    pub fn set_clock(&mut self, instant: &str) {
        self.clock = micros(instant);
    }

    /// The next stamp of the command that is being built.
    pub fn stamp(&mut self) -> i64 {
        self.stamps_drawn += 1;
        self.clock + self.stamps_drawn - 1
    }

    /// Adds a command to the script. The next one runs a tenth of a second later, so that its stamps
    /// start from the clock.
    pub fn run(&mut self, command: impl Into<Command>) {
        self.script.push((self.clock, command.into()));
        (self.clock, self.stamps_drawn) = (self.clock + 100_000, 0);
    }

    pub fn play(&mut self, client: &mut Client) {
        let set_clock = |clock| cmd("CONFIG SET rankboard.test-clock").arg(clock);
        client
            .all_ok(self.script.drain(..).flat_map(|(clock, command)| [set_clock(clock), command]));
        client.set_clock(self.clock);
    }

    /// Drops the script, for a server that has its results from elsewhere.
    pub fn played_elsewhere(mut self) -> Self {
        self.script.clear();
        self
    }

    /// Holds every board to have exactly these periods, rows, ranks and hidden members.
    pub fn check(&self, client: &mut Client) {
        client.set_clock(self.clock);
        self.boards.iter().for_each(|(key, board)| board.check(client, key));
    }
}
