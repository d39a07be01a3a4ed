//! Conversions between messages and the types that they stand for.

use bytes::Bytes;
use minicluster_storage::RowRange;

use super::proto::iterator_options::{Scope, Setting};
use super::proto::table_options::accumulo::Property;
use super::proto::{self, ColumnChoice, Outcome, retention, table_options};
use crate::error::{Error, ErrorKind};
use crate::schema::record::Text;
use crate::schema::{
    AccumuloTable, Columns, Conventions, Extent, IteratorOptions, IteratorScope, KeepDeleted,
    Retention, TableId, TableSettings,
};

/// Kinds that are not listed arrive as `Internal`.
const OUTCOMES: [(Outcome, ErrorKind); 19] = [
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
    (Outcome::ScannerExpired, ErrorKind::ScannerExpired),
    (Outcome::IteratorFailed, ErrorKind::IteratorFailed),
    (Outcome::SnapshotNotFound, ErrorKind::SnapshotNotFound),
    (Outcome::SnapshotExists, ErrorKind::SnapshotExists),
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
        let convert = |&Retention { max_versions, ttl, min_versions, keep_deleted }| {
            let keep_deleted = match keep_deleted {
                KeepDeleted::No => retention::KeepDeleted::No,
                KeepDeleted::Yes => retention::KeepDeleted::Yes,
                KeepDeleted::UntilExpiry => retention::KeepDeleted::UntilExpiry,
            };
            Some(proto::Retention {
                max_versions,
                ttl,
                min_versions,
                keep_deleted: keep_deleted.into(),
            })
        };
        let families = settings.families.iter().map(|(name, retention)| {
            proto::table_options::Family { name: name.0.clone(), retention: convert(retention) }
        });
        let iterators = settings.iterators.iter().map(Into::into).collect();
        let descriptor = settings.descriptor.clone().map(|descriptor| descriptor.0);
        Self {
            default: convert(&settings.default),
            families: families.collect(),
            declared_only: settings.declared_only,
            manual_splits: settings.manual_splits,
            manual_compactions: settings.manual_compactions,
            split_size: settings.split_size,
            conventions: Some(settings.conventions.into()),
            accumulo: settings.accumulo.clone().map(Into::into),
            iterators,
            descriptor,
        }
    }
}

impl From<proto::TableOptions> for TableSettings {
    fn from(options: proto::TableOptions) -> Self {
        let convert = |retention: Option<proto::Retention>| {
            let Some(retention) = retention else { return Retention::default() };
            let keep_deleted = match retention.keep_deleted() {
                retention::KeepDeleted::No => KeepDeleted::No,
                retention::KeepDeleted::Yes => KeepDeleted::Yes,
                retention::KeepDeleted::UntilExpiry => KeepDeleted::UntilExpiry,
            };
            let proto::Retention { max_versions, ttl, min_versions, .. } = retention;
            Retention { max_versions, ttl, min_versions, keep_deleted }
        };
        let families = options.families.into_iter().map(|f| (Text(f.name), convert(f.retention)));
        let iterators = options.iterators.into_iter().map(Into::into).collect();
        let descriptor = options.descriptor.map(Text);
        Self {
            default: convert(options.default),
            families: families.collect(),
            declared_only: options.declared_only,
            manual_splits: options.manual_splits,
            manual_compactions: options.manual_compactions,
            split_size: options.split_size,
            conventions: options.conventions.unwrap_or_default().into(),
            accumulo: options.accumulo.map(Into::into),
            iterators,
            descriptor,
        }
    }
}

impl From<Conventions> for table_options::Conventions {
    fn from(conventions: Conventions) -> Self {
        let Conventions {
            keeps_ties,
            signed_timestamps,
            logical_time,
            shows_deletes,
            inclusive_splits,
        } = conventions;
        Self { keeps_ties, signed_timestamps, logical_time, shows_deletes, inclusive_splits }
    }
}

impl From<table_options::Conventions> for Conventions {
    fn from(conventions: table_options::Conventions) -> Self {
        let table_options::Conventions {
            keeps_ties,
            signed_timestamps,
            logical_time,
            shows_deletes,
            inclusive_splits,
        } = conventions;
        Self { keeps_ties, signed_timestamps, logical_time, shows_deletes, inclusive_splits }
    }
}

impl From<AccumuloTable> for table_options::Accumulo {
    fn from(
        AccumuloTable { version, namespace, properties, cancellations, creator }: AccumuloTable,
    ) -> Self {
        let properties = properties.into_iter().map(|(key, value)| Property { key, value });
        Self { version, namespace, properties: properties.collect(), cancellations, creator }
    }
}

impl From<table_options::Accumulo> for AccumuloTable {
    fn from(table: table_options::Accumulo) -> Self {
        let table_options::Accumulo { version, namespace, properties, cancellations, creator } =
            table;
        let properties = properties.into_iter().map(|Property { key, value }| (key, value));
        Self { version, namespace, properties: properties.collect(), cancellations, creator }
    }
}

impl FromIterator<ColumnChoice> for Columns {
    fn from_iter<I: IntoIterator<Item = ColumnChoice>>(choices: I) -> Self {
        choices.into_iter().map(|ColumnChoice { family, qualifier }| (family, qualifier)).collect()
    }
}

impl proto::Selection {
    /// The newest version of one column, or of all.
    pub(crate) fn newest(column: Option<proto::Column>, authorizations: &[Bytes]) -> Self {
        let choice =
            column.map(|c| ColumnChoice { family: c.family, qualifier: Some(c.qualifier) });
        Self {
            authorizations: authorizations.to_vec(),
            latest_only: choice.is_some(),
            columns: choice.into_iter().collect(),
            versions: 1,
            ..Self::default()
        }
    }
}

const SCOPES: [(Scope, IteratorScope); 3] = [
    (Scope::Scan, IteratorScope::Scan),
    (Scope::Flush, IteratorScope::Flush),
    (Scope::Compaction, IteratorScope::Compaction),
];

impl From<&IteratorOptions> for proto::IteratorOptions {
    fn from(IteratorOptions { name, options, columns, scopes }: &IteratorOptions) -> Self {
        let options = options
            .iter()
            .map(|(name, value)| Setting { name: name.clone(), value: value.0.clone() });
        let columns =
            columns.iter().map(|(f, q)| ColumnChoice { family: f.clone(), qualifier: q.cloned() });
        let scopes =
            SCOPES.iter().filter(|(_, scope)| scopes.contains(scope)).map(|(s, _)| *s as i32);
        Self {
            name: name.clone(),
            options: options.collect(),
            columns: columns.collect(),
            scopes: scopes.collect(),
        }
    }
}

impl From<proto::IteratorOptions> for IteratorOptions {
    fn from(
        proto::IteratorOptions { name, options, columns, scopes }: proto::IteratorOptions,
    ) -> Self {
        let scopes = SCOPES.iter().filter(|(s, _)| scopes.contains(&(*s as i32))).map(|(_, s)| *s);
        let options = options.into_iter().map(|Setting { name, value }| (name, Text(value)));
        Self {
            name,
            options: options.collect(),
            columns: columns.into_iter().collect(),
            scopes: scopes.collect(),
        }
    }
}
