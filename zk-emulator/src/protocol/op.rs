//! The changes that a transaction is made of.

use bytes::Bytes;

use super::acl::Acl;
use crate::{CreateMode, OpKind, Stat};

/// One operation of a [`multi`](crate::Client::multi).
#[derive(Clone, Debug)]
pub struct Op {
    pub(crate) path: String,
    pub(crate) action: Action,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    /// The mode is none if the client's flags name none. That fails in its turn, like any other
    /// refusal. Older opcodes have no `with_stat`, and are answered with the path alone.
    Create {
        data: Option<Bytes>,
        acl: Acl,
        mode: Option<CreateMode>,
        with_stat: bool,
    },
    Delete {
        version: Option<i32>,
    },
    SetData {
        data: Option<Bytes>,
        version: Option<i32>,
    },
    SetAcl {
        acl: Acl,
        version: Option<i32>,
    },
    Check {
        version: Option<i32>,
    },
}

impl Op {
    /// Creates a node that anyone may read and change.
    pub fn create(path: &str, data: impl AsRef<[u8]>, mode: CreateMode) -> Self {
        let data = Some(Bytes::copy_from_slice(data.as_ref()));
        let action = Action::Create { data, acl: Acl::Open, mode: Some(mode), with_stat: true };
        Self { path: path.into(), action }
    }

    /// Deletes a node that has no children and, if one is given, this version.
    pub fn delete(path: &str, version: Option<i32>) -> Self {
        Self { path: path.into(), action: Action::Delete { version } }
    }

    /// Replaces the data of a node that has, if one is given, this version.
    pub fn set_data(path: &str, data: impl AsRef<[u8]>, version: Option<i32>) -> Self {
        let data = Some(Bytes::copy_from_slice(data.as_ref()));
        Self { path: path.into(), action: Action::SetData { data, version } }
    }

    /// Requires that a node exists with, if one is given, this version.
    pub fn check(path: &str, version: Option<i32>) -> Self {
        Self { path: path.into(), action: Action::Check { version } }
    }

    pub(crate) fn kind(&self) -> OpKind {
        match self.action {
            Action::Create { .. } => OpKind::Create,
            Action::Delete { .. } => OpKind::Delete,
            Action::SetData { .. } => OpKind::SetData,
            Action::SetAcl { .. } => OpKind::SetAcl,
            Action::Check { .. } => OpKind::Check,
        }
    }

    pub(crate) fn size(&self) -> usize {
        match &self.action {
            Action::Create { data: Some(data), .. } | Action::SetData { data: Some(data), .. } => {
                self.path.len() + data.len()
            }
            _ => self.path.len(),
        }
    }

    pub(crate) fn is_sequential(&self) -> bool {
        matches!(self.action, Action::Create { mode: Some(mode), .. } if mode.is_sequential())
    }
}

/// What one [`Op`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OpResult {
    /// A node was created.
    #[non_exhaustive]
    Created {
        /// Its path, which includes any sequence number.
        path: String,
        /// Its versions and history.
        stat: Stat,
    },
    /// The node was deleted.
    Deleted,
    /// The node was changed.
    #[non_exhaustive]
    Updated {
        /// Its versions and history, after the change.
        stat: Stat,
    },
    /// The check held.
    Checked,
}
