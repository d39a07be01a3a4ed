//! A bulk import loads each cell exactly once, and its data shows as soon as it returns.

use std::time::Duration;

use minicluster::{
    Breakpoint, Call, ErrorKind, Import, MiniCluster, Mutation, Result, Scan, SortedFileWriter,
    Step, Table, limits,
};
use tokio::time::sleep;

use crate::fixture::*;

fn import(table: &Table) -> impl Future<Output = Result<()>> {
    background(table, |table| async move { table.import("/in").await })
}

on_every_runtime!(overlapping_files_reach_just_the_tablets_that_they_have_rows_for);

async fn overlapping_files_reach_just_the_tablets_that_they_have_rows_for() -> Result<()> {
    let cluster = builder(2).start().await?;
    let table = spread(&cluster).await?;
    write_file(&cluster, "/in/a", [1, 3, 35]).await?;
    write_file(&cluster, "/in/deeper/b", [2, 3, 12]).await?;
    write_file(&cluster, "/in/empty", []).await?;
    table.import("/in").await?;

    assert_stored_once(&table, [1, 2, 3, 12, 35]).await?;
    let counts: Vec<_> = table.tablets().await?.iter().map(|tablet| tablet.files.len()).collect();
    assert_eq!(counts, [1, 1, 0, 1]);
    assert_eq!(files(&cluster, "/in").await?.len(), 3);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn servers_write_no_metadata_for_an_import_and_need_not_host_its_tablets() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    write_file(&cluster, "/in/a", 0..2).await?;
    write_file(&cluster, "/offline/a", 2..4).await?;
    let updates = cluster.at(Breakpoint::BeforeMetadataUpdate).on(server.id()).fail();
    users.import("/in").await?;
    assert_eq!(updates.hits(), 0);
    updates.release();

    users.disable().await?;
    users.import(Import::new("/offline").stamp_time()).await?;
    users.enable().await?;
    assert_stored_once(&users, 0..4).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_stamped_import_replaces_earlier_writes_and_yields_to_later_ones() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    write_file(&cluster, "/in/a", 0..3).await?;
    // On a paused clock, this takes the row's timestamps ahead of the time.
    for _ in 0..5 {
        users.mutate(Mutation::new(row(0)).delete_row().put("f", "q", "written")).await?;
    }
    users.import("/in").await?;
    assert_eq!(users.get(row(0), "f", "q").await?.unwrap(), "written");
    assert_eq!(users.get_row(row(1)).await?[0].timestamp, 1);

    users.import(Import::new("/in").stamp_time()).await?;
    users.put(row(1), "f", "q", "later").await?;
    users.delete_row(row(2)).await?;
    assert_eq!(dump(&users, ..).await?, ["row0000/f/q=row0000", "row0001/f/q=later"]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn of_two_imports_with_one_timestamp_the_later_wins_also_after_a_compaction() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2).compaction_threshold(3)).await?;
    write_file(&cluster, "/big/a", 0..100).await?;
    users.import("/big").await?;
    for value in ["first", "second"] {
        let mut file =
            SortedFileWriter::create(&*cluster.filesystem(), &format!("/{value}/a")).await?;
        file.put(row(0), "f", "q", 1, value).await?;
        file.finish().await?;
        users.import(format!("/{value}")).await?;
        cluster.settle().await?;
        assert_eq!(users.get(row(0), "f", "q").await?.unwrap(), value);
    }
    assert_eq!(count!(cluster, Compacted { is_full: false, .. }), 1);
    users.compact().await?;
    assert_eq!(users.get(row(0), "f", "q").await?.unwrap(), "second");
    cluster.shutdown().await
}

const RIVALS: [&str; 6] = ["split", "merge", "move", "compact", "kill", "disable"];

async fn interfere(rival: &str, cluster: &MiniCluster, table: &Table) -> Result<()> {
    match rival {
        "split" => table.split([5, 25].map(row)).await,
        "merge" => table.merge(..).await,
        "move" => table.move_tablet("", "tserver-0".parse()?).await,
        "compact" => table.compact().await,
        "kill" => cluster.server_for("spread", "").await.map(|server| server.kill()),
        _ => table.disable().await.and(table.enable().await),
    }
}

#[tokio::test(start_paused = true)]
async fn each_cell_is_loaded_once_whatever_happens_between_two_tablets() -> Result<()> {
    // Before the first load, in the middle of the loads, and in the middle of removing the markers.
    for (rival, done) in RIVALS.into_iter().flat_map(|rival| [(rival, 0), (rival, 2), (rival, 5)]) {
        for manager_dies in [false, true] {
            let cluster = builder(2).managers(2).start().await?;
            let (table, manager) = (spread(&cluster).await?, cluster.active_manager().await?);
            write_file(&cluster, "/in/a", (0..40).step_by(2)).await?;
            let held =
                cluster.at(Breakpoint::BeforeMetadataUpdate).on(manager.id()).skip(done).hold();
            let import = import(&table);
            held.reached().await?;
            interfere(rival, &cluster, &table).await?;
            if manager_dies {
                manager.kill();
            }
            held.release();
            import.await?;
            assert_stored_once(&table, (0..40).step_by(2)).await?;
            cluster.shutdown().await?;
        }
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn an_import_waits_for_tablets_that_are_half_split_or_half_merged() -> Result<()> {
    for (rival, step) in [("split", Step::SplitTablets), ("merge", Step::MergeTablets)] {
        let cluster = builder(2).start().await?;
        let table = spread(&cluster).await?;
        write_file(&cluster, "/in/a", 0..40).await?;
        let before = cluster.at(Breakpoint::BeforeStep(step)).hold();
        let race = async {
            before.reached().await?;
            let halfway = cluster.at(Breakpoint::BeforeMetadataUpdate).skip(1).hold();
            before.release();
            halfway.reached().await?;
            let import = import(&table);
            idle().await;
            assert_eq!(cluster.client().transactions().await?[1].step, Step::LoadFiles);
            halfway.release();
            import.await
        };
        tokio::try_join!(biased; interfere(rival, &cluster, &table), race)?;
        assert_stored_once(&table, 0..40).await?;
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_load_that_is_retried_after_its_file_was_compacted_away_adds_nothing() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2).managers(2)).await?;
    write_file(&cluster, "/in/a", 0..4).await?;
    let loaded = cluster.at(Breakpoint::AfterStep(Step::LoadFiles)).hold();
    let import = import(&users);
    sleep(MAINTENANCE).await;
    users.compact().await?;
    sleep(MAINTENANCE).await;

    cluster.node(loaded.reached().await?.node)?.kill();
    import.await?;
    sleep(MAINTENANCE).await;
    assert_stored_once(&users, 0..4).await?;
    let tablet = users.tablets().await?.remove(0);
    assert!(tablet.files.len() == 1 && !tablet.files[0].contains("import"), "{tablet:?}");
    assert_eq!(files(&cluster, "/tables/1").await?, tablet.files);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_refresh_that_races_a_flush_counts_each_cell_once() -> Result<()> {
    for breakpoint in [Breakpoint::BeforeFlushCommit, Breakpoint::AfterFlushCommit] {
        let (cluster, users, _) = users_on(builder(2)).await?;
        write_file(&cluster, "/in/a", 2..4).await?;
        fill(&users, 0..2).await?;
        let flushing = cluster.at(breakpoint).hold();
        let flush = background(&users, |users| async move { users.flush().await });
        flushing.reached().await?;
        users.import("/in").await?;
        assert_stored_once(&users, 0..4).await?;

        flushing.release();
        flush.await?;
        assert_stored_once(&users, 0..4).await?;
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_refresh_that_a_flush_has_overtaken_changes_nothing() -> Result<()> {
    for is_sent in [false, true] {
        let (cluster, users, _) = users_on(builder(2)).await?;
        write_file(&cluster, "/in/a", 2..4).await?;
        let held = match is_sent {
            true => cluster.at(Breakpoint::BeforeRefreshInstall).hold(),
            false => cluster.intercept(Call::Refresh).hold_request(),
        };
        let import = import(&users);
        held.reached().await?;
        fill(&users, 0..2).await?;
        users.flush().await?;
        held.release();
        import.await?;
        assert_eq!(count!(cluster, RefreshSkipped { .. }), usize::from(!is_sent));
        assert_stored_once(&users, 0..4).await?;
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_refresh_that_races_a_load_is_not_missed() -> Result<()> {
    use Breakpoint::*;
    for breakpoint in [BeforeLoadRequest, BeforeReplay, BeforeLoadCommit, AfterLoadCommit] {
        let (cluster, users, server) = users_on(builder(2)).await?;
        write_file(&cluster, "/in/a", 2..4).await?;
        fill(&users, 0..2).await?;
        let loading = cluster.at(breakpoint).hold();
        server.kill();
        loading.reached().await?;
        let import = import(&users);
        idle().await;
        loading.release();
        import.await?;
        assert_stored_once(&users, 0..4).await?;
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn refreshes_go_out_together_and_are_repeated_until_answered_or_moot() -> Result<()> {
    let cluster = builder(3).start().await?;
    let table = spread(&cluster).await?;
    write_file(&cluster, "/in/a", 0..40).await?;
    let lost = cluster.intercept(Call::Refresh).to("tserver-2".parse()?).times(2).lose_request();
    cluster.node("tserver-1")?.pause();
    let import = import(&table);
    idle().await;
    assert_eq!((lost.hits(), count!(cluster, Refreshed { .. })), (1, 1));

    import.await?;
    assert_eq!(lost.hits(), 2);
    assert_stored_once(&table, 0..40).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_server_that_hears_of_no_refresh_catches_up_by_itself() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    write_file(&cluster, "/in/a", 0..2).await?;
    let _death = cluster.at(Breakpoint::BeforeStep(Step::RefreshTablets)).kill();
    let impatient = cluster.client().with_timeout(Duration::from_secs(1)).table("users").await?;
    assert_fails(impatient.import("/in").await, ErrorKind::TimedOut, "no manager");
    assert_filled(&users, []).await?;
    sleep(MAINTENANCE).await;
    assert_stored_once(&users, 0..2).await?;
    cluster.shutdown().await
}

/// Turns the first of three rows into the last, and makes the checksum of their block right again.
fn unsort(file: &mut [u8]) {
    let footer = file.len() - 24;
    let block = u64::from_be_bytes(file[footer..][..8].try_into().unwrap()) as usize - 4;
    let first = file.windows(7).position(|bytes| bytes == b"row0001").unwrap();
    file[first + 6] = b'9';
    let checksum = crc32fast::hash(&file[..block]);
    file[block..][..4].copy_from_slice(&checksum.to_be_bytes());
}

#[tokio::test(start_paused = true)]
async fn bad_input_is_refused_by_name_and_changes_nothing() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    type Damage = fn(&mut Vec<u8>);
    let cases: [(Damage, _, _); 4] = [
        (|file| unsort(file), ErrorKind::InvalidInput, "/in/b: is not sorted"),
        (|file| file[5] ^= 1, ErrorKind::Corrupt, "/in/b: corrupt"),
        (|file| file.truncate(40), ErrorKind::Corrupt, "/in/b: corrupt"),
        (Vec::clear, ErrorKind::Corrupt, "/in/b: corrupt"),
    ];
    write_file(&cluster, "/in/a", [0]).await?;
    write_file(&cluster, "/in/b", 1..4).await?;
    for (damage, kind, words) in cases {
        let intact = edit_file(&cluster, "/in/b", damage).await?;
        let damaged = read_file(&cluster, "/in/b").await?;
        assert_fails(users.import("/in").await, kind, words);
        assert_eq!(edit_file(&cluster, "/in/b", |file| *file = intact).await?, damaged);
    }
    assert_fails(
        users.import("/nowhere").await,
        ErrorKind::InvalidInput,
        "/nowhere: there are no files",
    );
    let own = SortedFileWriter::create(&*cluster.filesystem(), "/tables/mine/a").await;
    assert_fails(own, ErrorKind::InvalidInput, "the cluster's own");
    assert_fails(users.import("/").await, ErrorKind::InvalidInput, "the cluster's own");
    assert_fails(users.import("in").await, ErrorKind::InvalidInput, "absolute");

    let checked = cluster.at(Breakpoint::BeforeStep(Step::CopyFiles)).hold();
    let racing = import(&users);
    checked.reached().await?;
    cluster.filesystem().rename("/in/b", "/elsewhere").await?;
    checked.release();
    assert_fails(racing.await, ErrorKind::Storage, "/in/b: no such file");

    assert_eq!(dump(&users, Scan::new(..).raw()).await?, [""; 0]);
    assert_eq!(files(&cluster, "/tables/1").await?, [""; 0]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn the_writer_refuses_a_bad_cell_and_goes_on() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let mut file = SortedFileWriter::create(&*cluster.filesystem(), "/in/a").await?;
    file.put(row(1), "f", "q", 1, row(1)).await?;
    assert_fails(file.put(row(0), "f", "q", 1, "").await, ErrorKind::InvalidInput, "/in/a");
    assert_fails(file.put(row(1), "f", "q", 1, "").await, ErrorKind::InvalidInput, "repeated");
    let huge = vec![b'z'; limits::MAX_ROW_BYTES + 1];
    assert_fails(file.put(huge, "f", "q", 1, "").await, ErrorKind::TooLarge, "row");
    assert_fails(users.import("/in").await, ErrorKind::Corrupt, "/in/a");

    file.put(row(2), "f", "q", 1, row(2)).await?;
    file.finish().await?;
    users.import("/in").await?;
    assert_stored_once(&users, 1..3).await?;
    cluster.shutdown().await
}
