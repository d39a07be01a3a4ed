//! The gateway as a node. What it answers is compared with HBase's gateway in `tests/interop/hbase/thrift/`.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use fastrand::Rng;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::ThriftOptions;
use crate::cluster::{MiniCluster, NodeHandle};
use crate::front_end::fuzz::{damage, seeds};
use crate::front_end::thrift_codec::{Codec, Field, Kind, Message, Struct};
use crate::node::Call;

struct Fixture {
    cluster: MiniCluster,
    gateway: NodeHandle,
    address: SocketAddr,
    codec: Codec,
}

impl Fixture {
    /// A gateway to a cluster that has the table `t`, with the family `f`.
    async fn start(options: ThriftOptions) -> Self {
        let builder = MiniCluster::builder().in_memory().rpc_timeout(Duration::from_secs(1));
        let cluster = builder.start().await.unwrap();
        let address = cluster.serve_thrift(([127, 0, 0, 1], 0), options).await.unwrap();
        let table = minicluster_hbase_client::TableDescriptor::new("t").family("f");
        cluster.hbase_client().admin().create_table(&table).await.unwrap();
        let gateway = cluster.node("thrift-0").unwrap();
        Self { cluster, gateway, address, codec: options.codec }
    }

    async fn connect(&self) -> Connection {
        Connection(BufReader::new(TcpStream::connect(self.address).await.unwrap()), self.codec)
    }
}

struct Connection(BufReader<TcpStream>, Codec);

impl Connection {
    async fn send(&mut self, method: &str, body: Struct) {
        let call = Message { method: method.into(), kind: Kind::Call, sequence: 1, body };
        self.0.write_all(&self.1.encode(&call).unwrap()).await.unwrap();
    }

    async fn call(&mut self, method: &str, body: Struct) -> Message {
        self.send(method, body).await;
        self.1.decode(&mut self.0).await.unwrap().unwrap()
    }

    async fn result<T: Field>(&mut self, method: &str, body: Struct) -> T {
        let reply = self.call(method, body).await;
        reply.body.clone().take(0).unwrap_or_else(|| panic!("{reply:?}"))
    }

    async fn add(&mut self, amount: i64) -> i64 {
        self.result("atomicIncrement", increment(amount)).await
    }

    async fn is_closed(&mut self) -> bool {
        self.0.read_u8().await.is_err()
    }
}

fn texts(texts: &[&str]) -> Struct {
    (1..)
        .zip(texts)
        .fold(Struct::default(), |fields, (number, text)| fields.with(number, text.to_string()))
}

fn increment(amount: i64) -> Struct {
    texts(&["t", "row", "f:n"]).with(4, amount)
}

#[tokio::test]
async fn a_killed_gateway_comes_back_on_its_port_without_its_scanners() {
    let fixture = Fixture::start(ThriftOptions::default()).await;
    let mut connection = fixture.connect().await;
    assert_eq!(connection.add(5).await, 5);
    let scanner: i32 = connection.result("scannerOpen", texts(&["t", ""])).await;
    assert_eq!(fixture.gateway.open_scanners(), 1);

    fixture.gateway.kill();
    assert!(connection.is_closed().await);
    let refusal = TcpStream::connect(fixture.address).await.unwrap_err();
    assert_eq!(refusal.kind(), io::ErrorKind::ConnectionRefused);

    fixture.cluster.heal_all().await.unwrap();
    let mut connection = fixture.connect().await;
    assert_eq!(connection.add(1).await, 6);
    let mut reply = connection.call("scannerGet", Struct::default().with(1, scanner)).await;
    let message: String = reply.body.take::<Struct>(2).unwrap().take(1).unwrap();
    assert_eq!(message, "scanner ID is invalid: thrift-0 has no such scanner");
}

#[tokio::test]
async fn a_restart_says_when_another_program_has_taken_the_port() {
    let fixture = Fixture::start(ThriftOptions::default()).await;
    fixture.gateway.restart().await.unwrap();
    fixture.gateway.kill();
    let squatter = std::net::TcpListener::bind(fixture.address).unwrap();
    let error = fixture.gateway.restart().await.unwrap_err().to_string();
    assert!(error.contains("thrift-0 cannot start: the Thrift gateway cannot listen"), "{error}");
    drop(squatter);
    fixture.gateway.restart().await.unwrap();
    assert_eq!(fixture.connect().await.add(1).await, 1);
}

#[tokio::test]
async fn a_trap_takes_the_call_to_the_gateway_only_if_it_names_the_gateway() {
    let fixture = Fixture::start(ThriftOptions::default()).await;
    let (cluster, gateway, mut connection) =
        (&fixture.cluster, fixture.gateway.id(), fixture.connect().await);

    // The gateway hides this loss: it tries again with the same nonce.
    let behind = cluster.intercept(Call::Write).lose_reply();
    assert_eq!((connection.add(1).await, behind.reached().await.unwrap().node), (1, gateway));
    let behind = cluster.intercept(Call::Write).lose_request();
    assert_eq!((connection.add(1).await, behind.reached().await.unwrap().node), (2, gateway));

    // Nothing hides this one, so the next reply is to the next call.
    let before = cluster.intercept(Call::Write).to(gateway).lose_reply();
    connection.send("atomicIncrement", increment(10)).await;
    before.reached().await.unwrap();
    assert_eq!(connection.add(100).await, 112);
}

#[tokio::test]
async fn a_short_call_that_would_take_much_memory_is_refused_before_it_writes() {
    let fixture = Fixture::start(ThriftOptions::default()).await;
    let (mut connection, row) = (fixture.connect().await, "r".repeat(32_000));
    let puts = vec![Struct::default().with(2, Bytes::from("f:q")); 20_000];
    let mut reply = connection.call("mutateRow", texts(&["t", &row]).with(3, puts)).await;
    let message: String = reply.body.take(1).unwrap();
    assert!(message.contains("would take over 512 MiB"), "{message}");
    assert_eq!(connection.result::<Vec<Struct>>("getRow", texts(&["t", &row])).await, []);
}

#[tokio::test]
async fn an_abandoned_scanner_is_dropped_after_twice_the_servers_lease() {
    let builder = MiniCluster::builder().in_memory().scanner_lease(Duration::from_millis(10));
    let (cluster, options) = (builder.start().await.unwrap(), ThriftOptions::default());
    let address = cluster.serve_thrift(([127, 0, 0, 1], 0), options).await.unwrap();
    let gateway = cluster.node("thrift-0").unwrap();
    let fixture = Fixture { cluster, gateway, address, codec: options.codec };
    let mut connection = fixture.connect().await;
    let scanner: i32 = connection.result("scannerOpen", texts(&["t", ""])).await;

    let dropped = async {
        while fixture.gateway.open_scanners() > 0 {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), dropped).await.unwrap();
    let mut reply = connection.call("scannerGet", Struct::default().with(1, scanner)).await;
    let message: String = reply.body.take::<Struct>(2).unwrap().take(1).unwrap();
    assert!(message.contains("after 20ms without a request"), "{message}");
}

#[tokio::test]
async fn an_idle_connection_is_closed() {
    let fixture =
        Fixture::start(ThriftOptions::default().idle_timeout(Duration::from_millis(20))).await;
    assert!(fixture.connect().await.is_closed().await);
}

#[tokio::test]
async fn fuzzed_calls_end_at_most_their_own_connections() {
    let fixture = Fixture::start(ThriftOptions::default().compact()).await;
    let mut bystander = fixture.connect().await;
    let put = Struct::default().with(2, Bytes::from("f:q")).with(3, Bytes::from("value"));
    let scan =
        texts(&["a", "z"]).with(3, 9_i64).with(6, "PageFilter(1)".to_string()).with(7, 2_i32);
    let calls = [
        ("mutateRowTs", texts(&["t", "other"]).with(3, vec![put]).with(4, 5_i64)),
        ("getVerTs", texts(&["t", "other", "f:q"]).with(4, 9_i64).with(5, 2_i32)),
        ("scannerOpenWithScan", texts(&["t"]).with(2, scan)),
        ("scannerGetList", Struct::default().with(1, 1_i32).with(2, 3_i32)),
        ("createTable", texts(&["u"]).with(2, vec![texts(&["f:"]).with(2, 1_i32).with(9, 60_i32)])),
    ];
    let mut answered = 0;
    for seed in seeds(500) {
        let mut rng = Rng::with_seed(seed);
        let (method, body) = rng.choice(calls.clone()).unwrap();
        let call = Message { method: method.into(), kind: Kind::Call, sequence: 1, body };
        let mut bytes = fixture.codec.encode(&call).unwrap();
        damage(&mut bytes, &mut rng);
        let Connection(mut stream, codec) = fixture.connect().await;
        stream.write_all(&bytes).await.unwrap();
        _ = stream.shutdown().await;
        answered += usize::from(matches!(codec.decode(&mut stream).await, Ok(Some(_))));
    }
    assert!(answered > 50, "only {answered} were answered");
    assert_eq!(bystander.add(1).await, 1);
    fixture.cluster.shutdown().await.unwrap();
}
