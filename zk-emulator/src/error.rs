//! The errors that ZooKeeper reports.

use std::fmt;

/// The result of a ZooKeeper operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. Each discriminant is ZooKeeper's own error code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(i32)]
pub enum ErrorKind {
    /// The request or its reply was lost, so the operation may or may not have happened.
    ConnectionLoss = -4,
    /// The path is malformed or the request is too large.
    BadArguments = -8,
    /// The node, or the parent of a new one, does not exist.
    NoNode = -101,
    /// The node's version is not the expected one.
    BadVersion = -103,
    /// The parent of a new node is ephemeral.
    NoChildrenForEphemerals = -108,
    /// A node exists at that path.
    NodeExists = -110,
    /// The node to delete has children.
    NotEmpty = -111,
    /// The session has ended, and its ephemeral nodes and watches with it.
    SessionExpired = -112,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ConnectionLoss => "the connection to ZooKeeper was lost",
            Self::BadArguments => "bad arguments",
            Self::NoNode => "no such node",
            Self::BadVersion => "the node has another version",
            Self::NoChildrenForEphemerals => "an ephemeral node cannot have children",
            Self::NodeExists => "the node exists",
            Self::NotEmpty => "the node has children",
            Self::SessionExpired => "the ZooKeeper session has ended",
        })
    }
}

/// A failed operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    detail: String,
    failed_op: Option<usize>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, detail: impl fmt::Display) -> Self {
        Self { kind, detail: detail.to_string(), failed_op: None }
    }

    pub(crate) fn at(kind: ErrorKind, path: &str) -> Self {
        Self::new(kind, path.escape_debug())
    }

    pub(crate) fn in_op(self, index: usize) -> Self {
        Self { failed_op: Some(index), ..self }
    }

    /// Why the operation failed.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// For a [`multi`](crate::Client::multi), the position of the operation that failed it.
    pub fn failed_op(&self) -> Option<usize> {
        self.failed_op
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, self.detail)
    }
}

impl std::error::Error for Error {}
