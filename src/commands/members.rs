//! Commands that remove, hide and move members.

use smallvec::SmallVec;

use super::args::{self, Args};
use crate::engine::board::Side;
use crate::engine::schedule::PeriodArg;
use crate::engine::stored::Action;
use crate::engine::value::digits;
use crate::engine::write::Writer;
use crate::error::{Error, Result};
use crate::host::{Ctx, Keyspace, now};

/// The rest of the arguments. Other commands take options there, and `LB.REM k amy PERIOD daily` read
/// as three members would erase amy from every period.
fn parse_members<'a>(args: &mut Args<'a>) -> Result<SmallVec<&'a [u8], 4>> {
    let members =
        args.batch(1, "members in one command")?.map(|member| args::name("member", &member[0]));
    let members: SmallVec<_, 4> = members.collect::<Result<_>>()?;
    for &[word, value] in members.array_windows() {
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
        if is("PERIOD") && args::period_or_all(value).is_ok() {
            return Err(Error::PeriodAmongMembers);
        } else if (is("BUCKETS") || is("ACROSS")) && digits::<u64>(value).is_some() {
            return Err(Error::BoardsAmongMembers(word.into()));
        }
    }
    Ok(members)
}

fn for_members(
    ctx: Ctx,
    keyspace: &mut Keyspace,
    mut args: Args,
    action: Action,
    write: fn(&mut Writer, &[&[u8]]) -> Result<u64>,
) -> Result<()> {
    let (key, members) = (args.key()?, parse_members(&mut args)?);
    ctx.integer(keyspace.write(key, action, now(), |writer| write(writer, &members))?);
    Ok(())
}

pub fn remove(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    for_members(ctx, keyspace, args, Action::Rem, |writer, members| writer.remove(members))
}

pub fn hide(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    for_members(ctx, keyspace, args, Action::Hide, |writer, members| {
        writer.set_side(members, Side::Hidden)
    })
}

pub fn unhide(ctx: Ctx, keyspace: &mut Keyspace, args: Args) -> Result<()> {
    for_members(ctx, keyspace, args, Action::Unhide, |writer, members| {
        writer.set_side(members, Side::Ranked)
    })
}

pub fn remove_from(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (key, period) = (args.key()?, PeriodArg::parse(args.text()?)?);
    let members = parse_members(&mut args)?;
    ctx.integer(
        keyspace
            .write(key, Action::RemFrom, now(), |writer| writer.remove_from(&period, &members))?,
    );
    Ok(())
}

pub fn move_member(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (keys, member) = ([args.key()?, args.key()?], args.name("member")?);
    let period = args.keyword()?.map(|_| args.period_or_all()).transpose()?.flatten();
    args.end()?;
    let moved = keyspace.write_all(&keys, Action::Move, now(), |writers| {
        let [from, to] = writers else { unreachable!("two keys") };
        from.move_member(to, member, period.as_ref()).map_err(|error| match error {
            Error::NoSuchBoard => error.on_board(keys[1].bytes()),
            _ => error,
        })
    })?;
    ctx.integer(moved.into());
    Ok(())
}
