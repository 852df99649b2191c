//! Turns a command's syntax line into the tree of arguments that `COMMAND DOCS` reports, and from
//! which `redis-cli` shows hints.
//!
//! `[a]` is optional, `(a b)` is a group, `a|b` is a choice, and `...` repeats what stands before it.
//! Upper case is a keyword. `key`, `source-key` and the like are keys, in the order of their specs.
//! One that has no spec is shown as a string, since the server wants a spec for every key.

use std::ffi::{CString, c_char, c_int};
use std::iter::Peekable;
use std::ptr::null_mut;

use redis_module::raw::{self, RedisModuleCommandArg as Hint};

/// Owns all that the hints point to.
#[derive(Default)]
pub struct Hints {
    texts: Vec<CString>,
    /// The last is the top of the tree.
    lists: Vec<Vec<Hint>>,
    keys: c_int,
    key_specs: c_int,
}

fn blank() -> Hint {
    // SAFETY: a hint is integers and pointers. All zeros end a list.
    unsafe { std::mem::zeroed() }
}

impl Hints {
    pub fn parse(syntax: &str, key_specs: usize) -> Self {
        let spaced = ["[", "]", "(", ")", "|"]
            .iter()
            .fold(syntax.to_owned(), |text, mark| text.replace(mark, &format!(" {mark} ")));
        let mut hints = Self { key_specs: key_specs as c_int, ..Self::default() };
        let top = hints.sequence(&mut spaced.split_whitespace().skip(1).peekable());
        hints.list(top);
        hints
    }

    pub fn as_mut_ptr(&mut self) -> *mut Hint {
        self.lists.last_mut().map_or(null_mut(), |list| list.as_mut_ptr())
    }

    fn text(&mut self, text: &str) -> *const c_char {
        self.texts.push(CString::new(text).expect("no NUL"));
        self.texts[self.texts.len() - 1].as_ptr()
    }

    fn list(&mut self, mut hints: Vec<Hint>) -> *mut Hint {
        hints.push(blank());
        self.lists.push(hints);
        self.as_mut_ptr()
    }

    /// One hint that stands for all of `hints`.
    fn group(&mut self, kind: raw::RedisModuleCommandArgType, hints: Vec<Hint>) -> Hint {
        match hints[..] {
            [only] => only,
            _ => Hint {
                name: hints[0].name,
                type_: kind,
                key_spec_index: -1,
                subargs: self.list(hints),
                ..blank()
            },
        }
    }

    /// Reads up to the end of the enclosing choice or group.
    fn sequence<'s>(&mut self, words: &mut Peekable<impl Iterator<Item = &'s str>>) -> Vec<Hint> {
        let mut hints: Vec<Hint> = Vec::new();
        while let Some(word) = words.next_if(|word| !["]", ")", "|"].contains(word)) {
            match word {
                "..." => {
                    hints.last_mut().expect("something to repeat").flags |=
                        raw::REDISMODULE_CMD_ARG_MULTIPLE as c_int
                }
                "[" | "(" => {
                    let mut choices = Vec::new();
                    while choices.is_empty() || words.next() == Some("|") {
                        let choice = self.sequence(words);
                        choices.push(self.group(
                            raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_BLOCK,
                            choice,
                        ));
                    }
                    let mut hint = self
                        .group(raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_ONEOF, choices);
                    if word == "[" {
                        hint.flags |= raw::REDISMODULE_CMD_ARG_OPTIONAL as c_int;
                    }
                    hints.push(hint);
                }
                _ => hints.push(self.word(word)),
            }
        }
        hints
    }

    fn word(&mut self, word: &str) -> Hint {
        let hint = Hint { name: self.text(&word.to_lowercase()), key_spec_index: -1, ..blank() };
        if word.starts_with(char::is_uppercase) {
            Hint {
                type_: raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_PURE_TOKEN,
                token: self.text(word),
                ..hint
            }
        } else if word.ends_with("key") && self.keys < self.key_specs {
            self.keys += 1;
            Hint {
                type_: raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_KEY,
                key_spec_index: self.keys - 1,
                ..hint
            }
        } else {
            Hint { type_: raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_STRING, ..hint }
        }
    }
}
