//! The tree of nodes, changed by transactions that apply whole or not at all.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;

use crate::protocol::Action;
use crate::{
    CreateMode, Error, ErrorKind, EventKind, Op, OpResult, Result, SessionId, Stat, WatchEvent,
    path,
};

/// The transaction that a change belongs to.
#[derive(Clone, Copy)]
pub(super) struct Txn {
    pub(super) zxid: i64,
    pub(super) time: i64,
    pub(super) session: SessionId,
}

/// All of a node but its list of children: cheap to copy, so that a change can be undone.
#[derive(Clone, Default)]
struct Content {
    data: Bytes,
    stat: Stat,
    /// Children ever created, which is also the next sequence number.
    created: i32,
}

#[derive(Default)]
pub(super) struct Node {
    content: Content,
    children: BTreeSet<String>,
}

impl Node {
    pub(super) fn data(&self) -> Bytes {
        self.content.data.clone()
    }

    pub(super) fn children(&self) -> Vec<String> {
        self.children.iter().cloned().collect()
    }

    pub(super) fn stat(&self) -> Stat {
        let Content { data, stat, .. } = &self.content;
        Stat { data_length: data.len(), num_children: self.children.len(), ..*stat }
    }
}

/// What a transaction has done so far.
#[derive(Default)]
pub(super) struct Applied {
    pub(super) results: Vec<OpResult>,
    pub(super) events: Vec<WatchEvent>,
    /// What each changed path held before, in order of change.
    undo: Vec<(String, Option<Content>)>,
}

pub(super) struct Tree {
    nodes: BTreeMap<String, Node>,
    ephemerals: BTreeSet<(SessionId, String)>,
}

impl Default for Tree {
    fn default() -> Self {
        Self { nodes: [("/".to_owned(), Node::default())].into(), ephemerals: BTreeSet::new() }
    }
}

impl Tree {
    pub(super) fn get(&self, path: &str) -> Result<&Node> {
        path::validate(path)?;
        self.nodes.get(path).ok_or_else(|| Error::at(ErrorKind::NoNode, path))
    }

    pub(super) fn ephemerals_of(&self, session: SessionId) -> impl Iterator<Item = &str> {
        self.ephemerals
            .range((session, String::new())..)
            .take_while(move |(owner, _)| *owner == session)
            .map(|(_, path)| path.as_str())
    }

    /// Applies all of `ops`, or returns the position and error of the first that fails.
    pub(super) fn apply(&mut self, ops: &[Op], txn: Txn) -> Result<Applied, (usize, Error)> {
        let mut applied = Applied::default();
        for (index, op) in ops.iter().enumerate() {
            match self.apply_one(op, txn, &mut applied) {
                Ok(result) => applied.results.push(result),
                Err(error) => {
                    for (path, content) in applied.undo.into_iter().rev() {
                        self.replace(&path, content);
                    }
                    return Err((index, error));
                }
            }
        }
        Ok(applied)
    }

    fn apply_one(&mut self, op: &Op, txn: Txn, applied: &mut Applied) -> Result<OpResult> {
        let path = op.path.as_str();
        match &op.action {
            Action::Create { data, mode } => self.create(path, data, *mode, txn, applied),
            Action::Delete { version } => self.delete(path, *version, txn, applied),
            Action::SetData { data, version } => {
                let mut content = self.get_version(path, *version)?.content.clone();
                content.data = data.clone();
                content.stat.version = content.stat.version.wrapping_add(1);
                (content.stat.mzxid, content.stat.mtime) = (txn.zxid, txn.time);
                self.change(path, Some(content), EventKind::DataChanged, applied);
                Ok(OpResult::DataSet(self.nodes[path].stat()))
            }
            Action::Check { version } => {
                self.get_version(path, *version).map(|_| OpResult::Checked)
            }
        }
    }

    fn create(
        &mut self,
        path: &str,
        data: &Bytes,
        mode: CreateMode,
        txn: Txn,
        applied: &mut Applied,
    ) -> Result<OpResult> {
        let parent = self.nodes.get(path::split(path).0);
        let mut path = path.to_owned();
        if mode.is_sequential() {
            path += &format!("{:010}", parent.map_or(0, |parent| parent.content.created));
        }
        path::validate(&path)?;
        let parent = parent.ok_or_else(|| Error::at(ErrorKind::NoNode, path::split(&path).0))?;
        if self.nodes.contains_key(&path) {
            return Err(Error::at(ErrorKind::NodeExists, &path));
        }
        if parent.content.stat.ephemeral_owner.is_some() {
            return Err(Error::at(ErrorKind::NoChildrenForEphemerals, &path));
        }
        let stat = Stat {
            czxid: txn.zxid,
            mzxid: txn.zxid,
            pzxid: txn.zxid,
            ctime: txn.time,
            mtime: txn.time,
            ephemeral_owner: mode.is_ephemeral().then_some(txn.session),
            ..Stat::default()
        };
        let content = Content { data: data.clone(), stat, created: 0 };
        self.change(&path, Some(content), EventKind::Created, applied);
        self.update_parent(&path, 1, txn, applied);
        let stat = self.nodes[&path].stat();
        Ok(OpResult::Created(path, stat))
    }

    fn delete(
        &mut self,
        path: &str,
        version: Option<i32>,
        txn: Txn,
        applied: &mut Applied,
    ) -> Result<OpResult> {
        if path == "/" {
            return Err(Error::new(ErrorKind::BadArguments, "the root cannot be deleted"));
        }
        if !self.get_version(path, version)?.children.is_empty() {
            return Err(Error::at(ErrorKind::NotEmpty, path));
        }
        self.change(path, None, EventKind::Deleted, applied);
        self.update_parent(path, 0, txn, applied);
        Ok(OpResult::Deleted)
    }

    fn get_version(&self, path: &str, version: Option<i32>) -> Result<&Node> {
        let node = self.get(path)?;
        match version {
            Some(version) if version != node.content.stat.version => {
                Err(Error::at(ErrorKind::BadVersion, path))
            }
            _ => Ok(node),
        }
    }

    fn update_parent(&mut self, child: &str, created: i32, txn: Txn, applied: &mut Applied) {
        let parent = path::split(child).0;
        let mut content = self.nodes[parent].content.clone();
        content.created = content.created.wrapping_add(created);
        content.stat.cversion = content.stat.cversion.wrapping_add(1);
        content.stat.pzxid = txn.zxid;
        self.change(parent, Some(content), EventKind::ChildrenChanged, applied);
    }

    fn change(&mut self, path: &str, to: Option<Content>, kind: EventKind, applied: &mut Applied) {
        applied.undo.push((path.to_owned(), self.replace(path, to)));
        applied.events.push(WatchEvent { kind, path: path.to_owned() });
    }

    /// Sets, adds or removes the node at `path`, and returns what was there.
    fn replace(&mut self, path: &str, content: Option<Content>) -> Option<Content> {
        let (parent, name) = path::split(path);
        match (self.nodes.get_mut(path), content) {
            (Some(node), Some(content)) => Some(std::mem::replace(&mut node.content, content)),
            (None, Some(content)) => {
                self.ephemerals.extend(content.stat.ephemeral_owner.map(|s| (s, path.to_owned())));
                self.nodes.insert(path.to_owned(), Node { content, children: BTreeSet::new() });
                self.nodes.get_mut(parent)?.children.insert(name.to_owned());
                None
            }
            (_, None) => {
                let content = self.nodes.remove(path)?.content;
                if let Some(owner) = content.stat.ephemeral_owner {
                    self.ephemerals.remove(&(owner, path.to_owned()));
                }
                self.nodes.get_mut(parent)?.children.remove(name);
                Some(content)
            }
        }
    }
}
