//! Nothing that arrives on a socket harms more than its own connection.

use super::*;
use crate::error::{ErrorKind, Result};

#[tokio::test]
async fn a_malformed_frame_closes_that_connection_alone() -> Result<()> {
    let cluster = builder().start().await?;
    let (name, mut sound) = cluster.master(None).await;
    let frames: [&[u8]; 3] = [
        b"\0\0\0\0",
        b"\0\0\0\x03\x02\xff\xff",
        // A header that promises a cell block of 9 bytes.
        b"\0\0\0\x05\x04\x2a\x02\x08\x09",
    ];
    for frame in frames {
        let mut connection = Connection::to(&name, "MasterService").await;
        connection.0.write_all(frame).await.unwrap();
        assert!(connection.is_closed().await, "{frame:?}");
    }
    sound.send_bytes("CreateTable", vec![0xff]).await;
    assert_throws(sound.receive::<pb::Empty>().await, "DoNotRetryIOException", "malformed");
    assert_eq!(sound.run("IsMasterRunning", &pb::Empty {}).await, Ok(()));
    cluster.shutdown().await
}

#[tokio::test]
async fn a_way_of_connecting_that_is_not_served_is_refused_by_name() -> Result<()> {
    let cluster = builder().start().await?;
    let (name, _) = cluster.master(None).await;
    for (preamble, words) in
        [(&b"HBas\0\x51 and a ticket"[..], "Kerberos"), (b"GET / HTTP/1.1", "GET /")]
    {
        let (mut connection, mut reply) = (Connection::raw(&name).await, Vec::new());
        connection.0.write_all(preamble).await.unwrap();
        connection.0.read_to_end(&mut reply).await.unwrap();
        let reply = String::from_utf8_lossy(&reply);
        assert!(reply.contains("DoNotRetryIOException") && reply.contains(words), "{reply}");
    }
    let gzip = pb::ConnectionHeader { compressor: Some("GzipCodec".into()), ..Default::default() };
    let outcome = Connection::open(&name, gzip).await.run("IsMasterRunning", &pb::Empty {}).await;
    assert_throws(outcome, "DoNotRetryIOException", "GzipCodec");

    let error = builder().hbase([0, 0, 0, 0]).start().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    cluster.shutdown().await
}

#[tokio::test]
async fn a_key_that_hbase_has_no_room_for_is_an_exception() -> Result<()> {
    let cluster = builder().start().await?;
    cluster.client().create_table("users").await?.put("ada", [b'f'; 300], "n", "").await?;
    let (region, _, mut connection) = cluster.region("users").await;
    assert_throws(connection.get(&region).await, "DoNotRetryIOException", "a family of 300");
    cluster.shutdown().await
}

#[tokio::test]
async fn a_small_request_cannot_claim_much_memory() -> Result<()> {
    let cluster = builder().start().await?;
    cluster.client().create_table("users").await?.put("ada", "info", "n", vec![0; 4 << 20]).await?;
    let (region, _, mut connection) = cluster.region("users").await;
    let mut append = mutate(&region, Kind::Append, b"", 0);
    append.mutation.families = vec![append.mutation.families[0].clone(); 100_000];
    assert_throws(connection.run("Mutate", &append).await, "DoNotRetryIOException", "the limit is");
    connection.send_bytes("Multi", b"\x0a\0".repeat(1_000_001)).await;
    assert_throws(connection.receive::<pb::Empty>().await, "DoNotRetryIOException", "parts");
    cluster.shutdown().await
}

/// Unlike the decoders' fuzzing, this reaches the services. A panic there would fail the shutdown.
#[tokio::test]
async fn fuzzed_calls_are_all_answered() -> Result<()> {
    let cluster = builder().start().await?;
    let (_, mut master) = cluster.master(None).await;
    master.run("CreateTable", &create("users", &["info"], 0)).await.unwrap();
    let (region, _, mut server) = cluster.region("users").await;

    let range = Some(pb::TimeRange { from: Some(1), to: Some(1 << 62) });
    let scan = pb::Scan {
        start: "b".into(),
        stop: "a".into(),
        time_range: range,
        versions: Some(2),
        batch: Some(1),
        family_limit: Some(1),
        is_reversed: true,
        ..Default::default()
    };
    let scan = pb::ScanRequest {
        region: Some(region.clone()),
        scan: Some(scan),
        results: Some(2),
        close: true,
        ..Default::default()
    };
    let write = |kind| {
        let mut request = mutate(&region, kind, &[1; 8], 0);
        (request.mutation.timestamp, request.mutation.time_range) = (Some(5), range);
        request
            .mutation
            .attributes
            .push(pb::NamedBytes { name: "_ttl".into(), value: vec![1; 8].into() });
        request
    };
    let kinds = [Kind::Put, Kind::Increment, Kind::Append, Kind::Delete];
    let actions = kinds.map(|kind| pb::multi_request::Action {
        mutation: Some(write(kind).mutation),
        ..Default::default()
    });
    let batch = pb::multi_request::Batch {
        region: region.clone(),
        actions: actions.into(),
        ..Default::default()
    };
    let multi = pb::MultiRequest { batches: vec![batch], ..Default::default() };
    let mut versioned = family("info");
    versioned.attributes = [("VERSIONS", "3"), ("TTL", "900")]
        .map(|(key, value)| pb::Pair { key: key.into(), value: value.into() })
        .into();
    let modify = pb::FamilyRequest {
        table: TableName::new("users"),
        family: versioned,
        ..Default::default()
    };
    let mut calls = vec![
        ("Get", get(&region).encode_to_vec()),
        ("Scan", scan.encode_to_vec()),
        ("Multi", multi.encode_to_vec()),
        ("ModifyColumn", modify.encode_to_vec()),
    ];
    calls.extend(kinds.map(|kind| ("Mutate", write(kind).encode_to_vec())));

    let mut served = 0;
    for seed in seeds(3000) {
        let rng = &mut Rng::with_seed(seed);
        let (method, mut message) = calls[rng.usize(..calls.len())].clone();
        damage(&mut message, rng);
        let connection = if method == "ModifyColumn" { &mut master } else { &mut server };
        connection.send_bytes(method, message).await;
        served += usize::from(connection.receive::<pb::Empty>().await.is_ok());
    }
    assert!(served > 300, "{served}");
    cluster.shutdown().await
}
