//! Failures, as the Java classes that tell a client whether to relocate, back off or give up.

use std::fmt::{self, Display};

use super::pb;
use crate::error::{Error, ErrorKind};

pub(crate) type Answer<T> = Result<T, Exception>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    NotServingRegion,
    RegionMoved,
    RegionTooBusy,
    RegionServerAborted,
    ServerNotRunningYet,
    PleaseHold,
    ResultTooLarge,

    UnknownScanner,
    OutOfOrderScannerNext,
    WrongRegion,
    UnknownRegion,
    MergeRegion,
    NoSuchColumnFamily,
    InvalidFamilyOperation,
    TableNotFound,
    TableExists,
    TableNotEnabled,
    TableNotDisabled,
    NamespaceNotFound,
    NamespaceExists,
    Constraint,
    SnapshotExists,
    SnapshotDoesNotExist,
    SnapshotCreation,
    SnapshotExpired,
    UnknownSnapshot,
    UnknownProtocol,
    RequestTooBig,
    DoNotRetry,
}

impl Class {
    /// Its name within HBase's package, and whether the same call may succeed later.
    fn describe(self) -> (&'static str, bool) {
        match self {
            Self::NotServingRegion => ("NotServingRegionException", true),
            Self::RegionMoved => ("exceptions.RegionMovedException", true),
            Self::RegionTooBusy => ("RegionTooBusyException", true),
            Self::RegionServerAborted => ("regionserver.RegionServerAbortedException", true),
            Self::ServerNotRunningYet => ("ipc.ServerNotRunningYetException", true),
            Self::PleaseHold => ("PleaseHoldException", true),
            Self::ResultTooLarge => ("MultiActionResultTooLarge", true),
            Self::WrongRegion => ("regionserver.WrongRegionException", true),
            Self::UnknownScanner => ("UnknownScannerException", false),
            Self::OutOfOrderScannerNext => ("exceptions.OutOfOrderScannerNextException", false),
            Self::UnknownRegion => ("UnknownRegionException", false),
            Self::MergeRegion => ("exceptions.MergeRegionException", false),
            Self::NoSuchColumnFamily => ("regionserver.NoSuchColumnFamilyException", false),
            Self::InvalidFamilyOperation => ("InvalidFamilyOperationException", false),
            Self::TableNotFound => ("TableNotFoundException", false),
            Self::TableExists => ("TableExistsException", false),
            Self::TableNotEnabled => ("TableNotEnabledException", false),
            Self::TableNotDisabled => ("TableNotDisabledException", false),
            Self::NamespaceNotFound => ("NamespaceNotFoundException", false),
            Self::NamespaceExists => ("NamespaceExistException", false),
            Self::Constraint => ("constraint.ConstraintException", false),
            Self::SnapshotExists => ("snapshot.SnapshotExistsException", false),
            Self::SnapshotDoesNotExist => ("snapshot.SnapshotDoesNotExistException", false),
            Self::SnapshotCreation => ("snapshot.SnapshotCreationException", false),
            Self::SnapshotExpired => ("snapshot.SnapshotTTLExpiredException", false),
            Self::UnknownSnapshot => ("snapshot.UnknownSnapshotException", false),
            Self::UnknownProtocol => ("exceptions.UnknownProtocolException", false),
            Self::RequestTooBig => ("exceptions.RequestTooBigException", false),
            Self::DoNotRetry => ("DoNotRetryIOException", false),
        }
    }

    fn name(self) -> String {
        format!("org.apache.hadoop.hbase.{}", self.describe().0)
    }

    pub(crate) fn because(self, cause: impl Display) -> Exception {
        Exception { class: self, message: cause.to_string() }
    }

    /// Fails unless `holds`.
    pub(crate) fn unless(self, holds: bool, cause: impl Display) -> Answer<()> {
        if holds { Ok(()) } else { Err(self.because(cause)) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Exception {
    pub(crate) class: Class,
    message: String,
}

impl Exception {
    pub(crate) fn unsupported(what: impl Display) -> Self {
        Self::invalid(format_args!("minicluster does not support {what}"))
    }

    pub(crate) fn invalid(cause: impl Display) -> Self {
        Class::DoNotRetry.because(cause)
    }

    /// For a call that no service here has. Names the feature, if it is a well-known one's.
    pub(crate) fn unknown_call(service: &str, method: &str) -> Self {
        let features = [
            ("Service", "coprocessors"),
            ("Replicat", "replication"),
            ("Quota", "quotas"),
            ("Permissions", "access control"),
        ];
        match features.iter().find(|(word, _)| method.contains(word)) {
            Some((_, feature)) => Self::unsupported(format_args!("{feature} ({service}.{method})")),
            None => Self::unsupported(format_args!("the call {service}.{method}")),
        }
    }

    pub(crate) fn followed_by(self, advice: impl Display) -> Self {
        Self { message: format!("{}. {advice}", self.message), ..self }
    }

    /// What a master says where a region server would have the client look elsewhere.
    pub(crate) fn said_by_master(self) -> Self {
        match self.class {
            Class::NotServingRegion | Class::RegionTooBusy | Class::RegionServerAborted => {
                Self { class: Class::PleaseHold, ..self }
            }
            _ => self,
        }
    }

    pub(crate) fn for_header(&self) -> pb::response_header::Exception {
        let (class, do_not_retry) = (self.class.name(), !self.class.describe().1);
        pb::response_header::Exception { class, text: self.to_string(), do_not_retry }
    }

    pub(crate) fn for_batch(&self) -> pb::NamedBytes {
        pb::NamedBytes { name: self.class.name(), value: self.to_string().into() }
    }
}

/// Like the first line of a stack trace.
impl Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.class.name(), self.message)
    }
}

impl From<Error> for Exception {
    fn from(error: Error) -> Self {
        use ErrorKind::*;
        let class = match error.kind() {
            NotServing | Unavailable | TimedOut | LockLost | Injected => Class::NotServingRegion,
            Busy => Class::RegionTooBusy,
            // HBase's servers abort when they cannot tell whether they have logged a write.
            UnknownOutcome => Class::RegionServerAborted,
            ScannerExpired => Class::UnknownScanner,
            TableNotFound => Class::TableNotFound,
            TableExists => Class::TableExists,
            TableDisabled => Class::TableNotEnabled,
            SnapshotExists => Class::SnapshotExists,
            SnapshotNotFound => Class::SnapshotDoesNotExist,
            _ => Class::DoNotRetry,
        };
        class.because(error)
    }
}
