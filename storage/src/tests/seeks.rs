//! A read's work follows what it returns, and not what is stored. Work is counted in a reader's steps.

use std::sync::Arc;

use super::run;
use crate::*;

const ROW: &[u8] = b"row";

fn column(qualifier: &[u8]) -> Column<'_> {
    Column::new(b"f", qualifier)
}

/// A row that `write` has been called for a thousand times, with the numbers from 1.
fn snapshot(write: impl Fn(&mut BatchBuilder, u64)) -> Snapshot {
    let (mut batch, memtable) = (BatchBuilder::after(0), Arc::<Memtable>::default());
    (1..=1000).for_each(|number| write(&mut batch, number));
    memtable.insert(&batch.finish());
    let mut snapshot = Snapshot::default();
    snapshot.add_memtable(memtable);
    snapshot
}

/// The timestamps of the entries that `query` selects, forwards and in reverse, in fewer than 20 steps.
/// After the first of them, the reader is told to `skip`.
#[track_caller]
fn assert_reads(snapshot: &Snapshot, query: Query, skip: Option<Skip>, expected: &[u64]) {
    for query in [query.clone(), query.reverse()] {
        let (mut reader, mut skip) = (snapshot.read(query, Arc::default(), 0), skip.as_ref());
        let mut steps = Vec::new();
        while run(reader.step()).unwrap() {
            steps.push(reader.selected().map(|entry| entry.key().timestamp()));
            if let Some(skip) = skip.take_if(|_| reader.is_selected()) {
                reader.skip(skip);
            }
        }
        assert!(steps.len() < 20, "it took {} steps", steps.len());
        assert_eq!(Vec::from_iter(steps.into_iter().flatten()), expected);
    }
}

fn all() -> Query {
    Query::new(RowRange::all())
}

#[test]
fn a_read_passes_over_overwritten_versions_and_those_outside_its_window() {
    let snapshot = snapshot(|batch, time| {
        batch.put(ROW, column(b"a"), time, None, b"");
        batch.put(ROW, column(b"b"), time / 2, None, b"");
    });
    assert_reads(&snapshot, all(), None, &[1000, 500]);
    for (times, expected) in [(0..8, &[7, 7][..]), (600..2000, &[1000]), (0..0, &[])] {
        let window = Window { times, family_times: [].into(), named_families: [].into() };
        assert_reads(&snapshot, all().window(window.into()), None, expected);
    }
}

#[test]
fn a_read_passes_over_a_row_that_was_deleted_again_and_again() {
    for scope in [Scope::Row, Scope::Family(b"f"), Scope::Column(column(b"a"))] {
        let snapshot = snapshot(|batch, cycle| {
            batch.delete(ROW, scope, 0..=2 * cycle - 1);
            batch.put(ROW, column(b"a"), 2 * cycle, None, b"");
        });
        assert_reads(&snapshot, all().versions(9), None, &[2000]);
    }
}

#[test]
fn a_read_of_a_wide_row_goes_straight_to_the_columns_that_it_wants() {
    let snapshot = snapshot(|batch, number| {
        batch.put(ROW, column(&number.to_be_bytes()), number, None, b"");
        batch.put(ROW, Column::new(b"g", b""), 5000, None, b"");
    });
    let [low, high] = [300_u64, 999].map(u64::to_be_bytes);
    let chosen = [(&b"f"[..], Some(&low[..])), (b"f", Some(&high)), (b"g", None)];
    assert_reads(&snapshot, all().columns(ColumnSet::new(chosen).into()), None, &[300, 999, 5000]);
    assert_reads(&snapshot, all(), Some(Skip::Family), &[1, 5000]);
    assert_reads(
        &snapshot,
        all(),
        Some(Skip::ToColumn(high.to_vec().into())),
        &[1, 999, 1000, 5000],
    );
}
