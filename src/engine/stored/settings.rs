//! Settings as tagged fields. One that is absent has its default, so a new setting needs only a new tag.

use super::fields::{FieldReader, FieldWriter};
use crate::engine::schedule::{Bucket, Calendar, Retention, Settings, Window, Zone};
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
    if let Some(Bucket { set_id, prefix, count, number }) = settings.bucket.as_deref() {
        fields.u8(BUCKET).u64(*set_id).bytes(prefix).u16(*count).u16(*number);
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
            BUCKET => {
                let (set_id, prefix) = (fields.u64()?, fields.bytes()?.into());
                settings.bucket = Some(
                    Bucket { set_id, prefix, count: fields.u16()?, number: fields.u16()? }.into(),
                );
            }
            _ => return None,
        }
    }
}
