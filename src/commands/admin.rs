//! Commands that change the settings and seasons of a board or a bucket set, or empty it.

use super::args::{Args, Keyword};
use super::settings::Amendment;
use crate::engine::schedule::Settings;
use crate::engine::value::Time;
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, Keyspace};
use crate::limits;
use crate::query::sets::{self, Change, Request};

fn run(ctx: Ctx, keyspace: &mut Keyspace, key: &Arg, args: &Args, change: Change) -> Result<()> {
    Request { change, force: args.has(Keyword::Force), command: args.command() }
        .run(ctx, keyspace, key)
}

pub fn create(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, mut count) = (args.key()?, None);
    let amendment = Amendment::parse(&mut args, |keyword, args| {
        if keyword == Keyword::Buckets {
            count = Some(args.integer("BUCKETS", 2..=limits::BOARDS as u64)? as u16);
        }
        Ok(())
    })?;
    run(ctx, keyspace, key, &args, Change::Create(amendment.apply(Settings::PLAIN)?, count))
}

pub fn alter(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, amendment) = (args.key()?, Amendment::parse(&mut args, |_, _| Ok(()))?);
    if amendment.is_empty() {
        return Err(args.miscounted());
    }
    run(ctx, keyspace, key, &args, Change::Alter(Box::new(move |held| amendment.apply(held))))
}

pub fn season(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, name) = (args.key()?, args.text()?);
    let (mut start, mut end) = (None, None);
    while let Some(keyword) = args.keyword()? {
        *(if keyword == Keyword::At { &mut start } else { &mut end }) =
            Some(Time::parse(args.text()?)?);
    }
    args.end()?;
    if name.len() > limits::SEASON_NAME_BYTES {
        return Err(Error::SeasonName);
    }
    run(ctx, keyspace, key, &args, Change::Season { name: name.into(), start, end })
}

pub fn clear(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, period) = (args.key()?, args.period_or_all()?);
    run(ctx, keyspace, key, &args, Change::Clear(period))
}

pub fn bucket(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, member) = (args.key()?, args.name("member")?);
    let not_in_set = || Error::NotInSet(key.bytes().into());
    let Some(board) = keyspace.board(key)? else {
        let reply = sets::unless_mistaken(ctx, keyspace, key.bytes(), || Err(not_in_set()));
        return reply.unwrap_or_else(|| Err(not_in_set()));
    };
    let bucket = board.bucket().ok_or_else(not_in_set)?;
    bucket.require_under(key.bytes())?;
    ctx.bulk(&bucket.key(bucket.number_of(member)));
    Ok(())
}
