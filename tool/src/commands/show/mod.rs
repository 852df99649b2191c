mod chart;

use std::ffi::OsString;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use console::{Term, style};
use indicatif::HumanCount;
use redis::{Value, from_redis_value};

use crate::board::{Board, command};
use crate::connection::{CallError, Connection};
use crate::terminal::{counted, print, printable, quoted, shortened, table};

/// Show a board's leaders, and how its scores are spread
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rankboard show game
  rankboard show game --period weekly-1 --rows 25
  rankboard show game --period last:7d --around ann --watch")]
pub struct Show {
    /// The board, or any bucket of the set
    key: OsString,
    #[command(flatten)]
    view: View,
    /// Redraw every second, until Ctrl-C
    #[arg(short, long)]
    watch: bool,
}

#[derive(clap::Args)]
pub struct View {
    /// Such as daily, weekly-1, 2026-08-22, season:spring or last:7d
    #[arg(short, long)]
    period: Option<String>,
    /// Show this member's neighbours, and not the leaders
    #[arg(short, long, value_name = "MEMBER")]
    around: Option<OsString>,
    /// How many rows to show
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    rows: u32,
}

const TEXT_WIDTH: usize = 40;

impl Show {
    pub fn run(self, connection: &mut Connection) -> Result<()> {
        let (terminal, mut shown) = (Term::stdout(), String::new());
        loop {
            let board = Board::existing(connection, self.key.as_encoded_bytes())?;
            let screen = self.view.render(connection, &board)?;
            if !self.watch {
                return Ok(print(screen)?);
            } else if screen != shown {
                if terminal.is_term() {
                    terminal.clear_screen()?;
                }
                print(&screen)?;
                shown = screen;
            }
            thread::sleep(Duration::from_secs(1));
        }
    }
}

struct Standing {
    rank: u64,
    member: Vec<u8>,
    score: String,
    /// An arrow, if the period has earlier ranks.
    movement: Option<String>,
    data: Vec<u8>,
}

impl View {
    pub fn top(rows: u32) -> Self {
        Self { period: None, around: None, rows }
    }

    pub fn render(&self, connection: &mut Connection, board: &Board) -> Result<String> {
        let period = board.label(connection, self.period.as_deref())?;
        let members = board.count(connection, &period)?;
        let mut title =
            vec![board.name(), printable(period.as_bytes()), counted(members, "member")];
        title.extend(board.is_set().then(|| counted(board.keys.len() as u64, "bucket")));
        let mut blocks = vec![style(title.join(" · ")).bold().to_string()];

        let standings = self.standings(connection, board, &period)?;
        if let Some(member) = &self.around {
            let (member, period) = (quoted(member.as_encoded_bytes()), quoted(&period));
            ensure!(!standings.is_empty(), "{member} has no rank in period {period}");
        }
        if !standings.is_empty() {
            blocks.push(self.table(&standings));
            blocks.extend(chart::render(connection, board, &period)?);
        }
        let periods = board.info.period_names();
        if periods.len() > 1 {
            blocks.push(style(format!("Periods: {}", periods.join(", "))).dim().to_string());
        }
        Ok(blocks.join("\n\n"))
    }

    fn standings(
        &self,
        connection: &mut Connection,
        board: &Board,
        period: &str,
    ) -> Result<Vec<Standing>> {
        let mut read = match &self.around {
            Some(member) => command("LB.AROUND", board.key())
                .arg(member.as_encoded_bytes())
                .arg(self.rows / 2)
                .arg((self.rows - 1) / 2)
                .arg("FILL")
                .take(),
            None => command("LB.TOP", board.key()).arg(self.rows).take(),
        };
        read.arg("PERIOD").arg(period).arg("WITHDATA");
        if board.info.get::<String>("movement").is_some() {
            match connection.call::<Vec<Value>>(read.clone().arg("WITHMOVE")) {
                // Short periods and windows have no earlier ranks.
                Err(error) if CallError::code_of(&error) == Some("ERR") => {}
                rows => return rows?.into_iter().map(|row| Standing::parse(row, true)).collect(),
            }
        }
        let rows: Vec<Value> = connection.call(&read)?;
        rows.into_iter().map(|row| Standing::parse(row, false)).collect()
    }

    fn table(&self, standings: &[Standing]) -> String {
        let has_arrows = standings.iter().any(|standing| standing.movement.is_some());
        let has_data = standings.iter().any(|standing| !standing.data.is_empty());
        let header = [Some("RANK"), has_arrows.then_some(""), Some("MEMBER"), Some("SCORE")];
        let header =
            Vec::from_iter(header.into_iter().chain([has_data.then_some("DATA")]).flatten());
        let cells = |standing: &Standing| {
            let cells = [
                Some(HumanCount(standing.rank).to_string()),
                standing.movement.clone(),
                Some(shortened(&standing.member, TEXT_WIDTH)),
                Some(standing.score.clone()),
                has_data.then(|| shortened(&standing.data, TEXT_WIDTH)),
            ];
            cells.into_iter().flatten().collect()
        };
        let text = table(
            &header,
            &[0, 2 + usize::from(has_arrows)],
            standings.iter().map(cells).collect(),
        );

        // Colour is added last, since its codes would count towards a column's width.
        let mut lines = text.lines();
        let header = lines.next().map(|header| style(header).dim().to_string());
        let rows = lines.zip(standings).map(|(line, standing)| self.colour(line, standing));
        Vec::from_iter(header.into_iter().chain(rows)).join("\n")
    }

    fn colour(&self, line: &str, standing: &Standing) -> String {
        if self.around.as_ref().is_some_and(|member| member.as_encoded_bytes() == standing.member) {
            return format!("{}  ◀", style(line).bold());
        }
        match standing.movement.as_deref() {
            Some(up) if up.starts_with('▲') => {
                line.replacen(up, &style(up).green().to_string(), 1)
            }
            Some(down) if down.starts_with('▼') => {
                line.replacen(down, &style(down).red().to_string(), 1)
            }
            _ => line.into(),
        }
    }
}

impl Standing {
    fn parse(row: Value, with_move: bool) -> Result<Self> {
        let (rank, member, score, movement, data): (u64, _, _, _, Option<_>) = if with_move {
            let (rank, member, score, earlier, data) = from_redis_value(row)?;
            (rank, member, score, Some(arrow(earlier, rank)), data)
        } else {
            let (rank, member, score, data) = from_redis_value(row)?;
            (rank, member, score, None, data)
        };
        Ok(Self { rank, member, score, movement, data: data.unwrap_or_default() })
    }
}

fn arrow(earlier: Option<u64>, rank: u64) -> String {
    match earlier {
        None => "new".into(),
        Some(earlier) if earlier > rank => format!("▲{}", HumanCount(earlier - rank)),
        Some(earlier) if earlier < rank => format!("▼{}", HumanCount(rank - earlier)),
        Some(_) => String::new(),
    }
}
