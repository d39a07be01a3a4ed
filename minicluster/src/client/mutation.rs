//! What writes are made of.

use std::ops::RangeInclusive;
use std::time::Duration;

use bytes::Bytes;

use super::options::millis;
use crate::rpc::proto::change::Kind;
use crate::rpc::proto::{self, Change};
use crate::schema::copy;

/// Changes to one row. They apply in order, and readers see all of them or none.
///
/// ```
/// let moved = minicluster::Mutation::new("ada")
///     .delete_family("address")
///     .put("address", "city", "Paris")
///     .put("address", "country", "France");
/// ```
///
/// A delete hides timestamps up to its own, even those that a later
/// [`put_at`](Self::put_at) uses. A later [`put`](Self::put) is always visible.
#[derive(Clone, Debug, PartialEq)]
#[must_use = "a mutation does nothing until a table applies it"]
pub struct Mutation(pub(crate) proto::Mutation);

impl Mutation {
    /// A mutation of `row`, with no changes yet.
    pub fn new(row: impl AsRef<[u8]>) -> Self {
        // Most have one change, and a vector would start with room for four.
        Self(proto::Mutation {
            row: copy(row),
            changes: Vec::with_capacity(1),
            ..Default::default()
        })
    }

    /// Sets a column, at the server's time.
    pub fn put(
        self,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        value: impl AsRef<[u8]>,
    ) -> Self {
        self.with(put(family, qualifier, value))
    }

    /// Like [`put`](Self::put), with a [visibility](Self::visibility) for this cell alone.
    pub fn put_with_visibility(
        self,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        visibility: impl AsRef<[u8]>,
        value: impl AsRef<[u8]>,
    ) -> Self {
        self.with(Change { visibility: Some(copy(visibility)), ..put(family, qualifier, value) })
    }

    /// Sets a column, at the given timestamp.
    pub fn put_at(
        self,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        timestamp: u64,
        value: impl AsRef<[u8]>,
    ) -> Self {
        self.with(Change { timestamp: Some(timestamp), ..put(family, qualifier, value) })
    }

    /// Deletes a column's versions up to the server's time.
    pub fn delete(self, family: impl AsRef<[u8]>, qualifier: impl AsRef<[u8]>) -> Self {
        self.with(change(Kind::DeleteColumn, family, qualifier))
    }

    /// Deletes a column's versions with these timestamps.
    pub fn delete_versions(
        self,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        timestamps: RangeInclusive<u64>,
    ) -> Self {
        let (oldest, newest) = timestamps.into_inner();
        let delete = change(Kind::DeleteColumn, family, qualifier);
        self.with(Change { oldest, timestamp: Some(newest), ..delete })
    }

    /// Deletes a family's columns, up to the server's time.
    pub fn delete_family(self, family: impl AsRef<[u8]>) -> Self {
        self.with(change(Kind::DeleteFamily, family, ""))
    }

    /// Deletes all the row's columns, up to the server's time.
    pub fn delete_row(self) -> Self {
        self.with(change(Kind::DeleteRow, "", ""))
    }

    /// Has this mutation's puts expire `ttl` after their timestamps.
    pub fn ttl(mut self, ttl: Duration) -> Self {
        self.0.ttl = Some(millis(ttl));
        self
    }

    /// Shows this mutation's cells only to readers whose [authorizations](crate::Table::with_authorizations)
    /// satisfy `expression`, such as `admin|(audit&eu)`.
    ///
    /// Visibility is part of a column's name: a put replaces, and a column's delete deletes, only cells
    /// with the very same expression. A family's or a row's delete takes them all.
    pub fn visibility(mut self, expression: impl AsRef<[u8]>) -> Self {
        self.0.visibility = copy(expression);
        self
    }

    /// What counts against [`MAX_MUTATION_BYTES`](crate::limits::MAX_MUTATION_BYTES): for each
    /// change its row, family, qualifier, visibility and value, and 32 bytes.
    pub fn size(&self) -> usize {
        self.0.size()
    }

    fn with(mut self, change: Change) -> Self {
        self.0.changes.push(change);
        self
    }
}

/// Its parts share one allocation. The allocator is what limits batched writes.
fn put(family: impl AsRef<[u8]>, qualifier: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Change {
    let (family, qualifier) = (family.as_ref(), qualifier.as_ref());
    let mut value = Bytes::from([family, qualifier, value.as_ref()].concat());
    let (family, qualifier) = (value.split_to(family.len()), value.split_to(qualifier.len()));
    Change { kind: Kind::Put.into(), family, qualifier, value, ..Change::default() }
}

fn change(kind: Kind, family: impl AsRef<[u8]>, qualifier: impl AsRef<[u8]>) -> Change {
    Change {
        kind: kind.into(),
        family: copy(family),
        qualifier: copy(qualifier),
        ..Change::default()
    }
}

/// What must hold of a row for [`mutate_if`](crate::Table::mutate_if) to change it. It sees
/// what [`get`](crate::Table::get) would.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition(pub(crate) proto::Condition);

impl Condition {
    /// The column's newest version has this value.
    pub fn equals(
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        value: impl AsRef<[u8]>,
    ) -> Self {
        Self(proto::Condition { value: Some(copy(value)), ..Self::absent(family, qualifier).0 })
    }

    /// The column has no visible version.
    pub fn absent(family: impl AsRef<[u8]>, qualifier: impl AsRef<[u8]>) -> Self {
        let column = proto::Column { family: copy(family), qualifier: copy(qualifier) };
        Self(proto::Condition { column: Some(column), value: None })
    }
}
