//! The instance's namespaces, tables and users, as Accumulo's clients know them.
//!
//! A table is one of the cluster's own, named `namespace.table`, with Accumulo's properties in its settings. All
//! else is in two kinds of record under `/minicluster/accumulo`: one for the [`instance`], and one for each of its
//! [`users`]. Each change to a record is conditional on its version, and fenced by the writer's lock.

mod instance;
pub(super) mod permissions;
mod tables;
mod users;

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zk_emulator::Op;

pub(super) use self::instance::{InstanceRecord, Namespace, Versioned};
pub(super) use self::tables::{Table, split_name};
pub(super) use self::users::{ROOT_USER, User};
use super::exception::Answer;
use super::options::AccumuloOptions;
use super::properties::Configuration;
use crate::client::{Client, Router};
use crate::coordination::ZooKeeper;
use crate::error::Result;
use crate::front_end::record_cache::RecordCache;
use crate::node::Node;
use crate::rpc::Rpc;
use crate::schema::{LockId, limits, record};

/// ZooKeeper takes a little more.
const MAX_RECORD_BYTES: usize = 1000 << 10;

#[derive(Clone)]
pub(super) struct Catalog {
    pub(super) client: Client,
    pub(super) zookeeper: ZooKeeper,
    /// The node's own.
    pub(super) lock: LockId,
    pub(super) options: Arc<AccumuloOptions>,
    cache: Option<Arc<RecordCache>>,
}

impl Catalog {
    /// It asks ZooKeeper every time.
    pub(super) fn new(
        rpc: &Rpc,
        zookeeper: ZooKeeper,
        lock: LockId,
        options: Arc<AccumuloOptions>,
    ) -> Self {
        let client = Client::new(Router::new(rpc.clone().holding(lock.clone()), zookeeper.clone()));
        Self { client, zookeeper, lock, options, cache: None }
    }

    /// A catalog that hears of changes through watches, and so can lag.
    pub(super) fn cached(&self, cache: Arc<RecordCache>) -> Self {
        Self { cache: Some(cache), ..self.clone() }
    }

    pub(super) fn node(&self) -> &Node {
        self.zookeeper.node()
    }

    pub(super) fn site_configuration(&self) -> Configuration<'_> {
        Configuration::default().with(&self.options.properties)
    }

    async fn record<T: DeserializeOwned + Send + Sync + 'static>(
        &self,
        path: &str,
    ) -> Result<Option<Arc<T>>> {
        match &self.cache {
            Some(cache) => cache.get(path).await,
            None => Ok(self.zookeeper.catalog().record(path).await?.map(|(it, _)| Arc::new(it))),
        }
    }

    /// Returns whether there is such a record. If another writer comes in between, `change` is called again.
    async fn update<T: Serialize + DeserializeOwned>(
        &self,
        path: &str,
        change: impl Fn(&mut T) -> Answer<()>,
    ) -> Answer<bool> {
        while let Some((mut stored, version)) = self.zookeeper.catalog().record(path).await? {
            change(&mut stored)?;
            let data = record::encode(&stored);
            limits::check(&format!("record {path}"), data.len(), MAX_RECORD_BYTES)?;
            if self.zookeeper.fenced(&self.lock, [Op::set_data(path, data, Some(version))]).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
