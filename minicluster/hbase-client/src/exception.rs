//! What each of HBase's exceptions means for a client.
//!
//! Java's client loads the class and looks at its ancestors. This one has only the name, and, if a whole call has
//! failed, a flag that says not to retry. A class that it does not know is assumed to have struck after the write.

use crate::error::{Error, ErrorKind};
use crate::wire::pb::NamedBytes;
use crate::wire::pb::response_header::Exception;

/// The most characters of an exception's text that an error repeats.
const MAX_TEXT_CHARS: usize = 2000;

enum Meaning {
    /// Nothing has happened, and the region or the master is elsewhere.
    Elsewhere,
    /// Nothing has happened, and the same server may do better later.
    Later,
    /// The server has failed, perhaps halfway through the call.
    Failed,
    /// Nothing has happened, and trying again would not help.
    Final(ErrorKind),
    /// Trying again would not help, and something may have happened.
    FinalInDoubt,
}

fn meaning(class: &str) -> Option<Meaning> {
    use Meaning::*;
    Some(match class.rsplit('.').next()?.trim_end_matches("Exception") {
        "NotServingRegion" | "RegionMoved" | "RegionOpening" | "WrongRegion" => Elsewhere,
        "ServerNotRunningYet" | "MasterNotRunning" | "PleaseHold" | "UnknownService" => Elsewhere,

        "RegionTooBusy" | "ServerTooBusy" | "CallQueueTooBig" | "CallDropped" | "RpcThrottling" => {
            Later
        }
        "MultiActionResultTooLarge" | "RetryImmediately" | "WrongRowIO" => Later,
        // The next attempt of a scan opens a new scanner.
        "UnknownScanner" | "OutOfOrderScannerNext" | "ScannerReset" | "Lease" => Later,

        "RegionServerStopped" | "RegionServerAborted" | "MasterStopped" | "DroppedSnapshot" => {
            Failed
        }
        "DamagedWAL" | "FailedLogClose" | "WALClosed" | "WALSyncTimeoutIO" | "TimeoutIO" => Failed,
        "IO" | "HBaseIO" | "InterruptedIO" | "FileNotFound" => Failed,

        "TableNotFound" => Final(ErrorKind::TableNotFound),
        "TableExists" => Final(ErrorKind::TableExists),
        "TableNotEnabled" => Final(ErrorKind::TableDisabled),
        "TableNotDisabled" => Final(ErrorKind::TableEnabled),
        "DoNotRetryIO" | "NoSuchColumnFamily" | "FailedSanityCheck" | "RowTooBig"
        | "AccessDenied" | "Constraint" | "SpaceLimiting" | "RequestTooBig" | "FatalConnection"
        | "BadAuth" | "NamespaceNotFound" => Final(ErrorKind::Refused),
        _ => return None,
    })
}

impl Error {
    /// The failure of a whole call.
    pub(crate) fn of_call(Exception { class, text, do_not_retry }: &Exception) -> Self {
        let unknown = if *do_not_retry { Meaning::FinalInDoubt } else { Meaning::Failed };
        Self::thrown(class, text, meaning(class).unwrap_or(unknown))
    }

    /// The failure of one region or one action in a batch.
    pub(crate) fn of_action(NamedBytes { name, value }: &NamedBytes) -> Self {
        // The filesystem's and the network's exceptions pass. Most of HBase's own, and Java's for bugs, do not.
        let is_lasting =
            ["org.apache.hadoop.hbase.", "java.lang."].iter().any(|it| name.starts_with(it));
        let unknown = if is_lasting { Meaning::FinalInDoubt } else { Meaning::Failed };
        Self::thrown(name, &String::from_utf8_lossy(value), meaning(name).unwrap_or(unknown))
    }

    /// The failure of a procedure, which the master has rolled back.
    pub(crate) fn of_procedure(class: &str, text: &str) -> Self {
        let known = meaning(class).filter(|meaning| matches!(meaning, Meaning::Final(_)));
        Self::thrown(class, text, known.unwrap_or(Meaning::Final(ErrorKind::Refused)))
    }

    fn thrown(class: &str, text: &str, meaning: Meaning) -> Self {
        // The text is usually a stack trace, which starts with the class.
        let text = text.split("\n\tat ").next().unwrap_or_default();
        let text = text.strip_prefix(class).unwrap_or(text).trim_start_matches(": ").trim_end();
        let name = class.rsplit('.').next().unwrap_or_default();
        let message = format!("{name}: {text:.MAX_TEXT_CHARS$}");
        let error = match meaning {
            Meaning::Elsewhere => Self::new(ErrorKind::Unavailable, message),
            Meaning::Later => Self::new(ErrorKind::Unavailable, message).at_the_right_server(),
            Meaning::Failed => Self::new(ErrorKind::UnknownOutcome, message),
            // A coprocessor also runs after the write.
            Meaning::Final(kind) => {
                Self::new(kind, message).in_doubt_if(text.starts_with("Coprocessor:"))
            }
            Meaning::FinalInDoubt => Self::new(ErrorKind::Refused, message).in_doubt_if(true),
        };
        error.thrown_as(class)
    }
}
