//! A cell is shown only to readers whose authorizations satisfy its visibility.

use minicluster::{
    Condition, ErrorKind, IteratorOptions, Mutation, ReadLevel, Result, Scan, SortedFileWriter,
    TableOptions, limits,
};

use crate::fixture::*;

#[tokio::test(start_paused = true)]
async fn every_kind_of_read_applies_the_authorizations_wherever_the_cell_is() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2).scan_servers(1)).await?;
    let mutation =
        Mutation::new("ada").put("f", "pay", "9").put_with_visibility("f", "name", "", "Ada");
    users.mutate(mutation.visibility("hr|(audit&eu)")).await?;
    let mut file = SortedFileWriter::create(&*cluster.filesystem(), "/in/a").await?;
    file.put_with_visibility("ada", "f", "risk", "audit", 1, "low").await?;
    file.finish().await?;
    users.import("/in").await?;

    for level in [ReadLevel::Immediate, ReadLevel::Verified, ReadLevel::Eventual] {
        let cases: [(&[&str], _); 4] =
            [(&[], 1), (&["hr"], 2), (&["audit"], 2), (&["eu", "audit"], 3)];
        for (labels, visible) in cases {
            let (nobody, somebody) = (
                users.with_read_level(level),
                users.with_read_level(level).with_authorizations(labels),
            );
            assert_eq!(somebody.get_row("ada").await?.len(), visible);
            assert_eq!(dump(&somebody, Scan::new(..).raw()).await?.len(), visible);
            assert_eq!(dump(&nobody, Scan::new(..).authorizations(labels)).await?.len(), visible);
            assert_eq!(nobody.get("ada", "f", "pay").await?, None);
        }
        server.restart().await?;
        users.compact().await?;
    }
    assert_eq!(
        users.with_authorizations(["hr"]).get_row("ada").await?[1].visibility,
        "hr|(audit&eu)"
    );
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn visibility_is_part_of_a_columns_name() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let both = users.with_authorizations(["a", "b"]);
    for visibility in ["a", "", "b"] {
        users
            .mutate(
                Mutation::new("r")
                    .put("f", "q", format!("for {visibility}"))
                    .visibility(visibility),
            )
            .await?;
    }
    assert_eq!(dump(&both, ..).await?, ["r/f/q=for ", "r/f/q=for a", "r/f/q=for b"]);
    assert_eq!(both.get("r", "f", "q").await?.unwrap(), "for b");

    users.delete("r", "f", "q").await?;
    users.mutate(Mutation::new("r").delete("f", "q").visibility("b")).await?;
    assert_eq!(dump(&both, ..).await?, ["r/f/q=for a"]);
    users.delete_row("r").await?;
    assert_eq!(dump(&both, ..).await?, [""; 0]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn conditions_updates_and_iterators_see_only_what_their_reader_may() -> Result<()> {
    let cluster = builder(1).start().await?;
    let options = TableOptions::new().iterator(IteratorOptions::sum().family("sum"));
    let table = cluster.client().create_table_with("t", options).await?;
    let spy = table.with_authorizations(["spy"]);
    table
        .mutate(
            Mutation::new("r").put("f", "q", "se").put("sum", "q", "no number").visibility("spy"),
        )
        .await?;

    assert_eq!(spy.append("r", "f", "q", "cret").await?, "secret");
    assert_eq!(table.get_row("r").await?, []);
    let note = || Mutation::new("r").put("f", "note", "x");
    assert!(!table.mutate_if([Condition::equals("f", "q", "secret")], note()).await?);
    table.mutate(Mutation::new("r").delete_family("sum")).await?;
    assert!(spy.mutate_if([Condition::equals("f", "q", "secret")], note()).await?);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_invalid_expression_is_refused_with_its_position() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let mut file = SortedFileWriter::create(&*cluster.filesystem(), "/in/a").await?;
    let cases = [
        ("a|b&c".to_owned(), ErrorKind::InvalidInput, "at byte 3"),
        (
            "(".repeat(10_000),
            ErrorKind::InvalidInput,
            "at byte 100: parentheses nest more than 100 deep",
        ),
        ("a".repeat(limits::MAX_VISIBILITY_BYTES + 1), ErrorKind::TooLarge, "visibility"),
    ];
    for (bad, kind, words) in cases {
        assert_fails(
            users.mutate(Mutation::new("r").put("f", "q", "v").visibility(&bad)).await,
            kind,
            words,
        );
        assert_fails(
            users.mutate(Mutation::new("r").put_with_visibility("f", "q", &bad, "v")).await,
            kind,
            words,
        );
        assert_fails(file.put_with_visibility("r", "f", "q", &bad, 1, "v").await, kind, words);
    }
    cluster.shutdown().await
}
