//! The calls that read and set the cluster's [switches](Switch).

use zk_emulator::CreateMode;

use super::Master;
use crate::coordination::Switch;
use crate::front_end::hbase::exception::Answer;
use crate::front_end::hbase::pb::{self, Flag, RegionSwitch};
use crate::front_end::hbase::wire::{Call, Reply};
use crate::front_end::publishing;
use crate::schema::record;

/// The switches that have calls of their own: one that reads, and one that sets.
const CALLS: [(Switch, &str, &str); 5] = [
    (Switch::Balancing, "IsBalancerEnabled", "SetBalancerRunning"),
    (Switch::Normalizer, "IsNormalizerEnabled", "SetNormalizerRunning"),
    (Switch::CatalogJanitor, "IsCatalogJanitorEnabled", "EnableCatalogJanitor"),
    (Switch::Cleaner, "IsCleanerChoreEnabled", "SetCleanerChoreRunning"),
    (Switch::SnapshotCleanup, "IsSnapshotCleanupEnabled", "SwitchSnapshotCleanup"),
];

impl From<RegionSwitch> for Switch {
    fn from(switch: RegionSwitch) -> Self {
        match switch {
            RegionSwitch::Splits => Self::Splits,
            RegionSwitch::Merges => Self::Merges,
        }
    }
}

impl Master {
    /// Returns nothing if the call is about no switch.
    pub(super) async fn switch_call(&self, call: &Call) -> Answer<Option<Reply>> {
        let (method, zookeeper) = (&call.method[..], &self.tables.zookeeper);
        let value = match CALLS.iter().find(|(_, read, set)| [*read, *set].contains(&method)) {
            Some((switch, read, _)) if method == *read => zookeeper.is_on(*switch).await?,
            Some((switch, ..)) => self.set(*switch, call.request::<Flag>()?.value).await?,
            None if method == "IsSplitOrMergeEnabled" => {
                zookeeper.is_on(call.request::<pb::RegionSwitchQuery>()?.switch().into()).await?
            }
            None if method == "SetSplitOrMergeEnabled" => {
                let (request, mut values) =
                    (call.request::<pb::RegionSwitchRequest>()?, Vec::new());
                for switch in Vec::from_iter(request.switches()) {
                    values.push(self.set(switch.into(), request.is_on).await?);
                }
                return Ok(Some(pb::Flags { values }.into()));
            }
            None => return Ok(None),
        };
        Ok(Some(Flag { value }.into()))
    }

    /// Returns how the switch stood.
    async fn set(&self, switch: Switch, is_on: bool) -> Answer<bool> {
        let (zookeeper, data) = (&self.tables.zookeeper, record::encode(&is_on));
        let was_on = zookeeper.is_on(switch).await?;
        publishing::write(zookeeper, &self.lock, &switch.path(), data, CreateMode::Persistent)
            .await?;
        Ok(was_on)
    }
}
