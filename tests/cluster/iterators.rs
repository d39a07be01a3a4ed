//! Server-side iterators, in scans, flushes and compactions.

use std::time::Duration;

use minicluster::{
    Breakpoint, Builder, Cell, CellPart, Comparison, Error, ErrorKind, FamilyOptions, Import,
    IteratorContext, IteratorOptions, IteratorScope, MiniCluster, Mutation, ReadLevel, Result,
    Scan, SortedFileWriter, Table, TableOptions,
};

use crate::fixture::*;

async fn table_with(builder: Builder, iterator: IteratorOptions) -> Result<(MiniCluster, Table)> {
    let cluster = builder.start().await?;
    let table =
        cluster.client().create_table_with("t", TableOptions::new().iterator(iterator)).await?;
    Ok((cluster, table))
}

async fn stored(table: &Table) -> Result<Vec<String>> {
    dump(table, Scan::new(..).raw()).await
}

/// Has the iterator `trouble`, which does what its option `by` says to a cell with the value `bad`.
fn with_trouble(builder: Builder) -> Builder {
    builder.iterator("trouble", |options| {
        let by: String = options.parse("by")?;
        assert_ne!(by, "a panic at once");
        Ok(move |row: &mut Vec<Cell>, _: &IteratorContext| {
            for cell in row.iter_mut().filter(|cell| cell.value == "bad") {
                match by.as_str() {
                    "panic" => panic!("it is bad"),
                    "error" => return Err(Error::new(ErrorKind::Unavailable, "it is bad")),
                    "row" => cell.row = "elsewhere".into(),
                    _ => cell.visibility = "a|".into(),
                }
            }
            Ok(())
        })
    })
}

fn trouble(by: &str) -> IteratorOptions {
    IteratorOptions::named("trouble").option("by", by)
}

#[tokio::test(start_paused = true)]
async fn filters_keep_the_cells_that_match_and_pass_other_columns_by() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    users
        .mutate(Mutation::new("ada").put("info", "city", "London").put("work", "job", "analyst"))
        .await?;
    tokio::time::sleep(Duration::from_secs(10)).await;
    users.mutate(Mutation::new("alan").put("info", "city", "Wilmslow")).await?;

    let cases: [(&[IteratorOptions], &[&str]); 9] = [
        (&[IteratorOptions::regex(CellPart::Row, "n$")], &["Wilmslow"]),
        (&[IteratorOptions::regex(CellPart::Family, "^w")], &["analyst"]),
        (&[IteratorOptions::regex(CellPart::Qualifier, "it")], &["London", "Wilmslow"]),
        (
            &[IteratorOptions::regex(CellPart::Value, r"(?i)^l\w+").family("info")],
            &["London", "analyst"],
        ),
        (&[IteratorOptions::value(Comparison::Equal, "London")], &["London"]),
        (
            &[IteratorOptions::value(Comparison::GreaterOrEqual, "Wilmslow")],
            &["analyst", "Wilmslow"],
        ),
        (
            &[
                IteratorOptions::value(Comparison::Greater, "London"),
                IteratorOptions::value(Comparison::Less, "analyst"),
            ],
            &["Wilmslow"],
        ),
        (
            &[IteratorOptions::value(Comparison::NotEqual, "London").option("<=", "Wilmslow")],
            &["Wilmslow"],
        ),
        (&[IteratorOptions::age_off(Duration::from_secs(10))], &["Wilmslow"]),
    ];
    for (iterators, expected) in cases {
        let scan = iterators.iter().cloned().fold(Scan::new(..), Scan::iterator);
        let values: Vec<_> =
            users.scan(scan).await?.into_vec().await?.into_iter().map(|cell| cell.value).collect();
        assert_eq!(values, expected, "{iterators:?}");
    }
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_scans_combiner_takes_the_versions_that_the_family_keeps() -> Result<()> {
    let cluster = builder(1).start().await?;
    let options = TableOptions::new().default_family(FamilyOptions::new().max_versions(3));
    let table = cluster.client().create_table_with("t", options).await?;
    for number in [100i64, -4, 9, 2] {
        table
            .mutate(Mutation::new("r").put("text", "q", number.to_string()).put(
                "binary",
                "q",
                number.to_be_bytes(),
            ))
            .await?;
    }
    for (combiner, expected) in
        [(IteratorOptions::sum(), 7i64), (IteratorOptions::min(), -4), (IteratorOptions::max(), 9)]
    {
        let binary = combiner.clone().family("binary").option("encoding", "big-endian");
        let cells = table
            .scan(Scan::new(..).iterator(binary).iterator(combiner.family("text")))
            .await?
            .into_vec()
            .await?;
        assert_eq!(
            [&cells[0].value, &cells[1].value],
            [&expected.to_be_bytes()[..], expected.to_string().as_bytes()]
        );
    }
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_tables_sum_is_the_same_wherever_its_parts_are() -> Result<()> {
    let builder = builder(2).scan_servers(1).compaction_threshold(3);
    let (cluster, table) = table_with(builder, IteratorOptions::sum()).await?;
    let mut file = SortedFileWriter::create(&*cluster.filesystem(), "/in/a").await?;
    file.put("r", "f", "q", 0, "1").await?;
    file.finish().await?;

    let mut sum = 0;
    for round in 0..24 {
        table.put("r", "f", "q", "1").await?;
        sum += 1;
        match round % 8 {
            1 | 5 => table.flush().await?,
            2 => cluster.server_for("t", "r").await?.restart().await?,
            3 => sum += table.import(Import::new("/in").stamp_time()).await.map(|()| 1)?,
            6 if round == 14 => sum = table.delete("r", "f", "q").await.map(|()| 0)?,
            7 => table.split([row(round)]).await?,
            _ => {}
        }
        assert_eq!(
            table.get("r", "f", "q").await?.unwrap_or("0".into()),
            sum.to_string(),
            "{round}"
        );
    }
    table.compact().await?;
    assert_eq!(stored(&table).await?, [format!("r/f/q={sum}")]);
    assert_eq!(dump(&table.with_read_level(ReadLevel::Eventual), ..).await?, stored(&table).await?);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_sum_counts_once_when_a_refresh_comes_between_a_flushs_commit_and_its_swap() -> Result<()>
{
    let (cluster, table) = table_with(builder(2), IteratorOptions::sum()).await?;
    table.put("r", "f", "q", "2").await?;
    table.put("r", "f", "q", "3").await?;
    let flushing = cluster.at(Breakpoint::AfterFlushCommit).hold();
    let flush = background(&table, |table| async move { table.flush().await });
    tokio::time::sleep(MAINTENANCE).await;
    assert_eq!(count!(cluster, Refreshed { .. }), 1);
    assert_eq!(dump(&table, ..).await?, ["r/f/q=5"]);
    flushing.release();
    flush.await?;
    assert_eq!(dump(&table, ..).await?, ["r/f/q=5"]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_tables_iterator_runs_only_in_its_scopes() -> Result<()> {
    use IteratorScope::{Compaction, Flush};
    // How many cells are read at first, and are stored after a flush and after a compaction.
    for (scope, expected) in
        [(IteratorScope::Scan, [1, 2, 2]), (Flush, [2, 1, 1]), (Compaction, [2, 2, 1])]
    {
        let (cluster, table) =
            table_with(builder(1), IteratorOptions::regex(CellPart::Row, "1").scopes([scope]))
                .await?;
        fill(&table, 0..2).await?;
        let read = dump(&table, ..).await?.len();
        table.flush().await?;
        let flushed = stored(&table).await?.len();
        table.compact().await?;
        assert_eq!([read, flushed, stored(&table).await?.len()], expected, "{scope:?}");
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_rewrite_with_an_iterator_keeps_tombstones_times_to_live_and_the_order_of_ties()
-> Result<()> {
    let (cluster, table) =
        table_with(builder(1), IteratorOptions::regex(CellPart::Row, "")).await?;
    table
        .mutate(Mutation::new("r").put("f", "deleted", "x").put_at("f", "tie", 5, "first"))
        .await?;
    table.flush().await?;
    table.mutate(Mutation::new("r").delete("f", "deleted").put_at("f", "tie", 5, "second")).await?;
    table.mutate(Mutation::new("r").put("f", "brief", "x").ttl(Duration::from_millis(50))).await?;
    table.flush().await?;
    idle().await;
    assert_eq!(dump(&table, ..).await?, ["r/f/tie=second"]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_users_iterator_can_add_cells_in_any_order() -> Result<()> {
    let builder = builder(1).iterator("count", |_| {
        Ok(|row: &mut Vec<Cell>, context: &IteratorContext| {
            let mut count = row[0].clone();
            (count.family, count.value) =
                ("a".into(), format!("{} in {:?}", row.len(), context.scope).into());
            row.push(count);
            Ok(())
        })
    });
    let (cluster, table) = table_with(builder, IteratorOptions::named("count").family("f")).await?;
    table.mutate(Mutation::new("r").put("f", "x", "").put("f", "y", "")).await?;
    assert_eq!(table.get("r", "a", "x").await?.unwrap(), "2 in Scan");
    table.flush().await?;
    assert_eq!(stored(&table).await?, ["r/a/x=2 in Flush", "r/f/x=", "r/f/y="]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_iterator_that_misbehaves_fails_scans_and_compactions_and_loses_nothing() -> Result<()> {
    let ways = [
        ("panic", "panicked: it is bad"),
        ("error", "it is bad"),
        ("row", "another row"),
        ("visibility", "at byte 2"),
    ];
    for (by, words) in ways {
        let (cluster, table) = table_with(with_trouble(builder(2)), trouble(by)).await?;
        fill(&table, 0..3).await?;
        table.put("z", "f", "q", "bad").await?;
        assert_fails(
            dump(&table, Scan::new(..).batch_rows(2)).await,
            ErrorKind::IteratorFailed,
            words,
        );
        assert_fails(
            table.compact().await,
            ErrorKind::IteratorFailed,
            "\"trouble\" failed at row \"z\"",
        );
        assert_eq!(count!(cluster, FlushIteratorFailed { .. }), 1);
        assert_eq!(cluster.server_for("t", "").await?.open_scanners(), 0);

        table.alter(table.options().await?.without_iterator("trouble")).await?;
        table.compact().await?;
        assert_eq!(dump(&table, ..).await?.len(), 4);
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_combiner_names_a_value_that_it_cannot_combine() -> Result<()> {
    let (cluster, table) = table_with(builder(1), IteratorOptions::sum()).await?;
    table.put("text", "f", "q", "one").await?;
    table.put("big", "f", "q", i64::MAX.to_string()).await?;
    table.put("big", "f", "q", "1").await?;
    assert_fails(table.get_row("text").await, ErrorKind::IteratorFailed, "\"q\" holds no 64-bit");
    assert_fails(table.get_row("big").await, ErrorKind::IteratorFailed, "overflows");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_unknown_iterator_or_a_bad_option_is_refused_when_it_is_submitted() -> Result<()> {
    let (cluster, users, _) = users_on(with_trouble(builder(2))).await?;
    let cases = [
        (IteratorOptions::named("nothing"), "there is no iterator \"nothing\""),
        (IteratorOptions::named("regex"), "needs one of the options"),
        (IteratorOptions::regex(CellPart::Row, "a("), "unclosed group"),
        (IteratorOptions::regex(CellPart::Row, "(((a{999}){999}){999})"), "size limit"),
        (IteratorOptions::sum().option("encoding", "roman"), "\"roman\""),
        (IteratorOptions::sum().option("colour", "red"), "no option \"colour\""),
        (IteratorOptions::age_off(Duration::ZERO), "\"millis\" is invalid"),
        (IteratorOptions::sum().scopes([]), "no scope"),
        (IteratorOptions::named("trouble"), "\"by\" is missing"),
        (trouble("a panic at once"), "panicked"),
    ];
    for (bad, words) in cases {
        let options = TableOptions::new().iterator(bad.clone());
        assert_fails(users.scan(Scan::new(..).iterator(bad)).await, ErrorKind::InvalidInput, words);
        assert_fails(users.alter(options.clone()).await, ErrorKind::InvalidInput, words);
        assert_fails(
            cluster.client().create_table_with("t", options).await,
            ErrorKind::InvalidInput,
            words,
        );
    }
    let huge = TableOptions::new().iterator(IteratorOptions::value(Comparison::Equal, [0; 40_000]));
    assert_fails(users.alter(huge).await, ErrorKind::TooLarge, "iterators");
    let shadow =
        builder(1).iterator("sum", |_| Ok(|_: &mut Vec<Cell>, _: &IteratorContext| Ok(())));
    assert_fails(shadow.start().await, ErrorKind::InvalidInput, "built-in");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_combiner_does_not_lift_a_deleted_version_above_its_tombstone() -> Result<()> {
    let (cluster, table) =
        table_with(builder(1).compaction_threshold(2), IteratorOptions::sum()).await?;
    let mut file = SortedFileWriter::create(&*cluster.filesystem(), "/in/a").await?;
    file.put("r", "f", "q", 0, "1").await?;
    file.finish().await?;
    table.put("r", "f", "q", "100").await?;
    table.flush().await?;
    table.delete("r", "f", "q").await?;
    table.import(Import::new("/in").stamp_time()).await?;
    cluster.settle().await?;
    assert_eq!(
        (count!(cluster, Compacted { .. }), dump(&table, ..).await?),
        (1, vec!["r/f/q=1".into()])
    );
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_compaction_does_not_change_a_sum() -> Result<()> {
    for sum in [IteratorOptions::sum(), IteratorOptions::sum().scopes([IteratorScope::Scan])] {
        let (cluster, table) = table_with(builder(1), sum).await?;
        let mut file = SortedFileWriter::create(&*cluster.filesystem(), "/in/a").await?;
        file.put("r", "f", "q", 5, "1").await?;
        file.finish().await?;
        table.import("/in").await?;
        table.mutate(Mutation::new("r").put_at("f", "q", 5, "10")).await?;
        table
            .mutate(Mutation::new("r").put("f", "q", "100").ttl(Duration::from_millis(50)))
            .await?;
        assert_fails(table.increment("r", "f", "q", 1).await, ErrorKind::InvalidState, "combiner");
        for expected in ["r/f/q=111", "r/f/q=11"] {
            assert_eq!(dump(&table, ..).await?, [expected]);
            table.compact().await?;
            assert_eq!(dump(&table, ..).await?, [expected]);
            idle().await;
        }
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn an_iterator_that_panics_as_it_is_dropped_crashes_nobody() -> Result<()> {
    struct Bomb;
    impl minicluster::RowIterator for Bomb {
        fn process(&mut self, _: &mut Vec<Cell>, _: &IteratorContext) -> Result<()> {
            Ok(())
        }
    }
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("dropped");
        }
    }
    let (cluster, table) =
        table_with(builder(1).iterator("bomb", |_| Ok(Bomb)), IteratorOptions::named("bomb"))
            .await?;
    fill(&table, 0..2).await?;
    table.compact().await?;
    assert_filled(&table, 0..2).await?;
    cluster.shutdown().await
}
