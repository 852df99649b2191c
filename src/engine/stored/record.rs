//! One change as bytes, in format 2: a tag, and then the fields that the tag calls for.
//!
//! A released tag never changes its meaning. A new kind of change takes a new tag, which an older
//! module refuses, so the format's number can stay.

use super::fields::{FieldReader, FieldWriter};
use super::settings;
use crate::engine::board::{Change, Condition, Event, Floor, IdHash, is_valid_entry};
use crate::engine::ranking::{CheckedLeaf, Ranking};
use crate::engine::schedule::{Cutoffs, Period};
use crate::engine::value::{Entry, Offset, Payload, Time};

const PUT: u8 = 1;
const PUT_WITH_PAYLOAD: u8 = 2;
const LEAF: u8 = 3;
const REMOVE_FROM: u8 = 4;
const REMOVE: u8 = 5;
const HIDE: u8 = 6;
const UNHIDE: u8 = 7;
const FLOOR: u8 = 8;
const ERASE_FLOOR: u8 = 9;
const DROP: u8 = 10;
const CONFIGURE: u8 = 11;
const SEASON: u8 = 12;
const SEASON_EVENT: u8 = 13;
const CUTOFFS: u8 = 14;
const REMEMBER_ID: u8 = 15;
const FORGET_IDS: u8 = 16;
const EXPIRE_IDS: u8 = 17;
const OFFSET: u8 = 18;
const FORGET_SOURCE: u8 = 19;
const STAMP: u8 = 20;
const WHOLE: u8 = 21;
const IMPORTING: u8 = 22;
const DIVERGED: u8 = 23;
const RESCORE: u8 = 24;
const REMOVE_RANGE: u8 = 25;
const RESET: u8 = 26;
const SEASON_END: u8 = 27;
const ANNOUNCE_END: u8 = 28;
const ANNOUNCE_SEAL: u8 = 29;
const ANNOUNCE_TOP: u8 = 30;
const ANNOUNCED: u8 = 31;
const MOVEMENT_SINCE: u8 = 32;
const MOVED: u8 = 33;

#[inline(always)]
pub fn write_put(out: &mut Vec<u8>, period: Period, entry: &Entry) {
    let has_payload = !entry.payload.is_empty();
    let out = &mut FieldWriter(out);
    out.key(if has_payload { PUT_WITH_PAYLOAD } else { PUT }, period, &entry.words, &entry.member);
    if has_payload {
        out.bytes(&entry.payload);
    }
}

/// Writes an entry without its data.
pub fn write_rescore(out: &mut Vec<u8>, period: Period, entry: &Entry) {
    let out = &mut FieldWriter(out);
    out.key(RESCORE, period, &entry.words, &entry.member);
    out.option(Payload::of(&entry.payload).as_of, FieldWriter::time);
}

#[inline(always)]
pub fn write_stamp(out: &mut Vec<u8>, stamp: Time) {
    FieldWriter(out).joined::<9>(&[&[STAMP], &stamp.0.to_le_bytes()]);
}

/// Writes the entries from `position` to the end of their leaf. Returns the position after them.
pub fn write_leaf(out: &mut Vec<u8>, period: Period, ranking: &Ranking, position: u64) -> u64 {
    FieldWriter(out).u8(LEAF).period(period).u32(0);
    let start = out.len();
    let next = ranking.save_leaf(position, out);
    let len = (out.len() - start) as u32;
    out[start - size_of::<u32>()..start].copy_from_slice(&len.to_le_bytes());
    next
}

pub fn write(out: &mut Vec<u8>, change: &Change) {
    let fields = &mut FieldWriter(out);
    _ = match *change {
        Change::Put(period, ref entry) => return write_put(fields.0, period, entry),
        Change::Leaf(period, leaf) => {
            return leaf.entries().for_each(|entry| write_put(out, period, &entry));
        }
        Change::Stamp(stamp) => return write_stamp(out, stamp),
        Change::RemoveFrom(period, member) => fields.u8(REMOVE_FROM).period(period).bytes(member),
        Change::Rescore(period, ref entry) => return write_rescore(out, period, entry),
        Change::RemoveRange(period, start, count) => {
            fields.u8(REMOVE_RANGE).period(period).u64(start).u32(count)
        }
        Change::Reset => fields.u8(RESET),
        Change::SeasonEnd(index, end) => fields.u8(SEASON_END).i32(index).time(end),
        Change::Announce(Event::Ended(kind)) => fields.u8(ANNOUNCE_END).kind(kind),
        Change::Announce(Event::Sealed(kind)) => fields.u8(ANNOUNCE_SEAL).kind(kind),
        Change::Announce(Event::Top) => fields.u8(ANNOUNCE_TOP),
        Change::Announced(through) => fields.u8(ANNOUNCED).time(through),
        Change::MovementSince(index) => fields.u8(MOVEMENT_SINCE).i32(index),
        Change::Moved(period, member, ref old) => {
            fields.u8(MOVED).period(period).bytes(member).option(old.as_deref(), FieldWriter::words)
        }
        Change::Remove(member) => fields.u8(REMOVE).bytes(member),
        Change::Hide(member) => fields.u8(HIDE).bytes(member),
        Change::Unhide(member) => fields.u8(UNHIDE).bytes(member),
        Change::Floor(period, Floor { ref words, ref member }) => fields
            .u8(FLOOR)
            .period(period)
            .words(words)
            .option(member.as_deref(), FieldWriter::bytes),
        Change::EraseFloor(period) => fields.u8(ERASE_FLOOR).period(period),
        Change::Drop(first, last) => fields.u8(DROP).period(first).period(last),
        Change::Configure(ref new) => settings::write(fields.u8(CONFIGURE), new),
        Change::Season(name, start) => fields.u8(SEASON).bytes(name).time(start),
        Change::SeasonEvent(index, time) => fields.u8(SEASON_EVENT).i32(index).time(time),
        Change::Cutoffs(kind, Cutoffs { kept_from, open_from }) => {
            fields.u8(CUTOFFS).kind(kind).i32(kept_from).i32(open_from)
        }
        Change::RememberId(id, arrival) => fields.u8(REMEMBER_ID).raw(&id.0).time(arrival),
        Change::ForgetIds(count) => fields.u8(FORGET_IDS).u32(count),
        Change::ExpireIds(through) => fields.u8(EXPIRE_IDS).time(through),
        Change::Offset(source, Some(Offset { number, sequence })) => {
            fields.u8(OFFSET).bytes(source).u64(number).option(sequence, FieldWriter::u64)
        }
        Change::Offset(source, None) => fields.u8(FORGET_SOURCE).bytes(source),
        Change::Condition(Condition::Whole) => fields.u8(WHOLE),
        Change::Condition(Condition::Importing(checksum)) => fields.u8(IMPORTING).u32(checksum),
        Change::Condition(Condition::Diverged) => fields.u8(DIVERGED),
    };
}

#[inline]
pub fn read<'a>(fields: &mut FieldReader<'a>) -> Option<Change<'a>> {
    Some(match fields.u8()? {
        tag @ (PUT | PUT_WITH_PAYLOAD) => {
            let (period, mut entry) =
                (fields.period()?, Entry::new(fields.words()?, fields.bytes()?));
            if tag == PUT_WITH_PAYLOAD {
                entry.payload = fields.bytes()?.into();
            }
            Change::Put(period, entry)
        }
        LEAF => {
            let (period, len) = (fields.period()?, fields.u32()?);
            Change::Leaf(period, CheckedLeaf::parse(fields.raw(len as usize)?, is_valid_entry)?)
        }
        REMOVE_FROM => Change::RemoveFrom(fields.period()?, fields.bytes()?),
        REMOVE => Change::Remove(fields.bytes()?),
        HIDE => Change::Hide(fields.bytes()?),
        UNHIDE => Change::Unhide(fields.bytes()?),
        FLOOR => {
            let (period, words) = (fields.period()?, fields.words()?);
            let member = fields.option(FieldReader::bytes)?.map(Box::from);
            Change::Floor(period, Floor { words, member })
        }
        ERASE_FLOOR => Change::EraseFloor(fields.period()?),
        DROP => Change::Drop(fields.period()?, fields.period()?),
        CONFIGURE => Change::Configure(settings::read(fields)?.into()),
        SEASON => Change::Season(fields.bytes()?, fields.time()?),
        SEASON_EVENT => Change::SeasonEvent(fields.i32()?, fields.time()?),
        CUTOFFS => Change::Cutoffs(
            fields.kind()?,
            Cutoffs { kept_from: fields.i32()?, open_from: fields.i32()? },
        ),
        REMEMBER_ID => {
            let id = IdHash(fields.raw(size_of::<IdHash>())?.try_into().ok()?);
            Change::RememberId(id, fields.time()?)
        }
        FORGET_IDS => Change::ForgetIds(fields.u32()?),
        EXPIRE_IDS => Change::ExpireIds(fields.time()?),
        OFFSET => {
            let (source, number) = (fields.bytes()?, fields.u64()?);
            Change::Offset(
                source,
                Some(Offset { number, sequence: fields.option(FieldReader::u64)? }),
            )
        }
        FORGET_SOURCE => Change::Offset(fields.bytes()?, None),
        STAMP => Change::Stamp(fields.time()?),
        WHOLE => Change::Condition(Condition::Whole),
        IMPORTING => Change::Condition(Condition::Importing(fields.u32()?)),
        DIVERGED => Change::Condition(Condition::Diverged),
        RESCORE => {
            let (period, entry) = (fields.period()?, Entry::new(fields.words()?, fields.bytes()?));
            let payload =
                Payload { as_of: fields.option(FieldReader::time)?, data: &[] }.to_bytes();
            Change::Rescore(period, Entry { payload, ..entry })
        }
        REMOVE_RANGE => Change::RemoveRange(fields.period()?, fields.u64()?, fields.u32()?),
        RESET => Change::Reset,
        SEASON_END => Change::SeasonEnd(fields.i32()?, fields.time()?),
        ANNOUNCE_END => Change::Announce(Event::Ended(fields.kind()?)),
        ANNOUNCE_SEAL => Change::Announce(Event::Sealed(fields.kind()?)),
        ANNOUNCE_TOP => Change::Announce(Event::Top),
        ANNOUNCED => Change::Announced(fields.time()?),
        MOVEMENT_SINCE => Change::MovementSince(fields.i32()?),
        MOVED => {
            Change::Moved(fields.period()?, fields.bytes()?, fields.option(FieldReader::words)?)
        }
        _ => return None,
    })
}
