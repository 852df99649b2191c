//! `ESTIMATE`: a deep rank in a bucket set, from the member's own bucket and a summary of the others.
//!
//! An exact rank has every master search every bucket, so more masters do not give more of them. Here a
//! node takes a [`sample`] of each bucket every few seconds, and merges them into a [`summary`] that
//! it keeps in its [`store`]. Whenever that cannot vouch for a rank, the read goes the exact way.

mod key_list;
mod sample;
mod store;
mod summary;

use std::time::Instant;

pub use sample::SampleRequest;
pub use store::sweep;
use store::{Slot, Subject};
use summary::Summary;

use super::expected::Expected;
use super::ranks::Details;
use super::route::Query;
use super::rows::Style;
use super::sets::Inquirer;
use crate::error::Result;
use crate::host::{self, Ctx, Keyspace, info};
use crate::limits::EXACT_RANKS;

impl Query<'_> {
    /// Has `send` reply with an estimate, if there is one. Otherwise it returns false, and the exact
    /// read is to give the answer or the error.
    #[inline(never)]
    pub fn estimate(
        &self,
        ctx: Ctx,
        keyspace: &mut Keyspace,
        member: &[u8],
        send: impl FnOnce(&Details),
    ) -> Result<bool> {
        let (key, Style { dense, with_move, .. }) = (self.key.bytes(), self.style);
        let Ok(Some(board)) = keyspace.board(self.key) else { return Ok(false) };
        let is_global = !self.local && !dense && !with_move;
        let Some(bucket) = board.bucket().filter(|bucket| {
            let is_named_right =
                self.others.as_ref().is_none_or(|others| others.is_count(bucket.count));
            is_global && is_named_right && bucket.growth.is_none()
        }) else {
            return Ok(false);
        };
        let now = (Instant::now(), host::now());
        let Ok(view) = board.view(&self.period, || now.1) else { return Ok(false) };
        let is_large = |len| len * u64::from(bucket.count) > EXACT_RANKS;
        let Some(ranking) = view.ranking.filter(|ranking| is_large(ranking.len())) else {
            return Ok(false);
        };
        let Some(spot) = ranking.find(member) else { return Ok(false) };

        bucket.require_under(key)?;
        let (set_id, buckets, clears) = (bucket.set_id, bucket.count, bucket.clears());
        let subject =
            Subject { set_id, database: ctx.database(), buckets, clears, period: view.id() };
        let Some(slot) = Slot::of(subject, bucket, key)? else { return Ok(false) };
        let flags = ctx.flags();
        // A script that worked only while there is a summary would fail by surprise.
        if !flags.can_block() && !slot.set.is_here(flags) {
            return Ok(false);
        }
        slot.permits.borrow_mut().require(ctx, flags, self.command, slot.set.keys())?;
        slot.count_read(now.0);

        let (entry, order) = (ranking.entry(spot), board.settings().order);
        let estimate = slot.summary.borrow().as_ref().and_then(|summary| {
            let tie_start = self.style.shared.then(|| entry.tie_start());
            let key = tie_start.as_ref().unwrap_or(&entry);
            let rank = store::is_fresh(summary, now).then(|| summary.rank(key))??;
            let holds = summary.is_unwritten(bucket.number, board.stamp())
                || summary.still_holds(bucket.number, ranking, key, entry.time());
            holds.then_some((rank.min(summary.total), summary.total))
        });
        if let Some((rank, count)) = estimate {
            info::ESTIMATES.add(1);
            send(&Details { is_exact: false, ..Details::new(order, entry, rank, count) });
        }

        // On one server, each read takes one step of the work. If it fails, the summary grows stale.
        let mut errand = slot.errand.take();
        if errand.is_none() && slot.take_turn(now) {
            let (expected, period, held) =
                (Expected::set_of(bucket), view.pin(), slot.summary.clone());
            let started = slot.set.clone().start_errand(ctx, async move |nodes| {
                let set = Inquirer { nodes, expected, now: now.1 };
                held.replace(Some(Summary::take(&set, buckets, &period, order).await?));
                info::SUMMARIES.add(1);
                Ok(())
            });
            errand = started.ok().flatten();
        }
        slot.errand.set(errand.take_if(|errand| matches!(errand.step(ctx, keyspace), Ok(None))));
        Ok(estimate.is_some())
    }
}
