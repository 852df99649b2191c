//! The notation in which the suites write their requests.
//!
//! ```text
//! LB.MSET {key} ( {score} {member} )x100 ; LB.TOP {key} 10
//! ```
//!
//! Spaces part words, `;` parts commands, `( ... )xN` repeats, and `{name}` is a field from
//! [`crate::data`]. Each turn of a repeated group draws its own member and numbers.

use crate::data::{Data, Draw, Field, field};
use crate::wire::Requests;

/// Which member an item stands for.
#[derive(Clone, Copy)]
pub enum Pick {
    InOrder,
    AtRandom,
}

enum Piece {
    Text(String),
    Field(Field),
}

struct Word {
    pieces: Vec<Piece>,
    turn: u64,
}

impl Word {
    fn parse(text: &str, turn: u64) -> Self {
        let pieces = text.split(['{', '}']).enumerate();
        let pieces = pieces.filter(|(_, text)| !text.is_empty()).map(|(n, text)| match n % 2 {
            0 => Piece::Text(text.to_owned()),
            _ => Piece::Field(field(text)),
        });
        Self { pieces: pieces.collect(), turn }
    }

    fn fill(&self, data: &Data, pick: Pick, first_item: u64) -> String {
        let item = first_item + self.turn;
        let draw = Draw {
            data,
            item,
            turn: self.turn,
            member: match pick {
                Pick::InOrder => item,
                Pick::AtRandom => data.random_member(item),
            },
        };
        let pieces = self.pieces.iter().map(|piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Field(field) => field(&draw),
        });
        pieces.collect()
    }
}

pub struct Template {
    commands: Vec<Vec<Word>>,
    /// How many items one use takes.
    pub width: u64,
}

impl Template {
    pub fn parse(text: &str, data: &Data, side: usize) -> Self {
        let text = text
            .replace("{member}", data.shape.member)
            .replace("{score}", data.shape.score[side])
            .replace("{delta}", data.shape.delta[side]);
        let words = unroll(&text);
        let commands = words
            .split(|&(word, _)| word == ";")
            .filter(|words| !words.is_empty())
            .map(|words| words.iter().map(|&(word, turn)| Word::parse(word, turn)));
        Self {
            commands: commands.map(Iterator::collect).collect(),
            width: words.iter().map(|&(_, turn)| turn + 1).max().unwrap_or(1),
        }
    }

    /// One use of the template from each of these items.
    pub fn encode(&self, data: &Data, pick: Pick, items: impl Iterator<Item = u64>) -> Requests {
        let mut requests = Requests::default();
        for item in items {
            for command in &self.commands {
                let words = command.iter().map(|word| word.fill(data, pick, item));
                requests.push(&words.collect::<Vec<_>>());
            }
        }
        requests
    }
}

/// The words with their groups written out, each with its turn.
fn unroll(text: &str) -> Vec<(&str, u64)> {
    let mut words = Vec::new();
    let mut group_start = 0;
    for word in text.split_whitespace() {
        if word == "(" {
            group_start = words.len();
        } else if let Some(times) = word.strip_prefix(")x") {
            let group = words.split_off(group_start);
            for turn in 0..times.parse().expect("a number of turns") {
                words.extend(group.iter().map(|&(word, _)| (word, turn)));
            }
        } else {
            words.push((word, 0));
        }
    }
    words
}
