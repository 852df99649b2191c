//! Each kind of row and span, held to a sorted list of the same entries.

use rand::prelude::*;

use super::Call;
use super::json::as_json;
use crate::support::{Client, Cluster, Reply, Server, micros};

const SETTINGS: &str = "DAILY 3 ROLLING 2d MOVEMENT daily DENSE";
/// More than a search of several boards reads past its anchor.
const MEMBERS: usize = 1100;

#[derive(Clone)]
struct Entry {
    member: String,
    score: i64,
    millis: i64,
    data: Option<String>,
}

/// The entries, best first, as they are and as they were when the day began.
struct Table {
    now: Vec<Entry>,
    before: Vec<Entry>,
}

impl Table {
    /// Writes two days of increments.
    fn load<T>(
        target: &mut T,
        boards: usize,
        set_clock: fn(&mut T, i64),
        call: fn(&mut T, String) -> Reply,
    ) -> Self {
        let (mut rng, mut days) = (StdRng::seed_from_u64(1), Vec::new());
        let mut entries: Vec<Option<Entry>> = vec![None; MEMBERS];
        for (day, share) in [("2026-03-09T12:00Z", 0.9), ("2026-03-10T12:00Z", 0.3)] {
            set_clock(target, micros(day));
            let mut write = |command| assert!(!call(target, command).is_error());
            (0..boards).for_each(|board| write(format!("LB.CREATE k{board} {SETTINGS}")));
            for (number, entry) in entries.iter_mut().enumerate() {
                if !rng.random_bool(share) {
                    continue;
                }
                let (member, delta) = (format!("m{number}"), rng.random_range(1..60));
                let millis = micros(day) / 1000 - rng.random_range(0..1000);
                // A window has the data of its latest step, so each write repeats it.
                let data = (number % 3 == 0).then(|| format!("flag{number}"));
                let option = data.as_ref().map_or(String::new(), |data| format!("DATA {data}"));
                write(format!(
                    "LB.INCRBY k{} {delta} {member} AT {millis} {option}",
                    number % boards
                ));
                let score = delta + entry.as_ref().map_or(0, |old| old.score);
                *entry = Some(Entry { member, score, millis, data });
            }
            let mut sorted: Vec<_> = entries.iter().flatten().cloned().collect();
            sorted.sort_by_key(|entry| (-entry.score, entry.millis, entry.member.clone()));
            days.push(sorted);
        }
        Self { now: days.remove(1), before: days.remove(0) }
    }

    fn rank(entries: &[Entry], position: usize, options: &str) -> usize {
        let mut better: Vec<_> = entries[..position].iter().map(|entry| entry.score).collect();
        if options.contains("SHARED") || options.contains("DENSE") {
            better.retain(|&score| score > entries[position].score);
        }
        if options.contains("DENSE") {
            better.dedup();
        }
        better.len() + 1
    }

    fn row(&self, position: usize, options: &str) -> Vec<Reply> {
        let Entry { member, score, millis, data } = &self.now[position];
        let rank = Self::rank(&self.now, position, options);
        let before = self.before.iter().position(|entry| entry.member == *member);
        let extras = [
            ("WITHTIME", Reply::bulk(millis.to_string())),
            ("WITHMOVE", before.map(|before| Self::rank(&self.before, before, options)).into()),
            ("WITHDATA", data.as_ref().map(Reply::bulk).into()),
        ];
        let extras = extras.into_iter().filter(|(option, _)| options.contains(option));
        let row = [rank.into(), Reply::bulk(member), Reply::bulk(score.to_string())];
        row.into_iter().chain(extras.map(|(_, value)| value)).collect()
    }

    fn check(&self, call: Call, options: &str) {
        let (len, member) = (self.now.len(), |position: usize| &self.now[position].member);
        let scored =
            |min, max| (0..len).filter(move |&at| (min..=max).contains(&self.now[at].score));
        // The percentile that `LB.GET` shows, in hundredths.
        let tier = |above: usize, most| {
            (0..len)
                .filter(move |at| (above + 1..=most).contains(&((at + 1) * 10_000).div_ceil(len)))
        };
        let reads: Vec<(String, Vec<usize>)> = vec![
            ("LB.TOP k0 30".into(), (0..30).collect()),
            ("LB.RANGE k0 600 620 REV".into(), (599..620).rev().collect()),
            (format!("LB.AROUND k0 {} 3 4", member(500)), (497..505).collect()),
            ("LB.RANGE k0 1 2.5%".into(), tier(0, 250).collect()),
            ("LB.RANGE k0 50% 51.239%".into(), tier(5000, 5123).collect()),
            ("LB.RANGE k0 99% -1".into(), tier(9900, 10_000).collect()),
            ("LB.RANGE k0 0% 0.01%".into(), vec![]),
            ("LB.RANGE k0 30 (33 BYSCORE".into(), scored(30, 32).collect()),
            (
                "LB.RANGE k0 (30 33 BYSCORE REV LIMIT 2 -1".into(),
                scored(31, 33).rev().skip(2).collect(),
            ),
            (
                "LB.RANGE k0 -inf 70 BYSCORE LIMIT 3 9".into(),
                scored(0, 70).skip(3).take(9).collect(),
            ),
            (
                "LB.RANGE k0 5 +inf BYSCORE LIMIT 500 9".into(),
                scored(5, 999).skip(500).take(9).collect(),
            ),
            (
                "LB.RANGE k0 5 +inf BYSCORE LIMIT 500 9 REV".into(),
                scored(5, 999).rev().skip(500).take(9).collect(),
            ),
            ("LB.RANGE k0 2 inf BYSCORE LIMIT 980 999".into(), scored(2, 999).skip(980).collect()),
            (
                "LB.RANGE k0 -inf inf BYSCORE LIMIT 990 999 REV".into(),
                (0..len - 990).rev().collect(),
            ),
            ("LB.RANGE k0 33 30 BYSCORE".into(), vec![]),
            ("LB.RANGE k0 30 33 BYSCORE LIMIT 0 0".into(), vec![]),
            (
                "LB.RANGE k0 30 33 BYSCORE LIMIT 9223372036854775807 9223372036854775807".into(),
                vec![],
            ),
        ];
        let mut check = |read: &str,
                         tail: &str,
                         pick: fn(Reply) -> Reply,
                         rows: Vec<Vec<Reply>>| {
            let rows: Reply = rows.into_iter().map(Reply::Array).collect();
            assert_eq!(pick(call(format!("{read} {options} {tail}"))), rows, "{read} {options}");
            let json = pick(call(format!("{read} {options} JSON {tail}")));
            assert_eq!(json.text(), as_json(&rows).to_string(), "{read} {options} JSON");
        };
        let rows =
            |positions: Vec<usize>| positions.iter().map(|&at| self.row(at, options)).collect();
        for (read, positions) in reads {
            check(&read, "", |reply| reply, rows(positions));
        }
        check(
            "LB.PAGE k0 0 9 REV",
            "",
            |reply| reply[1].clone(),
            rows((len - 9..len).rev().collect()),
        );

        let friends = [3, 400, 401, 402, 403, 900];
        let listed: Vec<_> = friends.iter().map(|&at| self.now[at].clone()).collect();
        let mut rows: Vec<_> = rows(friends.to_vec());
        (0..)
            .zip(&mut rows)
            .for_each(|(at, row)| row.push(Self::rank(&listed, at, options).into()));
        let names = friends.map(|at| &**member(at)).join(" ");
        check("LB.AMONG k0", &format!("MEMBERS 7 nobody {names}"), |reply| reply, rows);

        let options = &options.replace("WITHTIME", "");
        for position in (0..len).step_by(47) {
            let (row, member) = (self.row(position, options), member(position));
            let reply = call(format!("LB.GET k0 {member} {options}"));
            let extras = [("WITHMOVE", "was"), ("WITHDATA", "data")].into_iter();
            let extras =
                extras.filter(|(option, _)| options.contains(option)).map(|(_, field)| field);
            let fields = ["rank", "score"].into_iter().chain(extras);
            let fields: Vec<_> = fields.map(|field| reply.field(field).clone()).collect();
            assert_eq!(fields, [&row[..1], &row[2..]].concat(), "{member} {options}");
            let ranks = options.replace("WITHMOVE", "").replace("WITHDATA", "");
            assert_eq!(call(format!("LB.RANK k0 {member} {ranks}")), row[0]);
            let score = row[2].text();
            assert_eq!(call(format!("LB.RANKOF k0 {score} MEMBER {member} {ranks}")), row[0]);
        }
    }
}

const OPTIONS: [&str; 5] = [
    "",
    "WITHDATA",
    "WITHMOVE WITHTIME WITHDATA",
    "SHARED WITHMOVE",
    "PERIOD last:2d SHARED WITHDATA",
];

#[test]
fn one_board_gives_the_rows_of_a_sorted_list() {
    let mut server = Server::start();
    let table = Table::load(&mut *server, 1, Client::set_clock, |server, write| server.call(write));
    for options in OPTIONS.into_iter().chain(["DENSE", "DENSE WITHDATA PERIOD last:2d"]) {
        table.check(&mut |read| server.call(read), options);
    }
}

#[test]
fn the_boards_of_a_server_give_the_rows_of_a_sorted_list() {
    let mut server = Server::start();
    let table = Table::load(&mut *server, 5, Client::set_clock, |server, write| server.call(write));
    for options in OPTIONS {
        table.check(&mut |read| server.call(read), &format!("{options} BUCKETS 5"));
    }
}

#[test]
fn the_boards_of_a_cluster_give_the_rows_of_a_sorted_list() {
    let mut cluster = Cluster::start(3, 0);
    let table =
        Table::load(&mut cluster, 5, Cluster::set_clock, |cluster, write| cluster.call(write));
    for options in OPTIONS {
        table.check(&mut |read| cluster.call(read), &format!("{options} BUCKETS 5"));
    }
}
