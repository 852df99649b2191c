//! What the server's callbacks do for reads and sets, and the calls that this node answers.

use super::cluster::{self, Handler};
use super::{estimate, overview, sets};
use crate::host::Events;

const CALLS: &[Handler] = &[
    Handler::of::<sets::TakeSurvey>(),
    Handler::of::<sets::Check>(),
    Handler::of::<sets::Apply>(),
    Handler::of::<sets::ConfirmClear>(),
    Handler::of::<sets::Advance>(),
    Handler::of::<sets::Inquiry<overview::Standings>>(),
    Handler::of::<sets::Inquiry<overview::Ahead>>(),
    Handler::of::<sets::Inquiry<overview::Periods>>(),
    Handler::of::<sets::Inquiry<overview::Hidden>>(),
    Handler::of::<sets::Inquiry<estimate::SampleRequest>>(),
];

pub static EVENTS: Events = Events {
    message: cluster::receive,
    wake: |ctx, keyspace| cluster::work(ctx, keyspace, CALLS),
    tick: |ctx, keyspace| cluster::tick(ctx, keyspace, CALLS),
    sweep: estimate::sweep,
    abandoned: cluster::abandon,
};
