//! What can be asked of the buckets of a set, besides the questions of a read.
//!
//! To ask something new, add a variant here and the function that answers it for the keys of one
//! node. Then pass [`Set::call`] an `async` closure that asks and makes the reply. It runs unchanged
//! on one server and in a cluster.

use serde::{Deserialize, Serialize};

use super::inquiry::Inquiry;
use super::order::{self, Order};
use super::switch::{Phase, Switch};
use super::{Set, survey};
use crate::error::Result;
use crate::host::{Ctx, Keyspace};
use crate::query::cluster::{self, Errand, Nodes, Site};
use crate::query::read::Outcome;

/// A call must be safe to repeat, since it is sent again if its answer is lost.
#[derive(Serialize, Deserialize)]
pub enum Call {
    Survey,
    /// Whether the order could be carried out.
    Check(Order),
    Apply(Order),
    /// The clear with this number, of the set with this id, is about to be reported as done.
    ConfirmClear(u64, u32),
    Inquire(Inquiry),
    Switch(Switch, Phase),
}

impl Call {
    /// The encoded answer for the keys of `site`.
    pub fn answer(&self, site: &mut Site) -> Result<Vec<u8>> {
        match self {
            Self::Survey => survey::answer(site).map(cluster::encode_answer),
            Self::Inquire(inquiry) => inquiry.answer(site),
            Self::Check(order) => order.check(site).map(cluster::encode_answer),
            Self::Apply(order) => order.apply(site).map(cluster::encode_answer),
            Self::Switch(switch, phase) => switch.answer(*phase, site).map(cluster::encode_answer),
            &Self::ConfirmClear(set_id, number) => {
                order::confirm_clear(site, set_id, number).map(cluster::encode_answer)
            }
        }
    }
}

impl Set {
    /// Starts `work`, for which no client waits. If it is returned, the caller must step it along.
    pub(in crate::query) fn start_errand(
        self,
        ctx: Ctx,
        work: impl AsyncFnOnce(&Nodes) -> Result<()> + 'static,
    ) -> Result<Option<Errand>> {
        Errand::start(ctx, self.names, self.home, work)
    }

    /// Replies with the outcome of `work`. If buckets are in other slots of a cluster, this blocks the
    /// client and replies later. The caller checks the client's rights to the keys.
    pub fn call(
        self,
        ctx: Ctx,
        keyspace: &mut Keyspace,
        work: impl AsyncFnOnce(&Self, &Nodes) -> Result<Outcome> + 'static,
    ) -> Result<()> {
        let (names, home) = (self.names.clone(), self.home);
        cluster::call(ctx, keyspace, names, home, async move |nodes| work(&self, nodes).await)
    }
}
