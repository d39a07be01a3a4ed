//! Opening a tablet for a scan, on either kind of server.

use std::sync::Arc;
use std::time::Duration;

use super::system_tables;
use crate::error::{Error, Result, error};
use crate::front_end::accumulo::catalog::Catalog;
use crate::front_end::accumulo::connection::caller;
use crate::front_end::accumulo::host::Hosts;
use crate::front_end::accumulo::key::{KeyRange, TabletId};
use crate::front_end::accumulo::properties::Iterators;
use crate::front_end::accumulo::reading::{Data, Families, Plan, Purpose, Source, Stack, Viewer};
use crate::node::Breakpoint;
use crate::reading::{Footprint, Host, View};
use crate::schema::{Extent, IteratorScope, Spot};

pub(crate) struct Tablets {
    pub(crate) server: Arc<dyn Host>,
    pub(crate) catalog: Catalog,
    pub(crate) hosts: Arc<Hosts>,
}

/// What a scan asks of each of its tablets.
pub(super) struct Query {
    pub(super) viewer: Arc<Viewer>,
    pub(super) iterators: Iterators,
    /// A client that has lost a reply sets this, so as to see whatever its write has come to.
    pub(super) waits_for_writes: bool,
    pub(super) batch_time: Option<Duration>,
}

/// A view of a tablet, under its iterators.
pub(super) struct OpenTablet {
    pub(super) stack: Stack,
    /// What its seeks are for.
    pub(super) families: Families,
    pub(super) batch_memory: usize,
    pub(super) footprint: Footprint,
}

impl Tablets {
    /// The result has at least the entries in `range`.
    pub(super) async fn open(
        &self,
        tablet: &TabletId,
        range: &KeyRange,
        query: &Query,
    ) -> Result<OpenTablet> {
        let table = self.catalog.table(tablet.table).await?;
        let table = table.ok_or_else(|| error!(NotServing, "the table has been deleted"))?;
        let data = match tablet.extent() {
            Some(extent) => Data::Tablet(self.view(&extent, query.waits_for_writes).await?),
            None => Data::Listed(
                system_tables::read(self, tablet, range, &query.viewer.columns).await?.into(),
            ),
        };
        let configuration = table.configuration();
        let source = Source::for_viewer(data, query.viewer.clone(), &configuration);
        let (iterators, footprint) =
            (configuration.iterators(IteratorScope::Scan, &query.iterators)?, source.footprint());
        let plan = Plan { table: table.id, purpose: Purpose::Scan, iterators, source };
        Ok(OpenTablet {
            stack: Stack::open(plan, &self.hosts, &self.catalog).await?,
            families: Families::of(&query.viewer.columns),
            batch_memory: configuration.batch_memory(),
            footprint,
        })
    }

    async fn view(&self, extent: &Extent, waits_for_writes: bool) -> Result<View> {
        // The second try is for a scan server, whose cache may be older than the client's.
        for _ in 0..2 {
            let start = Spot::At(extent.rows.start());
            let view =
                self.server.clone().view(extent.table, start, waits_for_writes, &caller()).await?;
            if view.extent == *extent {
                return Ok(view);
            }
            self.server.forget(&view.extent);
        }
        Err(error!(NotServing, "the tablet has been split or merged"))
    }

    /// Lets a trap step in before a batch is read.
    pub(super) async fn before_batch(&self, tablet: &TabletId) -> Result<()> {
        let Some(table) = tablet.table.user() else { return Ok(()) };
        self.catalog.node().breakpoint(Breakpoint::BeforeScanRead, Some(table)).await
    }

    /// What to make of a failure to read `tablet`.
    pub(super) async fn explain(&self, tablet: &TabletId, error: Error) -> Error {
        match tablet.extent() {
            Some(extent) => self.server.explain(&extent, error).await,
            None => error,
        }
    }
}
