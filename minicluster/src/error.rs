//! The one error type of this crate.

use std::any::Any;
use std::fmt;

use bytes::Bytes;
use minicluster_storage as storage;
use serde::{Deserialize, Serialize};
use zk_emulator as zk;

/// The result of a minicluster operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument or a setting is malformed. Nothing was changed.
    InvalidInput,
    /// A key, value or mutation is over one of the [`limits`](crate::limits). Nothing was changed.
    TooLarge,
    /// There is no such table, or it has been deleted.
    TableNotFound,
    /// A table has that name.
    TableExists,
    /// The table is disabled. Nothing was changed.
    TableDisabled,
    /// The request makes no sense now, such as resuming a dead node. Nothing was changed.
    InvalidState,
    /// The deadline passed. A write or a table operation may have taken effect, or may yet.
    TimedOut,
    /// A write was sent, but whether it took effect is not known.
    UnknownOutcome,
    /// The server does not host the tablet, or cannot log the write. Nothing was changed.
    NotServing,
    /// The tablet takes no writes until a flush has made room. Nothing was changed.
    Busy,
    /// A node or ZooKeeper is down, is not ready or did not answer.
    Unavailable,
    /// A scanner was idle for longer than its lease. [`Error::resume_key`] says where to go on.
    ScannerExpired,
    /// A server-side iterator panicked, returned an error or made a bad cell. No data was lost.
    IteratorFailed,
    /// A service lock is no longer held.
    LockLost,
    /// A file or a record is damaged. The message names it.
    Corrupt,
    /// A file, a record or a request comes from a newer version.
    Unsupported,
    /// The filesystem failed.
    Storage,
    /// ZooKeeper refused an operation.
    ZooKeeper,
    /// A [`Trap`](crate::Trap) failed the step.
    Injected,
    /// A node panicked, or a user's node returned an error.
    NodeCrashed,
    /// A simulation found a violation. The message says how to replay it.
    Violation,
    /// The cluster, or the node that the caller belongs to, has stopped.
    Stopped,
    /// A peer's message made no sense.
    Internal,
    /// There is no such snapshot.
    SnapshotNotFound,
    /// A snapshot has that name.
    SnapshotExists,
}

/// An [`ErrorKind`], with a message that names the thing and the cause.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Error {
    kind: ErrorKind,
    message: String,
    #[serde(skip)]
    resume_key: Option<Box<Bytes>>,
}

impl Error {
    /// An error of the given kind, for your own [nodes](crate::MiniCluster::spawn_node) and iterators.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), resume_key: None }
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// After [`ScannerExpired`](ErrorKind::ScannerExpired): the key for
    /// [`Scan::resume_at`](crate::Scan::resume_at), with which no row is missed or repeated.
    pub fn resume_key(&self) -> Option<&Bytes> {
        self.resume_key.as_deref()
    }

    /// Whether the same operation may succeed later, with nothing changed on your side. After
    /// [`TimedOut`](ErrorKind::TimedOut) or [`UnknownOutcome`](ErrorKind::UnknownOutcome) a write may have applied,
    /// so repeat it only if applying it twice does no harm.
    pub fn is_retryable(&self) -> bool {
        use ErrorKind::*;
        self.is_transient() || matches!(self.kind, TimedOut | ScannerExpired | Storage | Injected)
    }

    pub(crate) fn resuming_at(self, key: Bytes) -> Self {
        Self { resume_key: Some(Box::new(key)), ..self }
    }

    /// The same cause, as another kind of error.
    pub(crate) fn into_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// Whether a client should try again by itself, later or elsewhere.
    pub(crate) fn is_transient(&self) -> bool {
        use ErrorKind::*;
        matches!(self.kind, NotServing | Busy | Unavailable | UnknownOutcome)
    }
}

/// Builds an [`Error`] from a kind and a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format_args!($($message)+))
    };
}
pub(crate) use error;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Reads well as the output of a failed test.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}

impl std::error::Error for Error {}

impl From<storage::Error> for Error {
    fn from(error: storage::Error) -> Self {
        let kind = match error.kind() {
            storage::ErrorKind::Corrupt => ErrorKind::Corrupt,
            storage::ErrorKind::Unsupported => ErrorKind::Unsupported,
            _ => ErrorKind::Storage,
        };
        Self::new(kind, error)
    }
}

impl From<zk::Error> for Error {
    fn from(error: zk::Error) -> Self {
        let kind = match error.kind() {
            zk::ErrorKind::ConnectionLoss | zk::ErrorKind::SessionExpired => ErrorKind::Unavailable,
            _ => ErrorKind::ZooKeeper,
        };
        Self::new(kind, error)
    }
}

/// What a caught panic said.
pub(crate) fn describe_panic(panic: &(dyn Any + Send)) -> String {
    let message = panic.downcast_ref::<String>().map(String::as_str);
    format!("panicked: {}", message.or(panic.downcast_ref().copied()).unwrap_or("(no message)"))
}

/// The valid choices, for a message.
pub(crate) fn listed(choices: impl IntoIterator<Item: fmt::Display>) -> String {
    let choices: Vec<_> = choices.into_iter().map(|choice| choice.to_string()).collect();
    if choices.is_empty() { "none".into() } else { choices.join(", ") }
}
