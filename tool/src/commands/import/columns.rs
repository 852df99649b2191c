//! Finding a file's header, and with it the delimiter and what each column holds.

use std::fs::File;

use anyhow::{Result, bail, ensure};

use super::Dialect;
use super::records::Records;
use crate::terminal::quoted;

/// A title and notes may take this many lines above the header.
const LINES_SEARCHED: usize = 30;

// The first name of each column wins over the others.
const MEMBER: &[&str] =
    &["member", "player", "playerid", "user", "userid", "username", "name", "id"];
const SCORE: &[&str] = &["score", "points", "delta", "amount"];
const TIME: &[&str] = &["time", "timestamp", "date", "datetime"];
const DATA: &[&str] = &["data"];

#[derive(clap::Args)]
pub struct ColumnNames {
    /// The column of members [default: member, player, user, name or id]
    #[arg(long, value_name = "NAME")]
    member_column: Option<String>,
    /// The column of scores [default: score, points, delta or amount]
    #[arg(long, value_name = "NAME")]
    score_column: Option<String>,
    /// The column of times, or none [default: time, timestamp or date]
    #[arg(long, value_name = "NAME")]
    time_column: Option<String>,
    /// The column of data, or none [default: data]
    #[arg(long, value_name = "NAME")]
    data_column: Option<String>,
}

pub struct Columns {
    pub delimiter: u8,
    pub header: Vec<String>,
    pub member: usize,
    pub score: usize,
    pub time: Option<usize>,
    pub data: Option<usize>,
    /// Ranks are not imported, since they follow from the scores.
    pub rank: Option<usize>,
}

impl Columns {
    /// Also returns the records that follow the header.
    pub fn find<'a>(file: &'a File, dialect: &Dialect) -> Result<(Self, Records<'a>)> {
        let (mut widest, mut fault) = ((0, Vec::new()), None);
        let given = [&dialect.names.member_column, &dialect.names.score_column];
        let mut unseen = Vec::from_iter(given.into_iter().flatten());
        for delimiter in *b",;\t|" {
            let mut records = Records::new(file, dialect.encoding, delimiter)?;
            for _ in 0..LINES_SEARCHED {
                // With the wrong delimiter, a good file can seem to have a quote without an end.
                let Ok(Some(record)) =
                    records.advance().map_err(|error| _ = fault.get_or_insert(error))
                else {
                    break;
                };
                let header = Vec::from_iter(record.cells().map(String::from));
                unseen.retain(|name| {
                    header.iter().all(|title| simplified(title) != simplified(name))
                });
                match Self::read(&header, delimiter, &dialect.names) {
                    Ok(Some(columns)) => return Ok((columns, records)),
                    Ok(None) if header.len() > widest.1.len() => widest = (record.line, header),
                    Ok(None) => {}
                    Err(error) => bail!("line {}: {error}", record.line),
                }
            }
        }
        let (line, cells) = widest;
        fault.map_or(Ok(()), Err)?;
        ensure!(line > 0, "the file is empty");
        let cells = Vec::from_iter(cells.iter().take(8).map(quoted)).join(", ");
        if let Some(name) = unseen.first() {
            bail!("the file has no column {}; line {line} has {cells}", quoted(name));
        }
        bail!(
            "no header names a member and a score column; line {line} has {cells}. Add a line such as \
             `member,score` at the top, or use --member-column and --score-column"
        )
    }

    /// `None` if these cells are not the header.
    fn read(header: &[String], delimiter: u8, names: &ColumnNames) -> Result<Option<Self>> {
        let titles = Vec::from_iter(header.iter().map(|title| simplified(title)));
        let given =
            [&names.member_column, &names.score_column, &names.time_column, &names.data_column];
        let given = given.map(|name| name.as_deref().map(simplified));
        let titled = |is_wanted: &dyn Fn(&str) -> bool| {
            Vec::from_iter((0..titles.len()).filter(|&position| is_wanted(&titles[position])))
        };
        let candidates = |name: &Option<String>, usual: &[&str]| {
            let is_free = |title: &str| !given.iter().flatten().any(|name| name == title);
            match (name, titled(&|title| title == usual[0] && is_free(title))) {
                (Some(name), _) => titled(&|title| title == name),
                (None, exact) if !exact.is_empty() => exact,
                (None, _) => titled(&|title| usual.contains(&title) && is_free(title)),
            }
        };
        if candidates(&given[0], MEMBER).is_empty() || candidates(&given[1], SCORE).is_empty() {
            return Ok(None);
        }
        let only = |name: &Option<String>, usual: &[&str]| match (
            &candidates(name, usual)[..],
            name,
        ) {
            ([], Some(name)) if name != "none" => {
                bail!("the header has no column {}", quoted(name))
            }
            ([], _) => Ok(None),
            ([position], _) => Ok(Some(*position)),
            ([one, other, ..], _) => bail!(
                "both {} and {} could be the {role}; rename one, or choose with --{role}-column",
                quoted(&header[*one]),
                quoted(&header[*other]),
                role = usual[0]
            ),
        };
        let (member, score) = (only(&given[0], MEMBER)?, only(&given[1], SCORE)?);
        let (time, data) = (only(&given[2], TIME)?, only(&given[3], DATA)?);
        let rank = titles.iter().position(|title| title == "rank");
        let width = header.iter().rposition(|title| !title.is_empty()).map_or(0, |last| last + 1);
        let header = header[..width].to_vec();
        Ok(member.zip(score).map(|(member, score)| Self {
            delimiter,
            header,
            member,
            score,
            time,
            data,
            rank,
        }))
    }

    /// The titles of the columns that nothing is read from.
    pub fn unused(&self) -> Vec<String> {
        let used = [Some(self.member), Some(self.score), self.time, self.data, self.rank];
        let columns = self.header.iter().enumerate();
        let unused = columns
            .filter(|(position, title)| !used.contains(&Some(*position)) && !title.is_empty());
        unused.map(|(_, title)| title.clone()).collect()
    }
}

/// `Player ID` and `player_id` are the same title.
fn simplified(title: &str) -> String {
    title
        .to_lowercase()
        .replace(|character: char| character.is_whitespace() || "_-".contains(character), "")
}
