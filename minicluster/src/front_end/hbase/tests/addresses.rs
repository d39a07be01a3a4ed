//! Where the ports are, and what clients are told.

use std::net::TcpListener;

use super::*;
use crate::error::{ErrorKind, Result};
use crate::front_end::hbase::HBaseOptions;

/// An address that no other test uses, so that fixed ports are free. Only Linux has more than one.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_node_keeps_its_fixed_port_and_a_busy_one_is_an_error() -> Result<()> {
    let [.., high, low] = std::process::id().to_be_bytes();
    let ip = std::net::Ipv4Addr::new(127, 1, high, low);
    let cluster = builder().hbase_with(HBaseOptions::new(ip).first_port(16020)).start().await?;
    let names = async || {
        let nodes = cluster.status().await.nodes;
        Vec::from_iter(nodes.iter().map(|it| ServerName::parse(&it.server_names["hbase"]).unwrap()))
    };
    let before = names().await;
    assert_eq!(Vec::from_iter(before.iter().map(|it| it.port)), [16022, 16023, 16020, 16021]);

    let server = cluster.node("tserver-1")?;
    server.kill();
    let squatter = TcpListener::bind((ip, 16021)).unwrap();
    for refused in [server.restart().await, cluster.heal_all().await] {
        let cause = format!("tserver-1 cannot start: HBase cannot listen on {ip}:16021");
        assert!(refused.unwrap_err().to_string().starts_with(&cause));
    }
    drop(squatter);
    cluster.heal_all().await?;
    let after = names().await.remove(3);
    assert!(after.port == 16021 && after.start_code > before[3].start_code);
    cluster.shutdown().await
}

#[tokio::test]
async fn clients_are_told_the_advertised_host_under_the_chosen_parent() -> Result<()> {
    let options = HBaseOptions::new([127, 0, 0, 1]).znode_parent("/apps/hbase-unsecure");
    let cluster = builder().hbase_with(options).advertise("db.test").start().await?;
    let client = cluster.client();
    let (catalog, path) = (client.router().catalog(), "/apps/hbase-unsecure/meta-region-server");
    let meta = znodes::read::<pb::MetaZnode>(catalog, path).await?.unwrap();
    assert_eq!((&meta.server.host[..], catalog.data("/hbase").await?), ("db.test", None));
    cluster.shutdown().await
}

#[tokio::test]
async fn bad_addresses_are_refused() {
    let under =
        |parent| builder().hbase_with(HBaseOptions::new([127, 0, 0, 1]).znode_parent(parent));
    let cases = [
        (builder().hbase([0, 0, 0, 0]), "advertise a host"),
        (builder().advertise("db.test:16020"), "without a port"),
        (builder().advertise("a,b"), "cannot advertise"),
        (builder().advertise("0.0.0.0"), "cannot advertise"),
        (under("hbase"), "does not start with '/'"),
        (under("/hbase/"), "has an empty name"),
        (under("/"), "/ is reserved"),
        (under("/minicluster/x"), "/minicluster is reserved"),
    ];
    for (builder, cause) in cases {
        let error = builder.start().await.unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidInput && error.to_string().contains(cause),
            "{error}"
        );
    }
}
