//! What HBase's clients read in ZooKeeper, under a parent such as `/hbase`.
//!
//! These only say where ports are. Who is alive, and who is active, is decided by the cluster's own locks.

use std::collections::BTreeMap;
use std::fmt::Display;

use minicluster_hbase_client::wire::PROTOBUF_MAGIC;
use prost::Message;
use zk_emulator::CreateMode;
use zk_emulator::internal::validate_path;

use super::pb::{self, ServerName};
use crate::coordination::{Catalog, ServiceLock, ZooKeeper, paths};
use crate::error::{Result, error};
use crate::node::Retry;
use crate::schema::Instance;

/// The descriptor of each namespace that has been created. That is stored data, so it stays here whatever the
/// parent is.
pub(super) const NAMESPACES: &str = "/hbase/namespace";

/// The paths beneath one parent.
pub(super) struct Znodes {
    pub(super) cluster_id: String,
    pub(super) master: String,
    pub(super) meta: String,
    /// These two have an ephemeral node for each port, which holds the name of its incarnation.
    pub(super) servers: String,
    pub(super) backup_masters: String,
    /// It has a node for each table, which says whether that is disabled.
    pub(super) tables: String,
}

/// A marker, and a writer's name after its length. Clients skip the name, but want one.
const PREFIX: &[u8] = b"\xff\0\0\0\x0bminicluster";

pub(super) fn encode(message: &impl Message) -> Vec<u8> {
    [PREFIX, PROTOBUF_MAGIC, &message.encode_to_vec()].concat()
}

pub(super) async fn read<M: Message + Default>(
    catalog: &dyn Catalog,
    path: &str,
) -> Result<Option<M>> {
    let Some((data, _)) = catalog.data(path).await? else { return Ok(None) };
    let message = data
        .strip_prefix(PREFIX)
        .and_then(|rest| M::decode(rest.strip_prefix(PROTOBUF_MAGIC)?).ok());
    message.map(Some).ok_or_else(|| error!(Corrupt, "{path}: was not written by minicluster"))
}

/// Lists the node's port in `directory`, for as long as its session lasts.
pub(super) async fn register(zookeeper: &ZooKeeper, directory: &str, name: &ServerName) {
    let (node, path) = (zookeeper.node(), format!("{directory}/{name}"));
    let register = || async {
        zookeeper.ensure_path(directory).await?;
        if zookeeper.catalog().data(&path).await?.is_none() {
            let instance = node.instance().to_string();
            zookeeper.session().create(&path, instance, CreateMode::Ephemeral).await?;
        }
        Result::Ok(())
    };
    let mut retry = Retry::forever(node, &"list its HBase port");
    while let Err(error) = register().await {
        retry.back_off(&error).await;
    }
}

/// The ports that are listed in `directory`. A zombie's may be among them.
pub(super) async fn ports(
    catalog: &dyn Catalog,
    directory: &str,
) -> Result<BTreeMap<Instance, ServerName>> {
    let mut ports = BTreeMap::new();
    for name in catalog.children(directory).await? {
        let data = catalog.data(&format!("{directory}/{name}")).await?;
        let instance = data.and_then(|(data, _)| Instance::parse(str::from_utf8(&data).ok()?));
        ports.extend(instance.zip(ServerName::parse(&name)));
    }
    Ok(ports)
}

impl Znodes {
    pub(super) fn under(parent: &str) -> Result<Self> {
        let invalid =
            |cause: &dyn Display| error!(InvalidInput, "the znode parent is invalid: {cause}");
        validate_path(parent).map_err(|cause| invalid(&cause))?;
        let is_within = |own: &&str| format!("{parent}/").starts_with(&format!("{own}/"));
        if let Some(own) =
            ["/", "/minicluster", "/zookeeper", NAMESPACES].into_iter().find(is_within)
        {
            return Err(invalid(&format_args!("{own} is reserved")));
        }
        let [cluster_id, master, meta, servers, backup_masters, tables] =
            ["hbaseid", "master", "meta-region-server", "rs", "backup-masters", "table"]
                .map(|name| format!("{parent}/{name}"));
        Ok(Self { cluster_id, master, meta, servers, backup_masters, tables })
    }

    /// The tablet servers that hold their locks, each with its port once that is listed.
    pub(super) async fn live_servers(
        &self,
        catalog: &dyn Catalog,
    ) -> Result<BTreeMap<Instance, Option<ServerName>>> {
        let (mut ports, mut live) = (ports(catalog, &self.servers).await?, BTreeMap::new());
        for instance in
            catalog.children(paths::SERVERS).await?.iter().filter_map(|e| Instance::parse(e))
        {
            let entry = paths::server(instance);
            if ServiceLock::first(&entry, catalog.children(&entry).await?).is_some() {
                live.insert(instance, ports.remove(&instance));
            }
        }
        Ok(live)
    }

    pub(super) async fn check_published(&self, catalog: &dyn Catalog) -> Result<()> {
        let ports: Option<Vec<_>> = self.live_servers(catalog).await?.into_values().collect();
        let meta = read::<pb::MetaZnode>(catalog, &self.meta).await?;
        // A named directory still has the last start's.
        let has_meta = ports.zip(meta).is_some_and(|(ports, meta)| ports.contains(&meta.server));
        if has_meta && catalog.data(&self.master).await?.is_some() {
            return Ok(());
        }
        Err(error!(Unavailable, "HBase's znodes lack a server, the master or meta's location"))
    }
}
