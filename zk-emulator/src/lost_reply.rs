//! Chooses the requests that are applied but not answered.

use std::sync::{Arc, OnceLock};

use crate::protocol::Request;
use crate::{OpKind, SessionId};

/// Describes requests, for [`Emulator::lose_reply`](crate::Emulator::lose_reply).
///
/// An [`OpKind`] converts to the filter for all requests of that kind.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RequestFilter {
    kind: Option<OpKind>,
    path_prefix: Option<String>,
    session: Option<SessionId>,
}

impl RequestFilter {
    /// Any request but those that a client sends of its own accord: pings, and the authentication and
    /// watches that it restores on a new connection.
    pub fn any() -> Self {
        Self::default()
    }

    /// Only requests of this kind.
    pub fn kind(self, kind: OpKind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// Only requests that name a path that starts like this. For a multi, any of its paths will do.
    pub fn path_prefix(self, prefix: impl Into<String>) -> Self {
        Self { path_prefix: Some(prefix.into()), ..self }
    }

    /// Only requests of this session.
    pub fn session(self, session: impl Into<SessionId>) -> Self {
        Self { session: Some(session.into()), ..self }
    }

    fn matches(&self, session: SessionId, request: &Request) -> bool {
        let is_routine = |kind| matches!(kind, OpKind::Ping | OpKind::Auth | OpKind::SetWatches);
        let names = |prefix| request.paths().iter().any(|path| path.starts_with(prefix));
        self.kind.map_or(!is_routine(request.kind()), |kind| kind == request.kind())
            && self.session.is_none_or(|wanted| wanted == session)
            && self.path_prefix.as_deref().is_none_or(names)
    }
}

impl From<OpKind> for RequestFilter {
    fn from(kind: OpKind) -> Self {
        Self::any().kind(kind)
    }
}

/// Tells whether a reply has been lost yet. Dropping it changes nothing.
#[derive(Clone, Debug)]
pub struct LostReply(Arc<OnceLock<SessionId>>);

impl LostReply {
    /// The session whose reply was lost, once that has happened.
    pub fn victim(&self) -> Option<SessionId> {
        self.0.get().copied()
    }
}

/// The losses that wait for their request, oldest first.
#[derive(Default)]
pub(crate) struct LostReplies(Vec<(RequestFilter, LostReply)>);

impl LostReplies {
    pub(crate) fn add(&mut self, filter: RequestFilter) -> LostReply {
        let lost = LostReply(Arc::default());
        self.0.push((filter, lost.clone()));
        lost
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns whether to lose the reply to this request, which uses up one of the losses.
    pub(crate) fn take(&mut self, session: SessionId, request: &Request) -> bool {
        let found = self.0.iter().position(|(filter, _)| filter.matches(session, request));
        found.map(|index| self.0.remove(index).1.0.set(session)).is_some()
    }
}
