//! A cluster through its ports. Sockets need a real clock.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use minicluster::{
    Builder, Call, Client, ErrorKind, EventKind, Hook, MiniCluster, NodeState, ReadLevel,
    RemoteCluster, Result, Scan, SortedFileWriter, TableOptions, fs,
};

const ANY_PORT: ([u8; 4], u16) = ([127, 0, 0, 1], 0);

async fn start(builder: Builder) -> Result<(MiniCluster, RemoteCluster, SocketAddr)> {
    let cluster = builder.in_memory().tablet_servers(2).start().await?;
    let address = cluster.serve_gateway(ANY_PORT)?;
    Ok((cluster, RemoteCluster::connect(address).await?, address))
}

#[tokio::test]
async fn a_remote_client_has_the_whole_api_and_follows_the_clusters_clock() -> Result<()> {
    let (cluster, _, address) = start(MiniCluster::builder().seed(1).scan_servers(1)).await?;
    let client = Client::connect(address).await?;
    let users = client.create_table_with("users", TableOptions::new().splits(["m"])).await?;
    let large = vec![7; 5 << 20];
    users.put("ada", "info", "photo", &large).await?;
    assert_eq!(users.increment("zoe", "info", "visits", 2).await?, 2);
    assert_eq!(users.get("ada", "info", "photo").await?.unwrap(), large);

    users.flush().await?;
    users.merge(..).await?;
    let scan = Scan::new(..).batch_rows(1).level(ReadLevel::Eventual);
    assert_eq!(users.scan(scan).await?.into_vec().await?.len(), 2);
    assert_eq!(client.list_tables().await?, ["users"]);
    assert_eq!(client.table("nope").await.unwrap_err().kind(), ErrorKind::TableNotFound);
    cluster.shutdown().await
}

#[tokio::test]
async fn a_remote_client_routes_by_itself_and_reaches_a_zombie() -> Result<()> {
    let (cluster, remote, _) = start(MiniCluster::builder()).await?;
    let users = remote.client().create_table("users").await?;
    users.put("ada", "info", "city", "London").await?;
    let zombie = cluster.server_for("users", "ada").await?.id();

    remote.apply(Hook::MakeZombie(zombie)).await?;
    remote.settle().await?;
    cluster.client().table("users").await?.put("ada", "info", "city", "Paris").await?;
    let lookups = remote.client().stats().lookups;
    assert_eq!(users.get("ada", "info", "city").await?.unwrap(), "London");
    assert_eq!(remote.client().stats().lookups, lookups);

    let status = remote.status().await?;
    let seen = status.nodes.iter().find(|node| node.id == zombie).unwrap();
    assert_eq!((seen.condition(), seen.serving.contains(&"users[..]".into())), ("zombie", true));
    assert!(status.tablets.iter().all(|tablet| tablet.server.is_some_and(|id| id != zombie)));

    remote.apply(Hook::AllowHalt(zombie)).await?;
    remote.settle().await?;
    assert_eq!(users.get("ada", "info", "city").await?.unwrap(), "Paris");
    cluster.shutdown().await
}

#[tokio::test]
async fn traps_partitions_and_pauses_act_on_a_remote_client() -> Result<()> {
    let (cluster, remote, _) = start(MiniCluster::builder()).await?;
    let client = remote.client();
    let hasty = client.with_timeout(Duration::from_secs(1));
    let users = hasty.table(client.create_table("users").await?.name()).await?;
    let server = cluster.server_for("users", "ada").await?;
    let patient = client.table("users").await?;
    patient.put("ada", "info", "city", "London").await?;

    let held = cluster.intercept(Call::Update).hold_request();
    let (increment, reached) = tokio::join!(patient.increment("ada", "info", "n", 1), async {
        held.reached().await?;
        server.restart().await
    });
    assert_eq!((increment.unwrap_err().kind(), reached), (ErrorKind::UnknownOutcome, Ok(())));
    drop(held);
    patient.get_row("ada").await?;

    let server = cluster.server_for("users", "ada").await?;
    server.pause();
    let error = users.get_row("ada").await.unwrap_err();
    assert!(error.to_string().contains(&format!("{}, which is paused", server.id())), "{error}");
    server.resume();

    cluster.partition(client.id(), "zookeeper")?;
    assert_eq!(hasty.list_tables().await.unwrap_err().kind(), ErrorKind::TimedOut);
    remote.apply(Hook::HealAll).await?;
    assert_eq!(client.list_tables().await?, ["users"]);
    cluster.shutdown().await
}

#[tokio::test]
async fn status_answers_while_the_metadata_cannot() -> Result<()> {
    let (cluster, remote, _) = start(MiniCluster::builder()).await?;
    let host = cluster.metadata_server().await?.id();
    let from = remote.status().await?.next_event;
    remote.apply(Hook::Pause(host)).await?;

    let problem =
        format!("cannot read the tablets: the metadata tablet is on {host}, which is paused");
    assert_eq!(remote.status().await?.problems, [problem]);
    let events = remote.events(from, Duration::ZERO).await?;
    assert_eq!((events[0].node, &*events[0].kind), (host, "Paused"));
    let unknown = remote.apply(Hook::Kill("tserver-9".parse()?)).await;
    assert_eq!(unknown.unwrap_err().kind(), ErrorKind::InvalidInput);
    cluster.shutdown().await
}

#[tokio::test]
async fn uploads_can_be_imported_and_go_with_their_connection() -> Result<()> {
    let (cluster, remote, _) = start(MiniCluster::builder()).await?;
    let (users, files) = (remote.client().create_table("users").await?, remote.filesystem());
    let mut file = SortedFileWriter::create(&*files, "/tmp/census/0").await?;
    file.put("ada", "info", "city", 1, "London").await?;
    file.finish().await?;
    users.import("/tmp/census").await?;
    assert_eq!(users.get("ada", "info", "city").await?.unwrap(), "London");

    files.create("/tmp/kept").await?.append("some bytes".into()).await?;
    files.rename("/tmp/kept", "/kept").await?;
    assert_eq!(files.open("/kept").await?.read_at(5, usize::MAX).await?, "bytes");
    let missing = files.open("/nope").await.unwrap_err();
    assert_eq!(missing, fs::Error::new(fs::ErrorKind::NotFound, "/nope", "no such file"));

    let (id, mut events) = (remote.client().id(), cluster.events());
    drop((remote, users, files));
    events
        .wait_for(|event| event.node == id && matches!(event.kind, EventKind::Stopped { .. }))
        .await?;
    assert_eq!(cluster.filesystem().list("/tmp").await?, []);
    assert_eq!(cluster.filesystem().list("/").await?[0].path, "/kept");
    cluster.shutdown().await
}

#[tokio::test]
async fn a_client_says_that_its_cluster_is_gone_and_reconnects_to_the_next() -> Result<()> {
    let (first, remote, address) = start(MiniCluster::builder()).await?;
    first.shutdown().await?;
    let error =
        remote.client().with_timeout(Duration::from_millis(200)).list_tables().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TimedOut);
    let refused = Client::connect(address).await.unwrap_err();
    assert!(refused.to_string().starts_with(&format!("there is no cluster at {address}")));

    // Its clock is years ahead, so every deadline by the old one has passed.
    let second = MiniCluster::builder().in_memory().seed(1).start().await?;
    second.serve_gateway(address)?;
    remote.client().create_table("users").await?;
    second.shutdown().await
}

#[tokio::test(flavor = "multi_thread")]
async fn wrong_ports_and_wrong_bytes_get_clear_answers() -> Result<()> {
    let (cluster, remote, address) = start(MiniCluster::builder()).await?;
    let busy = cluster.serve_gateway(address).unwrap_err();
    assert!(busy.to_string().contains("choose another port"), "{busy}");
    assert_eq!(Client::connect("no port").await.unwrap_err().kind(), ErrorKind::InvalidInput);

    let zookeeper = cluster.serve_zookeeper(ANY_PORT)?;
    let wrong = Client::connect(zookeeper).await.unwrap_err();
    assert!(wrong.to_string().contains("does not answer as a cluster's gateway"), "{wrong}");
    let mut socket = TcpStream::connect(zookeeper).unwrap();
    socket.write_all(b"mntr").unwrap();
    assert!(std::io::read_to_string(socket).unwrap().contains("zk_ephemerals_count\t3\n"));

    let mut socket = TcpStream::connect(address).unwrap();
    socket.write_all(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    _ = socket.read_to_end(&mut Vec::new());
    assert!(remote.status().await?.nodes.iter().all(|node| node.state == NodeState::Running));
    cluster.shutdown().await
}
