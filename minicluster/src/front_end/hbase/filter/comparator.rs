//! Comparators, which filters and conditions share.

use std::cmp::Ordering;

use bytes::Bytes;

use super::decimal::Decimal;
use super::decode::{ReadObject, parse};
use super::pattern::{Allowance, Pattern};
use super::pb::Operator;
use super::pb::bit::Operation;
use super::{Exception, Result, pb};

/// An operand, and a way to compare it with stored bytes.
#[derive(Debug)]
pub(crate) struct Comparator {
    operand: Bytes,
    kind: Kind,
}

#[derive(Debug)]
enum Kind {
    Binary,
    /// Against as many stored bytes as the operand has, from an offset.
    Component(usize),
    Long(i64),
    Decimal(Decimal),
    Bit(Operation),
    Null,
    Substring(String),
    Regex(Pattern, Charset),
}

impl Comparator {
    /// `message` is an encoded `hbase.pb.Comparator`.
    pub(crate) fn decode(message: Bytes) -> Result<Self> {
        Self::new(&parse(message)?, &mut Allowance::new())
    }

    fn new(object: &pb::Object, patterns: &mut Allowance) -> Result<Self> {
        let operand =
            || object.read().map(|pb::Operand { operand }| operand.key.unwrap_or_default());
        let (operand, kind) = match object.standard_class().unwrap_or_default() {
            "BinaryComparator" => (operand()?, Kind::Binary),
            "BinaryPrefixComparator" => (operand()?, Kind::Component(0)),
            "BinaryComponentComparator" => {
                let pb::BinaryComponent { operand, offset } = object.read()?;
                (operand, Kind::Component(offset as usize))
            }
            "LongComparator" => {
                let mut operand = operand()?;
                operand.truncate(size_of::<i64>());
                (operand.clone(), Kind::Long(long(&operand)?))
            }
            "BigDecimalComparator" => (operand()?, Kind::Decimal(Decimal::parse(&operand()?)?)),
            "BitComparator" => {
                let pb::Bit { operand, operation } = object.read()?;
                let operation = operation.try_into().map_err(|error| object.invalid(error))?;
                (operand.key.unwrap_or_default(), Kind::Bit(operation))
            }
            "NullComparator" => (Bytes::new(), Kind::Null),
            "SubstringComparator" => {
                let substring = object.read::<pb::Substring>()?.substring.to_lowercase();
                (substring.clone().into(), Kind::Substring(substring))
            }
            "RegexStringComparator" => {
                let pb::RegexString { pattern, flags, charset, engine } = object.read()?;
                if let Some(engine) = engine.filter(|engine| engine != "JAVA") {
                    return Err(Exception::unsupported(format!("the regex engine {engine}")));
                }
                let compiled = Pattern::new(&pattern, flags, patterns)?;
                (pattern.into(), Kind::Regex(compiled, Charset::named(&charset)?))
            }
            _ => return Err(Exception::unsupported(format!("the comparator {}", object.class))),
        };
        Ok(Self { operand, kind })
    }

    /// HBase's `getValue`.
    pub(crate) fn operand(&self) -> &[u8] {
        &self.operand
    }

    /// The operand against `stored`. A comparator that only tests says `Equal` or `Greater`.
    pub(crate) fn compare(&self, stored: &[u8]) -> Result<Ordering> {
        let operand = self.operand();
        let test = |matches| if matches { Ordering::Equal } else { Ordering::Greater };
        Ok(match &self.kind {
            Kind::Binary => operand.cmp(stored),
            Kind::Component(offset) => {
                let rest = stored.get(*offset..).unwrap_or_default();
                operand.cmp(rest.get(..operand.len()).unwrap_or(rest))
            }
            Kind::Long(number) => number.cmp(&long(stored)?),
            Kind::Decimal(number) => number.compare(&Decimal::parse(stored)?),
            Kind::Bit(operation) => {
                let mut bytes = operand.iter().zip(stored).map(|(left, right)| match operation {
                    Operation::And => left & right,
                    Operation::Or => left | right,
                    Operation::Xor => left ^ right,
                });
                test(operand.len() == stored.len() && bytes.any(|byte| byte != 0))
            }
            // What is stored may be empty, but is never null.
            Kind::Null => test(false),
            Kind::Substring(substring) => {
                test(String::from_utf8_lossy(stored).to_lowercase().contains(substring))
            }
            Kind::Regex(pattern, charset) => test(pattern.is_in(&charset.decode(stored))?),
        })
    }
}

fn long(bytes: &[u8]) -> Result<i64> {
    bytes.try_into().map(i64::from_be_bytes).map_err(|_| {
        Exception::invalid(format!("a LongComparator needs 8 bytes, and met {}", bytes.len()))
    })
}

#[derive(Debug)]
enum Charset {
    Utf8,
    Latin1,
    Ascii,
}

impl Charset {
    fn named(name: &str) -> Result<Self> {
        match name.to_ascii_uppercase().as_str() {
            "" | "UTF-8" | "UTF8" => Ok(Self::Utf8),
            "ISO-8859-1" | "ISO8859_1" | "LATIN1" => Ok(Self::Latin1),
            "US-ASCII" | "ASCII" => Ok(Self::Ascii),
            _ => Err(Exception::unsupported(format!("the charset {name} in a regex comparator"))),
        }
    }

    fn decode(&self, bytes: &[u8]) -> String {
        let chars = bytes.iter().copied().map(char::from);
        match self {
            Self::Utf8 => String::from_utf8_lossy(bytes).into_owned(),
            Self::Latin1 => chars.collect(),
            Self::Ascii => chars.map(|c| if c.is_ascii() { c } else { '\u{FFFD}' }).collect(),
        }
    }
}

/// A filter's test of stored bytes: *stored operator operand*.
#[derive(Debug)]
pub(super) enum Comparison {
    /// `NO_OP`.
    Never,
    Order(fn(Ordering) -> bool, Comparator),
}

impl Comparison {
    pub fn new(message: pb::Comparison, patterns: &mut Allowance) -> Result<Self> {
        let operator = Operator::try_from(message.operator)
            .map_err(|error| Exception::invalid(format!("a filter's operator is an {error}")))?;
        let comparator = message.comparator.map(|it| Comparator::new(&it, patterns)).transpose()?;
        let accepts = match operator {
            Operator::Less => Ordering::is_lt,
            Operator::LessOrEqual => Ordering::is_le,
            Operator::Equal => Ordering::is_eq,
            Operator::NotEqual => Ordering::is_ne,
            Operator::GreaterOrEqual => Ordering::is_ge,
            Operator::Greater => Ordering::is_gt,
            Operator::NoOp => return Ok(Self::Never),
        };
        let comparator =
            comparator.ok_or_else(|| Exception::invalid("a filter lacks its comparator"))?;
        Ok(Self::Order(accepts, comparator))
    }

    pub fn holds_for(&self, stored: &[u8]) -> Result<bool> {
        Ok(match self {
            Self::Never => false,
            Self::Order(accepts, comparator) => accepts(comparator.compare(stored)?.reverse()),
        })
    }
}
