//! Your own service elects a leader. Can a leader that has been paused overwrite its successor's work?
//!
//! Run with `cargo run --example leader_election`.

use std::future::pending;
use std::time::Duration;

use minicluster::zk::{CreateMode, Op};
use minicluster::{Breakpoint, MiniCluster, NodeContext, Result};

#[tokio::main(flavor = "current_thread", start_paused = true)]
pub(crate) async fn main() -> Result<()> {
    let author = pause_the_first_leader(check_then_write).await?;
    println!("With a check, the plan is that of {author}.");
    assert_eq!(author, "app-0");

    let author = pause_the_first_leader(fenced_write).await?;
    println!("With a fence, the plan is that of {author}.");
    assert_eq!(author, "app-1");
    Ok(())
}

async fn check_then_write(node: NodeContext) -> Result<()> {
    let lock = node.hold_lock("/leader").await?;
    if lock.is_held().await? {
        node.breakpoint("about to write").await?;
        publish(&node, None).await;
    }
    pending().await
}

async fn fenced_write(node: NodeContext) -> Result<()> {
    let lock = node.hold_lock("/leader").await?;
    node.breakpoint("about to write").await?;
    publish(&node, Some(lock.fence())).await;
    pending().await
}

/// Puts the node's name in `/plan`, in one transaction with the fence. It reconnects if its session has expired.
async fn publish(node: &NodeContext, fence: Option<Op>) {
    let write = Op::set_data("/plan", node.id().to_string(), None);
    let ops = || fence.iter().chain([&write]).cloned();
    while let Err(error) = node.zookeeper().multi(ops()).await {
        if error.failed_op().is_some() {
            return;
        }
    }
}

/// Returns the name that is in `/plan` at the end.
async fn pause_the_first_leader<F>(program: fn(NodeContext) -> F) -> Result<String>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let cluster = MiniCluster::builder().seed(1).start().await?;
    let zookeeper = cluster.connect_zookeeper();
    zookeeper.create("/plan", "", CreateMode::Persistent).await?;

    let paused = cluster.at(Breakpoint::Custom("about to write")).pause();
    let first = cluster.spawn_node(program);
    paused.reached().await?;
    cluster.spawn_node(program);
    tokio::time::sleep(Duration::from_secs(60)).await;
    assert_eq!(zookeeper.get_data("/plan").await?.0, "app-1");

    first.suppress_halt();
    first.resume();
    tokio::time::sleep(Duration::from_secs(1)).await;
    let (author, _) = zookeeper.get_data("/plan").await?;
    cluster.shutdown().await?;
    Ok(author.escape_ascii().to_string())
}
