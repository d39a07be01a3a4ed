//! A `BatchWriter`'s writes. It opens a session, sends mutations without waiting, and closes the session to commit them.
//!
//! The reply says how many mutations of each tablet were committed, and the client sends the rest again. After a
//! broken connection it sends all again, once it has cancelled the session. Cancelling fails while a commit is under
//! way, so no old attempt can land after the new one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::TabletServer;
use crate::error::{ErrorKind, Result};
use crate::front_end::accumulo::catalog::User;
use crate::front_end::accumulo::catalog::permissions::Action;
use crate::front_end::accumulo::connection::{Request, caller};
use crate::front_end::accumulo::exception::{Answer, Exception, SecurityCode};
use crate::front_end::accumulo::key::TabletId;
use crate::front_end::accumulo::mutation::{self, Destination, Violation};
use crate::front_end::thrift_codec::{Map, Struct};
use crate::node::Subject;
use crate::rpc::proto::Mutation;
use crate::tablet_server::{TabletHandle, TimestampPolicy, Update};

/// A session commits what it has queued once that is this much.
const QUEUE_BYTES: usize = 64 << 20;
/// A log record ends with the mutation that takes it past this. Its mutations share a timestamp.
const RECORD_BYTES: usize = 16 << 20;

pub(super) struct UpdateSession {
    user: Arc<User>,
    queued: BTreeMap<TabletId, Vec<Mutation>>,
    queued_bytes: usize,
    /// How many of each tablet's mutations have been committed, or refused by a constraint.
    settled: BTreeMap<TabletId, i64>,
    /// These take no further mutations, so that the client can send the rest again in order.
    failed: BTreeSet<TabletId>,
    denied: BTreeMap<TabletId, SecurityCode>,
    violations: BTreeMap<Violation, i64>,
    /// What has gone wrong in a call that gets no reply.
    failure: Option<Exception>,
}

impl UpdateSession {
    fn new(user: Arc<User>) -> Self {
        let (queued, settled, failed, denied, violations) = Default::default();
        Self { user, queued, queued_bytes: 0, settled, failed, denied, violations, failure: None }
    }

    fn queue(&mut self, tablet: TabletId, mutations: Vec<Struct>) -> Result<()> {
        let mutations = mutations.into_iter().map(mutation::decode).collect::<Result<Vec<_>>>()?;
        self.queued_bytes +=
            mutations.iter().map(|it| size_of::<Mutation>() + it.size()).sum::<usize>();
        self.queued.entry(tablet).or_default().extend(mutations);
        Ok(())
    }

    fn summaries(&self) -> Vec<Struct> {
        self.violations.iter().map(|(violation, count)| violation.clone().summary(*count)).collect()
    }
}

impl TabletServer {
    pub(super) async fn start_update(&self, mut request: Request) -> Answer<i64> {
        self.updates.add(UpdateSession::new(self.cached.authenticate(request.take(1)?).await?))
    }

    pub(super) async fn apply_updates(&self, mut request: Request) -> Answer<()> {
        let mut session = self.updates.reserve(request.take(2)?).await?;
        let apply = async {
            session.failure.take().map_or(Ok(()), Err)?;
            session.queue(request.take(3)?, request.take(4)?)?;
            if session.queued_bytes >= QUEUE_BYTES {
                self.commit(&mut session).await
            } else {
                Ok(())
            }
        };
        session.failure = apply.await.err();
        Ok(())
    }

    /// Returns an `UpdateErrors`.
    pub(super) async fn close_update(&self, mut request: Request) -> Answer<Struct> {
        let id = request.take(1)?;
        let mut session = self.updates.reserve(id).await?;
        let outcome = match session.failure.take() {
            Some(failure) => Err(failure),
            None => self.commit(&mut session).await,
        };
        self.updates.remove(id);
        let failed = session
            .failed
            .iter()
            .map(|it| (it.clone(), session.settled.get(it).copied().unwrap_or(0)));
        let denied = session.denied.iter().map(|(tablet, code)| (tablet.clone(), *code as i32));
        let errors = Struct::default().with(1, Map(failed.collect())).with(2, session.summaries());
        outcome.map(|()| errors.with(3, Map(denied.collect())))
    }

    pub(super) fn cancel_update(&self, mut request: Request) -> Answer<bool> {
        Ok(self.updates.remove_if_idle(request.take(2)?))
    }

    /// One mutation, without a session. Some clients send a batch of one this way.
    pub(super) async fn update(&self, mut request: Request) -> Answer<()> {
        let mut session = UpdateSession::new(self.cached.authenticate(request.take(1)?).await?);
        session.queue(request.take(2)?, vec![request.take(3)?])?;
        self.commit(&mut session).await?;
        match (session.denied.pop_first(), session.failed.pop_first()) {
            (Some((_, code)), _) => Err(code.of(&session.user.name)),
            (_, Some(tablet)) => Err(Exception::NotServing(tablet)),
            _ if session.violations.is_empty() => Ok(()),
            _ => Err(Exception::Violations(session.summaries())),
        }
    }

    pub(super) fn subject_of_write(&self, mut request: Request) -> Option<Subject> {
        let of = |queued: &BTreeMap<TabletId, Vec<Mutation>>| Subject {
            table: queued.keys().next().and_then(|tablet| tablet.table.user()),
            rows: queued.values().flatten().map(|mutation| mutation.row.clone()).collect(),
        };
        if request.method == "closeUpdate" {
            return self.updates.peek(request.take(1).ok()?, |session| of(&session.queued));
        }
        Some(of(
            &[(request.take(2).ok()?, vec![mutation::decode(request.take(3).ok()?).ok()?])].into()
        ))
    }

    async fn commit(&self, session: &mut UpdateSession) -> Answer<()> {
        session.queued_bytes = 0;
        for (tablet, mutations) in std::mem::take(&mut session.queued) {
            if session.failed.contains(&tablet) || session.denied.contains_key(&tablet) {
                continue;
            }
            match self.commit_tablet(session, &tablet, mutations).await {
                Err(Exception::Security { code, .. }) => drop(session.denied.insert(tablet, code)),
                // If the outcome is unknown, the client's next attempt may be a second copy, as in production.
                Err(Exception::HangUp(_)) => drop(session.failed.insert(tablet)),
                outcome => outcome?,
            }
        }
        Ok(())
    }

    async fn commit_tablet(
        &self,
        session: &mut UpdateSession,
        id: &TabletId,
        mutations: Vec<Mutation>,
    ) -> Answer<()> {
        let user = session.user.clone();
        let (table, tablet) =
            (self.authorize(&user, Action::Write, id.table).await?, self.tablet(id).await?);
        let (destination, mut rest) =
            (Destination { table: &table, tablet: id, user: &user }, mutations.into_iter());
        while rest.len() > 0 {
            let (mut record, mut bytes) = (Vec::new(), 0);
            while bytes < RECORD_BYTES
                && let Some(mutation) = rest.next()
            {
                bytes += mutation.size();
                record.push(mutation);
            }
            let violations = match destination.check(&record, &self.hosts, &self.cached).await {
                // A batch writer passes on the text of a violation, and of no other failure.
                Err(error) if error.kind() == ErrorKind::IteratorFailed => {
                    vec![vec![Violation::of_system(-3, error)]; record.len()]
                }
                checked => checked?,
            };
            let allowed =
                record.into_iter().zip(&violations).filter(|(_, violations)| violations.is_empty());
            let allowed: Vec<_> = allowed.map(|(mutation, _)| mutation).collect();
            tablet.await_tick(allowed.iter().map(|mutation| &mutation.row)).await;
            let policy = timestamp_policy(&tablet);
            let decide = |update| async move { Answer::Ok(Some(stamp(policy, &update, allowed))) };
            tablet.update_rows(policy, None, &caller(), decide).await?;
            *session.settled.entry(id.clone()).or_default() += violations.len() as i64;
            violations
                .into_iter()
                .flatten()
                .for_each(|it| *session.violations.entry(it).or_default() += 1);
        }
        Ok(())
    }
}

/// Logical time is the tablet's to count.
pub(super) fn timestamp_policy(tablet: &TabletHandle) -> TimestampPolicy {
    let is_logical = tablet.rules().settings.conventions.logical_time;
    if is_logical { TimestampPolicy::RunAhead } else { TimestampPolicy::FollowClock }
}

/// Gives all changes to a row one timestamp, so a delete hides a put that follows it in the same batch.
pub(super) fn stamp(
    policy: TimestampPolicy,
    update: &Update<'_>,
    mut mutations: Vec<Mutation>,
) -> Vec<Mutation> {
    for Mutation { row, changes, .. } in
        mutations.iter_mut().filter(|_| policy == TimestampPolicy::FollowClock)
    {
        let time = update.time_of(row);
        changes.iter_mut().for_each(|change| _ = change.timestamp.get_or_insert(time));
    }
    mutations
}
