//! Logs, memtables, files and readers together, against a list of everything ever written.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use proptest::prelude::*;
use proptest::sample::select;

use super::{run, seeded};
use crate::fs::LeaseFileSystem;
use crate::log::{Log, LogWriter, Record, replay};
use crate::*;

type Name = &'static [u8];
/// Row, family, qualifier and visibility.
type Place = [Name; 4];
type Cell = ([Bytes; 4], u64, Bytes);

#[derive(Clone, Debug)]
enum Write {
    Put {
        place: Place,
        timestamp: u64,
        ttl: Option<NonZeroU64>,
        size: usize,
    },
    /// Covers the places that share the first `depth` parts of `place`.
    Delete {
        place: Place,
        depth: usize,
        oldest: u64,
        newest: u64,
    },
}

#[derive(Clone, Debug)]
struct Read {
    rows: RowRange,
    /// A family, a qualifier, a visibility and a timestamp in the first row.
    start: Option<([Name; 3], u64)>,
    columns: Vec<(Name, Option<Name>)>,
    window: Option<Range<u64>>,
    versions: u32,
    reverse: bool,
    keeps_ties: bool,
    now: u64,
    /// The reader is shrunk after every so many cells.
    pause: usize,
}

#[derive(Clone, Debug)]
enum Step {
    Write(Vec<Write>),
    /// The file is used as two parts, cut at this row.
    Flush(Name),
    Crash,
    Read(Read),
}

/// Names that are prefixes of each other and hold the bytes that the key encoding treats specially.
fn row() -> impl Strategy<Value = Name> {
    select(vec![&b""[..], b"\0", b"\0\0", b"\0\xff", b"a", b"a\0", b"a\x01", b"\xff"])
}

fn name() -> impl Strategy<Value = Name> {
    select(vec![&b""[..], b"\0", b"\x01"])
}

fn visibility() -> impl Strategy<Value = Name> {
    select(vec![&b""[..], b"v"])
}

/// Signed timestamps are stored with their top bit flipped, so a table that has them stores those around zero
/// around this one. The model counts from an origin, which is either zero or a little less than this.
const SIGN: u64 = 1 << 63;

fn write() -> impl Strategy<Value = Write> {
    let place = || [row().boxed(), name().boxed(), name().boxed(), visibility().boxed()];
    let ttl = (0..40u64).prop_map(|ttl| NonZeroU64::new(ttl).filter(|ttl| ttl.get() < 8));
    prop_oneof![
        8 => (place(), 0..10u64, ttl, select(vec![0, 1, 3000]))
            .prop_map(|(place, timestamp, ttl, size)| Write::Put { place, timestamp, ttl, size }),
        1 => (place(), select(vec![1, 2, 4]), 0..10u64, 0..10u64)
            .prop_map(|(place, depth, oldest, newest)| Write::Delete { place, depth, oldest, newest }),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    let rows = prop_oneof![
        Just(RowRange::all()),
        row().prop_map(RowRange::row),
        (row(), row()).prop_map(|(start, end)| RowRange::from(start..end)),
    ];
    let columns = prop::collection::vec((name(), prop::option::of(name())), 0..3);
    let window = prop::option::of((0..4u64, 0..9u64).prop_map(|(start, len)| start..start + len));
    let start =
        prop::option::of(([name().boxed(), name().boxed(), visibility().boxed()], 0..10u64));
    let read = (rows, start, columns, window, 1..4u32, any::<[bool; 2]>(), 0..14u64, 1..9usize);
    prop_oneof![
        5 => prop::collection::vec(write(), 0..20).prop_map(Step::Write),
        1 => row().prop_map(Step::Flush),
        1 => Just(Step::Crash),
        4 => read.prop_map(|(rows, start, columns, window, versions, [reverse, keeps_ties], now, pause)| {
            let start = start.filter(|_| !reverse);
            Step::Read(Read { rows, start, columns, window, versions, reverse, keeps_ties, now, pause })
        }),
    ]
}

fn policy(keeps_ties: bool) -> Policy {
    let keeping = Retention { keep_deleted: KeepDeleted::Yes, ..Retention::new(2, None) };
    let expiring = Retention::new(3, Some(6)).min_versions(1);
    let families = [(Bytes::from("\0"), expiring), (Bytes::from("\x01"), keeping)].into();
    Policy { default: Retention::new(2, None), families, expiry_uncovers: false, keeps_ties }
}

/// Makes each put's value its own.
fn value(index: usize, size: usize) -> Bytes {
    format!("{index:<size$}").into()
}

fn expected(history: &[Write], read: &Read) -> Vec<Cell> {
    let mut puts = BTreeMap::new();
    for (index, write) in history.iter().enumerate() {
        if let Write::Put { place, timestamp, ttl, size } = write {
            let tie = if read.keeps_ties { index } else { 0 };
            puts.insert((*place, Reverse((*timestamp, tie))), (*ttl, value(index, *size)));
        }
    }
    let (policy, mut shown, mut cells) =
        (policy(read.keeps_ties), BTreeMap::new(), Vec::<Cell>::new());
    for ((place, Reverse((timestamp, _))), (ttl, value)) in puts {
        let is_early = read.start.is_some_and(|(column, newest)| {
            read.rows.start() == place[0]
                && (&place[1..], Reverse(timestamp)) < (&column[..], Reverse(newest))
        });
        let retention = policy.families.get(place[1]).unwrap_or(&policy.default);
        let window = read.window.clone().unwrap_or(0..u64::MAX);
        let horizon = if retention.keep_deleted == KeepDeleted::No { u64::MAX } else { window.end };
        let is_deleted = history.iter().any(|write| {
            matches!(write, Write::Delete { place: at, depth, oldest, newest }
                if at[..*depth] == place[..*depth] && (*oldest..=*newest).contains(&timestamp) && *newest < horizon)
        });
        let shown = shown.entry(place).or_insert(0);
        let family_ttl = retention.ttl.filter(|_| *shown >= retention.min_versions);
        let mut ttls = family_ttl.into_iter().chain(ttl.map(NonZeroU64::get));
        let is_expired = ttls.any(|ttl| timestamp + ttl <= read.now);
        let is_chosen =
            [None, Some(place[2])].iter().any(|it| read.columns.contains(&(place[1], *it)));
        let is_selected = read.rows.contains(place[0])
            && (is_chosen || read.columns.is_empty())
            && window.contains(&timestamp);
        if is_selected
            && !is_early
            && !is_deleted
            && !is_expired
            && *shown < retention.max_versions.min(read.versions)
        {
            *shown += 1;
            cells.push((place.map(Bytes::from), timestamp, value));
        }
    }
    if read.reverse {
        cells.sort_by_key(|([row, ..], ..)| Reverse(row.clone()));
    }
    cells
}

fn window(times: Range<u64>) -> Arc<Window> {
    Arc::new(Window { times, family_times: [].into(), named_families: [].into() })
}

struct Store {
    fs: LeaseFileSystem,
    log: LogWriter,
    memtable: Arc<Memtable>,
    files: Snapshot,
    file_count: usize,
    sequence: u64,
    flushed: u64,
    /// What the model's timestamp zero is stored as.
    origin: u64,
}

impl Store {
    async fn new(origin: u64) -> Result<Self> {
        let fs = LeaseFileSystem::memory();
        let log = LogWriter::create(&fs, "/log").await?;
        let (memtable, files) = Default::default();
        Ok(Self { fs, log, memtable, files, file_count: 0, sequence: 0, flushed: 0, origin })
    }

    async fn write(&mut self, writes: &[Write], first_index: usize) -> Result<()> {
        let mut batch = BatchBuilder::after(self.sequence);
        let column =
            |[_, family, qualifier, v]: Place| Column::new(family, qualifier).visibility(v);
        for (index, write) in (first_index..).zip(writes.iter().cloned()) {
            match write {
                Write::Put { place, timestamp, ttl, size } => {
                    batch.put(
                        place[0],
                        column(place),
                        self.origin + timestamp,
                        ttl,
                        &value(index, size),
                    );
                }
                Write::Delete { place, depth, oldest, newest } => {
                    let scope = match depth {
                        1 => Scope::Row,
                        2 => Scope::Family(place[1]),
                        _ => Scope::Column(column(place)),
                    };
                    let oldest = if oldest == 0 { 0 } else { self.origin + oldest };
                    batch.delete(place[0], scope, oldest..=self.origin + newest);
                }
            }
        }
        let record = Record::new(1, 0, batch.finish());
        self.log.append(&record).await?;
        self.memtable.insert(&record.batch);
        self.sequence = record.batch.last_sequence();
        Ok(())
    }

    async fn flush(&mut self, cut: Name) -> Result<()> {
        self.file_count += 1;
        let path = format!("/{}", self.file_count);
        let mut writer = SortedFileWriter::create(&self.fs, &path).await?;
        let mut snapshot = Snapshot::default();
        snapshot.add_memtable(std::mem::take(&mut self.memtable));
        let mut reader = snapshot.read(Query::new(RowRange::all()).raw(), Arc::default(), 0);
        while let Some(entry) = reader.next().await? {
            writer.append(entry.lend()).await?;
        }
        writer.finish().await?;
        let file = Arc::new(SortedFile::open(&self.fs, &path).await?);
        self.files.add_file(file.clone(), (..cut).into());
        self.files.add_file(file, (cut..).into());
        self.flushed = self.sequence;
        Ok(())
    }

    async fn crash(&mut self) -> Result<()> {
        self.memtable = Arc::default();
        let log = Log::read(&self.fs, "/log").await?;
        replay([&log], 1, self.flushed).iter().for_each(|r| _ = self.memtable.insert(&r.batch));
        Ok(())
    }

    fn start(&self, read: &Read) -> Reader {
        let mut query = Query::new(read.rows.clone()).versions(read.versions);
        if !read.columns.is_empty() {
            query = query.columns(ColumnSet::new(read.columns.clone()).into());
        }
        if let Some(times) = &read.window {
            query = query.window(window(self.origin + times.start..self.origin + times.end));
        }
        if let Some(([family, qualifier, visibility], timestamp)) = read.start {
            let column = Column::new(family, qualifier).visibility(visibility);
            query = query.starting_at(column, self.origin + timestamp);
        }
        let mut snapshot = self.files.clone();
        snapshot.add_memtable(self.memtable.clone());
        let query = if read.reverse { query.reverse() } else { query };
        snapshot.read(query, policy(read.keeps_ties).into(), self.origin + read.now)
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    /// Readers are drained only at the end, so this also shows that each has a stable view.
    #[test]
    fn the_store_matches_its_model(
        steps in prop::collection::vec(step(), 0..40),
        origin in select(vec![0, SIGN - 5]),
    ) {
        let mut store = run(Store::new(origin))?;
        let (mut history, mut readers) = (Vec::new(), Vec::new());
        for step in steps {
            match step {
                Step::Write(writes) => {
                    run(store.write(&writes, history.len()))?;
                    history.extend(writes);
                }
                Step::Flush(cut) => run(store.flush(cut))?,
                Step::Crash => run(store.crash())?,
                Step::Read(read) => readers.push((store.start(&read), read.pause, expected(&history, &read))),
            }
        }
        for (mut reader, pause, expected) in readers {
            let mut cells = Vec::new();
            while let Some(entry) = run(reader.next())? {
                let parts = entry.key.parts().map(|part| Bytes::copy_from_slice(&part));
                cells.push((parts, entry.key.timestamp() - origin, entry.value));
                if cells.len() % pause == 0 {
                    reader.shrink();
                }
            }
            prop_assert_eq!(cells, expected);
        }
    }
}
