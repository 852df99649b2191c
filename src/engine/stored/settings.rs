//! Settings as tagged fields. One that is absent has its default, so a new setting needs only a new tag.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::fields::{FieldReader, FieldWriter};
use crate::engine::schedule::{
    Bucket, Calendar, Clear, Growth, Retention, Revision, Settings, Step, Window, Zone,
};
use crate::engine::value::Order;

const END: u8 = 0;
const ORDER: u8 = 1;
const CALENDAR: u8 = 2;
/// Occurs once for each kind of period that the board has.
const KEEP: u8 = 3;
const GRACE: u8 = 4;
const CAP: u8 = 5;
const ID_WINDOW: u8 = 6;
/// Occurs once for each window.
const WINDOW: u8 = 7;
const MOVEMENT: u8 = 8;
const WATCH_TOP: u8 = 9;
const DROP_ZERO: u8 = 10;
const DENSE: u8 = 11;
const BUCKET: u8 = 12;

/// A step's stored number is its place here.
const STEPS: [Step; 5] = [Step::Unsplit, Step::Paused, Step::Filling, Step::Switching, Step::Split];

pub fn write<'f, 'o>(
    fields: &'f mut FieldWriter<'o>,
    settings: &Settings,
) -> &'f mut FieldWriter<'o> {
    let Settings { order, calendar, keep, grace_ms, cap, id_window_ms, .. } = settings;
    fields.u8(ORDER).u8(order.columns).u8(order.ascending);
    if *calendar != Calendar::DEFAULT {
        let Calendar { zone, day_start_minutes, week_start_day } = calendar;
        fields.u8(CALENDAR).bytes(zone.name().as_bytes());
        fields.u16(*day_start_minutes).u8(*week_start_day);
    }
    for kind in keep.kinds() {
        fields.u8(KEEP).kind(kind).u32(keep.of(kind));
    }
    for (tag, number) in [(GRACE, *grace_ms), (CAP, *cap), (ID_WINDOW, Some(*id_window_ms))] {
        if let Some(number) = number {
            fields.u8(tag).u64(number);
        }
    }
    for window in &settings.windows {
        fields.u8(WINDOW).kind(window.step).u16(window.steps).u8(window.best.into());
    }
    if let Some(kind) = settings.movement {
        fields.u8(MOVEMENT).kind(kind);
    }
    if let Some(rows) = settings.watch_top {
        fields.u8(WATCH_TOP).u32(rows);
    }
    for (tag, _) in [(DROP_ZERO, settings.drop_zero), (DENSE, settings.dense)]
        .into_iter()
        .filter(|&(_, is_set)| is_set)
    {
        fields.u8(tag);
    }
    if let Some(bucket) = &settings.bucket {
        write_bucket(fields.u8(BUCKET), bucket);
    }
    fields.u8(END)
}

pub fn read(fields: &mut FieldReader) -> Option<Settings> {
    let mut settings = Settings { keep: Retention::NONE, ..Settings::PLAIN };
    loop {
        match fields.u8()? {
            END => return Some(settings),
            ORDER => settings.order = Order { columns: fields.u8()?, ascending: fields.u8()? },
            CALENDAR => {
                settings.calendar = Calendar {
                    zone: Zone::parse(fields.bytes()?).ok()?,
                    day_start_minutes: fields.u16()?,
                    week_start_day: fields.u8()?,
                }
            }
            KEEP => settings.keep.set(fields.kind()?, fields.u32()?),
            GRACE => settings.grace_ms = Some(fields.u64()?),
            CAP => settings.cap = Some(fields.u64()?),
            ID_WINDOW => settings.id_window_ms = fields.u64()?,
            WINDOW => settings
                .add_window(Window {
                    step: fields.kind()?,
                    steps: fields.u16()?,
                    best: fields.u8()? != 0,
                })
                .ok()?,
            MOVEMENT => settings.movement = Some(fields.kind()?),
            WATCH_TOP => settings.watch_top = Some(fields.u32()?),
            DROP_ZERO => settings.drop_zero = true,
            DENSE => settings.dense = true,
            BUCKET => settings.bucket = Some(read_bucket(fields)?.into()),
            _ => return None,
        }
    }
}

fn write_bucket(fields: &mut FieldWriter, bucket: &Bucket) {
    let Bucket { set_id, prefix, count, number, growth, revision, last_clear } = bucket;
    fields.u64(*set_id).bytes(prefix).u16(*count).u16(*number);
    fields.u64(revision.number).u64(revision.nonce);
    fields.option(*growth, |fields, Growth { from, step }| {
        let number = STEPS.iter().position(|&listed| listed == step).expect("every step is listed");
        fields.u16(from).u8(number as u8)
    });
    fields.option(*last_clear, |fields, Clear { number, period, at, is_confirmed }| {
        fields.u32(number).option(period, FieldWriter::period).time(at).u8(is_confirmed.into())
    });
}

fn read_bucket(fields: &mut FieldReader) -> Option<Bucket> {
    Some(Bucket {
        set_id: fields.u64()?,
        prefix: fields.bytes()?.into(),
        count: fields.u16()?,
        number: fields.u16()?,
        revision: Revision { number: fields.u64()?, nonce: fields.u64()? },
        growth: fields.option(|fields| {
            Some(Growth { from: fields.u16()?, step: *STEPS.get(usize::from(fields.u8()?))? })
        })?,
        last_clear: fields.option(|fields| {
            let (number, period) = (fields.u32()?, fields.option(FieldReader::period)?);
            Some(Clear { number, period, at: fields.time()?, is_confirmed: fields.u8()? != 0 })
        })?,
    })
}

/// Settings go to other nodes in their stored form.
impl Serialize for Settings {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut bytes = Vec::new();
        write(&mut FieldWriter(&mut bytes), self);
        to.serialize_bytes(&bytes)
    }
}

impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let bytes = serde_bytes::ByteBuf::deserialize(from)?;
        read(&mut FieldReader(&bytes)).ok_or_else(|| serde::de::Error::custom("bad settings"))
    }
}
