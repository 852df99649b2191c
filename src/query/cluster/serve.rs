//! Answering the asks of another node, or of this one.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_bytes::Bytes;

use super::require_here;
use super::wire::{Answer, BATCH_BYTES, ITEM_BYTES, KeyList, Question, Scope, Subject};
use crate::engine::board::Board;
use crate::engine::codec;
use crate::error::{Error, Result};
use crate::host::{Ctx, Keyspace, OwnedArg};
use crate::host::{SLOTS, slot_of};
use crate::query::boards::{Boards, at_once};
use crate::query::local::Local;

const MALFORMED: Error = Error::TryAgain("a node got a message that it cannot read");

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
pub fn answer_some(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    asks: &[&Bytes],
    until: Instant,
) -> Vec<Vec<u8>> {
    let asks: Vec<Option<(Subject, Question)>> =
        asks.iter().map(|ask| postcard::from_bytes(ask).ok()).collect();
    let (mut answers, mut bytes) = (Vec::new(), 0);
    // Under load most asks of a message are about the same boards, and opening them is most of the work.
    for run in asks.chunk_by(|a, b| boards_of(a) == boards_of(b)) {
        let boards = boards_of(&run[0])
            .ok_or(MALFORMED)
            .and_then(|(database, keys)| open(ctx, keyspace, database, keys));
        for ask in run {
            let answer = match (&boards, ask) {
                (Ok(boards), Some((subject, question))) => answer(boards, subject, question),
                _ => Err(boards.as_ref().err().cloned().unwrap_or(MALFORMED)),
            };
            let answer =
                answer.unwrap_or_else(|error| encode(&Answer::<()>::Err(error.line().into())));
            bytes += answer.len();
            answers.push(answer);
            if bytes >= BATCH_BYTES || Instant::now() >= until {
                return answers;
            }
        }
    }
    answers
}

fn boards_of<'m>(ask: &Option<(Subject<'m>, Question)>) -> Option<(i32, &'m [u8])> {
    ask.as_ref().map(|(subject, _)| (subject.database, subject.keys))
}

fn encode(answer: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(128);
    codec::encode(answer, &mut bytes);
    bytes
}

fn open<'k>(
    ctx: Ctx,
    keyspace: &'k mut Keyspace,
    database: i32,
    keys: &[u8],
) -> Result<Vec<&'k Board>> {
    let flags = ctx.flags();
    if flags.is_loading() || flags.is_replica() {
        return Err(Error::TryAgain(
            "the node of a board is loading its data, or is no longer a master",
        ));
    }
    let keys = KeyList::parse(keys).filter(|_| ctx.select(database)).ok_or(MALFORMED)?;
    let names: Vec<_> = keys.iter().map(|key| OwnedArg::new(key)).collect();
    let boards = OWNED.with_borrow_mut(|owned| {
        owned.refresh();
        keyspace.boards(names.iter().map(|name| &**name), |keyspace, index, exists| {
            // A board that is here in a slot that was ours a moment ago is the real one. One that
            // is missing may have left just now.
            let slot = slot_of(keys[index]);
            if !exists || !owned.has(slot) {
                require_here(keyspace, &[&names[index]])?;
                owned.add(slot);
            }
            Ok(())
        })
    })?;
    Ok(boards.into_iter().flatten().collect())
}

fn answer(boards: &[&Board], subject: &Subject, question: &Question) -> Result<Vec<u8>> {
    if !subject.now.is_valid() || !question.is_within_limits(boards.len()) {
        return Err(MALFORMED);
    }
    let local = Local::many(None, boards, &subject.period, subject.now)?;
    match question {
        Question::Counts(keys) => reply(&local, local.counts(keys)),
        Question::Lookup(members, ranks) => {
            let members: Vec<_> = members.iter().map(|member| &member[..]).collect();
            reply(&local, local.lookup(&members, *ranks))
        }
        Question::Slice(request) => reply(&local, local.slice(request)),
        Question::Pivot(interval) => reply(&local, local.pivot(interval)),
    }
}

fn reply<T: Serialize>(local: &Local, reply: impl Future<Output = Result<T>>) -> Result<Vec<u8>> {
    let scope =
        local.settings().zip(local.period()).map(|(settings, period)| Scope::new(settings, period));
    let answer = encode(&Answer::Ok((scope, at_once(reply)?)));
    if answer.len() > ITEM_BYTES { Err(Error::MessageTooLarge(ITEM_BYTES)) } else { Ok(answer) }
}
