//! The tree of nodes. [`transaction`](super::transaction) has the rules for changing it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use bytes::Bytes;

use crate::protocol::acl::{Acl, Caller, Grant, Permissions};
use crate::protocol::path;
use crate::{CreateMode, Error, ErrorKind, Result, SessionId, Stat, Znode};

const CONFIG: &str = "/zookeeper/config";
/// The nodes that every tree starts with, and that cannot be deleted.
pub(super) const BUILT_IN: [&str; 4] = ["/", "/zookeeper", CONFIG, "/zookeeper/quota"];

/// All of a node but its list of children: cheap to copy, so that a change can be undone.
#[derive(Clone)]
pub(super) struct Content {
    pub(super) data: Option<Bytes>,
    pub(super) acl: Acl,
    pub(super) mode: CreateMode,
    /// Without the fields that [`Node::stat`] derives.
    pub(super) stat: Stat,
    /// Children ever created, which is also the next sequence number.
    pub(super) created: i32,
}

impl Content {
    fn is_swept(&self) -> bool {
        self.mode == CreateMode::Container || self.mode.ttl().is_some()
    }
}

pub(super) struct Node {
    pub(super) content: Content,
    pub(super) children: BTreeSet<String>,
}

impl Node {
    pub(super) fn stat(&self) -> Stat {
        let Content { data, stat, created, .. } = &self.content;
        let num_children = self.children.len();
        // Each child counts once when it comes and once when it goes. The built-in nodes never came,
        // so a new root reports -1, as ZooKeeper's does.
        let cversion = created.wrapping_mul(2).wrapping_sub(num_children as i32);
        Stat { data_length: data.as_ref().map_or(0, Bytes::len), num_children, cversion, ..*stat }
    }

    fn is_due(&self, now: i64) -> bool {
        let Content { mode, stat, created, .. } = &self.content;
        let is_over = match mode.ttl() {
            Some(ttl) => now - stat.mtime > ttl.as_millis() as i64,
            None => *created > 0,
        };
        is_over && self.children.is_empty()
    }
}

pub(super) struct Tree {
    nodes: BTreeMap<String, Node>,
    ephemerals: BTreeSet<(SessionId, String)>,
    /// The container and TTL nodes.
    swept: BTreeSet<String>,
}

impl Default for Tree {
    fn default() -> Self {
        let mut tree =
            Self { nodes: BTreeMap::new(), ephemerals: BTreeSet::new(), swept: BTreeSet::new() };
        for path in BUILT_IN {
            let mut content = Content {
                data: Some(Bytes::new()),
                acl: Acl::Open,
                mode: CreateMode::Persistent,
                stat: Stat::default(),
                created: 0,
            };
            if path == CONFIG {
                content.acl = Acl::new(vec![Grant::to_anyone(Permissions::READ)]);
                content.stat.aversion = -1;
            }
            tree.replace(path, Some(content));
        }
        tree
    }
}

impl Tree {
    /// ZooKeeper takes the empty path for the root.
    pub(super) fn find(&self, path: &str) -> Option<&Node> {
        self.nodes.get(if path.is_empty() { "/" } else { path })
    }

    pub(super) fn get(&self, path: &str) -> Result<&Node> {
        self.find(path).ok_or_else(|| Error::at(ErrorKind::NoNode, path))
    }

    /// The node at `path`, if it grants `caller` any of `wanted`.
    pub(super) fn open(&self, path: &str, caller: &Caller, wanted: Permissions) -> Result<&Node> {
        let node = self.get(path)?;
        let is_allowed = node.content.acl.allows(caller, wanted);
        if is_allowed { Ok(node) } else { Err(Error::at(ErrorKind::NoAuth, path)) }
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn descendants(&self, path: &str) -> usize {
        let prefix = format!("{}/", path.trim_end_matches('/'));
        let after = self.nodes.range::<str, _>((Bound::Excluded(&*prefix), Bound::Unbounded));
        // ZooKeeper counts the root as lying below the empty path.
        usize::from(path.is_empty()) + after.take_while(|(key, _)| key.starts_with(&prefix)).count()
    }

    /// The bytes of all paths and data.
    pub(super) fn size(&self) -> usize {
        self.nodes.iter().map(|(path, node)| path.len() + node.stat().data_length).sum()
    }

    pub(super) fn dump(&self) -> Vec<Znode> {
        let znode = |(path, node): (&String, &Node)| Znode {
            path: path.clone(),
            data: node.content.data.clone(),
            stat: node.stat(),
        };
        let mut nodes: Vec<Znode> = self.nodes.iter().map(znode).collect();
        nodes.sort_by(|a, b| a.path.split('/').cmp(b.path.split('/')));
        nodes
    }

    pub(super) fn ephemeral_count(&self) -> usize {
        self.ephemerals.len()
    }

    pub(super) fn ephemerals_of(&self, session: SessionId) -> impl Iterator<Item = &String> {
        let from = self.ephemerals.range((session, String::new())..);
        from.take_while(move |(owner, _)| *owner == session).map(|(_, path)| path)
    }

    /// The container and TTL nodes whose time has come.
    pub(super) fn due(&self, now: i64) -> Vec<String> {
        self.swept.iter().filter(|path| self.nodes[*path].is_due(now)).cloned().collect()
    }

    /// Sets, adds or removes the node at `path`, and returns what was there.
    pub(super) fn replace(&mut self, path: &str, content: Option<Content>) -> Option<Content> {
        let (parent, name) = path::split(path)?;
        match (self.nodes.get_mut(path), content) {
            (Some(node), Some(content)) => Some(std::mem::replace(&mut node.content, content)),
            (None, Some(content)) => {
                self.ephemerals.extend(content.stat.ephemeral_owner.map(|s| (s, path.to_owned())));
                self.swept.extend(content.is_swept().then(|| path.to_owned()));
                if let Some(parent) = self.nodes.get_mut(parent) {
                    parent.children.insert(name.to_owned());
                }
                self.nodes.insert(path.to_owned(), Node { content, children: BTreeSet::new() });
                None
            }
            (_, None) => {
                let content = self.nodes.remove(path)?.content;
                if let Some(owner) = content.stat.ephemeral_owner {
                    self.ephemerals.remove(&(owner, path.to_owned()));
                }
                self.swept.remove(path);
                self.nodes.get_mut(parent)?.children.remove(name);
                Some(content)
            }
        }
    }
}
