//! Stacks of iterators, as scans, conditions, flushes and compactions all use them.
//!
//! At the bottom is a [`source`], which does the work of Accumulo's system iterators. If all the iterators above it
//! are of the three kinds that are [`native`], the stack runs here. Otherwise all of them run in an iterator host.

mod native;
mod source;

use std::time::Duration;

use self::native::Native;
pub(super) use self::native::is_native;
pub(super) use self::source::{Data, Families, Reading, Source, Viewer};
use super::catalog::Catalog;
use super::host::{Hosts, Job};
use super::key::{Entry, Key, KeyRange, TableId};
use super::properties::Iterators;
use crate::error::Result;

pub(super) struct Plan {
    pub(super) table: TableId,
    pub(super) purpose: Purpose,
    pub(super) iterators: Iterators,
    pub(super) source: Source,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Scan,
    Condition,
    Flush,
    Compaction { is_full: bool, is_requested: bool },
}

impl Purpose {
    /// For how long a host may make no progress. There is no limit where a client can give up instead.
    fn host_timeout(self) -> Option<Duration> {
        match self {
            Self::Scan | Self::Compaction { is_requested: true, .. } => None,
            // It holds up the tablet's writes. Its client has given up by then.
            Self::Condition => Some(Duration::from_secs(120)),
            Self::Flush | Self::Compaction { .. } => Some(Duration::from_secs(10)),
        }
    }
}

/// A batch ends with the entry that reaches any of these.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) entries: usize,
    /// See [`Entry::memory`].
    pub(super) memory: usize,
    pub(super) time: Option<Duration>,
    /// Whether an iterator may end the batch, and say where to go on.
    pub(super) may_yield: bool,
}

impl Limits {
    /// For reading a stack to its end. The time lets a server notice soon that it should stop.
    pub(super) const STREAM: Self = Self {
        entries: usize::MAX,
        memory: 1 << 20,
        time: Some(Duration::from_millis(100)),
        may_yield: false,
    };
}

pub(super) struct Batch {
    pub(super) entries: Vec<Entry>,
    pub(super) end: End,
}

#[derive(PartialEq)]
pub(super) enum End {
    Exhausted,
    Full,
    Yielded(Key),
}

impl Batch {
    /// What is left of `range`. As in Accumulo, that lacks any further entries with the batch's last key.
    pub(super) fn rest_of(&self, range: &KeyRange) -> Option<KeyRange> {
        match &self.end {
            End::Exhausted => None,
            End::Full => range.after(self.entries.last()?.key.clone()),
            End::Yielded(position) => range.after(position.clone()),
        }
    }
}

pub(super) enum Stack {
    Native(Box<Native>),
    Hosted(Box<Job>),
}

impl Stack {
    pub(super) async fn open(plan: Plan, hosts: &Hosts, catalog: &Catalog) -> Result<Self> {
        let Some(work) = Self::hosted_work(&plan.iterators)? else {
            return Ok(Self::Native(Box::new(Native::new(plan)?)));
        };
        let mut job = hosts.job(&work, plan.purpose.host_timeout(), catalog).await?;
        job.open(plan);
        Ok(Self::Hosted(Box::new(job)))
    }

    /// The classes for which these iterators need a host, if they need one.
    pub(super) fn hosted_work(iterators: &Iterators) -> Result<Option<String>> {
        if native::Steps::of(iterators)?.is_some() {
            return Ok(None);
        }
        let classes = || iterators.iter().map(|(class, _)| class);
        let foreign: Vec<_> = classes().filter(|class| !is_native(class)).collect();
        Ok(Some(if foreign.is_empty() { classes().collect() } else { foreign }.join(", ")))
    }

    pub(super) async fn seek(
        &mut self,
        range: &KeyRange,
        families: &Families,
        limits: Limits,
    ) -> Result<Batch> {
        match self {
            Self::Native(stack) => stack.seek(range, families).next(limits).await,
            Self::Hosted(job) => job.seek(range, families, limits).await,
        }
    }

    /// Goes on after a batch that was [full](End::Full).
    pub(super) async fn next(&mut self, limits: Limits) -> Result<Batch> {
        match self {
            Self::Native(stack) => stack.next(limits).await,
            Self::Hosted(job) => job.next(limits).await,
        }
    }
}
