//! The server's exact decimals, which a float would round.

/// A decimal is held as a whole number of billionths.
pub const ONE: i128 = 1_000_000_000;

/// Reads digits with an optional sign and point. Places after the ninth are dropped.
pub fn parse(text: &str) -> Option<i128> {
    let (sign, unsigned) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = || whole.bytes().chain(fraction.bytes());
    if digits().next().is_none() || !digits().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let whole: u64 = if whole.is_empty() { 0 } else { whole.parse().ok()? };
    let places = fraction.bytes().chain([b'0'; 9]).take(9);
    let fraction = places.fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0'));
    Some(sign * (i128::from(whole) * ONE + i128::from(fraction)))
}

/// The shortest plain form.
pub fn text(decimal: i128) -> String {
    let sign = if decimal < 0 { "-" } else { "" };
    let text = format!("{sign}{}.{:09}", decimal.abs() / ONE, decimal.abs() % ONE);
    text.trim_end_matches('0').trim_end_matches('.').into()
}
