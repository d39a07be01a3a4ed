//! Conversions between messages and the types that they stand for.

use minicluster_storage::RowRange;

use super::proto::{self, Outcome};
use crate::schema::record::Text;
use crate::schema::{Extent, Retention, TableId, TableSettings};
use crate::{Error, ErrorKind};

/// Kinds that are not listed arrive as `Internal`.
const OUTCOMES: [(Outcome, ErrorKind); 15] = [
    (Outcome::NotServing, ErrorKind::NotServing),
    (Outcome::Unavailable, ErrorKind::Unavailable),
    (Outcome::UnknownOutcome, ErrorKind::UnknownOutcome),
    (Outcome::InvalidInput, ErrorKind::InvalidInput),
    (Outcome::TooLarge, ErrorKind::TooLarge),
    (Outcome::TableNotFound, ErrorKind::TableNotFound),
    (Outcome::TableExists, ErrorKind::TableExists),
    (Outcome::LockLost, ErrorKind::LockLost),
    (Outcome::Corrupt, ErrorKind::Corrupt),
    (Outcome::Storage, ErrorKind::Storage),
    (Outcome::Unsupported, ErrorKind::Unsupported),
    (Outcome::Injected, ErrorKind::Injected),
    (Outcome::InvalidState, ErrorKind::InvalidState),
    (Outcome::TableDisabled, ErrorKind::TableDisabled),
    (Outcome::Busy, ErrorKind::Busy),
];

impl From<Error> for proto::Failure {
    fn from(error: Error) -> Self {
        let known = OUTCOMES.iter().find(|(_, kind)| *kind == error.kind());
        let outcome = known.map_or(Outcome::Internal, |(outcome, _)| *outcome);
        Self { outcome: outcome.into(), detail: error.to_string() }
    }
}

impl From<proto::Failure> for Error {
    fn from(failure: proto::Failure) -> Self {
        let known = OUTCOMES.iter().find(|(outcome, _)| *outcome == failure.outcome());
        Self::new(known.map_or(ErrorKind::Internal, |(_, kind)| *kind), failure.detail)
    }
}

impl From<&RowRange> for proto::Rows {
    fn from(rows: &RowRange) -> Self {
        Self { start: rows.start().clone(), end: rows.end().cloned() }
    }
}

impl From<proto::Rows> for RowRange {
    fn from(rows: proto::Rows) -> Self {
        Self::new(rows.start, rows.end)
    }
}

impl From<&Extent> for proto::Extent {
    fn from(extent: &Extent) -> Self {
        Self { table: extent.table.0, rows: Some((&extent.rows).into()) }
    }
}

impl From<proto::Extent> for Extent {
    fn from(extent: proto::Extent) -> Self {
        Self { table: TableId(extent.table), rows: extent.rows.unwrap_or_default().into() }
    }
}

impl From<&TableSettings> for proto::TableOptions {
    fn from(settings: &TableSettings) -> Self {
        let convert =
            |&Retention { max_versions, ttl }| Some(proto::Retention { max_versions, ttl });
        let families = settings.families.iter().map(|(name, retention)| {
            proto::table_options::Family { name: name.0.clone(), retention: convert(retention) }
        });
        Self { default: convert(&settings.default), families: families.collect() }
    }
}

impl From<proto::TableOptions> for TableSettings {
    fn from(options: proto::TableOptions) -> Self {
        let convert = |retention: Option<proto::Retention>| {
            retention.map_or_else(Retention::default, |proto::Retention { max_versions, ttl }| {
                Retention { max_versions, ttl }
            })
        };
        let families = options.families.into_iter().map(|f| (Text(f.name), convert(f.retention)));
        Self { default: convert(options.default), families: families.collect() }
    }
}
