//! Changes the tree, wholly or not at all.
//!
//! An operation can be wrong in several ways at once. Each function here checks in ZooKeeper's order,
//! so that a client gets the same error from both.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use bytes::Bytes;

use super::stored;
use super::tree::{BUILT_IN, Content, Node, Tree};
use crate::protocol::acl::{Acl, Caller, Permissions};
use crate::protocol::{Action, path};
use crate::{
    CreateMode, Error, ErrorKind, EventKind, Journal, Op, OpResult, Result, SessionId, Stat,
    WatchEvent,
};

/// ZooKeeper keeps a TTL in 40 bits.
const TTL_MILLISECONDS: RangeInclusive<u128> = 1..=(1 << 40) - 1;
/// The most bytes of digests that `auth` may stand for in one transaction. A small multi can name a
/// long digest many times.
const MAX_AUTH_BYTES: usize = 4 << 20;

/// An event, and the list that says who may hear of it.
pub(super) type Notice = (WatchEvent, Acl);

pub(super) struct Transaction<'a> {
    tree: &'a mut Tree,
    zxid: i64,
    time: i64,
    notices: Vec<Notice>,
    /// What each changed path held before, in order of change.
    undo: Vec<(String, Option<Content>)>,
    /// What is left of [`MAX_AUTH_BYTES`].
    auth_room: usize,
}

impl<'a> Transaction<'a> {
    pub(super) fn begin(tree: &'a mut Tree, zxid: i64, time: i64) -> Self {
        Self { tree, zxid, time, notices: Vec::new(), undo: Vec::new(), auth_room: MAX_AUTH_BYTES }
    }

    pub(super) fn commit(self) -> Vec<Notice> {
        self.notices
    }

    /// Writes the changes so far to `journal`, if there is one. They stand even if that fails.
    pub(super) fn record(&self, journal: &mut Option<Box<dyn Journal>>) -> Result<()> {
        let Some(journal) = journal else { return Ok(()) };
        let paths = BTreeSet::from_iter(self.undo.iter().map(|(path, _)| path.as_str()));
        stored::write(&mut **journal, self.tree, self.zxid, paths).map_err(|error| {
            Error::new(ErrorKind::ConnectionLoss, format_args!("cannot write its journal: {error}"))
        })
    }

    /// Applies all of `ops`, or undoes them and returns the error of the first that fails.
    pub(super) fn apply(
        &mut self,
        ops: &[Op],
        session: SessionId,
        caller: &Caller,
    ) -> Result<Vec<OpResult>> {
        let results = ops.iter().enumerate().map(|(index, op)| {
            self.apply_one(op, session, caller).map_err(|error| error.in_op(index))
        });
        results.collect::<Result<_>>().inspect_err(|_| self.roll_back())
    }

    pub(super) fn roll_back(&mut self) {
        self.notices.clear();
        while let Some((path, content)) = self.undo.pop() {
            self.tree.replace(&path, content);
        }
    }

    fn apply_one(&mut self, op: &Op, session: SessionId, caller: &Caller) -> Result<OpResult> {
        let path = op.path.as_str();
        match &op.action {
            Action::Create { data, acl, mode, .. } => {
                self.create(path, data, acl, valid_mode(*mode)?, session, caller)
            }
            Action::Delete { version } => self.delete(path, *version, caller),
            Action::SetData { data, version } => {
                let mut content =
                    self.at_version(path, *version, caller, Permissions::WRITE)?.content.clone();
                content.data = data.clone();
                content.stat.version = content.stat.version.wrapping_add(1);
                (content.stat.mzxid, content.stat.mtime) = (self.zxid, self.time);
                self.announce(EventKind::DataChanged, path, &content);
                self.update(path, content)
            }
            Action::SetAcl { acl, version } => {
                path::validate(path)?;
                let acl = self.resolve(acl, path, caller)?;
                let mut content = self.tree.open(path, caller, Permissions::ADMIN)?.content.clone();
                expect_version(path, content.stat.aversion, *version)?;
                (content.acl, content.stat.aversion) = (acl, content.stat.aversion.wrapping_add(1));
                self.update(path, content)
            }
            Action::Check { version } => self
                .at_version(path, *version, caller, Permissions::READ)
                .map(|_| OpResult::Checked),
        }
    }

    fn create(
        &mut self,
        path: &str,
        data: &Option<Bytes>,
        acl: &Acl,
        mode: CreateMode,
        session: SessionId,
        caller: &Caller,
    ) -> Result<OpResult> {
        let parent_path = path::parent(path)?;
        let acl = self.resolve(acl, path, caller)?;
        let parent = &self.tree.open(parent_path, caller, Permissions::CREATE)?.content;
        let mut path = path.to_owned();
        if mode.is_sequential() {
            path += &format!("{:010}", parent.created);
        }
        path::validate(&path)?;
        if self.tree.find(&path).is_some() {
            return Err(Error::at(ErrorKind::NodeExists, &path));
        }
        if parent.mode.is_ephemeral() {
            return Err(Error::at(ErrorKind::NoChildrenForEphemerals, &path));
        }
        let stat = Stat {
            czxid: self.zxid,
            mzxid: self.zxid,
            pzxid: self.zxid,
            ctime: self.time,
            mtime: self.time,
            ephemeral_owner: mode.is_ephemeral().then_some(session),
            ..Stat::default()
        };
        let content = Content { data: data.clone(), acl, mode, stat, created: 0 };
        self.announce(EventKind::Created, &path, &content);
        self.change(&path, Some(content));
        self.update_parent(parent_path, 1)?;
        let stat = self.tree.get(&path)?.stat();
        Ok(OpResult::Created { path, stat })
    }

    fn delete(&mut self, path: &str, version: Option<i32>, caller: &Caller) -> Result<OpResult> {
        if BUILT_IN.contains(&path) {
            return Err(Error::new(ErrorKind::BadArguments, format!("{path} cannot be deleted")));
        }
        self.tree.open(path::parent(path)?, caller, Permissions::DELETE)?;
        let node = self.tree.get(path)?;
        expect_version(path, node.content.stat.version, version)?;
        if !node.children.is_empty() {
            return Err(Error::at(ErrorKind::NotEmpty, path));
        }
        self.remove(path).map(|()| OpResult::Deleted)
    }

    /// Removes a childless node, whatever the access control lists say.
    pub(super) fn remove(&mut self, path: &str) -> Result<()> {
        let content = self.tree.get(path)?.content.clone();
        self.announce(EventKind::Deleted, path, &content);
        self.change(path, None);
        self.update_parent(path::parent(path)?, 0)
    }

    fn resolve(&mut self, acl: &Acl, path: &str, caller: &Caller) -> Result<Acl> {
        let resolved = acl.resolve(caller, &mut self.auth_room);
        resolved.ok_or_else(|| Error::at(ErrorKind::InvalidAcl, path))
    }

    fn at_version(
        &self,
        path: &str,
        version: Option<i32>,
        caller: &Caller,
        wanted: Permissions,
    ) -> Result<&Node> {
        path::validate(path)?;
        let node = self.tree.open(path, caller, wanted)?;
        expect_version(path, node.content.stat.version, version).map(|()| node)
    }

    fn update(&mut self, path: &str, content: Content) -> Result<OpResult> {
        self.change(path, Some(content));
        Ok(OpResult::Updated { stat: self.tree.get(path)?.stat() })
    }

    fn update_parent(&mut self, parent: &str, created: i32) -> Result<()> {
        let mut content = self.tree.get(parent)?.content.clone();
        content.created = content.created.wrapping_add(created);
        content.stat.pzxid = self.zxid;
        self.announce(EventKind::ChildrenChanged, parent, &content);
        self.change(parent, Some(content));
        Ok(())
    }

    fn announce(&mut self, kind: EventKind, path: &str, content: &Content) {
        self.notices.push((WatchEvent { kind, path: path.to_owned() }, content.acl.clone()));
    }

    fn change(&mut self, path: &str, to: Option<Content>) {
        self.undo.push((path.to_owned(), self.tree.replace(path, to)));
    }
}

fn valid_mode(mode: Option<CreateMode>) -> Result<CreateMode> {
    let bad = |detail| Err(Error::new(ErrorKind::BadArguments, detail));
    match mode {
        None => bad("the flags name no kind of node"),
        Some(mode)
            if mode.ttl().is_some_and(|ttl| !TTL_MILLISECONDS.contains(&ttl.as_millis())) =>
        {
            bad("a TTL lies between a millisecond and 34 years")
        }
        Some(mode) => Ok(mode),
    }
}

fn expect_version(path: &str, actual: i32, expected: Option<i32>) -> Result<()> {
    match expected {
        Some(expected) if expected != actual => Err(Error::at(ErrorKind::BadVersion, path)),
        _ => Ok(()),
    }
}
