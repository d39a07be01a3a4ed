//! Interleaves sorted sources.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::source::Source;
use crate::{EntryRef, Result};

/// A position among the entries of several sources. It has none until it is told to seek.
#[derive(Debug)]
pub(super) struct Merge(BinaryHeap<Ranked>);

#[derive(Debug)]
struct Ranked {
    source: Box<Source>,
    /// The lower comes first, if keys are equal.
    rank: usize,
}

/// The heap yields its greatest, which is the source with the least key. One that has ended comes last.
impl Ord for Ranked {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let by_keys = || match (self.source.key(), other.source.key()) {
            (Some(mine), Some(theirs)) => (theirs, other.rank).cmp(&(mine, self.rank)),
            (mine, theirs) => mine.is_some().cmp(&theirs.is_some()),
        };
        other.source.head().cmp(&self.source.head()).then_with(by_keys)
    }
}

impl PartialOrd for Ranked {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ranked {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Ranked {}

impl Merge {
    pub(super) fn new(sources: impl Iterator<Item = Source>) -> Self {
        Self(sources.map(Box::new).zip(0..).map(|(source, rank)| Ranked { source, rank }).collect())
    }

    #[inline]
    pub(super) fn entry(&self) -> Option<EntryRef<'_>> {
        self.0.peek()?.source.entry()
    }

    pub(super) fn block_bytes(&self) -> u64 {
        self.0.iter().map(|ranked| ranked.source.block_bytes()).sum()
    }

    /// Moves to the next entry, if that is at hand. It costs two comparisons while one source stays in front.
    #[inline]
    pub(super) fn advance_in_run(&mut self) -> bool {
        self.0.peek_mut().is_some_and(|mut front| front.source.advance_in_run())
    }

    /// Moves to the next entry, where that was not at hand.
    pub(super) async fn advance_to_next_run(&mut self) -> Result<()> {
        match self.0.peek_mut().filter(|front| front.source.key().is_some()) {
            Some(mut front) => front.source.advance_to_next_run().await,
            None => Ok(()),
        }
    }

    /// Moves, in either direction, to the first entry at or after `key`.
    pub(super) async fn seek(&mut self, key: &[u8]) -> Result<()> {
        let mut all = std::mem::take(&mut self.0).into_vec();
        for Ranked { source, .. } in &mut all {
            source.seek(key).await?;
        }
        self.0 = all.into();
        Ok(())
    }

    /// Moves forwards to `key`, touching only the sources that are behind it.
    pub(super) async fn skip_to(&mut self, key: &[u8]) -> Result<()> {
        let is_behind = |source: &Source| source.key().is_some_and(|at| at.as_bytes() < key);
        while let Some(mut front) = self.0.peek_mut().filter(|front| is_behind(&front.source)) {
            if !front.source.skip_in_run(key) {
                front.source.seek(key).await?;
            }
        }
        Ok(())
    }

    /// [Shrinks](Source::shrink) each source, and returns their size.
    pub(super) fn shrink(&mut self) -> usize {
        let mut all = std::mem::take(&mut self.0).into_vec();
        let size = all.iter_mut().map(|ranked| ranked.source.shrink()).sum();
        self.0 = all.into();
        size
    }

    /// Moves to the start of the last row before the key `limit`, or the last of all, and returns its prefix.
    /// If there is none, the merge has ended for good.
    pub(super) async fn seek_last_row(&mut self, limit: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
        let (mut all, mut last) = (std::mem::take(&mut self.0).into_vec(), None);
        for Ranked { source, .. } in &mut all {
            last = last.max(source.last_row_before(limit).await?);
        }
        if let Some(row) = &last {
            self.0 = all.into();
            self.seek(row).await?;
        }
        Ok(last)
    }
}
