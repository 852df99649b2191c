//! What all reads have in common.

use super::boards::Boards;
use super::rows::Style;
use crate::engine::schedule::PeriodArg;
use crate::error::Result;
use crate::host::Ctx;

/// What a read command means, in terms of the questions that [`Boards`] answer. Each command has a
/// type of its own, so that its code holds only the steps that it takes.
pub trait Read: 'static {
    /// Whether the bucket of the command's one member can answer for its whole set.
    const NEEDS_ONE_BUCKET: bool = false;

    /// Returns a function that sends the reply, which in a cluster is called later. `members` are
    /// those that the command names, without repeats.
    async fn answer<'a, B: Boards<'a>>(
        &self,
        boards: &B,
        members: &[&[u8]],
        style: Style,
    ) -> Result<impl Fn(Ctx) + use<'a, B, Self>>;
}

/// A read with its own copy of the command's arguments, so that it can wait for other nodes.
pub struct OwnedQuery<R> {
    pub read: R,
    pub members: Vec<Box<[u8]>>,
    pub period: PeriodArg,
    pub style: Style,
}

/// Sends the reply of an [`OwnedQuery`].
pub type Outcome = Box<dyn Fn(Ctx)>;

impl<R: Read> OwnedQuery<R> {
    pub async fn answer(&self, boards: &(impl Boards<'static> + 'static)) -> Result<Outcome> {
        let members: Vec<_> = self.members.iter().map(|member| &**member).collect();
        Ok(Box::new(self.read.answer(boards, &members, self.style).await?))
    }
}
