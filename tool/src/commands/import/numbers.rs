//! Numbers as people write them: `1,234.5`, `1.234,5`, `1 234,5` or `1.2E3`.
//!
//! A number such as `1,234` could have either mark. Then `--decimal` decides, or else the file's other
//! numbers, or else its delimiter: decimal commas go with semicolons.

use std::iter;

use anyhow::{Result, bail, ensure};

use crate::decimal;
use crate::terminal::quoted;

/// A decimal mark.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    fn character(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    fn name(self) -> &'static str {
        if self == Self::Point { "point" } else { "comma" }
    }
}

/// Characters that only ever separate thousands.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
/// No number that the server takes needs more.
const LONGEST: usize = 100;

pub struct Numbers {
    given: Option<Mark>,
    /// The mark that the delimiter suggests.
    usual: Mark,
    /// The mark of the first number that could have only one, and its line.
    proven: Option<(Mark, u64)>,
    /// Whether a number that could have either mark was read with the usual one.
    has_assumed: bool,
    /// The first such number that lacks the usual mark, and its line.
    doubtful: Option<(String, u64)>,
}

impl Numbers {
    pub fn new(given: Option<Mark>, delimiter: u8) -> Self {
        let usual = if delimiter == b';' { Mark::Comma } else { Mark::Point };
        Self { given, usual, proven: None, has_assumed: false, doubtful: None }
    }

    /// Appends the number as the server takes it.
    pub fn read(&mut self, text: &str, line: u64, output: &mut String) -> Result<()> {
        if text.len() <= 18 && !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
            output.push_str(text);
            return Ok(());
        }
        let number = match (plain(text, Mark::Point), plain(text, Mark::Comma)) {
            (None, None) => bail!("the score {} is not a number", quoted(text)),
            (Some(number), None) => self.prove(Mark::Point, text, line).map(|()| number)?,
            (None, Some(number)) => self.prove(Mark::Comma, text, line).map(|()| number)?,
            (Some(point), Some(comma)) => {
                if point != comma && self.given.is_none() {
                    self.has_assumed = true;
                    if !text.contains(self.usual.character()) {
                        self.doubtful.get_or_insert_with(|| (text.into(), line));
                    }
                }
                if self.given.unwrap_or(self.usual) == Mark::Point { point } else { comma }
            }
        };
        ensure!(is_in_range(&number), "the score {} is out of range", quoted(text));
        output.push_str(&number);
        Ok(())
    }

    fn prove(&mut self, mark: Mark, text: &str, line: u64) -> Result<()> {
        if let Some(given) = self.given {
            ensure!(
                given == mark,
                "the score {} is not a number with a decimal {}",
                quoted(text),
                given.name()
            );
        }
        let (first, first_line) = *self.proven.get_or_insert((mark, line));
        ensure!(
            first == mark,
            "the score {} needs a decimal {}, but line {first_line} needs a decimal {}",
            quoted(text),
            mark.name(),
            first.name()
        );
        Ok(())
    }

    /// Ends the file. Returns a mark if it must be read again with that one.
    pub fn finish(self) -> Result<Option<Mark>> {
        match (self.proven, self.doubtful) {
            (Some((mark, _)), _) => Ok((self.has_assumed && mark != self.usual).then_some(mark)),
            (None, Some((text, line))) => bail!(
                "line {line}: the score {} could have decimals or thousands; say which mark the \
                 file has for decimals, with --decimal point or --decimal comma",
                quoted(text)
            ),
            (None, None) => Ok(None),
        }
    }
}

/// The number without groups and with a decimal point, if `text` is a number with this mark.
fn plain(text: &str, mark: Mark) -> Option<String> {
    // Accountants write -5 as (5) or 5-.
    let in_brackets = || text.strip_prefix('(')?.strip_suffix(')');
    let negative = text.strip_prefix(['-', '−']).or(text.strip_suffix('-')).or_else(in_brackets);
    let (sign, unsigned) = match negative {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (mantissa, exponent) =
        unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = mantissa.split_once(mark.character()).unwrap_or((mantissa, ""));
    let mut number = String::from(sign);
    if is_digits(whole) {
        number.push_str(whole);
    } else {
        let separator = whole.chars().find(|character| !character.is_ascii_digit())?;
        let is_separator = SPACERS.contains(&separator) || ['.', ','].contains(&separator);
        (is_separator && exponent.is_empty() && is_grouped(whole, separator)).then_some(())?;
        number.extend(whole.split(separator));
    }
    if !fraction.is_empty() {
        number.extend([".", fraction]);
    }
    number.push_str(exponent);
    let is_valid = is_digits(fraction)
        && whole.len() + fraction.len() > 0
        && (exponent.is_empty() || exponent[1..].parse::<i16>().is_ok());
    (is_valid && text.len() <= LONGEST).then_some(number)
}

/// The value of a number that [`Numbers::read`] has written, so that `5.5`, `5.50` and `55E-1` agree.
pub fn billionths(number: &str) -> i128 {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (sign, unsigned) = mantissa.strip_prefix('-').map_or((1, mantissa), |rest| (-1, rest));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    // The tenth place is read too, for rounding.
    let length = (whole.len() + 10).saturating_add_signed(exponent.parse().unwrap_or(0));
    let digits = whole.bytes().chain(fraction.bytes()).chain(iter::repeat(b'0')).take(length);
    sign * ((digits.fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0')) + 5) / 10)
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Groups of three digits, or of two before the last as in India's `12,34,567`.
fn is_grouped(whole: &str, separator: char) -> bool {
    let groups = Vec::from_iter(whole.split(separator));
    let [first, middle @ .., last] = &groups[..] else { return false };
    let fits =
        |size| (1..=size).contains(&first.len()) && middle.iter().all(|group| group.len() == size);
    groups.iter().all(|group| is_digits(group))
        && !first.starts_with('0')
        && last.len() == 3
        && (fits(3) || separator == ',' && fits(2))
}

fn is_in_range(number: &str) -> bool {
    let [least, most] = [i64::MIN, i64::MAX].map(|end| i128::from(end) * decimal::ONE);
    // The server rounds a tenth place, which could carry a number at an end past it.
    let slack = i128::from(number.split_once('.').is_some_and(|(_, places)| places.len() > 9));
    match decimal::parse(number) {
        Some(exact) => (least + slack..=most - slack).contains(&exact),
        None => number.parse().is_ok_and(|rough: f64| rough.abs() < i64::MAX as f64),
    }
}
