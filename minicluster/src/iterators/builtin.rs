//! The iterators that every cluster has: filters and combiners.

use std::cmp::Ordering;

use bytes::Bytes;
use regex::bytes::Regex;

use super::{IteratorContext, RowIterator, shown};
use crate::error::{Result, error};
use crate::schema::{Cell, CellPart, Comparison, IteratorOptions, IteratorScope};

type Made = Result<Box<dyn RowIterator>>;

pub(super) fn find(name: &str) -> Option<fn(&IteratorOptions) -> Made> {
    Some(match name {
        "regex" => regex,
        "value" => value,
        "age-off" => age_off,
        "sum" => |options| combiner(options, |a, b| a + b),
        "min" => |options| combiner(options, i128::min),
        "max" => |options| combiner(options, i128::max),
        _ => return None,
    })
}

/// Whether reads combine the versions of the cell's column.
pub(crate) fn is_combined(iterators: &[IteratorOptions], cell: &Cell) -> bool {
    let combines = |it: &&IteratorOptions| matches!(&*it.name, "sum" | "min" | "max");
    let mut combiners = iterators.iter().filter(combines);
    combiners.any(|it| it.scopes.contains(&IteratorScope::Scan) && it.columns.includes(cell.lend()))
}

fn allow_only(options: &IteratorOptions, known: &[&str]) -> Result<()> {
    match options.options.keys().find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(error!(InvalidInput, "it has no option {name:?}, only {known:?}")),
        None => Ok(()),
    }
}

/// Those of the `known` options that are set: at least one, and no others.
fn chosen<'a, T: Copy>(
    options: &IteratorOptions,
    known: &[(T, &'a str)],
) -> Result<Vec<(T, &'a str)>> {
    let names: Vec<_> = known.iter().map(|(_, name)| *name).collect();
    allow_only(options, &names)?;
    if options.options.is_empty() {
        return Err(error!(InvalidInput, "it needs one of the options {names:?}"));
    }
    Ok(known.iter().copied().filter(|(_, name)| options.get(name).is_some()).collect())
}

fn filter(keeps: impl Fn(&Cell, &IteratorContext) -> bool + Send + 'static) -> Made {
    Ok(Box::new(move |row: &mut Vec<Cell>, context: &IteratorContext| {
        row.retain(|cell| keeps(cell, context));
        Ok(())
    }))
}

fn regex(options: &IteratorOptions) -> Made {
    let compile = |(part, name)| Ok((part, options.parse::<Regex>(name)?));
    let patterns: Vec<_> =
        chosen(options, &CellPart::OPTIONS)?.into_iter().map(compile).collect::<Result<_>>()?;
    filter(move |cell, _| {
        patterns.iter().all(|(part, pattern)| {
            pattern.is_match(match part {
                CellPart::Row => &cell.row,
                CellPart::Family => &cell.family,
                CellPart::Qualifier => &cell.qualifier,
                CellPart::Value => &cell.value,
            })
        })
    })
}

fn value(options: &IteratorOptions) -> Made {
    let test = |(comparison, name): (Comparison, &str)| {
        let holds: fn(Ordering) -> bool = match comparison {
            Comparison::Less => Ordering::is_lt,
            Comparison::LessOrEqual => Ordering::is_le,
            Comparison::Equal => Ordering::is_eq,
            Comparison::NotEqual => Ordering::is_ne,
            Comparison::GreaterOrEqual => Ordering::is_ge,
            Comparison::Greater => Ordering::is_gt,
        };
        (holds, options.options[name].0.clone())
    };
    let tests: Vec<_> = chosen(options, &Comparison::OPTIONS)?.into_iter().map(test).collect();
    filter(move |cell, _| tests.iter().all(|(holds, given)| holds(cell.value.cmp(given))))
}

fn age_off(options: &IteratorOptions) -> Made {
    allow_only(options, &["millis"])?;
    let age: std::num::NonZeroU128 = options.parse("millis")?;
    filter(move |cell, context| u128::from(context.now.saturating_sub(cell.timestamp)) < age.get())
}

#[derive(Clone, Copy, Debug)]
enum Encoding {
    Decimal,
    BigEndian,
}

impl Encoding {
    fn decode(self, Cell { qualifier, value, .. }: &Cell) -> Result<i128> {
        let number = match self {
            Self::Decimal => str::from_utf8(value).ok().and_then(|text| text.parse().ok()),
            Self::BigEndian => value[..].try_into().ok().map(i64::from_be_bytes),
        };
        number.map(i128::from).ok_or_else(|| {
            error!(InvalidInput, "{} holds no 64-bit {self:?} integer", shown(qualifier))
        })
    }

    fn encode(self, number: i128) -> Result<Bytes> {
        let number =
            i64::try_from(number).map_err(|_| error!(TooLarge, "{number} overflows 64 bits"))?;
        Ok(match self {
            Self::Decimal => number.to_string().into(),
            Self::BigEndian => number.to_be_bytes().to_vec().into(),
        })
    }
}

fn combiner(options: &IteratorOptions, combine: fn(i128, i128) -> i128) -> Made {
    allow_only(options, &["encoding"])?;
    let encoding = match options.get("encoding") {
        None | Some(b"decimal") => Encoding::Decimal,
        Some(b"big-endian") => Encoding::BigEndian,
        Some(other) => {
            return Err(error!(
                InvalidInput,
                "the encoding {} is neither decimal nor big-endian",
                shown(other)
            ));
        }
    };
    let column = move |versions: &[Cell]| -> Result<Cell> {
        let mut number = encoding.decode(&versions[0])?;
        for older in &versions[1..] {
            number = combine(number, encoding.decode(older)?);
        }
        Ok(Cell { value: encoding.encode(number)?, ..versions[0].clone() })
    };
    Ok(Box::new(move |row: &mut Vec<Cell>, context: &IteratorContext| {
        for versions in std::mem::take(row).chunk_by(Cell::shares_column) {
            // A stored sum could not lose just the part that expires.
            if context.scope != IteratorScope::Scan
                && versions.iter().any(|cell| cell.ttl.is_some())
            {
                row.extend_from_slice(versions);
            } else {
                row.push(column(versions)?);
            }
        }
        Ok(())
    }))
}
