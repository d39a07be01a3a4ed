//! Which sessions watch which paths.
//!
//! As in ZooKeeper 3.8, a session has at most one watch of each kind on a path, and a persistent watch
//! is one of each kind. So a one-shot watch replaces that half of a persistent one.

use std::collections::{BTreeMap, BTreeSet};

use super::tree::Tree;
use crate::protocol::{KnownWatches, WatchKind, WatchMode, path};
use crate::{EventKind, SessionId, WatchEvent};

type Table = BTreeMap<String, BTreeMap<SessionId, WatchMode>>;

#[derive(Default)]
pub(super) struct Watches {
    /// Indexed by [`WatchKind`].
    tables: [Table; 2],
    by_session: BTreeSet<(SessionId, String, WatchKind)>,
}

impl Watches {
    pub(super) fn len(&self) -> usize {
        self.by_session.len()
    }

    pub(super) fn add_once(&mut self, session: SessionId, kind: WatchKind, path: &str) {
        self.add(session, kind, path, WatchMode::Once);
    }

    pub(super) fn add_lasting(&mut self, session: SessionId, path: &str, mode: WatchMode) {
        WatchKind::BOTH.iter().for_each(|kind| self.add(session, *kind, path, mode));
    }

    fn add(&mut self, session: SessionId, kind: WatchKind, path: &str, mode: WatchMode) {
        self.tables[kind as usize].entry(path.to_owned()).or_default().insert(session, mode);
        self.by_session.insert((session, path.to_owned(), kind));
    }

    /// Returns whether there was such a watch.
    pub(super) fn remove(&mut self, session: SessionId, kind: WatchKind, path: &str) -> bool {
        let table = &mut self.tables[kind as usize];
        let Some(watchers) = table.get_mut(path) else { return false };
        watchers.remove(&session);
        if watchers.is_empty() {
            table.remove(path);
        }
        self.by_session.remove(&(session, path.to_owned(), kind))
    }

    /// Whether anyone watches `path`. ZooKeeper 3.8 does not ask who, and denies it of the empty path.
    pub(super) fn is_watched(&self, kind: WatchKind, path: &str) -> bool {
        !path.is_empty() && self.tables[kind as usize].contains_key(path)
    }

    pub(super) fn paths_of(&self, session: SessionId) -> Vec<String> {
        let from = self.by_session.range((session, String::new(), WatchKind::Data)..);
        let own = from.take_while(|(watcher, ..)| *watcher == session);
        let mut paths: Vec<String> = own.map(|(_, path, _)| path.clone()).collect();
        paths.dedup();
        paths
    }

    pub(super) fn forget(&mut self, session: SessionId) {
        for path in self.paths_of(session) {
            WatchKind::BOTH.iter().for_each(|kind| _ = self.remove(session, *kind, &path));
        }
    }

    /// Uses up the one-shot watches that `event` triggers, and returns each session to tell once.
    pub(super) fn fire(&mut self, event: &WatchEvent) -> BTreeSet<SessionId> {
        let mut fired = BTreeSet::new();
        let reaches_up = event.kind != EventKind::ChildrenChanged;
        for kind in event.kind.triggers() {
            let table = &self.tables[*kind as usize];
            let above =
                path::ancestors(&event.path).take_while(|_| reaches_up && !table.is_empty());
            let above = above.filter_map(|ancestor| table.get(ancestor)).flatten();
            fired.extend(
                above
                    .filter(|(_, mode)| **mode == WatchMode::Recursive)
                    .map(|(session, _)| session),
            );

            for (session, mode) in table.get(&event.path).cloned().unwrap_or_default() {
                if mode == WatchMode::Once {
                    self.remove(session, *kind, &event.path);
                }
                if reaches_up || mode != WatchMode::Recursive {
                    fired.insert(session);
                }
            }
        }
        fired
    }

    /// Sets a client's watches again, and returns the events that its one-shot watches have missed.
    /// What persistent watches have missed stays untold.
    pub(super) fn restore(
        &mut self,
        session: SessionId,
        known: &KnownWatches,
        tree: &Tree,
    ) -> Vec<WatchEvent> {
        let stat = |path| tree.find(path).map(|node| node.stat());
        let data = known.data.iter().map(|path| {
            let missed = stat(path).map_or(Some(EventKind::Deleted), |stat| {
                (stat.mzxid > known.zxid).then_some(EventKind::DataChanged)
            });
            (WatchKind::Data, path, missed)
        });
        let absent = known.absent.iter();
        let absent =
            absent.map(|path| (WatchKind::Data, path, stat(path).map(|_| EventKind::Created)));
        let children = known.children.iter().map(|path| {
            let missed = stat(path).map_or(Some(EventKind::Deleted), |stat| {
                (stat.pzxid > known.zxid).then_some(EventKind::ChildrenChanged)
            });
            (WatchKind::Children, path, missed)
        });

        let mut events = Vec::new();
        for (kind, path, missed) in data.chain(absent).chain(children) {
            match missed {
                Some(kind) => events.push(WatchEvent { kind, path: path.clone() }),
                None => self.add_once(session, kind, path),
            }
        }
        known
            .persistent
            .iter()
            .for_each(|path| self.add_lasting(session, path, WatchMode::Persistent));
        known
            .recursive
            .iter()
            .for_each(|path| self.add_lasting(session, path, WatchMode::Recursive));
        events
    }
}
