//! Moving, splitting, merging and balancing regions.

use bytes::Bytes;
use minicluster_storage::RowRange;
use zk_emulator::CreateMode;

use super::Master;
use crate::client::Table;
use crate::coordination::paths;
use crate::error::Result;
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::pb::{self, Flag, Procedure, RegionInfo, RegionSpecifier};
use crate::front_end::hbase::znodes;
use crate::rpc::Nonce;
use crate::schema::{TabletRow, record};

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
            table.require_enabled()?;
            let rows = find(&self.tables.regions(&table).await?, &named)?.0.rows();
            let row = if row.is_empty() {
                middle_row(&table.open(&self.tables.client), &rows).await?
            } else {
                Some(row)
            };
            let row = row.ok_or_else(|| {
                Exception::invalid(format_args!("{named} has too few rows to split"))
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
            let are_adjacent = |pair: &[RegionInfo]| {
                pair[0].table == pair[1].table && pair[0].rows().end() == Some(&pair[1].start)
            };
            Class::MergeRegion.unless(
                regions.windows(2).all(are_adjacent),
                "only adjacent regions of one table can be merged",
            )?;
            let table = self.tables.find(&first.table).await?;
            table.require_enabled()?;
            Ok(table.open(&last).merge(first.rows().span(&end.rows())).await?)
        })
        .await
    }

    pub(super) async fn balance(&self, request: pb::BalanceRequest) -> Answer<pb::BalanceResponse> {
        if request.is_dry_run {
            return Err(Exception::unsupported("dry runs of the balancer"));
        } else if !self.tables.zookeeper.is_balancing().await? {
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

    /// Returns how the switch stood.
    pub(super) async fn switch_balancer(&self, is_on: Flag) -> Answer<Flag> {
        let (zookeeper, data) = (&self.tables.zookeeper, record::encode(&is_on.value));
        let value = zookeeper.is_balancing().await?;
        znodes::write(zookeeper, &self.lock, paths::BALANCING, data, CreateMode::Persistent)
            .await?;
        Ok(Flag { value })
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

/// The row that starts the second half of `rows`, if there are two.
async fn middle_row(table: &Table, rows: &RowRange) -> Result<Option<Bytes>> {
    let walk = |until: u64| async move {
        let (mut scanner, mut count, mut last) = (table.scan(rows.clone()).await?, 0, None);
        while count < until
            && let Some(cell) = scanner.next().await.transpose()?
        {
            count += u64::from(last.replace(cell.row.clone()) != Some(cell.row));
        }
        Result::<_>::Ok((count, last))
    };
    let (count, _) = walk(u64::MAX).await?;
    Ok(walk(count / 2 + 1).await?.1.filter(|_| count >= 2))
}
