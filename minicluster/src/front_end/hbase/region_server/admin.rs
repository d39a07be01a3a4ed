//! `AdminService`: what Java's `Admin` asks a region server about its regions, or has it do.

use super::{Region, RegionServer};
use crate::front_end::hbase::descriptor::Attributes;
use crate::front_end::hbase::exception::Answer;
use crate::front_end::hbase::pb::region_info_response::Compaction;
use crate::front_end::hbase::pb::{self, RegionInfo, RegionLoad, RegionRequest};
use crate::front_end::hbase::wire::{Call, Reply};
use crate::reading::Families;

impl RegionServer {
    /// Returns nothing if the service has no such call here. A flush or a compaction is done when it
    /// is answered.
    pub(in crate::front_end::hbase) async fn admin_call(
        &self,
        call: &Call,
    ) -> Answer<Option<Reply>> {
        let region =
            || async { self.region(&call.request::<RegionRequest>()?.region, &call.caller).await };
        Ok(Some(match &call.method[..] {
            "FlushRegion" => {
                let tablet = region().await?.tablet;
                let is_flushed = tablet.memtable_size() > 0;
                tablet.flush().await?;
                pb::FlushRegionResponse { time: self.node.world().clock.millis(), is_flushed }
                    .into()
            }
            "CompactRegion" => {
                region().await?.compact(call.request()?).await?;
                pb::Empty {}.into()
            }
            "GetRegionInfo" => {
                let region = region().await?;
                let compaction = if region.tablet.is_compacting() {
                    Compaction::Major
                } else {
                    Compaction::None
                };
                pb::RegionInfoResponse { region: region.info(), compaction: compaction.into() }
                    .into()
            }
            "GetServerInfo" => {
                pb::ServerInfoResponse { info: pb::MasterZnode { server: self.name.clone() } }
                    .into()
            }
            "GetOnlineRegion" => pb::RegionInfos {
                regions: self.regions().await?.iter().map(Region::info).collect(),
            }
            .into(),
            "GetRegionLoad" => {
                let table =
                    call.request::<pb::RegionLoadRequest>()?.table.map(|table| table.to_string());
                let mut regions = self.regions().await?;
                regions
                    .retain(|region| table.as_ref().is_none_or(|table| **table == *region.table));
                pb::RegionLoads { loads: regions.iter().map(Region::load).collect() }.into()
            }
            _ => return Ok(None),
        }))
    }
}

impl Region {
    async fn compact(&self, request: pb::CompactRegionRequest) -> Answer<()> {
        let settings = &self.tablet.rules().settings;
        request.family.iter().try_for_each(|family| settings.require_family(family))?;
        // With fewer files, HBase answers a request for a minor compaction by doing nothing.
        let min_files =
            Attributes::of(settings).number("hbase.hstore.compaction.min", 3).unwrap_or(3);
        let is_due = request.is_major || self.tablet.file_sizes().len() >= min_files;
        if is_due && !settings.manual_compactions {
            self.tablet.compact_files(request.family.map_or(Families::All, Families::Only)).await?;
        }
        Ok(())
    }

    fn load(&self) -> RegionLoad {
        let families = self.tablet.rules().settings.families.len();
        let load = region_load(&self.info(), families, &self.tablet.file_sizes());
        RegionLoad { memory_mebibytes: Some((self.tablet.memtable_size() >> 20) as u32), ..load }
    }
}

pub(in crate::front_end::hbase) fn region_load(
    region: &RegionInfo,
    families: usize,
    file_sizes: &[u64],
) -> RegionLoad {
    RegionLoad {
        region: region.specifier(),
        families: families as u32,
        files: file_sizes.len() as u32,
        file_mebibytes: file_sizes.iter().sum::<u64>().div_ceil(1 << 20) as u32,
        ..Default::default()
    }
}
