//! The cluster's status. It is all there, whichever parts a client has asked for.

use std::collections::BTreeMap;

use super::Master;
use crate::coordination::Switch;
use crate::front_end::hbase::exception::Answer;
use crate::front_end::hbase::pb::cluster_status::region_state::State;
use crate::front_end::hbase::pb::cluster_status::{
    Counts, LiveServer, Load, RegionState, TableCounts, Transition, Version,
};
use crate::front_end::hbase::pb::procedures::{Procedure, procedure};
use crate::front_end::hbase::pb::{ClusterStatus, Procedures, RegionLoad, ServerName};
use crate::front_end::hbase::region_server::region_load;
use crate::front_end::hbase::znodes;

/// The release whose behaviour this follows. Clients parse the numbers.
const VERSION: &str = "2.6.4-minicluster";
const REMEMBERED_SERVERS: usize = 10_000;

impl Master {
    pub(super) fn note_servers<'a>(&self, servers: impl Iterator<Item = &'a ServerName>) {
        let mut seen = self.seen.lock();
        for server in servers {
            if !seen.contains(server) {
                seen.truncate(REMEMBERED_SERVERS - 1);
                seen.insert(0, server.clone());
            }
        }
    }

    /// The cluster's transactions that have not ended. Their records hold no times.
    pub(super) async fn running_procedures(&self) -> Answer<Procedures> {
        let procedures = self.tables.client.transactions().await?.into_iter().map(|transaction| {
            let state = if transaction.is_undoing {
                procedure::State::Failed
            } else {
                procedure::State::Runnable
            };
            Procedure {
                class: transaction.operation,
                id: transaction.id.0,
                state: state.into(),
                ..Procedure::default()
            }
        });
        Ok(Procedures { procedures: procedures.collect() })
    }

    pub(super) async fn status(&self) -> Answer<ClusterStatus> {
        let (catalog, mut status) = (self.tables.catalog(), ClusterStatus::default());
        let live = self.tables.znodes.live_servers(catalog).await?.into_iter();
        let mut live: BTreeMap<_, _> = live
            .filter_map(|(instance, name)| {
                Some((instance, LiveServer { name: name?, load: Load::default() }))
            })
            .collect();

        for table in self.tables.all().await? {
            let mut counts = Counts::default();
            for (region, tablet) in self.tables.regions(&table).await? {
                counts.total += 1;
                match (
                    table.state_of(&tablet),
                    tablet.host().and_then(|host| live.get_mut(&host.instance)),
                ) {
                    (_, Some(server)) => {
                        let sizes: Vec<_> = tablet.files.iter().map(|file| file.size).collect();
                        let families = table.record.settings.families.len();
                        let load = region_load(&region, families, &sizes);
                        server
                            .load
                            .regions
                            .push(RegionLoad { compacted: Some(tablet.compacted), ..load });
                        counts.open += 1;
                    }
                    (State::Closed, _) => counts.closed += 1,
                    (state, _) => {
                        let (specifier, state) =
                            (region.specifier(), RegionState { region, state: state.into() });
                        status.transitions.push(Transition { region: specifier, state });
                        counts.in_transition += 1;
                    }
                }
            }
            status.tables.push(TableCounts { table: table.name(), counts });
        }

        let server_names: Vec<_> = live.values().map(|server| server.name.clone()).collect();
        let dead_servers =
            self.seen.lock().iter().filter(|seen| !server_names.contains(seen)).cloned().collect();
        let standbys =
            znodes::ports(catalog, &self.tables.znodes.backup_masters).await?.into_values();
        Ok(ClusterStatus {
            version: Version { version: VERSION.into() },
            id: znodes::read(catalog, &self.tables.znodes.cluster_id).await?.unwrap_or_default(),
            master: self.name.clone(),
            backup_masters: standbys.filter(|standby| *standby != self.name).collect(),
            is_balancing: self.tables.zookeeper.is_on(Switch::Balancing).await?,
            live_servers: live.into_values().collect(),
            server_names,
            dead_servers,
            ..status
        })
    }
}
