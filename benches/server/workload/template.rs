//! The notation in which the suites write their requests.
//!
//! ```text
//! LB.MSET {key} ( {score} {member} )x100 ; LB.RANGE {key} {depth+1} {depth+25}
//! ```
//!
//! Spaces separate words, and `;` separates commands. `( ... )xN` repeats a group, with a new member
//! and new numbers each time. `{name}` is a [`Field`], to which `+N` adds if it is a number.
//! `{member}`, `{score}`, `{delta}` and `{points}` stand for what the data set's shape says, `{key}`
//! for the member's board, and `{bucket}` for the board that has the number of the repetition.

use std::ops::Range;

use super::data::Dataset;
use super::fields::{Draw, Field, key, random_member};
use super::requests::Requests;
use super::side::Side;

/// Which member an item stands for.
#[derive(Clone, Copy)]
pub enum Pick {
    InOrder,
    AtRandom,
}

pub struct Template {
    data: Dataset,
    commands: Vec<Vec<Word>>,
    /// How many items one use takes: the most repetitions of any group.
    pub width: u64,
}

struct Word {
    pieces: Vec<Piece>,
    repetition: u64,
}

enum Piece {
    Literal(String),
    Field { field: Field, plus: u64 },
}

impl Template {
    pub fn parse(text: &str, data: Dataset, side: Side) -> Self {
        let text = text
            .replace("{member}", data.shape.member)
            .replace("{score}", data.shape.score[side])
            .replace("{delta}", data.shape.delta[side])
            .replace("{points}", data.shape.points)
            .replace("{key}", &key("{board}"))
            .replace("{bucket}", &key("{repetition}"))
            .replace("{batch}", &data.size.batch().to_string());
        let words = unroll(&text);
        let commands = words
            .split(|&(word, _)| word == ";")
            .filter(|words| !words.is_empty())
            .map(|words| words.iter().map(|&(word, repetition)| Word::parse(word, repetition)));
        Self {
            data,
            commands: commands.map(Iterator::collect).collect(),
            width: words.iter().map(|&(_, repetition)| repetition + 1).max().unwrap_or(1),
        }
    }

    /// As many uses of the template as take up these items.
    pub fn encode(&self, pick: Pick, items: Range<u64>) -> Requests {
        self.encode_each(pick, items.step_by(self.width as usize))
    }

    /// One use of the template from each of these items.
    pub fn encode_each(&self, pick: Pick, first_items: impl Iterator<Item = u64>) -> Requests {
        let (mut requests, mut text) = (Requests::default(), String::new());
        let size = self.data.size;
        for first_item in first_items {
            for command in &self.commands {
                requests.start_command(command.len());
                for word in command {
                    let item = first_item + word.repetition;
                    let member = match pick {
                        // The last batch may reach past the last member.
                        Pick::InOrder => item % size.members,
                        Pick::AtRandom => random_member(&self.data, item),
                    };
                    text.clear();
                    word.fill(&Draw { size, item, repetition: word.repetition, member }, &mut text);
                    requests.push_word(text.as_bytes());
                }
            }
        }
        requests
    }
}

impl Word {
    fn parse(text: &str, repetition: u64) -> Self {
        let pieces = text.split(['{', '}']).enumerate().filter(|(_, text)| !text.is_empty());
        let pieces = pieces.map(|(n, text)| {
            if n % 2 == 0 {
                return Piece::Literal(text.to_owned());
            }
            let (name, plus) = text.split_once('+').unwrap_or((text, "0"));
            Piece::Field { field: Field::named(name), plus: plus.parse().expect("a number to add") }
        });
        Self { pieces: pieces.collect(), repetition }
    }

    fn fill(&self, draw: &Draw, text: &mut String) {
        for piece in &self.pieces {
            match piece {
                Piece::Literal(literal) => text.push_str(literal),
                Piece::Field { field: Field::Text(write), .. } => write(draw, text),
                Piece::Field { field: Field::Number(number), plus } => {
                    text.push_str(
                        (number(draw) + plus).format_into(&mut std::fmt::NumBuffer::new()),
                    );
                }
            }
        }
    }
}

/// The words with their groups written out, each with the number of its repetition.
fn unroll(text: &str) -> Vec<(&str, u64)> {
    let mut words = Vec::new();
    let mut group_start = 0;
    for word in text.split_whitespace() {
        if word == "(" {
            group_start = words.len();
        } else if let Some(times) = word.strip_prefix(")x") {
            let group = words.split_off(group_start);
            for repetition in 0..times.parse().expect("a number of repetitions") {
                words.extend(group.iter().map(|&(word, _)| (word, repetition)));
            }
        } else {
            words.push((word, 0));
        }
    }
    words
}
