//! Boards on the nodes that own them: each question goes to every group, and the answers are added up.

use std::borrow::Cow;
use std::cell::{Cell, LazyCell, RefCell};
use std::rc::Rc;

use serde_bytes::Bytes;

use super::mailbox::{Buffer, Mailbox, Request};
use super::protocol::{
    Answer, MALFORMED, Purpose, Question, Reply, Scope, Subject, encode, key_list, relayed,
};
use super::topology::Group;
use crate::engine::schedule::PeriodArg;
use crate::engine::value::{Entry, Order, Span};
use crate::error::{Error, Result};
use crate::host::fault::{self, Point};
use crate::query::boards::{Boards, Counts, Found, Interval, Lookup, Pivot, RankMode, Ranked};
use crate::query::earlier::Formers;
use crate::query::expected::{Expected, Tally};
use crate::query::rows::Style;
use crate::query::search;
use crate::query::slice::{Anchor, Slice, SliceRequest};

/// The group of the command's own key.
const HOME: usize = 0;

pub struct Remote {
    groups: Vec<Group>,
    database: i32,
    expected: Expected,
    /// For a set, the first tally of each group that has answered.
    tallies: RefCell<Vec<(usize, Option<Tally>)>>,
    period: PeriodArg,
    /// From the first answer that met a board.
    scope: RefCell<Option<Scope>>,
    /// Whether the first group, and whether any other, has been asked anything.
    has_asked: [Cell<bool>; 2],
    mailbox: Rc<Mailbox>,
}

impl Remote {
    pub fn new(
        groups: Vec<Group>,
        database: i32,
        expected: Expected,
        period: PeriodArg,
        mailbox: Rc<Mailbox>,
    ) -> Self {
        Self {
            groups,
            database,
            expected,
            tallies: RefCell::default(),
            period,
            scope: None.into(),
            has_asked: Default::default(),
            mailbox,
        }
    }

    /// One round: the replies of the groups that `wanted` picks, each with its group's number.
    async fn ask<T: Reply>(
        &self,
        wanted: impl Fn(usize) -> bool,
        question: &Question<'_>,
    ) -> Result<Vec<(usize, T)>> {
        let groups: Vec<usize> = (0..self.groups.len()).filter(|&group| wanted(group)).collect();
        // Each bucket of a set says for itself which period is meant, so that a missed season shows.
        let pinned = self.period().filter(|_| matches!(self.expected, Expected::Loose(_)));
        let period = pinned.unwrap_or_else(|| self.period.clone());
        let encode = |skip| {
            let (period, now) = (Cow::Borrowed(&period), self.mailbox.now.get());
            let subject =
                Subject { database: self.database, skip, period, now, expected: self.expected };
            Buffer::new(encode(&(Purpose::Read, subject, question)))
        };
        let requests = {
            let common = LazyCell::new(|| encode(None));
            let request = |&group: &usize| {
                let Group { node, keys, skip } = self.groups[group].clone();
                Request {
                    node,
                    keys,
                    body: if skip.is_some() { encode(skip) } else { common.clone() },
                }
            };
            groups.iter().map(request).collect()
        };
        let answers = self.mailbox.exchange(requests).await;
        fault::inject(Point::Round);
        groups.iter().for_each(|&group| self.has_asked[usize::from(group != HOME)].set(true));
        groups
            .into_iter()
            .zip(answers)
            .map(|(group, answer)| Ok((group, self.accept(group, &answer)?)))
            .collect()
    }

    fn accept<T: Reply>(&self, group: usize, answer: &[u8]) -> Result<T> {
        let answer =
            postcard::from_bytes::<Answer<T::Received<'_>>>(answer).map_err(|_| MALFORMED)?;
        let (scope, reply) = answer.map_err(|line| relayed(&line))?;
        self.check_tally(group, scope.as_ref().and_then(|scope| scope.tally))?;
        let order = scope.as_ref().map(|scope| scope.order);
        match (&mut *self.scope.borrow_mut(), scope) {
            (_, None) => {}
            (_, Some(scope)) if !scope.order.is_valid() => return Err(MALFORMED),
            (held @ None, scope) => *held = scope,
            (Some(held), Some(scope)) => {
                let difference = held.difference(&scope).map(Error::BoardsDiffer);
                let other_period = (held.period != scope.period).then_some(Error::PeriodsDiffer);
                if let Some(error) = difference.or(other_period) {
                    let keys = key_list::parse(&self.groups[group].keys).unwrap_or_default();
                    return Err(
                        error.at_board(keys.get(usize::from(scope.board)).ok_or(MALFORMED)?)
                    );
                }
            }
        }
        T::accept(reply, order).ok_or(MALFORMED)
    }

    /// Checks the tally of a group's answer against those before it.
    fn check_tally(&self, group: usize, tally: Option<Tally>) -> Result<()> {
        let tallies = &mut *self.tallies.borrow_mut();
        if matches!(self.expected, Expected::Loose(_)) {
            return Ok(());
        } else if let Some(&(_, first)) = tallies.iter().find(|&&(held, _)| held == group) {
            return Tally::require_same(first, tally);
        }
        tallies.push((group, tally));
        let mut all = tallies.iter().filter_map(|&(_, tally)| tally);
        let sum = all.try_fold(None, |sum, tally| tally.plus(sum).map(Some))?;
        if tallies.len() < self.groups.len() { Ok(()) } else { self.expected.require_complete(sum) }
    }

    /// Whether the first group has shown that no other can hold any of `members`.
    fn is_home_of(&self, members: &[&[u8]]) -> bool {
        let home = self.tallies.borrow().iter().find(|&&(group, _)| group == HOME).copied();
        home.is_some_and(|(_, tally)| {
            members.iter().all(|member| self.expected.is_home_of(member, tally))
        })
    }

    async fn group_counts(
        &self,
        wanted: impl Fn(usize) -> bool,
        keys: &[Entry<'_>],
    ) -> Result<Vec<(usize, Counts)>> {
        let group_counts = self.ask::<Counts>(wanted, &Question::Counts(keys.into())).await?;
        if group_counts.iter().all(|(_, counts)| counts.ahead.len() == keys.len()) {
            Ok(group_counts)
        } else {
            Err(MALFORMED)
        }
    }

    /// Has the command's key say which period is meant, or else the other boards, unless that is known.
    async fn learn_scope(&self, from_others: bool) -> Result<()> {
        if self.scope.borrow().is_none() && !self.has_asked[usize::from(from_others)].get() {
            self.group_counts(|group| (group != HOME) == from_others, &[]).await?;
        }
        Ok(())
    }

    /// Each member's entry with the group that holds it, and the size of each group that was asked.
    async fn find(
        &self,
        members: &[&[u8]],
        ranks: RankMode,
        with_data: bool,
    ) -> Result<(Vec<Option<(usize, Found<'static>)>>, Vec<u64>)> {
        let mut held: Vec<Option<(usize, Found)>> = members.iter().map(|_| None).collect();
        let mut totals = vec![0; self.groups.len()];
        for at_home in [true, false] {
            let is_unranked = |&index: &usize| {
                held[index].as_ref().is_none_or(|(_, found)| found.ahead.is_none())
            };
            let sought: Vec<usize> = (0..members.len()).filter(is_unranked).collect();
            if sought.is_empty() || !at_home && self.is_home_of(members) {
                break;
            }
            let question = Question::Lookup(
                sought.iter().map(|&index| Bytes::new(members[index])).collect(),
                ranks,
                with_data,
            );
            for (group, lookup) in
                self.ask::<Lookup>(|group| (group == HOME) == at_home, &question).await?
            {
                if lookup.found.len() != sought.len() {
                    return Err(MALFORMED);
                }
                totals[group] = lookup.total;
                for (&index, found) in sought
                    .iter()
                    .zip(lookup.found)
                    .filter_map(|(index, found)| Some((index, found?)))
                {
                    let is_better = |(_, rival): &(usize, Found)| {
                        found.ahead.is_some()
                            && (rival.ahead.is_none() || found.entry < rival.entry)
                    };
                    if held[index].as_ref().is_none_or(is_better) {
                        held[index] = Some((group, found));
                    }
                }
            }
        }
        Ok((held, totals))
    }

    /// The slice around a member on the group that holds it, and that group.
    async fn slice_of_holder(
        &self,
        request: &SliceRequest<'_>,
    ) -> Result<Option<(usize, Slice<'static>)>> {
        for at_home in [true, false] {
            let slices = self
                .ask::<Option<Slice>>(
                    |group| (group == HOME) == at_home,
                    &Question::Slice(request.clone()),
                )
                .await?;
            let held = slices.into_iter().filter_map(|(group, slice)| Some((group, slice?)));
            if let Some(best) = held.min_by(|(_, a), (_, b)| a.at_anchor().cmp(&b.at_anchor())) {
                return Ok(Some(best));
            } else if matches!(&request.anchor, Anchor::Member(member) if self.is_home_of(&[member]))
            {
                break;
            }
        }
        Ok(None)
    }
}

impl Boards<'static> for Remote {
    type Slice = Slice<'static>;
    const DRIFT: u64 = 32;

    async fn order(&self) -> Result<Option<Order>> {
        self.learn_scope(false).await?;
        self.learn_scope(true).await?;
        Ok(self.scope.borrow().as_ref().map(|scope| scope.order))
    }

    fn period(&self) -> Option<PeriodArg> {
        self.scope.borrow().as_ref().map(|scope| scope.period.clone())
    }

    async fn counts(&self, keys: &[Entry<'_>]) -> Result<Counts> {
        self.learn_scope(false).await?;
        let mut sum = Counts { total: 0, ahead: keys.iter().map(|_| 0).collect() };
        for (_, counts) in self.group_counts(|_| true, keys).await? {
            sum.total += counts.total;
            sum.ahead.iter_mut().zip(counts.ahead).for_each(|(sum, ahead)| *sum += ahead);
        }
        Ok(sum)
    }

    /// The holder counts what is ahead of a member in the instant that it finds the member. If it
    /// counted later, a member who had moved up meanwhile would be counted ahead of itself.
    async fn lookup(
        &self,
        members: &[&[u8]],
        ranks: RankMode,
        with_data: bool,
    ) -> Result<Lookup<'static>> {
        let (mut held, mut totals) = self.find(members, ranks, with_data).await?;
        let mut ranked: Vec<_> =
            held.iter_mut().flatten().filter(|(_, found)| found.ahead.is_some()).collect();
        let counted = ranked.iter().filter(|_| ranks != RankMode::None);
        let keys: Vec<_> = counted.map(|(_, found)| ranks.key(&found.entry)).collect();
        // Even a score is given only if all the boards are there and agree, as on one server.
        let is_needed =
            |group| members.is_empty() || ranked.iter().any(|(holder, _)| *holder != group);
        for (group, counts) in self.group_counts(is_needed, &keys).await? {
            totals[group] = counts.total;
            for ((_, found), ahead) in
                ranked.iter_mut().zip(counts.ahead).filter(|((holder, _), _)| *holder != group)
            {
                found.ahead = found.ahead.map(|sum| sum + ahead);
            }
        }
        let found = held.into_iter().map(|held| held.map(|(_, found)| found)).collect();
        Ok(Lookup { total: totals.iter().sum(), found })
    }

    async fn slice(&self, request: &SliceRequest<'_>) -> Result<Option<Slice<'static>>> {
        let mut wider =
            SliceRequest { before: request.before + u64::from(request.shared), ..request.clone() };
        let (mut holder, mut parts) = (None, Vec::new());
        if matches!(request.anchor, Anchor::Member(_)) {
            let Some((group, slice)) = self.slice_of_holder(&wider).await? else {
                return Ok(None);
            };
            wider.anchor =
                Anchor::Key(slice.at_anchor().ok_or(MALFORMED)?.clone().without_payload());
            holder = Some(group);
            parts.push(slice);
        } else {
            self.learn_scope(false).await?;
        }
        for (_, slice) in self
            .ask::<Option<Slice>>(|group| Some(group) != holder, &Question::Slice(wider))
            .await?
        {
            parts.push(slice.ok_or(MALFORMED)?);
        }
        Ok(Some(Slice::merge(parts, request)))
    }

    async fn earlier_ranks(&self, rows: &Ranked<'_>, ranks: RankMode) -> Result<Vec<u64>> {
        let (rows, mut formers) = (&rows.entries[..], Formers::none(rows.entries.len()));
        for (_, part) in self.ask::<Formers>(|_| true, &Question::Formers(rows.into())).await? {
            formers.add(part.kind, part.each.into_iter())?;
        }
        let keys = formers.keys(rows, ranks);
        let (mut sums, question) = (vec![0; keys.len()], Question::EarlierCounts(keys.into()));
        for (_, counts) in self.ask::<Vec<u64>>(|_| !sums.is_empty(), &question).await? {
            if counts.len() != sums.len() {
                return Err(MALFORMED);
            }
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        }
        Ok(formers.ranks(&sums))
    }

    async fn rows(&self, span: Span, style: Style) -> Result<Option<Slice<'static>>> {
        search::rows(self, span, style).await
    }

    async fn pivot(&self, interval: &Interval<'_>) -> Result<Option<Pivot<'static>>> {
        let question = Question::Pivot(interval.clone());
        let pivots = self.ask::<Option<Pivot>>(|_| true, &question).await?;
        Ok(Pivot::median(pivots.into_iter().filter_map(|(_, pivot)| pivot).collect()))
    }
}
