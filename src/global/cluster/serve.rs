//! Answering the asks of another node, or of this one.

use std::borrow::Cow;
use std::cell::RefCell;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_bytes::Bytes;

use super::require_here;
use super::wire::{Answer, BATCH_BYTES, ITEM_BYTES, KeyList, Question, Scope, Subject};
use crate::engine::board::Board;
use crate::engine::token;
use crate::error::{Error, Result};
use crate::global::names::{SLOTS, slot_of};
use crate::global::{Boards, Local, at_once};
use crate::host::{Ctx, OwnedArg};

const MALFORMED: Error = Error::TryAgain("a node got a message that it cannot read");

/// The boards of the last ask. Under load most asks of a message are about the same ones, and
/// opening them is most of the work.
type Opened<'m, 'a> = Option<((i32, &'m [u8]), Vec<&'a Board>)>;

/// The slots that the server has lately confirmed as this node's. Asking it takes longer than reading
/// a board. News of a slot's new owner takes about as long to arrive as an answer is remembered.
struct OwnedSlots {
    since: Option<Instant>,
    bits: [u64; SLOTS as usize / 64],
}

thread_local! {
    static OWNED: RefCell<OwnedSlots> = const { RefCell::new(OwnedSlots { since: None, bits: [0; _] }) };
}

impl OwnedSlots {
    const FRESH_FOR: Duration = Duration::from_millis(10);

    fn refresh(&mut self) {
        if self.since.is_none_or(|since| since.elapsed() > Self::FRESH_FOR) {
            *self = Self { since: Some(Instant::now()), bits: [0; _] };
        }
    }

    fn has(&self, slot: u16) -> bool {
        self.bits[usize::from(slot / 64)] >> (slot % 64) & 1 == 1
    }

    fn add(&mut self, slot: u16) {
        self.bits[usize::from(slot / 64)] |= 1 << (slot % 64);
    }
}

/// Answers the first of `asks`, and more while there is room and time.
pub fn answer_some(ctx: Ctx, asks: &[&Bytes], until: Instant) -> Vec<Vec<u8>> {
    let flags = ctx.flags();
    let (mut answers, mut bytes, mut opened) = (Vec::new(), 0, None);
    for ask in asks {
        let answer = if flags.is_loading() || flags.is_replica() {
            Err(Error::TryAgain(
                "the node of a board is loading its data, or is no longer a master",
            ))
        } else {
            answer(ctx, ask, &mut opened)
        };
        let answer = answer.unwrap_or_else(|error| encode(&Answer::<()>::Err(error.line().into())));
        bytes += answer.len();
        answers.push(answer);
        if bytes >= BATCH_BYTES || Instant::now() >= until {
            break;
        }
    }
    answers
}

fn encode(answer: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(128);
    token::encode(answer, &mut bytes);
    bytes
}

fn open<'a>(ctx: Ctx<'a>, subject: &Subject) -> Result<Vec<&'a Board>> {
    let keys =
        KeyList::parse(subject.keys).filter(|_| ctx.select(subject.database)).ok_or(MALFORMED)?;
    let mut boards = Vec::with_capacity(keys.len());
    OWNED.with_borrow_mut(|owned| {
        owned.refresh();
        for (slot, key) in keys.into_iter().map(|key| (slot_of(key), OwnedArg::new(key))) {
            // A board that is here in a slot that was ours a moment ago is the real one. One that
            // is missing may have left just now.
            let held = if owned.has(slot) { ctx.board(&key)? } else { None };
            if held.is_none() {
                require_here(ctx, &[&key])?;
                owned.add(slot);
            }
            boards.extend(if held.is_some() { held } else { ctx.board(&key)? });
        }
        Ok(boards)
    })
}

fn answer<'m, 'a>(ctx: Ctx<'a>, ask: &'m [u8], opened: &mut Opened<'m, 'a>) -> Result<Vec<u8>> {
    let (subject, question): (Subject, Question) =
        postcard::from_bytes(ask).map_err(|_| MALFORMED)?;
    let about = (subject.database, subject.keys);
    // Opening a key again may expire it, so the boards opened before are let go first.
    opened.take_if(|(held, _)| *held != about);
    let (_, boards) = match opened {
        Some(opened) => opened,
        None => opened.insert((about, open(ctx, &subject)?)),
    };
    if !subject.now.is_valid() || !question.is_within_limits(boards.len()) {
        return Err(MALFORMED);
    }
    let local = Local::many(None, boards, &subject.period, subject.now)?;
    match &question {
        Question::Census(keys) => reply(&local, local.census(keys)),
        Question::Standings(members, ranks) => {
            let members: Vec<_> = members.iter().map(|member| Cow::Borrowed(&member[..])).collect();
            reply(&local, local.standings(&members, *ranks))
        }
        Question::Window(frame) => reply(&local, local.window(frame)),
        Question::Propose(bracket) => reply(&local, local.propose(bracket)),
    }
}

fn reply<T: Serialize>(local: &Local, reply: impl Future<Output = Result<T>>) -> Result<Vec<u8>> {
    let scope = local
        .settings()
        .cloned()
        .zip(local.period())
        .map(|(settings, period)| Scope { settings, period });
    let answer = encode(&Answer::Ok((scope, at_once(reply)?)));
    if answer.len() > ITEM_BYTES { Err(Error::MessageTooLarge(ITEM_BYTES)) } else { Ok(answer) }
}
