//! The client against a server that misbehaves. `tests/hbase_client` has it work with servers that do not.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use parking_lot::Mutex;
use prost::Message;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

use crate::wire::cells::{KeyValue, Kind};
use crate::wire::frames::{Frame, Header, PREAMBLE, read_bytes};
use crate::wire::names::META;
use crate::wire::{PROTOBUF_MAGIC, pb};
use crate::*;

/// Is shown each call's method and the frame of its sound reply, which it may change.
type Tamper = Arc<Mutex<dyn FnMut(&pb::RequestHeader, &mut Vec<u8>) + Send>>;

/// One server, which has the table `t`. Whatever is asked about it, the answer is the row `r`.
struct Mock(Tamper);

#[async_trait]
impl Connector for Mock {
    async fn connect(&self, _: &str, _: u16) -> io::Result<Box<dyn Socket>> {
        let (ours, theirs) = tokio::io::duplex(1 << 16);
        tokio::spawn(serve(theirs, self.0.clone()));
        Ok(Box::new(ours))
    }
}

fn client(tamper: impl FnMut(&pb::RequestHeader, &mut Vec<u8>) + Send + 'static) -> Client {
    let builder = Client::builder(["mock:1"]).seed(1).timeout(Duration::from_secs(30));
    builder.connector(Mock(Arc::new(Mutex::new(tamper)))).build().unwrap()
}

async fn serve(mut socket: DuplexStream, tamper: Tamper) -> io::Result<()> {
    read_bytes(&mut socket, PREAMBLE.len()).await?;
    let next = async |socket: &mut DuplexStream| {
        let len = socket.read_u32().await?;
        read_bytes(socket, len as usize).await
    };
    next(&mut socket).await?;
    loop {
        let call = Frame::<pb::RequestHeader>::decode(next(&mut socket).await?)?;
        let (message, block) = answer(&call);
        let (call_id, cells) = (call.header.call_id, pb::CellBlock::announcing(&block));
        let mut reply =
            [pb::ResponseHeader { call_id, exception: None, cells }.frame(&message), block]
                .concat();
        tamper.lock()(&call.header, &mut reply);
        socket.write_all(&reply).await?;
    }
}

fn answer(call: &Frame<pb::RequestHeader>) -> (Vec<u8>, Vec<u8>) {
    fn encoded(message: impl Message) -> Vec<u8> {
        message.encode_length_delimited_to_vec()
    }
    let block = |row, family, columns: &[(&[u8], &[u8])]| {
        let mut block = Vec::new();
        for (qualifier, value) in columns {
            KeyValue { row, family, qualifier, timestamp: 1, kind: Kind::Put, value }
                .encode(&mut block);
        }
        block
    };
    let region = |table| pb::RegionInfo { table: pb::TableName::new(table), ..Default::default() };
    let server = pb::ServerName { host: "mock".into(), port: 1, start_code: 1 };
    let (row, cells) =
        (pb::Row { cell_count: Some(1), ..Default::default() }, block(b"r", b"f", &[(b"q", b"v")]));
    let scanned = |count| {
        encoded(pb::ScanResponse {
            cell_counts: vec![count],
            has_more: Some(false),
            ..Default::default()
        })
    };
    match &call.header.method[..] {
        "GetMetaRegionLocations" => {
            let locations =
                vec![pb::meta_locations::Location { region: region(META), server, sequence: 0 }];
            (encoded(pb::MetaLocations { locations }), Vec::new())
        }
        "GetActiveMaster" => (encoded(pb::MasterZnode { server }), Vec::new()),
        "Scan" if call.message.windows(META.len()).any(|it| it == META.as_bytes()) => {
            let info = [PROTOBUF_MAGIC, &region("t").encode_to_vec()].concat();
            (scanned(2), block(b"t,,0", b"info", &[(b"regioninfo", &info), (b"server", b"mock:1")]))
        }
        "Scan" => (scanned(1), cells),
        "Get" => (encoded(pb::GetResponse { row }), cells),
        "Mutate" => (encoded(pb::MutateResponse { row: Some(row), ..Default::default() }), cells),
        "Multi" => {
            let outcomes =
                vec![pb::multi_response::Outcome { row: Some(row), ..Default::default() }];
            let batches = vec![pb::multi_response::Batch {
                outcomes,
                exception: None,
                is_applied: Some(true),
            }];
            (encoded(pb::MultiResponse { batches, is_applied: None }), cells)
        }
        "getProcedureResult" => {
            let state = pb::procedure_result::State::Finished.into();
            (encoded(pb::ProcedureResult { state, failure: None }), Vec::new())
        }
        _ => (encoded(pb::Empty {}), Vec::new()),
    }
}

fn thrown(call: &pb::RequestHeader, class: &str, do_not_retry: bool) -> Vec<u8> {
    let exception = Some(pb::response_header::Exception {
        class: class.into(),
        text: "why".into(),
        do_not_retry,
    });
    pb::ResponseHeader { call_id: call.call_id, exception, cells: None }.frame(&[])
}

fn put() -> Put {
    Put::new("r").column("f", "q", "v")
}

/// One of each operation that reads a reply of its own kind.
async fn work(client: Client) -> [Result<()>; 6] {
    let table = client.table("t");
    [
        table.get(Get::new("r")).await.map(drop),
        table.append(Append::new("r").column("f", "q", "v")).await.map(drop),
        table.check_and_mutate(Condition::absent("f", "q"), [put()]).await.map(drop),
        table.batch([Get::new("r")]).await.remove(0).map(drop),
        table.scan(Scan::all()).into_vec().await.map(drop),
        client.admin().disable_table("t").await,
    ]
}

#[tokio::test(start_paused = true)]
async fn a_damaged_reply_is_an_error_and_never_a_panic_or_a_hang() {
    assert_eq!(work(client(|_, _| {})).await, [const { Ok(()) }; 6]);
    let mut malformed = 0;
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let damage = move |_: &_, reply: &mut Vec<u8>| {
            let at = rng.usize(..reply.len());
            match rng.u8(..16) {
                0 => reply[at] = rng.u8(..),
                1 => reply[at] ^= 1 << rng.u8(..8),
                2 => reply[at..].iter_mut().take(5).for_each(|byte| *byte = 0xff),
                3 => reply.truncate(at),
                _ => {}
            }
        };
        for error in work(client(damage)).await.into_iter().filter_map(Result::err) {
            // A panic in one of the client's tasks would show as its end.
            assert!(!error.to_string().contains("has ended"), "seed {seed}: {error:?}");
            malformed += usize::from(error.kind() == ErrorKind::MalformedReply);
        }
    }
    assert!(malformed > 100, "{malformed}");
}

#[tokio::test(start_paused = true)]
async fn a_server_of_another_protocol_is_named_at_once() {
    let client = client(|_, reply| *reply = b"HTTP/1.1 400 Bad Request\r\n".into());
    let error = client.table("t").put(put()).await.unwrap_err();
    assert!(
        error.to_string().contains("is this HBase's RPC port?") && !error.may_have_applied(),
        "{error:?}"
    );
    assert_eq!(client.stats().retries, 0);
}

#[tokio::test(start_paused = true)]
async fn an_exception_decides_whether_a_write_is_retried_and_may_have_applied() {
    use ErrorKind::*;
    let cases = [
        ("a.NotServingRegionException", false, TimedOut, false),
        ("a.RegionTooBusyException", false, TimedOut, false),
        ("a.RegionServerAbortedException", false, TimedOut, true),
        ("a.UnheardOfException", false, TimedOut, true),
        ("a.UnheardOfException", true, Refused, true),
        ("a.NoSuchColumnFamilyException", true, Refused, false),
    ];
    for (class, do_not_retry, kind, may_have_applied) in cases {
        let client = client(move |call, reply| {
            if call.method == "Mutate" {
                *reply = thrown(call, class, do_not_retry);
            }
        });
        let error = client.table("t").put(put()).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.may_have_applied(), error.exception()),
            (kind, may_have_applied, Some(class))
        );
        assert_eq!(client.stats().retries > 0, kind == TimedOut);
    }
}

#[tokio::test(start_paused = true)]
async fn replies_find_their_calls_in_any_order() {
    let mut held = None;
    let client = client(move |call, reply| match &call.method[..] {
        "Get" => held = Some(std::mem::take(reply)),
        "Mutate" => reply.extend(held.take().unwrap()),
        _ => {}
    });
    let table = client.table("t");
    let (found, written) = tokio::join!(table.get(Get::new("r")), async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        table.put(put()).await
    });
    assert_eq!((found.unwrap().value("f", "q").unwrap(), written), (&Bytes::from("v"), Ok(())));
    assert_eq!(client.stats().retries, 0);
}

#[tokio::test(start_paused = true)]
async fn callers_that_give_up_early_still_leave_a_silent_server() {
    let mut lookups = 0;
    let client = client(move |call, reply| {
        lookups += usize::from(call.method == "Scan");
        if call.method == "Get" && lookups == 1 {
            reply.clear();
        }
    });
    let (table, mut answered) = (client.table("t"), false);
    for _ in 0..10 {
        answered =
            tokio::time::timeout(Duration::from_secs(2), table.get(Get::new("r"))).await.is_ok();
    }
    assert!(answered);
}

#[tokio::test(start_paused = true)]
async fn a_scan_that_fails_after_each_heartbeat_times_out() {
    let mut calls = 0;
    let client = client(move |call, reply| {
        calls += usize::from(call.method == "Scan");
        let heartbeat = pb::ScanResponse {
            scanner: Some(1),
            has_more_in_region: Some(true),
            is_heartbeat: Some(true),
            ..Default::default()
        };
        let header = pb::ResponseHeader { call_id: call.call_id, exception: None, cells: None };
        match calls {
            // The first is the lookup.
            ..2 => {}
            _ if calls % 3 > 0 => {
                *reply = header.frame(&heartbeat.encode_length_delimited_to_vec())
            }
            _ => *reply = thrown(call, "a.ScannerResetException", true),
        }
    });
    let error = client.table("t").scan(Scan::all()).next_row().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TimedOut, "{error:?}");
}

#[tokio::test(start_paused = true)]
async fn a_writer_remembers_that_its_buffer_may_have_applied() {
    let mut classes = ["a.RegionServerAbortedException"].into_iter();
    let client = client(move |call, reply| {
        if call.method == "Multi" {
            *reply = thrown(call, classes.next().unwrap_or("a.RegionTooBusyException"), false);
        }
    });
    let mut writer = client.table("t").buffered_writer();
    writer.put(put()).await.unwrap();
    assert!(writer.flush().await.unwrap_err().may_have_applied());
    assert!(writer.close().await.unwrap_err().may_have_applied());
}
