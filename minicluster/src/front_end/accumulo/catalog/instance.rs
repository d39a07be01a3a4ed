//! The record of the instance: its id, the system's properties, and the namespaces.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use zk_emulator::CreateMode::Persistent;
use zk_emulator::Op;

use super::Catalog;
use super::users::{self, ROOT_USER, User};
use crate::error::{Result, error};
use crate::front_end::accumulo::exception::{Answer, TableFault};
use crate::front_end::accumulo::properties::{Configuration, Properties};
use crate::front_end::publishing::uuid;
use crate::schema::record;

const DIRECTORY: &str = "/minicluster/accumulo";

#[derive(Serialize, Deserialize)]
pub(crate) struct InstanceRecord {
    pub(crate) id: String,
    pub(crate) system: Versioned,
    /// By id. An id is never used again.
    pub(crate) namespaces: BTreeMap<String, Namespace>,
    pub(crate) last_namespace: u64,
    /// The ids of the latest operations on namespaces, so that one which is sent again does nothing.
    pub(crate) operations: Vec<i64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Versioned {
    pub(crate) version: u64,
    pub(crate) properties: Properties,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Namespace {
    pub(crate) id: String,
    pub(crate) name: String,
    /// What some of its tables may still be named after, until its renaming is finished.
    pub(crate) former_names: Vec<String>,
    pub(crate) own: Versioned,
    /// The id of the user who created it.
    pub(crate) creator: u64,
}

impl Namespace {
    pub(crate) const SYSTEM_ID: &str = "+accumulo";
    pub(crate) const SYSTEM_NAME: &str = "accumulo";

    pub(crate) fn is_built_in(&self) -> bool {
        self.id.starts_with('+')
    }

    pub(crate) fn all_names(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.former_names).map(String::as_str)
    }
}

impl InstanceRecord {
    pub(crate) const PATH: &str = "/minicluster/accumulo/instance";

    fn new(id: String) -> Self {
        let built_in = [("+default", ""), (Namespace::SYSTEM_ID, Namespace::SYSTEM_NAME)];
        let namespaces = built_in.map(|(id, name)| {
            (id.into(), Namespace { id: id.into(), name: name.into(), ..Namespace::default() })
        });
        let (system, operations) = Default::default();
        Self { id, system, namespaces: namespaces.into(), last_namespace: 0, operations }
    }

    pub(crate) fn namespace(&self, name: &str) -> Answer<&Namespace> {
        let found = self.namespaces.values().find(|namespace| namespace.name == name);
        found.ok_or_else(|| TableFault::NamespaceNotFound.of(name))
    }

    /// What a namespace inherits. As in Accumulo, no iterator or constraint reaches the system's tables that way.
    pub(crate) fn inherited_by<'a>(
        &'a self,
        namespace: &Namespace,
        site: &'a Properties,
    ) -> Configuration<'a> {
        let inherited = Configuration::default().with(site).with(&self.system.properties);
        if namespace.id == Namespace::SYSTEM_ID { inherited.shield() } else { inherited }
    }

    pub(crate) fn namespace_mut(&mut self, name: &str) -> Answer<&mut Namespace> {
        let found = self.namespaces.values_mut().find(|namespace| namespace.name == name);
        found.ok_or_else(|| TableFault::NamespaceNotFound.of(name))
    }
}

impl Catalog {
    /// Creates the instance and its root user, unless another node has.
    pub(crate) async fn initialize(&self) -> Result<()> {
        if self.zookeeper.catalog().data(InstanceRecord::PATH).await?.is_some() {
            return Ok(());
        }
        let world = self.node().world();
        let instance = InstanceRecord::new(uuid([world.random(), world.random()]));
        let root = User::new(ROOT_USER, self.options.root_password.as_bytes(), world);
        let ops = [
            Op::create(DIRECTORY, "", Persistent),
            Op::create(InstanceRecord::PATH, record::encode(&instance), Persistent),
            Op::create(users::DIRECTORY, "", Persistent),
            Op::create(&users::path(ROOT_USER), record::encode(&root), Persistent),
        ];
        self.zookeeper.fenced(&self.lock, ops).await.map(drop)
    }

    pub(crate) async fn instance(&self) -> Result<Arc<InstanceRecord>> {
        let instance = self.record(InstanceRecord::PATH).await?;
        instance.ok_or_else(|| error!(Unavailable, "Accumulo's instance has yet to be created"))
    }

    pub(crate) async fn update_instance(
        &self,
        change: impl Fn(&mut InstanceRecord) -> Answer<()>,
    ) -> Answer<()> {
        self.update(InstanceRecord::PATH, change).await.map(drop)
    }
}
