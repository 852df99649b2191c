//! Copying a board into several buckets while it is written.
//!
//! ```text
//! | format | stamp | records | checksum |
//! ```
//!
//! Each round gives every new bucket one chunk. A round scans some more of the board, and goes through
//! some of the writes made since the copy began. For an entry that was written it sends the present
//! state and not the write, so it does not matter whether the scan has passed that entry.

use std::ops::Bound::{Excluded, Unbounded};

use super::fields::{FieldReader, FieldWriter};
use super::format::Format;
use super::journal::{Action, Effects};
use super::record;
use super::snapshot::schedule_changes;
use crate::engine::board::{Board, Capture, Change, IdHash, Origin, Scan, Section, Side};
use crate::engine::codec;
use crate::engine::schedule::{Bucket, Period, Settings};
use crate::engine::tracking::Part;
use crate::engine::value::{Entry, Time};
use crate::error::{Error, Result};

/// What a round may spend on the scan, and again on the writes. A small record costs 1.
const BUDGET: usize = 2048;
const BYTES_PER_COST: usize = 64;

/// The chunks of one round, as they are made.
pub struct Round<'b> {
    board: &'b Board,
    count: u16,
    from: u16,
    chunks: Vec<Vec<u8>>,
    cost: usize,
    /// How many changes by clients it has followed.
    pub changes: u64,
}

impl<'b> Round<'b> {
    pub fn new(board: &'b Board, capture: &Capture) -> Self {
        let mut header = vec![Format::CURRENT as u8];
        FieldWriter(&mut header).time(capture.cursor);
        let Capture { count, from, .. } = *capture;
        let chunks = vec![header; usize::from(count / from)];
        Self { board, count, from, chunks, cost: 0, changes: 0 }
    }

    pub fn finish(mut self) -> Vec<Vec<u8>> {
        self.chunks.iter_mut().for_each(|chunk| _ = codec::sign(chunk));
        self.chunks
    }

    /// Makes each of `buckets`, with all that is not about a member.
    pub fn start(&mut self, buckets: impl Iterator<Item = Bucket>) {
        let board = self.board;
        for (chunk, bucket) in self.chunks.iter_mut().zip(buckets) {
            let settings = Settings { bucket: Some(bucket.into()), ..board.settings().clone() };
            record::write(chunk, &Change::Configure(settings.into()));
        }
        let schedule =
            schedule_changes(board).filter(|change| !matches!(change, Change::Configure(_)));
        let offsets = board.offsets().map(|(source, offset)| Change::Offset(source, Some(offset)));
        let others = [
            Some(Change::ExpireIds(board.ids_expired_through())),
            board.movement().map(|movement| Change::MovementSince(movement.since)),
            board.announced_through().map(Change::Announced),
        ];
        for change in schedule.chain(offsets).chain(others.into_iter().flatten()) {
            self.send_to_all(&change);
        }
    }

    /// Goes on with the writes and the scan. Fails at a write that only a new copy can reflect.
    pub fn go_on(&mut self, capture: &mut Capture) -> Result<()> {
        while let Some(records) = capture.log.front().filter(|_| self.cost < BUDGET) {
            let mut fields = FieldReader(records);
            let change = record::read(&mut fields).expect("the log has whole records");
            self.follow(&change, &capture.settings)?;
            let read = records.len() - fields.0.len();
            capture.log.advance(read);
        }
        self.cost = 0;
        while let Some(scan) = capture.scan.take_if(|_| self.cost < BUDGET) {
            capture.scan = self.scan(scan, &mut capture.unread);
        }
        Ok(())
    }

    fn follow(&mut self, change: &Change, settings: &Settings) -> Result<()> {
        let board = self.board;
        match *change {
            Change::Put(period, ref entry) | Change::Rescore(period, ref entry) => {
                self.resend(period, &entry.member)
            }
            Change::RemoveFrom(period, member) => self.resend(period, member),
            Change::Remove(member) | Change::Hide(member) | Change::Unhide(member) => {
                self.reset_member(member);
                for period in board.periods_of(member) {
                    self.send_entry(period, &board.copy_entry(period, member).expect("it has one"));
                }
                self.changes += 1;
            }
            Change::Offset(..) | Change::RememberId(..) => {
                self.send_to_all(change);
                self.changes += 1;
            }
            Change::Drop(..)
            | Change::Cutoffs(..)
            | Change::SeasonEvent(..)
            | Change::MovementSince(_)
            | Change::ExpireIds(_)
            | Change::Announced(_) => self.send_to_all(change),
            // A new bucket forgets expired ids by itself.
            Change::Stamp(_) | Change::Announce(_) | Change::ForgetIds(_) => self.cost += 1,
            Change::Configure(ref new) if without_growth(new) == without_growth(settings) => {}
            _ => return Err(Error::CopyLost),
        }
        Ok(())
    }

    /// Reads on in one section. Returns where to go on, unless the board has ended.
    fn scan(&mut self, Scan { section, last }: Scan, unread: &mut u64) -> Option<Scan> {
        let board = self.board;
        let ranking = match section {
            Section::HiddenMembers => board.hidden(),
            Section::Ids => board.ids(),
            Section::Entries(period, side) => board.entries_in(period, side),
        };
        self.cost += 1;
        for entry in ranking.into_iter().flat_map(|ranking| {
            let start = last.as_ref().map_or(0, |last| ranking.count_before(&last.successor()));
            ranking.entries(start..u64::MAX)
        }) {
            match section {
                Section::HiddenMembers => self.reset_member(&entry.member),
                Section::Ids => {
                    let id = IdHash((*entry.member).try_into().expect("a hash"));
                    self.send_to_all(&Change::RememberId(id, entry.time()));
                }
                Section::Entries(period, _) => self.send_entry(period, &entry),
            }
            *unread = unread.saturating_sub(1);
            if self.cost >= BUDGET {
                return Some(Scan { section, last: Some(entry.without_payload().into_owned()) });
            }
        }
        let section = match section {
            Section::HiddenMembers => Section::Ids,
            Section::Ids => Section::Entries(Period::TOTAL, Side::Ranked),
            Section::Entries(period, Side::Ranked) => Section::Entries(period, Side::Hidden),
            Section::Entries(period, Side::Hidden) => {
                let [next, _] = board.stored_within((Excluded(period), Unbounded))?;
                Section::Entries(next, Side::Ranked)
            }
        };
        Some(Scan { section, last: None })
    }

    /// Replaces whatever the member's bucket has of it in `period`.
    fn resend(&mut self, period: Period, member: &[u8]) {
        self.send(member, &Change::RemoveFrom(period, member));
        if let Some(entry) = self.board.copy_entry(period, member) {
            self.send_entry(period, &entry);
        }
        self.changes += 1;
    }

    /// Sends an entry, and what its earlier rank goes by.
    fn send_entry(&mut self, period: Period, entry: &Entry) {
        let member = &*entry.member;
        self.send(member, &Change::Put(period, entry.clone()));
        let Some(movement) = self.board.movement() else { return };
        let old = [Part::Old, Part::Hidden].into_iter().find_map(|part| {
            let ranking = movement.part(part).get(period)?;
            Some(ranking.words(ranking.find(member)?))
        });
        if old.is_some() || movement.has(Part::Present, period, member) {
            self.send(member, &Change::Moved(period, member, old));
        }
    }

    /// Leaves the member's bucket knowing only whether it is hidden. Hiding entries that have arrived
    /// would count as movement. It searches every period, which one chunk may ask only so often.
    fn reset_member(&mut self, member: &[u8]) {
        let change = match self.board.side_of(member) {
            Side::Hidden => Change::Hide(member),
            Side::Ranked => Change::Unhide(member),
        };
        self.send(member, &Change::Remove(member));
        self.send(member, &change);
        self.cost += 32 + self.board.lookups_per_member();
    }

    fn send(&mut self, member: &[u8], change: &Change) {
        let chunk = &mut self.chunks[usize::from(Bucket::pick(member, self.count) / self.from)];
        let start = chunk.len();
        record::write(chunk, change);
        self.cost += 1 + (chunk.len() - start) / BYTES_PER_COST;
    }

    fn send_to_all(&mut self, change: &Change) {
        let mut bytes = Vec::new();
        record::write(&mut bytes, change);
        self.chunks.iter_mut().for_each(|chunk| chunk.extend_from_slice(&bytes));
        self.cost += 1 + self.chunks.len() * bytes.len() / BYTES_PER_COST;
    }
}

/// The settings, less what the reshard itself changes.
fn without_growth(settings: &Settings) -> Settings {
    let bucket =
        settings.bucket.clone().map(|held| Bucket { count: 0, growth: None, ..*held }.into());
    Settings { bucket, ..settings.clone() }
}

/// The stamp and the changes of a chunk.
fn parse(chunk: &[u8]) -> Result<(Time, Vec<Change<'_>>)> {
    let (body, _) = codec::verify(chunk).ok_or(Error::Damaged("its checksum is wrong"))?;
    let fields = &mut FieldReader(body);
    let format = Format::read(fields)?;
    let stamp = fields.time().filter(|stamp| stamp.is_valid()).ok_or(NOT_A_CHUNK)?;
    Ok((stamp, format.chunk_changes(fields.0)?))
}

const NOT_A_CHUNK: Error = Error::Damaged("it is not a chunk from LB.SPLIT");

/// Makes a new bucket from the first chunk of a copy, in place of an unfinished one that has the stamp
/// `held`. The check of the stamp keeps a copy that has been given up from undoing a later one.
pub fn start_filling(
    board: &mut Board,
    held: Time,
    chunk: &[u8],
    effects: &mut Effects,
) -> Result<Action> {
    let (stamp, mut changes) = parse(chunk)?;
    changes.push(Change::Stamp(stamp));
    let Change::Configure(settings) = &changes[0] else { return Err(NOT_A_CHUNK) };
    if !settings.bucket.as_ref().is_some_and(|bucket| bucket.is_receiving()) {
        return Err(NOT_A_CHUNK);
    } else if !board.is_void() && !board.is_receiving() {
        return Err(Error::FillNeedsNewKey);
    } else if ![held, stamp].contains(&board.stamp()) {
        return Err(Error::CopyLost);
    }
    Board::default().validate(Origin::Journal, changes.iter().map(Ok))?;
    effects.trash.push(Box::new(std::mem::take(board)));
    effects.apply(board, changes.into_iter());
    Ok(Action::Import)
}

/// Gives a new bucket its next chunk. `held` is the stamp that the last one has left, so a chunk that
/// a failover has lost is noticed. A repeat of the last chunk does nothing.
pub fn fill(board: &mut Board, held: Time, chunk: &[u8], effects: &mut Effects) -> Result<Action> {
    let (stamp, mut changes) = parse(chunk)?;
    let stamp = stamp.max(held.next());
    if !board.is_receiving() || ![held, stamp].contains(&board.stamp()) {
        return Err(Error::CopyLost);
    } else if board.stamp() == held {
        require_same_rules(board, &changes)?;
        changes.retain(|change| match *change {
            Change::Configure(_) | Change::Season(..) => false,
            Change::MovementSince(index) => board.movement().is_none_or(|own| own.since != index),
            _ => true,
        });
        changes.push(Change::Stamp(stamp));
        board.validate(Origin::Journal, changes.iter().map(Ok))?;
        effects.apply(board, changes.into_iter());
    }
    Ok(Action::Import)
}

/// A set that is made from several boards gets a first chunk from each. They must agree with the first.
fn require_same_rules(board: &Board, changes: &[Change]) -> Result<()> {
    let mut seasons = board.schedule().seasons().all().iter();
    let agrees = |change: &Change| match *change {
        Change::Configure(ref settings) => **settings == *board.settings(),
        Change::Season(name, _) => seasons.next().is_some_and(|season| *season.name == *name),
        _ => true,
    };
    changes.iter().all(agrees).ok_or(Error::SourcesDiffer)
}
