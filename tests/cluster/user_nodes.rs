//! Users' own code runs under the same hooks as the cluster's.

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use minicluster::zk::{self, CreateMode, Op};
use minicluster::{Breakpoint, Error, ErrorKind, EventKind, NodeState, Result, ServiceLock};

use crate::fixture::*;

on_every_runtime!(a_paused_or_killed_node_takes_not_one_more_step, a_panic_fails_shutdown);

async fn a_paused_or_killed_node_takes_not_one_more_step() -> Result<()> {
    let cluster = builder(1).start().await?;
    let steps = Arc::new(AtomicUsize::new(0));
    let counter = steps.clone();
    let node = cluster.spawn_node(move |_| {
        let counter = counter.clone();
        async move {
            loop {
                (0..1000).for_each(|_| _ = counter.fetch_add(1, Ordering::SeqCst));
                tokio::task::yield_now().await;
            }
        }
    });
    let count = || steps.load(Ordering::SeqCst);
    for round in 0..50 {
        let before = count();
        while count() == before {
            tokio::task::yield_now().await;
        }
        if round % 2 == 0 {
            node.pause().check()?
        } else {
            node.kill()
        }
        let stopped = count();
        cluster.settle().await?;
        assert!(stopped == count() && stopped % 1000 == 0);
        if round % 2 == 0 { node.resume().check()? } else { node.restart().await? }
    }
    cluster.shutdown().await
}

async fn a_panic_fails_shutdown() -> Result<()> {
    let cluster = builder(1).start().await?;
    let mut events = cluster.events();
    let node = cluster.spawn_node(|node| async move {
        node.spawn(async { panic!("out of cheese") });
        pending().await
    });
    events.wait_for(|event| matches!(event.kind, EventKind::Stopped { .. })).await?;
    assert_eq!(node.state(), NodeState::Crashed);
    assert_fails(
        cluster.shutdown().await,
        ErrorKind::NodeCrashed,
        "app-0 crashed: panicked: out of cheese",
    );
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_node_exits_when_its_code_returns_and_an_error_is_a_crash() -> Result<()> {
    let cluster = builder(1).start().await?;
    let mut events = cluster.events();
    let good = cluster.spawn_node(|_| async { Ok(()) });
    let bad =
        cluster.spawn_node(|_| async { Err(Error::new(ErrorKind::InvalidState, "no config")) });
    events.wait_for(|e| e.node == bad.id() && matches!(e.kind, EventKind::Stopped { .. })).await?;

    assert_eq!([good.state(), bad.state()], [NodeState::Exited, NodeState::Crashed]);
    assert_fails(cluster.settle().await, ErrorKind::NodeCrashed, "no config");
    assert_fails(cluster.shutdown().await, ErrorKind::NodeCrashed, "no config");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_paused_leader_is_replaced_and_its_fence_stops_it() -> Result<()> {
    let cluster = builder(1).start().await?;
    let session = cluster.connect_zookeeper();
    session.create("/decrees", "", CreateMode::Persistent).await?;
    let lead = |node: minicluster::NodeContext| async move {
        let lock = node.hold_lock("/app/leader").await?;
        node.breakpoint("elected").await?;
        let decree = Op::create(&format!("/decrees/{}", node.id()), "", CreateMode::Persistent);
        if let Err(error) = node.zookeeper().multi([lock.fence(), decree]).await {
            assert_eq!((error.kind(), error.failed_op()), (zk::ErrorKind::NoNode, Some(0)));
            return Ok(());
        }
        pending().await
    };
    let elected = cluster.at(Breakpoint::Custom("elected")).pause();
    let first = cluster.spawn_node(lead);
    elected.reached().await?;
    first.suppress_halt();

    let mut events = cluster.events();
    let second = cluster.spawn_node(lead);
    events.wait_for(|event| matches!(event.kind, EventKind::LockAcquired { .. })).await?;
    first.resume();
    events
        .wait_for(|e| matches!(e.kind, EventKind::Stopped { state: NodeState::Exited, .. }))
        .await?;
    assert_eq!(session.get_children("/decrees").await?, [second.id().to_string()]);

    second.delete_lock().await?;
    cluster.settle().await?;
    assert_eq!(second.state(), NodeState::Halted);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_service_lock_passes_down_the_queue_and_a_timeout_leaves_it() -> Result<()> {
    let cluster = builder(1).start().await?;
    let sessions = [(); 3].map(|()| cluster.connect_zookeeper());
    let acquire = |index: usize, seconds| {
        ServiceLock::acquire(
            &sessions[index],
            "/a/lock",
            [index as u8],
            Duration::from_secs(seconds),
        )
    };
    let first = acquire(0, 0).await?;
    let release = async {
        assert_fails(acquire(1, 5).await, ErrorKind::TimedOut, "queued behind");
        assert!(first.is_held().await?);
        first.clone().release().await
    };
    let ((), third) = tokio::try_join!(biased; release, acquire(2, 60))?;

    assert!(!first.is_held().await?);
    let holder = ServiceLock::holder(&sessions[0], "/a/lock").await?.unwrap();
    assert_eq!((&holder.0, &*holder.1), (third.id(), &[2][..]));
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_node_runs_on_after_it_releases_a_lock_and_still_halts_for_another() -> Result<()> {
    let cluster = builder(1).start().await?;
    let node = cluster.spawn_node(async |node| {
        node.hold_lock("/kept").await?;
        for _ in 0..2 {
            node.hold_lock("/passing").await?.release().await?;
        }
        pending().await
    });
    tokio::time::sleep(MAINTENANCE).await;
    assert_eq!((node.state(), count!(cluster, LockLost { .. })), (NodeState::Running, 0));
    node.delete_lock().await?;
    idle().await;
    assert_eq!(node.state(), NodeState::Halted);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_error_of_the_users_own_type_crashes_its_node() -> Result<()> {
    let cluster = builder(1).start().await?;
    cluster.spawn_app(async |_| "x".parse::<u8>().map(drop));
    idle().await;
    assert_fails(cluster.shutdown().await, ErrorKind::NodeCrashed, "app-0 crashed: ParseIntError");
    Ok(())
}
