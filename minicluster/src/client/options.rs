//! How a table is set up.

use std::time::Duration;

use bytes::Bytes;

use crate::schema::record::Text;
use crate::schema::{IteratorOptions, Retention, TableSettings, copy};

/// How [`create_table_with`](crate::Client::create_table_with) sets a table up.
///
/// ```
/// use std::time::Duration;
/// use minicluster::{FamilyOptions, TableOptions};
///
/// let options = TableOptions::new()
///     .splits(["g", "p"])
///     .default_family(FamilyOptions::new().max_versions(3))
///     .family("session", FamilyOptions::new().ttl(Duration::from_secs(60)));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct TableOptions {
    pub(crate) splits: Vec<Bytes>,
    pub(crate) settings: TableSettings,
}

impl TableOptions {
    /// One tablet, whose columns keep one version for ever.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts a tablet at each of these rows. Their order and repeats do not matter.
    pub fn splits(mut self, rows: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.splits.extend(rows.into_iter().map(copy));
        self
    }

    /// What families keep, unless they have options of their own.
    pub fn default_family(mut self, options: FamilyOptions) -> Self {
        self.settings.default = options.0;
        self
    }

    /// What one family keeps. A family needs no declaring to be used.
    pub fn family(mut self, name: impl AsRef<[u8]>, options: FamilyOptions) -> Self {
        self.settings.families.insert(Text(copy(name)), options.0);
        self
    }

    /// The families that have been declared with [`family`](Self::family) or by an HBase client, in order.
    pub fn families(&self) -> impl Iterator<Item = &[u8]> {
        self.settings.families.keys().map(|family| &family.0[..])
    }

    /// Adds an iterator, which runs after those added before. It sees every stored version; a family's
    /// limit applies to what it leaves.
    pub fn iterator(mut self, iterator: IteratorOptions) -> Self {
        self.settings.iterators.push(iterator);
        self
    }

    /// Removes the iterators of this name, for [`alter`](crate::Table::alter).
    pub fn without_iterator(mut self, name: &str) -> Self {
        self.settings.iterators.retain(|iterator| iterator.name != name);
        self
    }
}

/// How much of its columns' history a family keeps.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct FamilyOptions(Retention);

impl FamilyOptions {
    /// One version, for ever.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps this many versions of each column.
    pub fn max_versions(self, max_versions: u32) -> Self {
        Self(Retention { max_versions, ..self.0 })
    }

    /// Has each version expire `ttl` after its timestamp.
    pub fn ttl(self, ttl: Duration) -> Self {
        Self(Retention { ttl: Some(millis(ttl)), ..self.0 })
    }
}

pub(super) fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
