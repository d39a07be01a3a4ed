//! A table operation runs once, and finishes or undoes itself, whatever happens to its manager.

use std::time::Duration;

use minicluster::Step::*;
use minicluster::zk::OpKind;
use minicluster::{Breakpoint, Call, ErrorKind, EventKind, MiniCluster, Result};

use crate::fixture::*;

/// Asserts that nothing is left of any table or transaction.
async fn assert_no_trace(cluster: &MiniCluster) -> Result<()> {
    let zookeeper = cluster.connect_zookeeper();
    assert_eq!(zookeeper.get_children("/minicluster/names").await?, [""; 0]);
    assert_eq!(zookeeper.get_children("/minicluster/tables").await?, ["0"]);
    assert_eq!(dump(&cluster.client().metadata_table(), ..).await?, [""; 0]);
    assert_eq!(
        [files(cluster, "/tables/1").await?, files(cluster, "/fate").await?].concat(),
        [""; 0]
    );

    tokio::time::sleep(Duration::from_secs(121)).await;
    assert_eq!(zookeeper.get_children("/minicluster/fate").await?, [""; 0]);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_failed_creation_is_undone_even_by_the_next_manager() -> Result<()> {
    let cluster = builder(2).managers(2).start().await?;
    let _fault = cluster.at(Breakpoint::AfterStep(WriteTablets)).fail();
    let death = cluster.at(Breakpoint::BeforeUndo(ReserveName)).kill();

    assert_fails(spread(&cluster).await, ErrorKind::Injected, "WriteTablets");
    assert_eq!(death.hits(), 1);
    assert_no_trace(&cluster).await?;
    spread(&cluster).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_step_past_the_commit_is_retried_until_it_works() -> Result<()> {
    let cluster = builder(2).start().await?;
    spread(&cluster).await?;
    let fault = cluster.at(Breakpoint::BeforeStep(DeleteFiles)).times(5).fail();
    cluster.client().delete_table("spread").await?;
    assert_eq!(fault.hits(), 5);
    assert_no_trace(&cluster).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_operation_runs_once_whichever_reply_is_lost() -> Result<()> {
    for call in [Call::Admin, Call::ConditionalWrite, Call::ZooKeeper(OpKind::Multi), Call::Load] {
        for skip in 0.. {
            let cluster = builder(2).start().await?;
            let lost = cluster.intercept(call).skip(skip).lose_reply();
            let table = cluster.client().create_table("once").await?;
            fill(&table, 0..2).await?;
            cluster.client().delete_table("once").await?;

            let started = |kind: &_| matches!(kind, EventKind::TransactionStarted { .. });
            assert_eq!(events_where(&cluster, started).len(), 2, "{call:?} {skip}");
            let hits = lost.hits();
            lost.release();
            assert_no_trace(&cluster).await?;
            cluster.shutdown().await?;
            if hits == 0 {
                assert_ne!(skip, 0, "{call:?} was never made");
                break;
            }
        }
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn of_two_racing_operations_on_one_name_exactly_one_succeeds() -> Result<()> {
    let cluster = builder(2).start().await?;
    let client = cluster.client();
    let (first, second) = tokio::join!(biased; client.create_table("t"), client.create_table("t"));
    first?;
    assert_fails(second, ErrorKind::TableExists, "t");

    let (first, second) = tokio::join!(biased; client.delete_table("t"), client.delete_table("t"));
    first?;
    assert_fails(second, ErrorKind::TableNotFound, "t");
    assert_no_trace(&cluster).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_waiting_transaction_holds_up_no_other_and_says_what_it_waits_for() -> Result<()> {
    let cluster = builder(2).start().await?;
    let client = cluster.client();
    let load = cluster.at(Breakpoint::BeforeLoadCommit).hold();
    let stuck = client.create_table("stuck").await;
    assert_fails(stuck, ErrorKind::TimedOut, "tablet [..] is assigned to tserver-1");

    client.create_table("other").await?;
    let [listed] = <[_; 1]>::try_from(client.transactions().await?).unwrap();
    assert_eq!(listed.to_string(), "\"create table stuck\" is at AwaitHosted");
    load.release();
    cluster.settle().await?;
    assert_eq!(client.list_tables().await?, ["other", "stuck"]);
    assert_eq!(client.transactions().await?, []);
    cluster.shutdown().await
}
