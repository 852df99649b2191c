//! Text for people: names that are safe to print, numbers, tables and progress.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};

/// Whether a terminal would act on the character, or let it reorder the text around it.
pub fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text in which each byte of a control character, and each that is not UTF-8, is `\xNN`.
pub fn printable(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if is_control(character) {
                push_escaped(&mut text, character.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                text.push(character);
            }
        }
        push_escaped(&mut text, chunk.invalid());
    }
    text
}

pub fn push_escaped(text: &mut String, bytes: &[u8]) {
    bytes.iter().for_each(|byte| _ = write!(text, "\\x{byte:02x}"));
}

/// A user's text inside a message.
pub fn quoted(bytes: impl AsRef<[u8]>) -> String {
    format!("'{}'", shortened(bytes.as_ref(), 60))
}

/// Printable text of at most `width` columns.
pub fn shortened(bytes: &[u8], width: usize) -> String {
    console::truncate_str(&printable(bytes), width, "…").into_owned()
}

/// Such as `1 member` or `12,000 members`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// Aligned lines under a header, which is left out if it is empty. The columns at the positions in
/// `numeric` are aligned to the right.
pub fn table(header: &[&str], numeric: &[usize], rows: Vec<Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    if !header.is_empty() {
        table.set_header(header);
    }
    for (position, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if numeric.contains(&position) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

/// A line on standard output. Unlike `println!`, it reports a closed pipe as an error.
pub fn print(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

/// A line on standard error, for the person and not for a pipe.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// A bar on standard error, drawn only if that is a terminal, and cleared when it is dropped.
pub fn progress(activity: &'static str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {bar:30} {percent:>3}%  {eta} left");
    ProgressBar::new(length)
        .with_style(style.expect("the template is valid"))
        .with_message(activity)
        .with_finish(ProgressFinish::AndClear)
}
