//! Builds a tree of rules from a request's bytes, and refuses what HBase's constructors refuse.

use std::collections::BTreeSet;
use std::fmt::Display;

use bytes::Bytes;
use prost::Message;

use super::columns::{
    ColumnCount, ColumnPagination, ColumnPrefixes, ColumnRange, Family, FirstKey, Qualifier,
    Timestamps,
};
use super::comparator::Comparison;
use super::fuzzy::FuzzyRow;
use super::lists::{All, Any, Empty};
use super::pattern::Allowance;
use super::ranges::MultiRowRange;
use super::rows::{InclusiveStop, Nothing, Page, Prefix, RandomRow, Row};
use super::rule::{Direction, Rule};
use super::values::{Column, ColumnValue, DependentColumn, KeyOnly, SingleColumnValue, Value};
use super::wrappers::{Skip, WhileMatch, Wrapper};
use super::{Exception, Result, pb};

/// Rules call each other recursively, so this bounds the stack.
pub(super) const MAX_DEPTH: usize = 100;

pub(super) fn filter(message: Bytes, direction: Direction, seed: u64) -> Result<Box<dyn Rule>> {
    let mut decoder =
        Decoder { random: fastrand::Rng::with_seed(seed), patterns: Allowance::new() };
    decoder.rule(&parse(message)?, direction, 1)
}

pub(super) fn parse(message: Bytes) -> Result<pb::Object> {
    pb::Object::decode(message)
        .map_err(|error| Exception::invalid(format!("malformed filter or comparator: {error}")))
}

/// Reading a filter or a comparator, with errors that name its class.
pub(super) trait ReadObject {
    /// The class's name, if it is one of HBase's own.
    fn standard_class(&self) -> Option<&str>;
    fn read<M: Message + Default>(&self) -> Result<M>;
    fn invalid(&self, cause: impl Display) -> Exception;

    fn unsigned(&self, what: &str, number: impl Into<i64>) -> Result<u64> {
        let number = number.into();
        u64::try_from(number).map_err(|_| self.invalid(format!("the {what} {number} is negative")))
    }

    fn limit(&self) -> Result<u64> {
        self.unsigned("limit", self.read::<pb::Limit>()?.limit)
    }
}

impl ReadObject for pb::Object {
    fn standard_class(&self) -> Option<&str> {
        self.class.strip_prefix(pb::PACKAGE)
    }

    fn read<M: Message + Default>(&self) -> Result<M> {
        M::decode(self.body.clone()).map_err(|error| self.invalid(error))
    }

    fn invalid(&self, cause: impl Display) -> Exception {
        Exception::invalid(format!("malformed {}: {cause}", self.class))
    }
}

struct Decoder {
    random: fastrand::Rng,
    patterns: Allowance,
}

impl Decoder {
    fn rule(
        &mut self,
        object: &pb::Object,
        direction: Direction,
        depth: usize,
    ) -> Result<Box<dyn Rule>> {
        if depth > MAX_DEPTH {
            return Err(Exception::unsupported(format!(
                "filters nested more than {MAX_DEPTH} deep"
            )));
        }
        let mut inner =
            || self.rule(&object.read::<pb::Wrapping>()?.filter, Direction::Forward, depth + 1);
        Ok(match object.standard_class() {
            Some("SkipFilter") => Box::new(Skip::new(inner()?)),
            Some("WhileMatchFilter") => Box::new(WhileMatch::new(inner()?)),
            Some("FilterWrapper") => Box::new(Wrapper(inner()?)),
            Some("FilterList") => self.list(object, direction, depth)?,
            _ => self.leaf(object, direction)?,
        })
    }

    fn list(
        &mut self,
        object: &pb::Object,
        direction: Direction,
        depth: usize,
    ) -> Result<Box<dyn Rule>> {
        let pb::List { kind, filters } = object.read()?;
        let kind = pb::list::Kind::try_from(kind).map_err(|error| object.invalid(error))?;
        let members = filters.iter().map(|member| self.rule(member, direction, depth + 1));
        let members = members.collect::<Result<Vec<_>>>()?;
        Ok(match kind {
            _ if members.is_empty() => Box::new(Empty),
            pb::list::Kind::MustPassAll => Box::new(All::new(members, direction)),
            pb::list::Kind::MustPassOne => Box::new(Any::new(members, direction)),
        })
    }

    fn leaf(&mut self, object: &pb::Object, direction: Direction) -> Result<Box<dyn Rule>> {
        let key = || object.read().map(|pb::Key { key }| key);
        let keys = || object.read().map(|pb::Keys { keys }| keys);
        Ok(match object.standard_class().unwrap_or_default() {
            "RowFilter" => Box::new(Row::new(self.comparing(object)?)),
            "PrefixFilter" => Box::new(Prefix::new(key()?, direction)),
            "InclusiveStopFilter" => {
                let last = key()?.ok_or_else(|| object.invalid("it has no stop row"))?;
                Box::new(InclusiveStop::new(last, direction))
            }
            "FuzzyRowFilter" => Box::new(FuzzyRow::new(&object.read()?, direction)?),
            "MultiRowRangeFilter" => {
                Box::new(MultiRowRange::new(object.read::<pb::MultiRowRange>()?.ranges, direction)?)
            }
            "PageFilter" => Box::new(Page { rows_left: object.limit()? }),
            "RandomRowFilter" => {
                Box::new(RandomRow::new(object.read::<pb::RandomRow>()?.chance, self.random.fork()))
            }
            "FilterAllFilter" => Box::new(Nothing),

            "FamilyFilter" => Box::new(Family(self.comparing(object)?)),
            "QualifierFilter" => Box::new(Qualifier(self.comparing(object)?)),
            "ColumnPrefixFilter" => Box::new(ColumnPrefixes::new(key()?.into_iter().collect())),
            "MultipleColumnPrefixFilter" => {
                Box::new(ColumnPrefixes::new(distinct(object, keys()?)?))
            }
            "ColumnRangeFilter" => Box::new(ColumnRange(object.read()?)),
            "ColumnPaginationFilter" => Box::new(column_pagination(object)?),
            "ColumnCountGetFilter" => Box::new(ColumnCount::new(object.limit()?)),
            "FirstKeyOnlyFilter" => Box::new(FirstKey::new(None)),
            "FirstKeyValueMatchingQualifiersFilter" => {
                Box::new(FirstKey::new(Some(keys()?.into_iter().collect())))
            }
            "TimestampsFilter" => Box::new(timestamps(object)?),

            "ValueFilter" => Box::new(Value(self.comparing(object)?)),
            "KeyOnlyFilter" => Box::new(KeyOnly(object.read()?)),
            "ColumnValueFilter" => {
                let pb::ColumnValue { family, qualifier, operator, comparator, .. } =
                    object.read()?;
                let comparison = self.comparison(pb::Comparison { operator, comparator })?;
                Box::new(ColumnValue::new(Column { family, qualifier }, comparison))
            }
            "SingleColumnValueFilter" => Box::new(self.single_column_value(object.read()?)?),
            "SingleColumnValueExcludeFilter" => {
                let pb::SingleColumnValueExclude { test } = object.read()?;
                Box::new(SingleColumnValue {
                    drops_column: true,
                    ..self.single_column_value(test)?
                })
            }
            "DependentColumnFilter" => Box::new(self.dependent_column(object.read()?)?),
            _ => return Err(Exception::unsupported(format!("the filter {}", object.class))),
        })
    }

    fn comparing(&mut self, object: &pb::Object) -> Result<Comparison> {
        self.comparison(object.read::<pb::Comparing>()?.comparison)
    }

    fn comparison(&mut self, message: pb::Comparison) -> Result<Comparison> {
        Comparison::new(message, &mut self.patterns)
    }

    fn single_column_value(&mut self, message: pb::ColumnValue) -> Result<SingleColumnValue> {
        let pb::ColumnValue { family, qualifier, operator, comparator, .. } = message;
        Ok(SingleColumnValue {
            column: Column { family, qualifier },
            comparison: self.comparison(pb::Comparison { operator, comparator })?,
            filter_if_missing: message.filter_if_missing,
            latest_version_only: message.latest_version_only,
            drops_column: false,
            has_matched: None,
        })
    }

    fn dependent_column(&mut self, message: pb::DependentColumn) -> Result<DependentColumn> {
        let pb::DependentColumn { comparison, family, qualifier, drops_column } = message;
        let comparison = comparison.comparator.is_some().then(|| self.comparison(comparison));
        Ok(DependentColumn::new(
            Column { family, qualifier },
            comparison.transpose()?,
            drops_column,
        ))
    }
}

fn distinct(object: &pb::Object, prefixes: Vec<Bytes>) -> Result<BTreeSet<Bytes>> {
    let count = prefixes.len();
    let prefixes = BTreeSet::from_iter(prefixes);
    if prefixes.len() < count {
        return Err(object.invalid("a prefix is repeated"));
    }
    Ok(prefixes)
}

fn column_pagination(object: &pb::Object) -> Result<ColumnPagination> {
    let pb::ColumnPagination { limit, offset, first_qualifier } = object.read()?;
    let offset = if first_qualifier.is_some() { 0 } else { offset };
    object.unsigned("limit", limit)?;
    object.unsigned("offset", offset)?;
    Ok(ColumnPagination::new(first_qualifier.unwrap_or_default(), offset, limit))
}

fn timestamps(object: &pb::Object) -> Result<Timestamps> {
    let pb::Timestamps { timestamps, can_hint } = object.read()?;
    let timestamps =
        timestamps.into_iter().map(|timestamp| object.unsigned("timestamp", timestamp));
    Ok(Timestamps { timestamps: timestamps.collect::<Result<_>>()?, can_hint })
}
