//! Settings as tagged fields. One that is absent has its default, so a new setting needs only a new tag.

use super::fields::{FieldReader, FieldWriter};
use crate::engine::schedule::{Calendar, Retention, Settings, Zone};
use crate::engine::value::Order;

const END: u8 = 0;
const ORDER: u8 = 1;
const CALENDAR: u8 = 2;
/// Occurs once for each kind of period that the board has.
const KEEP: u8 = 3;
const GRACE: u8 = 4;
const CAP: u8 = 5;
const ID_WINDOW: u8 = 6;

pub fn write<'f, 'o>(
    fields: &'f mut FieldWriter<'o>,
    settings: &Settings,
) -> &'f mut FieldWriter<'o> {
    let Settings { order, calendar, keep, grace_ms, cap, id_window_ms } = settings;
    fields.u8(ORDER).u8(order.columns).u8(order.ascending);
    if *calendar != Calendar::DEFAULT {
        let Calendar { zone, day_start_minutes, week_start_day } = calendar;
        fields.u8(CALENDAR).bytes(zone.name().as_bytes());
        fields.u32((*day_start_minutes).into()).u8(*week_start_day);
    }
    for kind in keep.kinds() {
        fields.u8(KEEP).kind(kind).u32(keep.of(kind));
    }
    for (tag, number) in [(GRACE, *grace_ms), (CAP, *cap), (ID_WINDOW, Some(*id_window_ms))] {
        if let Some(number) = number {
            fields.u8(tag).u64(number);
        }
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
                    day_start_minutes: fields.u32()?.try_into().ok()?,
                    week_start_day: fields.u8()?,
                }
            }
            KEEP => settings.keep.set(fields.kind()?, fields.u32()?),
            GRACE => settings.grace_ms = Some(fields.u64()?),
            CAP => settings.cap = Some(fields.u64()?),
            ID_WINDOW => settings.id_window_ms = fields.u64()?,
            _ => return None,
        }
    }
}
