//! The errors that ZooKeeper reports.

use std::fmt;

/// The result of a ZooKeeper operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong. Each discriminant is ZooKeeper's own error code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(i32)]
pub enum ErrorKind {
    /// The request or its reply was lost, so the operation may or may not have happened.
    ConnectionLoss = -4,
    /// The server could not make sense of a value in the request, or the reply would be too large.
    MarshallingError = -5,
    /// The emulator leaves this request out.
    Unimplemented = -6,
    /// The path is malformed or the request is too large.
    BadArguments = -8,
    /// The node, or the parent of a new one, does not exist.
    NoNode = -101,
    /// An access control list forbids it.
    NoAuth = -102,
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
    /// An access control list is empty or malformed.
    InvalidAcl = -114,
    /// The scheme of authentication is unknown.
    AuthFailed = -115,
    /// The path has no such watch.
    NoWatcher = -121,
}

impl ErrorKind {
    fn cause(self) -> &'static str {
        match self {
            Self::ConnectionLoss => "the connection to ZooKeeper was lost",
            Self::MarshallingError => "the request or its reply cannot be encoded",
            Self::Unimplemented => "the emulator does not implement this request",
            Self::NoAuth => "the access control list forbids it",
            Self::InvalidAcl => "the access control list is invalid",
            Self::AuthFailed => "authentication failed",
            Self::NoWatcher => "no such watch",
            Self::BadArguments => "bad arguments",
            Self::NoNode => "no such node",
            Self::BadVersion => "the node has another version",
            Self::NoChildrenForEphemerals => "an ephemeral node cannot have children",
            Self::NodeExists => "the node exists",
            Self::NotEmpty => "the node has children",
            Self::SessionExpired => "the ZooKeeper session has ended",
        }
    }
}

/// An [`ErrorKind`], with a message that names the thing and the cause.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    failed_op: Option<usize>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, detail: impl fmt::Display) -> Self {
        Self { kind, message: format!("{}: {detail}", kind.cause()), failed_op: None }
    }

    pub(crate) fn at(kind: ErrorKind, path: &str) -> Self {
        Self {
            kind,
            message: format!("{}: {}", path.escape_debug(), kind.cause()),
            failed_op: None,
        }
    }

    pub(crate) fn in_op(self, index: usize) -> Self {
        Self { failed_op: Some(index), ..self }
    }

    /// The error of an operation that was not part of a multi.
    pub(crate) fn alone(self) -> Self {
        Self { failed_op: None, ..self }
    }

    /// What kind of thing went wrong.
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
        f.write_str(&self.message)
    }
}

/// Reads well as the output of a failed test.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind)
    }
}

impl std::error::Error for Error {}
