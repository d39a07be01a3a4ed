//! HBase's timestamps on a frozen clock, and in rows that are ahead of the clock.

use std::time::Duration;

use super::*;
use crate::client::{FamilyOptions, Mutation, Scan, TableOptions};
use crate::error::Result;
use crate::node::DataTime;

#[tokio::test]
async fn a_put_after_a_delete_shares_its_timestamp_and_stays_hidden() -> Result<()> {
    let cluster = builder().start().await?;
    let users = cluster.client().create_table("users").await?;
    let (region, host, mut connection) = cluster.region("users").await;
    let mut delete = mutate(&region, Kind::Delete, b"", 0);
    delete.mutation.families.clear();
    let put = |value: &str| mutate(&region, Kind::Put, value.as_bytes(), 0);

    // One from before the freeze hides nothing after it.
    connection.run("Mutate", &delete).await.unwrap();
    let now_ms = cluster.set_data_time(DataTime::frozen)?.millis;
    for value in ["first", "second"] {
        connection.run("Mutate", &put(value)).await.unwrap();
        assert_eq!(connection.get(&region).await.unwrap(), [value]);
        users.flush().await?;
    }
    assert_eq!(users.scan(..).await?.into_vec().await?[0].timestamp, now_ms);

    connection.run("Mutate", &delete).await.unwrap();
    host.restart().await?;
    cluster.settle().await?;
    let (_, _, mut connection) = cluster.region("users").await;
    connection.run("Mutate", &put("hidden")).await.unwrap();
    assert_eq!(connection.get(&region).await.unwrap(), [""; 0]);

    cluster.set_data_time(|now| now.advanced(Duration::from_millis(1)))?;
    connection.run("Mutate", &put("seen")).await.unwrap();
    assert_eq!(connection.get(&region).await.unwrap(), ["seen"]);
    assert_eq!(users.scan(..).await?.into_vec().await?[0].timestamp, now_ms + 1);
    cluster.shutdown().await
}

#[tokio::test]
async fn a_row_that_has_run_ahead_does_not_hide_later_writes_to_another() -> Result<()> {
    let cluster = builder().start().await?;
    let users = cluster.client().create_table("users").await?;
    let (region, _, mut connection) = cluster.region("users").await;
    cluster.set_data_time(DataTime::frozen)?;
    for _ in 0..200 {
        users.mutate(Mutation::new("other").delete_row().put("info", "n", "")).await?;
    }
    for is_flushed in [false, true] {
        connection.run("Mutate", &mutate(&region, Kind::Put, b"outside", 0)).await.unwrap();
        assert_eq!(connection.get(&region).await.unwrap(), ["outside"]);
        users.put("ada", "info", "n", "native").await?;
        assert_eq!(connection.get(&region).await.unwrap(), ["native"]);
        if !is_flushed {
            users.flush().await?;
        }
    }
    cluster.set_data_time(DataTime::running)?;
    connection.run("Mutate", &mutate(&region, Kind::Put, b"last", 0)).await.unwrap();
    assert_eq!(connection.get(&region).await.unwrap(), ["last"]);
    cluster.shutdown().await
}

#[tokio::test]
async fn each_put_is_a_version_although_its_row_has_run_ahead() -> Result<()> {
    let cluster = builder().start().await?;
    let options = TableOptions::new().default_family(FamilyOptions::new().max_versions(3));
    let users = cluster.client().create_table_with("users", options).await?;
    let mut writer = users.batch_writer();
    for _ in 0..20_000 {
        writer.write(Mutation::new("ada").put("info", "n", "native")).await?;
    }
    writer.flush().await?;

    let (region, _, mut connection) = cluster.region("users").await;
    for value in ["1", "2", "3"] {
        connection.run("Mutate", &mutate(&region, Kind::Put, value.as_bytes(), 0)).await.unwrap();
    }
    let cells = users.scan(Scan::new(..).versions(3)).await?.into_vec().await?;
    assert_eq!(Vec::from_iter(cells.into_iter().map(|cell| cell.value)), ["3", "2", "1"]);
    cluster.shutdown().await
}
