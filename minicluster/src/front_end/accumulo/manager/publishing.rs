//! Keeping the znodes current that clients start from. Each write is fenced by the manager's lock.
//!
//! An operation publishes its own result before it answers. Watches cover what servers and the cluster's own client
//! change, and what an earlier manager did not live to publish.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::{FutureExt, select, select_all};
use serde_json::json;
use tokio::sync::Mutex;
use tokio::time::timeout;
use zk_emulator::CreateMode::Persistent;
use zk_emulator::{Op, Watch};

use crate::coordination::{found, paths};
use crate::error::{ErrorKind, Result};
use crate::front_end::accumulo::catalog::{Catalog, Table, split_name};
use crate::front_end::accumulo::key::TableId;
use crate::front_end::accumulo::znodes::{self, INSTANCES, Znodes, mirror_name};
use crate::front_end::publishing::{commit, write};
use crate::front_end::record_cache::RecordCache;
use crate::node::Retry;
use crate::schema::{TabletRow, record};

const TABLE_FIELDS: [&str; 3] = ["name", "namespace", "state"];

/// The values of a table's [fields](TABLE_FIELDS).
type Fields = [String; 3];

pub(super) struct Publisher {
    catalog: Catalog,
    /// What this manager has written. It is held from a read to its write, so that an older state cannot land last.
    tables: Mutex<BTreeMap<TableId, Fields>>,
    namespaces: Mutex<BTreeMap<String, String>>,
}

fn fields(table: &Table) -> Fields {
    let state = if table.is_online() { "ONLINE" } else { "OFFLINE" };
    [table.short_name(), &table.namespace().id, state].map(String::from)
}

impl Publisher {
    pub(super) fn start(catalog: Catalog, cache: Arc<RecordCache>, address: String) -> Arc<Self> {
        let publisher =
            Arc::new(Self { catalog, tables: Mutex::default(), namespaces: Mutex::default() });
        let this = publisher.clone();
        publisher.catalog.node().spawn(async move {
            let cached = &this.catalog.cached(cache.clone());
            if this.persist(|| this.announce(cached, &address)).await.is_none() {
                return;
            }
            let period = this.catalog.node().config().backstop_period();
            let follow_catalog = async {
                loop {
                    let changed = cache.changed().boxed();
                    let Some(listed) = this.persist(|| this.reconcile(cached)).await else {
                        return;
                    };
                    select(changed, listed).await;
                }
            };
            let follow_servers = async {
                while let Some(watches) = this.persist(|| this.publish_servers()).await {
                    _ = timeout(period, select_all(watches)).await;
                }
            };
            tokio::join!(biased; follow_catalog, follow_servers);
        });
        publisher
    }

    /// Returns nothing once the lock is lost.
    async fn persist<T, F: Future<Output = Result<T>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Option<T> {
        let mut retry = Retry::forever(self.catalog.node(), &"publish Accumulo's znodes");
        loop {
            match attempt().await {
                Ok(done) => return Some(done),
                Err(error) if error.kind() == ErrorKind::LockLost => return None,
                Err(error) => retry.back_off(&error).await,
            }
        }
    }

    /// Clients learn of this manager only when all else is there for them.
    async fn announce(&self, cached: &Catalog, address: &str) -> Result<()> {
        let Catalog { zookeeper, lock, options, .. } = &self.catalog;
        self.catalog.initialize().await?;
        let instance = self.catalog.instance().await?;
        let Znodes {
            manager_lock,
            tablet_servers,
            scan_servers,
            compactors,
            tables,
            namespaces,
            ..
        } = &Znodes::of(&instance);
        for directory in [INSTANCES, tablet_servers, scan_servers, compactors, tables, namespaces] {
            zookeeper.ensure_path(directory).await?;
        }
        self.reconcile(cached).await?;
        write(
            zookeeper,
            lock,
            &format!("{INSTANCES}/{}", options.instance),
            instance.id.clone().into(),
            Persistent,
        )
        .await?;
        znodes::register(zookeeper, lock, manager_lock, address).await
    }

    /// Publishes whatever differs from what the `cached` catalog has. Returns a watch on the list of tables.
    async fn reconcile(&self, cached: &Catalog) -> Result<Watch> {
        self.publish_namespaces().await?;
        let (zookeeper, znodes) = (&self.catalog.zookeeper, Znodes::of(&*cached.instance().await?));
        let (_, listed) = zookeeper.session().watch_children(paths::TABLES).await?;
        let wanted: BTreeMap<_, _> =
            cached.tables().await?.iter().map(|table| (table.id, fields(table))).collect();
        let present = zookeeper.catalog().children(&znodes.tables).await?;
        // Those that are gone come first, since another table may have taken the name of one.
        let gone =
            present.iter().filter_map(|id| id.parse().ok()).filter(|id| !wanted.contains_key(id));
        let mut published = self.tables.lock().await;
        let changed = wanted
            .iter()
            .filter(|(id, fields)| published.get(id) != Some(fields))
            .map(|(id, _)| *id);
        for id in Vec::from_iter(gone.chain(changed)) {
            self.publish_table(id, &mut published).await?;
        }
        Ok(listed)
    }

    /// Publishes the tables that have had any of these names, or have them now.
    pub(super) async fn publish_names(&self, names: &[&str]) -> Result<()> {
        let mut published = self.tables.lock().await;
        for name in names {
            let has_had_name =
                |(_, [short_name, ..]): &(&TableId, &Fields)| short_name == split_name(name).1;
            let mut ids: Vec<_> =
                published.iter().filter(has_had_name).map(|(id, _)| *id).collect();
            ids.extend(self.catalog.look_for_table(name).await?.map(|table| table.id));
            for id in ids {
                self.publish_table(id, &mut published).await?;
            }
        }
        Ok(())
    }

    async fn publish_table(
        &self,
        id: TableId,
        published: &mut BTreeMap<TableId, Fields>,
    ) -> Result<()> {
        let wanted = self.catalog.table(id).await?.as_ref().map(fields);
        if wanted.is_some() && wanted.as_ref() == published.get(&id) {
            return Ok(());
        }
        let znodes = Znodes::of(&*self.catalog.instance().await?);
        // Two tables with one name would make clients fail. The other is published again once its change is seen.
        let is_namesake =
            |other: &Fields| wanted.as_ref().is_some_and(|wanted| wanted[..2] == other[..2]);
        let namesake = published
            .iter()
            .find(|(other, fields)| **other != id && is_namesake(fields))
            .map(|(it, _)| *it);
        for (id, wanted) in namesake.map(|other| (other, None)).into_iter().chain([(id, wanted)]) {
            published.remove(&id);
            self.set(&format!("{}/{id}", znodes.tables), TABLE_FIELDS, wanted.as_ref()).await?;
            published.extend(wanted.map(|fields| (id, fields)));
        }
        Ok(())
    }

    pub(super) async fn publish_namespaces(&self) -> Result<()> {
        let (mut published, instance) =
            (self.namespaces.lock().await, self.catalog.instance().await?);
        let directory = Znodes::of(&instance).namespaces;
        let mut present = self.catalog.zookeeper.catalog().children(&directory).await?;
        present.retain(|id| !instance.namespaces.contains_key(id));
        for id in present.iter().chain(instance.namespaces.keys()) {
            let name = instance.namespaces.get(id).map(|namespace| namespace.name.clone());
            if name.is_none() || published.get(id) != name.as_ref() {
                published.remove(id);
                self.set(
                    &format!("{directory}/{id}"),
                    ["name"],
                    name.clone().map(|name| [name]).as_ref(),
                )
                .await?;
                published.extend(name.map(|name| (id.clone(), name)));
            }
        }
        Ok(())
    }

    /// Gives `directory` a child for each of these `names`, all at once. Without values it deletes the directory.
    async fn set<const N: usize>(
        &self,
        directory: &str,
        names: [&str; N],
        values: Option<&[String; N]>,
    ) -> Result<()> {
        let Catalog { zookeeper, lock, .. } = &self.catalog;
        let children = || {
            names.iter().map(|name| format!("{directory}/{name}")).zip(values.into_iter().flatten())
        };
        let ops = match (found(zookeeper.session().get_children(directory).await)?, values) {
            (None, None) => return Ok(()),
            (Some(present), None) => znodes::removal(directory, &present),
            (Some(_), Some(_)) => {
                children().map(|(path, value)| Op::set_data(&path, value, None)).collect()
            }
            (None, Some(_)) => {
                let all = [(directory.into(), "")]
                    .into_iter()
                    .chain(children().map(|(path, value)| (path, &value[..])));
                all.map(|(path, value)| Op::create(&path, value, Persistent)).collect()
            }
        };
        commit(zookeeper, lock, directory, ops).await
    }

    /// Removes the mirrors of locks that are gone, and publishes the root tablet's location. Returns the watches on
    /// what those were made from.
    async fn publish_servers(&self) -> Result<Vec<Watch>> {
        let Catalog { zookeeper, lock, .. } = &self.catalog;
        let (znodes, session) = (Znodes::of(&*self.catalog.instance().await?), zookeeper.session());
        // A mirror is made under its lock, so one that is read before its lock is missed will never have one again.
        let (mut watches, mut directories) = (Vec::new(), Vec::new());
        for parent in [&znodes.tablet_servers, &znodes.scan_servers] {
            let (addresses, watch) = session.watch_children(parent).await?;
            watches.push(watch);
            for directory in addresses.iter().map(|address| format!("{parent}/{address}")) {
                directories.push((zookeeper.catalog().children(&directory).await?, directory));
            }
        }
        let mut live = BTreeSet::new();
        for server in znodes::live_servers(zookeeper.catalog()).await? {
            let (stat, watch) = session.watch_exists(server.lock.path()).await?;
            live.extend(stat.map(|_| mirror_name(&server.lock)));
            watches.push(watch);
        }
        for (mirrors, directory) in
            directories.iter().filter(|(mirrors, _)| !mirrors.iter().any(|it| live.contains(it)))
        {
            commit(zookeeper, lock, directory, znodes::removal(directory, mirrors)).await?;
        }

        let (root, _, root_changed) = session.watch_data(paths::ROOT).await?;
        let (root, mut columns) = (
            record::decode::<TabletRow>(&root, paths::ROOT)?,
            json!({"srv": {"time": "L0"}, "~tab": {"~pr": "\0"}}),
        );
        let servers = znodes::registrations(zookeeper, &znodes.tablet_servers).await?;
        if let Some(server) = root.host().and_then(|host| servers.get(&mirror_name(&host.lock))) {
            columns["loc"] = json!({ &server.session: server.address });
        }
        let data = json!({"version": 1, "columnValues": columns}).to_string();
        write(zookeeper, lock, &znodes.root_tablet, data.into(), Persistent).await?;
        watches.push(root_changed);
        Ok(watches)
    }
}
