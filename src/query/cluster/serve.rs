//! Answering the requests of another node, or of this one.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_bytes::Bytes;

use super::message::{BATCH_BYTES, require_sendable};
use super::protocol::{Answer, MALFORMED, Purpose, Question, Scope, Subject, encode};
use super::site::{Handler, answer_call, enter, names_of, note_lost};
use crate::engine::board::Board;
use crate::error::{Error, Result};
use crate::host::fault::{self, Point};
use crate::host::{Ctx, Keyspace, SLOTS};
use crate::query::boards::{Boards, at_once};
use crate::query::keys::BoardKey;
use crate::query::local::Local;
use crate::query::named::{self, Counted, Named, require_here};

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

/// The answers for one message.
struct Answers {
    all: Vec<Vec<u8>>,
    bytes: usize,
    until: Instant,
}

impl Answers {
    /// Adds an answer if it fits. Returns `None` if there is no room or time for another.
    fn push(&mut self, ctx: Ctx, answer: Result<Vec<u8>>) -> Option<()> {
        let answer = answer
            .and_then(|answer| require_sendable(ctx, answer.len()).map(|()| answer))
            .unwrap_or_else(|error| encode(&Answer::<()>::Err(error.line().into())));
        self.bytes += answer.len();
        if self.all.is_empty() || self.bytes <= BATCH_BYTES {
            self.all.push(answer);
        }
        (self.bytes < BATCH_BYTES && Instant::now() < self.until).then_some(())
    }
}

/// Answers the first request, and more while there is room and time.
pub fn answer_some(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    handlers: &[Handler],
    runs: &[(&Bytes, Vec<&Bytes>)],
    until: Instant,
) -> Vec<Vec<u8>> {
    let mut answers = Answers { all: Vec::new(), bytes: 0, until };
    let answer_all = || {
        runs.iter().try_for_each(|(keys, bodies)| {
            answer_run(ctx, keyspace, handlers, keys, bodies, &mut answers)
        })
    };
    if catch_unwind(AssertUnwindSafe(answer_all)).is_err() {
        answers.push(ctx, Err(Error::Panicked));
    }
    answers.all
}

/// Answers requests about the same keys, among which calls and reads may be mixed.
fn answer_run(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    handlers: &[Handler],
    keys: &[u8],
    bodies: &[&Bytes],
    answers: &mut Answers,
) -> Option<()> {
    let is_call = |body: &Bytes| postcard::from_bytes(body) == Ok(Purpose::Call);
    bodies.chunk_by(|a, b| is_call(a) == is_call(b)).try_for_each(|bodies| {
        if !is_call(bodies[0]) {
            return answer_reads(ctx, keyspace, keys, bodies, answers);
        }
        let mut calls =
            bodies.iter().map(|body| answer_call(ctx, keyspace, handlers, keys, body, false));
        calls.try_for_each(|answer| answers.push(ctx, answer))
    })
}

/// Opening the keys is most of the work, and is done once.
fn answer_reads(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    keys: &[u8],
    bodies: &[&Bytes],
    answers: &mut Answers,
) -> Option<()> {
    let parse = |body| match postcard::from_bytes::<(Purpose, Subject, Question)>(body) {
        Ok((Purpose::Read, subject, question)) => Ok((subject, question)),
        _ => Err(MALFORMED),
    };
    let names = names_of(keys);
    let mut requests = bodies.iter().map(|body| parse(body)).peekable();
    while let Some(first) = requests.peek() {
        let opened = match (first, &names) {
            (Ok((Subject { database, .. }, _)), Some(names)) => {
                open(ctx, keyspace, *database, names).map(|boards| (*database, names, boards))
            }
            _ => Err(MALFORMED),
        };
        let (database, names, boards) = match opened {
            Ok(opened) => opened,
            Err(error) => {
                requests.next();
                answers.push(ctx, Err(error))?;
                continue;
            }
        };
        // Requests that started together also have one subject, which is resolved once.
        let mut last: Option<(Subject, Result<Resolved>)> = None;
        while let Some(Ok((subject, question))) = requests
            .next_if(|next| next.as_ref().is_ok_and(|(subject, _)| subject.database == database))
        {
            fault::inject(Point::Serve);
            last.take_if(|(last, _)| *last != subject);
            let (_, resolved) = last.get_or_insert_with(|| {
                let resolved = resolve(names, &boards, &subject);
                (subject, resolved)
            });
            let answer = match resolved {
                Ok(_) if !question.is_within_limits(names.len()) => Err(MALFORMED),
                // A question that does not fit these boards was made for those of another node.
                Ok((local, scope)) => {
                    answer(local, scope.clone(), &question).map_err(|error| match scope {
                        Some(scope) => error.at_board(names[usize::from(scope.board)].key.bytes()),
                        None => error,
                    })
                }
                Err(error) => Err(error.clone()),
            };
            answers.push(ctx, answer)?;
        }
    }
    Some(())
}

fn open<'k>(
    ctx: Ctx,
    keyspace: &'k mut Keyspace,
    database: i32,
    names: &[BoardKey],
) -> Result<Vec<Option<&'k Board>>> {
    enter(ctx, database)?;
    OWNED.with_borrow_mut(|owned| {
        owned.refresh();
        named::open(keyspace, names, |keyspace, BoardKey { key, slot, .. }, exists| {
            // A board that is here in a slot that was ours a moment ago is the real one. One that
            // is missing may have left just now.
            if !exists || !owned.has(*slot) {
                require_here(keyspace, &[key])?;
                owned.add(*slot);
            }
            Ok(())
        })
    })
}

/// The boards of a subject in its period, and what they agree on if any exists.
type Resolved<'k> = (Local<'k>, Option<Scope>);

fn resolve<'k>(
    names: &[BoardKey],
    boards: &[Option<&'k Board>],
    Subject { database, skip, period, now, expected }: &Subject,
) -> Result<Resolved<'k>> {
    if !now.is_valid() {
        return Err(MALFORMED);
    }
    note_lost(*database, *expected, names, boards)?;
    let named =
        Named { names, boards, home: None, skip: skip.map(usize::from), expected: *expected };
    let Counted { local, first, tally } = named.in_period(period, *now)?;
    let first = first.zip(local.settings()).zip(local.period());
    let scope =
        first.map(|((board, settings), period)| Scope::new(board as u16, settings, period, tally));
    Ok((local, scope))
}

fn answer(local: &Local, scope: Option<Scope>, question: &Question) -> Result<Vec<u8>> {
    match question {
        Question::Counts(keys) => reply(scope, local.counts(keys)),
        Question::Lookup(members, ranks, with_data) => {
            let members: Vec<_> = members.iter().map(|member| &member[..]).collect();
            reply(scope, local.lookup(&members, *ranks, *with_data))
        }
        Question::Slice(request) => reply(scope, local.slice(request)),
        Question::Pivot(interval) => reply(scope, local.pivot(interval)),
        Question::Formers(rows) => reply(scope, local.formers(rows)),
        Question::EarlierCounts(keys) => reply(scope, local.earlier_counts(keys)),
    }
}

fn reply<T: Serialize>(
    scope: Option<Scope>,
    reply: impl Future<Output = Result<T>>,
) -> Result<Vec<u8>> {
    Ok(encode(&Answer::Ok((scope, at_once(reply)?))))
}
