//! What many calls take: rows, columns, timestamps and attributes.

use std::collections::BTreeMap;

use bytes::Bytes;
use minicluster_hbase_client::wire::cells::{LATEST, check_row_key};
use minicluster_hbase_client::wire::pb::TableName;

use super::budget::cost;
use super::exception::{Answer, Exception};
use crate::front_end::thrift_codec::{Field, Map, Struct};

/// The fields of a struct that a client has sent. Most are numbered from one, and are read in that order.
pub(super) struct Arguments {
    fields: Struct,
    last: i16,
}

impl From<Struct> for Arguments {
    fn from(fields: Struct) -> Self {
        Self { fields, last: 0 }
    }
}

impl Arguments {
    /// The next field, if it has been sent.
    pub(super) fn optional<T: Field>(&mut self) -> Option<T> {
        self.last += 1;
        self.fields.take(self.last)
    }

    /// The next field. Java has `null` for one that has not been sent, and fails on that.
    pub(super) fn required<T: Field>(&mut self, name: &str) -> Answer<T> {
        self.optional().ok_or_else(|| Exception::Internal(format!("{name} is missing")))
    }

    /// The next field. One that has not been sent is zero, false or empty.
    pub(super) fn or_default<T: Field + Default>(&mut self) -> T {
        self.optional().unwrap_or_default()
    }

    pub(super) fn skip(&mut self, fields: i16) {
        self.last += fields;
    }

    pub(super) fn structs(&mut self, name: &str) -> Answer<impl Iterator<Item = Self> + use<>> {
        Ok(self.required::<Vec<Struct>>(name)?.into_iter().map(Self::from))
    }

    pub(super) fn table_name(&mut self) -> Answer<String> {
        let name: String = self.required("the table's name")?;
        TableName::check(&name).map(|()| name).map_err(Exception::Invalid)
    }

    pub(super) fn row(&mut self) -> Answer<Bytes> {
        checked_row(self.required("the row")?)
    }

    pub(super) fn column(&mut self) -> Answer<Column> {
        self.required("the column").map(Column::parse)
    }

    pub(super) fn columns(&mut self) -> Columns {
        Columns::of(self.or_default::<Vec<Bytes>>().into_iter().map(Column::parse))
    }

    pub(super) fn timestamp(&mut self) -> Timestamp {
        Timestamp(self.or_default())
    }

    pub(super) fn attributes(&mut self) -> Attributes {
        Attributes(self.optional().map_or_else(Vec::new, |Map(entries)| entries))
    }
}

pub(super) fn checked_row(row: Bytes) -> Answer<Bytes> {
    check_row_key(&row).map(|()| row).map_err(Exception::Invalid)
}

#[derive(Clone, Copy)]
pub(super) struct Timestamp(pub(super) i64);

impl Timestamp {
    /// What a call without a timestamp has.
    pub(super) const LATEST: Self = Self(LATEST as i64);

    /// Returns nothing for [`LATEST`](Self::LATEST).
    pub(super) fn checked(self) -> Answer<Option<u64>> {
        let negative = |_| Exception::invalid(format_args!("the timestamp {} is negative", self.0));
        Ok(Some(u64::try_from(self.0).map_err(negative)?).filter(|it| *it != LATEST))
    }
}

/// `family:qualifier`, or a whole family. `family:` is the column whose qualifier is empty.
#[derive(Clone)]
pub(super) struct Column {
    pub(super) family: Bytes,
    pub(super) qualifier: Option<Bytes>,
}

impl Column {
    pub(super) fn parse(name: Bytes) -> Self {
        match name.iter().position(|byte| *byte == b':') {
            Some(at) => Self { family: name.slice(..at), qualifier: Some(name.slice(at + 1..)) },
            None => Self { family: name, qualifier: None },
        }
    }

    /// The family and the qualifier, for a call that cannot take a whole family.
    pub(super) fn single(self) -> Result<(Bytes, Bytes), String> {
        let Self { family, qualifier } = self;
        let cause = || {
            format!("the column '{}' is not of the form family:qualifier", family.escape_ascii())
        };
        qualifier.ok_or_else(cause).map(|qualifier| (family, qualifier))
    }
}

/// What a read asks for, by family. A family without qualifiers is wanted whole.
#[derive(Default)]
pub(super) struct Columns(BTreeMap<Bytes, Vec<Bytes>>);

impl Columns {
    /// If a family is named both whole and by its columns, the later counts.
    pub(super) fn of(columns: impl IntoIterator<Item = Column>) -> Self {
        let mut families = BTreeMap::<_, Vec<_>>::new();
        for Column { family, qualifier } in columns {
            let qualifiers = families.entry(family).or_default();
            match qualifier {
                Some(qualifier) => qualifiers.push(qualifier),
                None => qualifiers.clear(),
            }
        }
        Self(families)
    }

    pub(super) fn cost(&self) -> usize {
        self.0.keys().chain(self.0.values().flatten()).map(|name| cost([name])).sum()
    }

    /// Adds them to a get or a scan, by its two methods for that.
    pub(super) fn add_to<T>(
        &self,
        read: T,
        family: impl Fn(T, Bytes) -> T,
        column: impl Fn(T, Bytes, Bytes) -> T,
    ) -> T {
        self.0.iter().fold(read, |read, (name, qualifiers)| match &qualifiers[..] {
            [] => family(read, name.clone()),
            named => named.iter().fold(read, |read, it| column(read, name.clone(), it.clone())),
        })
    }
}

pub(super) struct Attributes(Vec<(String, Bytes)>);

impl Attributes {
    pub(super) fn cost(&self) -> usize {
        self.0.iter().map(|(name, value)| cost([name.as_bytes(), value])).sum()
    }

    /// Adds them to an operation, by its method for that.
    pub(super) fn add_to<T>(&self, operation: T, attribute: impl Fn(T, String, Bytes) -> T) -> T {
        self.0
            .iter()
            .cloned()
            .fold(operation, |operation, (name, value)| attribute(operation, name, value))
    }
}
