//! The one error type of this crate.

use std::fmt;

/// The result of an operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument is malformed or too large. Nothing was sent.
    InvalidInput,
    /// There is no such table.
    TableNotFound,
    /// A table has that name.
    TableExists,
    /// The table is disabled, and the operation needs it enabled.
    TableDisabled,
    /// The table is enabled, and the operation needs it disabled.
    TableEnabled,
    /// A server refused the operation for some other reason. [`Error::exception`] names it.
    Refused,
    /// No server could be reached. Nothing was changed.
    Unavailable,
    /// A write was sent, and whether it took effect is not known.
    UnknownOutcome,
    /// The operation's timeout passed. The message says what was in the way.
    TimedOut,
    /// A server's reply made no sense.
    MalformedReply,
}

/// An [`ErrorKind`], with a message that names the cause, and with what the caller may do next.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    exception: Option<Box<str>>,
    may_have_applied: bool,
    is_location_stale: bool,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self {
            kind,
            message: message.to_string(),
            exception: None,
            may_have_applied: matches!(kind, ErrorKind::UnknownOutcome | ErrorKind::MalformedReply),
            is_location_stale: matches!(kind, ErrorKind::UnknownOutcome | ErrorKind::Unavailable),
        }
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether the operation may have taken effect, or may yet. It is always false for a read.
    pub fn may_have_applied(&self) -> bool {
        self.may_have_applied
    }

    /// Whether the same operation may succeed later, with nothing changed on your side. If it also
    /// [may have applied](Self::may_have_applied), repeat it only if applying it twice does no harm.
    pub fn is_retryable(&self) -> bool {
        use ErrorKind::*;
        matches!(self.kind, Unavailable | UnknownOutcome | TimedOut)
    }

    /// The Java class that a server answered the last attempt with, such as
    /// `org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException`.
    pub fn exception(&self) -> Option<&str> {
        self.exception.as_deref()
    }

    /// Whether the region, or the master, should be looked up again before the next attempt.
    pub(crate) fn is_location_stale(&self) -> bool {
        self.is_location_stale
    }

    pub(crate) fn thrown_as(self, class: &str) -> Self {
        Self { exception: Some(class.into()), ..self }
    }

    pub(crate) fn at_the_right_server(self) -> Self {
        Self { is_location_stale: false, ..self }
    }

    /// The same failure, for a call that changes nothing or that was never sent.
    pub(crate) fn without_effect(self) -> Self {
        let kind =
            if self.kind == ErrorKind::UnknownOutcome { ErrorKind::Unavailable } else { self.kind };
        Self { kind, may_have_applied: false, ..self }
    }

    /// The same failure, for an operation whose earlier attempts may have applied if `is_in_doubt`.
    pub(crate) fn in_doubt_if(self, is_in_doubt: bool) -> Self {
        Self { may_have_applied: self.may_have_applied || is_in_doubt, ..self }
    }

    /// Puts `words` before the message.
    pub(crate) fn introduced(self, words: impl fmt::Display) -> Self {
        Self { message: format!("{words}: {}", self.message), ..self }
    }

    pub(crate) fn into_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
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
        let doubt = if self.may_have_applied { " (it may have applied)" } else { "" };
        write!(f, "{:?}{doubt}: {}", self.kind, self.message)
    }
}

impl std::error::Error for Error {}
