//! The checks on keys and mutations. Clients make them to fail early, servers to be sure.

use bytes::Bytes;
use minicluster_storage::RowRange;
use prost::Message;

use super::proto::change::Kind;
use super::proto::{Change, ColumnChoice, Condition, Mutation, Selection};
use crate::config::require_some;
use crate::error::{Result, error};
use crate::schema::limits::{self, check, check_column};
use crate::schema::{Conventions, TableId, metadata_key, visibility};

/// What each change counts for besides its bytes: about what its timestamps and framing take.
const CHANGE_OVERHEAD: usize = 32;

pub(crate) fn validate_row(table: TableId, row: &[u8]) -> Result<()> {
    let overhead = if table == TableId::METADATA { metadata_key::OVERHEAD } else { 0 };
    check("row", row.len(), limits::MAX_ROW_BYTES + overhead)
}

pub(crate) fn validate_authorizations(labels: &[Bytes]) -> Result<()> {
    if labels.iter().any(Bytes::is_empty) {
        return Err(error!(InvalidInput, "an authorization cannot be empty"));
    }
    labels
        .iter()
        .try_for_each(|label| check("authorization", label.len(), limits::MAX_VISIBILITY_BYTES))?;
    check("list of authorizations", labels.iter().map(Bytes::len).sum(), limits::MAX_SCAN_BYTES)
}

impl Selection {
    /// Checks all but the iterators, which only servers know.
    pub(crate) fn validate(&self, ranges: &[RowRange]) -> Result<()> {
        ranges.iter().try_for_each(validate_rows)?;
        validate_authorizations(&self.authorizations)?;
        require_some("versions", self.versions.into())?;
        for ColumnChoice { family, qualifier } in &self.columns {
            check_column(family, qualifier.as_deref().unwrap_or_default())?;
        }
        if let Some(until) = self.until.filter(|until| *until < self.since) {
            return Err(error!(InvalidInput, "the time range {}..{until} is reversed", self.since));
        }
        let size = |rows: &RowRange| {
            rows.start().len() + rows.end().map_or(0, Bytes::len) + CHANGE_OVERHEAD
        };
        check(
            "scan",
            self.encoded_len() + ranges.iter().map(size).sum::<usize>(),
            limits::MAX_SCAN_BYTES,
        )
    }
}

pub(crate) fn validate_splits(splits: &[Bytes]) -> Result<()> {
    let (count, limit) = (splits.len(), limits::MAX_SPLITS);
    if count > limit {
        return Err(error!(TooLarge, "there are {count} split points; the limit is {limit}"));
    }
    if splits.iter().any(Bytes::is_empty) {
        return Err(error!(InvalidInput, "a split point cannot be empty: no row sorts before it"));
    }
    splits.iter().try_for_each(|split| check("split point", split.len(), limits::MAX_ROW_BYTES))?;
    check("list of split points", splits.iter().map(Bytes::len).sum(), limits::MAX_MUTATION_BYTES)
}

pub(crate) fn validate_rows(rows: &RowRange) -> Result<()> {
    if rows.end().is_some_and(|end| end < rows.start()) {
        return Err(error!(InvalidInput, "the range {rows} is reversed: it ends before it starts"));
    }
    // A bound may be the successor of a row, which is a byte longer.
    let limit = limits::MAX_ROW_BYTES + metadata_key::OVERHEAD + 1;
    rows.end()
        .into_iter()
        .chain([rows.start()])
        .try_for_each(|row| check("bound", row.len(), limit))
}

impl Mutation {
    /// The row counts once for each change, since that is how it is stored.
    pub(crate) fn size(&self) -> usize {
        let size = |c: &Change| {
            c.family.len() + c.qualifier.len() + self.visibility_of(c).len() + c.value.len()
        };
        self.changes.iter().map(|change| self.row.len() + size(change) + CHANGE_OVERHEAD).sum()
    }

    pub(crate) fn visibility_of<'a>(&'a self, change: &'a Change) -> &'a [u8] {
        change.visibility.as_ref().unwrap_or(&self.visibility)
    }

    pub(crate) fn validate(&self, table: TableId, conditions: &[Condition]) -> Result<()> {
        validate_row(table, &self.row)?;
        if self.changes.is_empty() {
            return Err(error!(InvalidInput, "the mutation has no changes"));
        }
        if self.ttl == Some(0) {
            return Err(error!(InvalidInput, "a ttl must be at least 1ms"));
        }
        visibility::validate(&self.visibility)?;
        self.changes.iter().try_for_each(Change::validate)?;
        let mut size = self.size();
        for Condition { column, value } in conditions {
            let column = column.clone().unwrap_or_default();
            check_column(&column.family, &column.qualifier)?;
            let value = value.as_deref().unwrap_or_default();
            size += column.family.len() + column.qualifier.len() + value.len() + CHANGE_OVERHEAD;
        }
        check("mutation", size, limits::MAX_MUTATION_BYTES)
    }

    /// Refuses what Accumulo's data model has no place for, in a table with some of its `conventions`.
    pub(crate) fn check_against(&self, conventions: Conventions) -> Result<()> {
        let is_plain = |change: &Change| match change.kind() {
            Kind::Put => true,
            kind => kind == Kind::DeleteColumn && change.oldest == 0,
        };
        let lacks = if self.ttl.is_some() {
            "times to live"
        } else if conventions.shows_deletes && !self.changes.iter().all(is_plain) {
            "deletes of rows, families or single versions; delete each column"
        } else {
            return Ok(());
        };
        Err(error!(InvalidInput, "a table with Accumulo's data model has no {lacks}"))
    }
}

impl Change {
    fn validate(&self) -> Result<()> {
        if Kind::try_from(self.kind).is_err() {
            return Err(error!(Unsupported, "a change is of the unknown kind {}", self.kind));
        }
        check_column(&self.family, &self.qualifier)?;
        visibility::validate(self.visibility.as_deref().unwrap_or_default())?;
        check("value", self.value.len(), limits::MAX_VALUE_BYTES)?;
        match self.timestamp {
            Some(newest) if newest < self.oldest => {
                Err(error!(InvalidInput, "the timestamps {}..={newest} are reversed", self.oldest))
            }
            _ => Ok(()),
        }
    }
}
