//! Rows as CSV or JSON Lines. Neither ever holds a control character but the end of a line.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::Write;

use anyhow::Result;
use jiff::Timestamp;

use crate::board::Row;
use crate::cell;
use crate::terminal::is_control;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Csv,
    #[value(alias = "json")]
    Jsonl,
}

impl Format {
    pub fn write_header(self, output: &mut impl Write) -> Result<()> {
        if self == Self::Csv {
            writeln!(output, "rank,member,score,time,data")?;
        }
        Ok(())
    }

    pub fn write_row(self, output: &mut impl Write, rank: u64, row: &Row) -> Result<()> {
        let (score, time) = (&row.score, Timestamp::from_microsecond(row.time)?);
        let data = Some(&row.data).filter(|data| !data.is_empty());
        match self {
            Self::Csv => {
                let (member, data) = (csv_field(&row.member), data.map(|data| csv_field(data)));
                writeln!(output, "{rank},{member},{score},{time:.6},{}", data.unwrap_or_default())?;
            }
            Self::Jsonl => {
                let member = json_field("member", &row.member);
                let data = data.map_or(r#""data":null"#.into(), |data| json_field("data", data));
                writeln!(
                    output,
                    r#"{{"rank":{rank},{member},"score":"{score}","time":"{time:.6}",{data}}}"#
                )?;
            }
        }
        Ok(())
    }
}

/// A cell has no line break, so only these two characters need quotes.
fn csv_field(bytes: &[u8]) -> Cow<'_, str> {
    let cell = cell::write(bytes);
    if cell.contains([',', '"']) {
        format!("\"{}\"", cell.replace('"', "\"\"")).into()
    } else {
        cell
    }
}

/// JSON has no way to hold bytes that are not UTF-8, so they go into a second field.
fn json_field(name: &str, bytes: &[u8]) -> String {
    let Ok(text) = str::from_utf8(bytes) else {
        let hex = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
        return format!(r#""{name}":null,"{name}_hex":"{hex}""#);
    };
    let mut field = format!("\"{name}\":");
    for character in serde_json::Value::from(text).to_string().chars() {
        if is_control(character) {
            _ = write!(field, "\\u{:04x}", u32::from(character));
        } else {
            field.push(character);
        }
    }
    field
}
