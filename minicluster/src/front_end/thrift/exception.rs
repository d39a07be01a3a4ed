//! How a call fails. HBase's gateway chooses the exception by where in its Java the failure is caught.

use std::fmt::Display;

use minicluster_hbase_client::{Error, ErrorKind};

use crate::front_end::thrift_codec::{Kind, Struct, Undeclared};

pub(super) type Answer<T> = Result<T, Exception>;

const RETRIES_EXHAUSTED: &str = "org.apache.hadoop.hbase.client.RetriesExhaustedException";

#[derive(Debug)]
pub(super) enum Exception {
    /// `IOError`. Its message starts with a Java class, which is what applications look for in it.
    Io {
        message: String,
        can_retry: bool,
    },
    IllegalArgument(String),
    AlreadyExists,
    /// What Java throws as an `IllegalArgumentException`. Unless it is [caught](Self::caught), it is an internal error.
    Invalid(String),
    /// A failure that HBase's gateway does not catch, and reports without its cause.
    Internal(String),
    UnknownMethod,
}

impl Exception {
    pub(super) fn invalid(cause: impl Display) -> Self {
        Self::Invalid(cause.to_string())
    }

    /// A plain `IOException`, which Java takes to be worth a retry whatever it says.
    pub(super) fn io(cause: impl Display) -> Self {
        Self::Io { message: format!("java.io.IOException: {cause}"), can_retry: true }
    }

    /// The same failure, where HBase's gateway passes an invalid argument on to its client.
    pub(super) fn caught(self) -> Self {
        match self {
            Self::Invalid(cause) => {
                Self::IllegalArgument(format!("java.lang.IllegalArgumentException: {cause}"))
            }
            other => other,
        }
    }

    /// The same failure, for a call in which Java's client retries an invalid argument until it gives up.
    pub(super) fn retried(self) -> Self {
        match self {
            Self::Invalid(cause) => {
                Self::Io { message: format!("{RETRIES_EXHAUSTED}: {cause}"), can_retry: true }
            }
            other => other,
        }
    }

    /// The failure of one action of a batch. It names a server's exception, and none that the client has raised.
    pub(super) fn of_batch(error: Error) -> Self {
        const CLASS: &str = "org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException";
        match error.kind() {
            ErrorKind::InvalidInput => Self::invalid(error),
            _ => Self::Io { message: format!("{CLASS}: {error}"), can_retry: true },
        }
    }

    pub(super) fn into_reply(self, method: &str) -> (Kind, Struct) {
        let saying = |message: String| Struct::default().with(1, message);
        let declared =
            |number, exception: Struct| (Kind::Reply, Struct::default().with(number, exception));
        match self {
            Self::Io { message, can_retry } => declared(1, saying(message).with(2, can_retry)),
            Self::IllegalArgument(message) => declared(2, saying(message)),
            Self::AlreadyExists => declared(3, saying("table name already in use".into())),
            Self::Invalid(cause) | Self::Internal(cause) => {
                let message = format!("Internal error processing {method}: {cause}");
                // HBase logs it too. That helps, since happybase's exception fails to print its message.
                tracing::warn!("{message}");
                (Kind::Exception, Undeclared::InternalError.body(message))
            }
            Self::UnknownMethod => {
                let message =
                    format!("Invalid method name: '{method}'. minicluster does not serve it.");
                (Kind::Exception, Undeclared::UnknownMethod.body(message))
            }
        }
    }
}

impl From<Error> for Exception {
    fn from(error: Error) -> Self {
        let own = |name| format!("org.apache.hadoop.hbase.{name}Exception");
        let class = match (error.kind(), error.exception()) {
            (ErrorKind::InvalidInput, _) => return Self::invalid(error),
            _ if error.is_retryable() => RETRIES_EXHAUSTED.into(),
            (_, Some(class)) => class.into(),
            (ErrorKind::TableNotFound, _) => own("TableNotFound"),
            (ErrorKind::TableDisabled, _) => own("TableNotEnabled"),
            _ => own("DoNotRetryIO"),
        };
        Self::Io { message: format!("{class}: {error}"), can_retry: error.is_retryable() }
    }
}
