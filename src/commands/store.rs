//! `LB.STORE`: a new board from periods of others.

use super::args::{Args, Keyword};
use crate::engine::board::Board;
use crate::engine::ranking::Ranking;
use crate::engine::schedule::{Kind, Period, PeriodArg};
use crate::engine::stored::Action;
use crate::engine::value::{Order, Time};
use crate::engine::write::Combined;
use crate::error::{Error, Result};
use crate::host::{Arg, Ctx, Flags, KeyUse, Keyspace, now};
use crate::query::sets::{self, Set};
use crate::query::{Expected, require_cleared_alike};

/// One period or window, or the periods from the first to the second.
type Periods = (PeriodArg, Option<PeriodArg>);

/// A season's name may have two points in it, so a span is only what has a period on both sides of them.
fn parse_periods(text: &[u8]) -> Result<Periods> {
    let points = text
        .windows(2)
        .take(2 * crate::limits::SEASON_NAME_BYTES)
        .enumerate()
        .filter(|(_, pair)| pair == b"..");
    let mut spans = points.filter_map(|(at, _)| {
        Some((PeriodArg::parse(&text[..at]).ok()?, PeriodArg::parse(&text[at + 2..]).ok()?))
    });
    spans.next().map_or_else(
        || Ok((PeriodArg::parse(text)?, None)),
        |(first, last)| Ok((first, Some(last))),
    )
}

pub fn store(ctx: Ctx, keyspace: &mut Keyspace, mut args: Args) -> Result<()> {
    let (destination, key) = (args.key()?, args.key()?);
    let (mut periods, mut others): (Periods, &[Arg]) = Default::default();
    while let Some(keyword) = args.keyword()? {
        match keyword {
            Keyword::Period => periods = parse_periods(args.text()?)?,
            Keyword::Across => others = args.other_keys()?,
            _ => {}
        }
    }
    args.end()?;
    args.require_not_both(Keyword::Local, Keyword::Across)?;
    let (flags, now, best) = (ctx.flags(), now(), args.has(Keyword::Best));
    let mut has_source = true;
    let combined = match keyspace.board(key)?.map(|board| board.bucket().cloned()) {
        Some(Some(_)) if args.has(Keyword::Across) => {
            return Err(Error::AcrossSet(key.bytes().into()));
        }
        Some(Some(bucket)) if !args.has(Keyword::Local) => {
            let (set, expected) = (Set::of(&bucket, key.bytes())?, Expected::set_of(&bucket));
            ctx.require_permitted(flags, args.command(), set.keys())?;
            let boards = set.open(flags, keyspace, expected)?.ok_or(Error::StoreAcrossSlots)?;
            for period in [&periods.0].into_iter().chain(&periods.1) {
                expected.require_complete(expected.tally(&boards, period, now)?)?;
            }
            require_cleared_alike(&boards)?;
            combine(&boards, &periods, best, now)?
        }
        found => {
            let gone = || Err(Error::TryAgain("the set that had this key is gone"));
            if found.is_none()
                && !args.has(Keyword::Local)
                && let Some(result) = sets::unless_mistaken(ctx, keyspace, key.bytes(), gone)
            {
                return result;
            }
            ctx.require_keys(flags, args.command().as_bytes(), KeyUse::Read, others.iter())?;
            let boards = open_loose(flags, keyspace, key, others)?;
            has_source = !boards.is_empty();
            combine(&boards, &periods, best, now)?
        }
    };
    let is_source = others.iter().chain([key]).any(|key| key.bytes() == destination.bytes());
    ctx.integer(keyspace.write(destination, Action::Store, now, |writer| {
        // A mistyped source, or a key given twice, must not wipe a live board.
        if !has_source && !writer.board().is_void() {
            return Err(Error::StoreFromNothing(key.bytes().into()));
        } else if is_source && writer.board().settings().kinds().any(|kind| kind != Kind::Total) {
            return Err(Error::StoreOverSource);
        }
        writer.store(combined, args.has(Keyword::Replace))
    })?);
    Ok(())
}

/// The boards that exist of `key` and `others`, in that order. None of `others` may be a bucket.
fn open_loose<'k>(
    flags: Flags,
    keyspace: &'k mut Keyspace,
    key: &Arg,
    others: &[Arg],
) -> Result<Vec<&'k Board>> {
    if flags.is_cluster() {
        keyspace.require_together(key, others)?;
    }
    let mut keys: Vec<_> = others.iter().filter(|other| other.bytes() != key.bytes()).collect();
    keys.sort_by_key(|key| key.bytes());
    keys.dedup_by_key(|key| key.bytes());
    keys.insert(0, key);
    let boards = keyspace.boards(keys.iter().copied(), |_, _, _| Ok(()))?;
    let mut others = keys.iter().zip(&boards).skip(1);
    match others.find(|(_, board)| board.and_then(Board::bucket).is_some()) {
        Some((key, _)) => Err(Error::BucketAmongBoards(key.bytes().into())),
        None => Ok(boards.into_iter().flatten().collect()),
    }
}

/// The first board decides which periods are meant.
fn combine(boards: &[&Board], (first, last): &Periods, best: bool, now: Time) -> Result<Combined> {
    let Some(home) = boards.first() else {
        return Combined::of(Order::HIGH_FIRST, &[], best);
    };
    let pin = |arg| home.view(arg, || now).map(|view| view.pin());
    let pinned = (pin(first)?, last.as_ref().map(pin).transpose()?);
    let mut rankings = Vec::new();
    for board in boards {
        if let Some(setting) = home.settings().ranking_difference(board.settings()) {
            return Err(Error::BoardsDiffer(setting));
        } else if board.settings().cap.is_some() && (boards.len() > 1 || last.is_some()) {
            return Err(Error::CappedGlobal);
        }
        rankings.extend(rankings_of(board, &pinned, now)?);
    }
    Combined::of(home.settings().order, &rankings, best)
}

fn rankings_of<'a>(
    board: &'a Board,
    (first, last): &Periods,
    now: Time,
) -> Result<Vec<&'a Ranking>> {
    let view = board.view(first, || now)?;
    let Some(last) = last else {
        return Ok(view.ranking.into_iter().collect());
    };
    let ends: Option<(Period, Period)> = view.period().zip(board.view(last, || now)?.period());
    let (first, last) = ends
        .filter(|(first, last)| first.kind == last.kind && first <= last)
        .ok_or(Error::BadSpan)?;
    Ok(board.rankings_within(first..=last).collect())
}
