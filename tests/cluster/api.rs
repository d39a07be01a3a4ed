//! What users rely on although no signature shows it, so that a private change could take it away.

use std::fmt::Debug;
use std::time::Duration;

use minicluster::*;

const fn is_sendable<T: Debug + Send + Unpin + 'static>() {}
const fn is_shared<T: Debug + Send + Sync + Unpin + 'static>() {}
const fn is_cloned<T: Clone + Debug + Send + Sync + Unpin + 'static>() {}
const fn is_error<T: std::error::Error + Clone + Eq + Send + Sync + 'static>() {}

macro_rules! each {
    ($check:ident: $($type:ty),*) => {
        const _: () = { $($check::<$type>();)* };
    };
}

each!(is_sendable: Scanner, SortedFileWriter, zk::Watch);
each!(is_shared: MiniCluster, BackgroundCluster, BatchWriter, Trap, zk::Server);
each!(is_cloned: Builder, Client, Table, NodeHandle, NodeContext, Events, ServiceLock, RemoteCluster);
each!(is_cloned: Mutation, Condition, Scan, Import, TableOptions, IteratorOptions, Cell, Event, Hook);
each!(is_cloned: chaos::Simulation, chaos::Trial, chaos::Run, fs::LeaseFileSystem, status::Status);
each!(is_cloned: control::Command, control::Reply, control::TrapSpec, HBaseOptions);
each!(is_cloned: zk::Config, zk::Emulator, zk::Client, zk::Op, zk::RequestFilter, zk::LostReply);
each!(is_cloned: chaos::Register, chaos::Counter, hbase::Client, hbase::Table, hbase::Admin, hbase::Row);
each!(is_shared: hbase::BufferedWriter, hbase::Scanner);
each!(is_error: Error, fs::Error, zk::Error, hbase::Error);

/// `tokio::spawn` takes only futures that are `Send`.
#[tokio::test(start_paused = true)]
async fn a_whole_test_can_run_in_a_spawned_task() -> Result<()> {
    let test = tokio::spawn(async {
        let cluster = MiniCluster::builder().in_memory().tablet_servers(2).start().await?;
        let users = cluster.client().create_table("users").await?;
        let mut writer = users.batch_writer();
        writer.write(Mutation::new("ada").put("info", "city", "London")).await?;
        writer.flush().await?;

        let mut events = cluster.events();
        cluster.server_for("users", "ada").await?.restart().await?;
        events.wait_for(|event| matches!(event.kind, EventKind::Started { .. })).await?;
        cluster.settle().await?;

        assert_eq!(users.get("ada", "info", "city").await?.unwrap(), "London");
        assert_eq!(users.scan(..).await?.into_vec().await?.len(), 1);
        cluster.shutdown().await
    });
    test.await.unwrap()
}

#[tokio::test]
async fn the_errors_of_all_three_crates_read_alike() {
    use fs::FileSystem;

    let zookeeper = zk::Emulator::start(zk::Config::default());
    let node = zookeeper.connect(Duration::from_secs(30)).get_data("/a").await.unwrap_err();
    assert_eq!(format!("{node:?}"), "NoNode: /a: no such node");
    assert_eq!(format!("{:?}", Error::from(node)), "ZooKeeper: /a: no such node");

    let file = fs::LeaseFileSystem::memory().open("/a").await.unwrap_err();
    assert_eq!(format!("{file:?}"), "NotFound: /a: no such file");
    assert_eq!(format!("{:?}", Error::from(file)), "Storage: /a: no such file");
}
