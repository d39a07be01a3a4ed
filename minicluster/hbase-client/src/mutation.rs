//! Changes to one row. Each is encoded as it is built, and checked when it is sent.

use std::time::Duration;

use bytes::Bytes;

use crate::error::{Result, error};
use crate::wire::cells::{KeyValue, Kind, LATEST, MAX_FAMILY_BYTES, check_row_key};
use crate::wire::pb::{self, mutation};

/// A [`Put`], a [`Delete`], an [`Increment`] or an [`Append`], for the operations that take any of them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Mutation {
    pub(crate) row: Bytes,
    kind: mutation::Kind,
    /// Its cells, as part of a cell block.
    pub(crate) cells: Vec<u8>,
    cell_count: u32,
    /// The timestamp of its cells that have none of their own. Without one, that is the server's time.
    timestamp: Option<u64>,
    attributes: Vec<pb::NamedBytes>,
    /// The first rule that one of its cells has broken.
    flaw: Option<&'static str>,
}

impl Mutation {
    fn new(row: &[u8], kind: mutation::Kind) -> Self {
        let row = Bytes::copy_from_slice(row);
        Self {
            row,
            kind,
            cells: Vec::new(),
            cell_count: 0,
            timestamp: None,
            attributes: Vec::new(),
            flaw: None,
        }
    }

    /// Adds a cell.
    fn with(
        mut self,
        kind: Kind,
        [family, qualifier]: [&[u8]; 2],
        timestamp: Option<u64>,
        value: &[u8],
    ) -> Self {
        if !(1..=MAX_FAMILY_BYTES).contains(&family.len()) {
            self.flaw.get_or_insert("a family's name takes 1 to 127 bytes");
        }
        self.check_timestamp(timestamp);
        let timestamp = timestamp.or(self.timestamp).unwrap_or(LATEST);
        KeyValue { row: &self.row, family, qualifier, timestamp, kind, value }
            .encode(&mut self.cells);
        Self { cell_count: self.cell_count + 1, ..self }
    }

    fn check_timestamp(&mut self, timestamp: Option<u64>) {
        if timestamp >= Some(LATEST) {
            self.flaw.get_or_insert("a timestamp has to be less than i64::MAX");
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_row(&self.row)?;
        let is_empty = self.cell_count == 0 && self.kind != mutation::Kind::Delete;
        match self.flaw.or(is_empty.then_some("only a delete can be without a column")) {
            Some(rule) => Err(error!(
                InvalidInput,
                "cannot change the row {}: {rule}",
                self.row.escape_ascii()
            )),
            None => Ok(()),
        }
    }

    /// Whether it is an increment or an append.
    pub(crate) fn is_delta(&self) -> bool {
        matches!(self.kind, mutation::Kind::Increment | mutation::Kind::Append)
    }

    /// Roughly the bytes that it adds to a request.
    pub(crate) fn size(&self) -> usize {
        self.row.len() + self.cells.len() + size_of_attributes(&self.attributes)
    }

    /// Its message, which refers to its [`cells`](Self::cells). Only an increment or an append takes the `nonce`.
    pub(crate) fn message(&self, nonce: u64) -> pb::Mutation {
        pb::Mutation {
            row: self.row.clone(),
            kind: self.kind.into(),
            cell_count: self.cell_count,
            timestamp: self.timestamp,
            attributes: self.attributes.clone(),
            nonce: if self.is_delta() { nonce } else { 0 },
            ..Default::default()
        }
    }
}

pub(crate) fn attribute(name: impl Into<String>, value: impl AsRef<[u8]>) -> pb::NamedBytes {
    pb::NamedBytes { name: name.into(), value: Bytes::copy_from_slice(value.as_ref()) }
}

pub(crate) fn size_of_attributes(attributes: &[pb::NamedBytes]) -> usize {
    attributes.iter().map(|it| it.name.len() + it.value.len()).sum()
}

pub(crate) fn check_row(row: &[u8]) -> Result<()> {
    check_row_key(row).map_err(|cause| error!(InvalidInput, "{cause}"))
}

/// Declares a kind of [`Mutation`].
macro_rules! mutation {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        #[must_use]
        pub struct $name(Mutation);

        impl $name {
            /// Starts one for `row`.
            pub fn new(row: impl AsRef<[u8]>) -> Self {
                Self(Mutation::new(row.as_ref(), mutation::Kind::$name))
            }

            /// Attaches an attribute, such as one that a coprocessor reads.
            pub fn attribute(mut self, name: impl Into<String>, value: impl AsRef<[u8]>) -> Self {
                self.0.attributes.push(attribute(name, value));
                self
            }
        }

        impl From<$name> for Mutation {
            fn from($name(mutation): $name) -> Self {
                mutation
            }
        }
    };
}

mutation! {
    /// Writes values to columns of a row.
    Put
}

impl Put {
    /// Writes a value, with the server's time as its timestamp.
    pub fn column(
        self,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        value: impl AsRef<[u8]>,
    ) -> Self {
        Self(self.0.with(Kind::Put, [family.as_ref(), qualifier.as_ref()], None, value.as_ref()))
    }

    /// Writes a value with this timestamp.
    pub fn version(
        self,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        timestamp: u64,
        value: impl AsRef<[u8]>,
    ) -> Self {
        Self(self.0.with(
            Kind::Put,
            [family.as_ref(), qualifier.as_ref()],
            Some(timestamp),
            value.as_ref(),
        ))
    }

    /// Has all its cells expire this long after their timestamps, unless their families have them expire sooner.
    pub fn ttl(self, ttl: Duration) -> Self {
        self.attribute("_ttl", i64::try_from(ttl.as_millis()).unwrap_or(i64::MAX).to_be_bytes())
    }
}

mutation! {
    /// Deletes a whole row, or only the parts of it that are named.
    ///
    /// A delete hides what has a timestamp up to the server's time. That includes a put which comes after it in the
    /// same millisecond or the same batch.
    Delete
}

impl Delete {
    /// Starts one for `row` that hides only what has a timestamp up to this one.
    pub fn up_to(row: impl AsRef<[u8]>, timestamp: u64) -> Self {
        let Self(mut delete) = Self::new(row);
        delete.check_timestamp(Some(timestamp));
        Self(Mutation { timestamp: Some(timestamp), ..delete })
    }

    /// Deletes all columns of a family.
    pub fn family(self, family: impl AsRef<[u8]>) -> Self {
        Self(self.0.with(Kind::DeleteFamily, [family.as_ref(), b""], None, b""))
    }

    /// Deletes all versions of a column, as Java's `addColumns` does.
    pub fn column(self, family: impl AsRef<[u8]>, qualifier: impl AsRef<[u8]>) -> Self {
        Self(self.0.with(Kind::DeleteColumn, [family.as_ref(), qualifier.as_ref()], None, b""))
    }

    /// Deletes the version of a column that has this timestamp.
    pub fn version(
        self,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        timestamp: u64,
    ) -> Self {
        Self(self.0.with(
            Kind::DeleteVersion,
            [family.as_ref(), qualifier.as_ref()],
            Some(timestamp),
            b"",
        ))
    }
}

mutation! {
    /// Adds to counters in a row. A counter is a big-endian `i64`, and one that does not exist is zero.
    Increment
}

impl Increment {
    /// Adds `amount` to a counter.
    pub fn column(
        self,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        amount: i64,
    ) -> Self {
        Self(self.0.with(
            Kind::Put,
            [family.as_ref(), qualifier.as_ref()],
            None,
            &amount.to_be_bytes(),
        ))
    }
}

mutation! {
    /// Adds bytes to the ends of values in a row.
    Append
}

impl Append {
    /// Adds `suffix` to a column's value.
    pub fn column(
        self,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        suffix: impl AsRef<[u8]>,
    ) -> Self {
        Self(self.0.with(Kind::Put, [family.as_ref(), qualifier.as_ref()], None, suffix.as_ref()))
    }
}
