//! Frames and calls that are malformed or not served, and hosts that talk nonsense.

use fastrand::Rng;
use tokio::io::AsyncReadExt;

use super::*;
use crate::front_end::fuzz::{damage, seeds};
use crate::front_end::thrift_codec::Set;

fn properties(key: &str, value: &str) -> Properties {
    [(key.into(), value.into())].into()
}

#[tokio::test]
async fn what_is_left_out_is_refused_by_name() {
    let (fixture, tablet) = Fixture::with_table().await;
    let (mut manager, mut server) = (fixture.manager().await, fixture.server_of("t").await);
    let create = |key, value| {
        fixture.operation(CREATE_TABLE, &["u", "MILLIS", "ONLINE", "0"], properties(key, value))
    };
    let operation = |kind| fixture.operation(kind, &[], Properties::new());
    for (method, arguments, name) in [
        ("fate:executeFateOperation", operation(8), "the old bulk import"),
        ("fate:executeFateOperation", operation(11), "table export"),
        ("fate:executeFateOperation", create("table.sampler", "Sampler"), "samples"),
        ("fate:executeFateOperation", create("table.summarizer.s", "Counter"), "summaries"),
        ("fate:executeFateOperation", create("table.replication", "true"), "replication"),
        ("mgr:getDelegationToken", fixture.as_root(2), "Kerberos"),
        ("beginFateOperation", fixture.as_root(2), "only the clients of Accumulo 2.1"),
    ] {
        let refusal = manager.refusal(method, arguments).await;
        assert!(refusal.contains(name), "{refusal}");
    }
    let kerberos = fixture.credentials("root", "").with(2, "KerberosToken".to_owned());
    for (method, arguments, name) in [
        ("tablet:startGetSummaries", Struct::default(), "summaries"),
        ("scan:startScan", fixture.scan(&tablet).with(13, Struct::default()), "samples"),
        ("scan:startScan", fixture.scan(&tablet).with(1, kerberos), "Kerberos"),
        ("tablet:update", fixture.update(&tablet, put("a", None, "v").with(4, -1)), "a mutation"),
        ("scan:startScan", Struct::default(), "argument 2 of startScan is missing"),
    ] {
        let refusal = server.refusal(method, arguments).await;
        assert!(refusal.contains(name), "{refusal}");
    }
}

#[tokio::test]
async fn an_iterator_for_the_whole_system_spares_the_tables_by_which_clients_find_tablets() {
    let (fixture, tablet) = Fixture::with_table().await;
    let iterator = fixture
        .as_root(2)
        .with(3, "table.iterator.scan.x".to_owned())
        .with(4, "5,Missing".to_owned());
    fixture.manager().await.expect("mgr:setSystemProperty", iterator).await;
    let mut server = fixture.server_of("t").await;
    assert!(
        server
            .refusal("scan:startScan", fixture.scan(&tablet))
            .await
            .contains("Missing needs Java")
    );
    let metadata = fixture.scan(&TabletId { table: TableId::Metadata, ..tablet });
    assert!(!server.entries(metadata).await.is_empty());
}

#[tokio::test]
async fn a_frame_that_is_too_large_or_of_another_protocol_ends_its_connection_at_once() {
    let (fixture, tablet) = Fixture::with_table().await;
    for bytes in [&b"\x08\0\0\x01"[..], b"GET / HTTP/1.1\r\n", b"\0\0\0\x04\x80\x01\0\x01"] {
        let mut connection = fixture.server_of("t").await;
        connection.0.write_all(bytes).await.unwrap();
        assert_eq!(connection.receive().await, None);
    }
    assert_eq!(fixture.server_of("t").await.entries(fixture.scan(&tablet)).await, [""; 0]);
}

#[tokio::test]
async fn a_mutation_over_a_limit_is_a_violation_that_names_it() {
    let (fixture, tablet) = Fixture::with_table().await;
    let update = fixture.update(&tablet, put(&"r".repeat(100_000), None, "v"));
    let mut reply = fixture.server_of("t").await.call("tablet:update", update).await.unwrap();
    let mut summaries: Vec<Struct> = reply.body.take::<Struct>(3).unwrap().take(1).unwrap();
    let description: String = summaries[0].take(3).unwrap();
    assert!(description.contains("row") && description.contains("100000"), "{description}");
}

#[tokio::test]
async fn fuzzed_calls_end_at_most_their_own_connections() {
    let (fixture, tablet) = Fixture::with_table().await;
    let (id, mut bystander) = (tablet.table.to_string(), fixture.server_of("t").await);
    let spared = fixture.create("spared", "MILLIS", Properties::new()).await;
    let session = fixture.as_root(2).with(3, texts(&[])).with(4, id.clone());
    let mut session: Struct =
        bystander.expect("tablet:startConditionalUpdate", session).await.take(0).unwrap();
    let condition = Struct::default().with(1, "f".to_owned()).with(4, 5_i64).with(5, true);
    let condition = condition.with(7, Bytes::from_static(b"\x01\0\x01\x05\x01\0\0"));
    let conditional =
        Struct::default().with(1, vec![condition]).with(2, put("a", None, "v")).with(3, 1_i64);
    let conditional = Struct::default()
        .with(2, session.take::<i64>(1).unwrap())
        .with(3, Map(vec![(tablet.clone(), vec![conditional])]))
        .with(4, texts(&["key", "org.apache.accumulo.core.iterators.SortedKeyIterator"]));
    let key = |row| Key { timestamp: 3, ..Key::first_of(Bytes::from_static(row)) };
    let range = KeyRange {
        start: std::ops::Bound::Excluded(key(b"a")),
        end: std::ops::Bound::Included(key(b"b")),
    };
    let metadata = TabletId { table: TableId::Metadata, ..tablet.clone() };
    let multi_scan =
        fixture.as_root(1).with(2, Map(vec![(tablet.clone(), vec![range.clone(), range.clone()])]));
    let multi_scan = multi_scan
        .with(3, vec![Struct::default().with(1, "f".to_owned())])
        .with(4, Vec::<Struct>::new());
    let multi_scan =
        multi_scan.with(5, Properties::new()).with(6, texts(&[])).with(7, false).with(10, 5_i64);
    let plug_in = "\0\0\0\0\x01\0\0\0\0\0\0";
    let compaction =
        ["\x02\x04\x08\x10\x01\x01a\x01\x01b\0\0\0\0", plug_in, plug_in, plug_in].concat();
    let operation = |kind, arguments: &[&str]| {
        fixture.operation(kind, arguments, properties("table.file.max", "3"))
    };
    let calls = [
        ("tablet:update", fixture.update(&tablet, put("a", Some(-1), "v"))),
        ("tablet:conditionalUpdate", conditional),
        ("scan:startScan", fixture.scan(&tablet).with(3, range.clone())),
        ("scan:startScan", fixture.scan(&metadata).with(3, range)),
        ("scan:startMultiScan", multi_scan),
        ("client:getDiskUsage", fixture.as_root(1).with(2, Set(texts(&["t"])))),
        (
            "client:hasTablePermission",
            fixture.as_root(6).with(2, "root".to_owned()).with(3, "t".to_owned()).with(4, 2_i8),
        ),
        (
            "client:createLocalUser",
            fixture.as_root(6).with(2, "ada".to_owned()).with(3, "p".to_owned()),
        ),
        (
            "mgr:setTableProperty",
            fixture
                .as_root(2)
                .with(3, "t".to_owned())
                .with(4, "table.iterator.majc.x".to_owned())
                .with(5, "5,X".to_owned()),
        ),
        (
            "fate:executeFateOperation",
            operation(CREATE_TABLE, &["u", "LOGICAL", "ONLINE", "2", "a", "b"]),
        ),
        ("fate:executeFateOperation", operation(6, &["t", "a", "b"])),
        ("fate:executeFateOperation", operation(9, &[&id, &compaction])),
    ];
    let mut answered = 0;
    for seed in seeds(1500) {
        let mut rng = Rng::with_seed(seed);
        let (method, body) = rng.choice(calls.clone()).unwrap();
        // Most of a call is its credentials, and damage to those shows little.
        let call = Message { method: method.into(), kind: Kind::Call, sequence: 1, body };
        let (intact, mut bytes) = (CODEC.encode(&call).unwrap().split_off(4), Vec::new());
        let has =
            |bytes: &[u8], text: &str| bytes.windows(text.len()).any(|it| it == text.as_bytes());
        while bytes.is_empty()
            || [method, PASSWORD_TOKEN, &fixture.instance]
                .iter()
                .any(|it| has(&intact, it) && !has(&bytes, it))
        {
            bytes.clone_from(&intact);
            damage(&mut bytes, &mut rng);
        }
        let is_for_manager = method.starts_with("fate") || method.starts_with("mgr");
        let mut connection =
            if is_for_manager { fixture.manager().await } else { fixture.server_of("t").await };
        connection
            .0
            .write_all(&[&(bytes.len() as u32).to_be_bytes(), &bytes[..]].concat())
            .await
            .unwrap();
        _ = connection.0.shutdown().await;
        answered += usize::from(connection.receive().await.is_some());
    }
    assert!(answered > 300, "only {answered} were answered");
    bystander.expect("client:ping", Struct::default()).await;
    let mut server = fixture.server_of("spared").await;
    server.expect("tablet:update", fixture.update(&spared, put("a", Some(1), "v"))).await;
    fixture.cluster.shutdown().await.unwrap();
}

#[tokio::test]
async fn a_host_that_talks_nonsense_fails_only_its_job() {
    const GREETING: &[u8] = b"iterator host 1\n";
    let (fixture, tablet) = Fixture::with_table().await;
    let (address, mut server) = (
        fixture.cluster.serve_accumulo_iterators(([127, 0, 0, 1], 0)).unwrap(),
        fixture.server_of("t").await,
    );
    server.expect("tablet:update", fixture.update(&tablet, put("a", Some(1), "v"))).await;
    let dial = async |id: &[u8]| {
        let mut stream = TcpStream::connect(address).await.unwrap();
        stream.write_all(&[GREETING, id, &[0; 8]].concat()).await.unwrap();
        stream
    };

    let key = [&b"\0\0\0\x01a"[..], &[0; 12], &[0; 8], &[0]].concat();
    let read =
        [&[3][..], &[0; 8], &[1], &key, &[1, 0, 1], &[0; 5], &[0; 8], &[0, 0, 0, 9]].concat();
    let done = [&[1, 0, 0, 0, 1][..], &key, b"\0\0\0\x01w", &[0]].concat();
    let iterator =
        Struct::default().with(1, 5).with(2, "Custom".to_owned()).with(3, "custom".to_owned());
    let (scan, mut refused) = (fixture.scan(&tablet).with(6, vec![iterator]), 0);
    for seed in seeds(300) {
        let (mut rng, mut messages) =
            (Rng::with_seed(seed), [read.clone(), b"\x04\0\0\0\0".into(), done.clone()]);
        damage(&mut messages[rng.usize(..3)], &mut rng);
        // A new host has no idle connection, so it is asked for one.
        let (mut control, mut welcome) = (dial(&[0; 8]).await, [0; 24]);
        control.read_exact(&mut welcome).await.unwrap();
        server.send("scan:startScan", Kind::Call, scan.clone()).await;
        control.read_u64().await.unwrap();
        let mut worker = dial(&welcome[16..]).await;
        for message in messages {
            _ = worker
                .write_all(&[&(message.len() as u32).to_be_bytes(), &message[..]].concat())
                .await;
        }
        _ = worker.shutdown().await;
        refused += usize::from(server.receive().await.unwrap().kind == Kind::Exception);
    }
    assert!(refused > 50, "only {refused} were refused");
    assert_eq!(server.entries(fixture.scan(&tablet)).await, ["a@1=v"]);
    fixture.cluster.shutdown().await.unwrap();
}
