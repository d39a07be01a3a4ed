//! The filters that the language has, and the arguments that each takes.

use std::collections::{BTreeSet, VecDeque};

use bytes::Bytes;
use prost::Message;

use super::mistake;
use crate::error::Result;
use crate::filter::{Filter, binary, binary_prefix, object, regex};
use crate::wire::filter::{self as pb, Object, Operator};

/// A filter's class, and the function that reads its arguments and returns its message.
pub(super) type Builder = (&'static str, fn(&mut Call<'_>) -> Result<Vec<u8>>);

const FILTERS: [Builder; 19] = [
    ("ColumnCountGetFilter", |call| encode(pb::Limit { limit: call.count("a limit")?.into() })),
    ("ColumnPaginationFilter", column_pagination),
    ("ColumnPrefixFilter", |call| key(call, "a prefix")),
    ("ColumnRangeFilter", column_range),
    ("ColumnValueFilter", |call| encode(column_value(call)?)),
    ("DependentColumnFilter", dependent_column),
    ("FamilyFilter", comparing),
    ("FirstKeyOnlyFilter", |_| encode(())),
    ("InclusiveStopFilter", |call| key(call, "a row")),
    ("KeyOnlyFilter", |call| {
        encode(pb::KeyOnly { length_as_value: call.has_more() && call.flag()? })
    }),
    ("MultipleColumnPrefixFilter", column_prefixes),
    ("PageFilter", |call| encode(pb::Limit { limit: call.number("a page's size", i64::MAX)? })),
    ("PrefixFilter", |call| key(call, "a prefix")),
    ("QualifierFilter", comparing),
    ("RowFilter", comparing),
    ("SingleColumnValueExcludeFilter", |call| {
        encode(pb::SingleColumnValueExclude { test: single_column_value(call)? })
    }),
    ("SingleColumnValueFilter", |call| encode(single_column_value(call)?)),
    ("TimestampsFilter", timestamps),
    ("ValueFilter", comparing),
];

pub(super) fn find(name: &[u8]) -> Result<Builder, String> {
    FILTERS.into_iter().find(|(known, _)| known.as_bytes() == name).ok_or_else(|| {
        let (name, known) = (name.escape_ascii().to_string(), FILTERS.map(|(name, _)| name));
        format!("there is no filter {name:.100}; the language has {}", known.join(", "))
    })
}

fn encode(message: impl Message) -> Result<Vec<u8>> {
    Ok(message.encode_to_vec())
}

fn key(call: &mut Call<'_>, what: &str) -> Result<Vec<u8>> {
    encode(pb::Key { key: Some(call.bytes(what)?) })
}

fn comparing(call: &mut Call<'_>) -> Result<Vec<u8>> {
    encode(pb::Comparing { comparison: call.comparison(Order::OnlyOfBytes)? })
}

fn column_pagination(call: &mut Call<'_>) -> Result<Vec<u8>> {
    let (limit, offset) = (call.count("a limit")?, call.count("an offset")?);
    encode(pb::ColumnPagination { limit, offset, first_qualifier: None })
}

fn column_range(call: &mut Call<'_>) -> Result<Vec<u8>> {
    let mut bound = || -> Result<_> {
        Ok((Some(call.bytes("a qualifier")?).filter(|it| !it.is_empty()), call.flag()?))
    };
    let ((min, includes_min), (max, includes_max)) = (bound()?, bound()?);
    encode(pb::ColumnRange { min, includes_min, max, includes_max })
}

fn column_prefixes(call: &mut Call<'_>) -> Result<Vec<u8>> {
    let mut prefixes = BTreeSet::new();
    while call.has_more() {
        let at = call.position();
        if !prefixes.insert(call.bytes("a prefix")?) {
            return Err(mistake(at, "this prefix is repeated"));
        }
    }
    encode(pb::Keys { keys: prefixes.into_iter().collect() })
}

fn timestamps(call: &mut Call<'_>) -> Result<Vec<u8>> {
    let mut timestamps = Vec::new();
    while call.has_more() {
        timestamps.push(call.number("a timestamp", i64::MAX)?);
    }
    encode(pb::Timestamps { timestamps, can_hint: false })
}

fn column_value(call: &mut Call<'_>) -> Result<pb::ColumnValue> {
    let (family, qualifier) = (call.bytes("a family")?, call.bytes("a qualifier")?);
    let pb::Comparison { operator, comparator } = call.comparison(Order::OnlyOfBytes)?;
    Ok(pb::ColumnValue { family, qualifier, operator, comparator, ..Default::default() })
}

fn single_column_value(call: &mut Call<'_>) -> Result<pb::ColumnValue> {
    let test = column_value(call)?;
    let (filter_if_missing, latest_version_only) =
        if call.has_more() { (call.flag()?, call.flag()?) } else { (false, true) };
    Ok(pb::ColumnValue { filter_if_missing, latest_version_only, ..test })
}

fn dependent_column(call: &mut Call<'_>) -> Result<Vec<u8>> {
    let (family, qualifier) = (call.bytes("a family")?, call.bytes("a qualifier")?);
    let drops_column = call.has_more() && call.flag()?;
    let comparison = if call.has_more() {
        call.comparison(Order::OfAnything)?
    } else {
        pb::Comparison { operator: Operator::NoOp.into(), comparator: None }
    };
    encode(pb::DependentColumn { comparison, family, qualifier, drops_column })
}

/// Which comparators a filter lets an operator such as `<` go with.
#[derive(PartialEq)]
enum Order {
    OnlyOfBytes,
    OfAnything,
}

pub(super) enum Argument<'a> {
    /// Without its quotes.
    Quoted(Vec<u8>),
    Bare(&'a [u8]),
}

/// A filter's name and arguments, as they were written.
pub(super) struct Call<'a> {
    builder: Builder,
    /// Those that have not been read yet, each with its position.
    arguments: VecDeque<(usize, Argument<'a>)>,
    /// The position of the closing parenthesis.
    end: usize,
}

impl<'a> Call<'a> {
    pub(super) fn new(builder: Builder, arguments: Vec<(usize, Argument<'a>)>, end: usize) -> Self {
        Self { builder, arguments: arguments.into(), end }
    }

    pub(super) fn into_filter(mut self) -> Result<Filter> {
        let (class, build) = self.builder;
        let body = build(&mut self)?.into();
        if self.has_more() {
            return Err(mistake(
                self.position(),
                format_args!("{class} takes no further argument"),
            ));
        }
        Ok(Filter(Object { class: format!("{}{class}", pb::PACKAGE), body }))
    }

    fn has_more(&self) -> bool {
        !self.arguments.is_empty()
    }

    /// That of the next argument.
    fn position(&self) -> usize {
        self.arguments.front().map_or(self.end, |(at, _)| *at)
    }

    fn bytes(&mut self, what: &str) -> Result<Bytes> {
        let at = self.position();
        match self.arguments.pop_front() {
            Some((_, Argument::Quoted(bytes))) => Ok(bytes.into()),
            _ => Err(mistake(at, format_args!("expected {what} in single quotes"))),
        }
    }

    fn word<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let at = self.position();
        let value = match self.arguments.pop_front() {
            Some((_, Argument::Bare(word))) => str::from_utf8(word).ok().and_then(read),
            _ => None,
        };
        value.ok_or_else(|| mistake(at, format_args!("expected {what}, without quotes")))
    }

    fn flag(&mut self) -> Result<bool> {
        self.word("true or false", |word| word.to_ascii_lowercase().parse().ok())
    }

    fn number(&mut self, what: &str, most: i64) -> Result<i64> {
        self.word(&format!("{what} from 0 to {most}"), |word| {
            // To HBase a sign without digits is zero.
            let word = if word == "-" { "0" } else { word };
            word.parse().ok().filter(|number| (0..=most).contains(number) && !word.starts_with('+'))
        })
    }

    fn count(&mut self, what: &str) -> Result<i32> {
        self.number(what, i32::MAX.into()).map(|count| count as i32)
    }

    fn comparison(&mut self, order: Order) -> Result<pb::Comparison> {
        let operator = self.word("one of <, <=, =, !=, >= and >", |word| match word {
            "<" => Some(Operator::Less),
            "<=" => Some(Operator::LessOrEqual),
            "=" => Some(Operator::Equal),
            "!=" => Some(Operator::NotEqual),
            ">=" => Some(Operator::GreaterOrEqual),
            ">" => Some(Operator::Greater),
            _ => None,
        })?;
        let (at, written) = (self.position(), self.bytes("a comparator")?);
        let mut parts = written.splitn(2, |byte| *byte == b':');
        let text = |operand| String::from_utf8_lossy(operand).into_owned();
        let (comparator, is_of_bytes) = match parts.next().zip(parts.next()) {
            Some((b"binary", operand)) => (binary(operand), true),
            Some((b"binaryprefix", operand)) => (binary_prefix(operand), true),
            Some((b"regexstring", operand)) => (regex(text(operand), false), false),
            Some((b"regexstringnocase", operand)) => (regex(text(operand), true), false),
            Some((b"substring", operand)) => {
                (object("SubstringComparator", &pb::Substring { substring: text(operand) }), false)
            }
            _ => {
                let cause = "a comparator starts with binary:, binaryprefix:, regexstring:, \
                    regexstringnocase: or substring:";
                return Err(mistake(at, cause));
            }
        };
        let is_ordering = !matches!(operator, Operator::Equal | Operator::NotEqual);
        if is_ordering && !is_of_bytes && order == Order::OnlyOfBytes {
            return Err(mistake(at, "this comparator goes only with = and !="));
        }
        Ok(pb::Comparison { operator: operator.into(), comparator: Some(comparator) })
    }
}
