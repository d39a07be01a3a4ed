//! Tests of the front end through its ports. Accumulo's own client is in `tests/interop/accumulo` and in the Java kit.

mod bad_input;
mod faults;
mod restart;

use std::ops::Bound::Unbounded;
use std::time::Duration;

use bytes::Bytes;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::AccumuloOptions;
use super::connection::CODEC;
use super::key::{Key, KeyRange, TableId, TabletId};
use super::properties::Properties;
use crate::cluster::{Builder, MiniCluster, NodeHandle};
use crate::front_end::thrift_codec::{Kind, Map, Message, Struct};

/// `FateOperation` in `manager.thrift`.
const CREATE_TABLE: i32 = 0;
const CREATE_NAMESPACE: i32 = 13;
const PASSWORD_TOKEN: &str = "org.apache.accumulo.core.client.security.tokens.PasswordToken";
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

struct Fixture {
    cluster: MiniCluster,
    instance: String,
}

struct Connection(BufReader<TcpStream>);

/// A put of one column, `f:q`. Its numbers have to be small enough to take one byte.
fn put(row: &str, timestamp: Option<i8>, value: &str) -> Struct {
    let timestamp = timestamp.map_or(vec![0], |timestamp| vec![1, timestamp.cast_unsigned()]);
    let data =
        [b"\x01f\x01q\0", &timestamp[..], &[0, value.len() as u8], value.as_bytes()].concat();
    Struct::default().with(1, row.to_owned()).with(2, Bytes::from(data)).with(4, 1)
}

fn texts(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

impl Fixture {
    async fn start(builder: Builder) -> Self {
        let cluster = builder.accumulo(AccumuloOptions::new([127, 0, 0, 1])).start().await.unwrap();
        let session = cluster.zookeeper().connect(PATIENCE);
        let (id, _) = session.get_data("/accumulo/instances/minicluster").await.unwrap();
        Self { instance: String::from_utf8(id.to_vec()).unwrap(), cluster }
    }

    /// It has the table `t`.
    async fn with_table() -> (Self, TabletId) {
        let fixture =
            Self::start(MiniCluster::builder().in_memory().tablet_servers(2).managers(2)).await;
        let tablet = fixture.create("t", "MILLIS", Properties::new()).await;
        (fixture, tablet)
    }

    async fn connect(&self, node: &NodeHandle) -> Connection {
        let status = self.cluster.status().await;
        let node = status.nodes.iter().find(|it| it.id == node.id()).unwrap();
        Connection(BufReader::new(
            TcpStream::connect(&node.server_names["accumulo"]).await.unwrap(),
        ))
    }

    async fn manager(&self) -> Connection {
        self.connect(&self.cluster.active_manager().await.unwrap()).await
    }

    async fn server_of(&self, table: &str) -> Connection {
        self.connect(&self.cluster.server_for(table, "").await.unwrap()).await
    }

    fn credentials(&self, user: &str, password: &str) -> Struct {
        let token =
            [&(-2_i32).to_be_bytes(), &(password.len() as i32).to_be_bytes(), password.as_bytes()]
                .concat();
        let fields = Struct::default().with(1, user.to_owned()).with(2, PASSWORD_TOKEN.to_owned());
        fields.with(3, Bytes::from(token)).with(4, self.instance.clone())
    }

    /// Arguments that have root's credentials as this one.
    fn as_root(&self, number: i16) -> Struct {
        Struct::default().with(number, self.credentials("root", "secret"))
    }

    /// The arguments of `executeFateOperation`.
    fn operation(&self, kind: i32, arguments: &[&str], options: Properties) -> Struct {
        let id = self.cluster.world().random().cast_signed();
        self.as_root(2)
            .with(3, id)
            .with(4, kind)
            .with(5, texts(arguments))
            .with(6, options)
            .with(7, false)
    }

    async fn create(&self, name: &str, time: &str, properties: Properties) -> TabletId {
        let create = self.operation(CREATE_TABLE, &[name, time, "ONLINE", "0"], properties);
        self.manager().await.expect("fate:executeFateOperation", create).await;
        self.whole(name).await
    }

    /// The one tablet of a table that has not been split.
    async fn whole(&self, name: &str) -> TabletId {
        let table = TableId::User(self.cluster.client().table(name).await.unwrap().id());
        TabletId { table, end: None, previous_end: None }
    }

    /// The arguments of `update`.
    fn update(&self, tablet: &TabletId, mutation: Struct) -> Struct {
        self.as_root(1).with(2, tablet.clone()).with(3, mutation)
    }

    /// The arguments of `startScan`, for a whole tablet.
    fn scan(&self, tablet: &TabletId) -> Struct {
        let (range, none) = (KeyRange { start: Unbounded, end: Unbounded }, Vec::<Struct>::new);
        let query =
            self.as_root(1).with(2, tablet.clone()).with(3, range).with(4, none()).with(5, 1000);
        let query = query
            .with(6, none())
            .with(7, Map::<String, Properties>(Vec::new()))
            .with(8, texts(&[]));
        query.with(9, false).with(10, false).with(14, 0_i64)
    }
}

impl Connection {
    async fn send(&mut self, method: &str, kind: Kind, body: Struct) {
        let frame =
            CODEC.encode(&Message { method: method.into(), kind, sequence: 1, body }).unwrap();
        _ = self.0.write_all(&frame).await;
    }

    /// Returns nothing if the server has closed the connection.
    async fn receive(&mut self) -> Option<Message> {
        timeout(PATIENCE, CODEC.decode(&mut self.0)).await.unwrap().ok().flatten()
    }

    async fn call(&mut self, method: &str, arguments: Struct) -> Option<Message> {
        self.send(method, Kind::Call, arguments).await;
        self.receive().await
    }

    /// Returns a reply that has no exception.
    async fn expect(&mut self, method: &str, arguments: Struct) -> Struct {
        let Message { kind, body, .. } = self.call(method, arguments).await.unwrap();
        let has_exception = (1..6).any(|number| body.clone().take::<Struct>(number).is_some());
        assert!(kind == Kind::Reply && !has_exception, "{method}: {body:?}");
        body
    }

    /// Returns the text of an exception that the method does not declare.
    async fn refusal(&mut self, method: &str, arguments: Struct) -> String {
        let Message { kind, mut body, .. } = self.call(method, arguments).await.unwrap();
        assert_eq!(kind, Kind::Exception, "{method}: {body:?}");
        body.take(1).unwrap()
    }

    /// Returns each entry of a scan's first batch as `row@timestamp=value`.
    async fn entries(&mut self, scan: Struct) -> Vec<String> {
        let mut initial: Struct = self.expect("scan:startScan", scan).await.take(0).unwrap();
        let entries: Vec<Struct> = initial.take::<Struct>(2).unwrap().take(1).unwrap();
        let show = |mut entry: Struct| {
            let (key, value): (Key, String) = (entry.take(1).unwrap(), entry.take(2).unwrap());
            format!("{}@{}={value}", key.row.escape_ascii(), key.timestamp)
        };
        entries.into_iter().map(show).collect()
    }
}
