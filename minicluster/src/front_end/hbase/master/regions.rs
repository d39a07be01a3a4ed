//! Moving, splitting, merging and balancing regions.

use super::Master;
use super::split_point::split_point;
use crate::coordination::Switch;
use crate::front_end::hbase::catalog::Listed;
use crate::front_end::hbase::descriptor::Attributes;
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::names::rows_of;
use crate::front_end::hbase::pb::{self, Procedure, RegionInfo, RegionSpecifier};
use crate::manager::plan_balance;
use crate::rpc::Nonce;
use crate::schema::TabletRow;

impl Master {
    async fn all_regions(&self) -> Answer<Vec<(RegionInfo, TabletRow)>> {
        let mut regions = Vec::new();
        for table in self.tables.all().await? {
            regions.extend(self.tables.regions(&table).await?);
        }
        Ok(regions)
    }

    pub(super) async fn move_region(&self, request: pb::MoveRegionRequest) -> Answer<pb::Empty> {
        let (region, tablet) = find(&self.all_regions().await?, &request.region)?;
        let table = self.tables.find(&region.table).await?;
        table.require_enabled()?;
        let mut servers: Vec<_> =
            self.tables.znodes.live_servers(self.tables.catalog()).await?.into_iter().collect();
        match &request.to {
            Some(to) => {
                servers.retain(|(_, name)| name.as_ref() == Some(to));
                Class::DoNotRetry
                    .unless(!servers.is_empty(), format_args!("{to} is no live server"))?;
            }
            None => {
                servers.retain(|(other, _)| tablet.server().is_none_or(|it| it.instance != *other))
            }
        }
        let choice =
            (self.tables.zookeeper.node().world().random() as usize).checked_rem(servers.len());
        if let Some(choice) = choice {
            table
                .open(&self.tables.client)
                .move_tablet(region.start, servers[choice].0.node)
                .await?;
        }
        Ok(pb::Empty {})
    }

    pub(super) async fn split_region(&self, request: pb::SplitRegionRequest) -> Answer<Procedure> {
        let pb::SplitRegionRequest { region, row, nonce_group, nonce } = request;
        let named = region.specifier();
        self.change(&region.table, Nonce::new(nonce_group, nonce), |table, last| async move {
            self.require_on(Switch::Splits, &table, "SPLIT_ENABLED").await?;
            table.require_enabled()?;
            let rows = rows_of(&find(&self.tables.regions(&table).await?, &named)?.0);
            let row = if row.is_empty() {
                split_point(&table.open(&self.tables.client), &table.record.settings, &rows).await?
            } else {
                Some(row)
            };
            let row = row.ok_or_else(|| {
                Exception::invalid(format_args!(
                    "{named} is too small to find a split row in, so name one"
                ))
            })?;
            let cause = format!("the row {} is not inside {named}", row.escape_ascii());
            Class::DoNotRetry.unless(rows.contains(&row) && row != rows.start(), cause)?;
            Ok(table.open(&last).split([row]).await?)
        })
        .await
    }

    pub(super) async fn merge_regions(
        &self,
        request: pb::MergeRegionsRequest,
    ) -> Answer<Procedure> {
        let nonce = Nonce::new(request.nonce_group, request.nonce);
        // The regions, and with them the table's name, are gone when the call comes a second time.
        self.procedure("/merge", nonce, |last| async move {
            let all = self.all_regions().await?;
            let regions = request.regions.iter().map(|named| Ok(find(&all, named)?.0));
            let mut regions = regions.collect::<Answer<Vec<_>>>()?;
            regions.sort_by(|a, b| a.start.cmp(&b.start));
            let [first, .., end] = &regions[..] else {
                return Err(Class::DoNotRetry.because("a merge takes at least two regions"));
            };
            let table = self.tables.find(&first.table).await?;
            self.require_on(Switch::Merges, &table, "MERGE_ENABLED").await?;
            let are_adjacent = |pair: &[RegionInfo]| {
                pair[0].table == pair[1].table && rows_of(&pair[0]).end() == Some(&pair[1].start)
            };
            Class::MergeRegion.unless(
                regions.windows(2).all(are_adjacent),
                "only adjacent regions of one table can be merged",
            )?;
            table.require_enabled()?;
            Ok(table.open(&last).merge(rows_of(first).span(&rows_of(end))).await?)
        })
        .await
    }

    pub(super) async fn balance(&self, request: pb::BalanceRequest) -> Answer<pb::BalanceResponse> {
        if request.is_dry_run {
            let mut rows: Vec<_> =
                self.all_regions().await?.into_iter().map(|(_, row)| row).collect();
            // Both system tables are the metadata tablet.
            rows.dedup();
            let servers = self.tables.znodes.live_servers(self.tables.catalog()).await?.into_keys();
            let moves_calculated =
                plan_balance(&rows, servers.map(|it| it.node).collect()).len() as u32;
            return Ok(pb::BalanceResponse { has_run: true, moves_calculated, moves_executed: 0 });
        } else if !self.tables.zookeeper.is_on(Switch::Balancing).await? {
            return Ok(pb::BalanceResponse::default());
        }
        let before = self.all_regions().await?;
        self.tables.client.balance().await?;
        let after = self.all_regions().await?;
        let has_moved = |((_, a), (_, b)): &(&(_, TabletRow), &(_, TabletRow))| {
            a.extent == b.extent && a.server() != b.server()
        };
        let moves = before.iter().zip(&after).filter(has_moved).count() as u32;
        Ok(pb::BalanceResponse { has_run: true, moves_calculated: moves, moves_executed: moves })
    }

    /// Splits and merges can each be switched off for the cluster, and by an `attribute` for a table.
    async fn require_on(&self, switch: Switch, table: &Listed, attribute: &str) -> Answer<()> {
        let (name, what) = (&table.record.name, <&str>::from(switch));
        let is_on = self.tables.zookeeper.is_on(switch).await?;
        Class::DoNotRetry.unless(is_on, format_args!("{what} are switched off"))?;
        let is_enabled = Attributes::of(&table.record.settings).flag(attribute, true);
        Class::DoNotRetry.unless(is_enabled, format_args!("{name} has {attribute}=false"))
    }

    pub(super) async fn truncate_region(
        &self,
        request: pb::TruncateRegionRequest,
    ) -> Answer<Procedure> {
        let pb::TruncateRegionRequest { region, nonce_group, nonce } = request;
        let named = region.specifier();
        self.change(&region.table, Nonce::new(nonce_group, nonce), |table, last| async move {
            let rows = rows_of(&find(&self.tables.regions(&table).await?, &named)?.0);
            Ok(table.open(&last).delete_rows(rows).await?)
        })
        .await
    }

    /// When the region that has waited longest was last compacted.
    pub(super) async fn table_compacted(&self, request: pb::TableRequest) -> Answer<pb::Number> {
        let regions = self.tables.regions(&self.tables.find(&request.table).await?).await?;
        Ok(pb::Number {
            value: regions.iter().map(|(_, row)| row.compacted as i64).min().unwrap_or(0),
        })
    }

    pub(super) async fn region_compacted(&self, request: pb::RegionRequest) -> Answer<pb::Number> {
        let found = find(&self.all_regions().await?, &request.region);
        Ok(pb::Number { value: found.map_or(0, |(_, row)| row.compacted as i64) })
    }
}

fn find(
    regions: &[(RegionInfo, TabletRow)],
    named: &RegionSpecifier,
) -> Answer<(RegionInfo, TabletRow)> {
    regions
        .iter()
        .find(|(region, _)| region.is(named))
        .cloned()
        .ok_or_else(|| Class::UnknownRegion.because(named))
}
