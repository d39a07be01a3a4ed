//! The life of a table.

use minicluster::hbase::ErrorKind::*;
use minicluster::hbase::*;

use crate::target::*;

tests!(
    a_table_is_described_as_it_was_created,
    a_table_is_disabled_truncated_and_deleted,
    regions_are_listed_and_compacted
);

async fn a_table_is_described_as_it_was_created(target: &Target) -> Outcome {
    let (admin, family) = (target.client.admin(), FamilyDescriptor::new("f").attribute("TTL", 600));
    let descriptor = TableDescriptor::new(target.name).family(family).attribute("owner", "ada");
    admin.create_table(&descriptor).await?;
    assert!(admin.list_tables().await?.iter().any(|name| name == target.name));
    let described = admin.describe_table(target.name).await?;
    let [family] = &described.families[..] else { panic!("{described:?}") };
    let attributes = [
        &family.attributes["TTL"],
        &family.attributes["BLOOMFILTER"],
        &described.attributes["owner"],
    ];
    assert_eq!(
        (attributes.map(String::as_str), family.attributes.len()),
        (["600", "ROW", "ada"], 12)
    );

    assert_refused(admin.create_table(&descriptor).await, TableExists, target.name);
    assert_refused(
        admin.create_table(&TableDescriptor::new("without_families")).await,
        Refused,
        "famil",
    );
    assert_refused(
        admin.create_table(&TableDescriptor::new("nowhere:t").family("f")).await,
        Refused,
        "nowhere",
    );
    assert_refused(
        admin.create_table(&TableDescriptor::new("a b").family("f")).await,
        InvalidInput,
        "a b",
    );
    assert_refused(admin.describe_table("nowhere").await, TableNotFound, "nowhere");
    assert_refused(admin.disable_table("nowhere").await, TableNotFound, "nowhere");
    Ok(())
}

async fn a_table_is_disabled_truncated_and_deleted(target: &Target) -> Outcome {
    let (admin, table, name) = (target.client.admin(), target.filled_table().await?, target.name);
    assert_refused(admin.delete_table(name).await, TableEnabled, name);
    assert_refused(admin.enable_table(name).await, TableEnabled, name);
    assert!(admin.is_table_enabled(name).await?);
    admin.disable_table(name).await?;
    assert!(!admin.is_table_enabled(name).await?);
    assert_refused(admin.disable_table(name).await, TableDisabled, name);
    assert_refused(table.get(Get::new("r")).await, TableDisabled, name);
    admin.enable_table(name).await?;
    assert_eq!(keys(&table, Scan::all()).await?, rows(0..30));

    admin.disable_table(name).await?;
    admin.truncate_table(name).await?;
    table.put(Put::new(row(25)).column("f", "q", "")).await?;
    assert_eq!(keys(&table, Scan::all()).await?, [row(25)]);

    admin.disable_table(name).await?;
    admin.delete_table(name).await?;
    assert_refused(table.get(Get::new("r")).await, TableNotFound, name);
    Ok(())
}

async fn regions_are_listed_and_compacted(target: &Target) -> Outcome {
    let admin = target.client.admin();
    assert_refused(admin.regions(target.name).await, TableNotFound, target.name);
    let table = target.filled_table().await?;
    target.disturb(Disturbance::Split, &row(15)).await?;
    assert_eq!(keys(&table, Scan::all()).await?, rows(0..30));

    let regions = admin.regions(target.name).await?;
    let bounds = [String::new(), row(10), row(15), row(20), String::new()].map(Bytes::from);
    let found: Vec<_> = regions.iter().map(|it| [it.start.clone(), it.end.clone()]).collect();
    assert_eq!(found, Vec::from_iter(bounds.windows(2)));
    // A server takes only the exact name of a region that it has.
    admin.compact(&regions[0]).await?;
    admin.disable_table(target.name).await?;
    assert_eq!(admin.compact(&regions[0]).await.unwrap_err().kind(), Unavailable);
    Ok(())
}
