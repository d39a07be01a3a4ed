//! The active manager as Accumulo's. It offers the services `fate` and `mgr`.
//!
//! Each change is one of the cluster's own table operations or a write to the [catalog](super::catalog), made under the
//! manager's lock, so a deposed manager changes nothing.

mod bulk_import;
mod compactions;
mod fate;
mod namespaces;
mod properties;
mod publishing;
mod tables;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use minicluster_storage::fs::FileSystem;
use tokio::sync::RwLock;

pub(super) use self::compactions::Instructions;
use self::publishing::Publisher;
use super::activities::Activities;
use super::catalog::permissions::SystemPermission;
use super::catalog::{Catalog, Table, User};
use super::connection::{Reply, Request, Service, reply};
use super::exception::{Answer, TableFault};
use super::host::Hosts;
use super::znodes::{Znodes, registrations};
use crate::front_end::procedures::Procedures;
use crate::front_end::record_cache::RecordCache;
use crate::front_end::thrift_codec::Struct;
use crate::node::Subject;

/// A client waits for the manager for ever. After this the manager closes the connection, and the client asks again.
const OPERATION_TIMEOUT: Duration = Duration::from_secs(600);

pub(super) struct Manager {
    catalog: Catalog,
    hosts: Arc<Hosts>,
    fs: Arc<dyn FileSystem>,
    procedures: Procedures,
    publisher: Arc<Publisher>,
    /// Held to read while a table is given a name, and to write while a namespace is renamed or deleted.
    naming: RwLock<()>,
    /// Each is a `BulkImportStatus`.
    bulk_imports: Activities<Struct>,
}

#[async_trait]
impl Service for Manager {
    async fn call(self: Arc<Self>, mut request: Request) -> Option<Answer<Reply>> {
        if !matches!(&request.service[..], "fate" | "mgr") {
            return None;
        }
        let admit = async {
            self.catalog.zookeeper.confirm_or_halt(&self.catalog.lock).await?;
            match &request.method[..] {
                "waitForBalance" => Ok(None),
                _ => self.catalog.authenticate(request.take(2)?).await.map(Some),
            }
        };
        match admit.await {
            Ok(Some(user)) => self.dispatch(user, request).await,
            Ok(None) => reply(self.catalog.client.balance().await.map_err(Into::into)),
            Err(exception) => Some(Err(exception)),
        }
    }

    async fn subject(&self, request: Request) -> Subject {
        let table = self.table_of(request).await.ok();
        Subject { table: table.and_then(|table| table.id.user()), rows: Vec::new() }
    }
}

impl Manager {
    pub(super) fn start(
        mut catalog: Catalog,
        cache: Arc<RecordCache>,
        hosts: Arc<Hosts>,
        fs: Arc<dyn FileSystem>,
        address: String,
    ) -> Arc<Self> {
        catalog.client = catalog.client.with_timeout(OPERATION_TIMEOUT);
        let manager = Arc::new(Self {
            procedures: Procedures::new(catalog.client.clone()),
            publisher: Publisher::start(catalog.clone(), cache, address),
            naming: RwLock::default(),
            bulk_imports: Activities::new(),
            catalog,
            hosts,
            fs,
        });
        manager.catalog.node().spawn(manager.clone().resume_renamings());
        manager
    }

    async fn dispatch(self: Arc<Self>, user: Arc<User>, request: Request) -> Option<Answer<Reply>> {
        match &request.method[..] {
            "beginFateOperation" => reply(Ok(self.new_id())),
            "executeFateOperation" => reply(self.execute(user, request).await),
            // An operation is over by the time that its client hears of it.
            "waitForFateOperation" => reply(Ok(String::new())),
            "finishFateOperation" => reply(Ok(())),

            "initiateFlush" => reply(self.initiate_flush(&user, request).await),
            "waitForFlush" => reply(self.flush(&user, request).await),

            "setSystemProperty" | "removeSystemProperty" | "modifySystemProperties" => {
                reply(self.change_system(&user, request).await)
            }
            "setNamespaceProperty" | "removeNamespaceProperty" | "modifyNamespaceProperties" => {
                reply(self.change_namespace(&user, request).await)
            }
            "setTableProperty" | "removeTableProperty" | "modifyTableProperties" => {
                reply(self.change_table(&user, request).await)
            }

            "getActiveTservers" => reply(
                async {
                    user.require_system(SystemPermission::System)?;
                    self.tablet_servers().await
                }
                .await,
            ),
            "getManagerStats" => reply(self.statistics().await),
            _ => None,
        }
    }

    /// The table that a call is about.
    async fn table_of(&self, mut request: Request) -> Answer<Table> {
        match &request.method[..] {
            "executeFateOperation" => self.table_of_operation(request).await,
            "waitForFlush" => self.catalog.table_with_id(&request.take::<String>(3)?).await,
            method if method.contains("Table") => {
                self.catalog.table_named(&request.take::<String>(3)?).await
            }
            _ => Err(TableFault::NotFound.of("")),
        }
    }

    fn new_id(&self) -> i64 {
        (self.catalog.node().world().random() >> 1).cast_signed()
    }

    async fn tablet_servers(&self) -> Answer<Vec<String>> {
        let znodes = Znodes::of(&*self.catalog.instance().await?);
        let servers = registrations(&self.catalog.zookeeper, &znodes.tablet_servers).await?;
        Ok(servers.into_values().map(|server| server.address).collect())
    }

    /// As much of a `ManagerMonitorInfo` as the shell reads. Tablet servers take no part in a bulk import.
    async fn statistics(&self) -> Answer<Struct> {
        let describe = |address| Struct::default().with(3, address).with(17, Vec::<Struct>::new());
        let servers: Vec<_> = self.tablet_servers().await?.into_iter().map(describe).collect();
        Ok(Struct::default().with(2, servers).with(9, self.bulk_imports.describe(Struct::clone)))
    }
}
