//! Storage errors. Each names its file.

use std::{fmt, io};

/// The result of a storage operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file does not exist. Nothing was changed.
    NotFound,
    /// A file exists at that path. Nothing was changed.
    AlreadyExists,
    /// The writer may no longer write to the file. Nothing was appended.
    LeaseLost,
    /// Another holder has a timed lease on the file, or has the directory open. Nothing was changed.
    LeaseHeld,
    /// There is no space left. Nothing was written.
    Full,
    /// A path is malformed, or entries are out of order. Nothing was changed.
    InvalidInput,
    /// The file's bytes are damaged.
    Corrupt,
    /// The file is in a newer format than this version reads, or the filesystem lacks the operation.
    Unsupported,
    /// The device failed. A write may have happened in part or in full.
    Io,
}

/// An [`ErrorKind`], with a message that names the file and the cause.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    path: String,
    cause: String,
}

impl Error {
    /// An error about the file at `path`, for your own [filesystem](crate::fs::FileSystem) or closer.
    pub fn new(kind: ErrorKind, path: &str, cause: impl fmt::Display) -> Self {
        Self { kind, path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn io(path: &str, error: io::Error) -> Self {
        use io::ErrorKind::{FileTooLarge, InvalidData, QuotaExceeded, StorageFull};
        match error.kind() {
            full @ (StorageFull | QuotaExceeded | FileTooLarge) => {
                Self::new(ErrorKind::Full, path, format_args!("the disk is full ({full})"))
            }
            InvalidData => Self::new(ErrorKind::Corrupt, path, error),
            _ => Self::new(ErrorKind::Io, path, error),
        }
    }

    pub(crate) fn corrupt(path: &str, what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Corrupt, path, format_args!("corrupt: {what}"))
    }

    /// A release reads every version up to the one that it writes.
    pub(crate) fn check_version(path: &str, found: u32, newest: u32) -> Result<()> {
        if (1..=newest).contains(&found) {
            return Ok(());
        }
        let cause = format!("has format version {found}, and this release reads up to {newest}");
        Err(Self::new(ErrorKind::Unsupported, path, cause))
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file that it failed on.
    pub fn path(&self) -> &str {
        &self.path
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.escape_debug(), self.cause)
    }
}

/// Reads well as the output of a failed test.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind)
    }
}

impl std::error::Error for Error {}
