//! A tablet server as Accumulo's. It offers the services `tablet`, `client` and `scan`.

mod conditions;
mod configuration;
mod rewriter;
mod security;
mod sessions;
mod status;
mod writes;

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;

use self::conditions::ConditionalSession;
use self::configuration::Part;
use self::rewriter::Rewrites;
use self::sessions::Sessions;
use self::writes::UpdateSession;
use super::catalog::permissions::Action;
use super::catalog::{Catalog, Table, User};
use super::connection::{Reply, Request, Service, caller, reply};
use super::exception::{Answer, Exception, SecurityCode};
use super::host::Hosts;
use super::key::{TableId, TabletId};
use super::scans::{Scans, Tablets};
use crate::error::{Result, error};
use crate::node::Subject;
use crate::schema::{Spot, successor};
use crate::tablet_server::{self, TabletHandle};

pub(super) struct TabletServer {
    server: Arc<tablet_server::TabletServer>,
    /// For the service `client`. A change to a permission or a property shows there at once.
    catalog: Catalog,
    /// For reads and writes.
    cached: Catalog,
    hosts: Arc<Hosts>,
    address: String,
    scans: Arc<Scans>,
    updates: Sessions<UpdateSession>,
    conditional_updates: Sessions<ConditionalSession>,
    rewrites: Arc<Rewrites>,
}

#[async_trait]
impl Service for TabletServer {
    async fn call(self: Arc<Self>, request: Request) -> Option<Answer<Reply>> {
        match &request.service[..] {
            "scan" => self.scans.clone().call(request).await,
            "tablet" => self.tablet_call(request).await,
            "client" => self.client_call(request).await,
            _ => None,
        }
    }

    async fn subject(&self, mut request: Request) -> Subject {
        match &request.method[..] {
            _ if request.service == "scan" => self.scans.subject(request).await,
            "closeUpdate" | "update" => self.subject_of_write(request).unwrap_or_default(),
            "conditionalUpdate" => conditions::subject(request).unwrap_or_default(),
            "splitTablet" => Subject {
                table: request.take(2).ok().and_then(|it: TabletId| it.table.user()),
                rows: Vec::new(),
            },
            _ => Subject::default(),
        }
    }
}

impl TabletServer {
    pub(super) fn start(
        server: Arc<tablet_server::TabletServer>,
        catalog: Catalog,
        cached: Catalog,
        hosts: Arc<Hosts>,
        address: String,
    ) -> Arc<Self> {
        let rewrites = Arc::new(Rewrites::new(catalog.clone(), hosts.clone()));
        _ = server.rewriter.set(rewrites.clone());
        let tablets =
            Tablets { server: server.clone(), catalog: cached.clone(), hosts: hosts.clone() };
        Arc::new(Self {
            scans: Arc::new(Scans::new(tablets, server.scanners.clone())),
            updates: Sessions::start(catalog.node()),
            conditional_updates: Sessions::start(catalog.node()),
            server,
            catalog,
            cached,
            hosts,
            address,
            rewrites,
        })
    }

    async fn tablet_call(&self, request: Request) -> Option<Answer<Reply>> {
        match &request.method[..] {
            "startUpdate" => reply(self.start_update(request).await),
            "applyUpdates" => reply(self.apply_updates(request).await),
            "closeUpdate" => reply(self.close_update(request).await),
            "cancelUpdate" => reply(self.cancel_update(request)),
            "update" => reply(self.update(request).await),

            "startConditionalUpdate" => reply(self.start_conditional_update(request).await),
            "conditionalUpdate" => reply(self.conditional_update(request).await),
            "invalidateConditionalUpdate" => {
                reply(self.invalidate_conditional_update(request).await)
            }
            "closeConditionalUpdate" => reply(self.close_conditional_update(request)),

            "splitTablet" => reply(self.split(request).await),
            "getTabletServerStatus" => reply(Ok(self.status())),
            "getActiveCompactions" => reply(self.active_compactions(request).await),
            _ => None,
        }
    }

    async fn client_call(&self, request: Request) -> Option<Answer<Reply>> {
        match &request.method[..] {
            "ping" => reply(Ok(())),
            "getDiskUsage" => reply(self.disk_usage(request).await),
            "checkClass" | "checkTableClass" | "checkNamespaceClass" => {
                reply(self.check_class(request).await)
            }

            "getConfiguration" => reply(self.system_configuration(request).await),
            "getSystemProperties" => Some(self.system_properties(request, Part::Own).await),
            "getVersionedSystemProperties" => {
                Some(self.system_properties(request, Part::Versioned).await)
            }
            "getNamespaceConfiguration" => {
                Some(self.namespace_properties(request, Part::Merged).await)
            }
            "getNamespaceProperties" => Some(self.namespace_properties(request, Part::Own).await),
            "getVersionedNamespaceProperties" => {
                Some(self.namespace_properties(request, Part::Versioned).await)
            }
            "getTableConfiguration" => Some(self.table_properties(request, Part::Merged).await),
            "getTableProperties" => Some(self.table_properties(request, Part::Own).await),
            "getVersionedTableProperties" => {
                Some(self.table_properties(request, Part::Versioned).await)
            }
            _ => security::call(&self.catalog, request).await,
        }
    }

    /// The table, provided that `user` may do this to it.
    async fn authorize(&self, user: &User, action: Action, id: TableId) -> Answer<Table> {
        let table =
            self.cached.table(id).await?.ok_or_else(|| SecurityCode::NoSuchTable.of(&user.name))?;
        user.authorize(action, &table).map(|()| table)
    }

    async fn tablet(&self, id: &TabletId) -> Result<TabletHandle> {
        let extent = id
            .extent()
            .ok_or_else(|| error!(Unsupported, "minicluster's system tables are read-only"))?;
        let tablet =
            self.server.tablet(extent.table, Spot::At(extent.rows.start()), &caller()).await?;
        let is_same = *tablet.extent() == extent;
        is_same
            .then_some(tablet)
            .ok_or_else(|| error!(NotServing, "the tablet has been split or merged"))
    }

    /// The manager does the splitting, so it does not matter whether the tablet is still here.
    async fn split(&self, mut request: Request) -> Answer<()> {
        let user = self.catalog.authenticate(request.take(1)?).await?;
        let (tablet, point): (TabletId, Bytes) = (request.take(2)?, request.take(3)?);
        let table = self.authorize(&user, Action::Reshape, tablet.table).await?;
        if !table.is_online() {
            return Err(Exception::NotServing(tablet));
        }
        table.open(&self.catalog.client)?.split([successor(&point)]).await.map_err(|error| {
            match error.into() {
                // The client finds out why.
                Exception::Table { .. } => Exception::NotServing(tablet),
                other => other,
            }
        })
    }
}
