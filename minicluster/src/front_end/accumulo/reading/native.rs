//! The three iterators that need no Java. Clients put the first on every new table, and use the others to find tablets
//! and to delete rows.

use std::ops::Bound::{Excluded, Included};

use bytes::{BufMut, Bytes};
use tokio::time::Instant;

use super::{Batch, End, Families, Limits, Plan, Reading, Source};
use crate::error::{Result, error};
use crate::front_end::accumulo::key::{Entry, Key, KeyRange};
use crate::front_end::accumulo::properties::Iterators;
use crate::schema::successor;

const VERSIONING: &str = "org.apache.accumulo.core.iterators.user.VersioningIterator";
const WHOLE_ROW: &str = "org.apache.accumulo.core.iterators.user.WholeRowIterator";
const SORTED_KEY: &str = "org.apache.accumulo.core.iterators.SortedKeyIterator";

pub(crate) fn is_native(class: &str) -> bool {
    [VERSIONING, WHOLE_ROW, SORTED_KEY].contains(&class)
}

/// What some native iterators do together, in this order.
#[derive(Default)]
pub(super) struct Steps {
    max_versions: Option<u32>,
    empties_values: bool,
    joins_rows: bool,
}

impl Steps {
    /// Returns nothing if the iterators do anything else.
    pub(super) fn of(iterators: &Iterators) -> Result<Option<Self>> {
        let mut steps = Self::default();
        for (class, options) in iterators.iter() {
            match class {
                _ if steps.joins_rows => return Ok(None),
                VERSIONING => {
                    let text = options.get("maxVersions").map_or("1", String::as_str);
                    let invalid = || {
                        error!(
                            IteratorFailed,
                            "{class} has maxVersions={text}, and needs at least 1"
                        )
                    };
                    let count =
                        text.parse::<i32>().ok().filter(|count| *count > 0).ok_or_else(invalid)?;
                    steps.max_versions =
                        Some(steps.max_versions.unwrap_or(u32::MAX).min(count as u32));
                }
                SORTED_KEY => steps.empties_values = true,
                WHOLE_ROW if !options.contains_key("maxBufferSize") => steps.joins_rows = true,
                _ => return Ok(None),
            }
        }
        Ok(Some(steps))
    }
}

pub(crate) struct Native {
    source: Source,
    steps: Steps,
    /// Present from a seek until the end of its range.
    position: Option<Position>,
}

struct Position {
    reading: Reading,
    range: KeyRange,
    /// The latest key, and which version of its column it is.
    version: Option<(Key, u32)>,
    /// The entry that showed a row to have ended.
    ahead: Option<Entry>,
}

impl Native {
    pub(super) fn new(Plan { iterators, source, .. }: Plan) -> Result<Self> {
        Ok(Self { source, steps: Steps::of(&iterators)?.unwrap_or_default(), position: None })
    }

    pub(super) fn seek(&mut self, range: &KeyRange, families: &Families) -> &mut Self {
        let mut range = range.clone();
        // Such a key stands for a whole row, which has been returned.
        if let Excluded(key) = &range.start
            && self.steps.joins_rows
            && *key == Key::first_of(key.row.clone())
        {
            range.start = Included(Key::first_of(successor(&key.row)));
        }
        // Versions count from the newest, wherever the range starts.
        let mut wider = range.clone();
        if let Some(start) = range.start_key().filter(|_| self.steps.max_versions.is_some()) {
            wider.start = Included(Key { timestamp: i64::MAX, ..start.clone() });
        }
        let reading =
            self.source.read(wider, families.clone(), self.steps.max_versions.unwrap_or(u32::MAX));
        self.position = Some(Position { reading, range, version: None, ahead: None });
        self
    }

    pub(super) async fn next(&mut self, limits: Limits) -> Result<Batch> {
        let (mut entries, mut memory, started) = (Vec::new(), 0, Instant::now());
        while let Some(position) = &mut self.position
            && let Some(entry) = position.next(&self.steps).await?
        {
            memory += entry.memory();
            entries.push(entry);
            let is_late = limits.time.is_some_and(|time| started.elapsed() >= time);
            if entries.len() >= limits.entries || memory >= limits.memory || is_late {
                return Ok(Batch { entries, end: End::Full });
            }
        }
        self.position = None;
        Ok(Batch { entries, end: End::Exhausted })
    }
}

impl Position {
    async fn next(&mut self, steps: &Steps) -> Result<Option<Entry>> {
        let first = self.next_version(steps).await?;
        let Some(row) = first.as_ref().filter(|_| steps.joins_rows).map(|it| it.key.row.clone())
        else {
            return Ok(first);
        };
        let (mut next, mut entries) = (first, Vec::new());
        while let Some(entry) = next.take_if(|entry| entry.key.row == row) {
            entries.push(entry);
            next = self.next_version(steps).await?;
        }
        self.ahead = next;
        Ok(Some(Entry { key: Key::first_of(row), value: encode_row(&entries) }))
    }

    /// A delete counts as a version.
    async fn next_version(&mut self, steps: &Steps) -> Result<Option<Entry>> {
        if self.ahead.is_some() {
            return Ok(self.ahead.take());
        }
        while let Some(Entry { key, value }) = self.reading.next().await? {
            if let Some(max_versions) = steps.max_versions {
                let earlier =
                    self.version.take().filter(|(latest, _)| latest.column() == key.column());
                let (column, count) = earlier.unwrap_or_else(|| (key.clone(), 0));
                self.version = Some((column, count.saturating_add(1)));
                if count >= max_versions || self.range.starts_after(&key) {
                    continue;
                }
            }
            return Ok(Some(Entry {
                key,
                value: if steps.empties_values { Bytes::new() } else { value },
            }));
        }
        Ok(None)
    }
}

/// What `WholeRowIterator.decodeRow` reads.
fn encode_row(entries: &[Entry]) -> Bytes {
    let put = |out: &mut Vec<u8>, bytes: &[u8]| {
        out.put_u32(bytes.len() as u32);
        out.put_slice(bytes);
    };
    let mut out = Vec::from((entries.len() as u32).to_be_bytes());
    for Entry { key, value } in entries {
        key.column()[1..].iter().for_each(|part| put(&mut out, part));
        out.put_i64(key.timestamp);
        put(&mut out, value);
    }
    out.into()
}
