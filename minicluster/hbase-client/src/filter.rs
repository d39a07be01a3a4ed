//! Tests that a server makes: filters for reads, and conditions for writes.

use std::ops::{Bound, RangeBounds};

use bytes::Bytes;
use prost::Message;

use crate::wire::filter::{self as pb, Object, Operator, PACKAGE, list};
use crate::wire::pb::{Condition as ConditionMessage, condition};

pub(crate) fn object(class: &str, body: &impl Message) -> Object {
    Object { class: format!("{PACKAGE}{class}"), body: body.encode_to_vec().into() }
}

fn copy(bytes: impl AsRef<[u8]>) -> Bytes {
    Bytes::copy_from_slice(bytes.as_ref())
}

pub(crate) fn key(bytes: impl AsRef<[u8]>) -> pb::Key {
    pb::Key { key: Some(copy(bytes)) }
}

pub(crate) fn binary(operand: impl AsRef<[u8]>) -> Object {
    object("BinaryComparator", &pb::Operand { operand: key(operand) })
}

pub(crate) fn binary_prefix(operand: impl AsRef<[u8]>) -> Object {
    object("BinaryPrefixComparator", &pb::Operand { operand: key(operand) })
}

pub(crate) fn regex(pattern: String, ignores_case: bool) -> Object {
    // These are the flags of Java's `Pattern`.
    const CASE_INSENSITIVE: u32 = 2;
    const DOT_MATCHES_ALL: u32 = 32;
    let regex = pb::RegexString {
        pattern,
        flags: DOT_MATCHES_ALL | if ignores_case { CASE_INSENSITIVE } else { 0 },
        charset: "UTF-8".into(),
        engine: Some("JAVA".into()),
    };
    object("RegexStringComparator", &regex)
}

/// A test of stored bytes, for a [`Filter`]. Bytes are compared one by one, as unsigned numbers.
#[derive(Clone, Debug)]
pub struct Comparison(pb::Comparison);

impl Comparison {
    /// The stored bytes are these.
    pub fn equal(operand: impl AsRef<[u8]>) -> Self {
        Self::new(Operator::Equal, binary(operand))
    }

    /// The stored bytes are not these.
    pub fn not_equal(operand: impl AsRef<[u8]>) -> Self {
        Self::new(Operator::NotEqual, binary(operand))
    }

    /// The stored bytes sort before these.
    pub fn less(operand: impl AsRef<[u8]>) -> Self {
        Self::new(Operator::Less, binary(operand))
    }

    /// The stored bytes do not sort after these.
    pub fn less_or_equal(operand: impl AsRef<[u8]>) -> Self {
        Self::new(Operator::LessOrEqual, binary(operand))
    }

    /// The stored bytes sort after these.
    pub fn greater(operand: impl AsRef<[u8]>) -> Self {
        Self::new(Operator::Greater, binary(operand))
    }

    /// The stored bytes do not sort before these.
    pub fn greater_or_equal(operand: impl AsRef<[u8]>) -> Self {
        Self::new(Operator::GreaterOrEqual, binary(operand))
    }

    /// The stored bytes start with these.
    pub fn starts_with(prefix: impl AsRef<[u8]>) -> Self {
        Self::new(Operator::Equal, binary_prefix(prefix))
    }

    /// Some part of the stored text matches this regular expression, in Java's syntax.
    pub fn regex(pattern: impl Into<String>) -> Self {
        Self::new(Operator::Equal, regex(pattern.into(), false))
    }

    fn new(operator: Operator, comparator: Object) -> Self {
        Self(pb::Comparison { operator: operator.into(), comparator: Some(comparator) })
    }
}

/// One of HBase's standard filters, which a server applies to a [`Get`](crate::Get) or a [`Scan`](crate::Scan).
#[derive(Clone, Debug)]
pub struct Filter(pub(crate) Object);

impl Filter {
    /// Keeps the rows whose keys pass. It is a `RowFilter`. For a prefix, [`Scan::prefix`](crate::Scan::prefix) is faster.
    pub fn row(comparison: Comparison) -> Self {
        Self::comparing("RowFilter", comparison)
    }

    /// Keeps the cells whose qualifiers pass. It is a `QualifierFilter`.
    pub fn qualifier(comparison: Comparison) -> Self {
        Self::comparing("QualifierFilter", comparison)
    }

    /// Keeps the cells whose values pass. It is a `ValueFilter`.
    pub fn value(comparison: Comparison) -> Self {
        Self::comparing("ValueFilter", comparison)
    }

    /// Keeps the rows in which this column exists and its newest value passes. The read has to include the column.
    /// It is a `SingleColumnValueFilter`.
    pub fn column_value(
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        comparison: Comparison,
    ) -> Self {
        let test = pb::ColumnValue {
            family: copy(family),
            qualifier: copy(qualifier),
            operator: comparison.0.operator,
            comparator: comparison.0.comparator,
            filter_if_missing: true,
            latest_version_only: true,
        };
        Self(object("SingleColumnValueFilter", &test))
    }

    /// Keeps the cells whose qualifiers start with `prefix`. It is a `ColumnPrefixFilter`.
    pub fn column_prefix(prefix: impl AsRef<[u8]>) -> Self {
        Self(object("ColumnPrefixFilter", &key(prefix)))
    }

    /// Keeps the cells whose qualifiers are in `range`. It is a `ColumnRangeFilter`.
    pub fn column_range<K: AsRef<[u8]>>(range: impl RangeBounds<K>) -> Self {
        let [(min, includes_min), (max, includes_max)] = [range.start_bound(), range.end_bound()]
            .map(|bound| match bound {
                Bound::Included(qualifier) => (Some(copy(qualifier)), true),
                Bound::Excluded(qualifier) => (Some(copy(qualifier)), false),
                Bound::Unbounded => (None, true),
            });
        Self(object("ColumnRangeFilter", &pb::ColumnRange { min, includes_min, max, includes_max }))
    }

    /// Keeps `limit` columns of each row, after the first `offset`. It is a `ColumnPaginationFilter`.
    pub fn column_page(offset: u32, limit: u32) -> Self {
        let [offset, limit] = [offset, limit].map(|count| count.try_into().unwrap_or(i32::MAX));
        Self(object(
            "ColumnPaginationFilter",
            &pb::ColumnPagination { limit, offset, first_qualifier: None },
        ))
    }

    /// Keeps the first cell of each row. It is a `FirstKeyOnlyFilter`.
    pub fn first_key_only() -> Self {
        Self(object("FirstKeyOnlyFilter", &()))
    }

    /// Empties every value. It is a `KeyOnlyFilter`.
    pub fn key_only() -> Self {
        Self(object("KeyOnlyFilter", &pb::KeyOnly { length_as_value: false }))
    }

    /// Keeps what all of the `filters` keep. It is a `FilterList`, which keeps everything if it is empty.
    pub fn all(filters: impl IntoIterator<Item = Self>) -> Self {
        Self::list(list::Kind::MustPassAll, filters)
    }

    /// Keeps what any of the `filters` keeps. It is a `FilterList`, which keeps everything if it is empty.
    pub fn any(filters: impl IntoIterator<Item = Self>) -> Self {
        Self::list(list::Kind::MustPassOne, filters)
    }

    fn comparing(class: &str, Comparison(comparison): Comparison) -> Self {
        Self(object(class, &pb::Comparing { comparison }))
    }

    fn list(kind: list::Kind, filters: impl IntoIterator<Item = Self>) -> Self {
        let filters = filters.into_iter().map(|filter| filter.0).collect();
        Self(object("FilterList", &pb::List { kind: kind.into(), filters }))
    }

    pub(crate) fn encode(&self) -> Bytes {
        self.0.encode_to_vec().into()
    }
}

/// What a row has to be like for a [check-and-mutate](crate::Table::check_and_mutate) to apply.
#[derive(Clone, Debug)]
pub struct Condition(ConditionMessage);

impl Condition {
    /// The column's newest value is this one. To HBase, an empty value is the same as none.
    pub fn equals(
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        value: impl AsRef<[u8]>,
    ) -> Self {
        Self(ConditionMessage {
            family: copy(family),
            qualifier: copy(qualifier),
            comparison: condition::Comparison::Equal.into(),
            comparator: Some(binary(value).encode_to_vec().into()),
            ..Default::default()
        })
    }

    /// The column does not exist, or its newest value is empty.
    pub fn absent(family: impl AsRef<[u8]>, qualifier: impl AsRef<[u8]>) -> Self {
        Self::equals(family, qualifier, "")
    }

    /// The filter keeps at least one of the row's cells.
    pub fn matches(filter: Filter) -> Self {
        Self(ConditionMessage { filter: Some(filter.encode()), ..Default::default() })
    }

    pub(crate) fn on(self, row: Bytes) -> ConditionMessage {
        ConditionMessage { row, ..self.0 }
    }
}
