//! Three tests of a small function: on a sound cluster, through a crash, and with a lost reply.
//!
//! Run with `cargo test --test first_test`.

use minicluster::{Call, Condition, ErrorKind, MiniCluster, Mutation, Result, Table};

/// Gives `name` to `owner`, unless it is taken.
async fn register(names: &Table, name: &str, owner: &str) -> Result<bool> {
    let claim = Mutation::new(name).put("name", "owner", owner);
    names.mutate_if([Condition::absent("name", "owner")], claim).await
}

#[tokio::test(start_paused = true)]
async fn a_name_is_given_once() -> Result<()> {
    let cluster = MiniCluster::builder().start().await?;
    let names = cluster.client().create_table("names").await?;

    assert!(register(&names, "ada", "Lovelace").await?);
    assert!(!register(&names, "ada", "Byron").await?);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_name_stays_taken_when_its_server_dies() -> Result<()> {
    let cluster = MiniCluster::builder().tablet_servers(2).start().await?;
    let names = cluster.client().create_table("names").await?;
    assert!(register(&names, "ada", "Lovelace").await?);

    cluster.server_for("names", "ada").await?.kill_silently();

    assert!(!register(&names, "ada", "Byron").await?);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_lost_reply_is_an_error_although_the_name_is_given() -> Result<()> {
    let cluster = MiniCluster::builder().start().await?;
    let names = cluster.client().create_table("names").await?;

    let _trap = cluster.intercept(Call::ConditionalWrite).table(names.id()).lose_reply();
    let error = register(&names, "ada", "Lovelace").await.unwrap_err();

    assert_eq!(error.kind(), ErrorKind::UnknownOutcome);
    assert_eq!(names.get("ada", "name", "owner").await?.unwrap(), "Lovelace");
    cluster.shutdown().await
}
