//! The values that fill a template. Each is a function of a number, so both sides get the same
//! ones, and a hundred million members take no memory here.

use std::f64::consts::TAU;

use super::data::{Dataset, SUNDAY};
use super::size::Size;

/// What one field is computed from.
pub struct Draw {
    pub size: Size,
    /// Numbers the entries of all requests, and seeds whatever is random about one.
    pub item: u64,
    /// Which repetition of a `( ... )xN` group this is, from 0.
    pub repetition: u64,
    pub member: u64,
}

#[derive(Clone, Copy)]
pub enum Field {
    Number(fn(&Draw) -> u64),
    Text(fn(&Draw, &mut String)),
}

impl Field {
    pub fn named(name: &str) -> Self {
        use Field::{Number, Text};
        match name {
            "item" => Number(|draw| draw.item),
            "repetition" => Number(|draw| draw.repetition),
            "board" => Number(|draw| draw.size.board_of(draw.member)),
            "member-number" => Number(|draw| draw.member),
            "id" => Text(|draw, text| text.extend(id(draw.member))),
            "mixed-id" => Text(|draw, text| text.extend(mixed_id(draw.member))),
            // The same members in every request.
            "fixed-id" => Text(|draw, text| text.extend(id(draw.repetition))),
            "uuid" => Text(|draw, text| *text += &uuid(draw.member)),
            "skewed" => Number(|draw| skewed(draw.item)),
            "lognormal" => Number(|draw| lognormal(draw.item)),
            "gain" => Number(|draw| 1 + random(draw.item, 4) % 100),
            "cents" => Text(|draw, text| *text += &format!("{:02}", random(draw.item, 5) % 100)),
            // Nine digits that fall as time passes, with which a sorted set keeps first-come order.
            "countdown" => Number(|draw| 999_999_999 - draw.item % 900_000_000),
            // A random position, from 0, that has at least 100 rows from it to the end.
            "depth" => Number(|draw| {
                random(draw.item, 3) % (draw.size.per_board().saturating_sub(100) + 1)
            }),
            "sunday" => Number(|_| SUNDAY),
            "days-ago" => Number(days_ago),
            // In milliseconds, some time before noon of that day.
            "time-of-day" => Number(|draw| {
                SUNDAY / 1000 - days_ago(draw) * 86_400_000 - random(draw.item, 12) % 43_200_000
            }),
            _ => panic!("no field is named {name}"),
        }
    }
}

/// The batches of a load go to seven days in turn.
fn days_ago(draw: &Draw) -> u64 {
    draw.member / draw.size.batch() % 7
}

pub fn random_member(data: &Dataset, item: u64) -> u64 {
    let hot = data.shape.hot && !random(item, 1).is_multiple_of(10);
    random(item, 2) % if hot { 10 } else { data.size.members }
}

pub fn key(board: impl std::fmt::Display) -> String {
    format!("board:{board}")
}

/// Thirteen digits in base 36 hold 64 bits, so no two members share an id.
pub fn id(member: u64) -> impl Iterator<Item = char> {
    base36(random(member, 6)).take(13)
}

/// From 6 to 20 bytes, 13 on average. The first six differ for every member, because the multiplier
/// has no factor in common with 36.
fn mixed_id(member: u64) -> impl Iterator<Item = char> {
    let filler = base36(random(member, 6)).take((random(member, 10) % 15) as usize);
    base36(member * 1_000_000_007).take(6).chain(filler)
}

/// The digits from the lowest up, then zeros without end.
fn base36(mut number: u64) -> impl Iterator<Item = char> {
    std::iter::from_fn(move || {
        let digit = number % 36;
        number /= 36;
        char::from_digit(digit as u32, 36)
    })
}

fn uuid(member: u64) -> String {
    let mut text = format!("{:016x}{:016x}", random(member, 7), random(member, 8));
    for place in [20, 16, 12, 8] {
        text.insert(place, '-');
    }
    text
}

/// Half are under 62,500 and a tenth under 100, where ties abound.
pub fn skewed(item: u64) -> u64 {
    (uniform(item, 9).powi(4) * 1e6) as u64
}

/// The whole part of lognormal(7, 1.5), by the Box-Muller transform. Half are under 1,100.
fn lognormal(item: u64) -> u64 {
    let normal = (-2.0 * uniform(item, 9).ln()).sqrt() * (TAU * uniform(item, 11)).cos();
    (7.0 + 1.5 * normal).exp() as u64
}

fn uniform(n: u64, stream: u64) -> f64 {
    random(n, stream) as f64 / u64::MAX as f64
}

/// The `n`th number of a SplitMix64 stream; distinct for distinct `n`.
fn random(n: u64, stream: u64) -> u64 {
    let mut bits = (n + (stream << 56)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
