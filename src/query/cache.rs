//! The reply cache: ready-made replies for rows that are read again and again, such as a top 100.
//!
//! Streaming a row takes eight appends to the client's buffer, which costs more than finding it. A
//! cached reply takes one append in all.
//!
//! A cached reply is sent only if the format and the fingerprint of the rows are still the same. So
//! it cannot be stale, and no write needs to know about it.

use std::hash::BuildHasher;
use std::rc::Rc;

use super::json;
use super::render::Recording;
use super::rows::{self, Format, Rows};
use crate::error::Result;
use crate::host::{Ctx, Reply, config, info, lasting};

const SLOTS: usize = 256;
/// Fewer rows are streamed about as quickly as a cached reply is checked.
const LEAST_ROWS: usize = 4;
/// The demand at which a request's reply is cached.
const POPULAR: u8 = 4;
/// The longest wait is 2 to this power, less one.
const MOST_FAILURES: u8 = 7;

/// The place of one request, and of its reply once the request is popular.
#[derive(Default)]
struct Slot {
    /// A hash of the request.
    request: u64,
    /// Each repeat of the request adds one, and each other request for this slot halves it. At zero
    /// the slot is given up, so requests that come once do not push out a popular one.
    demand: u8,
    /// How many replies in a row were too large, or went stale before their first hit.
    failures: u8,
    /// How many repeats are to be streamed before the next try. It doubles with each failure.
    wait: u8,
    cached: Option<Box<Cached>>,
}

struct Cached {
    form: Form,
    fingerprint: Fingerprint,
    body: Body,
    bytes: usize,
    was_hit: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Form {
    format: Format,
    /// A nil differs between the protocols. Replies that can have none are all kept in RESP2.
    is_resp3: bool,
}

enum Body {
    Rendered(Reply),
    Json(Rc<Vec<u8>>),
}

/// A copy of the pieces of [`Rows::fingerprint`].
#[derive(Default)]
struct Fingerprint {
    /// For each piece: how many numbers it has, how many bytes, and then the numbers.
    numbers: Vec<u64>,
    bytes: Vec<u8>,
}

struct Cache {
    slots: [Slot; SLOTS],
    bytes: usize,
    /// The slot that was last evicted to make room.
    hand: usize,
}

impl Default for Cache {
    fn default() -> Self {
        Self { slots: std::array::from_fn(|_| Slot::default()), bytes: 0, hand: 0 }
    }
}

/// What is left to do for a request after a look at its slot.
enum Next<T> {
    /// The cached reply has been used, with this result.
    Done(T),
    Encode,
    /// Encode the reply, and cache it under this hash.
    Keep(u64),
}

fn with<T>(use_it: impl FnOnce(&mut Cache) -> T) -> T {
    lasting!(static CACHE: Cache);
    CACHE.with(use_it)
}

fn budget() -> usize {
    config::REPLY_CACHE_BYTES.get() as usize
}

pub fn fit_budget() {
    with(|cache| cache.shrink_to(budget()));
}

/// Replies with `rows`, from the cache if possible.
pub fn send(mut ctx: Ctx, format: Format, rows: &impl Rows) {
    let has_nils = format.style.with_move || format.style.with_data;
    let form = Form { format, is_resp3: has_nils && ctx.flags().is_resp3() };
    let forward = |body: &Body| match body {
        Body::Rendered(reply) => ctx.forward(reply),
        Body::Json(_) => unreachable!("JSON is part of the format"),
    };
    match look_up(form, rows, forward) {
        Next::Done(()) => {}
        Next::Keep(request) => render(ctx, request, form, rows),
        Next::Encode => rows::encode(&mut ctx, format, rows),
    }
}

/// The JSON text of `rows`, from the cache if possible.
pub fn json(format: Format, rows: &impl Rows) -> Result<Rc<Vec<u8>>> {
    let form = Form { format, is_resp3: false };
    let share = |body: &Body| match body {
        Body::Json(text) => text.clone(),
        Body::Rendered(_) => unreachable!("JSON is part of the format"),
    };
    let request = match look_up(form, rows, share) {
        Next::Done(text) => return Ok(text),
        Next::Keep(request) => Some(request),
        Next::Encode => None,
    };
    let text = Rc::new(json::encode(format, rows)?);
    if let Some(request) = request {
        let fingerprint = Fingerprint::of(rows);
        let bytes = size_of::<Cached>() + fingerprint.heap_bytes() + text.capacity();
        let body = has_room_for(bytes).then(|| Body::Json(text.clone()));
        keep(request, body.map(|body| Cached { form, fingerprint, body, bytes, was_hit: false }));
    }
    Ok(text)
}

#[inline]
fn look_up<T>(form: Form, rows: &impl Rows, use_body: impl FnOnce(&Body) -> T) -> Next<T> {
    if rows.len() < LEAST_ROWS || budget() == 0 {
        return Next::Encode;
    }
    let request = (rows.cache_key(), rows.len(), form.format.style, form.is_resp3);
    let request = foldhash::quality::FixedState::default().hash_one(request);
    with(|cache| cache.try_use(request, form, rows, use_body))
}

/// Replies with `rows`, and caches the reply. The cache is not borrowed while `LB.RENDER` runs.
#[inline(never)]
fn render(ctx: Ctx, request: u64, form: Form, rows: &impl Rows) {
    let (fingerprint, mut recording) =
        (Fingerprint::of(rows), Recording::with_room_for(rows.len()));
    rows::encode(&mut recording, form.format, rows);
    let bytes = size_of::<Cached>() + fingerprint.heap_bytes() + recording.reply_bytes();
    let body = if has_room_for(bytes) {
        recording.send_and_render(ctx, form.is_resp3).map(Body::Rendered)
    } else {
        recording.send(ctx);
        None
    };
    keep(request, body.map(|body| Cached { form, fingerprint, body, bytes, was_hit: false }));
}

fn has_room_for(bytes: usize) -> bool {
    bytes <= budget() / 4
}

/// Caches a reply, or notes that there is none to cache.
fn keep(request: u64, cached: Option<Cached>) {
    with(|cache| match cached {
        Some(cached) => cache.insert(request, cached),
        None => cache.slots[index_of(request)].back_off(MOST_FAILURES),
    });
}

fn index_of(request: u64) -> usize {
    request as usize % SLOTS
}

impl Slot {
    fn back_off(&mut self, failures: u8) {
        self.failures = failures.min(MOST_FAILURES);
        self.wait = (1 << self.failures) - 1;
    }
}

impl Cache {
    fn try_use<T>(
        &mut self,
        request: u64,
        form: Form,
        rows: &impl Rows,
        use_body: impl FnOnce(&Body) -> T,
    ) -> Next<T> {
        let index = index_of(request);
        let slot = &mut self.slots[index];
        if slot.request != request {
            slot.demand /= 2;
            if slot.demand == 0 {
                self.evict(index);
                self.slots[index] = Slot { request, demand: 1, ..Slot::default() };
            }
            return Next::Encode;
        }
        slot.demand = slot.demand.saturating_add(1);
        if let Some(cached) = &mut slot.cached {
            if cached.form == form && cached.fingerprint.matches(rows) {
                cached.was_hit = true;
                info::REPLY_CACHE_HITS.add(1);
                return Next::Done(use_body(&cached.body));
            }
            let failures = if cached.was_hit { 0 } else { slot.failures + 1 };
            slot.back_off(failures);
            self.evict(index);
        }
        let slot = &mut self.slots[index];
        let is_due = slot.wait == 0 && slot.demand >= POPULAR;
        slot.wait = slot.wait.saturating_sub(1);
        if is_due { Next::Keep(request) } else { Next::Encode }
    }

    fn insert(&mut self, request: u64, cached: Cached) {
        self.evict(index_of(request));
        self.bytes += cached.bytes;
        info::REPLY_CACHE_BYTES.add(cached.bytes as i64);
        self.slots[index_of(request)].cached = Some(cached.into());
        self.shrink_to(budget());
    }

    fn shrink_to(&mut self, budget: usize) {
        while self.bytes > budget {
            self.hand = (self.hand + 1) % SLOTS;
            self.slots[self.hand].demand = 0;
            self.evict(self.hand);
        }
    }

    #[inline]
    fn evict(&mut self, index: usize) {
        if let Some(cached) = self.slots[index].cached.take() {
            self.bytes -= cached.bytes;
            info::REPLY_CACHE_BYTES.add(-(cached.bytes as i64));
        }
    }
}

impl Fingerprint {
    fn of(rows: &impl Rows) -> Self {
        let mut copy = Self::default();
        rows.fingerprint(|numbers, bytes| {
            copy.numbers.extend([numbers.len() as u64, bytes.len() as u64]);
            copy.numbers.extend_from_slice(numbers);
            copy.bytes.extend_from_slice(bytes);
        });
        copy
    }

    fn heap_bytes(&self) -> usize {
        size_of::<u64>() * self.numbers.capacity() + self.bytes.capacity()
    }

    fn matches(&self, rows: &impl Rows) -> bool {
        // What is still to be compared, or `None` after a difference.
        let mut rest = Some((&self.numbers[..], &self.bytes[..]));
        rows.fingerprint(|numbers, bytes| {
            rest = rest.and_then(|(own_numbers, own_bytes)| {
                let lens = [numbers.len() as u64, bytes.len() as u64];
                let own_numbers = own_numbers.strip_prefix(&lens)?.strip_prefix(numbers)?;
                Some((own_numbers, own_bytes.strip_prefix(bytes)?))
            });
        });
        rest.is_some_and(|(numbers, _)| numbers.is_empty())
    }
}
