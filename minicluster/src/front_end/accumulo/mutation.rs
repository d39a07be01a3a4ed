//! A mutation as Accumulo's clients send it, and the constraints that it has to meet.

use std::time::Duration;

use bytes::Bytes;

use super::catalog::{Catalog, Table, User};
use super::data_input::DataInput;
use super::host::Hosts;
use super::key::TabletId;
use crate::error::Result;
use crate::front_end::thrift_codec::Struct;
use crate::rpc::proto::change::Kind;
use crate::rpc::proto::{Change, Mutation};
use crate::schema::limits;

/// The one constraint that needs no Java. Clients put it on every new table. It has two names.
const KEY_SIZE_CONSTRAINTS: [&str; 2] = [
    "org.apache.accumulo.core.data.constraints.DefaultKeySizeConstraint",
    "org.apache.accumulo.core.constraints.DefaultKeySizeConstraint",
];
const MAX_KEY_BYTES: usize = 1 << 20;
/// The class in whose name a server objects to a mutation itself.
const SYSTEM_CONSTRAINT: &str = "org.apache.accumulo.tserver.constraints.SystemConstraint";
/// A client would have given up by then.
const HOST_TIMEOUT: Duration = Duration::from_secs(120);

/// Decodes a `TMutation`.
pub(super) fn decode(mut fields: Struct) -> Result<Mutation> {
    // Each belongs to one change. If several could share one, a short message could stand for any size.
    let mut large_values =
        Vec::from_iter(fields.take::<Vec<Bytes>>(3).into_iter().flatten().map(Some));
    let row = fields.take(1);
    let data = &mut DataInput::new("a mutation", fields.take(2).unwrap_or_default());
    let count = fields.take::<i32>(4).filter(|count| *count >= 0);
    let (row, count) = row.zip(count).ok_or_else(|| data.malformed())?;
    let change = |_| {
        let (family, qualifier, visibility) = (data.text()?, data.text()?, Some(data.text()?));
        let timestamp = data.optional(DataInput::vlong)?.map(i64::cast_unsigned);
        let kind = if data.boolean()? { Kind::DeleteColumn } else { Kind::Put }.into();
        let value = match data.vlong()? {
            len @ 0.. => data.take(len)?,
            index => large_values
                .get_mut(!index as usize)
                .and_then(Option::take)
                .ok_or_else(|| data.malformed())?,
        };
        Ok(Change { kind, family, qualifier, visibility, timestamp, value, oldest: 0 })
    };
    Ok(Mutation {
        row,
        changes: (0..count).map(change).collect::<Result<_>>()?,
        ..Mutation::default()
    })
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Violation {
    pub(super) class: String,
    pub(super) code: i16,
    pub(super) description: String,
}

impl Violation {
    pub(super) fn of_system(code: i16, description: impl ToString) -> Self {
        Self { class: SYSTEM_CONSTRAINT.into(), code, description: description.to_string() }
    }

    /// A `TConstraintViolationSummary`.
    pub(super) fn summary(self, count: i64) -> Struct {
        Struct::default()
            .with(1, self.class)
            .with(2, self.code)
            .with(3, self.description)
            .with(4, count)
    }
}

/// Who writes where.
pub(super) struct Destination<'a> {
    pub(super) table: &'a Table,
    pub(super) tablet: &'a TabletId,
    pub(super) user: &'a User,
}

impl Destination<'_> {
    /// Returns the violations of each mutation.
    pub(super) async fn check(
        &self,
        mutations: &[Mutation],
        hosts: &Hosts,
        catalog: &Catalog,
    ) -> Result<Vec<Vec<Violation>>> {
        let constraints = self.table.configuration().constraints().into_iter();
        let (native, hosted): (Vec<_>, Vec<_>) =
            constraints.partition(|it| KEY_SIZE_CONSTRAINTS.contains(it));
        let mut all = vec![Vec::new(); mutations.len()];
        if !hosted.is_empty() {
            let mut job = hosts.job(&hosted.join(", "), Some(HOST_TIMEOUT), catalog).await?;
            all = job.check_constraints(&hosted, self.tablet, self.user, mutations).await?;
        }
        let rows = self.tablet.rows();
        for (mutation, violations) in mutations.iter().zip(&mut all) {
            violations.extend(native.iter().flat_map(|class| check_key_sizes(class, mutation)));
            if !rows.contains(&mutation.row) {
                *violations = vec![Violation::of_system(-1, "Mutation outside of tablet extent")];
            } else if violations.is_empty() {
                violations.extend(
                    check_limits(mutation).err().map(|error| Violation::of_system(-2, error)),
                );
            }
        }
        Ok(all)
    }
}

fn check_key_sizes(class: &str, mutation: &Mutation) -> impl Iterator<Item = Violation> {
    let is_too_large = |change: &&Change| {
        let column =
            change.family.len() + change.qualifier.len() + mutation.visibility_of(change).len();
        mutation.row.len() + column > MAX_KEY_BYTES
    };
    let violation = || Violation {
        class: class.into(),
        code: 1,
        description: "Key was larger than 1MB".into(),
    };
    mutation.changes.iter().filter(is_too_large).map(move |_| violation())
}

/// The cluster's own limits. As in Accumulo, a visibility need not be well formed.
fn check_limits(mutation: &Mutation) -> Result<()> {
    limits::check("row", mutation.row.len(), limits::MAX_ROW_BYTES)?;
    for change in &mutation.changes {
        limits::check_column(&change.family, &change.qualifier)?;
        limits::check(
            "visibility",
            mutation.visibility_of(change).len(),
            limits::MAX_VISIBILITY_BYTES,
        )?;
        limits::check("value", change.value.len(), limits::MAX_VALUE_BYTES)?;
    }
    limits::check("mutation", mutation.size(), limits::MAX_MUTATION_BYTES)
}
