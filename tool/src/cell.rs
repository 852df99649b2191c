//! How a member or its data, which may be any bytes, is written in a cell of a CSV file.
//!
//! Most text is written as it is. Text that a spreadsheet would run, a terminal would act on, or an
//! import would change is *marked*: it follows an apostrophe, with `\xNN` for each awkward byte. So
//! `=1+1` becomes `'=1+1`. A cell counts as marked only if an export would have written exactly that
//! cell, so `'Tis` in a file from elsewhere keeps its apostrophe.

use std::borrow::Cow;

use crate::terminal::{is_control, push_escaped};

const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

pub fn write(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && !needs_mark(text)
    {
        return text.into();
    }
    let mut cell = String::from("'");
    for chunk in bytes.utf8_chunks() {
        let text = chunk.valid();
        for (index, character) in text.char_indices() {
            let end = index + character.len_utf8();
            let is_last_space = character.is_whitespace() && end == text.len();
            if is_control(character) || is_last_space || matches!(character, '\\' | ';') {
                push_escaped(&mut cell, &text.as_bytes()[index..end]);
            } else {
                cell.push(character);
            }
        }
        push_escaped(&mut cell, chunk.invalid());
    }
    cell.into()
}

/// The bytes that a cell stands for.
pub fn read(cell: &str) -> Cow<'_, [u8]> {
    match cell.strip_prefix('\'').and_then(unescape) {
        Some(bytes) if write(&bytes) == cell => bytes.into(),
        _ => cell.as_bytes().into(),
    }
}

fn needs_mark(text: &str) -> bool {
    // A spreadsheet that splits at semicolons starts a new cell after each.
    let is_formula = |part: &str| part.trim_start_matches([' ', '"']).starts_with(FORMULA_STARTS);
    text.is_empty()
        || text.starts_with('\'')
        || text.trim().len() < text.len()
        || text.split(';').any(is_formula)
        || text.contains(is_control)
        || is_rounded_number(text)
        || is_formula_error(text)
}

/// Whether this is what a spreadsheet shows for a formula that has failed.
pub fn is_formula_error(text: &str) -> bool {
    matches!(
        text,
        "#N/A"
            | "#NAME?"
            | "#REF!"
            | "#VALUE!"
            | "#DIV/0!"
            | "#NUM!"
            | "#NULL!"
            | "#SPILL!"
            | "#CALC!"
            | "#ERROR!"
    )
}

/// Whether this is what a spreadsheet leaves of a long number, such as `7.65612E+16`.
pub fn is_rounded_number(text: &str) -> bool {
    matches!(text.as_bytes(), [b'1'..=b'9', b'.' | b',', digits @ .., b'E', b'+', b'1'..=b'9', b'0'..=b'9']
        if digits.iter().all(u8::is_ascii_digit))
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut parts = text.split("\\x");
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    Some(bytes)
}
