//! Which server-side iterator to run, and how: what a scan or a table's record says.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::record::Text;
use super::{Columns, copy, limits};
use crate::error::{Result, error};

/// When a table's iterator runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum IteratorScope {
    /// On every read. What is stored does not change.
    Scan,
    /// As a memtable is written to a file.
    Flush,
    /// As files are merged.
    Compaction,
}

/// What a [regular expression](IteratorOptions::regex) is matched against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "they are the fields of a cell")]
pub enum CellPart {
    Row,
    Family,
    Qualifier,
    Value,
}

/// How a cell's value must [compare](IteratorOptions::value) with a given one, byte by byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Comparison {
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    GreaterOrEqual,
    Greater,
}

impl CellPart {
    pub(crate) const OPTIONS: [(Self, &str); 4] = [
        (Self::Row, "row"),
        (Self::Family, "family"),
        (Self::Qualifier, "qualifier"),
        (Self::Value, "value"),
    ];
}

impl Comparison {
    pub(crate) const OPTIONS: [(Self, &str); 6] = [
        (Self::Less, "<"),
        (Self::LessOrEqual, "<="),
        (Self::Equal, "=="),
        (Self::NotEqual, "!="),
        (Self::GreaterOrEqual, ">="),
        (Self::Greater, ">"),
    ];
}

/// A server-side iterator with its options, for a [scan](crate::Scan::iterator) or a
/// [table](crate::TableOptions::iterator). An unknown name or a bad option is refused there.
///
/// ```
/// use minicluster::{IteratorOptions, MiniCluster, TableOptions};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> minicluster::Result<()> {
/// # let cluster = MiniCluster::builder().start().await?;
/// let options = TableOptions::new().iterator(IteratorOptions::sum().family("hits"));
/// let pages = cluster.client().create_table_with("pages", options).await?;
/// pages.put("/home", "hits", "today", "2").await?;
/// pages.put("/home", "hits", "today", "3").await?;
/// assert_eq!(pages.get("/home", "hits", "today").await?.unwrap(), "5");
/// # cluster.shutdown().await
/// # }
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct IteratorOptions {
    pub(crate) name: String,
    pub(crate) options: BTreeMap<String, Text>,
    pub(crate) columns: Columns,
    pub(crate) scopes: BTreeSet<IteratorScope>,
}

impl IteratorOptions {
    /// The iterator that was [registered](crate::Builder::iterator) as `name`, or a built-in one.
    pub fn named(name: impl Into<String>) -> Self {
        let scopes = [IteratorScope::Scan, IteratorScope::Flush, IteratorScope::Compaction].into();
        Self { name: name.into(), options: BTreeMap::new(), columns: Columns::default(), scopes }
    }

    /// Keeps the cells in whose `part` the `pattern` is found. Anchor it with `^` and `$` to match the
    /// whole. The syntax is the `regex` crate's, without `\p{…}` classes.
    pub fn regex(part: CellPart, pattern: &str) -> Self {
        Self::named("regex").option(CellPart::OPTIONS[part as usize].1, pattern)
    }

    /// Keeps the cells whose value compares with `value` in this way.
    pub fn value(comparison: Comparison, value: impl AsRef<[u8]>) -> Self {
        Self::named("value").option(Comparison::OPTIONS[comparison as usize].1, value)
    }

    /// Drops the cells whose timestamps are at least `age` old.
    pub fn age_off(age: Duration) -> Self {
        Self::named("age-off").option("millis", age.as_millis().to_string())
    }

    /// Replaces each column's versions with their sum, at the newest one's timestamp. Values are 64-bit
    /// integers in decimal, or with `.option("encoding", "big-endian")` in eight bytes.
    pub fn sum() -> Self {
        Self::named("sum")
    }

    /// Like [`sum`](Self::sum), with the least.
    pub fn min() -> Self {
        Self::named("min")
    }

    /// Like [`sum`](Self::sum), with the greatest.
    pub fn max() -> Self {
        Self::named("max")
    }

    /// Sets an option.
    pub fn option(mut self, name: impl Into<String>, value: impl AsRef<[u8]>) -> Self {
        self.options.insert(name.into(), Text(copy(value)));
        self
    }

    /// Shows the iterator this family. Once any is chosen, other columns pass it by.
    pub fn family(mut self, family: impl AsRef<[u8]>) -> Self {
        self.columns.add(copy(family), None);
        self
    }

    /// Like [`family`](Self::family), for one column.
    pub fn column(mut self, family: impl AsRef<[u8]>, qualifier: impl AsRef<[u8]>) -> Self {
        self.columns.add(copy(family), Some(copy(qualifier)));
        self
    }

    /// Has a table's iterator run only in these scopes, and not in all.
    pub fn scopes(self, scopes: impl IntoIterator<Item = IteratorScope>) -> Self {
        Self { scopes: scopes.into_iter().collect(), ..self }
    }

    /// An option's value, if it is set.
    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.options.get(name).map(|value| &value.0[..])
    }

    /// Parses an option. Fails, naming it, if it is missing or malformed.
    pub fn parse<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T> {
        let value =
            self.get(name).ok_or_else(|| error!(InvalidInput, "the option {name:?} is missing"))?;
        let invalid =
            |cause: &dyn Display| error!(InvalidInput, "the option {name:?} is invalid: {cause}");
        str::from_utf8(value).map_err(|e| invalid(&e))?.parse().map_err(|e| invalid(&e))
    }

    /// Checks what does not depend on the iterators themselves.
    pub(crate) fn validate_all(all: &[Self]) -> Result<()> {
        /// About what a name or a value adds to a record besides its bytes.
        const OVERHEAD: usize = 8;
        let mut size = 0;
        for Self { name, options, columns, scopes } in all {
            if scopes.is_empty() {
                return Err(error!(InvalidInput, "the iterator {name:?} has no scope"));
            }
            let options = options.iter().map(|(name, value)| name.len() + value.0.len());
            let columns = columns.iter().map(|(f, q)| f.len() + q.map_or(0, |q| q.len()));
            size += options
                .chain(columns)
                .chain([name.len(), 64])
                .map(|len| len + OVERHEAD)
                .sum::<usize>();
        }
        limits::check("list of iterators", size, limits::MAX_ITERATOR_BYTES)
    }
}
