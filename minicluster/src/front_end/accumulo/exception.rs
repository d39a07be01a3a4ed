//! The ways in which a call can fail, and how the client is told.

use std::fmt::Display;

use super::key::TabletId;
use crate::error::{Error, ErrorKind};
use crate::front_end::thrift_codec::{Kind, Struct, Undeclared};

pub(super) type Answer<T> = Result<T, Exception>;

#[derive(Clone, Debug)]
pub(super) enum Exception {
    Security {
        user: String,
        code: SecurityCode,
    },
    /// The name is that of a table or of a namespace.
    Table {
        name: String,
        fault: TableFault,
        cause: String,
    },
    /// The client looks the tablet up again.
    NotServing(TabletId),
    /// The server does not know the scan or the update, so the client starts another.
    NoSuchSession,
    Property {
        key: String,
        value: String,
        cause: String,
    },
    /// Properties have changed since the client read them. It reads them again.
    Modified,
    /// The summaries of the constraints that a mutation has violated.
    Violations(Vec<Struct>),
    /// No method declares this, so the client gives up and reports the text.
    Refused(String),
    /// The server closes the connection. That is the only way to have any call sent again.
    HangUp(String),
}

/// `SecurityErrorCode` in `client.thrift`.
#[derive(Clone, Copy, Debug)]
pub(super) enum SecurityCode {
    BadCredentials = 1,
    PermissionDenied = 2,
    NoSuchUser = 3,
    UserExists = 5,
    BadAuthorizations = 7,
    WrongInstance = 8,
    NoSuchTable = 9,
    InvalidToken = 11,
}

/// `TableOperationExceptionType` in `client.thrift`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum TableFault {
    Exists = 0,
    NotFound = 1,
    Offline = 2,
    BadInputDirectory = 3,
    BadRange = 5,
    Other = 6,
    NamespaceExists = 7,
    NamespaceNotFound = 8,
    InvalidName = 9,
    /// The client plans its bulk import again, unless its user has made the plan.
    ConcurrentMerge = 11,
}

impl SecurityCode {
    pub(super) fn of(self, user: &str) -> Exception {
        Exception::Security { user: user.into(), code: self }
    }
}

impl TableFault {
    pub(super) fn of(self, name: impl Display) -> Exception {
        self.because(name, "")
    }

    pub(super) fn because(self, name: impl Display, cause: impl Display) -> Exception {
        Exception::Table { name: name.to_string(), fault: self, cause: cause.to_string() }
    }
}

impl Exception {
    pub(super) fn refused(cause: impl Display) -> Self {
        Self::Refused(cause.to_string())
    }

    pub(super) fn unsupported(what: impl Display) -> Self {
        Self::refused(format_args!("minicluster does not support {what}"))
    }

    /// Fills in the table's name, which the cluster's own errors do not carry.
    pub(super) fn about(self, table: &str) -> Self {
        match self {
            Self::Table { name, fault, cause } if name.is_empty() => fault.because(table, cause),
            other => other,
        }
    }

    /// The reply to a call of `method`, or else the reason to close the connection.
    pub(super) fn into_reply(self, service: &str, method: &str) -> Result<(Kind, Struct), String> {
        let (number, fields) = (self.field_number(service, method), Struct::default());
        let (fields, text) = match self {
            Self::Security { user, code } => {
                let text = format!("{code:?}, for the user {user}");
                (fields.with(1, user).with(2, code as i32), text)
            }
            Self::Table { name, fault, cause } => {
                (fields.with(2, name).with(4, fault as i32).with(5, cause.clone()), cause)
            }
            Self::NotServing(tablet) => (fields.with(1, tablet), String::new()),
            Self::NoSuchSession => (fields, String::new()),
            Self::Property { key, value, cause } => {
                (fields.with(1, key).with(2, value).with(3, cause.clone()), cause)
            }
            Self::Modified => {
                (fields.with(1, "the properties have changed".to_owned()), String::new())
            }
            Self::Violations(summaries) => (fields.with(1, summaries), String::new()),
            Self::Refused(cause) => (fields, cause),
            Self::HangUp(cause) => return Err(cause),
        };
        Ok(match number {
            Some(number) => (Kind::Reply, Struct::default().with(number, fields)),
            None => (Kind::Exception, Undeclared::InternalError.body(text)),
        })
    }

    /// Where the method's `throws` clause has this exception, if it does.
    fn field_number(&self, service: &str, method: &str) -> Option<i16> {
        let reads_properties = method.starts_with("get")
            && (method.ends_with("Properties") || method.ends_with("Configuration"));
        let has_table_first =
            reads_properties && (method.contains("Table") || method.contains("Namespace"));
        match (self, method) {
            (Self::Security { .. }, "checkClass") => None,
            (Self::Security { .. }, _) => Some(if has_table_first { 2 } else { 1 }),
            (Self::Table { .. }, _) if matches!(service, "scan" | "tablet") => None,
            (Self::Table { .. }, _) => Some(if has_table_first { 1 } else { 2 }),
            (Self::NoSuchSession, _) => Some(1),
            (Self::NotServing(_), _) => Some(2),
            (Self::Violations(_), _) => Some(3),
            (Self::Property { .. }, "setSystemProperty") => Some(3),
            (Self::Property { .. }, "setTableProperty" | "setNamespaceProperty") => Some(4),
            (Self::Property { .. }, "modifySystemProperties") => Some(4),
            (Self::Property { .. }, "modifyTableProperties") => Some(5),
            (Self::Modified, "modifySystemProperties") => Some(3),
            (Self::Modified, _) => Some(4),
            _ => None,
        }
    }
}

/// Whether the same call may succeed later, or at another node.
pub(super) fn is_passing(error: &Error) -> bool {
    use ErrorKind::{LockLost, Stopped, TimedOut};
    error.is_transient() || matches!(error.kind(), TimedOut | LockLost | Stopped)
}

impl From<Error> for Exception {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::TableNotFound => TableFault::NotFound.because("", error),
            ErrorKind::TableExists => TableFault::Exists.because("", error),
            ErrorKind::TableDisabled => TableFault::Offline.because("", error),
            _ if is_passing(&error) => Self::HangUp(error.to_string()),
            _ => Self::refused(error),
        }
    }
}
