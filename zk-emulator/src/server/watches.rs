//! Which sessions watch which paths.

use std::collections::{BTreeMap, BTreeSet};

use crate::protocol::WatchKind;
use crate::{SessionId, WatchEvent};

#[derive(Default)]
pub(super) struct Watches(BTreeMap<(WatchKind, String), BTreeSet<SessionId>>);

impl Watches {
    pub(super) fn add(&mut self, session: SessionId, kind: WatchKind, path: &str) {
        self.0.entry((kind, path.to_owned())).or_default().insert(session);
    }

    /// Removes the watches that `event` triggers, and returns each of their sessions once.
    pub(super) fn fire(&mut self, event: &WatchEvent) -> BTreeSet<SessionId> {
        let kinds = event.kind.triggers().iter();
        kinds.filter_map(|kind| self.0.remove(&(*kind, event.path.clone()))).flatten().collect()
    }

    pub(super) fn forget(&mut self, session: SessionId) {
        self.0.retain(|_, sessions| {
            sessions.remove(&session);
            !sessions.is_empty()
        });
    }
}
