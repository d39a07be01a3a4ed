//! Bad input gets a typed error that names the cause, and changes nothing.

use std::time::Duration;

use minicluster::ErrorKind::*;
use minicluster::fs::{FileSystem, LeaseFileSystem};
use minicluster::{
    Condition, FamilyOptions, MiniCluster, Mutation, Result, Scan, SortedFileWriter, TableOptions,
    limits,
};

use crate::fixture::*;

#[tokio::test(start_paused = true)]
async fn a_cluster_that_cannot_work_does_not_start() -> Result<()> {
    let cases = [
        (builder(0), "tablet_servers is 0"),
        (builder(usize::MAX), "from 1 to 1000"),
        (builder(1).managers(0), "managers is 0"),
        (builder(1).session_timeout(Duration::ZERO), "session_timeout"),
        (builder(1).rpc_timeout(Duration::MAX), "rpc_timeout"),
        (builder(1).operation_timeout(Duration::ZERO), "operation_timeout"),
        (builder(1).memtable_size(0), "memtable_size"),
        (builder(1).memtable_budget(0), "memtable_budget"),
        (builder(1).log_size(0), "log_size"),
        (builder(1).max_logs(0), "max_logs"),
        (builder(1).event_capacity(0), "event_capacity"),
    ];
    for (builder, words) in cases {
        assert_fails(builder.start().await, InvalidInput, words);
    }
    let used = LeaseFileSystem::memory();
    used.create("/tables/1/old.sst").await?;
    assert_fails(builder(1).filesystem(used).start().await, InvalidInput, "/tables/1/old.sst");
    Ok(())
}

#[test]
fn starting_outside_a_runtime_is_an_error() {
    let started = futures_util::FutureExt::now_or_never(MiniCluster::builder().start());
    assert_fails(started.unwrap(), InvalidState, "tokio runtime");
}

#[tokio::test(start_paused = true)]
async fn missing_duplicate_and_misnamed_tables_are_refused() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let client = cluster.client();
    fill(&users, [1]).await?;

    assert_fails(client.create_table("users").await, TableExists, "users");
    assert_fails(client.table("nobody").await, TableNotFound, "nobody");
    assert_fails(client.delete_table("nobody").await, TableNotFound, "nobody");
    assert_fails(cluster.server_for("nobody", "").await, TableNotFound, "nobody");
    for name in ["", "a/b", "..", "-a", "a b", "né", "a\n"] {
        assert_fails(client.create_table(name).await, InvalidInput, &format!("{name:?} is not"));
        assert_fails(client.table(name).await, InvalidInput, "not a table name");
    }
    assert_fails(client.create_table(&"n".repeat(256)).await, TooLarge, "the limit is 255");

    let create = |options| client.create_table_with("t", options);
    let keeps_none = FamilyOptions::new().max_versions(0);
    assert_fails(create(TableOptions::new().splits([""])).await, InvalidInput, "split point");
    assert_fails(
        create(TableOptions::new().family("f", keeps_none)).await,
        InvalidInput,
        "max_versions",
    );

    assert_eq!(client.list_tables().await?, ["users"]);
    assert_filled(&users, [1]).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
#[expect(clippy::reversed_empty_ranges)]
async fn malformed_reads_and_writes_are_refused() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let put = || Mutation::new("r").put("f", "q", "v");

    assert_fails(users.scan("z".."a").await, InvalidInput, "[z..a] is reversed");
    assert_fails(users.scan(Scan::new(..).versions(0)).await, InvalidInput, "versions");
    assert_fails(users.scan(Scan::new(..).batch_rows(0)).await, InvalidInput, "batch_rows");
    assert_fails(users.mutate(Mutation::new("r")).await, InvalidInput, "no changes");
    assert_fails(users.mutate(put().ttl(Duration::ZERO)).await, InvalidInput, "ttl");
    assert_fails(
        users.mutate(put().delete_versions("f", "q", 2..=1)).await,
        InvalidInput,
        "reversed",
    );

    let metadata = cluster.client().metadata_table();
    assert_fails(metadata.mutate(put()).await, InvalidInput, "metadata table");
    assert_fails(metadata.mutate_if([], put()).await, InvalidInput, "metadata table");

    assert_fails(
        users.move_tablet("", "manager-0".parse()?).await,
        InvalidInput,
        "not a tablet server",
    );
    assert_fails(users.move_tablet("", "tserver-9".parse()?).await, InvalidState, "tserver-9");
    assert_filled(&users, []).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn what_is_over_a_limit_is_refused_whole() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let over = |limit: usize| vec![b'x'; limit + 1];
    let fine = || Mutation::new("r").put("f", "q", "v");
    let largest = vec![0; limits::MAX_VALUE_BYTES];
    let cases = [
        (Mutation::new(over(limits::MAX_ROW_BYTES)).put("f", "q", "v"), "the row is 65537 bytes"),
        (fine().put(over(limits::MAX_FAMILY_BYTES), "q", "v"), "the family"),
        (fine().delete("f", over(limits::MAX_QUALIFIER_BYTES)), "the qualifier"),
        (fine().put("f", "q", over(limits::MAX_VALUE_BYTES)), "the value"),
        (fine().put("f", "1", &largest).put("f", "2", &largest), "the mutation"),
    ];
    for (mutation, words) in cases {
        assert_fails(users.mutate(mutation.clone()).await, TooLarge, words);
        assert_fails(users.batch_writer().write(mutation.clone()).await, TooLarge, words);
        assert_fails(
            users.mutate_if([Condition::absent("f", "q")], mutation).await,
            TooLarge,
            words,
        );
    }
    assert_fails(users.get_row(over(limits::MAX_ROW_BYTES)).await, TooLarge, "the row");
    assert_filled(&users, []).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn the_longest_row_and_a_10_mib_value_survive_recovery() -> Result<()> {
    let cluster = MiniCluster::builder().tablet_servers(3).start().await?;
    let key: Vec<u8> = (0..limits::MAX_ROW_BYTES).map(|at| at as u8).collect();
    let value = key.repeat(160);
    let table = cluster.client().create_table_with("t", TableOptions::new().splits([&key])).await?;
    table.put(&key, "f", "q", &value).await?;

    cluster.server_for("t", &key).await?.kill();
    assert!(table.get(&key, "f", "q").await?.unwrap() == value);
    assert!(table.scan(..=&key).await?.into_vec().await?[0].row == key);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn the_longest_keys_fit_in_a_transactions_record() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    // These bytes take the most room there.
    let longest = vec![1; limits::MAX_ROW_BYTES];
    let mut file = SortedFileWriter::create(&*cluster.filesystem(), "/in/a").await?;
    file.put(&longest, "f", "q", 1, "imported").await?;
    file.finish().await?;
    users.import("/in").await?;
    assert_eq!(users.get(&longest, "f", "q").await?.unwrap(), "imported");

    let declare = |options: TableOptions, n| {
        options.family([n; limits::MAX_FAMILY_BYTES], FamilyOptions::new())
    };
    users.alter((0..32).fold(TableOptions::new(), declare)).await?;
    assert_fails(
        users.alter((0..33).fold(TableOptions::new(), declare)).await,
        TooLarge,
        "families",
    );
    cluster.shutdown().await
}
