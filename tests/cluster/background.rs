//! A cluster on a runtime of its own.

use std::sync::LazyLock;

use minicluster::{BackgroundCluster, ErrorKind, MiniCluster, NodeState, Result};

static SHARED: LazyLock<BackgroundCluster> =
    LazyLock::new(|| MiniCluster::builder().in_memory().start_in_background().unwrap());

async fn use_shared(table: &str) -> Result<()> {
    let table = SHARED.client().create_table(table).await?;
    table.put("ada", "info", "city", "London").await?;
    assert_eq!(table.scan(..).await?.into_vec().await?[0].value, "London");
    Ok(())
}

#[tokio::test]
async fn an_asynchronous_test_can_share_it() -> Result<()> {
    use_shared("asynchronous").await
}

#[test]
fn it_outlives_the_runtimes_that_use_it() -> Result<()> {
    for table in ["first", "second"] {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        runtime.block_on(use_shared(table))?;
    }
    Ok(())
}

#[test]
fn a_synchronous_test_can_break_it_and_leaves_nothing_behind() -> Result<()> {
    let cluster = MiniCluster::builder().tablet_servers(2).start_in_background()?;
    let users = cluster.block_on(cluster.client().create_table("users"))?;
    cluster.block_on(users.put("ada", "info", "city", "London"))?;
    cluster.block_on(cluster.server_for("users", "ada"))?.kill();
    assert_eq!(cluster.block_on(users.get("ada", "info", "city"))?.unwrap(), "London");

    let directory = cluster.directory().unwrap().to_owned();
    let manager = cluster.node("manager-0")?;
    cluster.shutdown()?;
    assert_eq!((directory.exists(), manager.state()), (false, NodeState::Killed));
    Ok(())
}

#[test]
fn a_bad_setting_is_reported() {
    let error = MiniCluster::builder().tablet_servers(0).start_in_background().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
}
