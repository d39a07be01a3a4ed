//! Logs and sorted files, cut short and damaged at every byte.

use std::sync::Arc;

use super::run;
use crate::codec::seal;
use crate::fs::{FileSystem, LeaseFileSystem};
use crate::log::{Log, LogWriter, Record, replay};
use crate::*;

const PATH: &str = "/the/file";

fn batch(after: u64, rows: &[&str], value: &[u8]) -> Batch {
    let mut batch = BatchBuilder::after(after);
    for row in rows {
        batch.put(row.as_bytes(), Column::new(b"f", b"q"), 5, None, value);
    }
    batch.finish()
}

fn record(stream: u64, after: u64, rows: &[&str]) -> Record {
    Record::new(stream, 7, batch(after, rows, b"value"))
}

fn bytes_of(fs: &LeaseFileSystem) -> Vec<u8> {
    run(run(fs.open(PATH)).unwrap().read_at(0, usize::MAX)).unwrap().into()
}

fn holding(bytes: &[u8]) -> LeaseFileSystem {
    let fs = LeaseFileSystem::memory();
    run(run(fs.create(PATH)).unwrap().append(bytes.to_vec().into())).unwrap();
    fs
}

/// A log's bytes, and its size after each record.
fn log_of(records: &[Record]) -> (Vec<u8>, Vec<usize>) {
    let fs = LeaseFileSystem::memory();
    let mut log = run(LogWriter::create(&fs, PATH)).unwrap();
    let append = |record| run(log.append(record)).map(|()| log.size() as usize).unwrap();
    let ends = records.iter().map(append).collect();
    (bytes_of(&fs), ends)
}

fn read_log(bytes: &[u8]) -> Result<Log> {
    run(Log::read(&holding(bytes), PATH))
}

fn file_of(batch: &Batch) -> Result<Vec<u8>> {
    let fs = LeaseFileSystem::memory();
    let mut writer = run(SortedFileWriter::create(&fs, PATH))?;
    batch.entries().try_for_each(|entry| run(writer.append(entry.lend())))?;
    run(writer.finish())?;
    Ok(bytes_of(&fs))
}

fn read_file(bytes: &[u8], rows: RowRange) -> Result<Vec<Entry>> {
    let mut snapshot = Snapshot::default();
    snapshot.add_file(Arc::new(run(SortedFile::open(&holding(bytes), PATH))?), RowRange::all());
    let mut reader = snapshot.read(Query::new(rows), Arc::default(), 0);
    std::iter::from_fn(|| run(reader.next()).transpose()).collect()
}

fn flipped(bytes: &[u8], at: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[at] ^= 1 << (at % 8);
    bytes
}

#[track_caller]
fn assert_corrupt<T: std::fmt::Debug>(result: Result<T>) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Corrupt);
    assert!(error.to_string().contains(PATH), "{error}");
}

#[test]
fn a_log_cut_anywhere_keeps_exactly_its_whole_records() -> Result<()> {
    let records = [record(1, 0, &["a", "b"]), record(1, 2, &[]), record(1, 3, &["c"])];
    let (bytes, ends) = log_of(&records);
    for cut in 0..=bytes.len() {
        let whole = ends.iter().filter(|end| **end <= cut).count();
        let log = read_log(&bytes[..cut])?;
        assert_eq!(replay([&log], 1, 0), records[..whole].iter().collect::<Vec<_>>());
    }
    Ok(())
}

#[test]
fn a_flipped_bit_anywhere_in_a_log_is_an_error_that_names_it() {
    let (bytes, _) = log_of(&[record(1, 0, &["a"]), record(2, 0, &["b"])]);
    (0..bytes.len()).for_each(|at| assert_corrupt(read_log(&flipped(&bytes, at))));
}

#[test]
fn replay_skips_other_streams_flushed_records_and_superseded_ones() -> Result<()> {
    let (flushed, kept) = (record(1, 0, &["a"]), record(1, 1, &["b"]));
    let (failed, successor) = (record(1, 2, &["c", "d", "e"]), record(1, 2, &["f"]));
    let old = read_log(&log_of(&[flushed, record(2, 1, &["x"]), kept.clone(), failed.clone()]).0)?;
    let new = read_log(&log_of(std::slice::from_ref(&successor)).0)?;

    assert_eq!(replay([&old, &new], 1, 1), [&kept, &successor]);
    assert_eq!(replay([&old], 1, 1), [&kept, &failed]);
    // The successor is flushed and its log gone: the failed record must not come back.
    assert!(replay([&old], 1, 3).is_empty());
    Ok(())
}

#[test]
fn damage_anywhere_in_a_sorted_file_is_an_error_that_names_it() -> Result<()> {
    let batch = batch(0, &["a", "ab", "b"], b"value");
    let bytes = file_of(&batch)?;
    assert_eq!(read_file(&bytes, RowRange::all())?, batch.entries().collect::<Vec<_>>());
    for at in 0..bytes.len() {
        assert_corrupt(read_file(&flipped(&bytes, at), RowRange::all()));
        assert_corrupt(read_file(&bytes[..at], RowRange::all()));
    }
    Ok(())
}

#[test]
fn a_read_touches_only_the_blocks_that_it_needs() -> Result<()> {
    let damaged = flipped(&file_of(&batch(0, &["a", "c", "e"], &[0; 9000]))?, 100);
    assert_corrupt(read_file(&damaged, RowRange::row("a")));
    assert_eq!(read_file(&damaged, RowRange::row("e"))?.len(), 1);
    // The index points this row at the damaged block; the Bloom filter spares the visit.
    assert_eq!(read_file(&damaged, RowRange::row("A"))?, []);
    Ok(())
}

#[test]
fn a_read_of_one_column_gets_past_a_malformed_key() -> Result<()> {
    let mut entries: Vec<_> = batch(0, &["a", "b"], b"value").entries().collect();
    let mut key = entries[0].key.as_bytes().to_vec();
    key[b"a\0\0".len()] = 9;
    entries[0].key = Key(key.into());
    let (fs, mut snapshot) = (LeaseFileSystem::memory(), Snapshot::default());
    let mut writer = run(SortedFileWriter::create(&fs, PATH))?;
    entries.iter().try_for_each(|entry| run(writer.append(entry.lend())))?;
    run(writer.finish())?;
    snapshot.add_file(Arc::new(run(SortedFile::open(&fs, PATH))?), RowRange::all());

    let query =
        Query::new(RowRange::all()).columns(ColumnSet::new([(&b"f"[..], Some(&b"q"[..]))]).into());
    let mut reader = snapshot.read(query, Arc::default(), 0);
    assert_eq!([(); 3].map(|()| run(reader.step()).unwrap()), [true, true, false]);
    Ok(())
}

#[test]
fn keys_are_prefix_compressed() -> Result<()> {
    let rows: Vec<String> = (10..30).map(|n| format!("{}{n}", "x".repeat(200))).collect();
    let batch = batch(0, &rows.iter().map(String::as_str).collect::<Vec<_>>(), b"");
    assert!(file_of(&batch)?.len() < batch.size() / 3);
    Ok(())
}

#[test]
fn entries_out_of_order_are_refused() {
    assert_eq!(file_of(&batch(0, &["b", "a"], b"")).unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[test]
fn a_newer_format_is_refused_as_such() -> Result<()> {
    let mut log = b"MCLOG\0\0\0\0\0\0\x03".to_vec();
    seal(&mut log, 0);
    assert_eq!(read_log(&log).unwrap_err().kind(), ErrorKind::Unsupported);

    let mut file = b"\0\0\0\0\0\0\0\0\0\0\0\x02MCSORTED".to_vec();
    seal(&mut file, 0);
    assert_eq!(read_file(&file, RowRange::all()).unwrap_err().kind(), ErrorKind::Unsupported);
    Ok(())
}
