//! Where Accumulo's clients look in ZooKeeper, and the locks by which they find its nodes.
//!
//! Who is alive is decided by the cluster's own locks. Each has a *mirror* here, in Accumulo's form, which the
//! holder creates in its own session. A client trusts a tablet's location only while the mirror that it names exists.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_128;
use zk_emulator::CreateMode::{Ephemeral, Persistent};
use zk_emulator::Op;

use super::catalog::{Catalog, InstanceRecord};
use crate::coordination::{self, ZooKeeper, found, paths};
use crate::error::{Result, error};
use crate::front_end::publishing::{commit, uuid};
use crate::node::Retry;
use crate::schema::{Instance, LockId, NodeKind, Server, TabletRow};

pub(super) const INSTANCES: &str = "/accumulo/instances";

/// The paths of one instance.
pub(super) struct Znodes {
    pub(super) manager_lock: String,
    /// These two have a directory for each server's address, with the mirror in it.
    pub(super) tablet_servers: String,
    pub(super) scan_servers: String,
    /// It stays empty. Clients fail to list compactions without it.
    pub(super) compactors: String,
    pub(super) tables: String,
    pub(super) namespaces: String,
    pub(super) root_tablet: String,
}

/// A server as its mirror shows it.
#[derive(Clone)]
pub(super) struct Registration {
    pub(super) address: String,
    /// The session that owns the mirror, in hex.
    pub(super) session: String,
}

/// The name of the mirror of `lock`.
pub(super) fn mirror_name(lock: &LockId) -> String {
    format!("zlock#{}#0000000000", uuid_of(lock))
}

fn uuid_of(lock: &LockId) -> String {
    let hash = xxh3_128(lock.path().as_bytes());
    uuid([(hash >> 64) as u64, hash as u64])
}

impl Znodes {
    pub(super) fn of(instance: &InstanceRecord) -> Self {
        let path = |name| format!("/accumulo/{}/{name}", instance.id);
        Self {
            manager_lock: path("managers/lock"),
            tablet_servers: path("tservers"),
            scan_servers: path("sservers"),
            compactors: path("compactors"),
            tables: path("tables"),
            namespaces: path("namespaces"),
            root_tablet: path("root_tablet"),
        }
    }

    /// Where a node has its mirror.
    pub(super) fn directory(&self, kind: NodeKind, address: &str) -> String {
        match kind {
            NodeKind::Manager => self.manager_lock.clone(),
            NodeKind::ScanServer => format!("{}/{address}", self.scan_servers),
            _ => format!("{}/{address}", self.tablet_servers),
        }
    }
}

/// The servers that have a mirror in `directory`, by its name. A zombie may be among them.
pub(super) async fn registrations(
    zookeeper: &ZooKeeper,
    directory: &str,
) -> Result<BTreeMap<String, Registration>> {
    let (catalog, mut registrations) = (zookeeper.catalog(), BTreeMap::new());
    for address in catalog.children(directory).await? {
        for mirror in catalog.children(&format!("{directory}/{address}")).await? {
            let stat =
                zookeeper.session().exists(&format!("{directory}/{address}/{mirror}")).await?;
            if let Some(owner) = stat.and_then(|stat| stat.ephemeral_owner) {
                let session = format!("{:x}", i64::from(owner));
                registrations.insert(mirror, Registration { address: address.clone(), session });
            }
        }
    }
    Ok(registrations)
}

/// Makes `directory` hold the mirror of `lock` and nothing else. It is created afresh, because the manager watches
/// the list of such directories.
pub(super) async fn register(
    zookeeper: &ZooKeeper,
    lock: &LockId,
    directory: &str,
    data: &str,
) -> Result<()> {
    zookeeper.ensure_path(directory.rsplit_once('/').unwrap_or_default().0).await?;
    let (name, mut ops) = (mirror_name(lock), Vec::new());
    match found(zookeeper.session().get_children(directory).await)? {
        Some(mirrors) if mirrors.contains(&name) => return Ok(()),
        Some(mirrors) => ops.extend(removal(directory, &mirrors)),
        None => {}
    }
    ops.push(Op::create(directory, "", Persistent));
    ops.push(Op::create(&format!("{directory}/{name}"), data, Ephemeral));
    commit(zookeeper, lock, directory, ops).await
}

/// Registers a tablet server, or a scan server in `group`. It gives up only when the server has lost its lock.
pub(super) async fn register_server(catalog: Catalog, address: String, group: Option<String>) {
    let data = match group {
        Some(group) => format!("{},{group}", uuid_of(&catalog.lock)),
        None => format!("TSERV_CLIENT={address}"),
    };
    let attempt = |_| async {
        catalog.initialize().await?;
        let directory =
            Znodes::of(&*catalog.instance().await?).directory(catalog.node().id().kind(), &address);
        register(&catalog.zookeeper, &catalog.lock, &directory, &data).await
    };
    if let Err(error) = Retry::forever(catalog.node(), &"list its Accumulo port").run(attempt).await
    {
        tracing::warn!("{} could not list its Accumulo port: {error}", catalog.node().id());
    }
}

/// The tablet servers and scan servers that hold the cluster's own locks.
pub(super) async fn live_servers(catalog: &dyn coordination::Catalog) -> Result<Vec<Server>> {
    let mut servers = Vec::new();
    for entry in catalog.children(paths::SERVERS).await? {
        servers.extend(catalog.lock_holder(&format!("{}/{entry}", paths::SERVERS)).await?);
    }
    for group in catalog.children(paths::SCAN_SERVERS).await? {
        servers.extend(catalog.scan_servers(&group).await?);
    }
    Ok(servers)
}

pub(super) async fn check_published(
    catalog: &dyn coordination::Catalog,
    address_of: impl Fn(Instance) -> Option<String>,
) -> Result<()> {
    let lacks = |what: &dyn std::fmt::Display| error!(Unavailable, "Accumulo's znodes lack {what}");
    let (instance, _) =
        catalog.record(InstanceRecord::PATH).await?.ok_or_else(|| lacks(&"the instance"))?;
    let (znodes, manager) = (Znodes::of(&instance), catalog.lock_holder(paths::MANAGERS).await?);
    for Server { instance, lock } in live_servers(catalog).await?.into_iter().chain(manager) {
        let directory =
            znodes.directory(instance.node.kind(), &address_of(instance).unwrap_or_default());
        catalog
            .data(&format!("{directory}/{}", mirror_name(&lock)))
            .await?
            .ok_or_else(|| lacks(&instance))?;
    }
    let root = catalog.record::<TabletRow>(paths::ROOT).await?;
    let address = root.and_then(|(root, _)| address_of(root.host()?.instance));
    let location = catalog.data(&znodes.root_tablet).await?.zip(address);
    let is_current = location
        .is_some_and(|((data, _), address)| String::from_utf8_lossy(&data).contains(&address));
    is_current.then_some(()).ok_or_else(|| lacks(&"the root tablet's location"))
}

/// Deletes a directory that has just these `children`.
pub(super) fn removal(directory: &str, children: &[impl AsRef<str>]) -> Vec<Op> {
    let children = children.iter().map(|child| format!("{directory}/{}", child.as_ref()));
    children.chain([directory.into()]).map(|path| Op::delete(&path, None)).collect()
}
