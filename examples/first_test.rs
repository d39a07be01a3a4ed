//! Tests of a small function: on a sound cluster, through a crash, and when no reply comes.
//!
//! Run with `cargo test --test first_test`.

use std::time::Duration;

use minicluster::{Breakpoint, Call, Condition, ErrorKind, ReadLevel};
use minicluster::{MiniCluster, Mutation, Result, Table};

/// Gives `name` to `owner`, unless it is taken.
async fn claim(names: &Table, name: &str, owner: &str) -> Result<bool> {
    let mutation = Mutation::new(name).put("name", "owner", owner);
    names.mutate_if([Condition::absent("name", "owner")], mutation).await
}

#[tokio::test(start_paused = true)]
async fn a_name_is_given_once() -> Result<()> {
    let cluster = MiniCluster::builder().start().await?;
    let names = cluster.client().create_table("names").await?;

    assert!(claim(&names, "ada", "Lovelace").await?);
    assert!(!claim(&names, "ada", "Byron").await?);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_name_stays_taken_when_its_server_dies() -> Result<()> {
    let cluster = MiniCluster::builder().tablet_servers(2).start().await?;
    let names = cluster.client().create_table("names").await?;
    assert!(claim(&names, "ada", "Lovelace").await?);

    cluster.server_for("names", "ada").await?.kill_silently();

    assert!(!claim(&names, "ada", "Byron").await?);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_claim_can_apply_after_it_has_failed() -> Result<()> {
    let cluster = MiniCluster::builder().start().await?;
    let names = cluster.client().create_table("names").await?;

    let held = cluster.at(Breakpoint::AfterLogSync).table(names.id()).hold();
    let error = claim(&names, "ada", "Lovelace").await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnknownOutcome);
    assert_eq!(names.get("ada", "name", "owner").await?, None);

    held.release();
    assert!(!claim(&names, "ada", "Lovelace").await?);
    assert_eq!(names.get("ada", "name", "owner").await?.unwrap(), "Lovelace");
    cluster.shutdown().await
}

/// Whether `name` is now `owner`'s. It is safe to call again.
async fn register(names: &Table, name: &str, owner: &str) -> Result<bool> {
    loop {
        match claim(names, name, owner).await {
            Ok(true) => return Ok(true),
            Ok(false) => break,
            Err(error) if error.kind() == ErrorKind::UnknownOutcome => continue,
            Err(error) => return Err(error),
        }
    }
    // The name is taken for good, perhaps by an earlier attempt of ours.
    let found = names.with_read_level(ReadLevel::Verified).get(name, "name", "owner").await?;
    Ok(found.is_some_and(|found| found == owner))
}

#[tokio::test(start_paused = true)]
async fn register_waits_for_a_write_that_is_held() -> Result<()> {
    let cluster = MiniCluster::builder().start().await?;
    let names = cluster.client().create_table("names").await?;

    let held = cluster.at(Breakpoint::AfterLogSync).table(names.id()).hold();
    let release_later = async {
        tokio::time::sleep(Duration::from_secs(25)).await;
        assert_eq!(held.hits(), 1);
        held.release();
    };
    let (is_ours, ()) = tokio::join!(register(&names, "ada", "Lovelace"), release_later);

    assert!(is_ours?);
    assert!(!register(&names, "ada", "Byron").await?);
    cluster.shutdown().await
}

/// The answer to the tutorial's exercise.
#[tokio::test(start_paused = true)]
async fn register_survives_a_lost_request_and_a_lost_reply() -> Result<()> {
    let cluster = MiniCluster::builder().start().await?;
    let names = cluster.client().create_table("names").await?;

    let request = cluster.intercept(Call::ConditionalWrite).table(names.id()).lose_request();
    let reply = cluster.intercept(Call::ConditionalWrite).table(names.id()).lose_reply();
    assert!(register(&names, "ada", "Lovelace").await?);

    assert_eq!((request.hits(), reply.hits()), (1, 1));
    assert!(!register(&names, "ada", "Byron").await?);
    cluster.shutdown().await
}
