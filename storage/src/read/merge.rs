//! Interleaves sorted sources.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use super::source::Source;
use crate::{Entry, Key, Result};

#[derive(Debug)]
pub(super) struct Merge {
    sources: Vec<Source>,
    /// The next entry of each source that has one.
    heads: BinaryHeap<Head>,
}

#[derive(Debug, PartialEq, Eq)]
struct Head {
    entry: Entry,
    source: usize,
}

/// Reversed, because the heap yields its greatest.
impl Ord for Head {
    fn cmp(&self, other: &Self) -> Ordering {
        (&other.entry.key, other.source).cmp(&(&self.entry.key, self.source))
    }
}

impl PartialOrd for Head {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Merge {
    pub(super) fn new(sources: Vec<Source>) -> Self {
        Self { heads: BinaryHeap::with_capacity(sources.len()), sources }
    }

    pub(super) fn peek(&self) -> Option<&Key> {
        self.heads.peek().map(|head| &head.entry.key)
    }

    pub(super) async fn next(&mut self) -> Result<Option<Entry>> {
        let Some(source) = self.heads.peek().map(|head| head.source) else { return Ok(None) };
        let next = self.sources[source].next().await?;
        // Replacing the head costs two comparisons while its source stays in front.
        Ok(match (next, self.heads.peek_mut()) {
            (Some(next), Some(mut head)) => Some(std::mem::replace(&mut head.entry, next)),
            (_, head) => head.map(|head| PeekMut::pop(head).entry),
        })
    }

    /// Moves, in either direction, to the first entry at or after `key`.
    pub(super) async fn seek(&mut self, key: &[u8]) -> Result<()> {
        self.heads.clear();
        for source in 0..self.sources.len() {
            let first = self.sources[source].seek(key).await?;
            self.push(source, first);
        }
        Ok(())
    }

    /// Moves forwards to `key`, touching only the sources that are behind it.
    pub(super) async fn skip_to(&mut self, key: &[u8]) -> Result<()> {
        while let Some(head) = self.heads.peek().filter(|head| head.entry.key.as_bytes() < key) {
            let source = head.source;
            self.heads.pop();
            let first = self.sources[source].seek(key).await?;
            self.push(source, first);
        }
        Ok(())
    }

    /// The last key before `end`, or the last of all. Seek before reading on.
    pub(super) async fn last_before(&mut self, end: Option<&[u8]>) -> Result<Option<Key>> {
        self.heads.clear();
        let mut last = None;
        for source in &mut self.sources {
            last = last.max(source.last_before(end).await?);
        }
        Ok(last)
    }

    fn push(&mut self, source: usize, entry: Option<Entry>) {
        self.heads.extend(entry.map(|entry| Head { entry, source }));
    }
}
