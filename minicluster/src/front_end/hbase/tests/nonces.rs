//! An increment that is sent again counts once, wherever it arrives.

use super::*;
use crate::error::Result;
use crate::node::{Breakpoint, Call};

#[tokio::test]
async fn after_a_lost_reply_or_a_failure() -> Result<()> {
    let cluster = builder().start().await?;
    let users = cluster.client().create_table("users").await?;
    let (region, _, mut connection) = cluster.region("users").await;

    let (first, lost) = (
        mutate(&region, Kind::Increment, ONE, 1),
        cluster.intercept(Call::Write).table(users.id()).lose_reply(),
    );
    connection.send("Mutate", &first).await;
    lost.reached().await?;
    lost.release();
    assert_eq!(connection.increment(&first).await, Ok(1));

    for (nonce, step) in [(2, Breakpoint::BeforeLogAppend), (3, Breakpoint::AfterLogSync)] {
        let (request, failing) = (
            mutate(&region, Kind::Increment, ONE, nonce),
            cluster.at(step).table(users.id()).fail(),
        );
        connection.increment(&request).await.unwrap_err();
        failing.release();
        assert_eq!(connection.increment(&request).await, Ok(nonce as i64));
    }
    assert_eq!(connection.increment(&first).await, Ok(1));
    assert_eq!(users.increment("ada", "info", "n", 0).await?, 3);
    cluster.shutdown().await
}

#[tokio::test]
async fn after_whatever_becomes_of_the_tablet() -> Result<()> {
    let cluster = builder().start().await?;
    let users = cluster.client().create_table("users").await?;
    let changes = ["kill", "move", "flush and kill", "compact", "split", "merge", "disable"];
    for (nonce, change) in (1..).zip(changes) {
        let (region, host, mut connection) = cluster.region("users").await;
        let request = mutate(&region, Kind::Increment, ONE, nonce);
        assert_eq!(connection.increment(&request).await, Ok(nonce as i64));

        let other = cluster.tablet_servers().into_iter().find(|it| it.id() != host.id()).unwrap();
        match change {
            "move" => users.move_tablet("", other.id()).await?,
            "flush and kill" => users.flush().await?,
            "compact" => users.compact().await?,
            "split" => users.split(["m"]).await?,
            "merge" => users.merge(..).await?,
            "disable" => {
                users.disable().await?;
                users.enable().await?;
            }
            _ => {}
        }
        if change != "move" {
            // No server is left that has seen the call.
            for server in [host, other] {
                server.restart().await?;
            }
        }
        cluster.settle().await?;

        let (region, _, mut connection) = cluster.region("users").await;
        for earlier in 1..=nonce {
            let request = mutate(&region, Kind::Increment, ONE, earlier);
            assert_eq!(connection.increment(&request).await, Ok(earlier as i64), "{change}");
        }
    }
    assert_eq!(users.increment("ada", "info", "n", 0).await?, changes.len() as i64);
    cluster.shutdown().await
}
