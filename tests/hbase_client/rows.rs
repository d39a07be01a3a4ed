//! Reading and changing rows.

use std::time::Duration;

use futures_util::future::try_join_all;
use minicluster::hbase::*;

use crate::target::*;

tests!(
    a_get_returns_the_columns_that_it_names,
    versions_are_read_and_deleted_by_timestamp,
    a_delete_takes_a_column_a_family_or_the_row,
    a_put_expires,
    concurrent_increments_and_appends_each_count_once,
    a_condition_decides_whether_mutations_apply,
    a_transaction_applies_whole_or_not_at_all,
    a_batch_answers_each_action_in_order,
    a_buffered_writer_sends_when_it_is_full,
    keys_and_values_are_any_bytes,
    a_mistake_is_refused_without_a_retry,
);

async fn a_get_returns_the_columns_that_it_names(target: &Target) -> Outcome {
    let table = target.table().await?;
    table
        .put(Put::new("r").column("g", "a", "3").column("f", "b", "2").column("f", "a", "1"))
        .await?;
    let get = || Get::new("r");
    assert_eq!(cells(&table.get(get()).await?), "f:a=1 f:b=2 g:a=3");
    assert_eq!(cells(&table.get(get().family("g").column("f", "b")).await?), "f:b=2 g:a=3");
    assert_eq!(cells(&table.get(get().family("f").column("f", "b")).await?), "f:a=1 f:b=2");
    let missing = table.get(Get::new("other")).await?;
    assert!(missing.is_empty() && missing.key() == "other");
    Ok(())
}

async fn versions_are_read_and_deleted_by_timestamp(target: &Target) -> Outcome {
    let family = FamilyDescriptor::new("f").attribute("VERSIONS", 5);
    target.client.admin().create_table(&TableDescriptor::new(target.name).family(family)).await?;
    let table = target.client.table(target.name);
    table
        .put((1..=4).fold(Put::new("r"), |put, time| put.version("f", "q", time, time.to_string())))
        .await?;
    table.delete(Delete::new("r").version("f", "q", 3)).await?;

    let all = table.get(Get::new("r").versions(u32::MAX)).await?;
    assert_eq!(Vec::from_iter(all.cells().iter().map(|cell| cell.timestamp)), [4, 2, 1]);
    assert_eq!(all.value("f", "q").unwrap(), "4");
    assert_eq!(cells(&table.get(Get::new("r").versions(5).time_range(2..4)).await?), "f:q=2");
    assert_eq!(cells(&table.get(Get::new("r").time_range(0..u64::MAX)).await?), "f:q=4");

    table.delete(Delete::up_to("r", 1).column("f", "q")).await?;
    assert_eq!(cells(&table.get(Get::new("r").versions(5)).await?), "f:q=4 f:q=2");
    table.delete(Delete::up_to("r", 2)).await?;
    assert_eq!(cells(&table.get(Get::new("r").versions(5)).await?), "f:q=4");
    Ok(())
}

async fn a_delete_takes_a_column_a_family_or_the_row(target: &Target) -> Outcome {
    let table = target.table().await?;
    table.put(Put::new("r").column("f", "a", "").column("f", "b", "").column("g", "a", "")).await?;
    let delete = || Delete::new("r");
    for (delete, left) in
        [(delete().column("f", "a"), "f:b= g:a="), (delete().family("g"), "f:b="), (delete(), "")]
    {
        table.delete(delete).await?;
        assert_eq!(cells(&table.get(Get::new("r")).await?), left);
    }
    Ok(())
}

async fn a_put_expires(target: &Target) -> Outcome {
    let table = target.table().await?;
    table.put(Put::new("r").column("f", "long", "").ttl(Duration::from_secs(3600))).await?;
    table.put(Put::new("r").column("f", "short", "").ttl(Duration::from_millis(20))).await?;
    tokio::time::sleep(Duration::from_millis(50)).await;
    assert_eq!(cells(&table.get(Get::new("r")).await?), "f:long=");
    Ok(())
}

async fn concurrent_increments_and_appends_each_count_once(target: &Target) -> Outcome {
    let table = target.table().await?;
    let increments = (0..50)
        .map(|_| table.increment(Increment::new("r").column("f", "up", 1).column("g", "down", -2)));
    let totals = try_join_all(increments).await?;
    let mut totals: Vec<_> =
        totals.iter().map(|row| row.counter("f", "up").zip(row.counter("g", "down"))).collect();
    totals.sort();
    assert_eq!(totals, Vec::from_iter((1..=50).map(|total| Some((total, -2 * total)))));

    table.append(Append::new("r").column("f", "text", "ab")).await?;
    assert_eq!(
        cells(&table.append(Append::new("r").column("f", "text", "c")).await?),
        "f:text=abc"
    );
    Ok(())
}

async fn a_condition_decides_whether_mutations_apply(target: &Target) -> Outcome {
    let table = target.table().await?;
    let set = async |condition, value| {
        table.check_and_mutate(condition, [Put::new("r").column("f", "q", value)]).await
    };
    let starts_with = |prefix| Condition::matches(Filter::value(Comparison::starts_with(prefix)));
    assert!(!set(Condition::equals("f", "q", "one"), "no").await?);
    assert!(set(Condition::absent("f", "q"), "one").await?);
    assert!(!set(Condition::absent("f", "q"), "no").await?);
    assert!(set(Condition::equals("f", "q", "one"), "two").await?);
    assert!(!set(starts_with("o"), "no").await?);
    assert!(set(starts_with("t"), "three").await?);
    assert_eq!(cells(&table.get(Get::new("r")).await?), "f:q=three");

    let both = [
        Delete::new("r").column("f", "q").into(),
        Mutation::from(Increment::new("r").column("g", "n", 7)),
    ];
    assert!(table.check_and_mutate(Condition::equals("f", "q", "three"), both.clone()).await?);
    assert!(!table.check_and_mutate(Condition::equals("f", "q", "three"), both).await?);
    let after = table.get(Get::new("r")).await?;
    assert_eq!((after.value("f", "q"), after.counter("g", "n")), (None, Some(7)));
    Ok(())
}

async fn a_transaction_applies_whole_or_not_at_all(target: &Target) -> Outcome {
    let table = target.table().await?;
    let put = |family, value| Mutation::from(Put::new("r").column(family, "q", value));
    let made =
        table.mutate_row([put("f", "1"), Append::new("r").column("g", "log", "x").into()]).await?;
    assert_eq!(cells(&made), "g:log=x");
    assert_refused(
        table.mutate_row([put("f", "2"), put("none", "2")]).await,
        ErrorKind::Refused,
        "none",
    );
    assert_eq!(cells(&table.get(Get::new("r")).await?), "f:q=1 g:log=x");
    Ok(())
}

async fn a_batch_answers_each_action_in_order(target: &Target) -> Outcome {
    let table = target.filled_table().await?;
    let actions: [Action; 7] = [
        Get::new(row(25)).into(),
        Append::new(row(1)).column("f", "q", "!").into(),
        Put::new(row(11)).column("none", "q", "").into(),
        Get::new("missing").into(),
        Delete::new(row(2)).into(),
        Put::new("").column("f", "q", "").into(),
        Put::new(row(12)).column("f", "q", "new").into(),
    ];
    let outcomes = table.batch(actions).await;
    let outcomes: Vec<_> =
        outcomes.iter().map(|it| it.as_ref().map(cells).map_err(Error::kind)).collect();
    let [refused, invalid] = [ErrorKind::Refused, ErrorKind::InvalidInput].map(Err);
    let expected = [Ok("f:q=row25"), Ok("f:q=row01!"), refused, Ok(""), Ok(""), invalid, Ok("")];
    assert_eq!(outcomes, expected.map(|outcome| outcome.map(String::from)));
    assert_eq!(keys(&table, Scan::range(..row(4))).await?, rows([0, 1, 3]));
    assert_eq!(cells(&table.get(Get::new(row(12))).await?), "f:q=new");
    Ok(())
}

async fn a_buffered_writer_sends_when_it_is_full(target: &Target) -> Outcome {
    let table = target.table().await?;
    let mut writer = table.buffered_writer().capacity(1000);
    for number in 0..30 {
        writer.put(Put::new(row(number)).column("f", "q", [0; 100])).await?;
    }
    let sent = keys(&table, Scan::all()).await?.len();
    assert!((20..30).contains(&sent), "{sent}");
    writer.delete(Delete::new(row(0))).await?;
    writer.put(Put::new("bad").column("none", "q", "")).await?;
    let error = writer.flush().await.unwrap_err();
    assert!(error.to_string().contains("1 were refused and 0 are still in the buffer"), "{error}");
    writer.close().await?;
    assert_eq!(keys(&table, Scan::all()).await?, rows(1..30));
    Ok(())
}

async fn keys_and_values_are_any_bytes(target: &Target) -> Outcome {
    let table = target.table().await?;
    let (bytes, longest) = (Vec::from_iter(0..=255), vec![0xff; i16::MAX as usize]);
    for key in [&bytes[..], b",", b"row10,1", &longest] {
        table
            .put(Put::new(key).column("f", &bytes, &bytes).column("f", "", vec![7; 3 << 20]))
            .await?;
        let found = table.get(Get::new(key)).await?;
        assert!(
            found.value("f", &bytes).unwrap() == &bytes
                && found.value("f", "").unwrap().len() == 3 << 20
        );
    }
    assert_eq!(keys(&table, Scan::prefix([0xff])).await?.len(), 1);
    Ok(())
}

async fn a_mistake_is_refused_without_a_retry(target: &Target) -> Outcome {
    use ErrorKind::*;
    let table = target.filled_table().await?;
    let retries = target.client.stats().retries;
    let unknown_family = table.get(Get::new("r").family("none")).await;
    assert!(
        unknown_family
            .as_ref()
            .unwrap_err()
            .exception()
            .unwrap()
            .ends_with(".NoSuchColumnFamilyException")
    );
    assert_refused(unknown_family, Refused, "none");
    assert_refused(table.put(Put::new("r").column("none", "q", "")).await, Refused, "none");
    assert_refused(table.scan(Scan::all().family("none")).next_row().await, Refused, "none");
    assert_refused(table.increment(Increment::new(row(0)).column("f", "q", 1)).await, Refused, "");
    assert_refused(table.put(Put::new("r").column("f", "q", vec![0; 11 << 20])).await, Refused, "");
    assert_refused(
        target.client.table("nowhere").get(Get::new("r")).await,
        TableNotFound,
        "nowhere",
    );

    assert_refused(table.put(Put::new("r")).await, InvalidInput, "without a column");
    assert_refused(table.get(Get::new([0; 1 << 15])).await, InvalidInput, "32768 bytes");
    assert_refused(
        table.mutate_row([Delete::new("a"), Delete::new("b")]).await,
        InvalidInput,
        "one row",
    );
    assert_eq!(target.client.stats().retries, retries);
    Ok(())
}
