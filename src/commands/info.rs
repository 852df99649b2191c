//! `LB.INFO`: a board's settings and size.

use super::args::Args;
use super::overview::with_board;
use crate::engine::board::Board;
use crate::engine::schedule::{Kind, Period, Schedule, Settings};
use crate::engine::value::Time;
use crate::error::Result;
use crate::host::{Ctx, Keyspace, now};

const FIELDS: usize = 28;

/// Sends a field's name. Its value must follow.
fn field<'a>(ctx: Ctx<'a>, name: &str) -> Ctx<'a> {
    ctx.bulk(name.as_bytes());
    ctx
}

pub fn info(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    with_board(keyspace, args, |board, _| {
        let now = now();
        ctx.map(FIELDS);
        reply_calendar_settings(ctx, board.settings());
        reply_state(ctx, board, now);
        reply_feature_settings(ctx, board.settings());
        field(ctx, "exists").integer((!board.is_void()).into());
        reply_scheduled_seasons(field(ctx, "scheduled"), board.schedule(), now);
        Ok(())
    })
}

fn reply_calendar_settings(ctx: Ctx, settings: &Settings) {
    field(ctx, "order").bulk(settings.order.to_string().as_bytes());
    for &kind in Kind::NAMED[1..].iter().rev() {
        field(ctx, kind.setting()).integer(settings.keep.of(kind).into());
    }
    field(ctx, "nototal").integer((!settings.has(Kind::Total)).into());
    field(ctx, "tz").bulk(settings.calendar.zone.name().as_bytes());
    field(ctx, "daystart").bulk(settings.calendar.day_start().as_bytes());
    field(ctx, "weekstart").bulk(settings.calendar.week_start().as_bytes());
    field(ctx, "grace").integer_or_nil(settings.grace_ms);
    field(ctx, "cap").integer_or_nil(settings.cap);
    field(ctx, "idwindow").integer(settings.id_window_ms);
}

fn reply_state(ctx: Ctx, board: &Board, now: Time) {
    let schedule = board.schedule();
    field(ctx, "current").array(schedule.current_periods(now).count());
    for period in schedule.current_periods(now) {
        ctx.array(2);
        ctx.bulk(&schedule.label(period));
        ctx.bulk_or_nil(schedule.bounds(period)[1].map(Time::text));
    }
    field(ctx, "offsets").map(board.source_count());
    for (source, offset) in board.offsets() {
        ctx.bulk(source);
        ctx.bulk(offset.to_string().as_bytes());
    }
    field(ctx, "members")
        .integer(board.ranking(schedule.default_period(now)).map_or(0, |ranking| ranking.len()));
    field(ctx, "hidden").integer(board.hidden().map_or(0, |hidden| hidden.len()));
    field(ctx, "bytes").integer(if board.is_void() { 0 } else { board.bytes() as u64 });
}

fn reply_feature_settings(ctx: Ctx, settings: &Settings) {
    let windows: Vec<_> = settings.windows.iter().map(ToString::to_string).collect();
    field(ctx, "rolling").bulk_or_nil((!windows.is_empty()).then(|| windows.join(",")));
    field(ctx, "movement").bulk_or_nil(settings.movement.map(Kind::name));
    field(ctx, "watchtop").integer_or_nil(settings.watch_top.map(Into::into));
    field(ctx, "dropzero").integer(settings.drop_zero.into());
    field(ctx, "dense").integer(settings.dense.into());
    field(ctx, "buckets")
        .integer_or_nil(settings.bucket.as_ref().map(|bucket| bucket.own_count().into()));
    field(ctx, "bucket")
        .integer_or_nil(settings.bucket.as_ref().map(|bucket| bucket.number.into()));
}

/// `[label, start, end]` for each season that is still to start.
fn reply_scheduled_seasons(ctx: Ctx, schedule: &Schedule, now: Time) {
    let indexes = schedule.seasons().index_at(now) + 1..schedule.seasons().all().len() as i32;
    ctx.array(indexes.len());
    for period in indexes.map(|index| Period { kind: Kind::Season, index }) {
        ctx.array(3);
        ctx.bulk(&schedule.label(period));
        schedule
            .bounds(period)
            .into_iter()
            .for_each(|bound| ctx.bulk_or_nil(bound.map(Time::text)));
    }
}
