//! What real clients hide or cannot provoke, through a bare one. They are in `tests/interop/hbase/`.

mod addresses;
mod bad_input;
mod clock;
mod faults;
mod nonces;
mod restart;
mod scans;
mod tables;

use std::net::SocketAddr;

use bytes::{Buf, Bytes};
use fastrand::Rng;
pub(super) use minicluster_hbase_client::wire::cells::CODEC;
use prost::Message;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::pb::mutation::{Column, Columns, Kind};
use super::pb::{self, RegionSpecifier, ServerName, TableName};
use super::{names, znodes};
use crate::cluster::{Builder, MiniCluster};
use crate::front_end::fuzz::{damage, seeds};
use crate::node::Retry;
use crate::schema::NodeId;

const ONE: &[u8] = &1_i64.to_be_bytes();

/// An exception's class, without its package, and its text.
type Thrown = (String, String);

struct Connection(TcpStream);

impl Connection {
    async fn open(to: &ServerName, header: pb::ConnectionHeader) -> Self {
        let mut connection = Self::raw(to).await;
        connection.0.write_all(b"HBas\0\x50").await.unwrap();
        connection.send_frame(&header.encode_to_vec()).await;
        connection
    }

    async fn raw(to: &ServerName) -> Self {
        let address = SocketAddr::new(to.host.parse().unwrap(), to.port as u16);
        let stream = TcpStream::connect(address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        Self(stream)
    }

    async fn to(server: &ServerName, service: &str) -> Self {
        Self::open(server, pb::ConnectionHeader { service: service.into(), ..Default::default() })
            .await
    }

    async fn send_frame(&mut self, frame: &[u8]) {
        self.0.write_all(&[&(frame.len() as u32).to_be_bytes(), frame].concat()).await.unwrap();
    }

    async fn send_bytes(&mut self, method: &str, message: Vec<u8>) {
        let header =
            pb::RequestHeader { method: method.into(), has_message: true, ..Default::default() };
        let mut frame = header.encode_length_delimited_to_vec();
        prost::encode_length_delimiter(message.len(), &mut frame).unwrap();
        self.send_frame(&[frame, message].concat()).await;
    }

    async fn send(&mut self, method: &str, request: &impl Message) {
        self.send_bytes(method, request.encode_to_vec()).await;
    }

    async fn receive<M: Message + Default>(&mut self) -> Result<M, Thrown> {
        self.receive_with_block().await.map(|(message, _)| message)
    }

    async fn receive_with_block<M: Message + Default>(&mut self) -> Result<(M, Bytes), Thrown> {
        let mut frame = vec![0; self.0.read_u32().await.unwrap() as usize];
        self.0.read_exact(&mut frame).await.unwrap();
        let mut frame = Bytes::from(frame);
        match pb::ResponseHeader::decode_length_delimited(&mut frame).unwrap().exception {
            Some(thrown) => Err((thrown.class.rsplit('.').next().unwrap().into(), thrown.text)),
            None => Ok((M::decode_length_delimited(&mut frame).unwrap(), frame)),
        }
    }

    async fn call<M: Message + Default>(
        &mut self,
        method: &str,
        request: &impl Message,
    ) -> Result<M, Thrown> {
        self.send(method, request).await;
        self.receive().await
    }

    async fn run(&mut self, method: &str, request: &impl Message) -> Result<(), Thrown> {
        self.call::<pb::Empty>(method, request).await.map(drop)
    }

    async fn is_closed(&mut self) -> bool {
        !matches!(self.0.read(&mut [0]).await, Ok(1))
    }

    async fn get(&mut self, region: &RegionSpecifier) -> Result<Vec<Bytes>, Thrown> {
        let reply: pb::GetResponse = self.call("Get", &get(region)).await?;
        Ok(reply.row.cells.into_iter().map(|cell| cell.value).collect())
    }

    async fn increment(&mut self, request: &pb::MutateRequest) -> Result<i64, Thrown> {
        let reply: pb::MutateResponse = self.call("Mutate", request).await?;
        Ok(reply.row.unwrap().cells[0].value.clone().get_i64())
    }
}

/// Of the row `ada`.
fn get(region: &RegionSpecifier) -> pb::GetRequest {
    pb::GetRequest {
        region: region.clone(),
        get: pb::Get { row: "ada".into(), ..Default::default() },
    }
}

/// Of the column `info:n` in the row `ada`.
fn mutate(region: &RegionSpecifier, kind: Kind, value: &[u8], nonce: u64) -> pb::MutateRequest {
    let column =
        Column { qualifier: "n".into(), value: value.to_vec().into(), ..Default::default() };
    let families = vec![Columns { family: "info".into(), columns: vec![column] }];
    let mutation = pb::Mutation {
        row: "ada".into(),
        kind: kind.into(),
        families,
        nonce,
        ..Default::default()
    };
    pb::MutateRequest { region: region.clone(), mutation, ..Default::default() }
}

fn family(name: &'static str) -> pb::FamilySchema {
    pb::FamilySchema { name: name.into(), ..Default::default() }
}

fn create(table: &str, families: &[&'static str], nonce: u64) -> pb::CreateTableRequest {
    let families = families.iter().copied().map(family).collect();
    let schema = pb::TableSchema { name: TableName::new(table), families, ..Default::default() };
    pb::CreateTableRequest { schema, nonce, ..Default::default() }
}

#[track_caller]
fn assert_throws<T: std::fmt::Debug>(outcome: Result<T, Thrown>, class: &str, words: &str) {
    let (thrown, text) = outcome.unwrap_err();
    assert!(thrown == class && text.contains(words), "{text}");
}

fn builder() -> Builder {
    MiniCluster::builder().in_memory().tablet_servers(2).managers(2).hbase([127, 0, 0, 1])
}

impl MiniCluster {
    async fn port_of(&self, id: NodeId) -> ServerName {
        let ports = znodes::ports(self.client().router().catalog(), "/hbase/rs").await.unwrap();
        ports.into_iter().find(|(instance, _)| instance.node == id).unwrap().1
    }

    /// Waits for one that is not `former`.
    async fn master(&self, former: Option<&ServerName>) -> (ServerName, Connection) {
        let client = self.client();
        let read = |_| async {
            let master =
                znodes::read::<pb::MasterZnode>(client.router().catalog(), "/hbase/master").await?;
            let master = master.map(|it| it.server).filter(|it| Some(it) != former);
            master.ok_or_else(|| crate::error::error!(Unavailable, "there is no new master"))
        };
        let timeout = client.node().config().operation_timeout;
        let name =
            Retry::within(client.node(), timeout, &"find the master").run(read).await.unwrap();
        (name.clone(), Connection::to(&name, "MasterService").await)
    }

    /// The table's first region, its host, and a connection to that.
    async fn region(
        &self,
        table: &str,
    ) -> (RegionSpecifier, crate::cluster::NodeHandle, Connection) {
        let tablet =
            self.client().table(table).await.unwrap().tablet_rows().await.unwrap().remove(0);
        let host = tablet.host().unwrap().instance.node;
        let region = names::region_info(table, &tablet.extent, tablet.generation).specifier();
        (
            region,
            self.node(host).unwrap(),
            Connection::to(&self.port_of(host).await, "ClientService").await,
        )
    }
}
