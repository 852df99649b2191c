//! Commands that remove, hide and move members.

use super::args::{self, Args};
use crate::engine::board::{Action, Writer};
use crate::error::Result;
use crate::host::{Ctx, Keyspace, now};

fn for_members<'a>(
    ctx: Ctx<'a>,
    keyspace: &mut Keyspace<'a>,
    mut args: Args<'a>,
    action: Action,
    write: fn(&mut Writer, &[&[u8]]) -> Result<u64>,
) -> Result<()> {
    let key = args.key()?;
    let members =
        args.batch(1, "members in one command")?.map(|member| args::name("member", &member[0]));
    let members = members.collect::<Result<smallvec::SmallVec<[_; 4]>>>()?;
    ctx.integer(keyspace.write(key, action, now(), |writer| write(writer, &members))?);
    Ok(())
}

pub fn remove<'a>(ctx: Ctx<'a>, keyspace: &mut Keyspace<'a>, args: Args<'a>) -> Result<()> {
    for_members(ctx, keyspace, args, Action::Rem, |writer, members| writer.remove(members))
}

pub fn hide<'a>(ctx: Ctx<'a>, keyspace: &mut Keyspace<'a>, args: Args<'a>) -> Result<()> {
    for_members(ctx, keyspace, args, Action::Hide, |writer, members| {
        writer.set_hidden(members, true)
    })
}

pub fn unhide<'a>(ctx: Ctx<'a>, keyspace: &mut Keyspace<'a>, args: Args<'a>) -> Result<()> {
    for_members(ctx, keyspace, args, Action::Unhide, |writer, members| {
        writer.set_hidden(members, false)
    })
}

pub fn move_member<'a>(
    ctx: Ctx<'a>,
    keyspace: &mut Keyspace<'a>,
    mut args: Args<'a>,
) -> Result<()> {
    let (keys, member) = ([args.key()?, args.key()?], args.name("member")?);
    let moved = keyspace.write_all(&keys, Action::Move, now(), |writers| {
        let [from, to] = writers else { unreachable!("two keys") };
        from.move_member(to, member)
    })?;
    ctx.integer(moved.into());
    Ok(())
}
