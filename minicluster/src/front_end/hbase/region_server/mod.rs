//! A tablet server as a region server.
//!
//! It serves a region for as long as it hosts that very tablet, and the two system tables while it hosts
//! the metadata tablet. So a zombie serves stale reads here too, and its writes are fenced.

mod admin;
mod batch;
mod bulk_load;
mod endpoint;
mod query;
mod rows;
mod scan;
mod source;
mod transaction;
mod write;

use std::sync::Arc;

pub(super) use self::admin::region_load;
use super::catalog::is_for_hbase;
use super::catalog::{Listed, Tables};
use super::exception::{Answer, Class, Exception};
use super::names::{self, MetaKey};
use super::pb::{self, RegionInfo, RegionSpecifier, ServerName};
use super::wire::{Call, Reply};
use super::znodes;
use crate::coordination::paths;
use crate::error::{Error, ErrorKind};
use crate::front_end::record_cache::RecordCache;
use crate::node::{Node, Subject};
use crate::rpc::Caller;
use crate::schema::TableRecord;
use crate::schema::{Spot, TableId};
use crate::tablet_server::{AsOf, TabletHandle, TabletServer};

/// A reply ends with the row that takes it past this size, as in HBase.
const MAX_RESULT_BYTES: usize = 100 << 20;

pub(super) struct RegionServer {
    name: ServerName,
    node: Node,
    server: Arc<TabletServer>,
    tables: Tables,
    records: RecordCache,
}

/// A hosted tablet, under one of its names: the metadata tablet has two.
#[derive(Clone)]
struct Region {
    tablet: TabletHandle,
    table: Arc<str>,
}

impl Region {
    fn info(&self) -> RegionInfo {
        names::region_info(&self.table, self.tablet.extent(), self.tablet.generation())
    }

    fn view(&self) -> Option<Listed> {
        Listed::system(&self.table)
    }

    fn require_row(&self, row: &[u8]) -> Answer<()> {
        let (table, rows) = (&self.table, &self.tablet.extent().rows);
        let cause = format_args!("the row {} is not in {table}{rows}", row.escape_ascii());
        Class::WrongRegion.unless(rows.contains(row), cause)
    }
}

impl RegionServer {
    pub(super) fn new(name: ServerName, server: Arc<TabletServer>, tables: Tables) -> Self {
        let node = tables.zookeeper.node().clone();
        Self { name, node, server, records: RecordCache::new(tables.zookeeper.clone()), tables }
    }

    /// Returns nothing if `ClientService` has no such call here.
    pub(super) async fn client_call(&self, call: &mut Call) -> Answer<Option<Reply>> {
        Ok(Some(match &call.method[..] {
            "Get" => {
                let pb::GetRequest { region, get } = call.request()?;
                let region = self.region(&region, &call.caller).await?;
                if call.version.is_some_and(|version| version < (1, 3)) {
                    call.send_inline();
                }
                pb::GetResponse { row: self.get(&region, get, call).await? }.into()
            }
            "Mutate" => self.mutate(call.request()?, call).await?.into(),
            "Multi" => self.multi(call.request()?, call).await?.into(),
            "Scan" => self.scan(call.request()?, call).await?.into(),
            "ExecService" => Box::pin(self.serve_endpoint(call.request()?, call)).await?.into(),
            "BulkLoadHFile" => {
                Box::pin(self.bulk_load(call.request()?, &call.caller)).await?.into()
            }
            // HBase moves files through a directory that the token names. Here they are read where they are.
            "PrepareBulkLoad" => pb::BulkLoadToken { token: "minicluster".into() }.into(),
            "CleanupBulkLoad" => pb::Empty {}.into(),
            _ => return Ok(None),
        }))
    }

    /// What traps see a call as being about, and whether it is a batch of gets alone.
    pub(super) fn subject_of(call: &Call) -> Option<(Subject, bool)> {
        let mut only_gets = false;
        let (region, rows) = match &call.method[..] {
            "Get" => call.request().map(|pb::GetRequest { region, get }| (region, vec![get.row])),
            "Mutate" => {
                call.request().map(|it: pb::MutateRequest| (it.region, vec![it.mutation.row]))
            }
            "Multi" => call.request().map(|pb::MultiRequest { batches, .. }| {
                let region = batches.first().map(|batch| batch.region.clone()).unwrap_or_default();
                let all = || batches.iter().flat_map(|batch| &batch.actions);
                only_gets =
                    all().any(|it| it.get.is_some()) && all().all(|it| it.mutation.is_none());
                let actions = batches.into_iter().flat_map(|batch| batch.actions);
                let rows = actions
                    .filter_map(|it| it.mutation.map(|it| it.row).or(it.get.map(|it| it.row)));
                (region, rows.collect())
            }),
            _ => call.request().map(|pb::RegionRequest { region }| (region, Vec::new())),
        }
        .ok()?;
        let table = MetaKey::new(&region.value).region().map(|(table, ..)| table);
        Some((Subject { table, rows }, only_gets))
    }

    async fn get(&self, region: &Region, get: pb::Get, call: &mut Call) -> Answer<pb::Row> {
        if get.closest_row_before {
            // This is the class on which asynchbase falls back to a reverse scan.
            return Err(Class::UnknownProtocol
                .because("HBase 2 has no closest_row_before; use a reverse scan"));
        }
        let (row, existence_only, wants_metrics) =
            (get.row.clone(), get.existence_only, get.wants_query_metrics);
        region.require_row(&row)?;
        let (cells, metrics) = self.read_row(region, row, get, AsOf::Now, &call.caller).await?;
        let row = match existence_only {
            true => pb::Row { exists: Some(!cells.is_empty()), ..Default::default() },
            false => call.send(cells)?,
        };
        Ok(pb::Row { metrics: wants_metrics.then_some(metrics), ..row })
    }

    async fn region(&self, named: &RegionSpecifier, caller: &Caller) -> Answer<Region> {
        let not_here = || {
            Class::NotServingRegion.because(format_args!("{named} is not on {}", self.node.id()))
        };
        let key = MetaKey::new(&named.value);
        let Some((table, start, id)) = key.region() else {
            let mut regions = self.regions().await?.into_iter();
            return regions.find(|region| region.info().is(named)).ok_or_else(not_here);
        };
        let tablet = match self.server.tablet(table, Spot::At(start), caller).await {
            Ok(tablet) => tablet,
            Err(error) => return Err(Box::pin(self.redirect(table, start, error)).await),
        };
        let is_same = id == names::region_id(table, tablet.generation())
            && tablet.extent().rows.start() == start;
        let name =
            self.names_of(table).await?.into_iter().find(|name| name.as_bytes() == key.table);
        name.filter(|_| is_same).map(|table| Region { tablet, table }).ok_or_else(not_here)
    }

    async fn regions(&self) -> Answer<Vec<Region>> {
        let mut regions = Vec::new();
        for tablet in self.server.all_tablets() {
            let names = self.names_of(tablet.extent().table).await?.into_iter();
            regions.extend(names.map(|table| Region { tablet: tablet.clone(), table }));
        }
        Ok(regions)
    }

    async fn names_of(&self, table: TableId) -> crate::error::Result<Vec<Arc<str>>> {
        if table == TableId::METADATA {
            return Ok(vec![names::META.into(), names::NAMESPACES.into()]);
        }
        let record = self.records.get::<TableRecord>(&paths::table(table)).await?;
        Ok(record
            .iter()
            .filter(|it| is_for_hbase(&it.settings))
            .map(|it| it.name[..].into())
            .collect())
    }

    /// Tells the client where a tablet has gone, if that is known. Java parses this very wording.
    async fn redirect(&self, table: TableId, start: &[u8], error: Error) -> Exception {
        if error.kind() == ErrorKind::NotServing
            && let Some((successor, epoch)) = self.server.successor(table, start)
            && let Ok(ports) =
                znodes::ports(self.tables.catalog(), &self.tables.znodes.servers).await
            && let Some((_, to)) = ports.iter().rfind(|(instance, _)| instance.node == successor)
        {
            return Class::RegionMoved.because(format_args!(
                "Region moved to: hostname={} port={} startCode={}. As of locationSeqNum={epoch}.",
                to.host, to.port, to.start_code
            ));
        }
        error.into()
    }
}
