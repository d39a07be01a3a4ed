//! Clusters in a named directory: what a restart keeps, and what it must not repeat.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use minicluster::{
    Breakpoint, Builder, ErrorKind, FamilyOptions, MiniCluster, Mutation, Result, Scan,
    SortedFileWriter, Step, TableOptions,
};
use tempfile::tempdir;
use tokio::time::sleep;

use crate::fixture::*;

fn lasting(home: impl AsRef<Path>, servers: usize) -> Builder {
    builder(servers).directory(home.as_ref())
}

async fn data_outlasts_restarts_with_any_number_of_servers() -> Result<()> {
    let home = tempdir().unwrap();
    let cluster = lasting(&home, 3).start().await?;
    let table = spread(&cluster).await?;
    fill(&table, (0..40).step_by(4)).await?;
    table.flush().await?;
    drop(cluster);

    for (round, servers) in [(1, 1), (2, 3), (3, 2)] {
        let cluster = lasting(&home, servers).start().await?;
        assert_eq!(cluster.directory(), Some(home.path()));
        let table = cluster.client().table("spread").await?;
        assert_stored_once(&table, (0..40).filter(|number| number % 4 < round)).await?;
        fill(&table, (round..40).step_by(4)).await?;
        cluster.shutdown().await?;
    }
    Ok(())
}

on_every_runtime!(data_outlasts_restarts_with_any_number_of_servers);

#[tokio::test(start_paused = true)]
async fn no_name_or_token_recurs_under_one_seed() -> Result<()> {
    let (home, mut logs, mut locks) = (tempdir().unwrap(), BTreeSet::new(), BTreeSet::new());
    let mut old_logs = Vec::<String>::new();
    for round in 1..=3 {
        let cluster = lasting(&home, 1).start().await?;
        // A token that recurred would be answered with the earlier table.
        cluster.client().create_table(&format!("t{round}")).await?;
        assert_eq!(cluster.client().list_tables().await?.len(), round);
        cluster.node("tserver-0")?.restart().await?;
        cluster.settle().await?;

        for lock in cluster.zookeeper().sessions().into_iter().flat_map(|open| open.ephemerals) {
            assert!(locks.insert(lock));
        }
        let new_logs = files(&cluster, "/logs").await?;
        let writers = new_logs.iter().filter(|path| !old_logs.contains(path));
        for writer in BTreeSet::from_iter(writers.map(|path| path.split('/').nth(2).unwrap())) {
            assert!(logs.insert(writer.to_owned()), "{writer} has written before");
        }
        // Whatever is left of a dead server must not be all that remembers its name.
        sleep(Duration::from_secs(400)).await;
        old_logs = files(&cluster, "/logs").await?;
        cluster.shutdown().await?;
    }
    assert_eq!(logs.len(), 6);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn the_clock_never_goes_back_so_an_expired_cell_stays_expired() -> Result<()> {
    let home = tempdir().unwrap();
    let cluster = lasting(&home, 1).start().await?;
    let table = cluster.client().create_table("t").await?;
    table.mutate(Mutation::new("a").put("f", "q", "v").ttl(Duration::from_secs(100))).await?;
    sleep(Duration::from_secs(101)).await;
    let killed = copy_of(home.path());
    cluster.shutdown().await?;

    let unseeded = MiniCluster::builder().directory(home.path());
    for builder in [unseeded, lasting(&home, 1), lasting(&killed, 1)] {
        let cluster = builder.start().await?;
        assert_eq!(dump(&cluster.client().table("t").await?, ..).await?, [""; 0]);
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn the_next_start_ends_an_operation_wholly_or_not_at_all() -> Result<()> {
    use Step::*;
    for step in [SplitTablets, CheckFiles, LoadFiles, RequestMove, DrainServer] {
        let home = tempdir().unwrap();
        let (cluster, users, server) = users_on(lasting(&home, 3)).await?;
        fill(&users, [0, 20]).await?;
        write_file(&cluster, "/tmp/upload/a", [5, 25]).await?;
        write_file(&cluster, "/tmpfiles/mine", [1]).await?;
        let (held, client) = (cluster.at(Breakpoint::AfterStep(step)).hold(), cluster.client());
        let operation = background(&users, |users| async move {
            match step {
                SplitTablets => users.split([row(10)]).await,
                RequestMove => users.move_tablet("", "tserver-2".parse()?).await,
                DrainServer => client.stop_server(server.id()).await,
                _ => users.import("/tmp/upload").await,
            }
        });
        held.reached().await?;
        cluster.shutdown().await?;
        assert!(operation.await.is_err());

        let cluster = lasting(&home, 1).start().await?;
        let users = cluster.client().table("users").await?;
        let imported = if step == LoadFiles { &[5, 25][..] } else { &[] };
        assert_stored_once(&users, BTreeSet::from_iter([&[0, 20], imported].concat())).await?;
        assert_eq!(users.tablets().await?.len(), if step == SplitTablets { 2 } else { 1 });
        assert_eq!(files(&cluster, "/tmp").await?, [""; 0]);
        assert_eq!(files(&cluster, "/tmpfiles").await?, ["/tmpfiles/mine"]);
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_torn_record_is_dropped_and_those_before_it_stay() -> Result<()> {
    let home = tempdir().unwrap();
    let (cluster, users, server) = users_on(lasting(&home, 2)).await?;
    fill(&users, 0..2).await?;
    let unsynced = cluster.at(Breakpoint::BeforeLogSync).hold();
    let write = background(&users, |users| async move { fill(&users, [2]).await });
    unsynced.reached().await?;
    cluster.active_manager().await?.kill();
    server.lose_power(minicluster::fs::PowerLoss::Tear).await?;
    cluster.shutdown().await?;
    assert!(write.await.is_err());

    let cluster = lasting(&home, 2).start().await?;
    assert_filled(&cluster.client().table("users").await?, 0..2).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_directory_serves_one_cluster_at_a_time_and_only_if_it_is_ours() -> Result<()> {
    let home = tempdir().unwrap();
    let cluster = lasting(&home, 1).start().await?;
    assert_fails(lasting(&home, 1).start().await, ErrorKind::Storage, "in use by another cluster");
    let inside = home.path().join("catalog");
    assert_fails(lasting(inside, 1).start().await, ErrorKind::Storage, "not a minicluster");

    let _handles = (cluster.filesystem(), cluster.client(), cluster.tablet_servers());
    drop(cluster);
    lasting(&home, 1).start().await?.shutdown().await?;
    std::fs::write(home.path().join("minicluster.format"), "minicluster directory, format 3\n")
        .unwrap();
    assert_fails(lasting(&home, 1).start().await, ErrorKind::Unsupported, "format version 3");
    Ok(())
}

fn fixture(format: u8) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/format-{format}"))
}

#[tokio::test(start_paused = true)]
async fn a_directory_in_format_1_opens_and_is_upgraded() -> Result<()> {
    let home = copy_of(&fixture(1));
    lasting(&home, 1).start().await?.shutdown().await?;
    let marker = std::fs::read_to_string(home.path().join("minicluster.format")).unwrap();
    assert_eq!(marker, "minicluster directory, format 2\n");
    check_the_tables(lasting(&home, 2).start().await?).await?;

    let home = copy_of(&fixture(1));
    check_the_tables(lasting(&home, 2).start().await?).await
}

#[tokio::test(start_paused = true)]
async fn a_directory_in_format_2_opens() -> Result<()> {
    let home = copy_of(&fixture(2));
    let cluster = lasting(&home, 2).start().await?;
    assert_filled(&cluster.client().restore_snapshot("backup").await?, 3..5).await?;
    cluster.client().delete_table("deleted").await?;
    check_the_tables(cluster).await
}

/// Checks what the fixture of every format has.
async fn check_the_tables(cluster: MiniCluster) -> Result<()> {
    let client = cluster.client();
    assert_eq!(client.list_tables().await?, ["archive", "cities", "people"]);

    let people = client.table("people").await?;
    assert_eq!(layout(&people).await?, "[..b][b..m][m..]");
    let everything = Scan::new(..).versions(9).authorizations(["hr", "pay"]);
    let show = |cell: minicluster::Cell| {
        let [row, family, qualifier, visibility, value] =
            [cell.row, cell.family, cell.qualifier, cell.visibility, cell.value]
                .map(|bytes| bytes.escape_ascii().to_string());
        format!("{row} {family}:{qualifier} [{visibility}] {} {value}", cell.timestamp)
    };
    let cells = people.scan(everything).await?.into_vec().await?;
    let expected = [
        r"\x00\xff \x01:\xfe [] 1 \x80\n",
        "ada info:city [] 3 Turin",
        "ada info:city [] 2 Paris",
        "ada info:salary [hr&pay] 1 100",
        "alan work:field [] 1 logic",
        "grace info:city [] 1 Arlington",
        "niklaus info:city [] 4 Zurich",
    ];
    assert_eq!(Vec::from_iter(cells.into_iter().map(show)), expected);
    assert_eq!(people.get("ada", "info", "salary").await?, None);

    let cities = client.table("cities").await?;
    assert_eq!(dump(&cities, ..).await?, ["cairo/f/q=Egypt", "rome/f/q=Italy"]);
    let archive = client.table("archive").await?;
    assert_fails(dump(&archive, ..).await, ErrorKind::TableDisabled, "archive");
    archive.enable().await?;
    assert_filled(&archive, 0..3).await?;

    people.compact().await?;
    people.put("ada", "info", "city", "Ockham").await?;
    assert_eq!(dump(&people, ..).await?[1], "ada/info/city=Ockham");
    assert!(client.create_table("new").await?.id() > archive.id());
    cluster.shutdown().await
}

/// A released format's fixture is never written again: a new format gets a directory of its own.
#[tokio::test(start_paused = true)]
#[ignore = "writes tests/fixtures/format-2, which must not exist"]
async fn write_the_fixture() -> Result<()> {
    assert!(!fixture(2).exists());
    let cluster = lasting(fixture(2), 2).start().await?;
    let client = cluster.client();
    let two_versions = FamilyOptions::new().max_versions(2);
    let options = TableOptions::new().splits(["m"]).family("info", two_versions);
    let people = client.create_table_with("drafts", options).await?;
    client.rename_table("drafts", "people").await?;
    let city = |row, time, city| Mutation::new(row).put_at("info", "city", time, city);
    let in_files = [
        Mutation::new(b"\x00\xff").put_at(b"\x01", b"\xfe", 1, b"\x80\n"),
        city("ada", 1, "London"),
        city("ada", 2, "Paris"),
        Mutation::new("ada").put_at("info", "salary", 1, "100").visibility("hr&pay"),
        city("alan", 1, "Wilmslow").put_at("work", "field", 1, "logic"),
        city("edsger", 1, "Nuenen"),
        Mutation::new("edsger").delete_row(),
        city("grace", 1, "Arlington").put_at("info", "rank", 1, "admiral"),
        city("tony", 1, "Oxford"),
        city("zuse", 1, "Berlin").ttl(Duration::from_secs(1)),
    ];
    for mutation in in_files {
        people.mutate(mutation).await?;
    }
    people.flush().await?;
    people.split(["b"]).await?;

    let cities = client.create_table("cities").await?;
    let mut file = SortedFileWriter::create(&*cluster.filesystem(), "/tmp/cities/0").await?;
    for (city, country) in [("cairo", "Egypt"), ("lima", "Peru"), ("rome", "Italy")] {
        file.put(city, "f", "q", 1, country).await?;
    }
    file.finish().await?;
    cities.import("/tmp/cities").await?;
    cities.delete_rows("l".."m").await?;

    let archive = client.create_table("archive").await?;
    fill(&archive, 0..3).await?;
    archive.disable().await?;
    let deleted = client.create_table("deleted").await?;
    fill(&deleted, 3..5).await?;
    deleted.snapshot("backup").await?;
    client.delete_table("deleted").await?;

    let in_logs = [
        city("ada", 3, "Turin"),
        Mutation::new("alan").delete_family("info"),
        Mutation::new("grace").delete("info", "rank"),
        city("niklaus", 4, "Zurich"),
        Mutation::new("tony").delete_row(),
    ];
    for mutation in in_logs {
        people.mutate(mutation).await?;
    }
    cluster.shutdown().await
}
