//! HBase's standard filters and comparators.
//!
//! A filter is not a predicate. It is a state machine that a region server calls in a fixed order, and
//! that tells the server which cells not to show it next. Lists and counting filters make that order
//! visible in results, so it is kept: [`rule`] declares the calls, [`walk`] makes them, and [`decode`]
//! builds the rules that answer them.
//!
//! Oddities are kept too, if applications can have come to rely on them. Where HBase would spin for
//! ever, read beyond a value or seek past matching rows, the result is what the filter promises.

mod columns;
mod comparator;
mod decimal;
mod decode;
mod fuzzy;
mod lists;
mod pattern;
mod ranges;
mod rows;
mod rule;
#[cfg(test)]
mod tests;
mod values;
mod walk;
mod wrappers;

use minicluster_hbase_client::wire::filter as pb;

pub(crate) use self::comparator::Comparator;
pub(crate) use self::pattern::whole_match;
pub(crate) use self::walk::{Fate, Filter, Walk};
use crate::front_end::hbase::exception::Exception;

type Result<T> = std::result::Result<T, Exception>;
