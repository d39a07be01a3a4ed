//! Faults of ZooKeeper itself, and of the way to its port.

use std::net::SocketAddr;
use std::time::Duration;

use minicluster::control::{Command, Reply};
use minicluster::{ErrorKind, MiniCluster, NodeState, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::Instant;

use crate::fixture::*;

#[tokio::test(start_paused = true)]
async fn every_wait_under_a_pause_times_out_and_names_zookeeper() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let spare = cluster.add_tablet_server().await?;
    cluster.execute(Command::PauseZookeeper).await?;
    let started = Instant::now();
    let outcomes = tokio::join!(
        cluster.settle(),
        async { cluster.server_for("users", "").await.map(drop) },
        async { cluster.metadata_server().await.map(drop) },
        async { cluster.active_manager().await.map(drop) },
        async { cluster.tablets().await.map(drop) },
        async { cluster.add_manager().await.map(drop) },
        spare.restart(),
        server.delete_lock(),
    );
    assert_eq!(started.elapsed().as_secs(), 120);
    for outcome in <[_; 8]>::from(outcomes) {
        assert_fails(outcome, ErrorKind::TimedOut, "ZooKeeper is paused");
    }
    assert!(cluster.status().await.is_zookeeper_paused);

    cluster.heal_all().await?;
    fill(&users, 0..2).await?;
    assert_eq!(server.state(), NodeState::Running);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_reply_is_lost_once_or_until_the_cluster_is_healed() -> Result<()> {
    let cluster = builder(1).start().await?;
    let session = cluster.connect_zookeeper();
    let lose = |op: &str| Command::LoseZookeeperReply {
        op: Some(op.into()),
        path_prefix: Some("/mine".into()),
        session: Some(session.session_id().to_string()),
    };
    assert_fails(cluster.execute(lose("exist")).await, ErrorKind::InvalidInput, "exists, get-data");
    cluster.execute(lose("exists")).await?;
    assert!(session.exists("/other").await.is_ok() && session.exists("/mine").await.is_err());
    session.exists("/mine").await?;

    cluster.execute(lose("exists")).await?;
    cluster.heal_all().await?;
    session.exists("/mine").await?;
    cluster.shutdown().await
}

/// A connection that has opened a session, unless it was closed first.
async fn connect(port: SocketAddr) -> Option<TcpStream> {
    let mut stream = TcpStream::connect(port).await.unwrap();
    // ZooKeeper's handshake, with every field zero but the length and the session's timeout.
    let mut hello = [0; 32];
    (hello[3], hello[17]) = (28, 1);
    stream.write_all(&hello).await.ok()?;
    let mut welcome = vec![0; stream.read_u32().await.ok()? as usize];
    stream.read_exact(&mut welcome).await.ok().map(|_| stream)
}

async fn is_closed(mut stream: TcpStream) -> bool {
    !matches!(stream.read(&mut [0]).await, Ok(1))
}

async fn outside_sessions(cluster: &MiniCluster) -> Result<Vec<String>> {
    let Reply::Sessions { sessions, .. } = cluster.execute(Command::ListZookeeperSessions).await?
    else {
        panic!()
    };
    Ok(sessions.into_iter().filter(|it| it.client.is_some()).map(|it| it.session).collect())
}

#[tokio::test]
async fn an_outside_session_is_disconnected_and_expired() -> Result<()> {
    let cluster = builder(1).start().await?;
    let stream = connect(cluster.serve_zookeeper(([127, 0, 0, 1], 0))?).await.unwrap();
    let [session] = &outside_sessions(&cluster).await?[..] else { panic!() };
    let disconnect =
        || cluster.execute(Command::DisconnectZookeeperSession { session: session.clone() });
    disconnect().await?;
    assert!(is_closed(stream).await);
    assert_fails(disconnect().await, ErrorKind::InvalidState, "has no connection");
    cluster.execute(Command::ExpireZookeeperSession { session: session.clone() }).await?;
    assert_fails(disconnect().await, ErrorKind::InvalidInput, "is open; ZooKeeper has 0x");
    cluster.shutdown().await
}

#[tokio::test]
async fn a_partition_or_a_delay_reaches_the_clients_of_the_port() -> Result<()> {
    let cluster = builder(1).hbase([127, 0, 0, 1]).start().await?;
    let port = cluster.serve_zookeeper(([127, 0, 0, 1], 0))?;
    for (from, to) in
        [("client-1", "zookeeper"), ("zookeeper", "client-1"), ("client-1", "everyone")]
    {
        cluster.partition("client-0", "zookeeper")?;
        let stream = connect(port).await.unwrap();
        cluster.partition_one_way(from, to)?;
        assert!(is_closed(stream).await && connect(port).await.is_none(), "{from} to {to}");
        cluster.heal_all().await?;
    }

    cluster.delay("client-1", "zookeeper", Duration::from_secs(3600))?;
    let mut slow = Box::pin(connect(port));
    assert!(tokio::time::timeout(Duration::from_millis(50), &mut slow).await.is_err());
    cluster.heal("client-1", "zookeeper")?;
    assert!(slow.await.is_some());
    cluster.shutdown().await
}
